//! `cargo xtask test match`: every client in one match, once with each server.

mod programs;
mod verdict;

use std::env;
use std::hash::{BuildHasher, RandomState};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use self::programs::{CLIENTS, Program, SERVERS};
use self::verdict::Report;
use crate::files::recreate;
use crate::process::target_directory;
use crate::running;
use crate::running::Running;

/// For one match. Several runtimes and a browser start at once, perhaps on two cores.
const DEADLINE: Duration = Duration::from_secs(180);

pub(crate) fn test() -> Result<()> {
    let (servers, clients) =
        (build(SERVERS, "LANEWIRE_MATCH_SERVERS")?, build(CLIENTS, "LANEWIRE_MATCH_CLIENTS")?);
    let names = Vec::from_iter(clients.iter().map(|client| client.0)).join(", ");
    let mut failures = String::new();
    for (name, server) in &servers {
        let seeds = seeds(clients.len());
        match play(server, &clients, &seeds) {
            Ok(()) => eprintln!("with the {name} server and the seeds {seeds:?}, these agree: {names}"),
            Err(error) => {
                failures += &format!("\n    with the {name} server and the seeds {seeds:?}: {error:#}")
            }
        }
    }
    ensure!(failures.is_empty(), "the clients {names} do not agree{failures}");
    Ok(())
}

/// Builds all of `programs`, or those that `variable` lists.
fn build(programs: &[Program], variable: &str) -> Result<Vec<(&'static str, Command)>> {
    let known: Vec<_> = programs.iter().map(|program| program.0).collect();
    let chosen = env::var(variable).unwrap_or_else(|_| known.join(","));
    let build = |wanted: &str| {
        let Some((name, build)) = programs.iter().find(|program| program.0 == wanted) else {
            bail!("{variable} has {wanted:?}, which is not one of {known:?}");
        };
        Ok((*name, build().with_context(|| format!("cannot build the {name} program"))?))
    };
    chosen.split(',').map(build).collect()
}

/// Distinct, and a step of one more than a multiple of 6 apart, so that they take turns at each variant.
fn seeds(count: usize) -> Vec<u32> {
    let random = |below: u64| (RandomState::new().hash_one(0) % below) as u32;
    let (first, step) = (1 + random(15_000), 1 + 6 * random(2_500 / count as u64));
    (0..count as u32).map(|index| first + index * step).collect()
}

fn play(server: &Command, clients: &[(&'static str, Command)], seeds: &[u32]) -> Result<()> {
    let (scratch, players) = (target_directory().join("match-output"), clients.len().to_string());
    recreate(&scratch)?;
    let deadline = Instant::now() + DEADLINE;
    let mut server = Running::start("the server".into(), server, &[&players], scratch.join("server"))?;
    let url = server.first_line(deadline)?;
    let mut all = Vec::new();
    for ((name, client), seed) in clients.iter().zip(seeds) {
        let args = [&*url, &seed.to_string(), &players];
        all.push(Running::start(
            format!("the {name} client"),
            client,
            &args,
            scratch.join(seed.to_string()),
        )?);
    }
    all.push(server);
    running::finish(&mut all, deadline)?;
    let mut reports = Vec::new();
    for (((name, _), seed), client) in clients.iter().zip(seeds).zip(&all) {
        reports.push(Report { name, seed: *seed, text: client.output()? });
    }
    verdict::check(&reports)
}
