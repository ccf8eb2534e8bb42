//! What a shell can ask of the engine. `www/src/engine/protocol.ts` mirrors this file and `event.rs`.
//!
//! Rows are numbered as in a map: those that passed the gates, file after file, in input order.

use serde::{Deserialize, Serialize};

use crate::analysis::populations::Population;
use crate::figure::Figure;
use crate::methods::Settings;
use crate::prep::{Adjustments, Recipe};

/// Names a kept run: a fitted or opened model, new files placed on one, or an imported map.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RunId(pub u32);

/// Each command ends with one [`Reply`](super::Reply) or one error. A command that fails changes nothing.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub enum Command {
    /// Tasks take turns in the order sent.
    Task(Box<Task>),
    /// Answered at once, also during a task.
    Question(Question),
    Control(Control),
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub enum Task {
    /// Opens the files sent with the command. Data files replace the loaded ones, unless `add` is set. Labels,
    /// group tables, spillover matrices, workspaces and recipes apply to the data. A model becomes a run, and data
    /// files that come with it are placed on its map. Reply: `Opened`.
    Open {
        add: bool,
        adjustments: Adjustments,
    },
    /// Prepares the loaded files anew. Reply: `Opened`.
    SetRecipe {
        recipe: Recipe,
    },
    /// Fits a map to the loaded data, then places all its rows. Reply: `Map`.
    Fit {
        settings: Settings,
        labels: Option<String>,
    },
    /// Places the files sent with the command, or else the loaded ones, on a run's map. Reply: `Map`.
    Project {
        run: RunId,
    },
    /// `Project` and `Export` in one pass that keeps no rows.
    Stream {
        run: RunId,
        format: MapFormat,
    },
    /// Takes the file sent with the command as a map of the loaded data. Reply: `Map`.
    Import {
        layer: Option<String>,
    },
    /// Scores a run on a seeded sample of its rows, or on all of them. Reply: `Scores`.
    Score {
        run: RunId,
        k: usize,
        sample: Option<usize>,
    },
    /// Which features move `from` towards `to`. With `models` above 1, further networks are trained from the next
    /// seeds, kept with the run, and averaged. Reply: `Saliency`.
    Explain {
        run: RunId,
        from: Selection,
        to: Selection,
        models: usize,
    },
    /// `Explain` for every ordered pair of a field's largest categories. Reply: `ClassPairs`.
    ExplainPairs {
        run: RunId,
        field: Field,
        models: usize,
    },
    /// Finds clusters, and keeps them as [`Field::Found`]. `detail` is 1 by default, and more gives more.
    /// Reply: `Run`.
    Cluster {
        run: RunId,
        by: Clustering,
        detail: f32,
    },
    /// Reply: `Run`.
    SetPopulations {
        run: RunId,
        populations: Vec<Population>,
    },
    /// Adds a population around each of a field's categories. Reply: `Run`.
    Outline {
        run: RunId,
        field: Field,
    },
    /// Reply: `Profile`.
    Profile {
        run: RunId,
        field: Field,
    },
    /// Sends `File` events.
    Export {
        run: RunId,
        what: Export,
    },
    /// Sends the loaded data's prepared matrix as `File` events.
    Convert {
        npy: bool,
    },
    /// Sends every numeric column of the files sent with the command as `File` events.
    ConvertRaw {
        npy: bool,
        layer: Option<String>,
    },
    /// Sends the loaded data's recipe as a `File` event.
    SaveRecipe,
    Forget {
        run: RunId,
    },
    /// Frees the loaded data and all runs.
    Reset,
}

/// Without a run, a question is about the loaded data, and so about a map that is forming.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub enum Question {
    /// Reply: `Device`.
    Device,
    /// One value for each row, to colour by. Reply: `Values`.
    Values { run: Option<RunId>, field: Field },
    /// Reply: `Row`.
    Row { run: Option<RunId>, row: u32 },
    /// What an autoencoder imagines at a place. Reply: `Numbers`, as in [`RowDetail`](super::RowDetail).
    Decode { run: RunId, position: [f32; 2] },
    /// Where a row with these values lands. Reply: `Landing`.
    Place { run: RunId, values: Vec<f32> },
}

/// For the task in progress.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
pub enum Control {
    /// A fit that has begun to train still replies with its map; other tasks fail with "Stopped."
    Stop,
    Pause,
    /// Runs a paused task to its next checkpoint.
    Step,
    Resume,
}

/// Something that each row has a value of.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize)]
pub enum Field {
    /// Compensated and transformed.
    Column(String),
    Label(String),
    File,
    /// One of [`RunInfo::groupings`](super::RunInfo::groupings).
    Found(String),
    Population,
    /// Whether the row is unlike everything that the run's model was trained on.
    Unfamiliar,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub enum Selection {
    Row(u32),
    Category { field: Field, name: String },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(clap::ValueEnum))]
pub enum Clustering {
    /// Dense islands of the map
    Dbscan,
    /// Communities of the neighbour graph, whatever the map
    Leiden,
}

impl Clustering {
    pub fn title(self) -> &'static str {
        if self == Self::Dbscan { "DBSCAN" } else { "Leiden" }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum MapFormat {
    Csv,
    Npy,
    /// One file for each sample. Only for FCS input.
    Fcs,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub enum Export {
    Map(MapFormat),
    /// Each category's rows in each file, as CSV.
    Counts(Field),
    /// As SVG.
    Figure {
        colour: Option<Field>,
        figure: Figure,
    },
    /// Also sends a `Notice` if the model holds training rows.
    Model,
    Onnx,
}
