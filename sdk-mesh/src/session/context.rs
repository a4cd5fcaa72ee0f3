//! What a node has in every phase: the time, its connections, and its queues to the game and the network.

use std::collections::{BTreeMap, VecDeque};
use std::net::SocketAddr;
use std::time::Duration;

use super::Settings;
use super::events::Events;
use crate::limits::MAX_QUEUE;
use crate::reliable::{ConnId, Endpoint, Outgoing};
use crate::wire::connectionless::Connectionless;
use crate::wire::message::Message;
use crate::{Event, Failure, GroupId, PlayerId, RequestId};

/// Connectionless packets that may wait to be sent.
const MAX_PACKETS: usize = 256;

/// A send whose completion the game asked for.
pub(super) struct Receipt {
    /// The recipients that have yet to acknowledge it.
    pub(super) outstanding: usize,
    pub(super) result: Result<(), Failure>,
}

pub(super) struct Context {
    pub(super) now: Duration,
    pub(super) settings: Settings,
    pub(super) net: Endpoint,
    pub(super) events: Events,
    pub(super) packets: VecDeque<(SocketAddr, Vec<u8>)>,
    pub(super) receipts: BTreeMap<RequestId, Receipt>,
    /// The connections that are held back until the game has read some of their data.
    pub(super) paused: BTreeMap<PlayerId, ConnId>,
    last_request: u32,
}

impl Context {
    pub(super) fn new(settings: Settings, seed: [u8; 32], now: Duration) -> Self {
        Self {
            now,
            net: Endpoint::new(settings.timeout, seed),
            settings,
            events: Events::default(),
            packets: VecDeque::new(),
            receipts: BTreeMap::new(),
            paused: BTreeMap::new(),
            last_request: 0,
        }
    }

    /// The time that is this many timeouts away.
    pub(super) fn after(&self, timeouts: u32) -> Duration {
        self.now + self.settings.timeout * timeouts
    }

    pub(super) fn next_request(&mut self) -> RequestId {
        self.last_request = self.last_request.checked_add(1).unwrap_or(1);
        RequestId(self.last_request)
    }

    pub(super) fn complete(&mut self, request: RequestId, result: Result<Option<GroupId>, Failure>) {
        self.events.push(Event::Completed { request, result });
    }

    /// Notes one recipient's verdict on a send.
    pub(super) fn settle(&mut self, request: RequestId, delivered: bool) {
        let Some(mut receipt) = self.receipts.remove(&request) else { return };
        receipt.outstanding -= 1;
        if !delivered {
            receipt.result = Err(Failure::Undelivered);
        }
        self.track(request, receipt);
    }

    pub(super) fn track(&mut self, request: RequestId, receipt: Receipt) {
        match receipt.outstanding {
            0 => self.complete(request, receipt.result.map(|()| None)),
            _ => _ = self.receipts.insert(request, receipt),
        }
    }

    /// Sends one of the session layer's messages.
    ///
    /// These cannot be refused as the game's are, so a partner that lets them pile up is cut off.
    pub(super) fn tell(&mut self, conn: ConnId, message: &Message) {
        if self.net.backlog(conn) > 2 * MAX_QUEUE {
            return self.net.abort(self.now, conn);
        }
        let bytes = message.encode().into();
        self.net.send(
            self.now,
            conn,
            Outgoing { bytes, core: true, reliable: true, sequential: true, receipt: None },
        );
    }

    pub(super) fn send_packet(&mut self, to: SocketAddr, packet: &Connectionless) {
        if self.packets.len() < MAX_PACKETS {
            self.packets.push_back((to, packet.encode()));
        }
    }

    /// Lets a player's data flow again, and returns whether it had been held back.
    pub(super) fn resume(&mut self, player: PlayerId) -> bool {
        self.paused.remove(&player).inspect(|conn| self.net.set_paused(*conn, false)).is_some()
    }
}
