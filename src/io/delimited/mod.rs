//! Tables of text: CSV, TSV and their kin. A file is cut into blocks of whole rows, which are parsed in parallel.

mod layout;
mod numbers;

use std::ops::Range;

use rayon::prelude::*;

use super::dataset::{Rows, check_shape};
use super::labels::Builder;
use super::{Column, Dataset, Kind, Labels, Source, names};
use crate::{Matrix, Result};
use layout::{Layout, each_record};

const HEAD_BYTES: u64 = 1 << 22;
const BLOCK_BYTES: u64 = 1 << 20;
const LONGEST_ROW_BYTES: u64 = 1 << 26;
/// Blocks beyond this many values are parsed again when they are needed.
const KEPT_VALUES: usize = 1 << 25;
const NOT_UTF8: &str = "its text is not UTF-8. Save it as \"CSV UTF-8\".";

pub(super) fn read(source: &Source) -> Result<Dataset> {
    let mark = encoding_rs::Encoding::for_bom(&source.read(0..source.len().min(3))?);
    let (source, skip) = match mark {
        Some((encoding, skip)) if encoding == encoding_rs::UTF_8 => (source.clone(), skip as u64),
        Some(_) => (Source::new(&source.name, source.read_text()?.into_bytes()), 0),
        None => (source.clone(), 0),
    };
    let mut layout =
        Layout::of(&whole_rows(&source, skip, HEAD_BYTES)?).map_err(|cause| source.error(cause))?;
    layout.start += skip;
    let columns = layout
        .fields
        .iter()
        .filter_map(|field| Some(Column { origin: field.numeric?, ..Column::named(&field.name) }));
    let columns: Vec<_> = columns.collect();
    let summary = if columns.is_empty() { None } else { summary_row(&source, &layout)? };
    let end = summary.unwrap_or(source.len());
    let mut table = Table { source: source.clone(), width: columns.len(), layout, blocks: Vec::new() };

    let titles: Vec<_> =
        table.layout.fields.iter().filter(|field| field.text).map(|field| field.name.clone()).collect();
    let (mut start, mut rows, mut texts) = (table.layout.start, 0, vec![Vec::new(); titles.len()]);
    while start < end {
        let mut batch = Vec::new();
        while start < end && batch.len() < 8 * rayon::current_num_threads() {
            let mut bytes = whole_rows(&source, start, BLOCK_BYTES)?;
            bytes.truncate((end - start).min(bytes.len() as u64) as usize);
            start += bytes.len() as u64;
            batch.push((start - bytes.len() as u64..start, bytes));
        }
        let parsed: Vec<_> = batch.par_iter().map(|(range, bytes)| table.parse(range.start, bytes)).collect();
        for ((bytes, _), parsed) in batch.into_iter().zip(parsed) {
            let (values, labels) = parsed?;
            texts.iter_mut().zip(labels).for_each(|(parts, part)| parts.push(part));
            rows += values.rows;
            let (range, kept) = (rows - values.rows..rows, rows.saturating_mul(table.width) <= KEPT_VALUES);
            table.blocks.push(Block { bytes, rows: range, values: kept.then_some(values) });
        }
    }
    check_shape(&source, rows as u64, table.layout.fields.len() as u64)?;
    let texts = titles.iter().zip(texts).map(|(title, parts)| Labels::joined(title, parts)).collect();
    let notes =
        Vec::from_iter(summary.map(|_| "Its last row is a total or a mean, and was left out.".to_owned()));
    Ok(Dataset { notes, ..Dataset::new(&source, Kind::Table, rows, columns, table) }.with_texts(texts))
}

/// The offset of the last row, if it only sums up the others.
fn summary_row(source: &Source, layout: &Layout) -> Result<Option<u64>> {
    let start = source.len().saturating_sub(BLOCK_BYTES).max(layout.start);
    let tail = source.read(start..source.len())?;
    let filled =
        tail.iter().rposition(|&byte| !byte.is_ascii_whitespace() && byte != layout.delimiter).unwrap_or(0);
    let Some(line) = tail[..filled].iter().rposition(|byte| matches!(byte, b'\n' | b'\r')) else {
        return Ok(None);
    };
    let first = tail[line + 1..].split(|&byte| byte == layout.delimiter).next().unwrap_or_default();
    let is_summary = ["total", "totals", "grandtotal", "sum", "mean", "average"]
        .contains(&&*names::key(&String::from_utf8_lossy(first)));
    Ok(is_summary.then_some(start + line as u64 + 1))
}

/// About `size` bytes from `start`, ending at a line break that is outside quotes.
fn whole_rows(source: &Source, start: u64, mut size: u64) -> Result<Vec<u8>> {
    loop {
        let mut bytes = source.read(start..source.len().min(start + size))?;
        if start + size >= source.len() {
            return Ok(bytes);
        }
        let mut quotes = bytes.iter().filter(|&&byte| byte == b'"').count();
        let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r');
        let outside = bytes.iter().rposition(|byte| {
            quotes -= usize::from(*byte == b'"');
            is_break(byte) && quotes % 2 == 0
        });
        // With no such break, the quote was a stray one, as in 5" disk.
        match outside.or(bytes.iter().rposition(is_break)) {
            Some(end) => {
                bytes.truncate(end + 1);
                return Ok(bytes);
            }
            None if size < LONGEST_ROW_BYTES => size *= 4,
            None => return Err(source.error("it is not a table: a line is longer than 64 MB.")),
        }
    }
}

struct Block {
    bytes: Range<u64>,
    rows: Range<usize>,
    values: Option<Matrix>,
}

struct Table {
    source: Source,
    layout: Layout,
    width: usize,
    blocks: Vec<Block>,
}

impl Table {
    fn parse(&self, start: u64, bytes: &[u8]) -> Result<(Matrix, Vec<Labels>)> {
        let Layout { delimiter, decimal, fields, header, .. } = &self.layout;
        let mut texts: Vec<_> =
            fields.iter().filter(|field| field.text).map(|_| Builder::default()).collect();
        let (mut values, mut rows, mut fault) = (Vec::with_capacity(bytes.len() / 6), 0, None);
        let least = fields.iter().rposition(|field| !field.name.is_empty()).map_or(0, |last| last + 1);
        let mut take = |record: &csv::ByteRecord| {
            let repeats_header = fields.len() > 1
                && record.iter().map(<[u8]>::trim_ascii).eq(header.iter().map(String::as_bytes));
            if repeats_header || record.len() < least && record[0].starts_with(b"#") {
                return Ok(());
            }
            if record.len() < least
                || record.iter().skip(fields.len()).any(|cell| !cell.trim_ascii().is_empty())
            {
                return Err(format!("has {} cells, but the table has {least} columns.", record.len()));
            }
            let mut texts = texts.iter_mut();
            for (field, cell) in fields.iter().zip(record) {
                if let Some(origin) = field.numeric {
                    let Some(number) = decimal.parse(cell).or(field.text.then_some(f64::NAN)) else {
                        let cell: String = String::from_utf8_lossy(cell).chars().take(40).collect();
                        return Err(format!(
                            "has \"{cell}\" in the column \"{}\", which holds numbers.",
                            field.name
                        ));
                    };
                    values.push((number - origin) as f32);
                } else if !field.text && !cell.trim_ascii().is_empty() {
                    return Err("has a value in a column that has no name and begins empty.".to_owned());
                }
                if let Some(text) = field.text.then(|| texts.next()).flatten() {
                    text.push(
                        str::from_utf8(cell).map_err(|_| format!("cannot be read: {NOT_UTF8}"))?.trim(),
                    );
                }
            }
            rows += 1;
            Ok(())
        };
        each_record(bytes, *delimiter, |record, offset| {
            fault = take(record).err().map(|cause| (offset, cause));
            fault.is_none()
        });
        if let Some((offset, cause)) = fault {
            let blank =
                bytes[offset as usize..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
            return Err(self
                .source
                .error(format!("line {} {cause}", self.line_at(start + offset + blank as u64)?)));
        }
        values.shrink_to_fit();
        Ok((Matrix::new(rows, self.width, values), texts.into_iter().map(|text| text.finish("")).collect()))
    }

    fn line_at(&self, offset: u64) -> Result<usize> {
        let mut breaks = [0; 2];
        for start in (0..offset).step_by(BLOCK_BYTES as usize) {
            let bytes = self.source.read(start..offset.min(start + BLOCK_BYTES))?;
            breaks =
                [0, 1].map(|kind| breaks[kind] + bytes.iter().filter(|&&byte| byte == b"\r\n"[kind]).count());
        }
        Ok(1 + breaks[0].max(breaks[1]))
    }
}

impl Rows for Table {
    fn dense(&self, rows: Range<usize>) -> Result<Matrix> {
        let first = self.blocks.partition_point(|block| block.rows.end <= rows.start);
        let last = self.blocks.partition_point(|block| block.rows.start < rows.end);
        let parts = self.blocks[first..last.max(first)].par_iter().map(|block| {
            let own = rows.start.max(block.rows.start) - block.rows.start
                ..rows.end.min(block.rows.end) - block.rows.start;
            let cut = |values: &Matrix| {
                values.values.get(own.start * self.width..own.end * self.width).map(<[f32]>::to_vec)
            };
            match &block.values {
                Some(values) => cut(values),
                None => cut(&self.parse(block.bytes.start, &self.source.read(block.bytes.clone())?)?.0),
            }
            .ok_or(self.source.error("the file changed while it was open."))
        });
        Ok(Matrix::new(rows.len(), self.width, parts.collect::<Result<Vec<_>>>()?.concat()))
    }
}
