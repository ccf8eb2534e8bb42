//! The DATA segment: where it lies, and how its values are masked and scaled.

use std::ops::Range;

use super::{Header, Keywords};
use crate::io::Source;
use crate::io::dataset::{Rows, check_shape};
use crate::io::packed::{Number, Scalar};
use crate::{Matrix, Result};

const MOST_CHANNELS: u64 = 10_000;
/// The HEADER's fields have eight digits.
const LARGEST_HEADER_OFFSET: u64 = 99_999_999;

pub(super) struct Channel {
    pub scalar: Scalar,
    pub range: f64,
    /// The decades and the value at zero of a logarithmic amplifier.
    pub logarithmic: Option<(f64, f64)>,
    gain: f64,
    mask: u64,
}

impl Channel {
    fn parse(keywords: &Keywords, number: usize, big_endian: bool) -> std::result::Result<Self, String> {
        let text = |letter| keywords.of_channel(number, letter);
        let positive =
            |text: &str| text.trim().parse::<f64>().ok().filter(|value| *value > 0.0 && value.is_finite());
        let datatype = text("DATATYPE").or(keywords.get("$DATATYPE")).unwrap_or("missing").to_uppercase();
        let (kind, bytes) = match (&*datatype, text("B").and_then(positive).map(|bits| bits as usize)) {
            ("I", Some(bits @ 1..=64)) => (Number::Unsigned, bits.div_ceil(8)),
            ("F", Some(32)) => (Number::Float, 4),
            ("D", Some(64)) | ("A", _) => (Number::Float, 8),
            _ => {
                return Err(format!(
                    "channel {number} has the type {datatype} and the width {}.",
                    text("B").unwrap_or("missing")
                ));
            }
        };
        let range = text("R").and_then(positive);
        let amplifier =
            text("E").and_then(|text| text.split_once(',')).filter(|_| matches!(&*datatype, "I" | "A"));
        let logarithmic =
            amplifier.and_then(|(decades, zero)| Some((positive(decades)?, positive(zero).unwrap_or(1.0))));
        if logarithmic.is_some() && range.is_none() {
            return Err(format!("channel {number} is logarithmic, but has no range."));
        }
        let is_time =
            [text("N"), text("TYPE")].iter().flatten().any(|name| name.eq_ignore_ascii_case("time"));
        Ok(Self {
            scalar: Scalar { number: kind, bytes, big_endian },
            range: range.unwrap_or(262_144.0),
            logarithmic: logarithmic.filter(|_| !is_time),
            gain: text("G").and_then(positive).filter(|_| !is_time).unwrap_or(1.0),
            mask: range
                .and_then(|range| (range.ceil() as u64).checked_next_power_of_two())
                .map_or(u64::MAX, |top| top - 1),
        })
    }

    #[inline(always)]
    fn stored(&self, bytes: &[u8]) -> f64 {
        if self.scalar.number == Number::Float {
            self.scalar.decode(bytes)
        } else {
            (self.scalar.bits(bytes) & self.mask) as f64
        }
    }

    #[inline(always)]
    pub fn scale(&self, stored: f64) -> f64 {
        match self.logarithmic {
            Some((decades, at_zero)) => {
                (std::f64::consts::LN_10 * decades * stored / self.range).exp() * at_zero
            }
            None => stored / self.gain,
        }
    }
}

pub(super) struct Events {
    pub count: usize,
    pub channels: Vec<Channel>,
    source: Source,
    start: u64,
}

impl Events {
    pub fn locate(source: &Source, header: &Header, keywords: &Keywords) -> Result<Self> {
        if keywords.get("$MODE").is_some_and(|mode| !mode.eq_ignore_ascii_case("L")) {
            return Err(source.error("it holds histograms, not a list of events."));
        }
        let width = keywords.count("$PAR").filter(|width| (1..=MOST_CHANNELS).contains(width));
        let width = width.ok_or(
            source.error(format!("its $PAR is not a number of channels from 1 to {MOST_CHANNELS}.")),
        )?;
        let is_text = keywords.get("$DATATYPE").is_some_and(|kind| kind.eq_ignore_ascii_case("A"));
        let order: Vec<_> =
            keywords.get("$BYTEORD").unwrap_or_default().bytes().filter(u8::is_ascii_digit).collect();
        let big_endian = !is_text && !order.is_sorted();
        if !is_text && (order.is_empty() || big_endian && !order.iter().rev().is_sorted()) {
            return Err(source.error("its byte order ($BYTEORD) is missing or mixed."));
        }
        let channels = (1..=width as usize).map(|number| Channel::parse(keywords, number, big_endian));
        let channels =
            channels.collect::<std::result::Result<Vec<_>, _>>().map_err(|cause| source.error(cause))?;

        let in_text = ["$BEGINDATA", "$ENDDATA"].map(|name| keywords.count(name).unwrap_or(0));
        let outside_text =
            |&[start, _]: &[u64; 2]| start >= 58 && !(header.text[0]..header.text[1]).contains(&start);
        let segments: Vec<_> = [header.data, in_text].into_iter().filter(outside_text).collect();
        let length = |[start, end]: [u64; 2]| end.saturating_add(1).saturating_sub(start);
        let stated = keywords.count("$TOT");
        let &last = segments
            .last()
            .filter(|_| stated != Some(0))
            .ok_or(source.error("it has no events, or does not say where they are."))?;
        if is_text {
            return Self::from_text(source, keywords, channels, last[0]..last[1].saturating_add(1), stated);
        }
        let event_bytes: u64 = channels.iter().map(|channel| channel.scalar.bytes as u64).sum();
        let (count, _) = check_shape(source, stated.unwrap_or(length(last) / event_bytes), width)?;
        let needed = count as u64 * event_bytes;
        let present = |&&[start, _]: &&[u64; 2]| start.saturating_add(needed) <= source.len();
        // An end is often one off. A longer segment is padded, and the end of a huge one may have overflowed.
        let exact = segments.iter().filter(present).find(|&&segment| length(segment).abs_diff(needed) <= 1);
        let whole_bytes = (1..=width)
            .all(|number| keywords.count(&format!("$P{number}B")).is_some_and(|bits| bits % 8 == 0));
        let roomy = (segments[0][0] == last[0] && whole_bytes).then_some(&last).filter(present);
        let roomy = roomy.filter(|&&segment| {
            length(segment) > needed || length(segment) == 0 || needed > LARGEST_HEADER_OFFSET
        });
        match exact.or(roomy) {
            Some(&[start, _]) => Ok(Self { count, channels, source: source.clone(), start }),
            None if !present(&&last) => Err(source.error(format!(
                "the file is truncated: it holds {} of its {count} events.",
                source.len().saturating_sub(last[0]) / event_bytes
            ))),
            None => Err(source
                .error(format!("its data offsets do not fit its {count} events of {event_bytes} bytes."))),
        }
    }

    /// ASCII events, in fixed widths or delimited, become doubles in memory.
    fn from_text(
        source: &Source,
        keywords: &Keywords,
        channels: Vec<Channel>,
        segment: Range<u64>,
        stated: Option<u64>,
    ) -> Result<Self> {
        let bytes = source.read(segment.start..segment.end.min(source.len()))?;
        let widths: Option<Vec<_>> = (1..=channels.len())
            .map(|number| keywords.count(&format!("$P{number}B")).filter(|&width| width > 0))
            .collect();
        let mut rest = &bytes[..];
        let fields: Vec<&[u8]> = match widths {
            Some(widths) => {
                widths.iter().cycle().map_while(|&width| rest.split_off(..width as usize)).collect()
            }
            None => {
                bytes.split(|byte| b" \t,\r\n".contains(byte)).filter(|field| !field.is_empty()).collect()
            }
        };
        let count = stated.unwrap_or((fields.len() / channels.len()) as u64);
        let (count, width) = check_shape(source, count, channels.len() as u64)?;
        let fields =
            fields.get(..count.saturating_mul(width)).ok_or(source.error("the file is truncated."))?;
        let values: Option<Vec<f64>> =
            fields.iter().map(|field| str::from_utf8(field).ok()?.trim().parse().ok()).collect();
        let values = values.ok_or(source.error("its ASCII events hold something that is not a number."))?;
        let doubles: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        Ok(Self { count, channels, source: Source::new(&source.name, doubles), start: 0 })
    }

    /// Where some events lie in the file.
    fn place(&self, rows: Range<usize>) -> Range<u64> {
        let event_bytes: u64 = self.channels.iter().map(|channel| channel.scalar.bytes as u64).sum();
        self.start + rows.start as u64 * event_bytes..self.start + rows.end as u64 * event_bytes
    }

    /// Masked, but not scaled.
    pub fn stored(&self, rows: Range<usize>) -> Result<Vec<f64>> {
        let bytes = self.source.read(self.place(rows))?;
        let mut rest = &bytes[..];
        let values = self
            .channels
            .iter()
            .cycle()
            .map_while(|channel| Some(channel.stored(rest.split_off(..channel.scalar.bytes)?)));
        Ok(values.collect())
    }
}

impl Rows for Events {
    fn stays_in_file(&self) -> bool {
        true
    }

    fn dense(&self, rows: Range<usize>) -> Result<Matrix> {
        let (count, width, first) = (rows.len(), self.channels.len(), self.channels[0].scalar);
        if first.number != Number::Float
            || first.bytes != 4
            || self.channels.iter().any(|channel| channel.scalar != first)
        {
            let scaled = self.stored(rows)?.into_iter().zip(self.channels.iter().cycle());
            return Ok(Matrix::new(
                count,
                width,
                scaled.map(|(value, channel)| channel.scale(value) as f32).collect(),
            ));
        }
        let mut values = first.read(&self.source, self.place(rows), &[])?;
        for (at, channel) in self.channels.iter().enumerate().filter(|(_, channel)| channel.gain != 1.0) {
            values
                .iter_mut()
                .skip(at)
                .step_by(width)
                .for_each(|value| *value = channel.scale((*value).into()) as f32);
        }
        Ok(Matrix::new(count, width, values))
    }
}
