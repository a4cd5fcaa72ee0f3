//! A UDP socket on the I/O thread, which receives and sends in batches.

use std::io::{self, IoSliceMut};
use std::net::{IpAddr, SocketAddr};
use std::ops::Range;
use std::time::Instant;

use mio::Interest;
use quinn_udp::{BATCH_SIZE, RecvMeta, Transmit, UdpSocketState};

use super::Seat;
use super::moderation::{Moderation, REST};

/// The system may join many packets from one sender into a buffer of up to this size.
const RECEIVE_BYTES: usize = 1 << 16;

/// Packets that may wait while the socket's buffer is full. More are lost, as they would be in a router.
const MAX_WAITING: usize = 4096;

/// The buffers that all sockets of one thread receive into.
pub struct ReceiveBuffers {
    bytes: Vec<u8>,
    meta: [RecvMeta; BATCH_SIZE],
}

impl ReceiveBuffers {
    pub(super) fn new() -> Self {
        Self { bytes: vec![0; RECEIVE_BYTES * BATCH_SIZE], meta: [RecvMeta::default(); BATCH_SIZE] }
    }

    fn packets(&self, filled: usize) -> impl Iterator<Item = Received<'_>> {
        self.meta[..filled].iter().zip(self.bytes.chunks(RECEIVE_BYTES)).flat_map(|(meta, buffer)| {
            let packets = buffer[..meta.len.min(RECEIVE_BYTES)].chunks(meta.stride.max(1));
            packets.map(|bytes| Received { from: meta.addr, to: meta.dst_ip, bytes })
        })
    }
}

/// One datagram.
pub struct Received<'a> {
    /// Who sent it.
    pub from: SocketAddr,
    /// Which of this machine's addresses it was sent to, and so the one to answer from.
    pub to: Option<IpAddr>,
    /// Its payload.
    pub bytes: &'a [u8],
}

/// A packet that waits to be sent.
pub(super) struct Waiting {
    pub(super) to: SocketAddr,
    pub(super) from: Option<IpAddr>,
    /// Where it is in the port's buffer.
    pub(super) bytes: Range<usize>,
}

/// A socket of one task.
pub struct UdpPort {
    socket: mio::net::UdpSocket,
    state: UdpSocketState,
    seat: Seat,
    source: usize,
    is_ipv6: bool,
    /// Readiness is reported only when it changes, so it is remembered until the socket runs dry.
    readable: bool,
    /// What the thread is woken for. `None` while the socket rests.
    interest: Option<Interest>,
    moderation: Moderation,
    /// The packets of the latest batch.
    found: usize,
    waiting: Vec<Waiting>,
    bytes: Vec<u8>,
    refused: Option<(SocketAddr, io::Error)>,
}

impl UdpPort {
    /// Registers a bound socket as this source of the seat's task.
    pub fn new(socket: std::net::UdpSocket, seat: &Seat, source: usize) -> io::Result<Self> {
        let is_ipv6 = socket.local_addr()?.is_ipv6();
        let state = UdpSocketState::new((&socket).into())?;
        let mut socket = mio::net::UdpSocket::from_std(socket);
        seat.registry().register(&mut socket, seat.token(source), Interest::READABLE)?;
        Ok(Self {
            socket,
            state,
            seat: seat.clone(),
            source,
            is_ipv6,
            readable: true,
            interest: Some(Interest::READABLE),
            moderation: Moderation::QUIET,
            found: 0,
            waiting: Vec::new(),
            bytes: Vec::new(),
            refused: None,
        })
    }

    /// Whether the socket is of the family that `address` is written in.
    pub fn reaches(&self, address: SocketAddr) -> bool {
        self.is_ipv6 == address.is_ipv6()
    }

    /// Notes that the thread reported the socket ready.
    pub fn mark_ready(&mut self) {
        self.readable = true;
    }

    /// Whether another [`receive`](Self::receive) may yield packets.
    pub fn is_readable(&self) -> bool {
        self.readable
    }

    /// Receives one batch.
    pub fn receive<'a>(
        &mut self,
        buffers: &'a mut ReceiveBuffers,
    ) -> impl Iterator<Item = Received<'a>> + use<'a> {
        let mut filled = 0;
        if self.readable || self.interest.is_none() {
            let mut chunks = buffers.bytes.chunks_mut(RECEIVE_BYTES);
            let mut slices: [_; BATCH_SIZE] =
                std::array::from_fn(|_| IoSliceMut::new(chunks.next().unwrap_or_default()));
            match self
                .socket
                .try_io(|| self.state.recv((&self.socket).into(), &mut slices, &mut buffers.meta))
            {
                Ok(count) => {
                    filled = count;
                    // On Linux a short batch proves the socket dry, which saves a call on each wake-up.
                    self.readable = !cfg!(target_os = "linux") || count == BATCH_SIZE;
                }
                // Windows reports here that an earlier packet found nobody, and more may wait behind that.
                Err(error) => {
                    use io::ErrorKind::{ConnectionRefused, ConnectionReset, Interrupted};
                    self.readable = matches!(error.kind(), ConnectionRefused | ConnectionReset | Interrupted);
                }
            }
        }
        self.found = filled;
        buffers.packets(filled)
    }

    /// Queues a packet for the next [`flush`](Self::flush).
    pub fn queue(&mut self, to: SocketAddr, from: Option<IpAddr>, bytes: &[u8]) {
        if self.waiting.len() < MAX_WAITING {
            let start = self.bytes.len();
            self.bytes.extend_from_slice(bytes);
            self.waiting.push(Waiting { to, from, bytes: start..self.bytes.len() });
        }
        if self.waiting.len() >= MAX_WAITING / 16 && !self.interest.is_some_and(Interest::is_writable) {
            self.flush();
        }
    }

    /// Sends what is queued. What the socket has no room for stays, and the task is run when it has.
    pub fn flush(&mut self) {
        let mut done = 0;
        while done < self.waiting.len() {
            self.seat.count_send_call();
            match self.socket.try_io(|| self.send_some(&self.waiting[done..])) {
                Ok(sent) => done += sent,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    self.refused = Some((self.waiting[done].to, error));
                    done += 1;
                }
            }
        }
        self.waiting.drain(..done);
        let sent_bytes = self.waiting.first().map_or(self.bytes.len(), |first| first.bytes.start);
        self.bytes.drain(..sent_bytes);
        for Waiting { bytes, .. } in &mut self.waiting {
            *bytes = bytes.start - sent_bytes..bytes.end - sent_bytes;
        }
        self.update_interest();
    }

    /// Lets a busy socket rest, or ends that. Call it after each [`receive`](Self::receive), and run the task
    /// again at the time that it returns.
    pub(crate) fn moderate(&mut self, now: Instant, may_rest: bool) -> Option<Instant> {
        let found = std::mem::take(&mut self.found);
        // Other systems' timers can be far coarser than a rest. A socket that fills a batch could overflow.
        let may_rest = may_rest && cfg!(target_os = "linux") && !self.readable;
        self.moderation = if may_rest { self.moderation.after(now, found) } else { Moderation::QUIET };
        self.update_interest();
        match self.moderation {
            Moderation::Resting { until, .. } => Some(until),
            // The system may have refused to register it again.
            Moderation::Listening { .. } => self.interest.is_none().then(|| now + REST),
        }
    }

    fn update_interest(&mut self) {
        let wanted = match self.moderation {
            _ if !self.waiting.is_empty() => Some(Interest::READABLE | Interest::WRITABLE),
            Moderation::Listening { .. } => Some(Interest::READABLE),
            Moderation::Resting { .. } => None,
        };
        let (registry, token) = (self.seat.registry(), self.seat.token(self.source));
        let changed = match (self.interest, wanted) {
            (current, _) if current == wanted => return,
            (None, Some(interest)) => registry.register(&mut self.socket, token, interest),
            (Some(_), Some(interest)) => registry.reregister(&mut self.socket, token, interest),
            (_, None) => registry.deregister(&mut self.socket),
        };
        if changed.is_ok() {
            self.interest = wanted;
        }
    }

    /// The latest destination that the system refused to send to, and why.
    pub(crate) fn take_refusal(&mut self) -> Option<(SocketAddr, io::Error)> {
        self.refused.take()
    }

    /// Sends at least the first packet in one call, or fails because of it.
    fn send_some(&self, packets: &[Waiting]) -> io::Result<usize> {
        if packets.len() > 1 && self.seat.batches_sends() {
            #[cfg(target_os = "linux")]
            return super::sendmmsg::send(&self.socket, packets, &self.bytes);
        }
        let Waiting { to, from, bytes } = &packets[0];
        let contents = &self.bytes[bytes.clone()];
        let transmit = Transmit { destination: *to, ecn: None, contents, segment_size: None, src_ip: *from };
        self.state.try_send((&self.socket).into(), &transmit).map(|()| 1)
    }
}
