//! A 10x folder: a Matrix Market file of genes by cells, with its lists of genes and barcodes.

use std::io::{BufRead, BufReader};

use super::dataset::check_shape;
use super::{Column, Dataset, Kind, Labels, Source, Sparse, names};
use crate::Result;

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

pub(super) fn read(source: &Source, companions: &[Source]) -> Result<Dataset> {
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
    let counts = Sparse::from_entries(rows, columns, |entry| scan(source, columns, rows, entry))?;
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

fn scan(source: &Source, genes: usize, cells: usize, entry: &mut dyn FnMut(usize, u32, f32)) -> Result<()> {
    let (mut reader, mut line) = (BufReader::with_capacity(1 << 20, source.reader(0)), String::new());
    let (mut left, mut pattern) = (None, false);
    for number in 1_u64.. {
        line.clear();
        if reader.read_line(&mut line).map_err(|error| source.error(error))? == 0 {
            break;
        }
        if number == 1 {
            if !names::has_word(&line, "coordinate")
                || !names::has_word(&line, "general")
                || names::has_word(&line, "complex")
            {
                return Err(source.error("only general coordinate matrices of real numbers can be read."));
            }
            pattern = names::has_word(&line, "pattern");
        } else if !line.starts_with('%') && !line.trim().is_empty() {
            let mut fields = line.split_ascii_whitespace();
            let [gene, cell] = [0; 2].map(|_| fields.next().and_then(|field| field.parse::<usize>().ok()));
            let value = fields.next().map_or(pattern.then_some(1.0), |field| field.parse::<f64>().ok());
            match (gene, cell, value, left) {
                (Some(rows), Some(columns), Some(count), None) if (rows, columns) == (genes, cells) => {
                    left = Some(count as u64)
                }
                (Some(rows), Some(columns), _, None) => {
                    return Err(source.error(format!(
                        "it is {rows} by {columns}, but its lists have {genes} genes and {cells} barcodes."
                    )));
                }
                (Some(gene @ 1..), Some(cell @ 1..), Some(value), Some(more @ 1..))
                    if gene <= genes && cell <= cells =>
                {
                    entry(cell - 1, gene as u32 - 1, value as f32);
                    left = Some(more - 1);
                }
                _ => return Err(source.error(format!("line {number} is not an entry of the matrix."))),
            }
        }
    }
    if left == Some(0) { Ok(()) } else { Err(source.error("the file is truncated.")) }
}
