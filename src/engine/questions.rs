//! What the engine answers at once. It uses only the CPU, so it never disturbs a task.

use std::rc::Rc;

use super::run::Data;
use super::watch::Aside;
use super::{Engine, Question, Reply, RowDetail, RunId};
use crate::compute::Device;
use crate::job::Job;
use crate::{Bulk, Error, Matrix, Result};

impl Engine {
    fn data_of(&self, run: Option<RunId>) -> Result<Rc<Data>> {
        match run {
            Some(run) => self.run(run)?.data().cloned(),
            None => Ok(self.loaded()?.data.clone()),
        }
    }

    pub(super) async fn answer(&self, question: Question) -> Result<Reply> {
        let monitor = Aside(&self.watch);
        let aside = Job::new(&monitor);
        Ok(match question {
            Question::Device => {
                Reply::Device { gpu: self.device().is_gpu(), description: self.device().description() }
            }
            Question::Values { run: Some(run), field } => {
                Reply::Values(self.run(run)?.values(&field, aside).await?)
            }
            Question::Values { run: None, field } => {
                Reply::Values(self.data_of(None)?.values(&field, aside).await?)
            }
            Question::Row { run, row } => {
                let data = self.data_of(run)?;
                let prepared = &data.prepared;
                if row as usize >= prepared.rows() {
                    return Err(Error::input(format!("There is no row {row}.")));
                }
                let (sample, number) = prepared.locate(row as usize);
                let dataset = &prepared.samples[sample].dataset;
                let labels = data.summary.labels.iter().filter_map(|title| {
                    let (labels, first) = prepared.text_labels(sample, title)?;
                    Some((title.clone(), labels.of(first + number)?.to_owned()))
                });
                Reply::Row(RowDetail {
                    file: dataset.name().to_owned(),
                    number: number + 1,
                    id: dataset.ids.as_ref().and_then(|ids| ids.of(number)).map(str::to_owned),
                    labels: labels.collect(),
                    values: Bulk(
                        prepared
                            .gather(Some(&[row]), &prepared.recipe.embedded(), Job::unwatched())
                            .await?
                            .values,
                    ),
                })
            }
            Question::Decode { run, position } => {
                let model = self.run(run)?.model()?.clone();
                let (recipe, scaled) = (&model.about.recipe, model.mapper.decode(position).await?);
                let steps = recipe.embedded().into_iter().map(|channel| recipe.scaling(channel));
                Reply::Numbers(
                    scaled
                        .iter()
                        .zip(steps)
                        .map(|(&value, (factor, centre))| (f64::from(value) / factor + centre) as f32)
                        .collect(),
                )
            }
            Question::Place { run, values } => {
                let model = self.run(run)?.model()?.clone();
                let mut row = Matrix::new(1, values.len(), values);
                model.about.recipe.finish(&mut row);
                let placement = model.mapper.place(&Device::cpu(), &row, Job::unwatched()).await?;
                Reply::Landing { position: placement.positions[0], unfamiliar: placement.unfamiliar[0] }
            }
        })
    }
}
