//! A figure for a paper. Its text is real text; its points, which may be millions, are one embedded picture.

use std::fmt::Write;

use base64::Engine;
use serde::{Deserialize, Serialize};

use super::{Rgb, Scene, Shading, Theme, Values, View};
use crate::{Error, Result};

const SIDE: f32 = 640.0;
const TOP: f32 = 44.0;
const MARGIN: f32 = 20.0;
const LINE: f32 = 20.0;
const LINES_PER_COLUMN: usize = 30;
const MOST_NAMES: usize = 90;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Figure {
    /// The width of the whole figure in pixels, which sets how finely the points are drawn.
    pub pixels: usize,
    pub theme: Theme,
    pub density: bool,
    /// The categories to bring out, if not all.
    pub only: Vec<u32>,
}

impl Default for Figure {
    fn default() -> Self {
        Self { pixels: 2400, theme: Theme::Light, density: false, only: Vec::new() }
    }
}

/// `colouring` is the legend's title and its values. `description` is kept in the file for screen readers.
pub fn to_svg(
    scene: &Scene,
    colouring: Option<(&str, &Values)>,
    title: &str,
    description: &str,
    figure: &Figure,
) -> Result<String> {
    if !(100..=12_000).contains(&figure.pixels) {
        return Err(Error::input("A figure can be from 100 to 12000 pixels wide."));
    }
    let (theme, [left, bottom, right, top]) = (figure.theme, scene.frame());
    let (legend, legend_width) = match colouring {
        _ if figure.density => ramp("Density", "low", "high", theme),
        Some((name, Values::Numbers { low, high, .. })) => ramp(name, &short(*low), &short(*high), theme),
        Some((name, Values::Categories { names, sizes, .. })) => {
            swatches(name, names, sizes[names.len()] > 0, theme)
        }
        None => (String::new(), 0.0),
    };
    let (width, height) = (SIDE + 2.0 * MARGIN + legend_width, TOP + SIDE + MARGIN);
    let side = (figure.pixels as f32 * SIDE / width).round();
    let view = View {
        width: side as usize,
        height: side as usize,
        centre: [(left + right) / 2.0, (bottom + top) / 2.0],
        scale: [0.96 * side / (right - left).max(top - bottom); 2],
        radius: scene.radius(side),
        density: figure.density,
        theme,
    };
    let shading = scene.arrange(&Shading::new(colouring.map(|(_, values)| values), &figure.only, theme));
    let mut picture = Vec::new();
    let mut encoder = png::Encoder::new(&mut picture, side as u32, side as u32);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    let written = encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(&scene.draw(view, &shading, usize::MAX, None)));
    written.map_err(|error| Error::input(error.to_string()))?;
    Ok(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\" font-family=\"Inter, Helvetica, Arial, DejaVu Sans, sans-serif\" font-size=\"13\" fill=\"{}\">\n\
         <title>{title}</title>\n<desc>{}</desc>\n<rect width=\"100%\" height=\"100%\" fill=\"{}\"/>\n\
         <text x=\"{MARGIN}\" y=\"30\" font-size=\"16\" font-weight=\"600\">{title}</text>\n\
         <image x=\"{MARGIN}\" y=\"{TOP}\" width=\"{SIDE}\" height=\"{SIDE}\" xlink:href=\"data:image/png;base64,{}\"/>\n\
         <g transform=\"translate({} {})\">\n{legend}</g>\n</svg>\n",
        hex(theme.text()),
        escape(description),
        hex(theme.background()),
        base64::engine::general_purpose::STANDARD.encode(picture),
        SIDE + 2.0 * MARGIN,
        TOP + LINE,
        title = escape(title),
    ))
}

fn heading(name: &str) -> String {
    format!("<text font-weight=\"600\">{}</text>\n", escape(name))
}

/// Room for text whose font is not known.
fn room(text: &str) -> f32 {
    8.0 * text.chars().count() as f32 + MARGIN
}

fn swatches(name: &str, names: &[String], any_missing: bool, theme: Theme) -> (String, f32) {
    let mut entries: Vec<_> = names
        .iter()
        .take(MOST_NAMES)
        .enumerate()
        .map(|(at, name)| (name.clone(), theme.category(at)))
        .collect();
    entries.extend(
        (names.len() > MOST_NAMES)
            .then(|| (format!("and {} more", names.len() - MOST_NAMES), theme.background())),
    );
    entries.extend(any_missing.then(|| ("None".to_owned(), theme.missing())));
    let (mut svg, mut x) = (heading(name), 0.0);
    for column in entries.chunks(LINES_PER_COLUMN) {
        for (at, (name, colour)) in column.iter().enumerate() {
            let y = LINE * (at + 1) as f32;
            write!(svg, "<circle cx=\"{}\" cy=\"{}\" r=\"5\" fill=\"{}\"/>", x + 5.0, y - 4.5, hex(*colour))
                .ok();
            writeln!(svg, "<text x=\"{}\" y=\"{y}\">{}</text>", x + 16.0, escape(name)).ok();
        }
        x += 16.0 + column.iter().map(|(name, _)| room(name)).fold(0.0, f32::max);
    }
    (svg, x.max(room(name)))
}

fn ramp(name: &str, low: &str, high: &str, theme: Theme) -> (String, f32) {
    let stops: String = (0..=10)
        .map(|at| {
            format!("<stop offset=\"{}%\" stop-color=\"{}\"/>", 10 * at, hex(theme.ramp(at as f32 / 10.0)))
        })
        .collect();
    let svg = format!(
        "{}<linearGradient id=\"ramp\" x1=\"0\" y1=\"1\" x2=\"0\" y2=\"0\">{stops}</linearGradient>\n\
         <rect y=\"12\" width=\"14\" height=\"160\" fill=\"url(#ramp)\"/>\n<text x=\"20\" y=\"23\">{high}</text>\n<text x=\"20\" y=\"171\">{low}</text>\n",
        heading(name)
    );
    (svg, room(name).max(100.0))
}

/// Three significant digits.
fn short(value: f32) -> String {
    format!("{value:.2e}").parse::<f64>().unwrap_or_default().to_string()
}

fn hex([red, green, blue]: Rgb) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// XML has no way to write most control characters.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(char::is_control, " ")
}
