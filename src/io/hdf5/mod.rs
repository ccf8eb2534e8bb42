//! Single-cell data in HDF5: AnnData's h5ad, old and new, and Cell Ranger's h5.

mod frame;
mod matrix;

use hdf5_pure::{File, Group, ReadSeekSource};

use super::matrix_market::feature_columns;
use super::{Column, Dataset, Kind, Labels, Source};
use crate::job::Job;
use crate::{Error, Result};
use frame::{Frame, Series};

/// Why a file cannot be read. Its name is added in one place.
struct Fault(String);
type Reading<T> = std::result::Result<T, Fault>;

impl From<hdf5_pure::Error> for Fault {
    fn from(error: hdf5_pure::Error) -> Self {
        Self(format!("it is truncated, damaged, or neither h5ad nor 10x HDF5 ({error})."))
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self(if let Error::File { cause, .. } = error { cause } else { error.to_string() })
    }
}

fn misfit(what: &str) -> Fault {
    Fault(format!("it is damaged: {what} does not fit the rest."))
}

pub(super) async fn read(source: &Source, layer: Option<&str>, job: Job<'_>) -> Result<Dataset> {
    let open = async || -> Reading<Dataset> {
        let bytes = ReadSeekSource::new(source.reader(0)).map_err(hdf5_pure::Error::from)?;
        let root = File::from_source(bytes)?.root();
        if has(&root, "obs") {
            read_anndata(source, &root, layer, job).await
        } else {
            read_10x(source, &root, job).await
        }
    };
    let dataset = open().await;
    // A stop is no fault of the file.
    job.checkpoint(1, 1).await?;
    dataset.map_err(|Fault(cause)| source.error(cause))
}

fn members(group: &Group) -> Vec<String> {
    let mut names = [group.datasets().unwrap_or_default(), group.groups().unwrap_or_default()].concat();
    names.sort();
    names
}

fn has(group: &Group, name: &str) -> bool {
    members(group).iter().any(|member| member == name)
}

async fn read_10x(source: &Source, root: &Group, job: Job<'_>) -> Reading<Dataset> {
    let group = match &root.groups()?[..] {
        [only] if has(&root.group(only)?, "barcodes") => root.group(only)?,
        _ => return Err(Fault("it is neither an h5ad file nor a 10x matrix of one genome.".to_owned())),
    };
    let (names, kinds) = match group.group("features") {
        Ok(features) => {
            (features.dataset("name")?.read_string()?, features.dataset("feature_type")?.read_string()?)
        }
        Err(_) => (group.dataset("gene_names")?.read_string()?, Vec::new()),
    };
    let ids = Labels::from_texts("barcode", frame::texts(&group.dataset("barcodes")?, job).await?);
    let columns =
        feature_columns(names.into_iter().zip(kinds.into_iter().map(Some).chain(std::iter::repeat(None))));
    // Genes by cells in compressed columns is cells by genes in compressed rows.
    let values = matrix::Compressed::open(source, &group, ids.codes.len(), columns.len())?;
    let dataset = Dataset::new(source, Kind::Expression, ids.codes.len(), columns, values);
    Ok(Dataset { ids: Some(ids), ..dataset })
}

async fn read_anndata(source: &Source, root: &Group, layer: Option<&str>, job: Job<'_>) -> Reading<Dataset> {
    let cells = Frame::read(root, "obs", job).await?;
    let rows = cells.index.len();
    let listed = |name: &str| root.group(name).map_or(Vec::new(), |group| members(&group));
    let mut old_embeddings =
        if root.dataset("obsm").is_ok() { frame::compound(&root.dataset("obsm")?)? } else { Vec::new() };
    let embeddings = [listed("obsm"), old_embeddings.iter().map(|(name, _)| name.clone()).collect()].concat();
    let raw = [("raw", "raw/X", "raw/var"), ("raw.X", "raw.X", "raw.var")]
        .into_iter()
        .find(|(name, ..)| has(root, name));
    let mut layers = [vec!["X".to_owned()], listed("layers"), embeddings.clone()].concat();
    layers.extend(raw.map(|_| "raw".to_owned()));
    let layer = layer.filter(|layer| layers.iter().any(|own| own == layer)).unwrap_or("X");

    let mut dataset = if let Some(at) = old_embeddings.iter().position(|(name, _)| name == layer) {
        let Series::Numbers(numbers) = old_embeddings.swap_remove(at).1 else { return Err(misfit(layer)) };
        let width = numbers.len() / rows.max(1);
        let values = crate::Matrix::from_fn(rows, width, |row, column| numbers[row * width + column] as f32);
        Dataset::new(source, Kind::Array, rows, Column::numbered(width), values)
    } else if embeddings.iter().any(|name| name == layer) {
        let path = format!("obsm/{layer}");
        let width = root.dataset(&path)?.shape()?.get(1).map_or(1, |&width| width);
        let (_, width) = super::dataset::check_shape(source, rows as u64, width)?;
        matrix::open(source, root, &path, Kind::Array, rows, Column::numbered(width), job).await?
    } else {
        let (path, genes) = match (layer, raw) {
            ("X", _) => ("X".to_owned(), "var"),
            ("raw", Some((_, path, genes))) => (path.to_owned(), genes),
            _ => (format!("layers/{layer}"), "var"),
        };
        let columns =
            feature_columns(Frame::read(root, genes, job).await?.index.into_iter().map(|name| (name, None)));
        matrix::open(source, root, &path, Kind::Expression, rows, columns, job).await?
    };
    dataset.ids = Some(Labels::from_texts("cell", cells.index));
    dataset.labels = cells.labels;
    dataset.layers = layers;
    Ok(dataset)
}
