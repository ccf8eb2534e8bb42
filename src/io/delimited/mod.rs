//! Tables of text: CSV, TSV and their kin. A file is cut into blocks of whole rows, which are parsed in parallel.

mod block;
mod layout;
mod numbers;

use std::iter;
use std::ops::Range;

use rayon::prelude::*;

use super::dataset::{Rows, check_shape};
use super::{Column, Dataset, Kind, Labels, Source, names};
use crate::job::Job;
use crate::pool::{self, Errand, Line, Pool, Raw};
use crate::{Error, Matrix, Result};
use block::{Fault, Parsed};
use layout::Layout;

const HEAD_BYTES: u64 = 1 << 22;
const BLOCK_BYTES: u64 = 1 << 20;
const LONGEST_ROW_BYTES: u64 = 1 << 26;
/// Blocks beyond this many values are parsed again when they are needed.
const KEPT_VALUES: usize = 1 << 25;
const NOT_UTF8: &str = "its text is not UTF-8. Save it as \"CSV UTF-8\".";

/// A helper's side of [`read`].
pub async fn assist(line: &dyn Line) -> Option<()> {
    let layout: Layout = pool::receive(line).await?;
    pool::serve(line, async |batch: &Vec<Raw<u8>>| Ok(layout.parse_each(batch))).await
}

pub(super) async fn read(source: &Source, job: Job<'_>) -> Result<Dataset> {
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

    let texts = table.scan(end, job).await?;
    let rows = table.blocks.last().map_or(0, |block| block.rows.end);
    check_shape(&source, rows as u64, table.layout.fields.len() as u64)?;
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
        let mut quotes = memchr::memchr_iter(b'"', &bytes).count();
        let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r');
        let outside = bytes.iter().rposition(|byte| {
            quotes -= usize::from(*byte == b'"');
            is_break(byte) && quotes.is_multiple_of(2)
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
    /// Finds and parses the blocks up to `end`, and returns the columns of text.
    async fn scan(&mut self, end: u64, job: Job<'_>) -> Result<Vec<Labels>> {
        let titles: Vec<_> =
            self.layout.fields.iter().filter(|field| field.text).map(|field| field.name.clone()).collect();
        let (mut rows, mut texts, mut blocks) = (0, vec![Vec::new(); titles.len()], Vec::new());
        let (mut start, mut next, mut failure) = (self.layout.start, self.layout.start, None);
        let batch = 3 * rayon::current_num_threads();
        let mut cut = || {
            let read =
                (next < end && failure.is_none()).then(|| whole_rows(&self.source, next, BLOCK_BYTES))?;
            let mut bytes = read.map_err(|error| failure = Some(error)).ok()?;
            bytes.truncate((end - next).min(bytes.len() as u64) as usize);
            next += bytes.len() as u64;
            Some(Raw(bytes))
        };
        let batches = iter::from_fn(|| {
            Some(iter::from_fn(&mut cut).take(batch).collect::<Vec<_>>()).filter(|all| !all.is_empty())
        });
        let keep = async |batch: Vec<Raw<u8>>, parsed: Vec<std::result::Result<Parsed, Fault>>| {
            for (Raw(bytes), parsed) in batch.into_iter().zip(parsed) {
                let (values, labels) = parsed.map_err(|fault| self.error(start, fault))?;
                texts.iter_mut().zip(labels).for_each(|(parts, part)| parts.push(part));
                let (bytes, own) = (start..start + bytes.len() as u64, rows..rows + values.rows);
                (start, rows) = (bytes.end, own.end);
                let values = (rows.saturating_mul(self.width) <= KEPT_VALUES).then_some(values);
                blocks.push(Block { bytes, rows: own, values });
            }
            Ok(())
        };
        let mut pool = Pool::new(job, end.div_ceil(BLOCK_BYTES * batch as u64) as usize);
        pool.hire(Errand::Parse, &[], || &self.layout);
        pool.run(batches, async |batch| Ok(self.layout.parse_each(batch)), keep).await?;
        failure.map_or(Ok(()), Err)?;
        self.blocks = blocks;
        Ok(titles.iter().zip(texts).map(|(title, parts)| Labels::joined(title, parts)).collect())
    }

    /// The error for a fault in the block that begins at `start`.
    fn error(&self, start: u64, (offset, cause): Fault) -> Error {
        self.line_at(start + offset)
            .map_or_else(|error| error, |line| self.source.error(format!("line {line} {cause}")))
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
                None => self
                    .layout
                    .parse(&self.source.read(block.bytes.clone())?)
                    .ok()
                    .and_then(|(values, _)| cut(&values)),
            }
            .ok_or(self.source.error("the file changed while it was open."))
        });
        Ok(Matrix::new(rows.len(), self.width, parts.collect::<Result<Vec<_>>>()?.concat()))
    }
}
