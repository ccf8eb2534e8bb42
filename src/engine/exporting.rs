//! Sends a run's results as files. Maps go a chunk at a time, so their size does not matter.

use super::map_files::MapFiles;
use super::run::Run;
use super::tables::text_line;
use super::{Engine, Export, Field, Input, MapFormat};
use crate::Result;
use crate::analysis::profile;
use crate::figure::{self, Scene};
use crate::io::Labels;
use crate::job::{Job, Monitor};
use crate::methods::Placement;
use crate::model::onnx::to_onnx;
use crate::prep::Prepared;

impl Engine {
    pub(super) async fn export(&self, run: &Run, what: &Export, job: Job<'_>) -> Result<()> {
        let (name, bytes) = match what {
            Export::Map(format) => {
                return self.write_map(run, *format, job).await;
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
                        Some((title.clone(), run.values(field, job.phase("Drawing", 0.0, 1.0)).await?))
                    }
                    Some(field) => Some((
                        run.labels(field)?.title,
                        run.values(field, job.phase("Drawing", 0.0, 1.0)).await?,
                    )),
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
        let (mut files, mut unfamiliar) = (MapFiles::new(self, run, &data, format, Vec::new()), 0);
        let write = |chunk, placement: Placement| {
            unfamiliar += placement.unfamiliar.iter().filter(|&&flag| flag).count();
            files.write(&chunk, &placement)
        };
        let missing = self.place_chunks(run.model()?, &data, job.phase("Writing", 0.2, 1.0), write).await?;
        self.report_placing(missing, unfamiliar);
        files.finish()
    }

    async fn write_map(&self, run: &Run, format: MapFormat, job: Job<'_>) -> Result<()> {
        let data = &run.data()?.prepared;
        let mut files = MapFiles::new(self, run, data, format, run.found.borrow().clone());
        for chunk in data.chunks() {
            job.phase("Writing", 0.0, 1.0).checkpoint(chunk.rows.start, data.rows()).await?;
            files.write(&chunk, &run.placement.slice(chunk.rows.clone()))?;
        }
        files.finish()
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
