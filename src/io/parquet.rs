//! Parquet tables with flat columns.

use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Compression, ConvertedType, LogicalType};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result as Reading};
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader, SerializedPageReader};

use super::dataset::{Rows, check_shape, origin_of};
use super::{Column, Dataset, Kind, Labels, Source, names};
use crate::job::Job;
use crate::{Matrix, Result};

/// The table is held in memory.
const MOST_VALUES: u64 = if cfg!(target_arch = "wasm32") { 1 << 27 } else { 1 << 31 };

pub(super) async fn read(source: &Source, job: Job<'_>) -> Result<Dataset> {
    let damaged = |error: ParquetError| source.error(format!("it is truncated or damaged ({error})."));
    let bytes = Bytes::from(source.load(job).await?);
    let file = SerializedFileReader::new(bytes.clone()).map_err(damaged)?;
    let (about, groups) = (file.metadata().file_metadata(), file.metadata().row_groups());
    let (rows, width) =
        check_shape(source, about.num_rows() as u64, about.schema_descr().num_columns() as u64)?;
    if rows as u64 * width as u64 > MOST_VALUES {
        return Err(
            source.error(format!("a Parquet file may hold {MOST_VALUES} values. Save it as NPY or CSV."))
        );
    }
    let mut codecs = groups.iter().flat_map(|group| group.columns()).map(|column| column.compression());
    if codecs.any(|codec| matches!(codec, Compression::BROTLI(_) | Compression::LZO)) {
        return Err(
            source.error("it is compressed with Brotli or LZO. Save it with snappy, zstd, gzip or LZ4.")
        );
    }
    let (mut columns, mut values, mut texts, mut notes) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (at, field) in about.schema_descr().columns().iter().enumerate() {
        let name = field.path().string();
        let is_time = matches!(
            field.logical_type_ref(),
            Some(LogicalType::Date | LogicalType::Time { .. } | LogicalType::Timestamp { .. })
        );
        let is_odd = field.max_rep_level() > 0 || is_time;
        if field.converted_type() == ConvertedType::DECIMAL {
            return Err(source.error(format!("the column \"{name}\" holds decimals. Save it as floats.")));
        }
        let unsigned = field.converted_type() == ConvertedType::UINT_32;
        let (mut numbers, mut words) = (Vec::new(), Vec::new());
        for group in groups.iter().filter(|_| !is_odd) {
            job.checkpoint(at, width).await?;
            let present = field.max_def_level();
            match column_reader(&bytes, group, at).map_err(damaged)? {
                ColumnReader::BoolColumnReader(cells) => {
                    extend(&mut numbers, cells, present, |&cell| f64::from(cell))
                }
                ColumnReader::Int32ColumnReader(cells) => extend(&mut numbers, cells, present, |&cell| {
                    if unsigned { (cell as u32).into() } else { cell.into() }
                }),
                ColumnReader::Int64ColumnReader(cells) => {
                    extend(&mut numbers, cells, present, |&cell| cell as f64)
                }
                ColumnReader::FloatColumnReader(cells) => {
                    extend(&mut numbers, cells, present, |&cell| cell.into())
                }
                ColumnReader::DoubleColumnReader(cells) => extend(&mut numbers, cells, present, |&cell| cell),
                ColumnReader::ByteArrayColumnReader(cells) => extend(&mut words, cells, present, |cell| {
                    String::from_utf8_lossy(cell.data()).into_owned()
                }),
                _ => Ok(()),
            }
            .map_err(damaged)?;
        }
        let numbers: Vec<f64> = numbers.into_iter().map(|number| number.unwrap_or(f64::NAN)).collect();
        if words.len() == rows {
            texts.push(Labels::from_texts(&name, words.into_iter().map(Option::unwrap_or_default)));
        } else if numbers.len() == rows {
            if names::is_id(&name) {
                texts.push(Labels::from_numbers(&name, &numbers));
            }
            let origin = origin_of(numbers.iter().copied());
            values.push(numbers.iter().map(|number| (number - origin) as f32).collect());
            columns.push(Column { origin, ..Column::named(name) });
        } else {
            notes.push(format!(
                "The column \"{name}\" holds neither plain numbers nor text, and was left out."
            ));
        }
    }
    Ok(Dataset { notes, ..Dataset::new(source, Kind::Table, rows, columns, ByColumn(values)) }
        .with_texts(texts))
}

struct ByColumn(Vec<Vec<f32>>);

impl Rows for ByColumn {
    fn dense(&self, rows: Range<usize>) -> Result<Matrix> {
        let values = self.0.iter().flat_map(|column| &column[rows.clone()]).copied().collect();
        Ok(Matrix::new(self.0.len(), rows.len(), values).transposed())
    }
}

fn column_reader(file: &Bytes, group: &RowGroupMetaData, at: usize) -> Reading<ColumnReader> {
    let column = group.column(at);
    let is_zstd = matches!(column.compression(), Compression::ZSTD(_));
    let codec = if is_zstd { Compression::UNCOMPRESSED } else { column.compression() };
    let about = column.clone().into_builder().set_compression(codec).build()?;
    let pages = SerializedPageReader::new(Arc::new(file.clone()), &about, group.num_rows() as usize, None)?;
    Ok(get_column_reader(
        column.column_descr_ptr(),
        if is_zstd { Box::new(Zstd(pages)) } else { Box::new(pages) },
    ))
}

/// The library's own zstd is C code, which neither the page nor a plain Rust installation can build. Polars writes
/// zstd by default.
struct Zstd(SerializedPageReader<Bytes>);

impl PageReader for Zstd {
    fn get_next_page(&mut self) -> Reading<Option<Page>> {
        let mut page = self.0.get_next_page()?;
        let (buffer, plain) = match &mut page {
            None | Some(Page::DataPageV2 { is_compressed: false, .. }) => return Ok(page),
            Some(Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. }) => (buf, 0),
            Some(Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. }) => {
                (buf, def_levels_byte_len.saturating_add(*rep_levels_byte_len) as usize)
            }
        };
        let (levels, packed) = buffer.split_at(plain.min(buffer.len()));
        let mut unpacked = levels.to_vec();
        if !packed.is_empty() {
            let decoder = ruzstd::decoding::StreamingDecoder::new(packed).map_err(std::io::Error::other)?;
            decoder.take(i32::MAX as u64).read_to_end(&mut unpacked)?;
        }
        *buffer = unpacked.into();
        Ok(page)
    }

    fn peek_next_page(&mut self) -> Reading<Option<PageMetadata>> {
        self.0.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Reading<()> {
        self.0.skip_next_page()
    }
}

impl Iterator for Zstd {
    type Item = Reading<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

/// Appends a column's cells. One whose level is below `present` is null.
fn extend<T: DataType, Cell>(
    cells: &mut Vec<Option<Cell>>,
    mut reader: ColumnReaderImpl<T>,
    present: i16,
    convert: impl Fn(&T::T) -> Cell,
) -> Reading<()> {
    loop {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        let (count, ..) = reader.read_records(1 << 16, Some(&mut levels), None, &mut values)?;
        if count == 0 {
            return Ok(());
        }
        levels.resize(count, present);
        let mut values = values.iter().map(&convert);
        cells.extend(levels.iter().map(|&level| if level == present { values.next() } else { None }));
    }
}
