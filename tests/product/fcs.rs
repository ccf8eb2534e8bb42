//! The kinds of quirk that instruments have, in made-up files.

use crate::made_up::{fcs, fcs_with};
use crate::support::noise;
use crate::{assert_says, names, read, values};

const PLAIN: &str =
    "$DATATYPE=I|$BYTEORD=1,2|$PAR=2|$TOT=2|$P1N=A|$P1B=16|$P1R=1024|$P2N=B|$P2B=16|$P2R=1024";
const EVENTS: [u8; 8] = [1, 0, 2, 0, 3, 0, 4, 0];

#[test]
fn keywords_are_read_however_they_are_delimited() {
    let changes: [&dyn Fn(String) -> String; 7] = [
        &|text| text.replace('|', "\x0c"),
        &|text| text.replace('|', "*"),
        &|text| text.trim_end_matches('|').to_owned(),
        &|text| text.replace("$PAR", "EMPTY||ALSO||$PAR"),
        &|text| text.replace("$PAR", "A||B|c||d|$PAR"),
        &|text| text.replace("$PAR", " $par"),
        &|text| text + "LAST||   \0\0",
    ];
    for (at, change) in changes.into_iter().enumerate() {
        let dataset = read("a.fcs", fcs_with("3.0", PLAIN, &EVENTS, change))
            .unwrap_or_else(|error| panic!("{at}: {error}"));
        assert_eq!(
            (names(&dataset), values(&dataset).values),
            (vec!["A", "B"], vec![1.0, 2.0, 3.0, 4.0]),
            "{at}"
        );
    }
    let escaped =
        read("a.fcs", fcs_with("3.1", PLAIN, &EVENTS, |text| text.replace("$P2N", "$P2S||$P1S|x||y|$P2N")))
            .unwrap();
    assert_eq!((escaped.columns[0].marker.as_deref(), &escaped.columns[1].marker), (Some("x|y"), &None));
}

#[test]
fn every_type_of_value_is_read() {
    let doubles: Vec<_> = [1.5, -2.0, 3.0, 4.0_f64].iter().flat_map(|value| value.to_be_bytes()).collect();
    let mixed = [&[7, 0][..], &2.5_f32.to_le_bytes(), &[8, 0], &3.5_f32.to_le_bytes()].concat();
    let cases: [(&str, String, &[u8], [f32; 4]); 6] = [
        (
            "3.1",
            PLAIN.replace("=I", "=D").replace("=16", "=64").replace("=1,2", "=4,3,2,1"),
            &doubles,
            [1.5, -2.0, 3.0, 4.0],
        ),
        ("3.2", PLAIN.replace("$P2B=16", "$P2B=32|$P2DATATYPE=F"), &mixed, [7.0, 2.5, 8.0, 3.5]),
        ("2.0", PLAIN.replace("=I", "=A").replace("=16", "=3"), b"  1 22333  4", [1.0, 22.0, 333.0, 4.0]),
        ("2.0", PLAIN.replace("=I", "=A").replace("=16", "=*"), b"1,22\r\n333\t4\n", [1.0, 22.0, 333.0, 4.0]),
        (
            "2.0",
            PLAIN.replace("|$TOT=2", "").replace("$P1B=16", "$P1B=8"),
            &[1, 2, 0xfc, 3, 4, 0x80],
            [1.0, 2.0, 3.0, 4.0],
        ),
        ("3.0", format!("{PLAIN}|$P1E=4,0|$P2G=4"), &[0, 1, 2, 0, 0, 2, 4, 0], [10.0, 0.5, 100.0, 1.0]),
    ];
    for (version, keywords, data, expected) in cases {
        assert_eq!(
            values(&read("a.fcs", fcs_with(version, &keywords, data, |text| text)).unwrap()).values,
            expected,
            "{keywords}"
        );
    }
}

#[test]
fn offsets_that_are_blank_wrong_or_overflowed_are_resolved() {
    let with_offsets = |start: usize, end: usize| {
        fcs_with("3.1", &format!("{PLAIN}|$BEGINDATA={start:08}|$ENDDATA={end:08}"), &EVENTS, |text| text)
    };
    let start = with_offsets(0, 0).len() - 8;
    let (right, blank) = ([start, start + 7], [0, 0]);
    for (header, text) in [
        (blank, right),
        ([start, 99_999_999], right),
        ([60, start + 7], right),
        (right, [start + 40, start + 47]),
        ([start, start + 8], blank),
    ] {
        let mut file = with_offsets(text[0], text[1]);
        file[26..42].copy_from_slice(format!("{:8}{:8}", header[0], header[1]).as_bytes());
        assert_eq!(values(&read("a.fcs", file).unwrap()).values, [1.0, 2.0, 3.0, 4.0], "{header:?} {text:?}");
    }
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    let cases = [
        ("$TOT=2", "$TOT=3", "truncated: it holds 2 of its 3 events"),
        ("$TOT=2", "$TOT=999999999999999", "it claims"),
        ("$PAR=2", "$PAR=4000000000", "$PAR"),
        ("$TOT=2", "$TOT=2|$MODE=C", "histograms"),
        ("=1,2", "=3,4,1,2", "byte order"),
        ("=I", "=Q", "the type Q"),
    ];
    for (old, new, cause) in cases {
        assert_says(
            read("a.fcs", fcs_with("3.0", &PLAIN.replace(old, new), &EVENTS, |text| text)).err().unwrap(),
            cause,
        );
    }
}

#[test]
fn a_malformed_spillover_matrix_is_reported_and_not_used() {
    for matrix in ["2,A,B,1,0.1,0", "9,A,B", "2,A,B,1,1,1,1", "x"] {
        let dataset = read("a.fcs", fcs(&["A", "B"], &noise(3, 2, 1), &format!("|SPILL={matrix}"))).unwrap();
        assert!(dataset.cytometry().unwrap().spillover.is_none());
        assert_says(&dataset.notes[0], "spillover matrix cannot be used");
    }
}
