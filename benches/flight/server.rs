//! The server's process. Its tick is all that the game's thread does: inputs, flight, writes and snapshots.

use std::time::Duration;

use anyhow::{Result, ensure};
use bench_kit::report;
use bench_kit::rig::{self, Host, Phase};
use lanewire::{LaneId, Server, ServerEvent};
use lanewire_flight::{LOITERERS, PILOTS, Pattern, Sky};

use crate::truth;

pub(crate) fn run(length: Duration, pattern: Pattern, url: &str) -> Result<()> {
    let mut server =
        Server::builder(Sky::schema()?).config(Sky::configure).listen(url).allow_insecure().start()?;
    let mut sky = Sky::new(0);
    sky.add_loiterers(&mut server, LOITERERS)?;
    let (join_url, address) = (server.join_url(), server.addresses()[0].to_string());
    let mut game =
        Game { server, sky, link: url.split(':').next().unwrap_or_default().into(), ticks: 0, mark: (0, 0) };
    rig::serve(&mut game, &["clients", &pattern.to_string(), &join_url, &address], length);
    Ok(())
}

struct Game {
    server: Server,
    sky: Sky,
    /// The name of the link that was asked for.
    link: String,
    ticks: u64,
    /// The ticks and the packets when the measurement began.
    mark: (u64, u64),
}

impl Game {
    fn play(&mut self, phase: Phase) -> Result<()> {
        while let Some(event) = self.server.poll() {
            let failed = matches!(event, ServerEvent::Left(..) | ServerEvent::JoinFailed(..));
            ensure!(!failed || phase == Phase::Finishing, "a client was lost: {event:?}");
            self.sky.handle(&mut self.server, &event)?;
        }
        if phase != Phase::Finishing {
            self.sky.step(&mut self.server)?;
        }
        self.server.tick();
        self.ticks += 1;
        Ok(())
    }
}

impl Host for Game {
    fn tick(&mut self, phase: Phase) {
        self.play(phase).expect("the tick failed");
    }

    fn is_full(&self) -> bool {
        self.server.peers().count() == PILOTS
    }

    fn enter(&mut self, phase: Phase) {
        let server = &mut self.server;
        let packets = server.peers().flat_map(|peer| server.stats(peer)).map(|it| it.packets_sent).sum();
        let before = std::mem::replace(&mut self.mark, (self.ticks, packets));
        if phase == Phase::Finishing {
            for stats in server.peers().flat_map(|peer| server.stats(peer)) {
                assert_eq!(stats.transport.name(), self.link, "a peer is on the wrong link");
            }
            report("admitted", server.peers().count() as f64);
            report("packets", (packets - before.1) as f64 / (self.ticks - before.0) as f64 / PILOTS as f64);
            let truth = truth::encode(server).expect("every entity is an aircraft");
            server.broadcast(LaneId::RELIABLE, truth).expect("cannot send");
        }
    }
}
