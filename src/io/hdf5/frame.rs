//! AnnData's `obs` and `var`: a group with a member for each column or, before version 0.7, one compound array.

use hdf5_pure::{DType, Datatype, DatatypeByteOrder, Group};

use super::{Reading, members, misfit};
use crate::io::Labels;
use crate::io::packed::{Number, Scalar};
use crate::job::{self, Job};
use crate::methods::UNLABELLED;

/// A column of whole numbers with more values than this is a measurement, not a label.
const MOST_NUMBERED_GROUPS: usize = 100;

/// Texts between two checkpoints.
const PART_TEXTS: usize = 8192;

pub(super) enum Series {
    Texts(Vec<String>),
    Numbers(Vec<f64>),
}

impl Series {
    async fn read(values: &hdf5_pure::Dataset, job: Job<'_>) -> Reading<Self> {
        Ok(match values.dtype()? {
            DType::String | DType::VariableLengthString => Self::Texts(texts(values, job).await?),
            DType::Enum(_) => Self::Numbers(values.read_raw()?.iter().map(|&flag| flag.into()).collect()),
            _ => Self::Numbers(values.read_f64()?),
        })
    }

    fn into_texts(self) -> Vec<String> {
        match self {
            Self::Texts(texts) => texts,
            Self::Numbers(numbers) => numbers.iter().map(f64::to_string).collect(),
        }
    }
}

pub(super) async fn texts(values: &hdf5_pure::Dataset, job: Job<'_>) -> Reading<Vec<String>> {
    let mut texts = Vec::new();
    for part in job::parts(values.shape()?.first().map_or(0, |&rows| rows as usize), PART_TEXTS) {
        texts.extend(values.read_string_rows(part.start as u64, part.len() as u64)?);
        job.checkpoint(0, 1).await?;
    }
    Ok(texts)
}

pub(super) struct Frame {
    pub index: Vec<String>,
    pub labels: Vec<Labels>,
}

impl Frame {
    pub async fn read(root: &Group, path: &str, job: Job<'_>) -> Reading<Self> {
        let (mut columns, mut index_name) = (Vec::new(), "index".to_owned());
        if let Ok(group) = root.group(path) {
            index_name =
                group.attrs()?.get("_index").and_then(|name| name.as_str()).unwrap_or("_index").to_owned();
            for name in members(&group) {
                // Categorical and nullable columns are groups. Other kinds of column do not concern a map.
                let places = [format!("{name}/codes"), format!("{name}/values"), name.clone()];
                if let Some(values) = places.iter().find_map(|place| group.dataset(place).ok()) {
                    columns.extend(Series::read(&values, job).await.ok().map(|series| (name, series)));
                    job.checkpoint(0, 1).await?;
                }
            }
        } else {
            columns = compound(&root.dataset(path)?)?;
        }
        let index = columns.iter().position(|(name, _)| *name == index_name).ok_or(misfit(path))?;
        let index = columns.remove(index).1.into_texts();
        let mut labels = Vec::new();
        for (title, series) in columns {
            let places = [
                format!("{path}/{title}/categories"),
                format!("{path}/__categories/{title}"),
                format!("uns/{title}_categories"),
            ];
            let nullable = [format!("{}/values", places[0])];
            match (series, places.iter().chain(&nullable).find_map(|place| root.dataset(place).ok())) {
                (Series::Numbers(codes), Some(names)) => {
                    let names = Series::read(&names, job).await?.into_texts();
                    let code = |&code: &f64| {
                        if (0.0..names.len() as f64).contains(&code) { code as u32 } else { UNLABELLED }
                    };
                    labels.push(Labels { title, codes: codes.iter().map(code).collect(), names });
                }
                (Series::Numbers(numbers), None) if numbers.iter().all(|number| number.fract() == 0.0) => {
                    let groups = Labels::from_numbers(&title, &numbers);
                    labels.extend(
                        (groups.names.len() <= MOST_NUMBERED_GROUPS.min(numbers.len() / 4)).then_some(groups),
                    );
                }
                (Series::Texts(texts), _) => labels.push(Labels::from_texts(&title, texts)),
                _ => {}
            }
        }
        labels.retain(|labels| labels.codes.len() == index.len());
        Ok(Self { index, labels })
    }
}

/// The fields of a compound array that hold text, a number or an array of numbers.
pub(super) fn compound(array: &hdf5_pure::Dataset) -> Reading<Vec<(String, Series)>> {
    let Datatype::Compound { size, members, .. } = array.datatype()? else { return Err(misfit("a table")) };
    let (bytes, mut fields) = (array.read_raw()?, Vec::new());
    for member in members {
        let (start, len) = (member.byte_offset as usize, member.datatype.type_size() as usize);
        if len == 0 || start + len > size as usize {
            return Err(misfit("a table"));
        }
        let cells = bytes.chunks_exact(size as usize).map(|record| &record[start..start + len]);
        if let Datatype::String { .. } = member.datatype {
            let texts = cells.map(|cell| String::from_utf8_lossy(cell).trim_end_matches('\0').to_owned());
            fields.push((member.name, Series::Texts(texts.collect())));
        } else if let Some(scalar) = scalar(&member.datatype) {
            let numbers =
                cells.flat_map(|cell| cell.chunks_exact(scalar.bytes)).map(|bytes| scalar.decode(bytes));
            fields.push((member.name, Series::Numbers(numbers.collect())));
        }
    }
    Ok(fields)
}

fn scalar(datatype: &Datatype) -> Option<Scalar> {
    let (number, order) = match datatype {
        Datatype::Array { base_type, .. } => return scalar(base_type),
        Datatype::FixedPoint(whole) => {
            (if whole.layout().signed() { Number::Signed } else { Number::Unsigned }, whole.byte_order())
        }
        Datatype::FloatingPoint(float) => (Number::Float, float.byte_order()),
        _ => return None,
    };
    let bytes = datatype.type_size() as usize;
    (bytes <= 8).then_some(Scalar { number, bytes, big_endian: order == DatatypeByteOrder::BigEndian })
}
