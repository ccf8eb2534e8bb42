//! Commands in, typed events out: the only thing that the worker and the command line call.

mod bulk;
mod command;
mod event;
#[cfg(target_arch = "wasm32")]
pub mod message;
#[expect(dead_code, reason = "the jobs that use it come next")]
mod watch;

pub use bulk::Bulk;
#[cfg(target_arch = "wasm32")]
pub use bulk::wire;
pub use command::{Command, ExportFormat, Field, RunId, Selection};
pub use event::{
    ClassPairs, DataSummary, DeviceInfo, Event, FileSummary, ImageShape, Map, Opened, Reply, RowDetail,
    RunInfo, Saliency, Scores, Values,
};
pub use watch::Shell;
