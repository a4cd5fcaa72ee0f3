//! `lanewire inspect`: joins a server with no schema and prints the world that it sees, or what it is sent.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use lanewire::{Client, ClientEvent};

use crate::joining::Joining;
use crate::numbers;
use crate::output::{Output, complain};
use crate::traffic::Counters;
use crate::world::{Changes, World};

/// The longest wait between polls, which also run the session's timeouts.
const POLL_PERIOD: Duration = Duration::from_millis(50);
/// A running server speaks every second, even when its world is still.
const SUSPECT_SILENCE: Duration = Duration::from_secs(3);
/// How long the world may take to arrive before `--traffic` measures, and after a change of map.
const SYNC_PATIENCE: Duration = Duration::from_secs(10);
const TRAFFIC_TIME: Duration = Duration::from_secs(5);

/// Join any Lanewire server and print its world, or where its bandwidth goes
#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Inspect {
    /// How long to watch, once admitted, before printing [default with --traffic: 5]
    #[arg(long, value_name = "S", value_parser = numbers::seconds, required_unless_present = "traffic")]
    seconds: Option<Duration>,
    /// Once the world has arrived, measure the bytes received by entity type, field, RPC and lane
    #[arg(long)]
    traffic: bool,
    #[command(flatten)]
    joining: Joining,
}

impl Inspect {
    pub(super) fn run(self, output: Output) -> Result<()> {
        let mut client = self.joining.prepare(1)?.dial()?;
        let time = self.seconds.unwrap_or(TRAFFIC_TIME);
        // The session's own timeouts end this wait.
        let mut changes = Changes::default();
        watch(&mut client, &mut changes, Duration::MAX, |client| client.peer_id().is_some())?;
        let show = if self.traffic { show_traffic } else { show_world };
        show(client, changes, time, output)
    }
}

fn show_world(mut client: Client, mut changes: Changes, time: Duration, output: Output) -> Result<()> {
    watch(&mut client, &mut changes, time, |_| false)?;
    if changes.maps > 0 {
        watch(&mut client, &mut changes, SYNC_PATIENCE, |client| client.is_synced())?;
    }
    ensure!(
        client.is_synced(),
        "never synced: the world was still arriving after {time:?} (entities so far: {}); try more --seconds",
        client.entities().count()
    );
    let transport = leave(&mut client)?;
    output.report(&World::read(&client, transport, changes)?)
}

fn show_traffic(mut client: Client, mut changes: Changes, time: Duration, output: Output) -> Result<()> {
    watch(&mut client, &mut changes, SYNC_PATIENCE, |client| client.is_synced())?;
    if !client.is_synced() {
        complain(format_args!(
            "warning: the world was still arriving after {SYNC_PATIENCE:?}, so the figures include the rest of it"
        ));
    }
    let (start, before, maps) = (Instant::now(), Counters::read(&mut client)?, changes.maps);
    watch(&mut client, &mut changes, time, |_| false)?;
    if changes.maps > maps {
        complain("warning: the map changed, so the figures include the new world's arrival");
    }
    let (elapsed, after) = (start.elapsed(), Counters::read(&mut client)?);
    output.report(&after.since(&before, elapsed, leave(&mut client)?))
}

/// Follows the session until it is `done`, or for `time`.
fn watch(
    client: &mut Client,
    changes: &mut Changes,
    time: Duration,
    done: impl Fn(&Client) -> bool,
) -> Result<()> {
    let (start, mut admitted) = (Instant::now(), client.peer_id().is_some());
    loop {
        while let Some(event) = client.poll() {
            changes.count(&event);
            match event {
                ClientEvent::Connected(_) => admitted = true,
                // It fails only if the session has ended, which an event then reports.
                ClientEvent::MapChanged { map, .. } => _ = client.loaded(map),
                ClientEvent::Disconnected(why) if admitted => bail!("the session ended early: {why}"),
                ClientEvent::Disconnected(why) => bail!("cannot join the server: {why}"),
                _ => {}
            }
        }
        client.flush();
        let left = time.saturating_sub(start.elapsed());
        if left.is_zero() || done(client) {
            return Ok(());
        }
        client.wait(left.min(POLL_PERIOD));
    }
}

/// Ends the session, and returns the name of its transport.
fn leave(client: &mut Client) -> Result<&'static str> {
    let stats = client.stats()?;
    if stats.silent_for >= SUSPECT_SILENCE {
        let silence = stats.silent_for;
        complain(format_args!(
            "warning: the server has been silent for {silence:.1?}; this report may be stale"
        ));
    }
    client.close("the inspection is over");
    Ok(stats.transport.name())
}
