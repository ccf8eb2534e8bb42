//! NumPy's NPY arrays and NPZ archives.

use std::io::Seek;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::packed::{Number, Scalar};
use super::{Dataset, Kind, Labels, Source, idx};
use crate::job::Job;
use crate::{Matrix, Result};

pub(super) fn read(source: &Source) -> Result<Dataset> {
    let mut reader = source.reader(0);
    let header = NpyHeader::from_reader(&mut reader)
        .map_err(|error| source.error(format!("its NPY header is truncated or damaged ({error}).")))?;
    let start = reader.stream_position().map_err(|error| source.error(error))?;
    let unreadable =
        || source.error(format!("it holds values of type {}, not plain numbers.", header.dtype().descr()));
    let DType::Plain(kind) = header.dtype() else { return Err(unreadable()) };
    let (bytes, big_endian) = (kind.size_field() as usize, kind.endianness() == Endianness::Big);
    let number = match (kind.type_char(), bytes) {
        (TypeChar::Uint | TypeChar::Bool, 1..=8) => Number::Unsigned,
        (TypeChar::Int, 1..=8) => Number::Signed,
        (TypeChar::Float, 2 | 4 | 8) => Number::Float,
        (TypeChar::UnicodeStr, 1..=1000) if header.shape().len() == 1 => {
            let letter = Scalar { number: Number::Unsigned, bytes: 4, big_endian };
            let stored = source
                .read(start..start.saturating_add(header.shape()[0].saturating_mul(4 * bytes as u64)))?;
            let texts = stored.chunks_exact(4 * bytes).map(|text| {
                let letters =
                    text.chunks_exact(4).filter_map(|bytes| char::from_u32(letter.bits(bytes) as u32));
                letters.take_while(|&letter| letter != '\0').collect::<String>()
            });
            let labels = Labels::from_texts("label", texts);
            let rows = labels.codes.len();
            let empty = Dataset::new(source, Kind::Array, rows, Vec::new(), Matrix::zeros(rows, 0));
            return Ok(Dataset { labels: vec![labels], ..empty });
        }
        _ => return Err(unreadable()),
    };
    idx::array(
        source,
        start,
        Scalar { number, bytes, big_endian },
        header.shape(),
        header.order() == Order::Fortran,
    )
}

/// The largest matrix is the data, and lists as long as it are its labels.
pub(super) async fn read_archive(source: &Source, layer: Option<&str>, job: Job<'_>) -> Result<Dataset> {
    let damaged = |error| source.error(format!("the archive is truncated or damaged ({error})."));
    let mut archive = zip::ZipArchive::new(source.reader(0)).map_err(damaged)?;
    let (mut matrices, mut lists) = (Vec::new(), Vec::new());
    for at in 0..archive.len() {
        let entry = archive.by_index(at).map_err(damaged)?;
        let name = String::from_utf8_lossy(entry.name_raw()).trim_end_matches(".npy").to_owned();
        if name == "indptr" {
            return Err(source.error("it holds a SciPy sparse matrix. Save it as h5ad or Matrix Market."));
        }
        // Archives also hold scalars and pickled objects, which are no concern of a map.
        if let Ok(array) = read(&source.unpack(entry, job).await?) {
            if array.columns.len() > 1 { &mut matrices } else { &mut lists }.push((name, array));
        }
    }
    let layers: Vec<_> = matrices.iter().map(|(name, _)| name.clone()).collect();
    let size =
        |(name, array): &(String, Dataset)| (Some(name.as_str()) == layer, array.rows * array.columns.len());
    let (name, mut dataset) =
        matrices.into_iter().max_by_key(size).ok_or(source.error("it holds no matrix of numbers."))?;
    for (title, list) in lists.into_iter().filter(|(_, list)| list.rows == dataset.rows) {
        dataset.labels.push(match list.labels.first() {
            Some(labels) => Labels { title, ..labels.clone() },
            None => Labels::from_numbers(&title, &list.column(0)?),
        });
    }
    if layers.len() > 1 {
        dataset.notes.push(format!("It holds {} matrices, and \"{name}\" was read.", layers.len()));
    }
    Ok(Dataset { layers, ..dataset })
}

/// The header of a C-ordered matrix of `f32`, or of `f64` if `wide`. Its rows can then be written as they come.
pub fn header(rows: usize, columns: usize, wide: bool) -> Vec<u8> {
    let bytes = if wide { 8 } else { 4 };
    let text = format!("{{'descr': '<f{bytes}', 'fortran_order': False, 'shape': ({rows}, {columns}), }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{text:<117}\n").as_bytes()].concat()
}
