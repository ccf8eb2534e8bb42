//! A [`Source`](super::Source) for libraries that read and seek.
//!
//! HDF5 makes several tiny reads for each cell's name, and in a browser any read takes milliseconds. So small
//! reads are served from a few blocks.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use super::Bytes;

const BLOCK_BYTES: u64 = 1 << 21;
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
        let start = self.position - self.position % BLOCK_BYTES;
        if let Some(at) = self.blocks.iter().position(|block| block.0 == start) {
            self.blocks[at..].rotate_left(1);
        } else {
            let mut block = vec![0; BLOCK_BYTES.min(self.bytes.size() - start) as usize];
            self.bytes.fill(start, &mut block)?;
            self.blocks.drain(..self.blocks.len().saturating_sub(KEPT_BLOCKS - 1));
            self.blocks.push((start, block));
        }
        Ok(&self.blocks[self.blocks.len() - 1].1[(self.position - start) as usize..])
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match self.bytes.size().saturating_sub(self.position).min(buffer.len() as u64) {
            0 => 0,
            wanted @ BLOCK_BYTES.. => {
                self.bytes.fill(self.position, &mut buffer[..wanted as usize])?;
                wanted as usize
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
