//! Everything that is done to files before a method sees them. It can be saved and replayed.

use serde::{Deserialize, Serialize};

use super::{Gate, Transform};
use crate::io::fcs::Spillover;
use crate::io::{ImageShape, Source};
use crate::{Error, Matrix, Result};

const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Recipe {
    pub channels: Vec<Channel>,
    pub compensation: Compensation,
    /// Parents come before their children.
    pub gates: Vec<Gate>,
    /// The gate whose rows are kept.
    pub filter: Option<String>,
    /// Set if the values are counts to be normalised.
    pub counts: Option<Counts>,
    /// Whether each embedded channel is scaled to unit variance.
    pub standardise: bool,
    pub sampling: Sampling,
    /// The matrix or sheet to read, in a file that has several.
    pub layer: Option<String>,
    /// Set if the channels are the pixels of a picture.
    pub image: Option<ImageShape>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Channel {
    pub name: String,
    pub marker: Option<String>,
    pub embed: bool,
    pub transform: Transform,
    /// Measured on the rows of a fit, and frozen in its model. The mean also stands in for a missing value.
    pub mean: f64,
    pub deviation: f64,
    /// Taken from the values, if they lie too far from zero for `f32`.
    pub origin: f64,
}

impl Channel {
    /// The name that the user knows it by.
    pub fn title(&self) -> &str {
        self.marker.as_deref().unwrap_or(&self.name)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Compensation {
    #[default]
    None,
    /// Each file's own spillover matrix, if it has one.
    File,
    Matrix(Spillover),
}

/// Each cell's counts are scaled to one total, and then ln(1 + x) is taken.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub total: f32,
    /// Cells with fewer genes are left out.
    pub fewest_genes: usize,
}

/// Which rows a fit learns from. All rows are placed afterwards.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sampling {
    pub rows: usize,
    /// The same number from each file, not the same share.
    pub equally: bool,
    pub seed: u32,
}

impl Sampling {
    pub const MOST_ROWS: usize = 1_000_000;
}

impl Default for Sampling {
    fn default() -> Self {
        Self { rows: 100_000, equally: false, seed: 0 }
    }
}

#[derive(Serialize, Deserialize)]
struct Saved<T> {
    lowland_recipe: u32,
    #[serde(flatten)]
    recipe: T,
}

impl Recipe {
    pub fn embedded(&self) -> Vec<&Channel> {
        self.channels.iter().filter(|channel| channel.embed).collect()
    }

    /// The channels' titles, with the detector's name added where two would be the same.
    pub fn titles(&self) -> Vec<String> {
        let mut uses = std::collections::HashMap::<&str, usize>::new();
        self.channels.iter().for_each(|channel| *uses.entry(channel.title()).or_default() += 1);
        let title = |channel: &Channel| match &channel.marker {
            Some(marker) if uses[&**marker] > 1 => format!("{marker} ({})", channel.name),
            _ => channel.title().to_owned(),
        };
        self.channels.iter().map(title).collect()
    }

    pub fn embedded_titles(&self) -> Vec<String> {
        self.titles()
            .into_iter()
            .zip(&self.channels)
            .filter(|(_, channel)| channel.embed)
            .map(|(title, _)| title)
            .collect()
    }

    /// The channel of this title, marker or name.
    pub fn find(&self, name: &str) -> Option<usize> {
        let (channels, key) = (&self.channels, crate::io::names::key(name));
        let loosely = |channel: &Channel| {
            [channel.title(), &channel.name].iter().any(|own| crate::io::names::key(own) == key)
        };
        let titled = self.titles().iter().position(|title| title == name);
        titled
            .or(channels.iter().position(|channel| channel.name == name))
            .or_else(|| channels.iter().position(loosely))
    }

    /// What an embedded channel is multiplied by after its transform, and what is taken from it first.
    pub fn scaling(&self, channel: &Channel) -> (f64, f64) {
        match self.standardise {
            true => (if channel.deviation > 0.0 { channel.deviation.recip() } else { 1.0 }, channel.mean),
            false => (1.0, 0.0),
        }
    }

    /// Fills in missing values and standardises. Returns how many were missing.
    pub fn finish(&self, values: &mut Matrix) -> usize {
        if !self.standardise && values.is_finite() {
            return 0;
        }
        let steps: Vec<_> =
            self.embedded().iter().map(|channel| (channel.mean, self.scaling(channel))).collect();
        let mut missing = 0;
        for (value, &(mean, (factor, centre))) in values.values.iter_mut().zip(steps.iter().cycle()) {
            missing += usize::from(!value.is_finite());
            *value = ((if value.is_finite() { f64::from(*value) } else { mean } - centre) * factor)
                .clamp(-1e37, 1e37) as f32;
        }
        missing
    }

    pub fn check(&self) -> Result<()> {
        if !(3..=Sampling::MOST_ROWS).contains(&self.sampling.rows) {
            return Err(Error::input(format!("A fit can learn from 3 to {} rows.", Sampling::MOST_ROWS)));
        }
        if self.image.is_some_and(|image| image.width.checked_mul(image.height) != Some(self.channels.len()))
        {
            return Err(Error::input("The picture's size does not fit the number of columns."));
        }
        self.channels.iter().try_for_each(|channel| channel.transform.check(channel.title()))?;
        super::gates::check(&self.gates, self.filter.as_deref())
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(&Saved { lowland_recipe: FORMAT_VERSION, recipe: self })
            .expect("a recipe is plain data")
    }

    pub fn read(source: &Source) -> Result<Self> {
        let (text, invalid) =
            (source.read_text()?, |error| source.error(format!("it is not a Lowland recipe ({error}).")));
        let version =
            serde_json::from_str::<Saved<serde::de::IgnoredAny>>(&text).map_err(invalid)?.lowland_recipe;
        if version > FORMAT_VERSION {
            return Err(source.error(format!(
                "it is a recipe of version {version}, from a newer Lowland. Update Lowland."
            )));
        }
        serde_json::from_str(&text).map_err(invalid)
    }
}
