//! A seeded fuzzer for the parsers that are Lowland's own. `LOWLAND_FUZZ_ROUNDS` makes it run longer.

use std::rc::Rc;

use lowland::compute::Device;
use lowland::io::{self, Source};
use lowland::job::Job;
use lowland::model::Model;
use lowland::prep::{Inputs, Prepared, default_recipe};
use lowland::random::Random;
use lowland::{Matrix, Result};
use pollster::block_on;

use crate::made_up::{MATRIX_MARKET, fcs, fcs_with, idx, npy};
use crate::support::noise;
use crate::{Folder, assert_says, read};

const WORDS: [&str; 12] =
    ["0", "-1", "99999999", "18446744073709551615", "1e308", "NaN", "|", "||", ",", "\n", "\"", "4294967296"];

fn fuzz(original: &[u8], attempt: impl Fn(Vec<u8>) -> Result<()>) {
    attempt(original.to_vec()).unwrap();
    let (mut random, mut refused) = (Random::new(1, "fuzz"), 0);
    for _ in 0..std::env::var("LOWLAND_FUZZ_ROUNDS").map_or(1500, |rounds| rounds.parse().unwrap()) {
        let mut bytes = original.to_vec();
        for _ in 0..=random.below(3) {
            let (at, word) = (random.below(bytes.len().min(3000)), WORDS[random.below(WORDS.len())].bytes());
            let [one, as_many] = [1, word.len()].map(|len| at..bytes.len().min(at + len));
            match random.below(8) {
                0 => bytes.truncate(at),
                1 => drop(bytes.splice(one, word)),
                2 | 3 => drop(bytes.splice(as_many, word)),
                4 | 5 => drop(bytes.splice(one, [b'0' + random.below(10) as u8])),
                _ => drop(bytes.splice(one, [random.bits() as u8])),
            }
        }
        let shown = String::from_utf8_lossy(&bytes[..bytes.len().min(3000)]).into_owned();
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| attempt(bytes)));
        refused += usize::from(outcome.unwrap_or_else(|_| panic!("this made it panic: {shown:?}")).is_err());
    }
    assert!(refused > 0);
}

fn prepare(name: &str, bytes: Vec<u8>) -> Result<()> {
    let lists =
        [Source::new("genes.tsv", b"a\nb\nc\n".to_vec()), Source::new("barcodes.tsv", b"x\ny\n".to_vec())];
    let datasets =
        vec![Rc::new(block_on(io::read(&Source::new(name, bytes), None, &lists, Job::unwatched()))?)];
    let recipe = block_on(default_recipe(&datasets, Job::unwatched()))?.0;
    let mut prepared =
        block_on(Prepared::frozen(Inputs { datasets, labels: Vec::new() }, recipe, Job::unwatched()))?;
    assert!(block_on(prepared.measure(&prepared.fitted_rows(), Job::unwatched()))?.0.is_finite());
    Ok(())
}

#[test]
fn damaged_data_files_are_read_or_refused() {
    let integers = "$DATATYPE=I|$BYTEORD=4,3,2,1|$PAR=2|$TOT=2|$P1N=A|$P1B=8|$P1R=256|$P1E=4,0|$P2N=B|$P2B=24|$P2R=1024|$P2G=2|$BEGINSTEXT=58|$ENDSTEXT=70";
    let files = [
        ("a.fcs", fcs(&["A:CD3", "B:CD4"], &noise(4, 2, 1).times(500.0), "|SPILL=2,A,B,1,0.1,0.2,1")),
        ("b.fcs", fcs_with("2.0", integers, &[1, 2, 3, 4, 5, 6, 7, 8], |text| text)),
        (
            "c.fcs",
            fcs_with("2.0", &integers.replace("=I", "=A").replace("=24", "=*"), b"1 2 3 4", |text| text),
        ),
        ("idx", idx(&[3, 2, 2], &[9; 12])),
        ("a.npy", npy(&noise(4, 3, 1))),
        ("matrix.mtx", MATRIX_MARKET.into()),
        ("a.csv", b"id;a;b;label\n1;2,5;3;x\n2;4;5,5;y\n".to_vec()),
    ];
    for (name, bytes) in files {
        fuzz(&bytes, |bytes| prepare(name, bytes));
    }
}

#[test]
fn damaged_models_are_read_or_refused() {
    let folder = Folder::new().with("a.npy", npy(&noise(12, 3, 1)));
    for method in ["dc-kmeans --layers 3 --clusters 2", "umap"] {
        folder.run(&format!("fit a.npy -o map.npy --model model --epochs 2 --method {method}"));
        fuzz(&std::fs::read(folder.path("model")).unwrap(), |bytes| {
            let mapper = Model::read(&Source::new("model", bytes))?.0.mapper;
            block_on(mapper.place(&Device::cpu(), &Matrix::zeros(2, 3), Job::unwatched())).map(drop)
        });
    }
}

#[test]
fn absurd_sizes_and_wrong_names_are_refused() {
    let cases = [
        ("idx", idx(&[u32::MAX, u32::MAX, u32::MAX], &[]), "it claims"),
        ("idx", idx(&[1_000_000_000, 28, 28], &[0; 9]), "truncated"),
        ("a.npy", io::npy::header(1_000_000_000, 1000, true), "truncated"),
        ("a.fcs", b"a,b\n1,2\n".to_vec(), "its name ends in .fcs"),
        ("a.csv.gz", vec![0x1f, 0x8b, 8, 0, 0], "cannot be unpacked"),
        ("a.h5ad", b"\x89HDF\r\n\x1a\n\0\0\0".to_vec(), "damaged"),
        ("a.parquet", b"PAR1\x15\0\0\0".to_vec(), "damaged"),
        ("a.xlsx", b"PK\x03\x04\0\0".to_vec(), "not a workbook"),
    ];
    for (name, bytes, cause) in cases {
        assert_says(read(name, bytes).err().unwrap(), cause);
    }
}
