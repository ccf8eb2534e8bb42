//! Named regions of a map. They are saved with its model, so they also count the rows of a new sample.

use serde::{Deserialize, Serialize};

use crate::io::Labels;
use crate::methods::UNLABELLED;
use crate::plane::{self, Point};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Population {
    pub name: String,
    pub outline: Vec<Point>,
}

/// Where outlines overlap, the later one wins.
pub fn assign(populations: &[Population], points: &[Point]) -> Labels {
    let regions: Vec<_> = populations.iter().map(|population| plane::region(&population.outline)).collect();
    let code = |&point: &Point| {
        regions.iter().rposition(|contains| contains(point)).map_or(UNLABELLED, |at| at as u32)
    };
    Labels {
        title: "Population".to_owned(),
        names: populations.iter().map(|population| population.name.clone()).collect(),
        codes: points.iter().map(code).collect(),
    }
}

/// A convex outline around each group.
pub fn around(groups: &Labels, points: &[Point]) -> Vec<Population> {
    let mut members = vec![Vec::new(); groups.names.len()];
    for (&code, &point) in groups.codes.iter().zip(points).filter(|&(&code, _)| code != UNLABELLED) {
        members[code as usize].push(point);
    }
    let outlined = groups.names.iter().zip(members).filter(|(_, members)| !members.is_empty());
    outlined.map(|(name, members)| Population { name: name.clone(), outline: outline(&members) }).collect()
}

/// A regular polygon's sides, each pushed in until it nearly touches. A convex hull would have training rows for
/// corners, and a model must not hold those.
fn outline(points: &[Point]) -> Vec<Point> {
    const SIDES: usize = 24;
    let [left, bottom, right, top] = plane::bounds(points);
    let margin = 0.02 * (right - left).max(top - bottom) + 1e-6;
    let side = |at: usize| {
        let (sine, cosine) = (std::f32::consts::TAU * at as f32 / SIDES as f32).sin_cos();
        (cosine, sine, points.iter().map(|[x, y]| cosine * x + sine * y).fold(f32::MIN, f32::max) + margin)
    };
    let sides: Vec<_> = (0..=SIDES).map(side).collect();
    let corner = |pair: &[(f32, f32, f32)]| {
        let ((a, b, c), (d, e, f)) = (pair[0], pair[1]);
        [(c * e - b * f) / (a * e - b * d), (a * f - c * d) / (a * e - b * d)]
    };
    sides.windows(2).map(corner).collect()
}
