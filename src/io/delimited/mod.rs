//! Tables of text: CSV, TSV and their kin.

mod block;
mod layout;
mod numbers;

use std::ops::Range;

use rayon::prelude::*;

use super::blocks::{BLOCK_BYTES, line_at, parse_blocks, whole_rows};
use super::dataset::{Rows, check_shape};
use super::{Column, Dataset, Kind, Labels, Source, names};
use crate::job::Job;
use crate::pool::{self, Errand, Line, Raw};
use crate::{Matrix, Result};
use block::{Fault, Parsed};
use layout::Layout;

const HEAD_BYTES: u64 = 1 << 22;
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
    let mut table = Table { source: source.clone(), layout, blocks: Vec::new() };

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

struct Block {
    bytes: Range<u64>,
    rows: Range<usize>,
    values: Option<Matrix>,
}

struct Table {
    source: Source,
    layout: Layout,
    blocks: Vec<Block>,
}

impl Table {
    /// Finds and parses the blocks up to `end`, and returns the columns of text.
    async fn scan(&mut self, end: u64, job: Job<'_>) -> Result<Vec<Labels>> {
        let titles: Vec<_> =
            self.layout.fields.iter().filter(|field| field.text).map(|field| field.name.clone()).collect();
        let (mut rows, mut texts, mut blocks) = (0, vec![Vec::new(); titles.len()], Vec::new());
        let Self { source, layout, .. } = &*self;
        let keep = |bytes: Range<u64>, parsed: std::result::Result<Parsed, Fault>| {
            let (values, labels) = match parsed {
                Ok(parsed) => parsed,
                Err((offset, cause)) => {
                    return Err(
                        source.error(format!("line {} {cause}", line_at(source, bytes.start + offset)?))
                    );
                }
            };
            texts.iter_mut().zip(labels).for_each(|(parts, part)| parts.push(part));
            let own = rows..rows + values.rows;
            rows = own.end;
            let values = (rows.saturating_mul(values.columns) <= KEPT_VALUES).then_some(values);
            blocks.push(Block { bytes, rows: own, values });
            Ok(())
        };
        let parse = |batch: &[Raw<u8>]| layout.parse_each(batch);
        parse_blocks(source, layout.start..end, (Errand::ParseTable, layout), parse, keep, job).await?;
        self.blocks = blocks;
        Ok(titles.iter().zip(texts).map(|(title, parts)| Labels::joined(title, parts)).collect())
    }
}

impl Rows for Table {
    fn dense(&self, rows: Range<usize>) -> Result<Matrix> {
        let first = self.blocks.partition_point(|block| block.rows.end <= rows.start);
        let last = self.blocks.partition_point(|block| block.rows.start < rows.end);
        let width = self.layout.width();
        let parts = self.blocks[first..last.max(first)].par_iter().map(|block| {
            let own = rows.start.max(block.rows.start) - block.rows.start
                ..rows.end.min(block.rows.end) - block.rows.start;
            let cut =
                |values: &Matrix| values.values.get(own.start * width..own.end * width).map(<[f32]>::to_vec);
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
        Ok(Matrix::new(rows.len(), width, parts.collect::<Result<Vec<_>>>()?.concat()))
    }
}
