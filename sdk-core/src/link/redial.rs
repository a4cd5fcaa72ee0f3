//! Makes a link that connects once into one that can connect again.

use std::task::Waker;
use std::time::Duration;

use super::{ConnId, Disconnect, Inbox, Incoming, Link, LinkStats, Origin, Outbox, Reason};

/// A client's link, and the way to make another.
#[derive(Debug)]
pub struct Redial<L, F> {
    link: Option<L>,
    /// Why there is no link, until that has been reported.
    failure: Option<Reason>,
    dial: F,
}

impl<L, F: FnMut() -> Result<L, Reason>> Redial<L, F> {
    /// Starts with `link`.
    pub fn new(link: L, dial: F) -> Self {
        Self { link: Some(link), failure: None, dial }
    }
}

impl<L: Link, F: FnMut() -> Result<L, Reason>> Link for Redial<L, F> {
    fn receive(&mut self, now: Duration, inbox: &mut Inbox) {
        if let Some(link) = &mut self.link {
            link.receive(now, inbox);
        } else if let Some(reason) = self.failure.take() {
            inbox.push(ConnId(0), Incoming::Closed(Disconnect::abrupt(Origin::Link, reason)), &[]);
        }
    }

    fn send(&mut self, now: Duration, outbox: &mut Outbox) {
        match &mut self.link {
            Some(link) => link.send(now, outbox),
            None => outbox.clear(),
        }
    }

    fn stats(&self, now: Duration, conn: ConnId) -> Option<LinkStats> {
        self.link.as_ref()?.stats(now, conn)
    }

    fn ready_at(&mut self, now: Duration, waker: &Waker) -> Option<Duration> {
        match &mut self.link {
            Some(link) => link.ready_at(now, waker),
            None => self.failure.is_some().then_some(now),
        }
    }

    fn redial(&mut self, _: Duration) {
        (self.link, self.failure) = match (self.dial)() {
            Ok(link) => (Some(link), None),
            Err(reason) => (None, Some(reason)),
        };
    }
}
