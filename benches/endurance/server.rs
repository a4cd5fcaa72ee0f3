//! The server's process. It prints its join URL, and each byte of its input stops or restarts play.

use std::collections::{HashMap, VecDeque};
use std::io::{self, Read};
use std::sync::mpsc::{self, TryRecvError};
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use fastrand::Rng;
use lanewire::{Call, EntityId, Error, Pacer, PeerId, Server, ServerEvent};

use crate::game::{Count, Echo, Mote, Referee, digest, schema};

const MOTES: usize = 200;
const MOVES: usize = 20;

/// Every limit has its default but the seats, and a grace that lets vanished clients expire within the run.
pub(crate) fn run(rate: u32) -> Result<()> {
    let builder = Server::builder(schema()?).listen("quic://127.0.0.1:0").allow_insecure().config(|config| {
        (config.tick_rate, config.max_peers, config.resume_grace) = (rate, 512, Duration::from_secs(10));
    });
    let mut server = builder.start()?;
    let motes = (0..MOTES).map(|_| server.spawn(Mote::default())).collect::<Result<_, _>>()?;
    let referee = server.spawn(Referee::default())?;
    println!("{}", server.join_url());
    let mut game = Game { server, motes, referee, counts: HashMap::new(), rng: Rng::with_seed(1) };

    let (sender, switches) = mpsc::channel();
    thread::spawn(move || while io::stdin().read_exact(&mut [0]).is_ok() && sender.send(()).is_ok() {});
    let (mut pacer, mut paused) = (Pacer::new(rate), false);
    loop {
        match switches.try_recv() {
            Ok(()) => {
                paused = !paused;
                game.server.edit(referee, |referee: &mut Referee| referee.pause += u32::from(paused))?;
            }
            Err(TryRecvError::Empty) => {}
            Err(TryRecvError::Disconnected) => return Ok(()),
        }
        while let Some(event) = game.server.poll() {
            game.handle(event)?;
        }
        if paused {
            let digest = digest!(game.server)?;
            game.server.set(referee, "digest", digest)?;
        } else {
            game.play()?;
        }
        game.server.tick();
        pacer.wait();
    }
}

struct Game {
    server: Server,
    motes: VecDeque<EntityId>,
    referee: EntityId,
    /// The number that each peer must send next.
    counts: HashMap<PeerId, u32>,
    rng: Rng,
}

impl Game {
    fn handle(&mut self, event: ServerEvent) -> Result<()> {
        match event {
            ServerEvent::Joined(peer) => _ = self.server.spawn_for(peer, Mote::default())?,
            ServerEvent::Left(peer, _) | ServerEvent::Back { peer, restarted: true, .. } => {
                self.counts.remove(&peer);
            }
            ServerEvent::Call(call) => self.answer(&call)?,
            _ => {}
        }
        Ok(())
    }

    fn answer(&mut self, call: &Call) -> Result<()> {
        let answered = if let Some(Count { number }) = call.get() {
            let next = self.counts.entry(call.caller()).or_default();
            ensure!(number == *next, "{} sent {number} where {next} was next", call.caller());
            *next += 1;
            self.server.reply(call, number)
        } else {
            self.server.reply(call, call.read::<Echo>()?.text)
        };
        match answered {
            Ok(()) | Err(Error::WouldBlock { .. }) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    fn play(&mut self) -> Result<()> {
        let Self { server, motes, rng, .. } = self;
        for _ in 0..MOVES {
            server.edit(motes[rng.usize(..MOTES)], |mote: &mut Mote| mote.x += rng.i32(-99..100))?;
        }
        server.set(motes[rng.usize(..MOTES)], "trail", vec![rng.u16(..); rng.usize(..8)])?;
        motes.pop_front().map(|oldest| server.despawn(oldest)).transpose()?;
        motes.push_back(server.spawn(Mote { label: rng.u32(..).to_string(), ..Mote::default() })?);
        Ok(server.edit(self.referee, |referee: &mut Referee| referee.beat += 1)?)
    }
}
