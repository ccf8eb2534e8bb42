//! The command line: a thin shell around the engine.

mod actions;
mod arguments;
mod reports;
mod session;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let arguments = arguments::Arguments::parse();
    // On one of rayon's own threads, each short parallel step starts without waking the pool from outside.
    let pool = rayon::ThreadPoolBuilder::new().stack_size(16 << 20).build().expect("threads can be started");
    match pool.install(|| actions::perform(arguments)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("lowland: {error}");
            ExitCode::FAILURE
        }
    }
}
