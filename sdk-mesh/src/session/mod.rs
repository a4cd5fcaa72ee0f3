//! The session layer of MC-DPL8CS: one peer's part in a mesh.
//!
//! It has no socket and no clock. A [`Node`] is driven by `handle_*` and by the game's [`calls`], and read by
//! `poll_*`. While it is in a session its state is a [`Member`], whose behaviour is spread over the files here by
//! subject.

mod admission;
mod calls;
mod context;
mod data;
mod discovery;
mod events;
mod hosting;
mod joining;
mod links;
mod member;
mod migration;
mod operations;
mod questions;
mod requests;
mod settings;
mod table;
#[cfg(test)]
mod tests;
mod view;

use std::net::SocketAddr;
use std::time::Duration;

use context::Context;
use discovery::Responder;
use joining::Applying;
use member::{Member, Outcome};
use ring::digest::{SHA256, digest};
pub(crate) use settings::Settings;

use crate::reliable::{self, Route};
use crate::wire::message::{Description, Message};
use crate::{Error, Event, Failure, Guid, RequestId, Termination};

enum Phase {
    Applying(Applying),
    Member(Box<Member>),
    /// The game has closed, and hears how that went when the connections have ended.
    Closing {
        undelivered_before: u64,
    },
    /// `Terminated` is queued. Connections may still be ending.
    Ended,
}

pub(crate) struct Node {
    cx: Context,
    phase: Phase,
    responder: Responder,
    /// Whether polling an event has left something to send.
    is_urgent: bool,
}

impl Node {
    /// Hosts a new session. All that the node draws at random comes from `seed`.
    pub(crate) fn host(settings: Settings, seed: [u8; 32], now: Duration) -> Result<Self, Error> {
        // The instance is public, and the seed is not.
        let hash = digest(&SHA256, &seed);
        let drawn = Guid::from_random(std::array::from_fn(|at| hash.as_ref()[at]));
        Self::start(settings, seed, now, |cx| Phase::Member(Box::new(Member::found(cx, drawn))))
    }

    pub(crate) fn join(
        settings: Settings,
        seed: [u8; 32],
        now: Duration,
        host: SocketAddr,
    ) -> Result<Self, Error> {
        Self::start(settings, seed, now, |cx| Phase::Applying(Applying::start(cx, host)))
    }

    fn start(
        settings: Settings,
        seed: [u8; 32],
        now: Duration,
        begin: impl FnOnce(&mut Context) -> Phase,
    ) -> Result<Self, Error> {
        settings.check()?;
        let mut cx = Context::new(settings, seed, now);
        Ok(Self { phase: begin(&mut cx), cx, responder: Responder::default(), is_urgent: false })
    }

    /// Takes a datagram from the game port.
    pub(crate) fn handle_datagram(&mut self, now: Duration, from: Route, bytes: &[u8]) {
        if bytes.first().is_none_or(|first| *first == 0) {
            return self.handle_search(now, from, bytes);
        }
        self.cx.now = now;
        self.cx.net.handle_datagram(now, from, bytes);
        self.conclude(Ok(()));
    }

    /// Takes a datagram that counts only if it is a search.
    pub(crate) fn handle_search(&mut self, now: Duration, from: Route, bytes: &[u8]) {
        self.cx.now = now;
        if let Phase::Member(member) = &self.phase {
            self.responder.handle(&mut self.cx, member, from.remote, bytes);
        }
    }

    pub(crate) fn handle_timeout(&mut self, now: Duration) {
        self.cx.now = now;
        self.cx.net.handle_timeout(now);
        self.conclude(Ok(()));
        let outcome = match &mut self.phase {
            Phase::Applying(applying) if applying.deadline <= now => Err(Termination::JoinTimedOut),
            Phase::Member(member) => member.handle_timeout(&mut self.cx),
            _ => Ok(()),
        };
        self.conclude(outcome);
    }

    pub(crate) fn poll_timeout(&self) -> Option<Duration> {
        let own = match &self.phase {
            Phase::Applying(applying) => Some(applying.deadline),
            Phase::Member(member) => member.poll_timeout(),
            Phase::Closing { .. } | Phase::Ended => None,
        };
        own.into_iter().chain(self.cx.net.poll_timeout()).min()
    }

    /// Writes the next datagram to send from the game port.
    pub(crate) fn poll_transmit(&mut self, now: Duration, out: &mut Vec<u8>) -> Option<Route> {
        self.cx.now = now;
        if let Some((remote, bytes)) = self.cx.packets.pop_front() {
            *out = bytes;
            // A search may have come to a broadcast address, which nothing can be sent from.
            return Some(Route { remote, local: None });
        }
        self.cx.net.poll_transmit(now, out).or_else(|| {
            // Sending can settle a message or end a connection, which in turn may leave more to send.
            self.conclude(Ok(()));
            self.cx.net.poll_transmit(now, out)
        })
    }

    pub(crate) fn poll_event(&mut self, now: Duration) -> Option<Event> {
        let queued = self.cx.events.pop()?;
        self.cx.now = now;
        if let (Some(from), Phase::Member(member)) = (queued.sender(), &self.phase) {
            if let Some(context) = queued.confirm {
                member.links.tell(&mut self.cx, from, &Message::ProcessCompletion { context });
                self.is_urgent = true;
            }
            self.is_urgent |= !self.cx.events.is_full_of(from) && self.cx.resume(from);
        }
        Some(queued.event)
    }

    /// Whether [`poll_event`](Self::poll_event) has left something to send since this was last asked.
    pub(crate) fn take_urgency(&mut self) -> bool {
        std::mem::take(&mut self.is_urgent)
    }

    pub(crate) fn has_events(&self) -> bool {
        !self.cx.events.is_empty()
    }

    /// Whether no event follows those that are queued.
    pub(crate) fn has_ended(&self) -> bool {
        matches!(self.phase, Phase::Ended)
    }

    /// Whether it needs its socket no more.
    pub(crate) fn is_done(&self) -> bool {
        self.has_ended() && self.cx.net.is_idle()
    }

    pub(crate) fn wants_discovery_port(&self) -> bool {
        self.member()
            .is_some_and(|member| member.is_listed() && !member.description.has(Description::NO_DPNSVR))
    }

    /// Ends at once, because nothing will drive the node again.
    pub(crate) fn abandon(&mut self) {
        self.end(Termination::Closed { flushed: false });
        if !self.has_ended() {
            self.terminate(Termination::Closed { flushed: false });
        }
    }

    /// Acts on an outcome, and then on all that the connections report.
    fn conclude(&mut self, mut outcome: Outcome) {
        loop {
            match outcome {
                Err(why) => self.end(why),
                Ok(()) if self.cx.events.overflows() => self.end(Termination::Stalled),
                Ok(()) => {}
            }
            let Some(event) = self.cx.net.poll_event() else { break };
            outcome = self.handle(event);
        }
        if let Phase::Closing { undelivered_before } = self.phase
            && self.cx.net.is_idle()
        {
            self.terminate(Termination::Closed { flushed: self.cx.net.undelivered() == undelivered_before });
        }
    }

    fn handle(&mut self, event: reliable::Event) -> Outcome {
        match (&mut self.phase, event) {
            (_, reliable::Event::Settled { receipt, delivered }) => {
                self.cx.settle(RequestId(receipt as u32), delivered)
            }
            (Phase::Applying(applying), event) => {
                if let Some(member) = applying.handle(&mut self.cx, event)? {
                    self.phase = Phase::Member(Box::new(member));
                }
            }
            (Phase::Member(member), event) => member.handle(&mut self.cx, event)?,
            (_, reliable::Event::Opened { conn, .. }) => self.cx.net.abort(self.cx.now, conn),
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, why: Termination) {
        let closing = Phase::Closing { undelivered_before: self.cx.net.undelivered() };
        match std::mem::replace(&mut self.phase, closing) {
            Phase::Applying(applying) => self.cx.net.close(self.cx.now, applying.conn),
            Phase::Member(member) => member.leave(&mut self.cx),
            over => return self.phase = over,
        }
        if !matches!(why, Termination::Closed { .. }) {
            self.terminate(why);
        }
    }

    fn terminate(&mut self, why: Termination) {
        for request in std::mem::take(&mut self.cx.receipts).into_keys() {
            self.cx.complete(request, Err(Failure::Ended));
        }
        self.cx.events.push(Event::Terminated(why));
        self.phase = Phase::Ended;
    }
}
