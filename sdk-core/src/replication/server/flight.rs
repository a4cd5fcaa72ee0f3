//! The snapshots that one peer has not yet acknowledged: which are lost, when to pause and when to probe.

use std::collections::VecDeque;
use std::time::Duration;

use super::view::View;
use crate::ids::Tick;
use crate::lanes::SeqWindow;
use crate::replication::retry::retry_interval;
use crate::wire::{Malformed, Reader, tag};

const MAX_BYTES: usize = 512 << 10;
/// Well within what one acknowledgement can cover.
pub(super) const MAX_FRAMES: usize = SeqWindow::SIZE as usize * 3 / 4;

/// A peer that has not answered for this long, plus some round trips, gets only probes. So a stalled game
/// wakes to little old state, and costs the server nothing meanwhile.
const PATIENCE: Duration = Duration::from_secs(1);

/// With nothing to send, a probe this often shows each side that the other's game is running.
const HEARTBEAT: Duration = Duration::from_secs(1);

#[derive(Debug)]
struct Sent {
    seq: u64,
    tick: Tick,
    bytes: usize,
    /// How many of `slots` are its.
    slots: usize,
    bundle: bool,
    acked: bool,
}

#[derive(Debug, Default)]
pub(super) struct Flight {
    /// Snapshots with records. A probe takes a number and no place here.
    frames: VecDeque<Sent>,
    slots: VecDeque<u32>,
    bytes: usize,
    last_seq: u64,
    largest_acked: u64,
    last_sent_at: Duration,
    /// When the first snapshot since the last news from the peer was sent.
    unanswered_since: Option<Duration>,
    probes: u32,
}

impl Flight {
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn is_stalled(&self, now: Duration, rtt: Duration) -> bool {
        self.unanswered_since.is_some_and(|since| now.saturating_sub(since) > PATIENCE + 3 * rtt)
    }

    /// The bytes of records that may be sent now.
    pub(super) fn room(&self, now: Duration, rtt: Duration) -> usize {
        if self.is_stalled(now, rtt) || self.frames.len() >= MAX_FRAMES {
            0
        } else {
            MAX_BYTES.saturating_sub(self.bytes)
        }
    }

    /// The number of the last snapshot.
    pub(super) fn last_seq(&self) -> u64 {
        self.last_seq
    }

    /// Numbers a snapshot that is being sent.
    pub(super) fn next_seq(&mut self, now: Duration) -> u64 {
        self.last_sent_at = now;
        self.unanswered_since.get_or_insert(now);
        self.last_seq += 1;
        self.last_seq
    }

    /// Remembers the records of the snapshot that was numbered last.
    pub(super) fn sent(&mut self, tick: Tick, (tag, bytes): (u8, usize), slots: impl Iterator<Item = u32>) {
        let before = self.slots.len();
        self.slots.extend(slots);
        let slots = self.slots.len() - before;
        self.frames.push_back(Sent {
            seq: self.last_seq,
            tick,
            bytes,
            slots,
            bundle: tag == tag::BUNDLE,
            acked: false,
        });
        self.bytes += bytes;
    }

    /// Forgets what was sent. The numbers go on.
    pub(super) fn abandon(&mut self) {
        self.frames.clear();
        self.slots.clear();
        self.bytes = 0;
    }

    pub(super) fn probe_promptly(&mut self) {
        self.probes = 0;
    }

    /// Whether to send a probe now, in a tick that sent no records.
    pub(super) fn take_probe(&mut self, now: Duration, rtt: Duration) -> bool {
        let waiting = !self.frames.is_empty() || self.unanswered_since.is_some();
        let interval = if waiting { retry_interval(rtt, self.probes) } else { HEARTBEAT };
        let due = now.saturating_sub(self.last_sent_at) >= interval;
        self.probes = self.probes.saturating_add(u32::from(due && waiting));
        due
    }

    pub(super) fn handle_ack(&mut self, body: &[u8], view: &mut View) -> Result<(), Malformed> {
        let mut reader = Reader::new(body);
        let largest = reader.varint()?;
        let len = reader.size()?;
        let earlier = reader.take(len)?;
        if largest > self.last_seq {
            return Err(Malformed("an acknowledgement names a snapshot that was never sent"));
        }
        if largest > self.largest_acked {
            (self.largest_acked, self.unanswered_since, self.probes) = (largest, None, 0);
        }
        // Snapshots of one tick often overtake each other, so only one from a later tick shows a loss.
        let mut lost_before = Tick(u64::MAX);
        for frame in self.frames.iter_mut().take_while(|frame| frame.seq <= largest) {
            let listed = match (largest - frame.seq).checked_sub(1) {
                Some(bit) => earlier.get((bit / 8) as usize).is_some_and(|byte| byte >> (bit % 8) & 1 == 1),
                None => {
                    lost_before = frame.tick;
                    true
                }
            };
            frame.acked |= listed;
        }
        let settled = |frame: &Sent| frame.acked || (frame.seq < largest && frame.tick < lost_before);
        let open =
            self.frames.iter().find(|frame| !settled(frame)).map_or(Tick(u64::MAX), |frame| frame.tick);
        let newest = self.frames.back().map_or(Tick(0), |frame| frame.tick);
        // A tick is accounted for whole or not at all.
        while let Some(frame) = self.frames.pop_front_if(|frame| frame.tick < open) {
            // Walking the ring's two slices is much quicker than draining it.
            let slots = self.slots.range(..frame.slots).copied();
            match frame.acked {
                _ if frame.bundle => view.account_for_bundle(slots, frame.tick, frame.acked),
                true => {
                    view.acknowledge_snapshot(slots, frame.tick, newest.0 - frame.tick.0 <= u16::MAX.into())
                }
                false => slots.for_each(|slot| view.lose(slot, frame.tick)),
            }
            self.slots.drain(..frame.slots);
            self.bytes -= frame.bytes;
            if self.frames.front().is_none_or(|next| next.tick > frame.tick) {
                view.accounted = frame.tick;
            }
        }
        Ok(())
    }
}
