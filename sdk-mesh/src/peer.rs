//! The game's handle on a session.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use lanewire::IoThread;
use lanewire::internal::Seat;

use crate::session::{Node, Settings};
use crate::task::{self, Shared};
use crate::{
    Error, Event, Group, GroupId, GroupLifetime, Guid, PeerBuilder, Player, PlayerId, RequestId, SendFlags,
    Session, Target,
};

/// One player in a session, connected to every other.
///
/// The protocol runs on an I/O thread, so the peer stays in the session while its game stalls. Any thread may
/// call any method. What [`players`](Self::players) and its like return is current, and so may be ahead of the
/// events polled so far.
///
/// Dropping it leaves the session as [`close`](Self::close) does. If it is the last user of its thread, that
/// waits for the other players' acknowledgements, up to the [timeout](PeerBuilder::timeout).
pub struct Peer {
    shared: Arc<Shared>,
    seat: Seat,
    address: SocketAddr,
    _io: IoThread,
}

impl Peer {
    /// Options for a peer of this application. Only peers that give the same GUID play together.
    pub fn builder(application: Guid) -> PeerBuilder {
        PeerBuilder::new(application)
    }

    pub(crate) fn start(
        settings: Settings,
        local: SocketAddr,
        host: Option<SocketAddr>,
        io: Option<IoThread>,
    ) -> Result<Self, Error> {
        let io =
            io.map_or_else(IoThread::new, Ok).map_err(|why| Error::System(std::io::Error::other(why)))?;
        let (shared, seat, address) = task::spawn(&io, settings, local, host)?;
        Ok(Self { shared, seat, address, _io: io })
    }

    /// Takes the next event.
    pub fn poll(&self) -> Option<Event> {
        let mut node = self.shared.lock();
        let event = node.poll_event(self.shared.now());
        if node.take_urgency() {
            self.seat.wake();
        }
        event
    }

    /// Blocks until [`poll`](Self::poll) has an event, and returns whether it has. It returns at once after
    /// [`Event::Terminated`] was polled.
    pub fn wait(&self, timeout: Duration) -> bool {
        self.shared.wait(timeout)
    }

    /// Sends a message of 1 byte to 1 MiB. The result names its [`Event::Completed`], which comes only with
    /// [`SendFlags::COMPLETION`].
    ///
    /// A guaranteed message is refused whole if any recipient's queue is full. Another passes that recipient by.
    pub fn send(&self, to: impl Into<Target>, bytes: &[u8], flags: SendFlags) -> Result<RequestId, Error> {
        let to = to.into();
        self.call(|node, now| node.send(now, to, bytes, flags))
    }

    /// Asks to change the name and data of this peer's player.
    pub fn set_info(&self, name: &str, data: &[u8]) -> Result<RequestId, Error> {
        self.call(|node, now| node.set_info(now, None, name, data))
    }

    /// Asks for a new, empty group. Its id comes in [`Event::Completed`].
    pub fn create_group(&self, name: &str, data: &[u8], lifetime: GroupLifetime) -> Result<RequestId, Error> {
        self.call(|node, now| node.create_group(now, name, data, lifetime))
    }

    /// Asks to change a group's name and data.
    pub fn set_group_info(&self, group: GroupId, name: &str, data: &[u8]) -> Result<RequestId, Error> {
        self.call(|node, now| node.set_info(now, Some(group), name, data))
    }

    /// Asks to put a player in a group.
    pub fn add_member(&self, group: GroupId, player: PlayerId) -> Result<RequestId, Error> {
        self.call(|node, now| node.add_member(now, group, player))
    }

    /// Asks to take a player out of a group.
    pub fn remove_member(&self, group: GroupId, player: PlayerId) -> Result<RequestId, Error> {
        self.call(|node, now| node.remove_member(now, group, player))
    }

    /// Asks to destroy a group.
    pub fn destroy_group(&self, group: GroupId) -> Result<RequestId, Error> {
        self.call(|node, now| node.destroy_group(now, group))
    }

    /// Says yes to an [`Event::JoinRequest`], with a reply for the joiner, or to an [`Event::AddressProposed`].
    pub fn accept(&self, request: RequestId, reply: &[u8]) -> Result<(), Error> {
        self.call(|node, now| node.accept(now, request, reply))
    }

    /// Says no to an [`Event::JoinRequest`], with a reply for the joiner, or to an [`Event::AddressProposed`].
    pub fn refuse(&self, request: RequestId, reply: &[u8]) -> Result<(), Error> {
        self.call(|node, now| node.refuse(now, request, reply))
    }

    /// As the host, removes a player, which gets `data` in its [`Termination::Removed`](crate::Termination::Removed).
    pub fn kick(&self, player: PlayerId, data: &[u8]) -> Result<(), Error> {
        self.call(|node, now| node.kick(now, player, data))
    }

    /// As the host, removes every player and closes, so that none takes over.
    pub fn end_session(&self, data: &[u8]) -> Result<(), Error> {
        self.call(|node, now| node.end_session(now, data))
    }

    /// Leaves the session after delivering the guaranteed messages already sent. [`Event::Terminated`] follows
    /// within the [timeout](PeerBuilder::timeout).
    pub fn close(&self) {
        self.call(|node, now| node.close(now));
    }

    /// The address that this peer listens on.
    pub fn local_address(&self) -> SocketAddr {
        self.address
    }

    /// The session, while this peer is in it.
    pub fn session(&self) -> Option<Session> {
        self.shared.lock().session()
    }

    /// This peer's own player, while it is in the session.
    pub fn local_player(&self) -> Option<Player> {
        self.shared.lock().local_player()
    }

    /// The players, oldest first.
    pub fn players(&self) -> Vec<Player> {
        self.shared.lock().players()
    }

    /// The groups, oldest first.
    pub fn groups(&self) -> Vec<Group> {
        self.shared.lock().groups()
    }

    /// The smoothed round trip to another player.
    pub fn rtt(&self, player: PlayerId) -> Option<Duration> {
        self.shared.lock().rtt(player)
    }

    /// Acts on the node, and has the I/O thread send what that queued and report the events that it caused.
    fn call<T>(&self, act: impl FnOnce(&mut Node, Duration) -> T) -> T {
        let result = act(&mut self.shared.lock(), self.shared.now());
        self.seat.wake();
        result
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        self.close();
    }
}

impl std::fmt::Debug for Peer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Peer").field("address", &self.address).finish_non_exhaustive()
    }
}
