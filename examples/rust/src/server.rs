//! Gives each client a player, keeps its score, and stops when the last one has left, or on SIGTERM or Ctrl-C.
//!
//! `cargo run --bin counter-server`. The types are from `lanewire gen counter.toml --lang rust`.

mod counter;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use counter::{Add, Player};
use lanewire::{Pacer, Server, ServerEvent};
use signal_hook::consts::{SIGINT, SIGTERM};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let stop = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(SIGINT, stop.clone())?;
    signal_hook::flag::register(SIGTERM, stop.clone())?;
    let mut server = Server::listen("quic://127.0.0.1:0", counter::schema())?;
    println!("{}", server.join_url());
    let (mut pacer, mut players) = (Pacer::new(60), 0);
    while !stop.load(Ordering::Relaxed) {
        while let Some(event) = server.poll() {
            match event {
                ServerEvent::Joined(peer) => {
                    server.spawn_for(peer, Player::default())?;
                    players += 1;
                }
                ServerEvent::Call(call) => {
                    if let (Some(add), Some(entity)) = (call.get::<Add>(), call.entity()) {
                        let score = server.edit(entity, |player: &mut Player| {
                            player.score = player.score.saturating_add(add.points.into());
                            player.score
                        })?;
                        server.reply(&call, score)?;
                    }
                }
                ServerEvent::Left(..) if players == 1 => return Ok(()),
                ServerEvent::Left(..) => players -= 1,
                _ => {}
            }
        }
        server.tick();
        pacer.wait();
    }
    // Dropping the server waits until the players have this, and all that was sent before it.
    server.close("the server was told to stop");
    Ok(())
}
