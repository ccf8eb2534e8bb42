//! The engine with helpers that run in the test's own thread, so that each test decides when they answer.

use std::cell::RefCell;
use std::collections::{BTreeSet, VecDeque};
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use lowland::compute::Backend;
use lowland::engine::{Command, Engine, Event, Input, Reply, Role, Shell, Task, assist};
use lowland::io::{Bytes, Source};
use lowland::job::{Job, Monitor};
use lowland::methods::{Method, Settings};
use lowland::pool::{Errand, Line, Pool, receive, serve};
use lowland::prep::Adjustments;
use lowland::random::{Random, mix};
use lowland::{Error, Result};
use pollster::block_on;
use serde_json::json;

use crate::made_up::{csv, fcs, npy};
use crate::support::{blobs, noise, purity};
use crate::{Folder, assert_says};

type Queue = Rc<RefCell<VecDeque<Vec<u8>>>>;
type Work = Pin<Box<dyn Future<Output = Option<()>>>>;

#[derive(Default)]
struct End {
    inbox: Queue,
    outbox: Queue,
    /// Called before each look into the inbox.
    prod: Option<Box<dyn Fn()>>,
}

impl Line for End {
    fn send(&self, message: &[u8]) {
        self.outbox.borrow_mut().push_back(message.to_vec());
    }

    fn take(&self) -> Option<Vec<u8>> {
        self.prod.iter().for_each(|prod| prod());
        self.inbox.borrow_mut().pop_front()
    }

    fn wait(&self, patience: Option<Duration>) -> Pin<Box<dyn Future<Output = Option<Vec<u8>>> + '_>> {
        Box::pin(poll_fn(move |_| match self.take() {
            None if patience.is_none() => Poll::Pending,
            message => Poll::Ready(message),
        }))
    }
}

/// A line to a helper that works whenever `is_awake` says so.
fn line(work: impl FnOnce(End) -> Work, is_awake: impl FnMut() -> bool + 'static) -> Box<dyn Line> {
    let End { inbox, outbox, .. } = End::default();
    let work = work(End { inbox: outbox.clone(), outbox: inbox.clone(), prod: None });
    let helper = RefCell::new((work, is_awake));
    let prod = move || {
        let (work, is_awake) = &mut *helper.borrow_mut();
        if is_awake() {
            assert!(
                work.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending(),
                "a helper gave up"
            );
        }
    };
    Box::new(End { inbox, outbox, prod: Some(Box::new(prod)) })
}

/// Helpers that square numbers. They dawdle, fail at multiples of seven, and in time die.
struct Unreliable(u64);

impl Monitor for Unreliable {
    fn hire(&self, _: usize, _: &[&Source]) -> Vec<Box<dyn Line>> {
        let helper = |number: u64| {
            let mut random = Random::new(self.0 * 8 + number, "helper");
            let (mut life, pace) = (random.below(300), 1 + random.below(12));
            let work = |end: End| -> Work {
                Box::pin(async move {
                    let (Errand::Score, ()) = (receive(&end).await?, receive(&end).await?) else {
                        return None;
                    };
                    serve(
                        &end,
                        async |&part: &u32| {
                            if part % 7 == 0 { Err(Error::Diverged) } else { Ok(part * part) }
                        },
                    )
                    .await
                })
            };
            line(work, move || {
                life = life.saturating_sub(1);
                life > 0 && random.below(pace) == 0
            })
        };
        (0..self.0 % 5).map(helper).collect()
    }
}

#[test]
fn outcomes_and_the_first_error_come_in_order_however_helpers_behave() {
    let mut spared = 0;
    for seed in 0..200 {
        let (monitor, mut taken, own) = (Unreliable(seed), Vec::new(), RefCell::new(BTreeSet::new()));
        let mut pool = Pool::new(Job::new(&monitor), 100);
        pool.hire(Errand::Score, &[], || ());
        let work = async |&part: &u32| {
            assert!(own.borrow_mut().insert(part), "the engine did part {part} twice");
            if part >= 77 && part % 7 == 0 {
                Err(Error::input(format!("part {part}")))
            } else {
                Ok(part * part)
            }
        };
        let keep = async |part, square| {
            taken.push((part, square));
            Ok(())
        };
        assert_says(block_on(pool.run(0..100, work, keep)).unwrap_err(), "part 77");
        assert_eq!(taken, (0..77).map(|part| (part, part * part)).collect::<Vec<_>>(), "seed {seed}");
        spared += 77 - own.borrow().range(..77).count();
    }
    assert!(spared > 2000, "the helpers did only {spared} parts");
}

#[test]
fn a_late_answer_is_never_taken_for_a_later_part() {
    let mut spared = 0;
    for seed in 0..200 {
        let monitor = Unreliable(seed);
        let mut pool = Pool::for_two(Job::new(&monitor));
        pool.hire(Errand::Score, &[], || ());
        for round in 0..50_u32 {
            spared += 2;
            let work = |part: &u32| {
                spared -= 1;
                part * part
            };
            assert_eq!(
                block_on(pool.run_both([round, round + 50], work)),
                [round.pow(2), (round + 50).pow(2)]
            );
        }
    }
    assert!(spared > 200, "the helpers did only {spared} parts");
}

#[test]
fn a_duet_gives_one_map_alone_on_two_threads_and_with_a_helper() {
    let files = [Source::new("rows.npy", npy(&blobs(160, 5, 4, 1)))];
    let settings =
        Settings { epochs: Some(470), batch: Some(16), layers: Some(vec![16]), ..Settings::default() };
    let run = |threads, helpers| {
        Trial { threads, helpers, settings: settings.clone(), fit_rows: 160 }.run(&files).unwrap()
    };
    let ((alone, _), (helped, errands)) = (run(1, 0), run(1, 1));
    assert_eq!(errands, [Errand::TrainInDuet as u8]);
    assert!(helped == alone && run(2, 0).0 == alone);
    assert_eq!(purity(alone.0.as_chunks().0, |row| row % 4), 1.0);
}

#[test]
fn a_halved_batch_gives_one_map_with_a_helper_or_without() {
    let files = [Source::new("rows.npy", npy(&blobs(600, 5, 4, 1)))];
    let run = |helpers| {
        let (layers, method) = (Some(vec![256, 256]), Method::Autoencoder);
        let settings = Settings { method, epochs: Some(12), batch: Some(512), layers, ..Settings::default() };
        Trial { threads: 1, helpers, settings, fit_rows: 600 }.run(&files).unwrap()
    };
    let (helped, errands) = run(1);
    assert!(errands.contains(&(Errand::TrainOnHalf as u8)));
    assert!(helped == run(0).0);
    assert_eq!(purity(helped.0.as_chunks().0, |row| row % 4), 1.0);
}

/// A shell with real helpers, which counts the errands that they answered a part of.
#[derive(Default)]
struct Crew {
    size: usize,
    answered: Rc<RefCell<BTreeSet<u8>>>,
}

impl Shell for Crew {
    fn emit(&self, _: Event) {}

    fn hire(&self, most: usize, files: &[&Source]) -> Vec<Box<dyn Line>> {
        let helper = |_| {
            let (files, answered): (Vec<_>, _) =
                (files.iter().copied().cloned().collect(), self.answered.clone());
            let work = |end: End| -> Work {
                Box::pin(async move {
                    let errand = end.inbox.borrow()[0][0];
                    let mut helping = std::pin::pin!(assist(&end, &files));
                    poll_fn(|context| {
                        let state = helping.as_mut().poll(context);
                        // An outcome begins with 1, and a failure with 0.
                        let has_answered =
                            end.outbox.borrow().iter().any(|answer| answer.first() == Some(&1));
                        answered.borrow_mut().extend(has_answered.then_some(errand));
                        state
                    })
                    .await
                })
            };
            line(work, || true)
        };
        (0..self.size.min(most)).map(helper).collect()
    }
}

/// Bytes that do not count as being in memory.
struct Stored(Vec<u8>);

impl Bytes for Stored {
    fn size(&self) -> u64 {
        self.0.size()
    }

    fn fill(&self, offset: u64, buffer: &mut [u8]) -> std::io::Result<()> {
        self.0.fill(offset, buffer)
    }
}

struct Trial {
    /// A browser has one. Parts grow with the threads.
    threads: usize,
    helpers: usize,
    settings: Settings,
    fit_rows: usize,
}

/// The positions and scores, and the errands that helpers took part in.
type Findings = ((Vec<f32>, Reply), Vec<u8>);

impl Trial {
    fn run(self, files: &[Source]) -> Result<Findings> {
        rayon::ThreadPoolBuilder::new().num_threads(self.threads).build().unwrap().install(|| {
            let crew = Rc::new(Crew { size: self.helpers, ..Crew::default() });
            let engine = block_on(Engine::new(crew.clone(), Backend::Cpu))?;
            let inputs =
                files.iter().map(|source| Input { source: source.clone(), role: Role::Any }).collect();
            let perform = |task, inputs| block_on(engine.execute(Command::Task(Box::new(task)), inputs));
            let adjustments = Adjustments { fit_rows: Some(self.fit_rows), ..Adjustments::default() };
            perform(Task::Open { add: false, adjustments }, inputs)?;
            let Reply::Map(map) = perform(Task::Fit { settings: self.settings, labels: None }, Vec::new())?
            else {
                panic!()
            };
            let scores = perform(Task::Score { run: map.run.id, k: 10, sample: Some(2500) }, Vec::new())?;
            Ok(((map.positions.0, scores), crew.answered.take().into_iter().collect()))
        })
    }
}

fn analyse(files: &[Source], helpers: usize, fit_rows: usize) -> Result<Findings> {
    Trial { threads: 1, helpers, settings: Settings { epochs: Some(1), ..Settings::default() }, fit_rows }
        .run(files)
}

#[test]
fn helpers_change_no_bit_of_a_tables_map_or_scores() {
    let header = (0..160).map(|at| format!("m{at},")).collect::<String>() + "label";
    let text = csv(&header, &noise(9000, 160, 1), |row| format!("kind {}", row % 3));
    let files = [Source::new("table.csv", text.clone().into_bytes())];
    let (helped, errands) = analyse(&files, 2, 9000).unwrap();
    assert_eq!(errands, [Errand::ParseTable, Errand::Search, Errand::Score].map(|errand| errand as u8));
    assert!(helped == analyse(&files, 0, 9000).unwrap().0);

    let mut lines: Vec<_> = text.lines().collect();
    (lines[2500], lines[4000]) = ("1,2", "3,4");
    let damaged = [Source::new("table.csv", lines.join("\n").into_bytes())];
    assert_says(analyse(&damaged, 2, 9000).unwrap_err(), "line 2501 has 2 cells");
}

#[test]
fn helpers_change_no_bit_of_a_10x_matrixs_map() {
    let entries = (0..400 * 400).map(|at| format!("{} {} {:<90}\n", at % 400 + 1, at / 400 + 1, mix(at) % 9));
    let matrix = format!(
        "%%MatrixMarket matrix coordinate integer general\n400 400 160000\n{}",
        entries.collect::<String>()
    );
    let list: String = (0..400).map(|at| format!("n{at}\n")).collect();
    let files = [("matrix.mtx", matrix), ("genes.tsv", list.clone()), ("barcodes.tsv", list)]
        .map(|(name, text)| Source::new(name, text.into_bytes()));
    let (helped, errands) = analyse(&files, 2, 400).unwrap();
    assert!(errands.contains(&(Errand::ParseEntries as u8)));
    assert!(helped == analyse(&files, 0, 400).unwrap().0);
}

#[test]
fn helpers_change_no_bit_of_a_cohorts_map_whether_or_not_they_can_open_it() {
    let events = |seed: u64| {
        let spillover = format!("|SPILL=2,A,B,1,0.{seed},0.2,1");
        fcs(&["A:CD3", "B:CD4", "C:CD8"], &noise(500, 3, seed).times(900.0), &spillover)
    };
    let folder = Folder::new().with("1.fcs", events(1));
    folder.run("convert 1.fcs -o rows.csv --save-recipe recipe.json");
    let mut recipe: serde_json::Value = serde_json::from_str(&folder.text("recipe.json")).unwrap();
    let axis = json!({"channel": "A", "transform": {"kind": "linear"}});
    let shape = json!({"rectangle": {"x": [-700, null], "y": [null, null]}});
    recipe["gates"] = json!([{"name": "Most", "parent": null, "x": axis, "y": axis, "shape": shape}]);
    recipe["filter"] = json!("Most");
    let recipe = [Source::new("recipe.json", recipe.to_string().into_bytes())];
    let stored = (1..9).map(|seed| Source::new(format!("{seed}.fcs"), Stored(events(seed))));
    let in_memory = (1..9).map(|seed| Source::new(format!("{seed}.fcs"), events(seed)));
    let [stored, in_memory]: [Vec<_>; 2] =
        [stored.chain(recipe.clone()).collect(), in_memory.chain(recipe).collect()];
    let alone = analyse(&stored, 0, 600).unwrap().0;
    assert!((2800..3400).contains(&(alone.0.len() / 2)));
    for (files, expected) in [
        (stored, &[Errand::Sift, Errand::Read, Errand::Place, Errand::Score][..]),
        (in_memory, &[Errand::Place, Errand::Score]),
    ] {
        let (helped, errands) = analyse(&files, 3, 600).unwrap();
        assert_eq!(errands, expected.iter().map(|&errand| errand as u8).collect::<Vec<_>>());
        assert!(helped == alone);
    }
}
