//! A 10x folder: a Matrix Market file of genes by cells, with its lists of genes and barcodes.

use super::dataset::check_shape;
use super::{Column, Dataset, Kind, Labels, Source, coordinates, names};
use crate::Result;
use crate::job::Job;

const GENES: [&str; 2] = ["features.tsv", "genes.tsv"];
const BARCODES: [&str; 1] = ["barcodes.tsv"];

/// What comes before one of `endings` in a file's name.
fn prefix(source: &Source, endings: &[&str]) -> Option<String> {
    let name = source.name.to_lowercase();
    endings.iter().find_map(|ending| Some(name.trim_end_matches(".gz").strip_suffix(ending)?.to_owned()))
}

pub(super) fn is_list(source: &Source) -> bool {
    prefix(source, &GENES).or(prefix(source, &BARCODES)).is_some()
}

pub(super) async fn read(source: &Source, companions: &[Source], job: Job<'_>) -> Result<Dataset> {
    let own_prefix = prefix(source, &["matrix.mtx", ".mtx"]);
    let list = |endings: &[&str]| {
        let candidates: Vec<_> = companions.iter().filter(|other| prefix(other, endings).is_some()).collect();
        let found =
            candidates.iter().find(|other| candidates.len() == 1 || prefix(other, endings) == own_prefix);
        let text = found
            .ok_or(source.error(format!("its {} is missing. Open the whole 10x folder.", endings[0])))?;
        let text = text.read_text()?;
        Ok(text.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned).collect::<Vec<_>>())
    };
    let (genes, barcodes): (Result<_>, Result<_>) = (list(&GENES), list(&BARCODES));
    let (genes, barcodes) = (genes?, barcodes?);
    let (rows, columns) = check_shape(source, barcodes.len() as u64, genes.len() as u64)?;
    let counts = coordinates::read(source, columns, rows, job).await?;
    let features = genes.iter().map(|line| {
        let fields: Vec<_> = line.split('\t').collect();
        (fields[1.min(fields.len() - 1)].to_owned(), fields.get(2).map(|&kind| kind.to_owned()))
    });
    let dataset = Dataset::new(source, Kind::Expression, rows, feature_columns(features), counts);
    Ok(Dataset { ids: Some(Labels::from_texts("barcode", barcodes)), ..dataset })
}

/// Columns from names and 10x feature types. Antibody tags and the like get their type as a marker.
pub(super) fn feature_columns(features: impl Iterator<Item = (String, Option<String>)>) -> Vec<Column> {
    let columns = features.map(|(name, kind)| Column {
        marker: kind.filter(|kind| kind != "Gene Expression").map(|kind| format!("{name} ({kind})")),
        ..Column::named(name)
    });
    let mut columns: Vec<_> = columns.collect();
    names::make_unique(columns.iter_mut().map(|column| &mut column.name));
    columns
}
