//! The gates and compensation of a FlowJo workspace.

use roxmltree::{Document, Node};

use super::{Axis, Gate, Shape, Transform};
use crate::Result;
use crate::io::Source;
use crate::io::fcs::Spillover;

pub struct Workspace {
    pub gates: Vec<Gate>,
    pub spillover: Option<Spillover>,
    pub notes: Vec<String>,
}

/// FlowJo's elements and attributes come in several namespaces, but their names do not clash.
fn children<'a>(node: Node<'a, 'a>, name: &'static str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.children().filter(move |child| child.tag_name().name() == name)
}

fn attribute<'a>(node: Node<'a, 'a>, name: &str) -> Option<&'a str> {
    node.attributes().find(|attribute| attribute.name() == name).map(|attribute| attribute.value())
}

fn number(node: Node, name: &str) -> Option<f64> {
    attribute(node, name)?.parse().ok()
}

impl Workspace {
    /// Takes the sample that is named like one of `files`, or else the first that has gates.
    pub fn read(source: &Source, files: &[&str]) -> Result<Self> {
        let text = source.read_text()?;
        let document = Document::parse(&text)
            .map_err(|error| source.error(format!("it is not valid XML ({error}).")))?;
        let samples = document.descendants().filter(|node| node.has_tag_name("SampleNode"));
        let samples: Vec<_> =
            samples.filter(|sample| children(*sample, "Subpopulations").next().is_some()).collect();
        let name = |sample: Node| attribute(sample, "name").unwrap_or_default().to_owned();
        let named: Vec<_> =
            files.iter().filter_map(|file| samples.iter().find(|sample| name(**sample) == *file)).collect();
        let &node = named
            .first()
            .copied()
            .or(samples.first())
            .ok_or(source.error("it is not a FlowJo workspace with gates."))?;
        let workspace = Self::of_sample(node);
        // One recipe serves all files, so gates that were fitted to each file would be applied to the wrong ones.
        let rivals = if named.is_empty() { samples.iter().collect() } else { named };
        if let Some(&&other) = rivals.iter().find(|other| Self::of_sample(***other).gates != workspace.gates)
        {
            return Err(source.error(format!(
                "its gates for {} and {} differ, and Lowland applies one set of gates to all files. Open files that share their gates, under the names that they have in the workspace.",
                name(node),
                name(other)
            )));
        }
        Ok(workspace)
    }

    fn of_sample(node: Node) -> Self {
        let sample = node.parent().unwrap_or(node);
        let matrix = children(sample, "spilloverMatrix").next();
        let mut workspace =
            Self { gates: Vec::new(), spillover: matrix.and_then(spillover), notes: Vec::new() };
        let affix = |name| matrix.and_then(|matrix| attribute(matrix, name)).unwrap_or_default();
        workspace.add_populations(
            node,
            None,
            &Scales { sample, prefix: affix("prefix"), suffix: affix("suffix") },
        );
        workspace
    }

    fn add_populations(&mut self, node: Node, parent: Option<&str>, scales: &Scales) {
        for population in children(node, "Subpopulations").flat_map(|list| list.children()) {
            let Some(own) = attribute(population, "name").filter(|_| !population.has_tag_name("Statistic"))
            else {
                continue;
            };
            let mut name = own.to_owned();
            while self.gates.iter().any(|gate| gate.name == name) {
                name = format!("{}/{name}", parent.unwrap_or_default());
            }
            let region = children(population, "Gate").find_map(|gate| gate.first_element_child());
            let compensated = self.spillover.as_ref().map_or(&[][..], |matrix| &matrix.channels);
            match region.filter(|_| population.has_tag_name("Population")).and_then(|region| scales.gate(region, compensated)) {
                Some(gate) => {
                    self.gates.push(Gate { name: name.clone(), parent: parent.map(str::to_owned), ..gate });
                    self.add_populations(population, Some(&name), scales);
                }
                None => self.notes.push(format!(
                    "The gate \"{own}\" and those below it were left out: only polygon, rectangle and range gates on compensated or scatter channels can be imported."
                )),
            }
        }
    }
}

fn spillover(matrix: Node) -> Option<Spillover> {
    let dyes: Vec<_> = children(matrix, "spillover").collect();
    let channels =
        dyes.iter().map(|dye| attribute(*dye, "parameter").map(str::to_owned)).collect::<Option<Vec<_>>>()?;
    let cells = dyes.iter().flat_map(|dye| {
        let cell = move |detector: &String| {
            children(*dye, "coefficient").find(|cell| attribute(*cell, "parameter") == Some(detector))
        };
        channels.iter().map(move |detector| number(cell(detector)?, "value"))
    });
    Some(Spillover { values: cells.collect::<Option<_>>()?, channels })
}

struct Scales<'a> {
    sample: Node<'a, 'a>,
    /// What FlowJo puts around the name of a compensated channel.
    prefix: &'a str,
    suffix: &'a str,
}

impl Scales<'_> {
    /// The axis, and the factor from FlowJo's units to the file's: it counts time in seconds.
    fn axis(&self, dimension: Node, compensated: &[String]) -> Option<(Axis, f64)> {
        let name = attribute(children(dimension, "fcs-dimension").next()?, "name")?;
        let channel = name.strip_prefix(self.prefix).and_then(|name| name.strip_suffix(self.suffix));
        if channel.is_none() && compensated.iter().any(|own| own == name) {
            return None;
        }
        let mut scales = children(self.sample, "Transformations").flat_map(|list| list.children());
        let scale = scales
            .find(|scale| children(*scale, "parameter").any(|own| attribute(own, "name") == Some(name)));
        let value = |name| number(scale?, name);
        let transform = match scale.map_or("linear", |scale| scale.tag_name().name()) {
            "linear" => Transform::Linear,
            "log" => Transform::Log { floor: value("offset")?.max(1e-6) },
            "logicle" => {
                Transform::Logicle { t: value("T")?, w: value("W")?, m: value("M")?, a: value("A")? }
            }
            // FlowJo's biexponential is the logicle curve under other parameters.
            "biex" => Transform::Logicle {
                t: value("maxRange")?,
                w: (-value("width")?).log10() / 2.0,
                m: value("pos")?,
                a: value("neg")?,
            },
            "fasinh" => {
                Transform::Arcsinh { cofactor: value("T")? / (value("M")? * std::f64::consts::LN_10).sinh() }
            }
            _ => return None,
        };
        let gain =
            value("gain").filter(|&gain| gain > 0.0 && name.eq_ignore_ascii_case("time")).unwrap_or(1.0);
        Some((Axis { channel: channel.unwrap_or(name).to_owned(), transform }, gain.recip()))
    }

    /// A polygon's edges are straight on the scales that it was drawn on.
    fn gate(&self, region: Node, compensated: &[String]) -> Option<Gate> {
        let dimensions: Vec<_> = children(region, "dimension").collect();
        let dimensions = [*dimensions.first()?, *dimensions.get(..2).unwrap_or(&dimensions).last()?];
        let axes = [self.axis(dimensions[0], compensated)?, self.axis(dimensions[1], compensated)?];
        let place = |axis: usize, value: f64| axes[axis].0.transform.apply(value * axes[axis].1) as f32;
        let shape = match region.tag_name().name() {
            "RectangleGate" => {
                let [x, y] = [0, 1]
                    .map(|axis| ["min", "max"].map(|end| Some(place(axis, number(dimensions[axis], end)?))));
                Shape::Rectangle { x, y }
            }
            "PolygonGate" => {
                let corners = children(region, "vertex").map(|vertex| {
                    let mut values =
                        children(vertex, "coordinate").map(|coordinate| number(coordinate, "value"));
                    Some([place(0, values.next()??), place(1, values.next()??)])
                });
                Shape::Polygon(corners.collect::<Option<_>>()?)
            }
            _ => return None,
        };
        let [(x, _), (y, _)] = axes;
        Some(Gate {
            name: String::new(),
            parent: None,
            x,
            y,
            shape,
            outside: attribute(region, "eventsInside") == Some("0"),
        })
    }
}
