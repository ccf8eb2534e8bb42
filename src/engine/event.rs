//! What the engine tells a shell.

use serde::{Deserialize, Serialize};

use super::{Bulk, RunId};
use crate::job::Loss;
use crate::methods::Settings;

/// News from the job in progress.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Event {
    /// At most ten a second, and at each new phase. `fraction` runs from 0 to 1 over the whole job.
    Progress {
        phase: String,
        fraction: f32,
        seconds_left: Option<f32>,
    },
    Loss(Loss),
    /// The forming map: x and y of each row in `rows`.
    Snapshot {
        rows: Bulk<u32>,
        positions: Bulk<f32>,
    },
    /// Something that the user should know, as a sentence.
    Notice(String),
    /// The next bytes of a file to save. If the command fails before the `last` part, drop the file.
    File {
        name: String,
        bytes: Bulk<u8>,
        last: bool,
    },
}

/// The answer to a [`Command`](super::Command).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    Done,
    Device(DeviceInfo),
    Opened(Box<Opened>),
    Map(Box<Map>),
    Values(Values),
    Row(RowDetail),
    Scores(Box<Scores>),
    Saliency(Saliency),
    ClassPairs(ClassPairs),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DeviceInfo {
    pub gpu: bool,
    pub description: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Opened {
    /// The loaded data, if the files changed it.
    pub data: Option<DataSummary>,
    /// The run of a model among the files. It has no rows unless data files came with it.
    pub map: Option<Map>,
}

/// What was read, and what will be done to it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct DataSummary {
    pub files: Vec<FileSummary>,
    /// Rows that passed the gates.
    pub rows: usize,
    /// How many of them a fit learns from.
    pub fitted_rows: usize,
    /// Every numeric column, as the user knows it.
    pub columns: Vec<String>,
    /// How many of them are embedded.
    pub embedded: usize,
    /// Label columns, label files, imported gates and sample groups. The chosen one comes first.
    pub labels: Vec<String>,
    pub image: Option<ImageShape>,
    /// Sentences that say what is done to the data, in order.
    pub steps: Vec<String>,
    /// Sentences about mismatches, missing values and the like.
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileSummary {
    pub name: String,
    pub rows: usize,
    /// Rows that passed the gates.
    pub kept: usize,
}

/// Each row is a grey picture, stored line by line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageShape {
    pub width: usize,
    pub height: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunInfo {
    pub id: RunId,
    /// The run whose map these rows were placed on, unless the model was fitted to them.
    pub placed_on: Option<RunId>,
    pub settings: Settings,
    /// `None` for a model that was opened on its own.
    pub data: Option<DataSummary>,
    pub seconds: f32,
    /// The user stopped the training early.
    pub stopped: bool,
    /// The model learnt from labels. Say so beside its map and scores.
    pub used_labels: bool,
    /// The model holds training rows, so sharing it shares data.
    pub holds_rows: bool,
    /// The model is a network, so it has saliency.
    pub is_network: bool,
    /// [`Field::Cluster`](super::Field::Cluster) has values.
    pub has_clusters: bool,
    /// How many rows are unlike everything in training.
    pub unfamiliar: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Map {
    pub run: RunInfo,
    /// x and y of each row.
    pub positions: Bulk<f32>,
}

/// A field's value in each row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Values {
    /// `low` and `high` are the 1% and 99% quantiles. A missing value is NaN.
    Numbers { values: Bulk<f32>, low: f32, high: f32 },
    /// Each code is an index into `names`, or [`Values::NONE`].
    Categories { names: Vec<String>, codes: Bulk<u32> },
}

impl Values {
    /// The code of a row that has no label.
    pub const NONE: u32 = u32::MAX;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RowDetail {
    pub file: String,
    /// Its place in that file, counted from 1.
    pub number: usize,
    pub id: Option<String>,
    /// The name and the value of each label that it has.
    pub labels: Vec<(String, String)>,
    /// One for each of [`DataSummary::columns`].
    pub values: Bulk<f32>,
}

/// The co-ranking quality of a map.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    pub n: usize,
    pub k: usize,
    /// In the order of [`Scores::MEASURES`].
    pub measures: [f64; 8],
    /// The rows that were scored, with each one's own trustworthiness and continuity.
    pub rows: Bulk<u32>,
    pub trustworthiness: Bulk<f32>,
    pub continuity: Bulk<f32>,
    /// Bin `i` of the co-ranking matrix holds the ranks from `edges[i]` up to, but without, `edges[i + 1]`.
    pub edges: Vec<u32>,
    /// The mean count in each cell of each pair of bins: a line for each bin of ranks in the data.
    pub coranking: Bulk<f32>,
    /// K and R_NX(K).
    pub rnx: Vec<(u32, f32)>,
}

impl Scores {
    pub const MEASURES: [&str; 8] = ["T", "C", "En", "Ev", "iT", "iC", "iEn", "iEv"];
}

/// A positive value means that raising the feature moves the rows towards the target.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Saliency {
    pub features: Vec<String>,
    /// Set if the features are all the pixels of a picture.
    pub image: Option<ImageShape>,
    pub saliency: Bulk<f32>,
    pub integrated_gradients: Bulk<f32>,
}

/// Saliency from each class to each other class.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ClassPairs {
    pub classes: Vec<String>,
    pub features: Vec<String>,
    pub image: Option<ImageShape>,
    /// The values from class `a` to class `b` start at `(a * classes + b) * features`. Zero where `a == b`.
    pub saliency: Bulk<f32>,
    pub integrated_gradients: Bulk<f32>,
}
