//! `cargo xtask bench`: each benchmark is a line in [`BENCHMARKS`], a function that returns its figures, and
//! programs in `benches`, whose README says how to add one.

mod bindings;
mod chart;
mod congestion;
mod endurance;
mod feel;
mod figure;
mod page;
mod programs;
mod replication;
mod samples;
mod sockets;

use std::ffi::OsString;

use anyhow::{Result, bail, ensure};

use self::figure::Figure;
use crate::process;
use crate::workspace::Profile;

type Benchmark = (&'static str, fn(Profile) -> Result<Vec<Figure>>);

const BENCHMARKS: &[Benchmark] = &[
    ("world-idle", |profile| replication::world(profile, "world-idle", 0)),
    ("world-1", |profile| replication::world(profile, "world-1", 100)),
    ("world-10", |profile| replication::world(profile, "world-10", 1_000)),
    ("world-bytes", replication::world_bytes),
    ("growth", replication::growth),
    ("decode", replication::decode),
    ("crowd", replication::crowd),
    ("cubes", replication::cubes),
    ("congestion", congestion::run),
    ("feel", feel::run),
    ("flight", sockets::flight),
    ("transport", sockets::transport),
    ("bindings", bindings::run),
    ("abuse", endurance::abuse),
    ("soak", endurance::soak),
];

struct Options {
    profile: Profile,
    json: bool,
    docs: bool,
    chosen: Vec<Benchmark>,
}

impl Options {
    fn parse(args: &[OsString]) -> Result<Self> {
        let mut options = Self { profile: Profile::Release, json: false, docs: false, chosen: Vec::new() };
        for arg in args {
            match BENCHMARKS.iter().find(|benchmark| arg == benchmark.0) {
                Some(benchmark) => options.chosen.push(*benchmark),
                None if arg == "--dev" => options.profile = Profile::Dev,
                None if arg == "--json" => options.json = true,
                None if arg == "--docs" => options.docs = true,
                None => {
                    let known: Vec<_> = BENCHMARKS.iter().map(|benchmark| benchmark.0).collect();
                    bail!("expected `--json`, `--docs`, `--dev` or one of {known:?}, found {arg:?}");
                }
            }
        }
        ensure!(
            !options.docs || options.profile == Profile::Release,
            "`--docs` cannot publish `--dev` figures"
        );
        if options.chosen.is_empty() {
            options.chosen = BENCHMARKS.to_vec();
        }
        Ok(options)
    }
}

/// Runs the named benchmarks, or all if there are none, each even if an earlier one failed. Standard output has
/// the figures and nothing else.
pub(crate) fn run(args: &[OsString]) -> Result<()> {
    let options = Options::parse(args)?;
    process::reserve_stdout();
    let (mut results, mut failures) = (Vec::new(), String::new());
    for (name, run) in options.chosen {
        eprintln!("\n== {name}");
        match run(options.profile)
            .and_then(|figures| figures.iter().try_for_each(Figure::check).map(|()| figures))
        {
            Ok(figures) => {
                if options.json {
                    figures.iter().for_each(|figure| println!("{}", figure.json()));
                }
                results.push((name, figures));
            }
            Err(error) => failures += &format!("\n  {name}: {error:#}"),
        }
    }
    if !options.json && !results.is_empty() {
        let all: Vec<_> = results.iter().flat_map(|(_, figures)| figures.clone()).collect();
        print!("{}", figure::table(&all));
    }
    if options.docs {
        page::write(&results)?;
    }
    if options.profile == Profile::Dev {
        eprintln!("`--dev` ran small and unoptimized, so these figures say nothing about speed");
    }
    ensure!(failures.is_empty(), "benchmarks failed:{failures}");
    Ok(())
}
