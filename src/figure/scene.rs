//! Draws a map's points into pixels.
//!
//! The points are shuffled once. So no group hides another, and any first part is a fair sample to draw while the
//! view moves.

use serde::{Deserialize, Serialize};

use super::colouring::FADED;
use super::{Shading, Theme, Values};
use crate::plane::{self, Point};
use crate::random::Random;
use crate::statistics;

/// Density is counted in cells of this many pixels a side.
const CELL: usize = 2;

/// A window on a map, `width` by `height` pixels.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub width: usize,
    pub height: usize,
    pub centre: Point,
    /// Pixels to a unit along each axis.
    pub scale: Point,
    pub radius: f32,
    pub density: bool,
    pub theme: Theme,
}

impl View {
    #[inline(always)]
    pub fn to_pixel(self, [x, y]: Point) -> Point {
        [
            (x - self.centre[0]) * self.scale[0] + self.width as f32 / 2.0,
            (self.centre[1] - y) * self.scale[1] + self.height as f32 / 2.0,
        ]
    }
}

pub struct Scene {
    points: Vec<Point>,
    rows: Vec<u32>,
}

impl Scene {
    /// `rows` numbers the points, unless they are all the rows.
    pub fn new(mut points: Vec<Point>, rows: Option<Vec<u32>>) -> Self {
        let mut rows = rows.unwrap_or_else(|| (0..points.len() as u32).collect());
        Random::new(0, "drawing").shuffle(&mut points);
        Random::new(0, "drawing").shuffle(&mut rows);
        Self { points, rows }
    }

    /// Left, bottom, right and top of all points, except a few that lie very far out.
    pub fn frame(&self) -> [f32; 4] {
        let [[left, right], [bottom, top]] = [0, 1].map(|axis| {
            let values: Vec<_> = self.points.iter().take(100_000).map(|point| point[axis]).collect();
            let [least, low, high, most] = statistics::quantiles(&values, [0.0, 0.0008, 0.9992, 1.0]);
            let ends = [least.max(low - 0.08 * (high - low)), most.min(high + 0.08 * (high - low))];
            if ends[1] > ends[0] { ends } else { [ends[0].max(-1e30) - 1.0, ends[0].max(-1e30) + 1.0] }
        });
        [left, bottom, right, top]
    }

    /// A radius at which the points neither vanish nor merge, in pixels of a square picture of this side.
    pub fn radius(&self, side: f32) -> f32 {
        (side / 36.0 / (self.points.len() as f32).powf(0.285)).min(side / 130.0)
    }

    /// The row and the place of the point nearest to a pixel, within `reach` pixels.
    pub fn pick(&self, view: View, [x, y]: Point, reach: f32) -> Option<(u32, Point)> {
        let squares = self
            .points
            .iter()
            .map(|&point| view.to_pixel(point))
            .map(|[at_x, at_y]| (at_x - x).powi(2) + (at_y - y).powi(2));
        let near = squares.zip(0..).filter(|&(square, _)| square <= reach * reach);
        near.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, at): (_, usize)| (self.rows[at], self.points[at]))
    }

    /// A place for each category's name, and the distance within which half its members lie. The place is the
    /// member nearest to their median. A scattered category has none.
    pub fn captions(&self, values: &Values) -> Vec<Option<(Point, f32)>> {
        let Values::Categories { names, codes, .. } = values else { return Vec::new() };
        let mut members = vec![Vec::new(); names.len()];
        for (&point, &row) in self.points.iter().zip(&self.rows).take(200_000) {
            let own = codes.get(row as usize).and_then(|&code| members.get_mut(code as usize));
            own.into_iter().for_each(|members| members.push(point));
        }
        let [left, bottom, right, top] = self.frame();
        let place = |members: &Vec<Point>| {
            let [x, y] = plane::middle(members.iter().copied());
            let away = |point: &Point| (point[0] - x).hypot(point[1] - y);
            let spread = statistics::quantile(&mut members.iter().map(away).collect::<Vec<_>>(), 0.5);
            members
                .iter()
                .copied()
                .min_by(|a, b| away(a).total_cmp(&away(b)))
                .filter(|_| spread < 0.17 * (right - left).max(top - bottom))
                .map(|place| (place, spread))
        };
        members.iter().map(place).collect()
    }

    /// The shades in the order of drawing.
    pub fn arrange(&self, shading: &Shading) -> Shading {
        let shades = self.rows.iter().map(|&row| *shading.shades.get(row as usize).unwrap_or(&0)).collect();
        Shading { shades, palette: shading.palette.clone() }
    }

    /// RGBA of the first `most` points, in shades from [`Self::arrange`].
    /// A `backdrop` is drawn pale behind them.
    pub fn draw(&self, view: View, shading: &Shading, most: usize, backdrop: Option<&Self>) -> Vec<u8> {
        let points = || {
            self.points
                .iter()
                .map(|&point| view.to_pixel(point))
                .zip(shading.shades.iter().copied())
                .take(most)
        };
        let mut pixels = vec![pack(view.theme.background()); view.width * view.height];
        let (stamp, palette) =
            (Stamp::new(view.radius), shading.palette.iter().map(|&colour| pack(colour)).collect::<Vec<_>>());
        for &point in backdrop.iter().flat_map(|backdrop| &backdrop.points).take(most.min(500_000)) {
            stamp.press(&mut pixels, view, view.to_pixel(point), palette[FADED as usize]);
        }
        for faded in [true, false].into_iter().filter(|&faded| faded || !view.density) {
            for (pixel, shade) in points().filter(|&(_, shade)| (shade == FADED) == faded) {
                stamp.press(&mut pixels, view, pixel, palette[shade as usize]);
            }
        }
        if view.density {
            draw_density(
                &mut pixels,
                view,
                points().filter(|&(_, shade)| shade != FADED).map(|(pixel, _)| pixel),
            );
        }
        bytemuck::cast_slice(&pixels).to_vec()
    }
}

fn pack([red, green, blue]: [u8; 3]) -> u32 {
    u32::from_le_bytes([red, green, blue, 255])
}

/// `over` covers `alpha` parts in 256. Red and blue are mixed in one multiplication.
#[inline(always)]
fn blend(under: u32, over: u32, alpha: u32) -> u32 {
    let mix = |mask: u32| (((under & mask) * (256 - alpha) + (over & mask) * alpha) >> 8) & mask;
    mix(0x00ff_00ff) | mix(0x0000_ff00) | 0xff00_0000
}

/// A smooth disc, prepared for each quarter of a pixel in x and y.
struct Stamp {
    side: usize,
    alphas: Vec<u32>,
}

impl Stamp {
    fn new(radius: f32) -> Self {
        let radius = radius.clamp(0.4, 60.0);
        let side = (2.0 * radius).ceil() as usize + 1;
        let alpha = |at: usize| {
            let (phase, pixel) = (at / (side * side), at % (side * side));
            let offset = |pixel: usize, phase: usize| {
                pixel as f32 + 1.0 - side as f32 / 2.0 - (phase as f32 + 0.5) / 4.0
            };
            let distance = offset(pixel % side, phase % 4).hypot(offset(pixel / side, phase / 4));
            ((radius + 0.5 - distance).clamp(0.0, 1.0) * 210.0) as u32
        };
        Self { side, alphas: (0..16 * side * side).map(alpha).collect() }
    }

    #[inline(always)]
    fn press(&self, pixels: &mut [u32], view: View, [x, y]: Point, colour: u32) {
        let side = self.side;
        // Shifted by a whole stamp, so that a disc that straddles the left or the top has positive coordinates.
        let (x, y) = (x + side as f32 / 2.0 + 0.5, y + side as f32 / 2.0 + 0.5);
        if !(x >= 0.0 && y >= 0.0 && x < (view.width + side) as f32 && y < (view.height + side) as f32) {
            return;
        }
        let (quarter_x, quarter_y) = ((4.0 * x) as usize, (4.0 * y) as usize);
        let (left, top) = (quarter_x / 4, quarter_y / 4);
        let alphas = &self.alphas[(quarter_y % 4 * 4 + quarter_x % 4) * side * side..];
        let columns = side.saturating_sub(left)..side.min(view.width + side - left);
        for line in side.saturating_sub(top)..side.min(view.height + side - top) {
            let start = (top + line - side) * view.width + left + columns.start - side;
            for (pixel, &alpha) in pixels[start..].iter_mut().zip(&alphas[line * side..][columns.clone()]) {
                *pixel = blend(*pixel, colour, alpha);
            }
        }
    }
}

fn draw_density(pixels: &mut [u32], view: View, points: impl Iterator<Item = Point>) {
    let (across, down) = (view.width.div_ceil(CELL), view.height.div_ceil(CELL));
    let mut counts = vec![0.0_f32; across * down];
    for [x, y] in
        points.filter(|&[x, y]| x >= 0.0 && y >= 0.0 && x < view.width as f32 && y < view.height as f32)
    {
        counts[y as usize / CELL * across + x as usize / CELL] += 1.0;
    }
    // Three box blurs each way are nearly a Gaussian. Each pass also transposes.
    let reach = (1.5 * view.radius / CELL as f32).clamp(1.0, 12.0).round() as usize;
    for (width, height) in [(across, down), (down, across)].repeat(3) {
        let mut blurred = vec![0.0; counts.len()];
        for (y, line) in counts.chunks_exact(width).enumerate() {
            let mut sum: f32 = line.iter().take(reach).sum();
            for x in 0..width {
                sum +=
                    line.get(x + reach).unwrap_or(&0.0) - line.get(x.wrapping_sub(reach + 1)).unwrap_or(&0.0);
                blurred[x * height + y] = sum.max(0.0) / (2 * reach + 1) as f32;
            }
        }
        counts = blurred;
    }
    let top = counts.iter().copied().fold(1e-9, f32::max);
    let ramp: Vec<_> = (0..256).map(|at| pack(view.theme.ramp(at as f32 / 255.0))).collect();
    let shades: Vec<_> = counts.iter().map(|count| (255.0 * (count / top).sqrt()) as u8).collect();
    for (y, line) in pixels.chunks_exact_mut(view.width).enumerate() {
        for (x, pixel) in line.iter_mut().enumerate() {
            let shade = shades[y / CELL * across + x / CELL];
            *pixel = blend(*pixel, ramp[shade as usize], (u32::from(shade) * 7).min(256));
        }
    }
}
