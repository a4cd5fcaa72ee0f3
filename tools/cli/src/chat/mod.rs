//! The terminal chat of `lanewire mesh`. A message is one line of UTF-8, with no header and no line feed.

mod input;
mod transcript;

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use lanewire_mesh::{Event, Peer, Termination};

use self::input::{Input, Progress};
use self::transcript::Transcript;
use crate::interrupt::Interrupt;
use crate::output::{self, Output};

/// How long a typed line, a signal or the end of `--seconds` may go unnoticed.
const TURN: Duration = Duration::from_millis(20);

/// The most events, and the most lines, in a turn, so that a flood of one kind cannot hold up the other.
const BATCH: usize = 64;

#[derive(Clone, Copy)]
enum Phase {
    Joining,
    Chatting { since: Instant },
    Leaving,
}

struct Chat {
    peer: Peer,
    limit: Option<Duration>,
    phase: Phase,
    input: Input,
    transcript: Transcript,
}

/// Chats for `limit` from the moment that `peer` is in its session, or without one until the input ends.
pub(crate) fn run(peer: Peer, limit: Option<Duration>, output: Output) -> Result<()> {
    let interrupt = Interrupt::catch().context("cannot handle signals")?;
    let transcript = Transcript::new(peer.local_address(), output);
    let input = Input::start().context("cannot start a thread for standard input")?;
    let result = Chat { peer, limit, phase: Phase::Joining, input, transcript }.run(&interrupt);
    interrupt.pass_on();
    result
}

impl Chat {
    fn run(mut self, interrupt: &Interrupt) -> Result<()> {
        while self.listen()?.is_continue() {
            let progress = self.speak();
            if !matches!(self.phase, Phase::Leaving) && (interrupt.came() || self.is_over(progress)) {
                self.peer.close();
                self.phase = Phase::Leaving;
            }
            if progress != Progress::Sending {
                self.peer.wait(TURN);
            }
        }
        Ok(())
    }

    fn listen(&mut self) -> Result<ControlFlow<()>> {
        for event in std::iter::from_fn(|| self.peer.poll()).take(BATCH) {
            let written = self.transcript.record(&event);
            match (event, self.phase) {
                (Event::Connected { .. }, Phase::Joining) => {
                    self.phase = Phase::Chatting { since: Instant::now() }
                }
                // A closed standard output must not turn a failure into a success.
                (Event::Terminated(why), phase) => {
                    return verdict(why, phase).and(written).map(ControlFlow::Break);
                }
                _ => {}
            }
            written?;
        }
        Ok(ControlFlow::Continue(()))
    }

    fn speak(&mut self) -> Progress {
        match self.phase {
            Phase::Chatting { .. } => self.input.send_to(&self.peer),
            Phase::Joining | Phase::Leaving => Progress::Waiting,
        }
    }

    fn is_over(&self, input: Progress) -> bool {
        match (self.phase, self.limit) {
            (Phase::Chatting { since }, Some(limit)) => since.elapsed() >= limit,
            _ => input == Progress::Ended,
        }
    }
}

fn verdict(why: Termination, phase: Phase) -> Result<()> {
    match (why, phase) {
        (Termination::Closed { flushed, .. }, _) => {
            if !flushed {
                output::complain("warning: a player did not acknowledge the last lines");
            }
            Ok(())
        }
        (why, Phase::Joining) => Err(why).context("cannot join"),
        (why, _) => Err(why).context("the session ended"),
    }
}
