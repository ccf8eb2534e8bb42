//! Files, their preparation and the command line.

mod command_line;
mod cytometry;
mod damaged_files;
mod fcs;
mod made_up;
mod pool;
mod reading;
mod real_data;
mod single_cell;
mod stopping;
#[path = "../support/mod.rs"]
mod support;
mod tables;

use std::path::PathBuf;
use std::process::Command;

use lowland::io::{self, Dataset, Source};
use lowland::job::Job;
use lowland::{Matrix, Result};

fn read(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Dataset> {
    let source = pollster::block_on(Source::new(name, bytes.into()).unzipped(Job::unwatched()))?;
    pollster::block_on(io::read(&source, None, &[], Job::unwatched()))
}

fn values(dataset: &Dataset) -> Matrix {
    dataset.read(0..dataset.rows).unwrap()
}

fn names(dataset: &Dataset) -> Vec<&str> {
    dataset.columns.iter().map(|column| column.name.as_str()).collect()
}

#[track_caller]
fn assert_says(message: impl ToString, part: &str) {
    assert!(message.to_string().contains(part), "\"{part}\" is not in: {}", message.to_string());
}

/// An empty folder to run `lowland` in.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn with(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        std::fs::write(self.path(name), bytes).unwrap();
        self
    }

    /// Arguments are parted by spaces. In them, `~` is a space and `@` the data folder.
    fn output(&self, line: &str) -> std::process::Output {
        let data = std::env::var("LOWLAND_DATA").unwrap_or_default() + "/";
        let arguments = line.split(' ').map(|word| word.replace('~', " ").replace('@', &data));
        Command::new(env!("CARGO_BIN_EXE_lowland"))
            .args(arguments)
            .current_dir(self.0.path())
            .output()
            .unwrap()
    }

    /// Returns standard error.
    #[track_caller]
    fn run(&self, line: &str) -> String {
        let output = self.output(line);
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{line}: {said}");
        said
    }

    #[track_caller]
    fn json(&self, line: &str) -> serde_json::Value {
        let output = self.output(&format!("{line} --json"));
        serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("{line}: {}", String::from_utf8_lossy(&output.stderr)))
    }

    #[track_caller]
    fn fails(&self, line: &str, part: &str) {
        let output = self.output(line);
        assert_eq!(output.status.code(), Some(1), "{line}");
        assert_says(String::from_utf8_lossy(&output.stderr).lines().last().unwrap(), part);
    }

    fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn dataset(&self, name: &str) -> Dataset {
        read(name, std::fs::read(self.path(name)).unwrap()).unwrap()
    }

    fn matrix(&self, name: &str) -> Matrix {
        values(&self.dataset(name))
    }

    /// A column of a CSV file that has no quotes.
    fn column(&self, name: &str, title: &str) -> Vec<String> {
        let text = self.text(name);
        let at = text.lines().next().unwrap().split(',').position(|own| own == title).unwrap();
        text.lines().skip(1).map(|line| line.split(',').nth(at).unwrap().to_owned()).collect()
    }
}

fn numbers(list: &serde_json::Value) -> Vec<f32> {
    list.as_array().unwrap().iter().map(|value| value.as_f64().unwrap() as f32).collect()
}
