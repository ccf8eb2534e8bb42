//! IDX, the format of MNIST.

use super::dataset::check_shape;
use super::packed::{Number, Packed, Scalar};
use super::{Column, Dataset, ImageShape, Kind, Source};
use crate::Result;

pub(super) fn read(source: &Source) -> Result<Dataset> {
    let magic = source.read(0..4)?;
    let (number, bytes) = match magic[2] {
        8 => (Number::Unsigned, 1),
        9 => (Number::Signed, 1),
        11 => (Number::Signed, 2),
        12 => (Number::Signed, 4),
        13 => (Number::Float, 4),
        14 => (Number::Float, 8),
        other => return Err(source.error(format!("IDX has no type {other}."))),
    };
    let start = 4 + 4 * u64::from(magic[3]);
    let sizes: Vec<u64> =
        source.read(4..start)?.as_chunks().0.iter().map(|&size| u32::from_be_bytes(size).into()).collect();
    array(source, start, Scalar { number, bytes, big_endian: true }, &sizes, false)
}

/// An array of any number of dimensions: a row for each entry along the first.
pub(super) fn array(
    source: &Source,
    start: u64,
    scalar: Scalar,
    sizes: &[u64],
    by_column: bool,
) -> Result<Dataset> {
    let (&rows, rest) = sizes.split_first().ok_or(source.error("it holds one number, not a table."))?;
    let (rows, width) =
        check_shape(source, rows, rest.iter().fold(1, |all, &size| size.saturating_mul(all)))?;
    let kind = match *rest {
        [height, width] | [height, width, 1] if !by_column => {
            Kind::Images(ImageShape { width: width as usize, height: height as usize })
        }
        _ => Kind::Array,
    };
    let mut columns = Column::numbered(width);
    let values = Packed::new(source, start, scalar, rows, &mut columns, by_column)?;
    Ok(Dataset::new(source, kind, rows, columns, values))
}
