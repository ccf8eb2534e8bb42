//! Sorts the files that a user brings by what they are, and prepares the data among them.

use std::cell::Cell;
use std::rc::Rc;

use super::run::Data;
use super::{Engine, Reply, attachments};
use crate::graph::Cache;
use crate::io::fcs::Spillover;
use crate::io::{self, Dataset, Format, Source, names};
use crate::job::Job;
use crate::prep::{Adjustments, Compensation, Inputs, Prepared, Recipe, Workspace, default_recipe};
use crate::{Error, Matrix, Result};

pub(super) const READING: &str = "Reading";

#[derive(Clone)]
pub struct Input {
    pub source: Source,
    pub role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Whatever its contents say.
    Any,
    /// Labels of rows, or groups of files.
    Labels,
    Spillover,
}

/// The data that a fit would use.
pub(super) struct Loaded {
    pub data: Rc<Data>,
    pub fitted_rows: Rc<[u32]>,
    pub fitted: Rc<Matrix>,
    pub cache: Cell<Cache>,
    files: Files,
    notes: Vec<String>,
}

/// Data files, and the tables that label them.
#[derive(Clone, Default)]
pub(super) struct Files {
    datasets: Vec<Rc<Dataset>>,
    tables: Vec<Rc<Dataset>>,
}

impl Files {
    fn inputs(&self) -> Result<Inputs> {
        Ok(Inputs {
            labels: attachments::labels(&self.tables, &self.datasets)?,
            datasets: self.datasets.clone(),
        })
    }
}

#[derive(Default)]
struct Sorted {
    files: Files,
    spillover: Option<Spillover>,
    recipe: Option<Recipe>,
    workspace: Option<Source>,
    model: Option<Source>,
}

/// Reads files that are all data, and gives those of one name numbers.
pub async fn read_datasets(sources: &[Source], layer: Option<&str>, job: Job<'_>) -> Result<Vec<Dataset>> {
    let mut sources = sources.to_vec();
    for source in &mut sources {
        *source = source.clone().unzipped(job.phase(READING, 0.0, 0.0)).await?;
    }
    let mut datasets = Vec::new();
    for (done, source) in sources.iter().enumerate().filter(|(_, source)| !io::is_companion(source, &sources))
    {
        let job =
            job.phase(READING, done as f32 / sources.len() as f32, (done + 1) as f32 / sources.len() as f32);
        job.checkpoint(0, 1).await?;
        // The layer is of the data, not of a label file beside it.
        let has_layers = Format::of(source)?.has_layers() || sources.len() == 1;
        datasets.push(io::read(source, layer.filter(|_| has_layers), &sources, job).await?);
    }
    names::make_unique(datasets.iter_mut().map(|dataset| &mut dataset.source.name));
    Ok(datasets)
}

/// `known` is the data that a label file or a spillover matrix may be meant for, if none comes with it.
async fn sort(inputs: &[Input], known: &[Rc<Dataset>], layer: Option<&str>, job: Job<'_>) -> Result<Sorted> {
    let (mut sorted, mut sources) = (Sorted::default(), Vec::new());
    for Input { source, role } in inputs {
        let source = source.clone().unzipped(job.phase(READING, 0.0, 0.0)).await?;
        match (Format::of(&source)?, role) {
            (_, Role::Labels) => sorted
                .files
                .tables
                .push(Rc::new(io::read(&source, None, &[], job.phase(READING, 0.0, 0.0)).await?)),
            (_, Role::Spillover) => {
                sorted.spillover = Some(Spillover::from_table(
                    &io::read(&source, None, &[], job.phase(READING, 0.0, 0.0)).await?,
                )?)
            }
            (Format::Json, _) => sorted.recipe = Some(Recipe::read(&source)?),
            (Format::Xml, _) => sorted.workspace = Some(source),
            (Format::Safetensors, _) if sorted.model.is_some() => {
                return Err(source.error("open one model at a time."));
            }
            (Format::Safetensors, _) => sorted.model = Some(source),
            _ => sources.push(source),
        }
    }
    let layer = layer.or(sorted.recipe.as_ref().and_then(|recipe| recipe.layer.as_deref()));
    let all: Vec<_> = read_datasets(&sources, layer, job).await?.into_iter().map(Rc::new).collect();
    for dataset in &all {
        let others: Vec<_> = all
            .iter()
            .chain(known)
            .filter(|other| !Rc::ptr_eq(other, dataset) && !attachments::is_list(other))
            .cloned()
            .collect();
        if let Some(spillover) = attachments::spillover_for(dataset, &others) {
            sorted.spillover = Some(spillover?);
        } else if !others.is_empty() && attachments::describes(dataset, &others) {
            sorted.files.tables.push(dataset.clone());
        } else if dataset.columns.is_empty() {
            return Err(dataset
                .source
                .error("it has no columns of numbers. If it holds labels, open it with its data."));
        } else {
            sorted.files.datasets.push(dataset.clone());
        }
    }
    Ok(sorted)
}

impl Engine {
    pub(super) async fn open(
        &self,
        inputs: &[Input],
        add: bool,
        adjustments: &Adjustments,
        job: Job<'_>,
    ) -> Result<Reply> {
        let is_model = |input: &&Input| Format::of(&input.source) == Ok(Format::Safetensors);
        if let Some(model) = inputs.iter().find(is_model) {
            let others: Vec<_> =
                inputs.iter().filter(|input| !std::ptr::eq(*input, model)).cloned().collect();
            return Ok(Reply::Opened {
                data: None,
                map: Some(self.open_model(&model.source, &others, job).await?),
            });
        }
        let before = self.loaded.borrow().clone();
        let known = before.as_ref().map_or(&[][..], |loaded| &loaded.files.datasets);
        // Files that join others are read from the same layer. A table of labels has none.
        let joins = add && inputs.iter().any(|input| Format::of(&input.source).is_ok_and(Format::has_layers));
        let layer = adjustments
            .layer
            .as_deref()
            .or(known.first().filter(|_| joins).and_then(|first| first.layer.as_deref()));
        let Sorted { mut files, spillover, recipe, workspace, .. } =
            sort(inputs, known, layer, job.part(0.0, 0.4)).await?;
        let kept = before.filter(|_| add || files.datasets.is_empty());
        if let Some(kept) = &kept {
            if let Some(twice) = files
                .datasets
                .iter()
                .find(|new| kept.files.datasets.iter().any(|old| old.name() == new.name()))
            {
                return Err(twice.source.error("a file of this name is already open."));
            }
            files.datasets.splice(0..0, kept.files.datasets.iter().cloned());
            files.tables.splice(0..0, kept.files.tables.iter().cloned());
        }
        if files.datasets.is_empty() {
            return Err(Error::input(
                "None of these files holds data to map. Open them together with the data, or after it.",
            ));
        }
        let (mut recipe, mut notes) = match (recipe, kept) {
            (Some(recipe), _) => (recipe, Vec::new()),
            (None, Some(kept)) => (kept.data.prepared.recipe.clone(), kept.notes.clone()),
            (None, None) => default_recipe(&files.datasets, job.part(0.4, 0.6)).await?,
        };
        recipe.layer = adjustments.layer.clone().or(recipe.layer);
        if let Some(source) = workspace {
            let workspace = Workspace::read(
                &source,
                &files.datasets.iter().map(|dataset| dataset.name()).collect::<Vec<_>>(),
            )?;
            (recipe.gates, recipe.filter) = (workspace.gates, None);
            notes.extend(workspace.notes);
            // The gates were drawn under the workspace's matrix, which is usually the files' own.
            let is_own = |matrix: &Spillover| {
                files.datasets.iter().all(|dataset| attachments::has_spillover(dataset, matrix))
            };
            recipe.compensation = workspace
                .spillover
                .filter(|matrix| !is_own(matrix))
                .map_or(recipe.compensation, Compensation::Matrix);
        }
        recipe.compensation = spillover.map_or(recipe.compensation, Compensation::Matrix);
        adjustments.apply(&mut recipe)?;
        self.load(files, recipe, notes, job.part(0.6, 1.0)).await
    }

    pub(super) async fn set_recipe(&self, recipe: &Recipe, job: Job<'_>) -> Result<Reply> {
        let loaded = self.loaded()?;
        self.load(loaded.files.clone(), recipe.clone(), loaded.notes.clone(), job).await
    }

    async fn load(&self, files: Files, recipe: Recipe, notes: Vec<String>, job: Job<'_>) -> Result<Reply> {
        let mut prepared = Prepared::frozen(files.inputs()?, recipe, job.part(0.0, 0.4)).await?;
        let fitted_rows = prepared.fitted_rows();
        let (fitted, missing) = prepared.measure(&fitted_rows, job.phase("Preparing", 0.4, 1.0)).await?;
        let data = self.describe(prepared, Some(fitted.rows), missing, &notes);
        let summary = Box::new(data.summary.clone());
        self.loaded.replace(Some(Rc::new(Loaded {
            data,
            fitted_rows: fitted_rows.into(),
            fitted,
            cache: Cell::default(),
            files,
            notes,
        })));
        Ok(Reply::Opened { data: Some(summary), map: None })
    }

    /// The given files, or else the loaded ones, under a model's recipe.
    pub(super) async fn prepare_for(
        &self,
        recipe: &Recipe,
        inputs: &[Input],
        job: Job<'_>,
    ) -> Result<Prepared> {
        let mut recipe = recipe.clone();
        let files = if inputs.is_empty() {
            self.loaded()?.files.clone()
        } else {
            let sorted = sort(inputs, &[], recipe.layer.as_deref(), job.part(0.0, 0.7)).await?;
            if sorted.files.datasets.is_empty()
                || sorted.model.is_some()
                || sorted.recipe.is_some()
                || sorted.workspace.is_some()
            {
                return Err(Error::input(
                    "Only data files, their labels and a spillover matrix can be placed on a map. A model has its own recipe and gates.",
                ));
            }
            recipe.compensation = sorted.spillover.map_or(recipe.compensation, Compensation::Matrix);
            sorted.files
        };
        Prepared::frozen(files.inputs()?, recipe, job.part(0.7, 1.0)).await
    }
}
