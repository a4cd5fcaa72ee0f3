//! A server under abuse, and one whose clients come and go for a long time.

use std::env;

use anyhow::{Context, Result, ensure};

use super::figure::Figure;
use super::samples::Samples;
use crate::process::command;
use crate::workspace::{self, Profile};

const MOST_KB_A_MINUTE: f64 = 128.0;

/// It uses only the default links, so it does not wait for GameNetworkingSockets to build.
fn run(profile: Profile, args: &str) -> Result<Samples> {
    let folder = workspace::build(profile, "-p lanewire-benches --bin bench-endurance")?;
    Samples::of(command(folder.join("bench-endurance"), args))
}

pub(super) fn abuse(profile: Profile) -> Result<Vec<Figure>> {
    let args = if profile == Profile::Dev { "abuse 4" } else { "abuse 80" };
    let samples = run(profile, args)?;
    let beside_calm = |name: &str, key: &str, unit: &str| -> Result<Figure> {
        let calm = ("no abusers", samples.median(&format!("calm-{key}"))?);
        Ok(Figure::new(name, samples.median(&format!("abused-{key}"))?, calm, unit))
    };
    let first_half = ("the first half", samples.median("first-mb")?);
    let figures = vec![
        beside_calm("abuse", "rate", "snapshots a second, at worst")?,
        beside_calm("abuse/link", "link", "ms of round trip")?,
        beside_calm("abuse/request", "p50", "ms for a request")?,
        beside_calm("abuse/request-p99", "p99", "ms for a request")?,
        Figure::new("abuse/memory", samples.median("second-mb")?, first_half, "MB at most, second half"),
    ];
    if profile == Profile::Release {
        ensure!(figures[0].ours >= 0.95 * figures[0].peer, "an honest client lost its rate: {figures:?}");
        ensure!(
            figures[4].ours <= 1.1 * figures[4].peer,
            "the server's memory did not level off: {figures:?}"
        );
    }
    Ok(figures)
}

pub(super) fn soak(profile: Profile) -> Result<Vec<Figure>> {
    let minutes = match env::var("LANEWIRE_SOAK_MINUTES") {
        Ok(given) => given.parse().ok().filter(|minutes| *minutes > 0),
        Err(_) => Some(20u64),
    };
    let minutes = minutes.context("LANEWIRE_SOAK_MINUTES must be a whole number above 0")?;
    let args =
        if profile == Profile::Dev { "soak 10 16".into() } else { format!("soak {} 128", minutes * 60) };
    let samples = run(profile, &args)?;
    let (growth, first_half) =
        (samples.median("kb-a-minute")?, ("the first half", samples.median("first-mb")?));
    ensure!(
        profile == Profile::Dev || growth < MOST_KB_A_MINUTE,
        "the server's memory grew by {growth} KB a minute, and {MOST_KB_A_MINUTE} are allowed"
    );
    let comparisons = ("worlds compared", samples.median("comparisons")?);
    Ok(vec![
        Figure::new("soak", growth, ("at most", MOST_KB_A_MINUTE), "KB of growth a minute"),
        Figure::new("soak/memory", samples.median("second-mb")?, first_half, "MB at most, second half"),
        Figure::new("soak/changes", samples.median("changes")?, comparisons, "leaves and resumes"),
    ])
}
