//! Writes a copy of an FCS file's events as FCS 3.1, with further channels.
//!
//! Values are written as they were stored, under the same gains and amplifiers, so every reader scales them as
//! it scaled the original.

use std::ops::Range;

use super::events::Events;
use super::{Keywords, open};
use crate::Result;
use crate::io::Source;
use crate::io::packed::Number;

/// The scale of an added coordinate: that of most cytometers, which FlowJo shows whole by default.
pub const ADDED_RANGE: f32 = 262_144.0;

#[derive(Clone, Copy, PartialEq)]
enum Datatype {
    Integer,
    Float,
    Double,
}

pub struct Writer {
    events: Events,
    keywords: Keywords,
    datatype: Datatype,
}

impl Writer {
    pub fn new(original: &Source) -> Result<Self> {
        let (_, keywords, events) = open(original)?;
        let all = |number| {
            events.channels.iter().all(|channel| channel.scalar.number == number && channel.scalar.bytes <= 4)
        };
        let datatype = match (all(Number::Unsigned), all(Number::Float)) {
            (true, _) => Datatype::Integer,
            (_, true) => Datatype::Float,
            _ => Datatype::Double,
        };
        Ok(Self { events, keywords, datatype })
    }

    /// All that comes before `count` events. `added` has each further channel's name and range.
    pub fn head(&self, count: usize, added: &[(String, f32)], notes: &[(String, String)]) -> Vec<u8> {
        let (mut keywords, own) = (self.keywords.0.clone(), self.events.channels.len());
        let (letter, bits) = [("I", 32), ("F", 32), ("D", 64)][self.datatype as usize];
        let mut set = |name: String, value: String| keywords.insert(name, value);
        for (number, channel) in (1..).zip(&self.events.channels) {
            // Only integers may be logarithmic; `events` scales the others.
            let amplifier =
                channel.logarithmic.filter(|_| self.datatype == Datatype::Integer).unwrap_or((0.0, 0.0));
            set(format!("$P{number}E"), format!("{},{}", amplifier.0, amplifier.1));
            set(format!("$P{number}DATATYPE"), String::new());
            if channel.logarithmic.is_some() {
                set(format!("$P{number}G"), String::new());
            }
        }
        for (number, (name, range)) in (own + 1..).zip(added) {
            let mut unique = name.clone();
            while (1..=own).any(|number| self.keywords.of_channel(number, "N") == Some(&unique)) {
                unique += "_new";
            }
            for (key, value) in
                [("N", unique.clone()), ("S", unique), ("E", "0,0".to_owned()), ("G", String::new())]
            {
                set(format!("$P{number}{key}"), value);
            }
            set(format!("$P{number}R"), range.to_string());
            set(format!("P{number}DISPLAY"), "LIN".to_owned());
        }
        (1..=own + added.len()).for_each(|number| drop(set(format!("$P{number}B"), bits.to_string())));
        let fixed =
            [("$DATATYPE", letter), ("$BYTEORD", "1,2,3,4"), ("$MODE", "L"), ("$ORIGINALITY", "Appended")];
        let zeros = ["$NEXTDATA", "$BEGINSTEXT", "$ENDSTEXT", "$BEGINANALYSIS", "$ENDANALYSIS"]
            .map(|name| (name, "0"));
        keywords
            .extend(fixed.into_iter().chain(zeros).map(|(name, value)| (name.to_owned(), value.to_owned())));
        keywords.extend(
            [("$TOT", count), ("$PAR", own + added.len())]
                .map(|(name, value)| (name.to_owned(), value.to_string())),
        );
        keywords.extend(notes.iter().cloned());
        keywords.retain(|name, value| !value.is_empty() && name != "$BEGINDATA" && name != "$ENDDATA");

        let clean = |text: &String| text.replace('\x0c', " ");
        let text: String =
            keywords.iter().map(|(name, value)| format!("{}\x0c{}\x0c", clean(name), clean(value))).collect();
        let offsets =
            |start: u64, end: u64| format!("\x0c$BEGINDATA\x0c{start:020}\x0c$ENDDATA\x0c{end:020}\x0c");
        let start = (58 + offsets(0, 0).len() + text.len()) as u64;
        let end = start + count as u64 * (own + added.len()) as u64 * (bits / 8) - 1;
        // Past eight digits, the standard leaves the offsets to the keywords.
        let (short_start, short_end) = if end > 99_999_999 { (0, 0) } else { (start, end) };
        let header = format!("FCS3.1    {:8}{:8}{short_start:8}{short_end:8}{:8}{:8}", 58, start - 1, 0, 0);
        [header, offsets(start, end), text].concat().into_bytes()
    }

    /// The events of `chunk` that are listed in `kept`, each followed by its `added` values.
    pub fn events(
        &self,
        chunk: Range<usize>,
        kept: &[u32],
        added: impl Fn(usize) -> Vec<f32>,
    ) -> Result<Vec<u8>> {
        let (first, channels) = (chunk.start, &self.events.channels);
        let (stored, mut bytes) = (self.events.stored(chunk)?, Vec::new());
        for (at, &row) in kept.iter().enumerate() {
            let own = stored[(row as usize - first) * channels.len()..].iter().zip(channels).map(
                |(&value, channel)| {
                    if self.datatype == Datatype::Double && channel.logarithmic.is_some() {
                        channel.scale(value)
                    } else {
                        value
                    }
                },
            );
            for value in own.chain(added(at).into_iter().map(f64::from)) {
                match self.datatype {
                    Datatype::Integer => bytes.extend((value.round() as u32).to_le_bytes()),
                    Datatype::Float => bytes.extend((value as f32).to_le_bytes()),
                    Datatype::Double => bytes.extend(value.to_le_bytes()),
                }
            }
        }
        Ok(bytes)
    }
}
