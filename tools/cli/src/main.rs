//! The `lanewire` program: reads the command line, runs one command, and reports its failure.

mod causes;
mod chat;
mod commands;
mod crowd;
mod generate;
mod interrupt;
mod joining;
mod json;
mod numbers;
mod output;
mod scenes;
mod tickets;
mod traffic;
mod world;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;
use crate::output::{Output, ReaderGone};

/// Tools for games that use Lanewire.
#[derive(Parser)]
#[command(name = "lanewire", version)]
struct Arguments {
    /// Print one JSON object a line
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let Arguments { json, command } = Arguments::parse();
    match command.run(if json { Output::Json } else { Output::Text }) {
        Err(error) if !error.is::<ReaderGone>() => {
            output::complain(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
