//! A stop may come at any checkpoint.

use std::cell::Cell;
use std::io::Write;
use std::pin::Pin;

use lowland::compute::Device;
use lowland::graph::Cache;
use lowland::io::{self, Source};
use lowland::job::{Job, Monitor};
use lowland::methods::{self, Method, Settings, Training};
use lowland::{Error, Result};
use pollster::block_on;

use crate::made_up::{csv, npy};
use crate::support::{blobs, noise};

/// Lets so many checkpoints pass, and counts those that come after as negative.
struct Patience(Cell<i32>);

impl Monitor for Patience {
    fn proceed(&self) -> Pin<Box<dyn Future<Output = bool> + '_>> {
        self.0.set(self.0.get() - 1);
        Box::pin(std::future::ready(self.0.get() >= 0))
    }
}

/// The outcomes of stopping at the first checkpoint, at the second, and so on.
fn stop_everywhere<T>(work: impl Fn(Job) -> Result<T>) -> Vec<Result<T>> {
    let outcomes = (0..).map_while(|checkpoints| {
        let patience = Patience(Cell::new(checkpoints));
        let outcome = work(Job::new(&patience));
        assert!(patience.0.get() >= -2, "it went on after the stop at checkpoint {checkpoints}");
        (patience.0.get() < 0).then_some(outcome)
    });
    outcomes.collect()
}

#[test]
fn a_stopped_reader_blames_no_file() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    gzip.write_all(&npy(&noise(60_000, 40, 1))).unwrap();
    let entries = "%%MatrixMarket matrix coordinate integer general\n2 2 2\n1 2 5\n2 1 7\n";
    let lists = ["genes.tsv", "barcodes.tsv"].map(|name| Source::new(name, b"a\nb\n".to_vec()));
    let table = csv("a,b,label", &noise(9, 2, 1), |_| "x".to_owned());
    for (name, bytes) in
        [("a.npy.gz", gzip.finish().unwrap()), ("matrix.mtx", entries.into()), ("a.csv", table.into())]
    {
        let source = Source::new(name, bytes);
        let outcomes = stop_everywhere(|job| {
            block_on(io::read(&block_on(source.clone().unzipped(job))?, None, &lists, job)).map(drop)
        });
        assert!(outcomes.len() >= 2, "{name}");
        assert!(outcomes.iter().all(|outcome| *outcome == Err(Error::Stopped)), "{name}: {outcomes:?}");
    }
}

#[test]
fn once_a_stop_has_kept_a_map_every_later_one_does() {
    let (device, rows) = (Device::cpu(), blobs(120, 5, 3, 1));
    for method in [
        Method::NeuralSne,
        Method::Autoencoder,
        Method::DcKmeans,
        Method::SalientSne,
        Method::Umap,
        Method::Tsne,
    ] {
        let settings = Settings { method, epochs: Some(4), layers: Some(vec![8]), ..Settings::default() };
        let outcomes = stop_everywhere(|job| {
            block_on(methods::fit(&mut Training::new(&device, &rows, &settings, &mut Cache::default()), job))
        });
        let kept = outcomes.iter().skip_while(|outcome| matches!(outcome, Err(Error::Stopped)));
        let placed =
            kept.map(|mapper| block_on(mapper.as_ref().unwrap().place(&device, &rows, Job::unwatched())));
        let sizes: Vec<_> = placed.map(|placement| placement.unwrap().positions.len()).collect();
        assert!(sizes.len() >= 2 && sizes.iter().all(|&size| size == rows.rows), "{method:?}");
    }
}
