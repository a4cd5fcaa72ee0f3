//! `lanewire swarm`: joins a server with many clients and measures what they receive.

use std::fmt;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use lanewire::Pacer;
use lanewire_flight::Pattern;
use serde::Serialize;

use crate::crowd::Crowd;
use crate::joining::Joining;
use crate::numbers;
use crate::output::{Output, complain};

/// Ticks a second until the server has told its own rate.
const FIRST_TICK_RATE: u32 = 60;
/// How long admitted clients get to receive the world before the measurement starts regardless.
const SYNC_LIMIT: Duration = Duration::from_secs(10);

/// Load any Lanewire server with many clients
#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Swarm {
    /// How many clients join, each with its own socket
    #[arg(long, value_name = "N", value_parser = numbers::count::<1, 60_000>)]
    clients: usize,
    /// How long to measure, once the clients are in
    #[arg(long, value_name = "S", value_parser = numbers::seconds)]
    seconds: Duration,
    /// Send the inputs that the scene `flight` takes: idle, weave or aggressive
    #[arg(long, value_name = "PATTERN")]
    fly: Option<Pattern>,
    #[command(flatten)]
    joining: Joining,
}

impl Swarm {
    pub(super) fn run(self, output: Output) -> Result<()> {
        let mut crowd = Crowd::new(self.joining.prepare(self.clients)?, self.clients, self.fly)?;
        let mut pacer = join(&mut crowd, self.clients)?;
        let Some(transport) = crowd.transport() else {
            bail!("no client was admitted{}", crowd.not_admitted);
        };
        let unsynced = crowd.syncing();

        let (before, start) = (crowd.received(), Instant::now());
        let bar = progress("measuring", self.seconds.as_millis() as u64)?;
        let (mut ticks, mut skipped) = (0, 0);
        while start.elapsed() < self.seconds && crowd.remaining() > 0 {
            skipped += pacer.wait();
            ticks += 1;
            crowd.tick()?;
            bar.set_message(format!("{} connected", crowd.remaining()));
            bar.set_position(start.elapsed().as_millis() as u64);
        }
        let (after, window) = (crowd.received(), start.elapsed().max(self.seconds));
        drop(bar);

        if unsynced > 0 {
            complain(format_args!("warning: clients still syncing when the measurement began: {unsynced}"));
        }
        if skipped > ticks {
            complain("warning: the swarm missed most of its own ticks; this machine may be the bottleneck");
        }
        for (title, causes) in [("not admitted", &crowd.not_admitted), ("dropped", &crowd.dropped)] {
            if causes.count() > 0 {
                complain(format_args!("warning: some clients were {title}{causes}"));
            }
        }
        let rate = |total: u64| {
            (total as f64 / crowd.admitted as f64 / window.as_secs_f64() * 100.0).round() / 100.0
        };
        output.report(&Measurement {
            transport,
            admitted: crowd.admitted,
            dropped: crowd.dropped.count(),
            snapshot_hz: rate(after.snapshots - before.snapshots),
            wire_bytes_per_client_s: rate(after.wire_bytes.saturating_sub(before.wire_bytes)),
        })
    }
}

/// Runs until every client is in and has the world, or has failed. Returns a pacer at the server's rate.
fn join(crowd: &mut Crowd, clients: usize) -> Result<Pacer> {
    let bar = progress("joining", clients as u64)?;
    let (mut rate, mut pacer) = (FIRST_TICK_RATE, Pacer::new(FIRST_TICK_RATE));
    let mut all_answered = None;
    loop {
        crowd.tick()?;
        if let Some(told) = crowd.tick_rate().map(|told| told.max(1)).filter(|told| *told != rate) {
            (rate, pacer) = (told, Pacer::new(told));
        }
        bar.set_message(format!("{} of {clients} admitted", crowd.admitted));
        bar.set_position((crowd.admitted - crowd.syncing()) as u64);
        if !crowd.is_joining() {
            let waited = all_answered.get_or_insert_with(Instant::now).elapsed();
            if crowd.syncing() == 0 || waited >= SYNC_LIMIT {
                return Ok(pacer);
            }
        }
        pacer.wait();
    }
}

/// A bar on standard error, if that is a terminal. It is erased when dropped.
fn progress(stage: &'static str, length: u64) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{prefix:9} {wide_bar} {percent:>3}% {msg}")?;
    Ok(ProgressBar::new(length).with_style(style).with_prefix(stage).with_finish(ProgressFinish::AndClear))
}

#[derive(Serialize)]
struct Measurement {
    transport: &'static str,
    admitted: usize,
    dropped: usize,
    snapshot_hz: f64,
    wire_bytes_per_client_s: f64,
}

impl fmt::Display for Measurement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "transport: {}", self.transport)?;
        writeln!(f, "admitted:  {}", self.admitted)?;
        writeln!(f, "dropped:   {}", self.dropped)?;
        writeln!(f, "snapshots: {:.1} a second for each client", self.snapshot_hz)?;
        write!(f, "received:  {:.0} bytes a second for each client", self.wire_bytes_per_client_s)
    }
}
