//! A [`Source`](super::Source) for libraries that read and seek.
//!
//! HDF5 makes several tiny reads for each cell's name, and in a browser any read takes milliseconds. So small
//! reads are served from a few blocks, which grow as long as the reading goes straight on.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use super::Bytes;

const LEAST_BLOCK_BYTES: usize = 1 << 16;
const MOST_BLOCK_BYTES: usize = 1 << 21;
const KEPT_BLOCKS: usize = 8;

pub struct Reader {
    bytes: Arc<dyn Bytes>,
    position: u64,
    /// Each with its offset, the latest used last.
    blocks: Vec<(u64, Vec<u8>)>,
}

impl Reader {
    pub(super) fn new(bytes: Arc<dyn Bytes>, position: u64) -> Self {
        Self { bytes, position, blocks: Vec::new() }
    }

    /// From the position to the end of its block.
    fn rest_of_block(&mut self) -> io::Result<&[u8]> {
        let lies_within = |(start, block): &(u64, Vec<u8>), beyond: usize| {
            (*start..start + (block.len() + beyond) as u64).contains(&self.position)
        };
        if let Some(at) = self.blocks.iter().position(|block| lies_within(block, 0)) {
            self.blocks[at..].rotate_left(1);
        } else {
            let before = self.blocks.iter().rfind(|block| lies_within(block, block.1.len()));
            let size =
                before.map_or(0, |(_, block)| 4 * block.len()).clamp(LEAST_BLOCK_BYTES, MOST_BLOCK_BYTES);
            let start = self.position - self.position % LEAST_BLOCK_BYTES as u64;
            let mut block = vec![0; (size as u64).min(self.bytes.size() - start) as usize];
            self.bytes.fill(start, &mut block)?;
            self.blocks.drain(..self.blocks.len().saturating_sub(KEPT_BLOCKS - 1));
            self.blocks.push((start, block));
        }
        let (start, block) = &self.blocks[self.blocks.len() - 1];
        Ok(&block[(self.position - start) as usize..])
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match self.bytes.size().saturating_sub(self.position).min(buffer.len() as u64) as usize {
            0 => 0,
            wanted @ MOST_BLOCK_BYTES.. => {
                self.bytes.fill(self.position, &mut buffer[..wanted])?;
                wanted
            }
            _ => self.rest_of_block()?.read(buffer)?,
        };
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.bytes.size().checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
