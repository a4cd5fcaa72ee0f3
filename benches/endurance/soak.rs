//! Clients keep leaving, joining and resuming, and every so often each must have the server's world.

use std::time::{Duration, Instant};

use anyhow::Result;
use bench_kit::report;
use bench_kit::rig::Ticker;
use fastrand::Rng;
use lanewire::{Client, ClientStatus, IoThread};

use crate::host::Host;
use crate::player::{self, Player, compare};

const RATE: u32 = 20;
const COMPARE_EVERY: Duration = Duration::from_secs(15);

pub(crate) fn run(length: Duration, count: usize) -> Result<()> {
    let (mut host, io, mut rng) = (Host::start(RATE)?, IoThread::new()?, Rng::with_seed(1));
    let url = host.url.clone();
    let join =
        |token: &str| anyhow::Ok(Player::new(player::builder(&io)?.resume_token(token).connect(&url)?));
    let mut players = (0..count).map(|_| join("")).collect::<Result<Vec<_>>>()?;
    let (mut leaving, mut changes, mut pauses) = (Vec::<Client>::new(), 0, 0);
    let (started, mut compared, mut ticker) =
        (Instant::now(), Instant::now(), Ticker::new(Duration::from_secs(1) / RATE));
    loop {
        players.iter_mut().try_for_each(Player::step)?;
        leaving.retain_mut(|client| {
            while client.poll().is_some() {}
            client.disconnect_reason().is_none()
        });
        let player = &mut players[rng.usize(..count)];
        if player.client.status() == ClientStatus::Connected && rng.bool() {
            player.round_trips.clear();
            let token = player.client.resume_token().unwrap_or_default().to_owned();
            match changes % 4 {
                0 => player.client.reconnect()?,
                1 => leaving.push(std::mem::replace(player, join(&token)?).client),
                2 => {
                    player.client.close("bye");
                    leaving.push(std::mem::replace(player, join("")?).client);
                }
                _ => {
                    // It hangs up and never dials again, so its seat expires.
                    player.client.reconnect()?;
                    *player = join("")?;
                }
            }
            changes += 1;
        }
        let is_over = started.elapsed() >= length;
        if is_over || compared.elapsed() >= COMPARE_EVERY {
            pauses += 1;
            compare(&mut host, &mut players, pauses)?;
            compared = Instant::now();
        }
        host.watch()?;
        if is_over {
            break;
        }
        ticker.wait();
    }
    host.report_memory(started);
    report("changes", changes.into());
    report("comparisons", f64::from(pauses) * count as f64);
    Ok(())
}
