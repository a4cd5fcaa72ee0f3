//! Keeps a server's figures up to date, on its game's thread.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lanewire_core::session::{ServerEvent, ServerSession};
use lanewire_core::{PeerId, PeerStats, Traffic};
use rustc_hash::FxHashMap;

use super::Metrics;
use super::figures::Figures;
use crate::LinkError;
use crate::driver::Newcomers;

/// How often every peer is visited. Scrapes are seconds apart, so doing it in each tick would be a waste.
const SAMPLE_PERIOD: Duration = Duration::from_millis(100);

/// A counter that each peer has: its name, its help, and how to read it.
type PerPeer = (&'static str, &'static str, fn(&PeerStats) -> u64);

pub(super) const TRAFFIC: [PerPeer; 7] = [
    ("sent_bytes", "Bytes sent to peers, without IP headers", |it| it.wire_bytes_sent),
    ("received_bytes", "Bytes received from peers, without IP headers", |it| it.wire_bytes_received),
    ("packets_sent", "Packets sent to peers", |it| it.packets_sent),
    ("packets_lost", "Packets sent to peers and known to be lost", |it| it.packets_lost),
    ("datagrams_dropped", "Datagrams dropped here by a link's full queue", |it| it.datagrams_dropped),
    ("messages_dropped", "Unreliable messages and calls dropped before sending", |it| {
        channels(it).map(|channel| channel.dropped).sum()
    }),
    ("messages_received", "Messages and calls received from peers", |it| {
        channels(it).map(|channel| channel.messages_received).sum()
    }),
];

fn channels(stats: &PeerStats) -> impl Iterator<Item = &Traffic> {
    stats.lanes.iter().chain([&stats.calls])
}

/// Dropping it takes the server's series off the endpoint.
pub(crate) struct Recorder {
    metrics: Metrics,
    name: String,
    figures: Arc<Figures>,
    /// Each peer's counters as they were when last added to the totals.
    counted: FxHashMap<PeerId, [u64; TRAFFIC.len()]>,
    sample_at: Duration,
}

impl Recorder {
    pub(crate) fn new(
        metrics: Metrics,
        name: String,
        listeners: Vec<(SocketAddr, Newcomers)>,
    ) -> Result<Self, LinkError> {
        let figures = Arc::new(Figures { listeners, ..Figures::default() });
        metrics.add(&name, figures.clone())?;
        Ok(Self { metrics, name, figures, counted: FxHashMap::default(), sample_at: Duration::ZERO })
    }

    pub(crate) fn event(&mut self, session: &ServerSession, event: &ServerEvent) {
        match event {
            ServerEvent::Joined(_) => self.figures.joins.add(1),
            ServerEvent::JoinFailed(_, why) => self.figures.joins_failed.count(why.code),
            ServerEvent::CallRefused { reason, .. } => self.figures.count_refused_call(reason),
            ServerEvent::Back { peer, restarted, .. } => {
                // A client that takes a seat over counts from zero, and one that resumes counts on.
                if *restarted {
                    self.counted.remove(peer);
                }
                self.figures.resumes.add(1);
            }
            ServerEvent::Left(peer, why) => {
                self.count_traffic(session, *peer);
                self.counted.remove(peer);
                self.figures.closes.count(why.code);
            }
            _ => {}
        }
    }

    pub(crate) fn time_tick(&self, tick: impl FnOnce()) {
        let started = Instant::now();
        tick();
        self.figures.count_tick(started.elapsed());
    }

    pub(crate) fn sample(&mut self, session: &ServerSession, now: Duration) {
        if now < self.sample_at {
            return;
        }
        self.sample_at = now.saturating_add(SAMPLE_PERIOD);
        session.peers().for_each(|peer| self.count_traffic(session, peer));
        self.figures.peers.set(session.peers().count() as u64);
        self.figures
            .away
            .set(session.peers().filter(|peer| session.is_away(*peer) == Ok(true)).count() as u64);
        self.figures.joining.set(session.joining_count() as u64);
        self.figures.entities.set(session.entity_count() as u64);
    }

    fn count_traffic(&mut self, session: &ServerSession, peer: PeerId) {
        let Ok(stats) = session.stats(peer) else { return };
        let counted = self.counted.entry(peer).or_default();
        for (((_, _, read), counted), total) in TRAFFIC.iter().zip(counted).zip(&self.figures.traffic) {
            let value = read(&stats);
            total.add(value.saturating_sub(*counted));
            *counted = value.max(*counted);
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.metrics.remove(&self.name);
    }
}
