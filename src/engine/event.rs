//! What the engine tells a shell.

use serde::Serialize;

use super::RunId;
use crate::Bulk;
use crate::analysis::populations::Population;
use crate::analysis::profile::Profile;
use crate::figure::Values;
use crate::io::ImageShape;
use crate::job::Loss;
use crate::methods::Settings;
use crate::prep::Recipe;

/// News from the task in progress.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum Event {
    /// At most ten a second, and at each new phase. `fraction` runs from 0 to 1 over the whole task.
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
    /// The next bytes of a file to save. If the command fails, drop all its files.
    File {
        name: String,
        bytes: Bulk<u8>,
        last: bool,
    },
}

/// The answer to a [`Command`](super::Command).
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Reply {
    Done,
    Device { gpu: bool, description: String },
    Opened { data: Option<Box<DataSummary>>, map: Option<Box<Map>> },
    Map(Box<Map>),
    Run(Box<RunInfo>),
    Values(Values),
    Row(RowDetail),
    Numbers(Bulk<f32>),
    Landing { position: [f32; 2], unfamiliar: bool },
    Scores(Box<Scores>),
    Saliency(Saliency),
    ClassPairs { classes: Vec<String>, pairs: Saliency },
    Profile(Profile),
}

/// What was read, and what will be done to it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct DataSummary {
    /// Runs whose data has the same number have the same rows.
    pub id: u32,
    pub files: Vec<FileSummary>,
    /// Rows that passed the gates.
    pub rows: usize,
    pub recipe: Recipe,
    /// The title of each of the recipe's channels, and then of the files' other columns.
    pub columns: Vec<String>,
    /// Label columns, label files, imported gates and sample groups. The likeliest to be wanted comes first.
    pub labels: Vec<String>,
    pub layers: Vec<String>,
    pub cytometry: bool,
    /// How many rows pass each of the recipe's gates.
    pub gate_counts: Vec<usize>,
    /// Sentences that say what is done to the data, in order.
    pub steps: Vec<String>,
    /// Sentences about mismatches, missing values and the like.
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct FileSummary {
    pub name: String,
    pub rows: usize,
    /// Rows that passed the gates.
    pub kept: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RunInfo {
    pub id: RunId,
    /// The method's name, or the file's for an imported map.
    pub title: String,
    /// `None` for an imported map.
    pub settings: Option<Settings>,
    /// `None` for a model that was opened on its own.
    pub data: Option<DataSummary>,
    pub methods: String,
    pub seconds: f32,
    /// The user stopped the training early.
    pub stopped: bool,
    /// The model learnt from labels. Say so beside its map and scores.
    pub used_labels: bool,
    /// The model is a network, so it has saliency. Any other holds training rows.
    pub is_network: bool,
    pub decodes: bool,
    /// How many rows are unlike everything in training.
    pub unfamiliar: usize,
    /// The method's own clusters, and those found since.
    pub groupings: Vec<String>,
    pub populations: Vec<Population>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Map {
    pub run: RunInfo,
    /// x and y of each row.
    pub positions: Bulk<f32>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RowDetail {
    pub file: String,
    /// Its place in that file, counted from 1.
    pub number: usize,
    pub id: Option<String>,
    /// The title and the value of each label that it has.
    pub labels: Vec<(String, String)>,
    /// Of each embedded channel, after its transform.
    pub values: Bulk<f32>,
}

/// The co-ranking quality of a map. See [`crate::analysis::quality::Quality`].
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Scores {
    pub n: usize,
    pub k: usize,
    /// In the order of [`Scores::MEASURES`].
    pub measures: [f64; 8],
    /// The rows that were scored, with each one's own trustworthiness and continuity.
    pub rows: Bulk<u32>,
    pub trustworthiness: Bulk<f32>,
    pub continuity: Bulk<f32>,
    pub edges: Vec<u32>,
    pub coranking: Bulk<f32>,
    pub rnx: Vec<(u32, f32)>,
}

impl Scores {
    pub const MEASURES: [&str; 8] = ["T", "C", "En", "Ev", "iT", "iC", "iEn", "iEv"];
}

/// A positive value means that raising the feature moves the rows towards the target. For pairs of classes, the
/// values from class `a` to class `b` start at `(a * classes + b) * features`, and are zero where `a == b`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Saliency {
    pub features: Vec<String>,
    /// Set if the features are all the pixels of a picture.
    pub image: Option<ImageShape>,
    pub saliency: Bulk<f32>,
    pub integrated_gradients: Bulk<f32>,
    /// The target's values less the start's.
    pub changes: Bulk<f32>,
}
