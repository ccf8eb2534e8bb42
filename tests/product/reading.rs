use std::io::{Cursor, Read, Seek, SeekFrom, Write};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use lowland::compute::Backend;
use lowland::engine::{Command, Engine, Event, Input, Question, Reply, Role, Shell, Task};
use lowland::io::{Bytes, Source};
use lowland::prep::Adjustments;
use lowland::random::{Random, mix};
use pollster::block_on;

use crate::made_up::npy;
use crate::support::noise;

struct Counted(Vec<u8>, Arc<AtomicUsize>);

impl Bytes for Counted {
    fn size(&self) -> u64 {
        self.0.size()
    }

    fn fill(&self, offset: u64, buffer: &mut [u8]) -> std::io::Result<()> {
        self.1.fetch_add(1, Ordering::Relaxed);
        self.0.fill(offset, buffer)
    }
}

#[test]
fn any_read_gives_the_files_bytes_and_small_ones_rarely_reach_it() {
    let (bytes, reads): (Vec<_>, _) = ((0..6_000_001).map(|at| mix(at) as u8).collect(), Arc::default());
    let source = Source::new("file", Counted(bytes.clone(), Arc::clone(&reads)));
    let (mut reader, mut random) = (source.reader(0), Random::new(1, "reads"));
    let mut check = |start: usize, len: usize| {
        let mut found = Vec::new();
        reader.seek(SeekFrom::Start(start as u64)).unwrap();
        reader.by_ref().take(len as u64).read_to_end(&mut found).unwrap();
        assert!(
            found == bytes[start.min(bytes.len())..(start + len).min(bytes.len())],
            "{len} bytes at {start}"
        );
    };
    (0..5000).for_each(|at| check(at % 2 * 4_000_000 + 100 * at, 16));
    assert!(reads.load(Ordering::Relaxed) <= 6);
    for _ in 0..200 {
        let most = 1 << random.below(22);
        check(random.below(6_100_000), random.below(most));
    }
}

struct Silent;

impl Shell for Silent {
    fn emit(&self, _: Event) {}
}

#[test]
fn an_added_file_is_read_from_the_layer_that_is_open() {
    let engine = block_on(Engine::new(Rc::new(Silent), Backend::Cpu)).unwrap();
    for (name, layer) in [("first.npz", Some("small".to_owned())), ("second.npz", None)] {
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (array, rows) in [("small.npy", 5), ("large.npy", 9)] {
            archive.start_file(array, zip::write::SimpleFileOptions::default()).unwrap();
            archive.write_all(&npy(&noise(rows, 3, rows as u64))).unwrap();
        }
        let source = Source::new(name, archive.finish().unwrap().into_inner());
        let task =
            Task::Open { add: layer.is_none(), adjustments: Adjustments { layer, ..Adjustments::default() } };
        block_on(engine.execute(Command::Task(Box::new(task)), vec![Input { source, role: Role::Any }]))
            .unwrap();
    }
    let source = Source::new("labels.csv", format!("label\n{}", "a\nb\n".repeat(5)).into_bytes());
    let task = Task::Open { add: true, adjustments: Adjustments::default() };
    block_on(engine.execute(Command::Task(Box::new(task)), vec![Input { source, role: Role::Any }])).unwrap();
    let question = Command::Question(Question::Row { run: None, row: 5 });
    let Reply::Row(row) = block_on(engine.execute(question, Vec::new())).unwrap() else { panic!() };
    assert_eq!((&*row.file, &row.values[..]), ("second.npz", noise(5, 3, 5).row(0)));
}
