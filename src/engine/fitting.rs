//! The tasks that make a run: fitting, opening a model, placing files and importing a map.

use std::rc::Rc;

use super::run::{Data, Run};
use super::summary::{count, missing_values};
use super::{Engine, Input, Map, Reply, RunId};
use crate::graph::{COMPONENTS, Cache};
use crate::io::{self, Dataset, Source, names};
use crate::job::{Job, Monitor};
use crate::methods::{self, Mapper, Method, Metric, Placement, Settings, Training};
use crate::model::{About, Model};
use crate::{Error, Matrix, Result, plane};

const PLACING: &str = "Placing the rows";

impl Engine {
    fn keep(&self, run: Run) -> Box<Map> {
        let run = Run { id: self.new_id(), seconds: self.watch.seconds(), ..run };
        let map = run.map();
        self.runs.borrow_mut().insert(RunId(run.id), Rc::new(run));
        map
    }

    pub(super) async fn fit(&self, settings: &Settings, labels: Option<&str>, job: Job<'_>) -> Result<Reply> {
        let (loaded, device) = (self.loaded()?, self.device());
        let (data, prepared) = (&loaded.data, &loaded.data.prepared);
        if loaded.fitted.columns == 0 {
            return Err(Error::input("No column is chosen to be embedded."));
        }
        let trained_on = labels
            .or(data.summary.labels.first().map(String::as_str))
            .filter(|_| settings.method == Method::SalientSne);
        let trained_on = trained_on.filter(|title| !title.is_empty());
        let labels = trained_on.map(|title| prepared.labels(title)).transpose()?;
        let labels = labels.map(|labels| {
            loaded.fitted_rows.iter().map(|&row| labels.codes[row as usize]).collect::<Vec<_>>()
        });
        self.watch.training_rows.replace(loaded.fitted_rows.clone());

        let share = 0.96 / (1.0 + prepared.rows() as f32 / 5e6);
        let mut cache = loaded.cache.take();
        let training = Training::new(&device, &loaded.fitted, settings, &mut cache);
        let mut training =
            Training { labels: labels.as_deref(), checkpoint: self.checkpoint.take(), ..training };
        let mapper = methods::fit(&mut training, job.part(0.0, share)).await;
        let Training { checkpoint, account, space, .. } = training;
        let reached = checkpoint.as_ref().map_or(0, |checkpoint| checkpoint.step);
        self.checkpoint.set(checkpoint);
        loaded.cache.set(cache);
        let (mapper, stopped, job) = (mapper?, self.watch.take_stop(), job.phase(PLACING, share, 1.0));

        let mut methods = paragraph(data, settings, &mapper, &account, &device.description());
        methods.extend(trained_on.map(|title| format!(" The map learnt from the labels \"{title}\".")));
        methods
            .extend(stopped.then(|| format!(" Training was stopped at step {reached}, whose map was kept.")));
        let about = About {
            recipe: prepared.recipe.clone(),
            settings: settings.clone(),
            used_labels: trained_on.is_some(),
            frame: [0.0; 4],
            methods,
        };
        let mut model = Model { about, mapper };
        let placement = match space.filter(|space| space.rows.rows == prepared.rows()) {
            Some(space) => model.mapper.place_training_rows(&device, &space, job).await?,
            None => self.place_files(&model, prepared, job).await?.0,
        };
        let [left, bottom, right, top] = plane::bounds(&placement.positions);
        if left == right && bottom == top {
            return Err(Error::input(
                "All rows landed on one point. Lower the learning rate, or train for longer.",
            ));
        }
        let margin = 0.05 * (right - left).max(top - bottom);
        model.about.frame = [left - margin, bottom - margin, right + margin, top + margin];
        Ok(Reply::Map(self.keep(Run {
            title: settings.method.title().to_owned(),
            model: Some(Rc::new(model)),
            data: Some(data.clone()),
            trained_on: trained_on.map(str::to_owned),
            placement,
            stopped,
            ..Run::default()
        })))
    }

    /// One more network like the run's, from another seed.
    pub(super) async fn refit(
        &self,
        run: &Run,
        cache: &mut Cache,
        rows: &[u32],
        matrix: &Matrix,
        seeds_on: u32,
        job: Job<'_>,
    ) -> Result<Mapper> {
        let (about, data, device) = (&run.model()?.about, run.data()?, self.device());
        let title = run.trained_on.as_ref().or(data.summary.labels.first()).filter(|_| about.used_labels);
        let labels = title.map(|title| data.prepared.labels(title)).transpose()?;
        let labels =
            labels.map(|labels| rows.iter().map(|&row| labels.codes[row as usize]).collect::<Vec<_>>());
        let settings =
            Settings { seed: about.settings.seed.wrapping_add(seeds_on), ..about.settings.clone() };
        self.watch.training_rows.take();
        let mapper = methods::fit(
            &mut Training { labels: labels.as_deref(), ..Training::new(&device, matrix, &settings, cache) },
            job,
        )
        .await?;
        // A half-trained network must not join the ensemble.
        job.checkpoint(1, 1).await.map(|()| mapper)
    }

    pub(super) async fn open_model(
        &self,
        source: &Source,
        files: &[Input],
        job: Job<'_>,
    ) -> Result<Box<Map>> {
        let (model, populations) = Model::read(source)?;
        let title = model.about.settings.method.title().to_owned();
        let run = Run {
            title,
            model: Some(Rc::new(model)),
            populations: Rc::new(populations.into()),
            ..Run::default()
        };
        if files.is_empty() { Ok(self.keep(run)) } else { self.project(&run, files, job).await }
    }

    pub(super) async fn project(&self, run: &Run, files: &[Input], job: Job<'_>) -> Result<Box<Map>> {
        let model = run.model()?;
        let prepared = self.prepare_for(&model.about.recipe, files, job.part(0.0, 0.3)).await?;
        if prepared.rows() == 0 {
            return Err(Error::input("No row of these files passes the model's gates."));
        }
        let (placement, missing) = self.place_files(model, &prepared, job.phase(PLACING, 0.3, 1.0)).await?;
        Ok(self.keep(Run {
            title: run.title.clone(),
            model: Some(model.clone()),
            data: Some(self.describe(prepared, None, missing, &[])),
            populations: run.populations.clone(),
            placement,
            ..Run::default()
        }))
    }

    pub(super) fn report_placing(&self, missing: usize, unfamiliar: usize) {
        let strange = (unfamiliar > 0)
            .then(|| format!("Flagged {} as unlike anything in training.", count(unfamiliar, "row")));
        missing_values(missing, "").iter().chain(&strange).for_each(|sentence| self.watch.notice(sentence));
    }

    pub(super) async fn import(&self, files: &[Input], layer: Option<&str>, job: Job<'_>) -> Result<Reply> {
        let (data, job) = (self.loaded()?.data.clone(), job.phase(super::opening::READING, 0.0, 1.0));
        let source = files
            .first()
            .ok_or(Error::input("Choose the file that holds the map."))?
            .source
            .clone()
            .unzipped(job)
            .await?;
        let mut table = io::read(&source, layer, &[], job).await?;
        if let Some(own) = table.layers.iter().rfind(|own| layer.is_none() && names::is_map(own)) {
            table = io::read(&source, Some(own), &[], job).await?;
        }
        let [xs, ys] = coordinates(&table)?.map(|column| table.read_column(column));
        let positions: Vec<_> = xs?.into_iter().zip(ys?).map(|(x, y)| [x, y]).collect();
        if positions.len() != data.prepared.rows() {
            return Err(source.error(format!(
                "it has {}, but the data has {}.",
                count(positions.len(), "row"),
                data.prepared.rows()
            )));
        }
        if let Some(row) = positions.iter().position(|point| !point.iter().all(|value| value.is_finite())) {
            return Err(source.error(format!("row {} has a missing or infinite coordinate.", row + 1)));
        }
        let placement =
            Placement { unfamiliar: vec![false; positions.len()], positions, clusters: Vec::new() };
        Ok(Reply::Map(self.keep(Run { title: source.name, data: Some(data), placement, ..Run::default() })))
    }
}

/// The two columns of a table that are a map.
fn coordinates(table: &Dataset) -> Result<[usize; 2]> {
    let tests: [&dyn Fn(&str) -> bool; 4] = [
        &|name| ["mapx", "mapy"].contains(&&*names::key(name)),
        &names::is_map,
        &|name| ["x", "y"].contains(&&*names::key(name)),
        &|name| !names::is_id(name) && !names::is_label(name),
    ];
    let pair = tests.iter().find_map(|test| {
        <[usize; 2]>::try_from(
            (0..table.columns.len()).filter(|&at| test(&table.columns[at].name)).collect::<Vec<_>>(),
        )
        .ok()
    });
    pair.ok_or(table.source.error(format!(
        "a map has two columns of numbers, or map_x and map_y, but this has {}.",
        table.columns.len()
    )))
}

fn paragraph(data: &Data, settings: &Settings, mapper: &Mapper, account: &str, device: &str) -> String {
    let reduced = mapper.basis.inputs() > COMPONENTS && mapper.basis.outputs() == COMPONENTS;
    format!(
        "{} The map was made with {} in Lowland {} on the {device}, with seed {}, {} distances{}, and {account}.",
        data.summary.steps.join(" "),
        settings.method.title(),
        env!("CARGO_PKG_VERSION"),
        settings.seed,
        if settings.metric == Metric::Cosine { "cosine" } else { "Euclidean" },
        if reduced { format!(" among the first {COMPONENTS} principal components") } else { String::new() },
    )
}
