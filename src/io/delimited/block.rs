//! Parses a block of whole rows.

use rayon::prelude::*;

use super::NOT_UTF8;
use super::layout::{Layout, each_record};
use crate::Matrix;
use crate::io::Labels;
use crate::io::labels::Builder;

/// A block's numbers, and its columns of text.
pub(super) type Parsed = (Matrix, Vec<Labels>);

/// Where in its block a bad row starts, and what is amiss with it.
pub(super) type Fault = (u64, String);

impl Layout {
    pub fn width(&self) -> usize {
        self.fields.iter().filter(|field| field.numeric.is_some()).count()
    }

    pub fn parse_each(&self, blocks: &[crate::pool::Raw<u8>]) -> Vec<Result<Parsed, Fault>> {
        blocks.par_iter().map(|block| self.parse(&block.0)).collect()
    }

    pub fn parse(&self, bytes: &[u8]) -> Result<Parsed, Fault> {
        let Self { delimiter, decimal, fields, header, .. } = self;
        let mut texts: Vec<_> =
            fields.iter().filter(|field| field.text).map(|_| Builder::default()).collect();
        let (mut values, mut rows, mut fault) = (Vec::with_capacity(bytes.len() / 6), 0, None);
        let least = fields.iter().rposition(|field| !field.name.is_empty()).map_or(0, |last| last + 1);
        let mut take = |record: &csv::ByteRecord| {
            let repeats_header = fields.len() > 1
                && record.iter().map(<[u8]>::trim_ascii).eq(header.iter().map(String::as_bytes));
            if repeats_header || record.len() < least && record[0].starts_with(b"#") {
                return Ok(());
            }
            if record.len() < least
                || record.iter().skip(fields.len()).any(|cell| !cell.trim_ascii().is_empty())
            {
                return Err(format!("has {} cells, but the table has {least} columns.", record.len()));
            }
            let mut texts = texts.iter_mut();
            for (field, cell) in fields.iter().zip(record) {
                if let Some(origin) = field.numeric {
                    let Some(number) = decimal.parse(cell).or(field.text.then_some(f64::NAN)) else {
                        let cell: String = String::from_utf8_lossy(cell).chars().take(40).collect();
                        return Err(format!(
                            "has \"{cell}\" in the column \"{}\", which holds numbers.",
                            field.name
                        ));
                    };
                    values.push((number - origin) as f32);
                } else if !field.text && !cell.trim_ascii().is_empty() {
                    return Err("has a value in a column that has no name and begins empty.".to_owned());
                }
                if let Some(text) = field.text.then(|| texts.next()).flatten() {
                    text.push(
                        str::from_utf8(cell).map_err(|_| format!("cannot be read: {NOT_UTF8}"))?.trim(),
                    );
                }
            }
            rows += 1;
            Ok(())
        };
        each_record(bytes, *delimiter, |record, offset| {
            fault = take(record).err().map(|cause| (offset, cause));
            fault.is_none()
        });
        if let Some((offset, cause)) = fault {
            let blank =
                bytes[offset as usize..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
            return Err((offset + blank as u64, cause));
        }
        values.shrink_to_fit();
        Ok((Matrix::new(rows, self.width(), values), texts.into_iter().map(|text| text.finish("")).collect()))
    }
}
