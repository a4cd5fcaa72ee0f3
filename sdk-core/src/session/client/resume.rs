//! Dials again when the link is lost, and carries the session over to the new one.

use std::fmt;
use std::time::Duration;

use super::game::Game;
use super::{ClientEvent, ClientSession, Stage};
use crate::error::Error;
use crate::link::{CloseCode, Disconnect, Link, Origin, Reason};
use crate::session::Endpoint;
use crate::session::handshake::{Lease, Progress};
use crate::wire::{Malformed, tag, take_message};

/// The pause after a failed try. It doubles up to the second.
const FIRST_PAUSE: Duration = Duration::from_millis(125);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// What the server has given the client to come back with.
pub(super) struct Pass {
    pub(super) token: String,
    life: u64,
    attempts: u64,
    grace: Duration,
}

impl Pass {
    pub(super) fn new(lease: &Lease<'_>) -> Self {
        Self {
            token: lease.token.into(),
            life: lease.life,
            attempts: 0,
            grace: Duration::from_millis(lease.grace_ms),
        }
    }
}

impl fmt::Debug for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Pass")
    }
}

/// From `Away` to `Back`.
#[derive(Debug)]
pub(super) struct Outage {
    pub(super) cause: Disconnect,
    pub(super) deadline: Duration,
    pub(super) step: Step,
    pause: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    /// Whatever the link still yields is of the connection that was lost.
    Waiting {
        until: Duration,
    },
    Dialling,
    Greeting,
}

impl Outage {
    /// When the client next has something to do.
    pub(super) fn due(&self) -> Duration {
        if let Step::Waiting { until } = self.step { until.min(self.deadline) } else { self.deadline }
    }
}

impl<L: Link> Endpoint<ClientSession, L> {
    /// Gives up the link and resumes over a new one.
    pub fn reconnect(&mut self, now: Duration) -> Result<(), Error> {
        let ClientSession { stage: Stage::Playing(game), outbox, events, .. } = &mut self.session else {
            return Err(Error::NotConnected);
        };
        if game.pass.is_none() {
            return Err(Error::not_allowed(
                "reconnect",
                "needs the client's `resume` and the server's `resume_grace`",
            ));
        }
        let reason = Reason::new(CloseCode::LINK, "the client is changing its link");
        if game.outage.as_ref().is_none_or(|outage| outage.step == Step::Greeting) {
            game.connection.hang_up(outbox, reason.clone());
        }
        events.extend(game.go_away(now, Disconnect::abrupt(Origin::Local, reason)));
        self.flush(now);
        Ok(())
    }
}

impl Game {
    /// Arranges to dial at once, if the session can be resumed.
    fn go_away(&mut self, now: Duration, cause: Disconnect) -> Option<ClientEvent> {
        let (deadline, step) = (now.saturating_add(self.pass.as_ref()?.grace), Step::Waiting { until: now });
        self.connection.pause();
        if let Some(outage) = &mut self.outage {
            outage.step = step;
            return None;
        }
        self.outage = Some(Outage { cause: cause.clone(), deadline, step, pause: FIRST_PAUSE });
        Some(ClientEvent::Away(cause))
    }

    /// Counts a try, and says where the session stopped.
    pub(super) fn progress(&mut self) -> Option<Progress> {
        let pass = self.pass.as_mut()?;
        pass.attempts += 1;
        Some(Progress { life: pass.life, attempt: pass.attempts, offsets: self.connection.offsets() })
    }

    pub(super) fn is_at(&self, step: Step) -> bool {
        self.outage.as_ref().is_some_and(|outage| outage.step == step)
    }
}

impl ClientSession {
    /// The secret with which a restarted client [takes this session over](super::ClientConfig::resume_token). It is
    /// there from `Connected` on, unless either side has turned resuming off.
    pub fn resume_token(&self) -> Option<&str> {
        Some(&self.game().ok()?.pass.as_ref()?.token)
    }

    pub(super) fn outage(&self) -> Option<&Outage> {
        if let Stage::Playing(game) = &self.stage { game.outage.as_ref() } else { None }
    }

    /// Takes the end of a connection, and returns whether the session outlives it.
    pub(super) fn survives(&mut self, now: Duration, disconnect: &Disconnect) -> bool {
        let Stage::Playing(game) = &mut self.stage else { return false };
        match &mut game.outage {
            Some(Outage { step: Step::Waiting { .. }, .. }) => {}
            // No server has answered a dial that fails, so even a wrong certificate may be only a captive portal's.
            Some(outage)
                if outage.step == Step::Dialling
                    || disconnect.is_accident()
                    || disconnect.code == CloseCode::SERVER_FULL =>
            {
                outage.step = Step::Waiting { until: now + outage.pause };
                outage.pause = (2 * outage.pause).min(LONGEST_PAUSE);
            }
            // A server that gives a reason for closing means it, even if it could not deliver all before.
            None if disconnect.is_accident()
                && (disconnect.code != CloseCode::CLOSED || disconnect.text.is_empty()) =>
            {
                self.events.extend(game.go_away(now, Disconnect { flushed: false, ..disconnect.clone() }));
                return game.outage.is_some();
            }
            _ => return false,
        }
        true
    }

    pub(super) fn is_time_to_dial(&mut self, now: Duration) -> bool {
        let Some(outage) = self.playing().ok().and_then(|game| game.outage.as_mut()) else { return false };
        let due = matches!(outage.step, Step::Waiting { until } if now >= until);
        if due {
            outage.step = Step::Dialling;
        }
        due
    }

    /// The server has said how much it had received.
    pub(super) fn resumed(&mut self, body: &[u8]) -> Result<(), Malformed> {
        let Stage::Playing(game) = &mut self.stage else { return Ok(()) };
        if game.is_at(Step::Greeting) {
            game.connection.rewind(&take_message::<Vec<u64>>(body)?)?;
            game.connection.proceed();
            game.connection.send_control(&mut self.outbox, tag::READY, &());
            game.outage = None;
            self.events.push_back(ClientEvent::Back);
        }
        Ok(())
    }
}
