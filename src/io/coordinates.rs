//! The entries of a Matrix Market file, which are parsed in blocks of whole lines.

use std::io::{BufRead, BufReader, Read};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::blocks::{BLOCK_BYTES, line_at, parse_blocks};
use super::{Source, Sparse, names};
use crate::Result;
use crate::job::{self, Job};
use crate::pool::{self, Errand, Line, Raw};

/// Entries that are put in order between two checkpoints.
const PART_ENTRIES: usize = 1 << 20;
/// As in "1 1\n".
const SHORTEST_LINE: u64 = 4;

#[derive(Serialize, Deserialize)]
struct Header {
    genes: usize,
    cells: usize,
    /// Whether entries have no value, and stand for 1.
    is_pattern: bool,
    entries: u64,
    /// Where the entries start.
    bytes: u64,
}

#[derive(Default, Serialize, Deserialize)]
struct Entries {
    #[serde(with = "pool::raw")]
    cells: Vec<u32>,
    #[serde(with = "pool::raw")]
    genes: Vec<u32>,
    #[serde(with = "pool::raw")]
    values: Vec<f32>,
}

/// Or else where in its block a bad line starts.
type Parsed = std::result::Result<Entries, u64>;

/// A helper's side of [`read`].
pub async fn assist(line: &dyn Line) -> Option<()> {
    let header: Header = pool::receive(line).await?;
    pool::serve(line, async |blocks: &Vec<Raw<u8>>| Ok(header.parse_each(blocks))).await
}

/// The file has a row for each gene, and the result has one for each cell.
pub(super) async fn read(source: &Source, genes: usize, cells: usize, job: Job<'_>) -> Result<Sparse> {
    let header = Header::read(source, genes, cells)?;
    let truncated = || source.error("the file is truncated.");
    if header.entries > source.len() / SHORTEST_LINE {
        return Err(truncated());
    }
    let (mut all, count) = (Entries::default(), header.entries as usize);
    let reserved = all.cells.try_reserve_exact(count).and(all.genes.try_reserve_exact(count));
    reserved
        .and(all.values.try_reserve_exact(count))
        .map_err(|_| source.error(format!("there is not enough memory for its {count} entries.")))?;
    let keep = |bytes: std::ops::Range<u64>, parsed: Parsed| match parsed {
        Ok(entries) if all.values.len() + entries.values.len() > count => {
            Err(source.error(format!("it has more than the {count} entries that its header gives.")))
        }
        Ok(entries) => {
            all.cells.extend(entries.cells);
            all.genes.extend(entries.genes);
            all.values.extend(entries.values);
            Ok(())
        }
        Err(offset) => Err(not_an_entry(source, line_at(source, bytes.start + offset)?)),
    };
    let (bytes, parse) = (header.bytes..source.len(), |blocks: &[Raw<u8>]| header.parse_each(blocks));
    parse_blocks(source, bytes, (Errand::ParseEntries, &header), parse, keep, job.part(0.0, 0.9)).await?;
    if all.values.len() < count {
        return Err(truncated());
    }
    // Cell Ranger writes cell after cell.
    if all.cells.is_sorted() {
        let starts =
            (0..=cells).map(|cell| all.cells.partition_point(|&own| (own as usize) < cell)).collect();
        return Ok(Sparse { columns: genes, starts, indices: all.genes, values: all.values });
    }
    let entries = |part: std::ops::Range<usize>, entry: &mut dyn FnMut(usize, u32, f32)| {
        part.for_each(|at| entry(all.cells[at] as usize, all.genes[at], all.values[at]));
        Ok(())
    };
    Sparse::from_entries([cells, genes], job::parts(count, PART_ENTRIES), entries, job.part(0.9, 1.0)).await
}

fn not_an_entry(source: &Source, line: usize) -> crate::Error {
    source.error(format!("line {line} is not an entry of the matrix."))
}

fn is_remark(line: &[u8]) -> bool {
    line.starts_with(b"%") || line.trim_ascii().is_empty()
}

impl Header {
    fn read(source: &Source, genes: usize, cells: usize) -> Result<Self> {
        let (mut bytes, mut is_pattern) = (0, false);
        for (line, number) in BufReader::new(source.reader(0).take(BLOCK_BYTES)).split(b'\n').zip(1..) {
            let line = line.map_err(|error| source.error(error))?;
            bytes += line.len() as u64 + 1;
            if number == 1 {
                let says = |word| names::has_word(&String::from_utf8_lossy(&line), word);
                if !says("coordinate") || !says("general") || says("complex") {
                    return Err(source.error("only general coordinate matrices of real numbers can be read."));
                }
                is_pattern = says("pattern");
            } else if !is_remark(&line) {
                return match numbers(&line) {
                    Some((rows, columns, Some(entries))) if (rows, columns) == (genes, cells) => {
                        Ok(Self { genes, cells, is_pattern, entries: entries as u64, bytes })
                    }
                    Some((rows, columns, _)) => Err(source.error(format!(
                        "it is {rows} by {columns}, but its lists have {genes} genes and {cells} barcodes."
                    ))),
                    None => Err(not_an_entry(source, number)),
                };
            }
        }
        Err(source.error("the file is truncated."))
    }

    fn parse_each(&self, blocks: &[Raw<u8>]) -> Vec<Parsed> {
        blocks.par_iter().map(|block| self.parse(&block.0)).collect()
    }

    fn parse(&self, bytes: &[u8]) -> Parsed {
        let (mut entries, mut start) = (Entries::default(), 0);
        for line in bytes.split(|&byte| byte == b'\n') {
            match numbers(line)
                .and_then(|(gene, cell, value)| Some((gene, cell, value.or(self.is_pattern.then_some(1.0))?)))
            {
                Some((gene @ 1.., cell @ 1.., value)) if gene <= self.genes && cell <= self.cells => {
                    entries.cells.push(cell as u32 - 1);
                    entries.genes.push(gene as u32 - 1);
                    entries.values.push(value as f32);
                }
                _ if is_remark(line) => {}
                _ => return Err(start),
            }
            start += line.len() as u64 + 1;
        }
        Ok(entries)
    }
}

/// Two whole numbers and perhaps a third of any kind.
#[inline(always)]
fn numbers(line: &[u8]) -> Option<(usize, usize, Option<f64>)> {
    let (first, rest) = whole_number(line)?;
    let (second, rest) = whole_number(rest)?;
    let third = match whole_number(rest) {
        Some((count, _)) => Some(count as f64),
        None if rest.trim_ascii().is_empty() => None,
        None => Some(fast_float2::parse(rest.trim_ascii()).ok()?),
    };
    Some((first, second, third))
}

/// The first field, and what follows it.
#[inline(always)]
fn whole_number(text: &[u8]) -> Option<(usize, &[u8])> {
    let text = text.trim_ascii_start();
    let (number, digits) = atoi::FromRadix10Checked::from_radix_10_checked(text);
    let rest = &text[digits..];
    number.zip((digits > 0 && rest.first().is_none_or(u8::is_ascii_whitespace)).then_some(rest))
}
