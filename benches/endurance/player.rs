//! An honest client, which fails the run if its session ends or it is answered wrongly.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use bench_kit::rig::Ticker;
use lanewire::{Client, ClientBuilder, ClientEvent, IoThread};

use crate::game::{Count, Referee, digest, schema};
use crate::host::Host;

const COUNT_EVERY: Duration = Duration::from_millis(200);
const PATIENCE: Duration = Duration::from_secs(60);

/// A client whose requests wait for as long as a busy machine takes.
pub(crate) fn builder(io: &IoThread) -> Result<ClientBuilder> {
    Ok(Client::builder(schema()?)
        .io_thread(io)
        .allow_insecure()
        .config(|config| config.request_timeout = PATIENCE))
}

pub(crate) struct Player {
    pub(crate) client: Client,
    pub(crate) snapshots: u64,
    /// Of its requests, in milliseconds.
    pub(crate) round_trips: Vec<f64>,
    answered: u32,
    asked: Instant,
    waiting: bool,
}

impl Player {
    pub(crate) fn new(client: Client) -> Self {
        Self {
            client,
            snapshots: 0,
            round_trips: Vec::new(),
            answered: 0,
            asked: Instant::now(),
            waiting: false,
        }
    }

    pub(crate) fn step(&mut self) -> Result<()> {
        let client = &mut self.client;
        while let Some(event) = client.poll() {
            match event {
                ClientEvent::Changed { entity, .. } if client.type_of(entity)? == referee(client)? => {
                    self.snapshots += 1
                }
                ClientEvent::Reply(reply) => {
                    ensure!(reply.result::<u32>()? == self.answered, "an answer was to another request");
                    self.round_trips.push(self.asked.elapsed().as_secs_f64() * 1000.0);
                    (self.answered, self.waiting) = (self.answered + 1, false);
                }
                ClientEvent::Disconnected(why) => bail!("an honest client was lost: {why}"),
                _ => {}
            }
        }
        if client.is_synced() && !self.waiting && self.asked.elapsed() >= COUNT_EVERY {
            client.call(Count { number: self.answered })?;
            (self.asked, self.waiting) = (Instant::now(), true);
        }
        client.flush();
        Ok(())
    }

    fn agrees(&self, pause: u32) -> Result<bool> {
        let Some(id) = self.client.entities_of::<Referee>().next() else { return Ok(false) };
        let referee: Referee = self.client.read(id)?;
        Ok(referee.pause == pause && referee.digest == digest!(self.client)?)
    }
}

fn referee(client: &Client) -> Result<lanewire::EntityTypeId> {
    Ok(client.schema().ok_or(lanewire::Error::NotConnected)?.entity_type("Referee")?)
}

/// Stops play for the `pause`th time, until each player has had the server's world.
pub(crate) fn compare(host: &mut Host, players: &mut [Player], pause: u32) -> Result<()> {
    host.switch()?;
    let (started, mut ticker) = (Instant::now(), Ticker::new(Duration::from_millis(50)));
    let mut agreed = vec![false; players.len()];
    while agreed.contains(&false) {
        ensure!(started.elapsed() < PATIENCE, "a client's world differs from the server's");
        for (player, agreed) in players.iter_mut().zip(&mut agreed) {
            player.step()?;
            *agreed = *agreed || player.agrees(pause)?;
        }
        host.watch()?;
        ticker.wait();
    }
    host.switch()
}
