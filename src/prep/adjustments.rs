//! Changes to a recipe that can be said in a word, as the command line's options do.

use serde::{Deserialize, Serialize};

use super::{Compensation, Recipe, Transform};
use crate::io::names;
use crate::{Error, Result};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(clap::Args), command(next_help_heading = "Preparation"))]
#[serde(default)]
pub struct Adjustments {
    /// The matrix or sheet to read, such as X_pca in an h5ad file
    #[cfg_attr(not(target_arch = "wasm32"), arg(long))]
    pub layer: Option<String>,
    /// Embed only these columns or markers
    #[cfg_attr(not(target_arch = "wasm32"), arg(long, value_delimiter = ','))]
    pub columns: Vec<String>,
    /// Leave out these columns or markers
    #[cfg_attr(not(target_arch = "wasm32"), arg(long, value_delimiter = ','))]
    pub exclude: Vec<String>,
    /// [CHANNEL=]linear, arcsinh:COFACTOR, logicle:T[,W[,M[,A]]] or log[:FLOOR]; may be repeated
    #[cfg_attr(not(target_arch = "wasm32"), arg(long))]
    pub transform: Vec<String>,
    /// Do not compensate
    #[cfg_attr(not(target_arch = "wasm32"), arg(long))]
    pub no_compensation: bool,
    /// Whether to scale each column to unit variance
    #[cfg_attr(not(target_arch = "wasm32"), arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true"))]
    pub standardise: Option<bool>,
    /// Keep only the rows inside this gate of the workspace or recipe
    #[cfg_attr(not(target_arch = "wasm32"), arg(long))]
    pub gate: Option<String>,
    /// Learn from at most this many rows, then place them all [default: 100000]
    #[cfg_attr(not(target_arch = "wasm32"), arg(long))]
    pub fit_rows: Option<usize>,
    /// Learn from the same number of rows of each file, not the same share
    #[cfg_attr(not(target_arch = "wasm32"), arg(long))]
    pub equally: bool,
    /// The seed for choosing those rows
    #[cfg_attr(not(target_arch = "wasm32"), arg(long))]
    pub sample_seed: Option<u32>,
    /// A column that holds labels, and so is not embedded.
    #[cfg_attr(not(target_arch = "wasm32"), arg(skip))]
    pub label_column: Option<String>,
}

impl Adjustments {
    pub fn apply(&self, recipe: &mut Recipe) -> Result<()> {
        let find = |recipe: &Recipe, name: &str| {
            let missing = || {
                Error::input(format!(
                    "There is no column \"{name}\". The columns are: {}.",
                    names::list(&recipe.titles())
                ))
            };
            recipe.find(name).ok_or_else(missing)
        };
        recipe.channels.iter_mut().for_each(|channel| channel.embed &= self.columns.is_empty());
        let label = self.label_column.iter().filter(|name| recipe.find(name).is_some()).collect::<Vec<_>>();
        for (name, embed) in self
            .columns
            .iter()
            .map(|name| (name, true))
            .chain(self.exclude.iter().chain(label).map(|name| (name, false)))
        {
            let at = find(recipe, name)?;
            recipe.channels[at].embed = embed;
        }
        for text in &self.transform {
            let (name, form) =
                text.rsplit_once('=').map_or((None, &**text), |(name, form)| (Some(name), form));
            let (transform, only) = (parse(form)?, name.map(|name| find(recipe, name)).transpose()?);
            for (at, channel) in recipe.channels.iter_mut().enumerate() {
                if only.map_or(channel.embed, |only| only == at) {
                    (channel.transform, channel.origin) =
                        (transform, if transform == Transform::Linear { channel.origin } else { 0.0 });
                }
            }
        }
        if self.no_compensation {
            recipe.compensation = Compensation::None;
        }
        // Columns that were chosen a transform are on one scale.
        recipe.standardise = self.standardise.unwrap_or(recipe.standardise && self.transform.is_empty());
        recipe.filter = self.gate.clone().or(recipe.filter.take());
        recipe.sampling.rows = self.fit_rows.unwrap_or(recipe.sampling.rows);
        recipe.sampling.equally |= self.equally;
        recipe.sampling.seed = self.sample_seed.unwrap_or(recipe.sampling.seed);
        Ok(())
    }
}

fn parse(form: &str) -> Result<Transform> {
    let (kind, numbers) = form.split_once(':').unwrap_or((form, ""));
    let numbers: Option<Vec<f64>> =
        numbers.split_terminator(',').map(|number| number.trim().parse().ok()).collect();
    match (kind, numbers.as_deref()) {
        ("linear", Some([])) => Ok(Transform::Linear),
        ("arcsinh", Some(&[cofactor])) => Ok(Transform::Arcsinh { cofactor }),
        ("log", Some(floor @ ([] | [_]))) => Ok(Transform::Log { floor: *floor.first().unwrap_or(&1.0) }),
        ("logicle", Some(given)) if given.len() <= 4 => {
            let mut all = [262_144.0, 0.5, 4.5, 0.0];
            all[..given.len()].copy_from_slice(given);
            Ok(Transform::Logicle { t: all[0], w: all[1], m: all[2], a: all[3] })
        }
        _ => Err(Error::input(format!(
            "\"{form}\" is not a transform. Use linear, arcsinh:5, logicle:262144,0.5,4.5,0 or log."
        ))),
    }
}
