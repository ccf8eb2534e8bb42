//! Cuts a file of text into blocks of whole rows, which threads or helpers parse.

use std::iter;
use std::ops::Range;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Source;
use crate::Result;
use crate::job::Job;
use crate::pool::{Errand, Pool, Raw};

pub(super) const BLOCK_BYTES: u64 = 1 << 20;
const LONGEST_ROW_BYTES: u64 = 1 << 26;

/// Hands the place of each block within `bytes`, and what was parsed from it, to `keep` in order. A helper that has
/// the errand and its brief does what `parse` does.
pub(super) async fn parse_blocks<Parsed: DeserializeOwned>(
    source: &Source,
    bytes: Range<u64>,
    (errand, brief): (Errand, &impl Serialize),
    parse: impl Fn(&[Raw<u8>]) -> Vec<Parsed>,
    mut keep: impl FnMut(Range<u64>, Parsed) -> Result<()>,
    job: Job<'_>,
) -> Result<()> {
    let (mut start, mut next, mut failure) = (bytes.start, bytes.start, None);
    let batch = 3 * rayon::current_num_threads();
    let mut cut = || {
        let read = (next < bytes.end && failure.is_none()).then(|| whole_rows(source, next, BLOCK_BYTES))?;
        let mut block = read.map_err(|error| failure = Some(error)).ok()?;
        block.truncate((bytes.end - next).min(block.len() as u64) as usize);
        next += block.len() as u64;
        Some(Raw(block))
    };
    let batches = iter::from_fn(|| {
        Some(iter::from_fn(&mut cut).take(batch).collect::<Vec<_>>()).filter(|all| !all.is_empty())
    });
    let keep = async |batch: Vec<Raw<u8>>, parsed: Vec<Parsed>| {
        batch.into_iter().zip(parsed).try_for_each(|(Raw(block), parsed)| {
            start += block.len() as u64;
            keep(start - block.len() as u64..start, parsed)
        })
    };
    let mut pool = Pool::new(job, bytes.end.div_ceil(BLOCK_BYTES * batch as u64) as usize);
    pool.hire(errand, &[], || brief);
    pool.run(batches, async |batch| Ok(parse(batch)), keep).await?;
    failure.map_or(Ok(()), Err)
}

/// The number of the line that holds a byte.
pub(super) fn line_at(source: &Source, offset: u64) -> Result<usize> {
    let mut breaks = [0; 2];
    for start in (0..offset).step_by(BLOCK_BYTES as usize) {
        let bytes = source.read(start..offset.min(start + BLOCK_BYTES))?;
        breaks = [0, 1].map(|kind| breaks[kind] + memchr::memchr_iter(b"\r\n"[kind], &bytes).count());
    }
    Ok(1 + breaks[0].max(breaks[1]))
}

/// About `size` bytes from `start`, ending at a line break that is outside quotes.
pub(super) fn whole_rows(source: &Source, start: u64, mut size: u64) -> Result<Vec<u8>> {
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
