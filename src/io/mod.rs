//! Files to [`Dataset`]s and back: one source file a format.

mod blocks;
mod coordinates;
mod dataset;
mod delimited;
pub mod fcs;
#[cfg(feature = "rare-readers")]
mod hdf5;
mod idx;
mod labels;
mod matrix_market;
pub mod names;
pub mod npy;
mod packed;
#[cfg(feature = "rare-readers")]
mod parquet;
mod reader;
mod source;
mod sparse;
#[cfg(feature = "rare-readers")]
mod spreadsheet;

pub use coordinates::assist as assist_with_entries;
pub use dataset::{Column, Dataset, ImageShape, Kind};
pub use delimited::assist as assist_with_table;
pub use labels::Labels;
pub use source::{Bytes, Source};
pub use sparse::Sparse;

use crate::Result;
use crate::job::Job;

/// What a file holds, by its first bytes. Names mislead: FCS files end in `.lmd` and `.001`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Fcs,
    Npy,
    Zip,
    OldExcel,
    Hdf5,
    Parquet,
    Idx,
    MatrixMarket,
    Safetensors,
    Json,
    Xml,
    Text,
}

impl Format {
    pub fn has_layers(self) -> bool {
        matches!(self, Self::Hdf5 | Self::Zip | Self::OldExcel)
    }

    pub fn of(source: &Source) -> Result<Self> {
        let head = source.read(0..source.len().min(64))?;
        let text = head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&head).trim_ascii_start();
        Ok(match head[..] {
            [] => return Err(source.error("the file is empty.")),
            [b'F', b'C', b'S', b'0'..=b'9', b'.', b'0'..=b'9', b' ', ..] => Self::Fcs,
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Self::Npy,
            [b'P', b'K', 3, 4, ..] => Self::Zip,
            [0xd0, 0xcf, 0x11, 0xe0, ..] => Self::OldExcel,
            [0x89, b'H', b'D', b'F', ..] => Self::Hdf5,
            [b'P', b'A', b'R', b'1', 0x15, ..] => Self::Parquet,
            [_, _, _, _, 0, 0, 0, 0, b'{', ..] => Self::Safetensors,
            [0, 0, 8..=14, 1..=4, ..] => Self::Idx,
            _ if text.starts_with(b"%%MatrixMarket") => Self::MatrixMarket,
            _ if text.starts_with(b"{") => Self::Json,
            _ if text.starts_with(b"<?xml") || text.starts_with(b"<Workspace") => Self::Xml,
            _ => Self::Text,
        })
    }
}

/// Reads an unzipped file. `layer` picks one of its [`Dataset::layers`], and a 10x matrix finds its genes and
/// barcodes among `companions`.
pub async fn read(
    source: &Source,
    layer: Option<&str>,
    companions: &[Source],
    job: Job<'_>,
) -> Result<Dataset> {
    let format = Format::of(source)?;
    let extension = source.extension();
    let dataset = match format {
        Format::Fcs => fcs::read(source),
        Format::Npy => npy::read(source),
        Format::Zip if extension == "npz" => npy::read_archive(source, layer, job).await,
        #[cfg(feature = "rare-readers")]
        Format::Zip | Format::OldExcel => spreadsheet::read(source, layer, job).await,
        #[cfg(feature = "rare-readers")]
        Format::Hdf5 => hdf5::read(source, layer, job).await,
        #[cfg(feature = "rare-readers")]
        Format::Parquet => parquet::read(source, job).await,
        // The page knows this message, and loads the larger module.
        #[cfg(not(feature = "rare-readers"))]
        Format::Zip | Format::OldExcel | Format::Hdf5 | Format::Parquet => {
            Err(source.error("it needs the rare readers."))
        }
        Format::Idx => idx::read(source),
        Format::MatrixMarket => matrix_market::read(source, companions, job).await,
        Format::Safetensors => Err(source.error("this is a model or a project, not data.")),
        Format::Json | Format::Xml => Err(source.error("this is JSON or XML, not a table of data.")),
        Format::Text
            if ["fcs", "lmd", "npy", "npz", "h5", "h5ad", "parquet", "xlsx", "mtx"]
                .contains(&&*extension) =>
        {
            Err(source
                .error(format!("its name ends in .{extension}, but it does not begin as such a file does.")))
        }
        Format::Text => delimited::read(source, job).await,
    }?;
    if let Some(layer) = layer.filter(|layer| !dataset.layers.iter().any(|own| own == layer)) {
        return Err(
            source.error(format!("it has no layer \"{layer}\". It has: {}.", names::list(&dataset.layers)))
        );
    }
    if dataset.rows == 0 {
        return Err(source.error("it has no rows of data."));
    }
    Ok(Dataset { layer: layer.map(str::to_owned), ..dataset })
}

/// Whether a file is the gene or barcode list of a 10x matrix.
pub fn is_companion(source: &Source, all: &[Source]) -> bool {
    matrix_market::is_list(source) && all.iter().any(|other| other.extension() == "mtx")
}
