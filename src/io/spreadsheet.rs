//! Excel and OpenDocument workbooks. A sheet is read as the text table that it would be saved as.

use std::fmt::Display;
use std::io::Cursor;

use calamine::{Cell, Data, DataType, Range, Reader, Sheets, Xlsx, XlsxError};

use super::{Dataset, Source, delimited};
use crate::job::Job;
use crate::{Error, Result};

/// Cells between two checkpoints.
const PART_CELLS: usize = 1 << 14;

async fn cells_of(book: &mut Xlsx<Cursor<&[u8]>>, name: &str, job: Job<'_>) -> Result<Range<Data>> {
    let damaged =
        |cause: &dyn Display| Error::input(format!("its sheet \"{name}\" cannot be read ({cause})."));
    let mut reader = match book.worksheet_cells_reader(name) {
        Err(XlsxError::NotAWorksheet(_)) => return Ok(Range::empty()),
        reader => reader.map_err(|error| damaged(&error))?,
    };
    let (mut cells, expected) = (Vec::new(), reader.dimensions().len() as usize);
    for seen in 0_usize.. {
        let Some(cell) = reader.next_cell().map_err(|error| damaged(&error))? else { break };
        if !cell.get_value().is_empty() {
            cells.push(Cell::new(cell.get_position(), cell.get_value().clone().into()));
        }
        if seen.is_multiple_of(PART_CELLS) {
            job.checkpoint(seen, expected).await?;
        }
    }
    Range::from_sparse(cells).map_err(|error| damaged(&error))
}

/// A sheet that cannot be read may be the one with the data, unless another is `wanted`.
async fn sheets(source: &Source, wanted: Option<&str>, job: Job<'_>) -> Result<Vec<(String, Range<Data>)>> {
    let bytes = source.load(job).await?;
    let book = calamine::open_workbook_auto_from_rs(Cursor::new(&bytes[..]))
        .map_err(|_| source.error("it is not a workbook, or it is truncated. Unpack a zip archive first."))?;
    // Only this format is read cell by cell, and so can be stopped.
    let mut book = match book {
        Sheets::Xlsx(book) => book,
        mut other => return Ok(other.worksheets()),
    };
    let mut sheets = Vec::new();
    for name in book.sheet_names() {
        match cells_of(&mut book, &name, job).await {
            Ok(cells) => sheets.push((name, cells)),
            Err(Error::Stopped) => return Err(Error::Stopped),
            Err(_) if wanted.is_some_and(|wanted| wanted != name) => {}
            Err(cause) => return Err(source.error(cause)),
        }
    }
    Ok(sheets)
}

pub(super) async fn read(source: &Source, sheet: Option<&str>, job: Job<'_>) -> Result<Dataset> {
    let mut book = sheets(source, sheet, job.part(0.0, 0.7)).await?;
    book.retain(|(_, cells)| !cells.is_empty());
    let numbers = |cells: &Range<Data>| {
        cells.used_cells().filter(|(.., cell)| cell.is_float() || cell.is_int()).count()
    };
    let best = book.iter().rev().max_by_key(|(name, cells)| (Some(name.as_str()) == sheet, numbers(cells)));
    let (name, cells) = best.ok_or(source.error("all its sheets are empty."))?;

    let mut text = csv::WriterBuilder::new().delimiter(b'\t').from_writer(Vec::new());
    for (at, row) in cells.rows().enumerate() {
        if at.is_multiple_of(PART_CELLS.div_ceil(row.len())) {
            job.part(0.7, 0.9).checkpoint(at, cells.height()).await?;
        }
        let fields = row.iter().map(|cell| match cell {
            // As a number, a date would be embedded.
            Data::DateTime(time) => {
                let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
                format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
            other => other.to_string(),
        });
        text.write_record(fields).map_err(|error| source.error(error))?;
    }
    let mut dataset = delimited::read(
        &Source::new(&source.name, text.into_inner().map_err(|error| source.error(error))?),
        job.part(0.9, 1.0),
    )
    .await?;
    if book.len() > 1 {
        dataset.notes.push(format!("It has {} sheets, and \"{name}\" was read.", book.len()));
    }
    dataset.layers = book.iter().map(|(name, _)| name.clone()).collect();
    Ok(dataset)
}
