//! A saved model: one safetensors file, with the recipe and the settings in its metadata.

pub mod onnx;

use std::collections::HashMap;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use crate::analysis::populations::Population;
use crate::io::Source;
use crate::methods::{Mapper, Settings};
use crate::prep::Recipe;
use crate::{Error, Matrix, Result, Tensors};

const FORMAT_VERSION: u32 = 1;
const METADATA_KEY: &str = "lowland";

#[derive(Debug)]
pub struct Model {
    pub about: About,
    pub mapper: Mapper,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct About {
    pub recipe: Recipe,
    pub settings: Settings,
    pub used_labels: bool,
    /// Left, bottom, right and top, a little outside the fitted map. Exports of all samples share this scale.
    pub frame: [f32; 4],
    /// How the map was made, as a paragraph for a paper.
    pub methods: String,
}

#[derive(Serialize, Deserialize)]
struct Metadata {
    format_version: u32,
    #[serde(flatten)]
    about: About,
    populations: Vec<Population>,
}

impl Model {
    pub fn to_bytes(&self, populations: &[Population]) -> Vec<u8> {
        let metadata = Metadata {
            format_version: FORMAT_VERSION,
            about: self.about.clone(),
            populations: populations.to_vec(),
        };
        let metadata = HashMap::from([(
            METADATA_KEY.to_owned(),
            serde_json::to_string(&metadata).expect("metadata is plain data"),
        )]);
        let tensors = self.mapper.to_tensors();
        let views = tensors.iter().map(|(name, Matrix { rows, columns, values })| {
            (
                name,
                TensorView::new(Dtype::F32, vec![*rows, *columns], bytemuck::cast_slice(values))
                    .expect("the shape fits"),
            )
        });
        safetensors::serialize(views, Some(metadata)).expect("the tensors are well formed")
    }

    pub fn read(source: &Source) -> Result<(Self, Vec<Population>)> {
        Self::parse(&source.read_all()?).map_err(|error| source.error(error))
    }

    fn parse(bytes: &[u8]) -> Result<(Self, Vec<Population>)> {
        let damaged = |cause: &dyn std::fmt::Display| {
            Error::input(format!("it is not a Lowland model, or it is truncated or damaged ({cause})."))
        };
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(|error| damaged(&error))?;
        let text =
            header.metadata().as_ref().and_then(|all| all.get(METADATA_KEY)).ok_or(damaged(&"no recipe"))?;
        let metadata: serde_json::Value = serde_json::from_str(text).map_err(|error| damaged(&error))?;
        if let Some(version) =
            metadata["format_version"].as_u64().filter(|&version| version > FORMAT_VERSION.into())
        {
            return Err(Error::input(format!(
                "it is a model of format version {version}, from a newer Lowland. Update Lowland to open it."
            )));
        }
        let Metadata { about, populations, .. } =
            serde_json::from_value(metadata).map_err(|error| damaged(&error))?;
        let mut tensors = Tensors::new();
        for (name, view) in SafeTensors::deserialize(bytes).map_err(|error| damaged(&error))?.iter() {
            let (&[rows, columns], Dtype::F32) = (view.shape(), view.dtype()) else {
                return Err(damaged(&name));
            };
            let tensor = Matrix::new(rows, columns, bytemuck::pod_collect_to_vec(view.data()));
            if !tensor.is_finite() {
                return Err(damaged(&name));
            }
            tensors.insert(name.to_owned(), tensor);
        }
        let mapper = Mapper::from_tensors(tensors)?;
        about.recipe.check()?;
        if about.recipe.embedded().len() != mapper.basis.inputs() {
            return Err(Error::damaged_model("recipe"));
        }
        Ok((Self { about, mapper }, populations))
    }
}
