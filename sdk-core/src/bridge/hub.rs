//! The bridge as a session uses it: a hub for the session, and a port for each of its connections.

use std::collections::VecDeque;
use std::time::Duration;

use bytes::Bytes;

use super::envelope::Envelope;
use super::gate::Gate;
use super::store::Store;
use super::{Event, Message, Outgoing, Stats, Update, Window};
use crate::commands::CommandGate;
use crate::error::Error;
use crate::ids::PeerId;
use crate::lanes::Payload;
use crate::lanes::{Codec, Connection, Draft};
use crate::schema::{Delivery, Schema};
use crate::wire::{Malformed, Reader};

/// The scratch space that is kept after a large message.
const RETAINED: usize = 128 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Server,
    Client,
}

#[derive(Debug)]
struct Arrival {
    envelope: Envelope,
    reliable: bool,
    data: Bytes,
}

/// What one connection's messages are checked against and counted in, once they are in order.
#[derive(Debug, Default)]
struct Ledger {
    peer: PeerId,
    commands: CommandGate,
    recovered: u64,
    lost: u64,
}

/// It lives and dies with its connection, so nothing in it can reach another.
#[derive(Debug)]
pub(crate) struct Port {
    gate: Gate<Arrival>,
    store: Store,
    ledger: Ledger,
    /// The last update sent, and the flush and the acknowledgement that its messages share.
    sent: u64,
    sending: Option<(u64, u64)>,
}

impl Port {
    pub(crate) fn deadline(&self) -> Option<Duration> {
        self.gate.deadline()
    }

    pub(crate) fn stats(&self) -> Stats {
        let Ledger { commands, recovered, lost, .. } = self.ledger;
        let last_command = commands.accepted();
        Stats { last_command, commands_recovered: recovered, commands_lost: lost, ..self.gate.stats() }
    }
}

#[derive(Debug)]
pub(crate) struct Hub {
    side: Side,
    /// The reliable, realtime and normal lanes, in the server's schema.
    lanes: [usize; 3],
    /// The update whose start the engine has been told of, and not its end.
    open: Option<Update>,
    flushes: u64,
    scratch: Vec<u8>,
}

impl Hub {
    /// `None` if the schema has no bridge.
    pub(crate) fn new(side: Side, schema: &Schema) -> Option<Self> {
        Some(Self { side, lanes: schema.bridge_lanes()?, open: None, flushes: 0, scratch: Vec::new() })
    }

    /// `peer` is the other end, or none for the server.
    pub(crate) fn connect(&self, peer: PeerId, connection: &mut Connection) -> Box<Port> {
        connection.share_sequence([self.lanes[1], self.lanes[2]]);
        let ledger = Ledger { peer, ..Ledger::default() };
        Box::new(Port { gate: Gate::new(), store: Store::default(), ledger, sent: 0, sending: None })
    }

    pub(crate) fn has_lane(&self, lane: usize) -> bool {
        self.lanes.contains(&lane)
    }

    /// Ends the updates that are being sent.
    pub(crate) fn flushed(&mut self) {
        self.flushes += 1;
    }

    /// Checks all that does not depend on the recipient, and gives the message's delivery and largest size.
    pub(crate) fn check(&self, message: &Outgoing<'_>) -> Result<(Delivery, usize), Error> {
        let len = message.bits.div_ceil(8);
        let rule = match message.commands {
            _ if len > message.data.len() => ("bits", "must not be more than the data holds"),
            Some(_) if self.side == Side::Server => ("commands", "are for a client to send"),
            Some(range) if !range.is_valid() => ("commands", "must all have numbers from 1 to 2^63 - 1"),
            _ if message.reliable => return Ok((Delivery::Reliable, len + Envelope::MAX_LEN)),
            _ => return Ok((Delivery::Unreliable, len + Envelope::MAX_LEN)),
        };
        Err(Error::not_allowed(rule.0, rule.1))
    }

    /// Queues a message that has passed [`check`](Self::check). Only a full reliable queue refuses it.
    pub(crate) fn send(
        &mut self,
        port: &mut Port,
        connection: &mut Connection,
        codec: &mut Codec,
        message: &Outgoing<'_>,
    ) -> Result<(), Error> {
        let Outgoing { message_type, data, bits, reliable, provenance, commands } = *message;
        let (len, acknowledged) = (bits.div_ceil(8), port.ledger.commands.accepted());
        if reliable {
            connection.lane(self.lanes[0]).require_room(len + Envelope::MAX_LEN)?;
        }
        let context = (self.flushes, acknowledged);
        port.sent += u64::from(port.sending.replace(context) != Some(context));
        let spare_bits = (bits.wrapping_neg() % 8) as u8;
        Envelope { provenance, message_type, spare_bits, update: port.sent, acknowledged, commands }
            .put(&mut self.scratch);
        self.scratch.extend_from_slice(&data[..len]);
        let lane = match (reliable, provenance.is_realtime()) {
            (true, _) => self.lanes[0],
            (false, true) => self.lanes[1],
            (false, false) => self.lanes[2],
        };
        connection.lane(lane).push_draft(&mut Draft::new(&self.scratch, codec));
        connection.note_order(lane);
        self.scratch.clear();
        self.scratch.shrink_to(RETAINED);
        Ok(())
    }

    /// Takes the message that `connection` has just read from one of the bridge's lanes.
    pub(crate) fn receive<E: From<Event>>(
        &mut self,
        port: &mut Port,
        connection: &Connection,
        (lane, data): (usize, Bytes),
        events: &mut VecDeque<E>,
    ) -> Result<(), Malformed> {
        let mut input = Reader::new(&data);
        let envelope = Envelope::take(&mut input, self.side)?;
        let mut data = data.slice(data.len() - input.rest().len()..);
        let (reliable, seq) = (lane == self.lanes[0], connection.last_unreliable);
        let mut deliver = self.deliverer(&mut port.ledger, events);
        if reliable {
            deliver(Duration::ZERO, Arrival { envelope, reliable, data });
            return Ok(());
        }
        if seq >= 1 << 62 {
            return Err(Malformed("a bridge message's sequence number is out of range"));
        }
        if port.gate.must_wait(seq) {
            data = port.store.keep(data);
        }
        port.gate.arrive(seq, connection.heard_at, Arrival { envelope, reliable, data }, deliver);
        Ok(())
    }

    /// Delivers what has waited long enough. All that had arrived by `now` has been received.
    pub(crate) fn end_pass<E: From<Event>>(
        &mut self,
        port: &mut Port,
        now: Duration,
        events: &mut VecDeque<E>,
    ) {
        port.gate.end_pass(now, self.deliverer(&mut port.ledger, events));
    }

    /// Delivers all that a closed connection had left waiting.
    pub(crate) fn release<E: From<Event>>(&mut self, port: &mut Port, events: &mut VecDeque<E>) {
        port.gate.release(self.deliverer(&mut port.ledger, events));
    }

    pub(crate) fn set_window<E: From<Event>>(
        &mut self,
        port: &mut Port,
        window: Window,
        events: &mut VecDeque<E>,
    ) -> Result<(), Error> {
        port.gate.set_window(window, self.deliverer(&mut port.ledger, events))
    }

    /// Ends the update that is being received, if there is one.
    pub(crate) fn end_update<E: From<Event>>(&mut self, events: &mut VecDeque<E>) {
        events.extend(self.open.take().map(|update| Event::UpdateEnd(update).into()));
    }

    fn deliverer<E: From<Event>>(
        &mut self,
        ledger: &mut Ledger,
        events: &mut VecDeque<E>,
    ) -> impl FnMut(Duration, Arrival) {
        move |residence, Arrival { envelope, reliable, data }| {
            let Envelope { provenance, message_type, spare_bits, update, acknowledged, commands } = envelope;
            let update = Update { from: ledger.peer, number: update, acknowledged };
            if self.open != Some(update) {
                self.end_update(events);
                self.open = Some(update);
                events.push_back(Event::UpdateStart(update).into());
            }
            let commands = commands.map(|range| ledger.commands.accept(range));
            if let Some(commands) = commands {
                ledger.recovered += u64::from(commands.recovered);
                ledger.lost += commands.lost();
            }
            let (bits, data) = (data.len().saturating_mul(8) - usize::from(spare_bits), Payload(data));
            let message =
                Message { update, message_type, data, bits, reliable, provenance, commands, residence };
            events.push_back(Event::Message(message).into());
        }
    }
}
