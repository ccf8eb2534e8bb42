//! The engine, with paths for its files.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use lowland::compute::Backend;
use lowland::engine::{Command, DataSummary, Engine, Input, Reply, Role, RunInfo, Task};
use lowland::io::{Format, Source};
use lowland::{Error, Result};
use pollster::block_on;

use crate::arguments::{Annotations, Preparation};
use crate::terminal::{self, Terminal};

pub struct Session {
    pub terminal: Rc<Terminal>,
    engine: Engine,
    read: RefCell<Vec<PathBuf>>,
}

/// The files that a path stands for: those of a folder, or a 10x matrix with its lists.
pub fn expand(path: &Path) -> Result<Vec<PathBuf>> {
    let name = |path: &Path| {
        path.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase()
            .trim_end_matches(".gz")
            .to_owned()
    };
    let listed = |folder: &Path, endings: &[&str]| {
        let entries = folder.read_dir().map_err(|error| Error::file(folder.display().to_string(), error))?;
        let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| {
            endings.iter().any(|ending| name(path).ends_with(ending)) && !name(path).starts_with('.')
        });
        paths.sort();
        Ok(paths)
    };
    const LISTS: [&str; 3] = ["barcodes.tsv", "features.tsv", "genes.tsv"];
    if path.is_dir() {
        let matrices = listed(path, &[".mtx"])?;
        let others = listed(path, if matrices.is_empty() { &[".fcs", ".lmd"] } else { &LISTS })?;
        let all = [matrices, others].concat();
        return if all.is_empty() {
            Err(Error::file(
                path.display().to_string(),
                "this folder holds neither a 10x matrix nor FCS files.",
            ))
        } else {
            Ok(all)
        };
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    Ok([
        vec![path.to_owned()],
        if name(path).ends_with(".mtx") { listed(folder, &LISTS)? } else { Vec::new() },
    ]
    .concat())
}

impl Session {
    /// Without a back end nothing is computed, so no GPU is sought.
    pub fn start(backend: Option<Backend>) -> Result<Self> {
        let terminal = Rc::new(Terminal::new());
        let engine = block_on(Engine::new(terminal.clone(), backend.unwrap_or(Backend::Cpu)))?;
        if backend.is_some() {
            terminal.say(&format!("Back end: {}", engine.device().description()));
        }
        Ok(Self { terminal, engine, read: RefCell::default() })
    }

    pub fn task(&self, task: Task, files: Vec<Input>) -> Result<Reply> {
        block_on(self.engine.execute(Command::Task(Box::new(task)), files))
    }

    pub fn save(&self, target: &Path, task: Task, files: Vec<Input>) -> Result<()> {
        self.terminal.receive(target, || self.task(task, files))
    }

    pub fn inputs(
        &self,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        role: Role,
    ) -> Result<Vec<Input>> {
        let (mut inputs, mut seen) = (Vec::new(), Vec::new());
        for given in paths {
            let own = expand(given.as_ref())?;
            // Every 10x folder's files have the same names, so they take the folder's.
            let is_10x = own.iter().any(|path| path.to_string_lossy().contains(".mtx"));
            for path in own {
                let mut source = Source::on_disk(&path)?;
                let whole = path.canonicalize().unwrap_or(path);
                if is_10x && seen.contains(&whole) {
                    continue;
                }
                if is_10x && let Some(folder) = whole.parent() {
                    let named = folder
                        .ancestors()
                        .filter_map(Path::file_name)
                        .find(|name| !name.to_string_lossy().contains("_bc_matri") && *name != "outs");
                    source.name = format!("{}_{}", named.unwrap_or_default().display(), source.name);
                }
                seen.push(whole);
                inputs.push(Input { source, role });
            }
        }
        self.read.borrow_mut().extend(seen);
        Ok(inputs)
    }

    /// The data files with what annotates them, and the label column if `--labels` names no file.
    pub fn annotated(
        &self,
        data: &[PathBuf],
        annotations: &Annotations,
    ) -> Result<(Vec<Input>, Option<String>)> {
        let Annotations { labels, groups, spillover } = annotations;
        let is_file = |labels: &&String| Path::new(labels).is_file() || labels.ends_with(".csv");
        let tables = groups.iter().cloned().chain(labels.iter().filter(is_file).map(PathBuf::from));
        let inputs = [
            self.inputs(data, Role::Any)?,
            self.inputs(tables, Role::Labels)?,
            self.inputs(spillover, Role::Spillover)?,
        ];
        Ok((inputs.concat(), labels.iter().find(|labels| !is_file(labels)).cloned()))
    }

    /// Returns the summary, and the label column that was named.
    pub fn open(&self, data: &[PathBuf], preparation: Preparation) -> Result<(DataSummary, Option<String>)> {
        let Preparation { annotations, mut adjustments, recipe, save_recipe, workspace } = preparation;
        let (mut inputs, label_column) = self.annotated(data, &annotations)?;
        inputs.extend(self.inputs(recipe.iter().chain(&workspace), Role::Any)?);
        adjustments.label_column.clone_from(&label_column);
        let Reply::Opened { data: Some(summary), .. } =
            self.task(Task::Open { add: false, adjustments }, inputs)?
        else {
            return Err(Error::input(
                "One of the inputs is a model, not data. Use `lowland project` to apply it.",
            ));
        };
        if let Some(name) = label_column.as_ref().filter(|name| {
            summary.recipe.find(name).is_none()
                && !summary.labels.iter().any(|own| own.eq_ignore_ascii_case(name))
        }) {
            return Err(Error::input(format!(
                "\"{name}\" is neither a file nor a column. The labels are: {}.",
                lowland::io::names::list(&summary.labels)
            )));
        }
        summary.steps.iter().chain(&summary.warnings).for_each(|sentence| self.terminal.say(sentence));
        save_recipe.iter().try_for_each(|path| self.save(path, Task::SaveRecipe, Vec::new()))?;
        Ok((*summary, label_column))
    }

    pub fn open_model(&self, path: &Path) -> Result<RunInfo> {
        let inputs = self.inputs([path], Role::Any)?;
        // Reading it here gives the model's own error for a file that is something else.
        let mut others = inputs.iter().filter(|input| Format::of(&input.source) != Ok(Format::Safetensors));
        others.try_for_each(|input| lowland::model::Model::read(&input.source).map(drop))?;
        self.run(Task::Open { add: false, adjustments: Default::default() }, inputs)
    }

    /// For a task that makes or changes a run.
    pub fn run(&self, task: Task, files: Vec<Input>) -> Result<RunInfo> {
        match self.task(task, files)? {
            Reply::Map(map) | Reply::Opened { map: Some(map), .. } => Ok(map.run),
            Reply::Run(run) => Ok(*run),
            _ => unreachable!("the task replies with a run"),
        }
    }

    /// Fails before any long work if these cannot be written.
    pub fn check_targets<'a>(&self, targets: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
        targets.into_iter().try_for_each(|target| match target.is_dir() {
            true => Err(Error::file(target.display().to_string(), "this is a folder.")),
            false => terminal::temporary(target).map(drop),
        })
    }

    pub fn finish(self) -> Result<()> {
        let targets = self.terminal.targets();
        for (at, target) in targets.iter().enumerate() {
            if target.canonicalize().is_ok_and(|whole| self.read.borrow().contains(&whole))
                || targets[..at].contains(target)
            {
                return Err(Error::file(
                    target.display().to_string(),
                    "this is also an input or another output. Choose another name.",
                ));
            }
        }
        self.terminal.commit()
    }
}
