//! Commands in, typed events out: the only thing that the worker and the command line call.

mod assisting;
mod attachments;
mod command;
mod event;
mod explaining;
mod exporting;
mod fitting;
mod grouping;
mod map_files;
mod opening;
mod placing;
mod questions;
mod run;
mod self_check;
mod summary;
mod tables;
mod watch;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

pub use assisting::assist;
pub use command::{Clustering, Command, Control, Export, Field, MapFormat, Question, RunId, Selection, Task};
pub use event::{DataSummary, Event, FileSummary, Map, Reply, RowDetail, RunInfo, Saliency, Scores};
pub use opening::{Input, Role, read_datasets};
pub use watch::Shell;

use crate::compute::{Backend, Device};
use crate::job::{Job, Monitor};
use crate::methods::Checkpoint;
use crate::{Error, Result};
use opening::Loaded;
use run::Run;
use watch::{Pace, Watch};

pub struct Engine {
    watch: Watch,
    device: RefCell<Rc<Device>>,
    loaded: RefCell<Option<Rc<Loaded>>>,
    runs: RefCell<BTreeMap<RunId, Rc<Run>>>,
    next_id: Cell<u32>,
    /// Where the present task's fit had come to when its GPU failed.
    checkpoint: Cell<Option<Checkpoint>>,
}

impl Engine {
    pub async fn new(shell: Rc<dyn Shell>, backend: Backend) -> Result<Self> {
        let engine = Self {
            watch: Watch::new(shell),
            device: RefCell::new(Rc::new(Device::open(backend).await?)),
            loaded: RefCell::default(),
            runs: RefCell::default(),
            next_id: Cell::default(),
            checkpoint: Cell::default(),
        };
        if let Err(error) = self_check::check(&engine.device()).await {
            engine.leave_gpu(&error);
        }
        Ok(engine)
    }

    pub fn device(&self) -> Rc<Device> {
        self.device.borrow().clone()
    }

    pub async fn execute(&self, command: Command, files: Vec<Input>) -> Result<Reply> {
        match command {
            Command::Task(task) => {
                let turn = self.watch.turn().await;
                self.checkpoint.take();
                match self.perform(&task, &files, turn.job).await {
                    // A stream has already sent part of its file.
                    Err(error @ Error::Gpu(_)) if !matches!(*task, Task::Stream { .. }) => {
                        self.leave_gpu(&error);
                        self.perform(&task, &files, turn.job).await
                    }
                    result => result,
                }
            }
            Command::Question(question) => self.answer(question).await,
            Command::Control(control) => {
                self.watch.set_pace(match control {
                    Control::Stop => Pace::Stopped,
                    Control::Pause => Pace::Paused,
                    Control::Step => Pace::Stepping,
                    Control::Resume => Pace::Running,
                });
                Ok(Reply::Done)
            }
        }
    }

    async fn perform(&self, task: &Task, files: &[Input], job: Job<'_>) -> Result<Reply> {
        match task {
            Task::Open { add, adjustments } => return self.open(files, *add, adjustments, job).await,
            Task::SetRecipe { recipe } => return self.set_recipe(recipe, job).await,
            Task::Fit { settings, labels } => return self.fit(settings, labels.as_deref(), job).await,
            Task::Project { run } => {
                return Ok(Reply::Map(self.project(&*self.run(*run)?, files, job).await?));
            }
            Task::Import { layer } => return self.import(files, layer.as_deref(), job).await,
            Task::Score { run, k, sample } => return self.score(&*self.run(*run)?, *k, *sample, job).await,
            Task::Explain { run, from, to, models } => {
                return self.explain(&*self.run(*run)?, from, to, *models, job).await;
            }
            Task::ExplainPairs { run, field, models } => {
                return self.explain_pairs(&*self.run(*run)?, field, *models, job).await;
            }
            Task::Cluster { run, by, detail } => {
                return self.cluster(&*self.run(*run)?, *by, *detail, job).await;
            }
            Task::SetPopulations { run, populations } => {
                return self.run(*run)?.set_populations(populations.clone());
            }
            Task::Outline { run, field } => return self.run(*run)?.outline(field),
            Task::Profile { run, field } => return self.run(*run)?.profile(field, job).await,
            Task::Stream { run, format } => self.stream(&*self.run(*run)?, files, *format, job).await?,
            Task::Export { run, what } => self.export(&*self.run(*run)?, what, job).await?,
            Task::Convert { npy } => self.convert(*npy, job).await?,
            Task::ConvertRaw { npy, layer } => self.convert_raw(files, layer.as_deref(), *npy, job).await?,
            Task::SaveRecipe => self.send_file(
                "recipe.json",
                self.loaded()?.data.prepared.recipe.to_json().into_bytes(),
                true,
            ),
            Task::Forget { run } => drop(self.runs.borrow_mut().remove(run)),
            Task::Reset => drop((self.runs.take(), self.loaded.take())),
        }
        Ok(Reply::Done)
    }

    fn leave_gpu(&self, error: &Error) {
        self.watch.notice(&format!("{} Lowland goes on with the CPU.", error.to_string().trim_end()));
        self.device.replace(Rc::new(Device::cpu()));
    }

    fn new_id(&self) -> u32 {
        self.next_id.replace(self.next_id.get() + 1)
    }

    fn loaded(&self) -> Result<Rc<Loaded>> {
        self.loaded.borrow().clone().ok_or(Error::input("Open a data file first."))
    }

    fn run(&self, id: RunId) -> Result<Rc<Run>> {
        self.runs.borrow().get(&id).cloned().ok_or(Error::input("That run is no longer kept."))
    }

    fn send_file(&self, name: &str, bytes: Vec<u8>, last: bool) {
        self.watch.shell.emit(Event::File { name: name.to_owned(), bytes: crate::Bulk(bytes), last });
    }
}
