//! From a value in each row to a colour.

use serde::{Deserialize, Serialize};

use super::{Rgb, Theme};
use crate::io::Labels;
use crate::{Bulk, statistics};

/// Something that each row has.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Values {
    /// `low` and `high` are the 1% and 99% quantiles. A missing value is NaN.
    Numbers { values: Bulk<f32>, low: f32, high: f32 },
    /// A code past the names is a row without a label. `sizes` ends with the number of those.
    Categories { names: Vec<String>, sizes: Vec<usize>, codes: Bulk<u32> },
}

impl Values {
    pub fn numbers(values: Vec<f32>) -> Self {
        let [low, high] =
            statistics::quantiles(&values, [0.01, 0.99]).map(|end| if end.is_nan() { 0.0 } else { end });
        // A rare gene is zero in more than 99% of the cells.
        let high = if high > low {
            high
        } else {
            values.iter().copied().filter(|value| value.is_finite()).fold(low, f32::max)
        };
        Self::Numbers { values: Bulk(values), low, high }
    }

    pub fn categories(Labels { names, codes, .. }: Labels) -> Self {
        let mut sizes = vec![0; names.len() + 1];
        codes.iter().for_each(|&code| sizes[(code as usize).min(names.len())] += 1);
        Self::Categories { names, sizes, codes: Bulk(codes) }
    }
}

/// Shades below this index the ramp or the categories' colours.
const COLOURS: u8 = 240;
const MISSING: u8 = COLOURS;
/// Drawn pale, and behind the others.
pub(super) const FADED: u8 = COLOURS + 1;

/// A shade for each row, and the colour of each shade.
pub struct Shading {
    pub(super) shades: Vec<u8>,
    pub(super) palette: Vec<Rgb>,
}

impl Shading {
    /// If `only` lists any categories, the others fade.
    pub fn new(values: Option<&Values>, only: &[u32], theme: Theme) -> Self {
        let colour = |shade: u8| match values {
            Some(Values::Numbers { .. }) => theme.ramp(f32::from(shade) / f32::from(COLOURS - 1)),
            _ => theme.category(shade.into()),
        };
        let shades = match values {
            None => Vec::new(),
            Some(Values::Numbers { values, low, high }) => {
                let shade = |value: f32| {
                    (((value - low) / (high - low).max(1e-30)).clamp(0.0, 1.0) * f32::from(COLOURS - 1)) as u8
                };
                values.iter().map(|&value| if value.is_nan() { FADED } else { shade(value) }).collect()
            }
            Some(Values::Categories { names, codes, .. }) => {
                let shade = |code: u32| match code as usize == names.len() {
                    _ if !only.is_empty() && !only.contains(&code) => FADED,
                    true => MISSING,
                    false => (code % u32::from(COLOURS)) as u8,
                };
                let by_code: Vec<_> = (0..=names.len() as u32).map(shade).collect();
                codes.iter().map(|&code| by_code[(code as usize).min(names.len())]).collect()
            }
        };
        Self { shades, palette: (0..COLOURS).map(colour).chain([theme.missing(), theme.line()]).collect() }
    }
}
