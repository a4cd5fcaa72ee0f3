//! Honest clients play alone, and then beside abusers.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use bench_kit::rig::Ticker;
use bench_kit::{median, report};
use lanewire::IoThread;

use crate::abusers;
use crate::host::Host;
use crate::player::{self, Player, compare};

const HONEST: usize = 32;
const RATE: u32 = 60;

pub(crate) fn run(length: Duration) -> Result<()> {
    let (mut host, io) = (Host::start(RATE)?, IoThread::new()?);
    let url = host.url.clone();
    let join = |_| anyhow::Ok(Player::new(player::builder(&io)?.connect(&url)?));
    let mut players = (0..HONEST).map(join).collect::<Result<Vec<_>>>()?;
    compare(&mut host, &mut players, 1)?;
    measure("calm", &mut host, &mut players, length / 4)?;

    let (stop, started) = (AtomicBool::new(false), Instant::now());
    thread::scope(|scope| {
        let abusers = scope.spawn(|| abusers::run(&url, &stop));
        let measured = measure("abused", &mut host, &mut players, length);
        host.report_memory(started);
        let compared = measured.and_then(|()| compare(&mut host, &mut players, 2));
        stop.store(true, Ordering::Relaxed);
        compared.and(abusers.join().expect("the abusers panicked"))
    })
}

fn measure(name: &str, host: &mut Host, players: &mut [Player], length: Duration) -> Result<()> {
    for player in players.iter_mut() {
        (player.snapshots, player.round_trips) = (0, Vec::new());
    }
    // An odd period, so that requests fall on every part of the server's tick.
    let (started, mut ticker) = (Instant::now(), Ticker::new(Duration::from_micros(3700)));
    while started.elapsed() < length {
        players.iter_mut().try_for_each(Player::step)?;
        host.watch()?;
        ticker.wait();
    }
    let fewest = players.iter().map(|player| player.snapshots).min().unwrap_or(0);
    report(&format!("{name}-rate"), fewest as f64 / started.elapsed().as_secs_f64());
    let mut requests = Vec::from_iter(players.iter().flat_map(|player| player.round_trips.clone()));
    requests.sort_unstable_by(f64::total_cmp);
    for (key, percent) in [("p50", 50), ("p99", 99)] {
        report(
            &format!("{name}-{key}"),
            requests.get(requests.len() * percent / 100).copied().unwrap_or(f64::NAN),
        );
    }
    let links = players.iter().map(|player| Ok(player.client.stats()?.rtt.as_secs_f64() * 1000.0));
    report(&format!("{name}-link"), median(links.collect::<Result<Vec<_>>>()?));
    Ok(())
}
