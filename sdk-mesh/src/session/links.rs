//! Who is at the other end of each connection, and how each other player is connected.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use super::context::Context;
use crate::reliable::{ConnId, Signing};
use crate::wire::message::Message;
use crate::{Departure, Player, PlayerId};

/// The way to another player. It never goes back to an earlier state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Link {
    /// An elder has yet to call, or the host to say that a younger player may be called.
    Awaited,
    Dialing(ConnId),
    Open(ConnId),
    Lost(Departure),
}

/// What this peer knows of another player, beyond the name table.
pub(super) struct Contact {
    pub(super) link: Link,
    pub(super) address: Option<SocketAddr>,
    /// Whether the game has had its `PlayerCreated`.
    pub(super) is_announced: bool,
    /// Whether it says that it is the new host.
    pub(super) claims: bool,
    /// Whether it says that this peer is no longer in the session.
    pub(super) disowns: bool,
}

/// Whose a connection is.
pub(super) enum Holder {
    /// It came in, and has not said who it is. `early` is data that overtook its introduction.
    Stranger {
        deadline: Duration,
        early: Vec<Vec<u8>>,
    },
    /// It waits for the game to admit it.
    Applicant,
    Player(PlayerId),
    /// The player has left the table, but its last messages may still be on their way.
    Leaver(Box<Player>),
    /// It is being closed.
    Nobody,
}

pub(super) struct Conn {
    pub(super) address: SocketAddr,
    pub(super) holder: Holder,
}

#[derive(Default)]
pub(super) struct Links {
    /// Exactly the other players of the name table.
    pub(super) contacts: BTreeMap<PlayerId, Contact>,
    pub(super) conns: BTreeMap<ConnId, Conn>,
}

impl Links {
    pub(super) fn add(&mut self, player: PlayerId) {
        let contact = Contact {
            link: Link::Awaited,
            address: None,
            is_announced: false,
            claims: false,
            disowns: false,
        };
        self.contacts.insert(player, contact);
    }

    pub(super) fn link(&self, player: PlayerId) -> Option<Link> {
        self.contacts.get(&player).map(|contact| contact.link)
    }

    pub(super) fn set_link(&mut self, player: PlayerId, link: Link) {
        self.contacts.entry(player).and_modify(|contact| contact.link = link);
    }

    pub(super) fn open_conn(&self, player: PlayerId) -> Option<ConnId> {
        if let Some(Link::Open(conn)) = self.link(player) { Some(conn) } else { None }
    }

    pub(super) fn set_holder(&mut self, conn: ConnId, holder: Holder) {
        self.conns.entry(conn).and_modify(|known| known.holder = holder);
    }

    /// Makes an open connection a player's.
    pub(super) fn attach(&mut self, cx: &mut Context, player: PlayerId, conn: ConnId, address: SocketAddr) {
        cx.net.trust(conn);
        self.conns.insert(conn, Conn { address, holder: Holder::Player(player) });
        if let Some(contact) = self.contacts.get_mut(&player) {
            (contact.link, contact.address) = (Link::Open(conn), Some(address));
        }
    }

    /// Starts to connect to a player. It fails if another player has that address.
    pub(super) fn dial(
        &mut self,
        cx: &mut Context,
        player: PlayerId,
        address: SocketAddr,
        signing: Signing,
    ) -> bool {
        // A player that restarts may be back before its old connection has ended here.
        for (conn, _) in self
            .conns
            .iter()
            .filter(|(_, it)| it.address == address && !matches!(it.holder, Holder::Player(_)))
        {
            cx.net.abort(cx.now, *conn);
        }
        let Some(conn) = cx.net.connect(cx.now, address, signing) else { return false };
        self.conns.insert(conn, Conn { address, holder: Holder::Player(player) });
        self.set_link(player, Link::Dialing(conn));
        true
    }

    pub(super) fn tell(&self, cx: &mut Context, player: PlayerId, message: &Message) {
        self.open_conn(player).into_iter().for_each(|conn| cx.tell(conn, message));
    }

    pub(super) fn tell_all(&self, cx: &mut Context, message: &Message) {
        self.contacts.keys().for_each(|player| self.tell(cx, *player, message));
    }

    /// Closes a connection after a last message, and ignores it from then on.
    pub(super) fn dismiss(&mut self, cx: &mut Context, conn: ConnId, farewell: &Message) {
        cx.tell(conn, farewell);
        cx.net.set_paused(conn, false);
        cx.net.close(cx.now, conn);
        self.set_holder(conn, Holder::Nobody);
    }

    /// Ends whatever link there is to a player.
    pub(super) fn sever(&mut self, cx: &mut Context, player: PlayerId, farewell: &Message) {
        if let Some(Link::Open(conn) | Link::Dialing(conn)) = self.link(player) {
            self.dismiss(cx, conn, farewell);
            self.set_link(player, Link::Lost(Departure::Lost));
        }
    }

    /// Takes the leavers that `chosen` picks, and stops listening to them.
    pub(super) fn take_leavers(&mut self, chosen: impl Fn(&Player) -> bool) -> Vec<Player> {
        let mut taken = Vec::new();
        for Conn { holder, .. } in self.conns.values_mut() {
            if let Holder::Leaver(player) = holder
                && chosen(player)
            {
                taken.push(Player::clone(player));
                *holder = Holder::Nobody;
            }
        }
        taken
    }

    pub(super) fn strangers(&self) -> impl Iterator<Item = (ConnId, Duration)> {
        self.conns.iter().filter_map(|(conn, known)| match known.holder {
            Holder::Stranger { deadline, .. } => Some((*conn, deadline)),
            _ => None,
        })
    }
}
