//! Decides when the program ends, and keeps Agones informed until then.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use lanewire::Server;
use lanewire::agones::{Agones, AgonesEvent};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// The reasons to end, apart from SIGTERM and Ctrl-C.
#[derive(clap::Args, Clone, Copy)]
pub struct Limits {
    /// End the match after this many seconds [default: run until SIGTERM or Ctrl-C]
    #[arg(long, value_name = "S", value_parser = seconds)]
    seconds: Option<Duration>,
    /// End the match once nobody has been in it for this many seconds; needs `--bots 0`
    #[arg(long, value_name = "S", value_parser = seconds)]
    pub empty_seconds: Option<Duration>,
    /// Run as an Agones GameServer; the two limits above then count from its allocation
    #[arg(long)]
    agones: bool,
}

/// Reads a flag's number of seconds.
pub fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

/// The program's time as a server.
pub struct Lifetime {
    limits: Limits,
    signalled: Arc<AtomicBool>,
    agones: Option<Agones>,
    /// `None` while a fleet holds the server in reserve, when it is meant to be empty.
    began: Option<Instant>,
}

impl Lifetime {
    /// From now on a first signal ends the match in good order, and a second ends the program at once.
    pub fn begin(limits: Limits) -> Result<Self> {
        let signalled = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_shutdown(signal, 128 + signal, signalled.clone())?;
            flag::register(signal, signalled.clone())?;
        }
        let mut agones = limits.agones.then(|| Agones::builder().start()).transpose()?;
        // This takes effect only once the game's loop runs.
        agones.iter_mut().for_each(Agones::ready);
        Ok(Self { limits, signalled, began: agones.is_none().then(Instant::now), agones })
    }

    /// Call it in each tick. When the match must end, it returns what to tell the players.
    pub fn check(&mut self, server: &Server) -> Option<&'static str> {
        if let Some(agones) = &mut self.agones {
            agones.update(server);
            while let Some(event) = agones.poll() {
                match event {
                    AgonesEvent::Allocated(allocation) => {
                        eprintln!("allocated as {:?}, with labels {:?}", allocation.name, allocation.labels);
                        self.began = Some(Instant::now());
                    }
                    AgonesEvent::Trouble(error) => eprintln!("{error}"),
                    _ => {}
                }
            }
        }
        if self.signalled.load(Ordering::Relaxed) {
            return Some("the server was told to stop");
        }
        let (age, Limits { seconds, empty_seconds, .. }) = (self.began?.elapsed(), self.limits);
        let is_over = seconds.is_some_and(|limit| age >= limit)
            || empty_seconds.is_some_and(|limit| server.empty_for().min(age) > limit);
        is_over.then_some("the match is over")
    }

    /// Gives the GameServer back. The players must have been seen off already.
    pub fn end(self) -> Result<()> {
        Ok(self.agones.map_or(Ok(()), Agones::shutdown)?)
    }
}
