//! Which channels of a cytometry file are markers, and the scale that suits them.

use super::{Channel, Compensation, Transform};
use crate::Matrix;
use crate::io::Column;
use crate::io::fcs::Cytometry;
use crate::io::names::{self, has_word, key, words};

const SPECTRAL_COFACTOR: f64 = 6000.0;
const METALS: &str =
    "y rh pd cd in sn te i xe cs ba la ce pr nd sm eu gd tb dy ho er tm yb lu os ir pt pb bi di dd";

/// The channel's name without the mark that FlowJo puts on a compensated one.
pub(super) fn detector(name: &str) -> &str {
    name.strip_prefix("FJComp-").or(name.strip_prefix("Comp-")).unwrap_or(name)
}

/// The marker, unless it only repeats the channel's name or its metal.
pub(super) fn marker(column: &Column) -> Option<&str> {
    let is_metal = |marker: &str| {
        let (own, channel) = (words(marker), words(&column.name));
        own.len() <= 3 && own.iter().all(|word| channel.contains(word)) && has_word(&column.name, "di dd")
    };
    column.marker.as_deref().filter(|marker| key(marker) != key(detector(&column.name)) && !is_metal(marker))
}

fn is_scatter(name: &str) -> bool {
    words(detector(name))
        .first()
        .is_some_and(|word| has_word(word, "fsc ssc fs ss fsca fsch fscw ssca ssch sscw bsc vssc ev"))
}

/// Whether the name is of the instrument's own bookkeeping, or of an earlier analysis.
pub(super) fn is_bookkeeping(name: &str) -> bool {
    const WORDS: &str = "time hdr length width center centre offset residual amplitude event events doublet \
        tof beaddist separation mahalanobis unused sort tlsw tmsw filenum";
    is_scatter(name)
        || has_word(name, WORDS)
        || names::is_id(name)
        || names::is_label(name)
        || names::is_map(name)
}

/// Whether the stain serves to clean the data, not to tell cells apart.
pub(super) fn is_housekeeping(name: &str) -> bool {
    const WORDS: &str = "viability viable live dead livedead zombie ghost cisplatin cispt aad dapi fvs fvd \
        sytox hoechst dna intercalator bead beads eq barcode bc mcb empty blank background bckg autofluorescence";
    // Only on their own: AF700 is a dye, and PI3K a marker.
    let is_short_form = ["af", "afa", "pi", "pia"].contains(&&*key(name));
    let words = words(name);
    is_short_form
        || has_word(name, WORDS)
        || words.windows(2).any(|pair| pair == ["l", "d"])
        || words.first().is_some_and(|word| word == "ld")
}

fn is_mass(columns: &[Column], cytometry: &Cytometry, head: &Matrix) -> bool {
    let instrument = cytometry.keywords.get("$CYT").unwrap_or_default().to_lowercase();
    let is_isotope = |name: &str| {
        has_word(name, METALS)
            && words(name).iter().any(|word| word.parse().is_ok_and(|mass: u32| (139..=176).contains(&mass)))
    };
    // Without any such sign, ion counts are told by their many zeros and their lack of scatter.
    let near_zero = head.values.iter().filter(|value| value.abs() <= 1.0).count();
    ["cytof", "helios", "dvs"].iter().any(|name| instrument.replace("cytoflex", "").contains(name))
        || 3 * columns.iter().filter(|column| is_isotope(&column.name)).count() > columns.len()
        || 6 * near_zero > head.values.len()
            && cytometry.spillover.is_none()
            && !columns.iter().any(|column| is_scatter(&column.name))
}

/// Whether the same detector also has a channel that is to be preferred: compensated, or an area.
fn has_better_twin(name: &str, columns: &[Column]) -> bool {
    let exists =
        |twin: String| columns.iter().any(|column| column.name != name && detector(&column.name) == twin);
    let endings = [
        ("-H", "-A"),
        ("-W", "-A"),
        ("-Height", "-Area"),
        (" H", " A"),
        (" W", " A"),
        ("LinH", "LinA"),
        ("LogH", "LogA"),
    ];
    exists(name.to_owned())
        || endings.iter().any(|(own, better)| {
            detector(name).strip_suffix(own).is_some_and(|stem| exists(format!("{stem}{better}")))
        })
}

pub(super) fn defaults(
    columns: &[Column],
    cytometry: &Cytometry,
    head: &Matrix,
) -> (Vec<Channel>, Compensation) {
    let mass = is_mass(columns, cytometry, head);
    let instrument = cytometry.keywords.get("$CYT").unwrap_or_default().to_lowercase();
    let spectral = ["aurora", "northern lights", "id7000", "sp6800", "sa3800", "facsdiscover"]
        .iter()
        .any(|name| instrument.contains(name));
    let is_stain = |column: &Column| {
        !is_bookkeeping(&column.name)
            && !marker(column).is_some_and(|marker| names::is_map(marker) || is_scatter(marker))
    };
    let stains = || (0..columns.len()).filter(|&at| is_stain(&columns[at]));
    // Some programs save their transformed values.
    let transformed = head.iter_rows().all(|row| stains().all(|at| row[at].abs() < 15.0 || row[at].is_nan()));
    // FACSCalibur-style files give the stain's name to the height, and leave its area unnamed.
    let twin_wins = |column: &Column| {
        let named_twins =
            columns.iter().filter(|other| marker(other).is_some() || marker(column).is_none()).cloned();
        has_better_twin(&column.name, &named_twins.collect::<Vec<_>>())
    };
    let candidates: Vec<_> = stains().filter(|&at| !twin_wins(&columns[at])).collect();
    // Where most stains are named, a channel without a name was empty.
    let named = candidates.iter().filter(|&&at| marker(&columns[at]).is_some()).count();
    let is_marker = |column: &Column| match marker(column) {
        Some(marker) => !is_housekeeping(marker),
        None => {
            (named < 2 || 3 * named < candidates.len())
                && !is_housekeeping(&column.name)
                && !(mass && has_word(&column.name, "ir"))
        }
    };
    let mut channels: Vec<_> = (columns.iter().enumerate())
        .map(|(at, column)| Channel {
            name: column.name.clone(),
            marker: marker(column).map(str::to_owned),
            embed: candidates.contains(&at) && is_marker(column),
            transform: match () {
                () if transformed || !is_stain(column) => Transform::Linear,
                () if mass => Transform::Arcsinh { cofactor: 5.0 },
                () if spectral => Transform::Arcsinh { cofactor: SPECTRAL_COFACTOR },
                () => Transform::logicle(cytometry.ranges[at].clamp(1.0, 1e12)),
            },
            ..Channel::default()
        })
        .collect();
    // A file of one dye has only its scatter to be mapped by.
    if channels.iter().filter(|channel| channel.embed).count() < 2 {
        for (channel, &range) in channels.iter_mut().zip(&cytometry.ranges) {
            if is_scatter(&channel.name) && !has_better_twin(&channel.name, columns) {
                (channel.embed, channel.transform) = (true, Transform::logicle(range.clamp(1.0, 1e12)));
            }
        }
    }
    (channels, if mass || spectral || transformed { Compensation::None } else { Compensation::File })
}
