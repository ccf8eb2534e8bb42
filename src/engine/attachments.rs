//! Small tables that say something about the data: its rows' labels, its files' groups or its spillover.

use std::collections::HashMap;
use std::rc::Rc;

use crate::Result;
use crate::io::fcs::Spillover;
use crate::io::{Dataset, Kind, Labels, names};
use crate::methods::UNLABELLED;

/// Whether a table has too few numbers to be data, when there is other data beside it.
pub(super) fn is_list(table: &Dataset) -> bool {
    let measured =
        table.columns.iter().filter(|column| !names::is_id(&column.name) && !names::is_label(&column.name));
    matches!(table.kind, Kind::Table | Kind::Array) && measured.count() <= 1
}

pub(super) fn describes(table: &Dataset, datasets: &[Rc<Dataset>]) -> bool {
    is_list(table) || file_column(table, datasets).is_some()
}

/// The table as a spillover matrix, if it is square and names a cytometry file's channels.
pub(super) fn spillover_for(table: &Dataset, datasets: &[Rc<Dataset>]) -> Option<Result<Spillover>> {
    let is_square =
        matches!(table.kind, Kind::Table) && (table.rows..=table.rows + 1).contains(&table.columns.len());
    let names_channels = |dataset: &Rc<Dataset>| {
        let is_channel = |name: &str| {
            dataset
                .columns
                .iter()
                .any(|column| name.contains(&column.name) || column.marker.as_deref() == Some(name))
        };
        dataset.cytometry().is_some() && table.columns.iter().any(|column| is_channel(&column.name))
    };
    (is_square && datasets.iter().any(names_channels)).then(|| Spillover::from_table(table))
}

pub(super) fn has_spillover(dataset: &Dataset, matrix: &Spillover) -> bool {
    let own = dataset.cytometry().and_then(|cytometry| cytometry.spillover.as_ref());
    own.is_some_and(|own| {
        own.channels == matrix.channels
            && own.values.iter().zip(&matrix.values).all(|(a, b)| (a - b).abs() < 1e-6)
    })
}

/// A file's name without its folder, its extension and its letter case.
fn stem(name: &str) -> String {
    let name = name.rsplit(['/', '\\']).next().unwrap_or(name).to_lowercase();
    let endings =
        [".gz", ".fcs", ".lmd", ".csv", ".tsv", ".txt", ".h5ad", ".h5", ".npy", ".xlsx", ".parquet"];
    endings.iter().fold(&*name, |name, ending| name.trim_end_matches(ending)).to_owned()
}

/// The column that names the files, one in each row.
fn file_column<'a>(table: &'a Dataset, datasets: &[Rc<Dataset>]) -> Option<&'a Labels> {
    let stems: Vec<_> = datasets.iter().map(|dataset| stem(dataset.name())).collect();
    let names_files = |column: &&Labels| {
        column.names.len() == table.rows && column.names.iter().any(|name| stems.contains(&stem(name)))
    };
    table.ids.iter().chain(&table.labels).filter(|_| table.rows <= 100_000).find(names_files)
}

/// Every column of the tables as labels of all the datasets' rows. Columns of one title are merged.
pub(super) fn labels(tables: &[Rc<Dataset>], datasets: &[Rc<Dataset>]) -> Result<Vec<Rc<Labels>>> {
    let (mut merged, mut taken) = (Vec::<Labels>::new(), Vec::new());
    for table in tables {
        let mut columns = table.labels.clone();
        for (at, column) in table.columns.iter().enumerate() {
            if !table.ids.iter().chain(&table.labels).any(|text| text.title == column.name) {
                let title = if column.name == "column 1" { "label" } else { &column.name };
                columns.push(Labels::from_numbers(title, &table.column(at)?));
            }
        }
        // In a bare list of words, the first was taken for a header.
        if let [only] = &mut columns[..]
            && table.columns.is_empty()
            && !names::is_label(&only.title)
            && fits(table.rows + 1, datasets)
        {
            *only = Labels::joined("label", [Labels::from_texts("", [&only.title]), only.clone()]);
        }
        let key = file_column(table, datasets);
        // In a table of a few files, a column with no value twice is a grouping all the same.
        columns.extend(key.and(table.ids.clone()));
        let rows = match_rows(
            table,
            columns.first().map_or(table.rows, |column| column.codes.len()),
            key,
            datasets,
            &mut taken,
        )?;
        for column in columns.into_iter().filter(|column| key.is_none_or(|key| key.title != column.title)) {
            let earlier =
                merged.iter().position(|other| other.title == column.title).map(|at| merged.remove(at));
            let own = |at: usize| column.of(rows[at] as usize);
            let text = |at: usize| {
                if rows[at] == UNLABELLED {
                    earlier.as_ref().and_then(|earlier| earlier.of(at))
                } else {
                    own(at)
                }
            };
            let codes = rows.iter().map(|&row| *column.codes.get(row as usize).unwrap_or(&UNLABELLED));
            merged.push(match earlier {
                None => Labels { codes: codes.collect(), ..column },
                Some(_) => {
                    Labels::from_texts(&column.title, (0..rows.len()).map(|at| text(at).unwrap_or_default()))
                }
            });
        }
    }
    Ok(merged.into_iter().rev().map(Rc::new).collect())
}

fn fits(rows: usize, datasets: &[Rc<Dataset>]) -> bool {
    datasets.iter().any(|dataset| dataset.rows == rows)
        || rows == datasets.iter().map(|dataset| dataset.rows).sum::<usize>()
}

/// The table's row for each of the datasets' rows: by file name, by ID or by position.
fn match_rows(
    table: &Dataset,
    rows: usize,
    files: Option<&Labels>,
    datasets: &[Rc<Dataset>],
    taken: &mut Vec<usize>,
) -> Result<Vec<u32>> {
    if let Some(files) = files {
        let row_of = |dataset: &Rc<Dataset>| {
            let row =
                (0..rows).find(|&row| files.of(row).is_some_and(|name| stem(name) == stem(dataset.name())));
            Ok(vec![
                row.ok_or(table.source.error(format!("it has no row for {}.", dataset.name())))? as u32;
                dataset.rows
            ])
        };
        return Ok(datasets.iter().map(row_of).collect::<Result<Vec<_>>>()?.concat());
    }
    if let (Some(ids), [Some(own)]) =
        (&table.ids, &datasets.iter().map(|dataset| dataset.ids.as_ref()).collect::<Vec<_>>()[..])
    {
        let row_of: HashMap<_, _> = (0..rows).map(|row| (ids.of(row), row as u32)).collect();
        let matched: Vec<_> =
            (0..own.codes.len()).map(|row| *row_of.get(&own.of(row)).unwrap_or(&UNLABELLED)).collect();
        if row_of.len() == rows
            && 2 * matched.iter().filter(|&&row| row != UNLABELLED).count() > rows.min(matched.len())
        {
            return Ok(matched);
        }
    }
    let total: usize = datasets.iter().map(|dataset| dataset.rows).sum();
    if rows == total {
        return Ok((0..rows as u32).collect());
    }
    // Among files of one length, the labels go to the one whose name begins most like theirs.
    let likeness =
        |at: usize| datasets[at].name().chars().zip(table.name().chars()).take_while(|(a, b)| a == b).count();
    let owner = (0..datasets.len())
        .rev()
        .filter(|&at| datasets[at].rows == rows)
        .max_by_key(|&at| (likeness(at), !taken.contains(&at)));
    let owner =
        owner.ok_or(table.source.error(format!("it has {rows} labels, but the data has {total} rows.")))?;
    taken.push(owner);
    let own = |(at, dataset): (usize, &Rc<Dataset>)| {
        (0..dataset.rows as u32).map(move |row| if at == owner { row } else { UNLABELLED })
    };
    Ok(datasets.iter().enumerate().flat_map(own).collect())
}
