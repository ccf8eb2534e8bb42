//! Sends a run's results as files. Maps go a chunk at a time, so their size does not matter.

use std::io::Write;

use super::run::Run;
use super::tables::{text_cell, text_line};
use super::{Engine, Export, Field, Input, MapFormat};
use crate::analysis::{populations, profile};
use crate::figure::{self, Scene};
use crate::io::fcs::{self, ADDED_RANGE};
use crate::io::{Labels, names, npy};
use crate::job::{Job, Monitor};
use crate::methods::{Placement, UNLABELLED};
use crate::model::onnx::to_onnx;
use crate::prep::{Chunk, Prepared};
use crate::{Result, plane};

impl Engine {
    pub(super) async fn export(&self, run: &Run, what: &Export, job: Job<'_>) -> Result<()> {
        let (name, bytes) = match what {
            Export::Map(format) => {
                return self.write_map(run, &run.data()?.prepared, true, *format, job).await;
            }
            Export::Counts(field) => ("counts.csv", counts(&run.data()?.prepared, &run.labels(field)?)),
            Export::Onnx => ("model.onnx", to_onnx(run.model()?)?),
            Export::Model => {
                if run.model()?.mapper.encoder().is_none() {
                    self.watch.notice(&format!(
                        "A {} model holds its training rows, so sharing it shares your data.",
                        run.title
                    ));
                }
                ("model.safetensors", run.model()?.to_bytes(&run.populations.borrow()))
            }
            Export::Figure { colour, figure } => {
                let colouring = match colour {
                    Some(field @ (Field::Column(title) | Field::Label(title) | Field::Found(title))) => {
                        Some((title.clone(), run.values(field).await?))
                    }
                    Some(field) => Some((run.labels(field)?.title, run.values(field).await?)),
                    None => None,
                };
                let (info, scene) = (run.info(), Scene::new(run.placement.positions.clone(), None));
                let title =
                    format!("{}{}", run.title, if info.used_labels { " (learnt from labels)" } else { "" });
                let colouring = colouring.as_ref().map(|(title, values)| (title.as_str(), values));
                ("figure.svg", figure::to_svg(&scene, colouring, &title, &info.methods, figure)?.into_bytes())
            }
        };
        self.send_file(name, bytes, true);
        Ok(())
    }

    pub(super) async fn stream(
        &self,
        run: &Run,
        files: &[Input],
        format: MapFormat,
        job: Job<'_>,
    ) -> Result<()> {
        let data = self.prepare_for(&run.model()?.about.recipe, files, job.part(0.0, 0.2)).await?;
        for dataset in &data.inputs.datasets {
            dataset.notes.iter().for_each(|note| self.watch.notice(&format!("{}: {note}", dataset.name())));
        }
        self.write_map(run, &data, false, format, job.part(0.2, 1.0)).await
    }

    /// Unless they are already `placed` in the run, the rows are placed on the way.
    async fn write_map(
        &self,
        run: &Run,
        data: &Prepared,
        placed: bool,
        format: MapFormat,
        job: Job<'_>,
    ) -> Result<()> {
        let groups = |placement: &Placement, first: usize| -> Vec<Labels> {
            let (populations, found) = (run.populations.borrow(), run.found.borrow());
            let part = |all: &Labels| Labels {
                title: all.title.clone(),
                names: all.names.clone(),
                codes: all.codes[first..][..placement.positions.len()].to_vec(),
            };
            let named =
                (!populations.is_empty()).then(|| populations::assign(&populations, &placement.positions));
            run.own_clusters(placement)
                .into_iter()
                .chain(found.iter().filter(|_| placed).map(part))
                .chain(named)
                .collect()
        };
        let (kinds, csv) = (groups(&Placement::default(), 0), Csv::new(data));
        let frame =
            run.model.as_ref().map_or(plane::bounds(&run.placement.positions), |model| model.about.frame);
        let mut files: Vec<_> = data
            .samples
            .iter()
            .map(|sample| {
                sample
                    .dataset
                    .name()
                    .rsplit_once('.')
                    .map_or(sample.dataset.name(), |(stem, _)| stem)
                    .to_owned()
            })
            .collect();
        names::make_unique(&mut files);
        let (mut missing, mut unfamiliar, last_sample) = (0, 0, data.samples.len() - 1);
        for (at, sample) in data.samples.iter().enumerate() {
            let fcs = (format == MapFormat::Fcs).then(|| Fcs::new(&sample.dataset, frame)).transpose()?;
            let (name, head) = match &fcs {
                Some(fcs) => (format!("{}_lowland.fcs", files[at]), fcs.head(sample.rows(), &kinds)),
                None if format == MapFormat::Npy => {
                    ("map.npy".to_owned(), npy::header(data.rows(), 2, false))
                }
                None => ("map.csv".to_owned(), csv.head(&kinds)),
            };
            if at == 0 || fcs.is_some() {
                self.send_file(&name, head, false);
            }
            for chunk in data.chunks_of(at) {
                job.phase("Writing", 0.0, 1.0).checkpoint(chunk.rows.start, data.rows()).await?;
                let placement = if placed {
                    run.placement.slice(chunk.rows.clone())
                } else {
                    let (rows, filled) = data.embedded(&chunk)?;
                    let placement =
                        run.model()?.mapper.place(&self.device(), &rows, Job::unwatched()).await?;
                    (missing, unfamiliar) = (
                        missing + filled,
                        unfamiliar + placement.unfamiliar.iter().filter(|&&flag| flag).count(),
                    );
                    placement
                };
                let groups = groups(&placement, chunk.rows.start);
                let bytes = match &fcs {
                    Some(fcs) => fcs.events(&chunk, &placement, &groups)?,
                    None if format == MapFormat::Npy => bytemuck::cast_slice(&placement.positions).to_vec(),
                    None => csv.rows(&chunk, &placement, &groups),
                };
                self.send_file(&name, bytes, false);
            }
            if at == last_sample || fcs.is_some() {
                self.send_file(&name, Vec::new(), true);
            }
        }
        self.report_placing(missing, unfamiliar);
        Ok(())
    }
}

fn counts(data: &Prepared, groups: &Labels) -> Vec<u8> {
    let (counts, mut text) = (
        profile::counts(data, groups),
        text_line(["file", &groups.title.to_lowercase(), "count", "percent"]),
    );
    for (at, sample) in data.samples.iter().enumerate() {
        for (name, counts) in groups.names.iter().map(String::as_str).chain(["(none)"]).zip(&counts) {
            let percent = format!("{:.4}", 100.0 * counts[at] as f64 / sample.rows().max(1) as f64);
            text.extend(text_line([sample.dataset.name(), name, &counts[at].to_string(), &percent]));
        }
    }
    text
}

struct Csv<'a> {
    data: &'a Prepared,
    has_ids: bool,
    labels: Vec<String>,
}

impl<'a> Csv<'a> {
    fn new(data: &'a Prepared) -> Self {
        let mut labels = data.label_titles();
        labels
            .retain(|title| (0..data.samples.len()).any(|sample| data.text_labels(sample, title).is_some()));
        Self { data, labels, has_ids: data.samples.iter().any(|sample| sample.dataset.ids.is_some()) }
    }

    fn head(&self, groups: &[Labels]) -> Vec<u8> {
        let fixed = ["file", "row", "id", "map_x", "map_y", "unfamiliar"]
            .into_iter()
            .filter(|&title| self.has_ids || title != "id");
        let own = fixed.map(str::to_owned).chain(groups.iter().map(|group| group.title.to_lowercase()));
        let mut titles: Vec<_> = own.chain(self.labels.iter().cloned()).collect();
        names::make_unique(&mut titles);
        text_line(titles)
    }

    fn rows(&self, chunk: &Chunk, placement: &Placement, groups: &[Labels]) -> Vec<u8> {
        let dataset = &self.data.samples[chunk.sample].dataset;
        let labels: Vec<_> =
            self.labels.iter().map(|title| self.data.text_labels(chunk.sample, title)).collect();
        let (file, mut text) = (text_cell(dataset.name()), Vec::new());
        for (at, (&row, [x, y])) in chunk.kept.iter().zip(&placement.positions).enumerate() {
            write!(text, "{file},{}", row + 1).ok();
            if self.has_ids {
                write!(
                    text,
                    ",{}",
                    text_cell(dataset.ids.as_ref().and_then(|ids| ids.of(row as usize)).unwrap_or_default())
                )
                .ok();
            }
            write!(text, ",{x},{y},{}", u8::from(placement.unfamiliar[at])).ok();
            let own = labels
                .iter()
                .map(|labels| labels.and_then(|(labels, first)| labels.of(first + row as usize)));
            for name in groups.iter().map(|group| group.of(at)).chain(own) {
                write!(text, ",{}", text_cell(name.unwrap_or_default())).ok();
            }
            text.push(b'\n');
        }
        text
    }
}

struct Fcs {
    writer: fcs::Writer,
    corner: [f32; 2],
    scale: f32,
}

impl Fcs {
    fn new(dataset: &crate::io::Dataset, [left, bottom, right, top]: [f32; 4]) -> Result<Self> {
        dataset
            .cytometry()
            .ok_or(dataset.source.error("only FCS files can be exported as FCS. Export a CSV instead."))?;
        let scale = (ADDED_RANGE - 1.0) / (right - left).max(top - bottom).max(1e-30);
        Ok(Self { writer: fcs::Writer::new(&dataset.source)?, corner: [left, bottom], scale })
    }

    fn head(&self, count: usize, groups: &[Labels]) -> Vec<u8> {
        let fixed = [("map_x", ADDED_RANGE), ("map_y", ADDED_RANGE), ("unfamiliar", 2.0)]
            .map(|(name, range)| (name.to_owned(), range));
        let ranges = groups
            .iter()
            .map(|group| (group.title.to_lowercase(), (group.names.len() + 2).next_power_of_two() as f32));
        let mut notes =
            vec![("LOWLAND_MAP".to_owned(), format!("{},{},{}", self.corner[0], self.corner[1], self.scale))];
        notes.extend(groups.iter().map(|group| {
            (format!("LOWLAND_{}", group.title.to_uppercase()), serde_json::json!(group.names).to_string())
        }));
        self.writer.head(count, &fixed.into_iter().chain(ranges).collect::<Vec<_>>(), &notes)
    }

    /// A group is numbered from 1, and 0 is none.
    fn events(&self, chunk: &Chunk, placement: &Placement, groups: &[Labels]) -> Result<Vec<u8>> {
        self.writer.events(chunk.span.clone(), &chunk.kept, |at| {
            let place = |axis: usize| {
                ((placement.positions[at][axis] - self.corner[axis]) * self.scale)
                    .clamp(0.0, ADDED_RANGE - 1.0)
            };
            let numbers = groups
                .iter()
                .map(|group| if group.codes[at] == UNLABELLED { 0.0 } else { group.codes[at] as f32 + 1.0 });
            [place(0), place(1), placement.unfamiliar[at].into()].into_iter().chain(numbers).collect()
        })
    }
}
