//! Binary numbers at fixed places in a file, as FCS, NPY and IDX store them.

use std::ops::Range;

use super::Source;
use super::dataset::{Column, Rows, origin_of};
use crate::{Matrix, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Number {
    Unsigned,
    Signed,
    Float,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Scalar {
    pub number: Number,
    /// From 1 to 8; 2, 4 or 8 for a float.
    pub bytes: usize,
    pub big_endian: bool,
}

impl Scalar {
    #[inline(always)]
    pub fn bits(self, bytes: &[u8]) -> u64 {
        let push = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bytes = bytes[..self.bytes].iter();
        if self.big_endian { bytes.fold(0, push) } else { bytes.rev().fold(0, push) }
    }

    #[inline(always)]
    pub fn decode(self, bytes: &[u8]) -> f64 {
        let (bits, spare) = (self.bits(bytes), 64 - 8 * self.bytes);
        match (self.number, self.bytes) {
            (Number::Unsigned, _) => bits as f64,
            (Number::Signed, _) => ((bits << spare) as i64 >> spare) as f64,
            (Number::Float, 2) => half::f16::from_bits(bits as u16).into(),
            (Number::Float, 4) => f32::from_bits(bits as u32).into(),
            (Number::Float, _) => f64::from_bits(bits),
        }
    }

    /// Many values, each less its origin. Pixels get a loop that vectorises.
    fn decode_all(self, bytes: &[u8], origins: &[f64]) -> Vec<f32> {
        match (self.number, self.bytes) {
            (Number::Unsigned, 1) => bytes.iter().map(|&byte| byte.into()).collect(),
            _ => {
                let values = bytes.chunks_exact(self.bytes).zip(origins.iter().cycle());
                values.map(|(bytes, origin)| (self.decode(bytes) - origin) as f32).collect()
            }
        }
    }

    /// [`Self::decode_all`] of a part of a file. Floats, which most large files hold, are decoded where they land.
    pub fn read(self, source: &Source, range: Range<u64>, origins: &[f64]) -> Result<Vec<f32>> {
        if (self.number, self.bytes) != (Number::Float, 4) {
            return Ok(self.decode_all(&source.read(range)?, origins));
        }
        let mut words: Vec<u32> = source.read_as(range)?;
        if self.big_endian != cfg!(target_endian = "big") {
            words.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        Ok(bytemuck::cast_vec(words))
    }

    /// Whether `f32` can lose digits of it.
    pub fn is_wide(self) -> bool {
        self.bytes > if self.number == Number::Float { 4 } else { 2 }
    }
}

/// A matrix of one type of number.
pub(super) struct Packed {
    source: Source,
    start: u64,
    scalar: Scalar,
    rows: usize,
    by_column: bool,
    origins: Vec<f64>,
}

impl Packed {
    /// Also sets the columns' origins.
    pub fn new(
        source: &Source,
        start: u64,
        scalar: Scalar,
        rows: usize,
        columns: &mut [Column],
        by_column: bool,
    ) -> Result<Self> {
        let end = start + rows as u64 * columns.len() as u64 * scalar.bytes as u64;
        if end > source.len() {
            return Err(
                source.error(format!("the file is truncated: it has {} of {end} bytes.", source.len()))
            );
        }
        let mut packed = Self {
            source: source.clone(),
            start,
            scalar,
            rows,
            by_column,
            origins: vec![0.0; columns.len()],
        };
        if scalar.is_wide() {
            let (count, width) = (rows.min(200), columns.len());
            let bytes = packed.bytes(0..count)?;
            for (at, column) in columns.iter_mut().enumerate() {
                column.origin = origin_of(
                    (0..count).map(|row| scalar.decode(&bytes[(row * width + at) * scalar.bytes..])),
                );
                packed.origins[at] = column.origin;
            }
        }
        Ok(packed)
    }

    /// Row after row, however the file has them.
    fn bytes(&self, rows: Range<usize>) -> Result<Vec<u8>> {
        let (size, columns) = (self.scalar.bytes, self.origins.len());
        let read = |first, count| self.source.read(self.place(first, count));
        if !self.by_column {
            return read(rows.start as u64 * columns as u64, rows.len() * columns);
        }
        let mut bytes = vec![0; rows.len() * columns * size];
        for column in 0..columns {
            let values = read(column as u64 * self.rows as u64 + rows.start as u64, rows.len())?;
            for (row, value) in bytes.chunks_exact_mut(columns * size).zip(values.chunks_exact(size)) {
                row[column * size..][..size].copy_from_slice(value);
            }
        }
        Ok(bytes)
    }

    /// Where some consecutive values lie in the file.
    fn place(&self, first: u64, count: usize) -> Range<u64> {
        let start = self.start + first * self.scalar.bytes as u64;
        start..start + (count * self.scalar.bytes) as u64
    }
}

impl Rows for Packed {
    fn stays_in_file(&self) -> bool {
        true
    }

    fn dense(&self, rows: Range<usize>) -> Result<Matrix> {
        let width = self.origins.len();
        let values = if self.by_column {
            self.scalar.decode_all(&self.bytes(rows.clone())?, &self.origins)
        } else {
            let place = self.place(rows.start as u64 * width as u64, rows.len() * width);
            self.scalar.read(&self.source, place, &self.origins)?
        };
        Ok(Matrix::new(rows.len(), width, values))
    }
}
