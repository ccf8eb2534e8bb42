//! Regions on one or two channels, chained into a tree.

use serde::{Deserialize, Serialize};

use super::Transform;
use crate::plane::{self, Point};
use crate::{Error, Matrix, Result};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    pub name: String,
    pub parent: Option<String>,
    pub x: Axis,
    pub y: Axis,
    pub shape: Shape,
    /// The rows outside the shape pass instead.
    #[serde(default)]
    pub outside: bool,
}

/// A gate keeps the scale that it was drawn on, so a later change to the channel's transform does not move it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    pub channel: String,
    pub transform: Transform,
}

/// In transformed values.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    Polygon(Vec<Point>),
    /// From the lower limit up to, but without, the upper one. `None` is no limit.
    Rectangle {
        x: [Option<f32>; 2],
        y: [Option<f32>; 2],
    },
}

pub(super) fn check(gates: &[Gate], filter: Option<&str>) -> Result<()> {
    for (at, gate) in gates.iter().enumerate() {
        let is_earlier = |name: &String| gates[..at].iter().any(|other| other.name == *name);
        if is_earlier(&gate.name) || gate.parent.as_ref().is_some_and(|parent| !is_earlier(parent)) {
            return Err(Error::input(format!(
                "The gate \"{}\" needs a name of its own, and a parent that comes before it.",
                gate.name
            )));
        }
        [&gate.x, &gate.y].iter().try_for_each(|axis| axis.transform.check(&axis.channel))?;
    }
    match filter.filter(|filter| !gates.iter().any(|gate| gate.name == *filter)) {
        Some(filter) => {
            let names: Vec<_> = gates.iter().map(|gate| &gate.name).collect();
            Err(Error::input(format!(
                "There is no gate \"{filter}\". The gates are: {}.",
                crate::io::names::list(&names)
            )))
        }
        None => Ok(()),
    }
}

/// The gates that are no other's parent.
pub(super) fn leaves(gates: &[Gate]) -> Vec<usize> {
    let is_parent = |at: usize| gates.iter().any(|other| other.parent.as_ref() == Some(&gates[at].name));
    (0..gates.len()).filter(|&at| !is_parent(at)).collect()
}

/// For each gate, whether each row passes it and all its ancestors. `values` has each gate's x and y in turn.
pub(super) fn apply(gates: &[Gate], values: &Matrix) -> Vec<Vec<bool>> {
    let mut passed: Vec<Vec<bool>> = Vec::new();
    for (at, gate) in gates.iter().enumerate() {
        let within = |value: f32, [low, high]: [Option<f32>; 2]| {
            low.is_none_or(|low| value >= low) && high.is_none_or(|high| value < high)
        };
        let inside: Box<dyn Fn(Point) -> bool> = match &gate.shape {
            Shape::Polygon(corners) => Box::new(plane::region(corners)),
            Shape::Rectangle { x, y } => Box::new(move |point| within(point[0], *x) && within(point[1], *y)),
        };
        let parent = gates.iter().position(|other| Some(&other.name) == gate.parent.as_ref());
        let passes = |(row, values): (usize, &[f32])| {
            parent.is_none_or(|parent| passed[parent][row])
                && inside([values[2 * at], values[2 * at + 1]]) != gate.outside
        };
        passed.push(values.iter_rows().enumerate().map(passes).collect());
    }
    passed
}
