//! Coalesces frames into datagrams for one connection.

use crate::link::{ConnId, Outbox, Outgoing, StreamId};
use crate::wire::put_frame;

/// The tag and length of a frame that fits in a datagram.
pub(crate) const FRAME_HEADER: usize = 4;

/// What a connection keeps from one flush to the next.
#[derive(Debug, Default)]
pub(super) struct Packet {
    bytes: Vec<u8>,
    /// How many have been finished.
    count: u64,
}

impl Packet {
    pub(super) fn restart_count(&mut self) {
        self.count = 0;
    }
}

pub(crate) struct Packer<'a> {
    outbox: &'a mut Outbox,
    packet: &'a mut Packet,
    conn: ConnId,
    max_datagram: usize,
}

impl<'a> Packer<'a> {
    pub(super) fn new(
        outbox: &'a mut Outbox,
        packet: &'a mut Packet,
        conn: ConnId,
        max_datagram: usize,
    ) -> Self {
        Self { outbox, packet, conn, max_datagram }
    }

    /// The datagrams that the connection has sent, without the one being filled.
    pub(super) fn datagrams(&self) -> u64 {
        self.packet.count
    }

    /// The largest frame body that fits in an empty datagram.
    pub(crate) fn max_body(&self) -> usize {
        self.max_datagram - FRAME_HEADER
    }

    /// Starts a new datagram unless this one has room for a body of `len`, and returns the room.
    pub(crate) fn make_room(&mut self, len: usize) -> usize {
        if self.packet.bytes.len() + len > self.max_body() {
            self.finish();
        }
        self.max_body() - self.packet.bytes.len()
    }

    /// Adds a frame whose body is at most `len` bytes, and returns its size.
    pub(crate) fn frame(&mut self, tag: u8, len: usize, write: impl FnOnce(&mut Vec<u8>)) -> usize {
        self.make_room(len);
        let before = self.packet.bytes.len();
        put_frame(&mut self.packet.bytes, tag, write);
        debug_assert!(self.packet.bytes.len() <= self.max_datagram);
        self.packet.bytes.len() - before
    }

    pub(super) fn stream(&mut self, stream: StreamId, write: impl FnOnce(&mut Vec<u8>)) {
        self.outbox.push_with(self.conn, Outgoing::Stream(stream), write);
    }

    pub(super) fn finish(&mut self) {
        if !self.packet.bytes.is_empty() {
            self.outbox.push(self.conn, Outgoing::Datagram, &self.packet.bytes);
            self.packet.count += 1;
            self.packet.bytes.clear();
        }
    }
}
