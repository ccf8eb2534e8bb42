//! What a shell can ask of the engine.
//!
//! Rows are numbered as in a map: those that passed the gates, file after file, in input order.

use serde::{Deserialize, Serialize};

use super::Bulk;
use crate::methods::Settings;

/// Names a kept run: a fitted or opened model, or new files placed on one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RunId(pub u32);

/// Each command ends with one [`Reply`](super::Reply) or one error. A command that fails changes nothing.
///
/// Jobs take turns in the order sent. Controls and questions are answered at once, also during a job.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Command {
    // Jobs.
    /// Opens the files sent with the command. Data files replace the loaded ones, unless `add` is set.
    /// Labels, spillover matrices, workspaces, group tables and recipes apply to the data.
    /// A model becomes a run, and data files that come with it are placed on its map. Reply: `Opened`.
    Open {
        add: bool,
    },
    /// Fits a map to the loaded data, then places all its rows. Reply: `Map`.
    Fit {
        settings: Settings,
    },
    /// Places the files sent with the command, or else the loaded ones, on a run's map. Reply: `Map`.
    Project {
        run: RunId,
    },
    /// Scores a run on a seeded sample of its rows, or on all of them. Reply: `Scores`.
    Score {
        run: RunId,
        k: usize,
        sample: Option<usize>,
    },
    /// Which features move `from` towards `to`. With `models` above 1, further networks are trained from
    /// the next seeds, kept with the run, and averaged. Reply: `Saliency`.
    Explain {
        run: RunId,
        from: Selection,
        to: Selection,
        models: usize,
    },
    /// `Explain` for every ordered pair of a field's categories. Reply: `ClassPairs`.
    ExplainPairs {
        run: RunId,
        field: Field,
        models: usize,
    },
    /// Sends `File` events. Reply: `Done`.
    Export {
        run: RunId,
        format: ExportFormat,
    },
    /// Sends `File` events, and a `Notice` if the model holds training rows. Reply: `Done`.
    SaveModel {
        run: RunId,
    },
    /// Frees a run. Reply: `Done`.
    Forget {
        run: RunId,
    },

    // Questions. Without a run they are about the loaded data, and so about a map that is forming.
    /// Reply: `Device`.
    Device,
    /// Reply: `Map`.
    Map {
        run: RunId,
    },
    /// One value for each row, to colour by. Reply: `Values`.
    Values {
        run: Option<RunId>,
        field: Field,
    },
    /// Reply: `Row`.
    Row {
        run: Option<RunId>,
        row: u32,
    },

    // Controls of the job in progress. Reply: `Done`.
    /// A fit that has begun to train still replies with its map; other jobs fail with "Stopped."
    Stop,
    Pause,
    /// Runs a paused job to its next checkpoint.
    Step,
    Resume,
}

/// Something that each row has a value of.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Field {
    /// One of [`DataSummary::columns`](super::DataSummary::columns), compensated and transformed.
    Column(String),
    /// One of [`DataSummary::labels`](super::DataSummary::labels).
    Label(String),
    File,
    /// The cluster that the run's method gave the row.
    Cluster,
    /// Whether the row is unlike everything that the run's model was trained on.
    Unfamiliar,
}

/// One row or a group of rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Selection {
    Rows(Bulk<u32>),
    Category { field: Field, name: String },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ExportFormat {
    Csv,
    Npy,
    /// One file for each sample. Only for FCS input.
    Fcs,
}
