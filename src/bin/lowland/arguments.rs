//! The command line's grammar.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use lowland::compute::Backend;
use lowland::engine::Clustering;
use lowland::methods::Settings;
use lowland::prep::Adjustments;

/// Neural 2-D maps of high-dimensional data
#[derive(Parser)]
#[command(version)]
pub struct Arguments {
    #[command(subcommand)]
    pub action: Action,
    /// Where to compute
    #[arg(long, global = true, value_enum, default_value_t)]
    pub backend: Backend,
}

#[derive(Subcommand)]
pub enum Action {
    /// Say what a file holds, and what would be done to it
    Inspect {
        file: PathBuf,
        #[arg(long)]
        json: bool,
        /// The matrix or sheet to read
        #[arg(long)]
        layer: Option<String>,
    },
    /// Write the prepared matrix
    Convert {
        #[arg(required = true)]
        inputs: Vec<PathBuf>,
        /// A .npy or .csv file
        #[arg(short, long)]
        output: PathBuf,
        /// Write every numeric column as it was read
        #[arg(long)]
        raw: bool,
        #[command(flatten)]
        preparation: Preparation,
    },
    /// Make a map
    Fit {
        #[arg(required = true)]
        inputs: Vec<PathBuf>,
        /// Save the model here
        #[arg(long)]
        model: Option<PathBuf>,
        /// Save the settings, as a paragraph for a paper, here
        #[arg(long)]
        methods: Option<PathBuf>,
        /// Keep the clusters that were found as populations in the model
        #[arg(long, requires = "find")]
        keep_clusters: bool,
        #[command(flatten)]
        results: Results,
        #[command(flatten)]
        settings: Settings,
        #[command(flatten)]
        preparation: Preparation,
    },
    /// Place files on a saved model's map
    Project {
        model: PathBuf,
        #[arg(required = true)]
        inputs: Vec<PathBuf>,
        #[command(flatten)]
        results: Results,
        #[command(flatten)]
        annotations: Annotations,
    },
    /// Measure how faithful a map from any tool is
    Score {
        data: PathBuf,
        map: PathBuf,
        /// The size of a neighbourhood
        #[arg(long, default_value_t = 30)]
        k: usize,
        /// Score this many rows, not all
        #[arg(long)]
        sample: Option<usize>,
        /// The matrix of an h5ad file that is the map, such as X_umap
        #[arg(long)]
        map_layer: Option<String>,
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        preparation: Preparation,
    },
    /// Say which features move one group towards another
    Explain {
        model: PathBuf,
        #[arg(required = true)]
        inputs: Vec<PathBuf>,
        /// The group to start from
        #[arg(long, required_unless_present = "from_row", allow_hyphen_values = true)]
        from: Option<String>,
        /// The row to start from, counted from 1
        #[arg(long, conflicts_with = "from", value_parser = clap::value_parser!(u32).range(1..))]
        from_row: Option<u32>,
        /// The group to go to
        #[arg(long, allow_hyphen_values = true)]
        to: String,
        /// Average over this many networks: the model's, and more that are trained on the inputs
        #[arg(long, default_value_t = 1)]
        ensemble: usize,
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        annotations: Annotations,
    },
    /// Write a network model and its preparation as ONNX
    Onnx {
        model: PathBuf,
        #[arg(short, long)]
        output: PathBuf,
    },
}

#[derive(Args)]
pub struct Annotations {
    /// A file with a label for each row, or the name of a column
    #[arg(long)]
    pub labels: Option<String>,
    /// A table with a row for each file, whose other columns group the files
    #[arg(long)]
    pub groups: Option<PathBuf>,
    /// A spillover matrix as CSV, to use instead of each file's own
    #[arg(long)]
    pub spillover: Option<PathBuf>,
}

#[derive(Args)]
pub struct Preparation {
    #[command(flatten)]
    pub annotations: Annotations,
    #[command(flatten)]
    pub adjustments: Adjustments,
    /// Prepare the files by a saved recipe
    #[arg(long)]
    pub recipe: Option<PathBuf>,
    /// Save the recipe here
    #[arg(long)]
    pub save_recipe: Option<PathBuf>,
    /// Import the gates of a FlowJo workspace
    #[arg(long)]
    pub workspace: Option<PathBuf>,
}

#[derive(Args)]
pub struct Results {
    /// The map as .csv, .npy or .fcs, or a figure as .svg or .png; may be repeated
    #[arg(short, long, required = true)]
    pub output: Vec<PathBuf>,
    /// Find clusters
    #[arg(long, value_enum)]
    pub find: Option<Clustering>,
    /// Above 1 finds more clusters, below 1 fewer
    #[arg(long, default_value_t = 1.0)]
    pub detail: f32,
    /// Write how many rows of each file lie in each population, cluster or label, as CSV
    #[arg(long)]
    pub counts: Option<PathBuf>,
    /// Colour a figure by this label or column, or by file, population, unfamiliar or density
    #[arg(long)]
    pub colour: Option<String>,
    /// A figure's width in pixels
    #[arg(long, default_value_t = 2400)]
    pub width: usize,
    /// Draw a figure on a dark background
    #[arg(long)]
    pub dark: bool,
}
