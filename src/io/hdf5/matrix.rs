//! A matrix in HDF5, which stays in its file unless it is stored by columns.

use std::ops::Range;

use hdf5_pure::Group;

use super::{Fault, Reading, misfit};
use crate::io::dataset::Rows;
use crate::io::{Column, Dataset, Kind, Source, Sparse};
use crate::job::{self, Job};
use crate::{Matrix, Result};

/// Values of a CSC matrix, its zeros included, that are read together.
const PART_VALUES: usize = 1 << 23;

pub(super) async fn open(
    source: &Source,
    root: &Group,
    path: &str,
    kind: Kind,
    rows: usize,
    columns: Vec<Column>,
    job: Job<'_>,
) -> Reading<Dataset> {
    let width = columns.len();
    let Ok(group) = root.group(path) else {
        let values = root.dataset(path)?;
        if values.shape()? != [rows as u64, width as u64] {
            return Err(misfit(path));
        }
        return Ok(Dataset::new(
            source,
            kind,
            rows,
            columns,
            Dense { source: source.clone(), values, width },
        ));
    };
    let attributes = group.attrs()?;
    let encoding =
        ["encoding-type", "h5sparse_format"].iter().find_map(|&name| attributes.get(name)?.as_str());
    match encoding.and_then(|encoding| encoding.get(..3)) {
        Some("csr") => {
            Ok(Dataset::new(source, kind, rows, columns, Compressed::open(source, &group, rows, width)?))
        }
        Some("csc") => {
            let by_column = Compressed::open(source, &group, width, rows)?;
            let entries = |part: Range<usize>, entry: &mut dyn FnMut(usize, u32, f32)| {
                let read = by_column.sparse(part.clone())?;
                for (at, column) in part.enumerate() {
                    read.row(at).for_each(|(row, value)| entry(row, column as u32, value));
                }
                Ok(())
            };
            let parts = job::parts(width, PART_VALUES / rows.max(1));
            let values = Sparse::from_entries([rows, width], parts, entries, job).await?;
            Ok(Dataset::new(source, kind, rows, columns, values))
        }
        _ => Err(Fault(format!("its {path} is neither dense, CSR nor CSC."))),
    }
}

struct Dense {
    source: Source,
    values: hdf5_pure::Dataset,
    width: usize,
}

impl Rows for Dense {
    fn stays_in_file(&self) -> bool {
        true
    }

    fn dense(&self, rows: Range<usize>) -> Result<Matrix> {
        let values = self.values.read_f32_rows(rows.start as u64, rows.len() as u64);
        Ok(Matrix::new(
            rows.len(),
            self.width,
            values.map_err(|error| self.source.error(Fault::from(error).0))?,
        ))
    }
}

pub(super) struct Compressed {
    source: Source,
    width: usize,
    starts: Vec<u64>,
    indices: hdf5_pure::Dataset,
    values: hdf5_pure::Dataset,
}

impl Compressed {
    pub fn open(source: &Source, group: &Group, rows: usize, width: usize) -> Reading<Self> {
        let (starts, indices, values) =
            (group.dataset("indptr")?, group.dataset("indices")?, group.dataset("data")?);
        if starts.shape()? != [rows as u64 + 1] {
            return Err(misfit("the sparse matrix"));
        }
        let starts = starts.read_u64()?;
        if !starts.is_sorted()
            || values.shape()? != [starts[rows]]
            || starts[rows] > rows as u64 * width as u64
        {
            return Err(misfit("the sparse matrix"));
        }
        Ok(Self { source: source.clone(), width, starts, indices, values })
    }

    fn read(&self, rows: Range<usize>) -> Reading<Sparse> {
        let (first, count) = (self.starts[rows.start], self.starts[rows.end] - self.starts[rows.start]);
        let starts =
            self.starts[rows.start..=rows.end].iter().map(|start| (start - first) as usize).collect();
        let (indices, values) =
            (self.indices.read_u32_rows(first, count)?, self.values.read_f32_rows(first, count)?);
        Sparse::checked(self.width, starts, indices, values).ok_or(misfit("the sparse matrix"))
    }
}

impl Rows for Compressed {
    fn stays_in_file(&self) -> bool {
        true
    }

    fn dense(&self, rows: Range<usize>) -> Result<Matrix> {
        self.sparse(rows.clone())?.dense(0..rows.len())
    }

    fn sparse(&self, rows: Range<usize>) -> Result<Sparse> {
        self.read(rows).map_err(|Fault(cause)| self.source.error(cause))
    }
}
