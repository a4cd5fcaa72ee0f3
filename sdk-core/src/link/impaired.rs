//! Adds delay and loss to a real link, so that a developer can feel a bad network on a good one.

use std::collections::VecDeque;
use std::task::Waker;
use std::time::Duration;

use super::{Batch, ConnId, Inbox, Incoming, Link, LinkStats, Outbox, Outgoing};

const MAX_DELAY: Duration = Duration::from_secs(5);

/// Items that wait for their time, in order.
#[derive(Debug)]
struct Held<T> {
    items: VecDeque<(Duration, ConnId, T, Vec<u8>)>,
    batch: Batch<T>,
}

impl<T> Held<T> {
    fn new() -> Self {
        Self { items: VecDeque::new(), batch: Batch::default() }
    }

    fn next_due(&self) -> Option<Duration> {
        self.items.front().map(|(due, ..)| *due)
    }
}

/// A link whose every item is late, and whose datagrams may be lost, in both directions.
#[derive(Debug)]
pub struct Impaired<L> {
    link: L,
    delay: Duration,
    loss: f64,
    rng: fastrand::Rng,
    incoming: Held<Incoming>,
    outgoing: Held<Outgoing>,
    /// Once impaired, the link's own round trip and loss are not what the game meets.
    blind: bool,
}

impl<L: Link> Impaired<L> {
    /// Passes everything straight through until [`set`](Self::set).
    pub fn new(link: L, seed: u64) -> Self {
        let rng = fastrand::Rng::with_seed(seed);
        Self {
            link,
            delay: Duration::ZERO,
            loss: 0.0,
            rng,
            incoming: Held::new(),
            outgoing: Held::new(),
            blind: false,
        }
    }

    /// Sets the delay each way, up to 5 s, and the chance that a datagram is lost.
    pub fn set(&mut self, delay: Duration, loss: f64) {
        (self.delay, self.loss, self.blind) = (delay.min(MAX_DELAY), loss, true);
    }

    fn release_outgoing(&mut self, now: Duration) {
        while let Some((_, conn, item, bytes)) = self.outgoing.items.pop_front_if(|(due, ..)| *due <= now) {
            self.outgoing.batch.push(conn, item, &bytes);
        }
        if !self.outgoing.batch.is_empty() {
            self.link.send(now, &mut self.outgoing.batch);
        }
    }
}

impl<L: Link> Link for Impaired<L> {
    fn receive(&mut self, now: Duration, inbox: &mut Inbox) {
        if !self.blind {
            return self.link.receive(now, inbox);
        }
        self.release_outgoing(now);
        self.link.receive(now, &mut self.incoming.batch);
        while let Some((conn, mut item, bytes)) = self.incoming.batch.pop() {
            let mut due = now + self.delay;
            if let Incoming::Datagram { at } | Incoming::Stream { at, .. } = &mut item {
                *at += self.delay;
                due = *at;
            }
            if !(matches!(item, Incoming::Datagram { .. }) && self.rng.f64() < self.loss) {
                self.incoming.items.push_back((due, conn, item, bytes.to_vec()));
            }
        }
        while let Some((_, conn, item, bytes)) = self.incoming.items.pop_front_if(|(due, ..)| *due <= now) {
            inbox.push(conn, item, &bytes);
        }
    }

    fn send(&mut self, now: Duration, outbox: &mut Outbox) {
        if !self.blind {
            return self.link.send(now, outbox);
        }
        while let Some((conn, item, bytes)) = outbox.pop() {
            if !(item == Outgoing::Datagram && self.rng.f64() < self.loss) {
                self.outgoing.items.push_back((now + self.delay, conn, item, bytes.to_vec()));
            }
        }
        self.release_outgoing(now);
    }

    fn stats(&self, now: Duration, conn: ConnId) -> Option<LinkStats> {
        self.link.stats(now, conn).map(|stats| LinkStats { blind: stats.blind || self.blind, ..stats })
    }

    fn ready_at(&mut self, now: Duration, waker: &Waker) -> Option<Duration> {
        [self.link.ready_at(now, waker), self.incoming.next_due(), self.outgoing.next_due()]
            .into_iter()
            .flatten()
            .min()
    }

    fn redial(&mut self, now: Duration) {
        self.outgoing.items.iter_mut().for_each(|(due, ..)| *due = now);
        self.release_outgoing(now);
        self.incoming.items.clear();
        self.link.redial(now);
    }
}
