//! Shows the engine's events, and holds its files aside until the whole command has succeeded.

use std::cell::RefCell;
use std::io::Write;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use lowland::engine::{Event, Shell};
use lowland::{Error, Result};
use tempfile::{NamedTempFile, TempPath};

pub struct Terminal {
    bar: ProgressBar,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    /// Where the engine's next files go.
    target: PathBuf,
    open: Option<NamedTempFile>,
    /// The finished files for `target`, by the engine's names for them.
    received: Vec<(String, TempPath)>,
    staged: Vec<(TempPath, PathBuf)>,
    failure: Option<Error>,
}

fn failed(path: &Path, cause: impl ToString) -> Error {
    Error::file(path.display().to_string(), cause)
}

/// Beside its target, so that moving it there is one atomic step.
pub fn temporary(target: &Path) -> Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let file = builder.prefix(".lowland").tempfile_in(target.parent().unwrap_or(Path::new(".")));
    file.map_err(|error| failed(target, format!("it cannot be written: {}.", error.kind())))
}

impl Terminal {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("{bar:30} {percent:>3}% {msg}").expect("the template is valid");
        Self { bar: ProgressBar::new(1000).with_style(style), state: RefCell::default() }
    }

    pub fn say(&self, sentence: &str) {
        self.bar.suspend(|| eprintln!("{sentence}"));
    }

    /// Runs `work`, and stages the files that it sends. Several files get their samples' names added to `target`.
    pub fn receive<T>(&self, target: &Path, work: impl FnOnce() -> Result<T>) -> Result<()> {
        target.clone_into(&mut self.state.borrow_mut().target);
        work()?;
        let mut state = self.state.borrow_mut();
        let (received, stem) =
            (std::mem::take(&mut state.received), target.file_stem().unwrap_or_default().display());
        let several = received.len() > 1;
        for (name, file) in received {
            let own = target.with_file_name(format!("{stem}_{}", name.replace("_lowland.", ".")));
            state.staged.push((file, if several { own } else { target.to_owned() }));
        }
        state.failure.take().map_or(Ok(()), Err)
    }

    pub fn write(&self, target: &Path, text: &str) -> Result<()> {
        let bytes = lowland::Bulk(text.as_bytes().to_vec());
        self.receive(target, || {
            self.emit(Event::File { name: String::new(), bytes, last: true });
            Ok(())
        })
    }

    /// Replaces the contents of the file that was staged last.
    pub fn rework(&self, change: impl FnOnce(&[u8]) -> Result<Vec<u8>>) -> Result<()> {
        let state = self.state.borrow();
        let (file, target) = state.staged.last().expect("a file is staged");
        let changed = change(&std::fs::read(file).map_err(|error| failed(target, error))?)?;
        std::fs::write(file, changed).map_err(|error| failed(target, error))
    }

    pub fn targets(&self) -> Vec<PathBuf> {
        self.state.borrow().staged.iter().map(|(_, target)| target.clone()).collect()
    }

    pub fn commit(&self) -> Result<()> {
        self.bar.finish_and_clear();
        self.state.take().staged.into_iter().try_for_each(|(file, target)| {
            file.persist(&target).map_err(|error| failed(&target, error.error))
        })
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

impl State {
    fn append(&mut self, name: String, bytes: &[u8], last: bool) -> Result<()> {
        let mut file = self.open.take().map_or_else(|| temporary(&self.target), Ok)?;
        file.write_all(bytes).map_err(|error| failed(&self.target, error))?;
        if last {
            self.received.push((name, file.into_temp_path()));
        } else {
            self.open = Some(file);
        }
        Ok(())
    }
}

impl Shell for Terminal {
    fn emit(&self, event: Event) {
        match event {
            Event::Progress { phase, fraction, seconds_left } => {
                // A log gets a line for each phase instead of a bar.
                if self.bar.is_hidden() && self.bar.prefix() != phase {
                    eprintln!("{phase}…");
                }
                self.bar.set_position((1000.0 * fraction) as u64);
                self.bar.set_message(
                    seconds_left.map_or(phase.clone(), |left| format!("{phase}, {left:.0} s left")),
                );
                self.bar.set_prefix(phase);
            }
            Event::Notice(sentence) => self.say(&sentence),
            Event::File { name, bytes, last } => {
                let mut state = self.state.borrow_mut();
                if state.failure.is_none() {
                    state.failure = state.append(name, &bytes, last).err();
                }
            }
            Event::Loss(_) | Event::Snapshot { .. } => {}
        }
    }
}
