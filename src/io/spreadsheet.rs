//! Excel and OpenDocument workbooks. A sheet is read as the text table that it would be saved as.

use calamine::{Data, DataType, Reader};

use super::{Dataset, Source, delimited};
use crate::Result;
use crate::job::Job;

pub(super) async fn read(source: &Source, sheet: Option<&str>, job: Job<'_>) -> Result<Dataset> {
    let mut book = calamine::open_workbook_auto_from_rs(std::io::Cursor::new(&source.read_all()?[..]))
        .map(|mut book| book.worksheets())
        .map_err(|_| source.error("it is not a workbook, or it is truncated. Unpack a zip archive first."))?;
    book.retain(|(_, cells)| !cells.is_empty());
    let numbers = |cells: &calamine::Range<Data>| {
        cells.used_cells().filter(|(.., cell)| cell.is_float() || cell.is_int()).count()
    };
    let best = book.iter().rev().max_by_key(|(name, cells)| (Some(name.as_str()) == sheet, numbers(cells)));
    let (name, cells) = best.ok_or(source.error("all its sheets are empty."))?;

    let mut text = csv::WriterBuilder::new().delimiter(b'\t').from_writer(Vec::new());
    for row in cells.rows() {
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
        job,
    )
    .await?;
    if book.len() > 1 {
        dataset.notes.push(format!("It has {} sheets, and \"{name}\" was read.", book.len()));
    }
    dataset.layers = book.iter().map(|(name, _)| name.clone()).collect();
    Ok(dataset)
}
