//! A named file that can be read again, at any place, without being held in memory.

use std::any::Any;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;

use super::reader::Reader;
use crate::job::Job;
use crate::{Error, Result};

/// Compressed files are unpacked into memory.
const MOST_UNPACKED_BYTES: u64 = if cfg!(target_arch = "wasm32") { 1 << 30 } else { 1 << 33 };

/// Read or unpacked between two checkpoints.
const PART_BYTES: u64 = 1 << 22;

pub trait Bytes: Any + Send + Sync {
    fn size(&self) -> u64;
    /// The range lies within the file.
    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;
}

impl Bytes for Vec<u8> {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        buffer.copy_from_slice(&self[offset as usize..][..buffer.len()]);
        Ok(())
    }
}

/// Opened for each read, so that a cohort does not run out of file handles.
struct OnDisk(std::path::PathBuf, u64);

impl Bytes for OnDisk {
    fn size(&self) -> u64 {
        self.1
    }

    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut file = std::fs::File::open(&self.0)?;
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(buffer)
    }
}

#[derive(Clone)]
pub struct Source {
    pub name: String,
    bytes: Arc<dyn Bytes>,
}

impl Source {
    pub fn new(name: impl Into<String>, bytes: impl Bytes + 'static) -> Self {
        Self { name: name.into(), bytes: Arc::new(bytes) }
    }

    pub fn on_disk(path: &std::path::Path) -> Result<Self> {
        let failed = |error| Error::file(path.display().to_string(), error);
        let (about, name) =
            (path.metadata().map_err(failed)?, path.file_name().unwrap_or_default().to_string_lossy());
        if about.is_file() {
            Ok(Self::new(name, OnDisk(path.to_owned(), about.len())))
        } else {
            // A pipe can be read only once.
            Ok(Self::new(name, std::fs::read(path).map_err(failed)?))
        }
    }

    #[expect(clippy::len_without_is_empty, reason = "an empty file is an error, not a case")]
    pub fn len(&self) -> u64 {
        self.bytes.size()
    }

    /// What it was made from, unless it has been unpacked since.
    pub fn made_from<T: Bytes>(&self) -> Option<&T> {
        (&*self.bytes as &dyn Any).downcast_ref()
    }

    /// In lower case, and without `.gz`.
    pub fn extension(&self) -> String {
        let name = self.name.to_lowercase();
        name.trim_end_matches(".gz").rsplit_once('.').map_or("", |(_, extension)| extension).to_owned()
    }

    pub fn error(&self, cause: impl ToString) -> Error {
        Error::file(&self.name, cause)
    }

    pub fn read(&self, range: Range<u64>) -> Result<Vec<u8>> {
        self.read_as(range)
    }

    /// Numbers in this computer's byte order.
    pub(super) fn read_as<T: Pod>(&self, range: Range<u64>) -> Result<Vec<T>> {
        if range.start > range.end || range.end > self.len() {
            return Err(self.error("the file is truncated."));
        }
        let len = usize::try_from(range.end - range.start)
            .map_err(|_| self.error("it is too large for memory."))?;
        let mut values = bytemuck::zeroed_vec(len / size_of::<T>());
        self.bytes
            .fill(range.start, bytemuck::cast_slice_mut(&mut values))
            .map_err(|error| self.error(error))?;
        Ok(values)
    }

    /// The whole of a file that has no reason to be large.
    pub fn read_all(&self) -> Result<Vec<u8>> {
        if self.len() > MOST_UNPACKED_BYTES {
            return Err(self.too_large());
        }
        self.read(0..self.len())
    }

    /// The whole of a file that may be large.
    #[cfg(feature = "rare-readers")]
    pub(super) async fn load(&self, job: Job<'_>) -> Result<Vec<u8>> {
        if self.len() > MOST_UNPACKED_BYTES {
            return Err(self.too_large());
        }
        let mut bytes = vec![0; self.len() as usize];
        for (part, offset) in bytes.chunks_mut(PART_BYTES as usize).zip((0..).step_by(PART_BYTES as usize)) {
            job.checkpoint(0, 1).await?;
            self.bytes.fill(offset, part).map_err(|error| self.error(error))?;
        }
        Ok(bytes)
    }

    pub fn read_text(&self) -> Result<String> {
        Ok(encoding_rs::UTF_8.decode(&self.read_all()?).0.into_owned())
    }

    pub fn reader(&self, position: u64) -> Reader {
        Reader::new(self.bytes.clone(), position)
    }

    /// The same file, unpacked if it is gzipped.
    pub async fn unzipped(self, job: Job<'_>) -> Result<Self> {
        if self.len() < 2 || self.read(0..2)? != [0x1f, 0x8b] {
            return Ok(self);
        }
        let packed = io::BufReader::with_capacity(1 << 20, self.reader(0));
        self.unpack(flate2::bufread::MultiGzDecoder::new(packed), job).await
    }

    /// A file of the same name with what `packed` yields.
    pub(super) async fn unpack(&self, mut packed: impl Read, job: Job<'_>) -> Result<Self> {
        let damaged =
            |error| self.error(format!("it is truncated or damaged, and cannot be unpacked ({error})."));
        let mut bytes = Vec::new();
        while packed.by_ref().take(PART_BYTES).read_to_end(&mut bytes).map_err(damaged)? > 0 {
            if bytes.len() as u64 >= MOST_UNPACKED_BYTES {
                return Err(self.too_large());
            }
            job.checkpoint(0, 1).await?;
        }
        bytes.shrink_to_fit();
        Ok(Self::new(&self.name, bytes))
    }

    fn too_large(&self) -> Error {
        self.error(format!("it needs more than {} GB of memory in this form.", MOST_UNPACKED_BYTES >> 30))
    }
}
