//! Works out from a table's first lines how it is written: separator, header, decimal mark and column types.

use csv::ByteRecord;
use serde::{Deserialize, Serialize};

use super::numbers::{Decimal, is_missing};
use crate::io::dataset::origin_of;
use crate::io::names;

const SAMPLE_ROWS: usize = 300;
const SAMPLE_CELLS: usize = 60_000;

#[derive(Serialize, Deserialize)]
pub(super) struct Field {
    pub name: String,
    /// The origin of a numeric column.
    pub numeric: Option<f64>,
    /// IDs and labels are kept as text even if they are numbers.
    pub text: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Layout {
    pub delimiter: u8,
    pub decimal: Decimal,
    pub fields: Vec<Field>,
    /// The header's cells, since joined files repeat them.
    pub header: Vec<String>,
    /// The offset of the first row of data.
    pub start: u64,
}

/// Calls `visit` with each record that is not blank and its offset, while it returns true.
pub(super) fn each_record(text: &[u8], delimiter: u8, mut visit: impl FnMut(&ByteRecord, u64) -> bool) {
    let mut reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text);
    let mut record = ByteRecord::new();
    // A flexible reader of bytes in memory has no way to fail.
    while reader.read_byte_record(&mut record).unwrap_or(false) {
        let offset = record.position().map_or(0, csv::Position::byte);
        if delimiter == b' ' {
            record = record.iter().filter(|cell| !cell.is_empty()).collect();
        }
        if !record.as_slice().trim_ascii().is_empty() && !visit(&record, offset) {
            return;
        }
    }
}

struct Row {
    cells: Vec<String>,
    offset: u64,
}

impl Row {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn cell(&self, at: usize) -> &str {
        self.cells.get(at).map_or("", String::as_str)
    }
}

fn is_number(cell: &str) -> bool {
    cell.parse::<f64>().is_ok()
        || [Decimal::Point, Decimal::Comma].iter().any(|decimal| decimal.parse_dressed(cell).is_some())
}

/// The first rows under one separator, and their commonest width.
struct Sample {
    delimiter: u8,
    rows: Vec<Row>,
    width: usize,
}

impl Sample {
    fn new(head: &[u8], delimiter: u8) -> Self {
        let (mut rows, mut cells) = (Vec::new(), 0);
        each_record(head, delimiter, |record, offset| {
            cells += record.len();
            rows.push(Row {
                cells: record.iter().map(|cell| String::from_utf8_lossy(cell).trim().to_owned()).collect(),
                offset,
            });
            rows.len() < SAMPLE_ROWS && (cells < SAMPLE_CELLS || rows.len() < 20)
        });
        let widths = || rows.iter().map(|row| row.cells.len());
        let width = widths().max_by_key(|&width| (widths().filter(|&other| other == width).count(), width));
        Self { delimiter, width: width.unwrap_or(0), rows }
    }

    /// How many rows have the common width, if the separator divides them at all.
    fn merit(&self) -> usize {
        let even = self.rows.iter().filter(|row| row.cells.len() == self.width);
        // Spaces also part the words of a label, so they count only between numbers.
        let numbers = |row: &&Row| row.cells.iter().filter(|cell| is_number(cell)).take(2).count() == 2;
        even.filter(|row| self.width > 1 && (self.delimiter != b' ' || numbers(row))).count()
    }

    /// Whether most of each column's later cells are numbers.
    fn numeric_columns(&self) -> Vec<bool> {
        let rows: Vec<_> = self.rows.iter().filter(|row| row.cells.len() == self.width).collect();
        let rows = &rows[(rows.len() / 4).max(1).min(rows.len() - 1)..];
        let is_numeric = |at: usize| {
            let cells = rows.iter().map(|row| row.cell(at)).filter(|cell| !is_missing(cell));
            2 * cells.clone().filter(|cell| is_number(cell)).count() >= cells.count().max(1)
        };
        (0..self.width).map(is_numeric).collect()
    }

    /// The number of the header's row if there is one, and of the first row of data.
    fn find_header(&self) -> (Option<usize>, usize) {
        let (numeric, rows) = (self.numeric_columns(), &self.rows);
        let wanted = numeric.iter().filter(|&&numeric| numeric).count();
        let is_data = |row: &Row| {
            let cells =
                row.cells.iter().zip(&numeric).filter(|(cell, numeric)| **numeric && !is_missing(cell));
            row.cells.len() >= self.width
                && cells.clone().all(|(cell, _)| is_number(cell))
                && 2 * cells.count() > wanted
        };
        let first = rows.iter().position(is_data).unwrap_or(rows.len());
        // Titles and notes above the header fill fewer cells than it does.
        let can_head =
            |&at: &usize| rows[at].cells.len() + 1 >= self.width && 2 * rows[at].filled() >= self.width;
        let fullest = (0..first).rev().filter(can_head).max_by_key(|&at| rows[at].filled().min(self.width));
        let header = if self.width == 1 && wanted == 1 { first.checked_sub(1) } else { fullest };
        let named_by_numbers = rows.get(first).is_some_and(|row| {
            let numbers: Vec<_> = row.cells.iter().filter_map(|cell| cell.parse::<usize>().ok()).collect();
            let counts_up = numbers.len() >= wanted.max(3) - 1
                && numbers[0] <= 1
                && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1);
            let has_fractions =
                rows[first..].iter().flat_map(|row| &row.cells).any(|cell| cell.contains(['.', ',']));
            let titles_text = (0..self.width).any(|at| {
                !numeric[at]
                    && (names::is_id(row.cell(at)) && row.cell(at).len() != 2
                        || row.cell(at).eq_ignore_ascii_case("id")
                        || names::key(row.cell(at)) == "label")
            });
            let corner =
                row.cell(0).is_empty() && rows[first + 1..].iter().all(|row| !row.cell(0).is_empty());
            let headed = header.is_some_and(|at| rows[at].filled() + 1 >= self.width);
            !headed && (counts_up && (has_fractions || numbers.len() > 4) || titles_text || corner)
        });
        let header = if named_by_numbers { Some(first) } else { header };
        // A row under the header that has neither numbers nor names for missing ones gives the units.
        let is_units = |at: usize| {
            let is_value =
                |cell: &String| is_number(cell) || is_missing(cell) && cell.contains(char::is_alphabetic);
            wanted > 1
                && at < first
                && first < rows.len()
                && rows[at].cells.iter().zip(&numeric).all(|(cell, &numeric)| !numeric || !is_value(cell))
                && (rows[at].cells.iter().zip(&numeric)).any(|(cell, &numeric)| numeric && !cell.is_empty())
        };
        (header, header.map_or(first, |header| header + 1 + usize::from(is_units(header + 1))))
    }
}

impl Layout {
    /// `head` ends with a whole line. An error is the end of a sentence about the file.
    pub fn of(head: &[u8]) -> Result<Self, String> {
        if head.iter().take(4096).any(|&byte| byte < 9) {
            return Err("it is neither text nor any format that Lowland reads.".to_owned());
        }
        let samples = [b' ', b'|', b',', b';', b'\t'].map(|delimiter| Sample::new(head, delimiter));
        let best = samples
            .into_iter()
            .max_by_key(|sample| (sample.merit() > 0 && sample.delimiter != b' ', sample.merit()));
        let sample = best.expect("there are samples");
        if sample.rows.is_empty() {
            return Err("the file is blank.".to_owned());
        }
        let (header, first) = sample.find_header();
        let (delimiter, rows) = (sample.delimiter, &sample.rows[first.min(sample.rows.len())..]);
        let start = rows.first().ok_or("it has no rows of data.")?.offset;
        let header = header.map_or(Vec::new(), |at| sample.rows[at].cells.clone());
        if header.iter().any(|name| name.contains('\u{fffd}')) {
            return Err(super::NOT_UTF8.to_owned());
        }
        let mut titles: Vec<_> = header.iter().map(|name| name.trim_start_matches("# ").to_owned()).collect();
        if delimiter == b' ' && titles.first().is_some_and(|title| title == "#") {
            titles.remove(0);
        }
        // R leaves out the header's cell above the row names. A separator that ends each row looks much the same.
        if !titles.is_empty()
            && titles.len() + 1 == sample.width
            && rows.iter().any(|row| !row.cell(sample.width - 1).is_empty())
        {
            titles.insert(0, String::new());
        }
        let rows: Vec<_> = rows.iter().filter(|row| row.cells != header).collect();
        let decimal = Decimal::of(rows.iter().flat_map(|row| &row.cells).map(String::as_str), delimiter).map_err(|cell| {
            format!("\"{cell}\" could have a decimal comma or a comma between thousands. Save it with decimal points and no separator of thousands.")
        })?;

        let mut seen_any = false;
        let named_width = titles.iter().rposition(|title| !title.is_empty()).map_or(0, |last| last + 1);
        let numeric = sample.numeric_columns();
        let fields = (0..sample.width.max(named_width)).map(|at| {
            let title = titles.get(at).map_or("", String::as_str);
            let cells = rows.iter().map(|row| row.cell(at));
            let (blank, all_numbers) = (
                cells.clone().all(is_missing),
                cells.clone().all(|cell| is_missing(cell) || is_number(cell)),
            );
            if blank && title.is_empty() && !titles.is_empty()
                || blank && titles.is_empty() && at + 1 == sample.width
            {
                return Field { name: String::new(), numeric: None, text: false };
            }
            let is_index = !std::mem::replace(&mut seen_any, true) && title.is_empty() && !titles.is_empty();
            let name = match title {
                "" if is_index => "index".to_owned(),
                "" => format!("column {}", at + 1),
                _ => title.to_owned(),
            };
            let names_rows = names::is_id(&name) || names::is_label(&name);
            let is_numeric = if names_rows {
                all_numbers && !blank
            } else {
                blank || all_numbers || numeric.get(at) == Some(&true)
            };
            let origin = || origin_of(cells.filter_map(|cell| decimal.parse(cell.as_bytes())));
            Field { name, numeric: is_numeric.then(origin), text: names_rows || !is_numeric }
        });
        let mut fields: Vec<_> = fields.collect();
        names::make_unique(fields.iter_mut().map(|field| &mut field.name).filter(|name| !name.is_empty()));
        Ok(Self { delimiter, decimal, fields, header, start })
    }
}
