//! Carries a connection's channels from a link that was lost to a new one.

use std::time::Duration;

use super::{Connection, Reading};
use crate::link::{ConnId, ConnInfo, DROP_LINGER, LinkStats, Outbox, Outgoing, Reason};
use crate::wire::Malformed;

impl Connection {
    /// Holds back all but control frames, until [`proceed`](Self::proceed).
    pub(crate) fn pause(&mut self) {
        self.paused = true;
    }

    pub(crate) fn proceed(&mut self) {
        self.paused = false;
    }

    /// Closes the link, and keeps what is queued.
    pub(crate) fn hang_up(&mut self, outbox: &mut Outbox, reason: Reason) {
        self.pause();
        outbox.push(self.id, Outgoing::Close { reason, linger: DROP_LINGER }, &[]);
    }

    /// Takes a new link. What was on its way over the last one is lost, and its path says nothing of this one.
    pub(crate) fn relink(&mut self, now: Duration, id: ConnId, info: ConnInfo) {
        (self.id, self.info, self.former, self.reading) = (id, info, self.counters(), Reading::Control);
        (self.link, self.loss, self.sounding, self.control, self.datagram) = Default::default();
        (self.heard_at, self.unanswered_for) = (now, Duration::ZERO);
        self.packet.restart_count();
        for (number, channel) in self.channels.iter_mut().enumerate() {
            channel.reported = 0;
            self.active.insert(number);
        }
    }

    /// The lanes that have refused a send and not yet said that it would fit. `None` is the channel of calls.
    pub(crate) fn blocked(&self) -> impl Iterator<Item = Option<usize>> {
        let blocked = self.channels.iter().enumerate().filter(|(_, channel)| channel.wanted.is_some());
        blocked.map(|(number, _)| number.checked_sub(1))
    }

    pub(crate) fn info(&self) -> &ConnInfo {
        &self.info
    }

    /// How much of each channel's stream has arrived.
    pub(crate) fn offsets(&self) -> Vec<u64> {
        self.channels.iter().map(|channel| channel.receive.received()).collect()
    }

    /// Goes on from the other side's [`offsets`](Self::offsets), or changes nothing.
    pub(crate) fn rewind(&mut self, offsets: &[u64]) -> Result<(), Malformed> {
        if offsets.len() != self.channels.len()
            || !self.channels.iter().zip(offsets).all(|(channel, offset)| channel.send.can_rewind(*offset))
        {
            return Err(Malformed("a resume names bytes that were never sent, or that it had confirmed"));
        }
        self.channels.iter_mut().zip(offsets).for_each(|(channel, offset)| channel.send.rewind(*offset));
        Ok(())
    }

    /// The counters of all the links that have carried the connection.
    pub(super) fn counters(&self) -> LinkStats {
        let (now, former) = (&self.link, &self.former);
        LinkStats {
            packets_sent: now.packets_sent.saturating_add(former.packets_sent),
            packets_lost: now.packets_lost.saturating_add(former.packets_lost),
            bytes_sent: now.bytes_sent + former.bytes_sent,
            bytes_received: now.bytes_received + former.bytes_received,
            datagrams_dropped: now.datagrams_dropped + former.datagrams_dropped,
            ..LinkStats::default()
        }
    }
}
