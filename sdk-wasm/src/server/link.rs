//! The link between a server and the clients in its page, on which all that is sent arrives at once.
//!
//! A client's `setFaults` adds the faults, so the core's in-memory link, which simulates a network, need not be downloaded.

use std::cell::RefCell;
use std::rc::Rc;
use std::task::Waker;
use std::time::Duration;

use lanewire_core::link::{
    CloseCode, ConnId, ConnInfo, Disconnect, Inbox, Link, LinkLimits, LinkStats, Mailbox, Origin, Outbox,
    Outgoing, Reason, Transport,
};

/// The same as on the core's in-memory link, so that a game's budgets are alike on both.
const PACKET_BYTES: usize = 1100;

struct Side {
    mailbox: Mailbox,
    stats: LinkStats,
    open: bool,
}

/// One side's hold on a connection.
struct End {
    conn: ConnId,
    own: Rc<RefCell<Side>>,
    other: Rc<RefCell<Side>>,
}

impl End {
    fn send(&self, now: Duration, item: Outgoing, bytes: &[u8]) {
        let (own, other) = (&mut *self.own.borrow_mut(), &mut *self.other.borrow_mut());
        match item {
            _ if !own.open => return,
            Outgoing::Datagram => other.mailbox.push_datagram(now, bytes),
            // The core stops at `queue_bytes` that the other game has not polled, which bounds these.
            Outgoing::Stream(stream) => other.mailbox.push_stream(now, stream, bytes),
            Outgoing::Close { reason, .. } => {
                for (side, origin) in [(own, Origin::Local), (other, Origin::Remote)] {
                    side.open = false;
                    side.mailbox.close(Disconnect::clean(origin, reason.clone()));
                }
                return;
            }
        }
        own.stats.packets_sent += bytes.len().div_ceil(PACKET_BYTES) as u64;
        own.stats.bytes_sent += bytes.len() as u64;
        other.stats.bytes_received += bytes.len() as u64;
    }
}

impl Drop for End {
    fn drop(&mut self) {
        let reason = Reason::new(CloseCode::CLOSED, "");
        self.send(Duration::ZERO, Outgoing::Close { reason, linger: Duration::ZERO }, &[]);
    }
}

/// A server's ends of its connections, or a client's one.
#[derive(Default)]
pub(super) struct PageLink {
    ends: Vec<End>,
    connections: u64,
}

impl PageLink {
    /// Opens a connection, and returns the client's link.
    pub(super) fn connect(&mut self) -> Self {
        let side = || {
            let mut mailbox = Mailbox::new(&LinkLimits::default());
            mailbox.open(ConnInfo {
                transport: Transport::Memory,
                address: None,
                max_datagram: PACKET_BYTES,
            });
            Rc::new(RefCell::new(Side { mailbox, stats: LinkStats::default(), open: true }))
        };
        let (conn, server, client) = (ConnId(self.connections), side(), side());
        self.connections += 1;
        self.ends.push(End { conn, own: server.clone(), other: client.clone() });
        Self { ends: vec![End { conn, own: client, other: server }], connections: 1 }
    }

    fn end(&self, conn: ConnId) -> Option<&End> {
        self.ends.iter().find(|end| end.conn == conn)
    }
}

impl Link for PageLink {
    fn receive(&mut self, _: Duration, inbox: &mut Inbox) {
        self.ends.retain(|end| {
            let mut own = end.own.borrow_mut();
            own.mailbox.drain(end.conn, inbox);
            own.open
        });
    }

    fn send(&mut self, now: Duration, outbox: &mut Outbox) {
        while let Some((conn, item, bytes)) = outbox.pop() {
            if let Some(end) = self.end(conn) {
                end.send(now, item, bytes);
            }
        }
    }

    fn stats(&self, _: Duration, conn: ConnId) -> Option<LinkStats> {
        let own = self.end(conn)?.own.borrow();
        own.open.then(|| LinkStats { datagrams_dropped: own.mailbox.datagrams_dropped(), ..own.stats })
    }

    /// `server.ts` wakes each side when the other has sent, so no waker is kept.
    fn ready_at(&mut self, now: Duration, _: &Waker) -> Option<Duration> {
        self.ends.iter().any(|end| !end.own.borrow().mailbox.is_empty()).then_some(now)
    }
}
