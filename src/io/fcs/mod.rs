//! FCS 2.0 to 3.2, as the standard defines it and as instruments write it. The first data set is read.

mod events;
mod keywords;
mod spillover;
mod writer;

pub use keywords::Keywords;
pub use spillover::Spillover;
pub use writer::{ADDED_RANGE, Writer};

use super::{Column, Dataset, Kind, Source, names};
use crate::Result;
use events::Events;

/// What an FCS file says besides its values.
#[derive(Debug, Clone)]
pub struct Cytometry {
    pub version: String,
    pub keywords: Keywords,
    /// The top of each channel's scale.
    pub ranges: Vec<f64>,
    /// `None` also if the file's matrix is the identity or cannot be used.
    pub spillover: Option<Spillover>,
}

/// The offsets in the HEADER segment. A blank one is 0.
struct Header {
    version: String,
    text: [u64; 2],
    data: [u64; 2],
}

impl Header {
    fn read(source: &Source) -> Result<Self> {
        let bytes = source.read(0..58)?;
        let offset =
            |at: usize| String::from_utf8_lossy(&bytes[10 + 8 * at..][..8]).trim().parse().unwrap_or(0);
        let (version, text) = (String::from_utf8_lossy(&bytes[3..6]).into_owned(), [offset(0), offset(1)]);
        if !["2.0", "3.0", "3.1", "3.2"].contains(&&*version) {
            return Err(source.error(format!("it is FCS {version}. Lowland reads versions 2.0 to 3.2.")));
        }
        if text[0] < 58 || text[1] <= text[0] {
            return Err(source.error("its FCS header is damaged: it does not say where the keywords are."));
        }
        Ok(Self { version, text, data: [offset(2), offset(3)] })
    }
}

fn open(source: &Source) -> Result<(Header, Keywords, Events)> {
    let header = Header::read(source)?;
    let text = source.read(header.text[0]..header.text[1] + 1)?;
    let mut keywords = Keywords::parse(&text);
    // Some instruments keep binary data in the supplemental segment.
    if let (Some(start @ 1..), Some(end)) = (keywords.count("$BEGINSTEXT"), keywords.count("$ENDSTEXT"))
        && end.saturating_sub(start) < 1 << 26
        && let Ok(more) = source.read(start..end.saturating_add(1))
        && more.first() == text.first()
    {
        keywords.add_missing(Keywords::parse(&more));
    }
    let events = Events::locate(source, &header, &keywords)?;
    Ok((header, keywords, events))
}

pub(super) fn read(source: &Source) -> Result<Dataset> {
    let (header, keywords, events) = open(source)?;
    let columns = (1..=events.channels.len()).map(|number| Column {
        marker: keywords.of_channel(number, "S").map(str::to_owned),
        ..Column::named(keywords.of_channel(number, "N").map_or(format!("P{number}"), str::to_owned))
    });
    let mut columns: Vec<_> = columns.collect();
    names::make_unique(columns.iter_mut().map(|column| &mut column.name));
    let mut notes = Vec::new();
    let spillover = Spillover::from_keywords(&keywords, &columns).unwrap_or_else(|cause| {
        notes.push(format!("Its spillover matrix cannot be used, because {cause}. Add a matrix as a CSV file to compensate it."));
        None
    });
    if keywords.count("$NEXTDATA").is_some_and(|next| next > 0 && next < source.len()) {
        notes.push("It holds several data sets, and the first was read.".to_owned());
    }
    let ranges = events.channels.iter().map(|channel| channel.scale(channel.range)).collect();
    let kind = Kind::Cytometry(Box::new(Cytometry { version: header.version, keywords, ranges, spillover }));
    Ok(Dataset { notes, ..Dataset::new(source, kind, events.count, columns, events) })
}
