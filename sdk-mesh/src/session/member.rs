//! A peer that is in a name table: its state, and where each thing that happens to it is handled.

use std::collections::{BTreeMap, VecDeque};
use std::net::SocketAddr;
use std::time::Duration;

use super::context::Context;
use super::hosting::Hosting;
use super::joining::Joining;
use super::links::{Conn, Holder, Link, Links};
use super::migration::Takeover;
use super::questions::Question;
use super::requests::Pending;
use super::table::NameTable;
use crate::reliable::{self, ConnId, Ending, Signing};
use crate::wire::message::{Description, Message};
use crate::{Departure, Event, PlayerId, RequestId, Termination};

/// `Err` ends the session for this peer.
pub(super) type Outcome = Result<(), Termination>;

pub(super) enum Role {
    /// It waits for its elders to call, and the game has not heard of the session yet.
    Joining(Joining),
    Following,
    /// It has lost its host, and waits for `heir` to say that it takes over.
    Orphaned {
        heir: Option<PlayerId>,
        deadline: Duration,
    },
    /// It has answered a new host, and waits for the operations that it lacks.
    Migrating {
        leader: PlayerId,
        deadline: Duration,
    },
    TakingOver(Takeover),
    Hosting(Hosting),
}

pub(super) struct Member {
    pub(super) me: PlayerId,
    pub(super) description: Description,
    pub(super) table: NameTable,
    pub(super) links: Links,
    pub(super) role: Role,
    pub(super) questions: BTreeMap<RequestId, Question>,
    /// Oldest first.
    pub(super) requests: VecDeque<Pending>,
}

impl Member {
    /// A member with no links yet, that accepts connections.
    pub(super) fn new(
        cx: &mut Context,
        me: PlayerId,
        description: Description,
        table: NameTable,
        role: Role,
    ) -> Self {
        let mut links = Links::default();
        table.player_ids().filter(|player| *player != me).for_each(|player| links.add(player));
        let member = Self {
            me,
            description,
            table,
            links,
            role,
            questions: BTreeMap::new(),
            requests: VecDeque::new(),
        };
        cx.net.listen(member.signing(cx));
        member
    }

    pub(super) fn signing(&self, cx: &Context) -> Signing {
        match cx.settings.signing || self.description.has(Description::FAST_SIGNED) {
            true => Signing::Required,
            false => Signing::Optional,
        }
    }

    /// The other player whose operations count.
    pub(super) fn leader(&self) -> Option<PlayerId> {
        match self.role {
            Role::Joining(_) | Role::Following => self.table.host(),
            Role::Migrating { leader, .. } => Some(leader),
            Role::Orphaned { .. } | Role::TakingOver(_) | Role::Hosting(_) => None,
        }
    }

    pub(super) fn tell_leader(&self, cx: &mut Context, message: &Message) {
        self.leader().into_iter().for_each(|leader| self.links.tell(cx, leader, message));
    }

    /// Whether the game has had its `Connected`.
    pub(super) fn is_connected(&self) -> bool {
        !matches!(self.role, Role::Joining(_))
    }

    pub(super) fn is_between_hosts(&self) -> bool {
        matches!(self.role, Role::Orphaned { .. } | Role::Migrating { .. } | Role::TakingOver(_))
    }

    pub(super) fn handle(&mut self, cx: &mut Context, event: reliable::Event) -> Outcome {
        match event {
            reliable::Event::Opened { conn, address } => self.opened(cx, conn, address),
            reliable::Event::Message { conn, core: false, reliable, bytes } => {
                self.receive(cx, conn, bytes, reliable, None)
            }
            reliable::Event::Message { conn, bytes, .. } => {
                match (Message::decode(&bytes), self.links.conns.get(&conn)) {
                    (Some(Message::ReqProcessCompletion { context, bytes }), _) => {
                        self.receive(cx, conn, bytes, true, Some(context))
                    }
                    (Some(message), Some(&Conn { holder: Holder::Player(from), .. })) => {
                        self.hear(cx, from, message)?
                    }
                    (Some(message), Some(&Conn { holder: Holder::Stranger { .. }, address })) => {
                        self.greet(cx, conn, address, message)?
                    }
                    _ => {}
                }
            }
            reliable::Event::Closed { conn, ending } => self.closed(cx, conn, ending)?,
            reliable::Event::Settled { .. } => {}
        }
        self.advance(cx)
    }

    pub(super) fn handle_timeout(&mut self, cx: &mut Context) -> Outcome {
        let overdue: Vec<_> = self.links.strangers().filter(|(_, deadline)| *deadline <= cx.now).collect();
        for (conn, _) in overdue {
            cx.net.abort(cx.now, conn);
            self.links.set_holder(conn, Holder::Nobody);
        }
        self.lapse_questions(cx);
        self.lapse_requests(cx);
        match self.role {
            Role::Joining(_) => self.tend_join(cx)?,
            Role::Orphaned { deadline, .. } | Role::Migrating { deadline, .. } if deadline <= cx.now => {
                return Err(Termination::HostLost);
            }
            Role::Hosting(_) => self.remove_overdue(cx)?,
            _ => {}
        }
        self.advance(cx)
    }

    pub(super) fn poll_timeout(&self) -> Option<Duration> {
        let role = match &self.role {
            Role::Joining(joining) => Some(joining.next_timer()),
            Role::Following => None,
            Role::Orphaned { deadline, .. } | Role::Migrating { deadline, .. } => Some(*deadline),
            Role::TakingOver(takeover) => Some(takeover.deadline),
            Role::Hosting(hosting) => hosting.next_timer(),
        };
        (self.links.strangers().map(|(_, deadline)| deadline))
            .chain(self.questions.values().map(|question| question.deadline))
            .chain(self.requests.front().map(|pending| pending.deadline))
            .chain(role)
            .min()
    }

    /// Takes whatever step the role was waiting to take.
    fn advance(&mut self, cx: &mut Context) -> Outcome {
        self.finish_join(cx);
        if self.is_between_hosts() { self.migrate(cx) } else { Ok(()) }
    }

    fn opened(&mut self, cx: &mut Context, conn: ConnId, address: SocketAddr) {
        match self.links.conns.get(&conn).map(|known| &known.holder) {
            Some(&Holder::Player(joiner)) => self.reached(cx, joiner, conn, address),
            Some(_) => {}
            None => {
                let holder = Holder::Stranger { deadline: cx.after(1), early: Vec::new() };
                self.links.conns.insert(conn, Conn { address, holder });
            }
        }
    }

    /// Handles a stranger's message.
    fn greet(&mut self, cx: &mut Context, conn: ConnId, address: SocketAddr, message: Message) -> Outcome {
        match message {
            Message::PlayerConnectInfo(info) => return self.consider(cx, conn, address, info),
            Message::SendPlayerDpnid { sender } => self.called_by(cx, sender, conn, address),
            _ => {}
        }
        Ok(())
    }

    /// Handles a player's message. One that does not fit the sender's place or this peer's role is ignored.
    fn hear(&mut self, cx: &mut Context, from: PlayerId, message: Message) -> Outcome {
        match (&self.role, message) {
            (Role::Hosting(_), message) => self.hear_as_host(cx, from, message)?,
            (_, message) if self.leader() == Some(from) => self.obey(cx, from, message)?,
            (_, Message::HostMigrate { new, .. }) if new == from => {
                self.links.contacts.entry(from).and_modify(|contact| contact.claims = true);
            }
            (_, Message::TerminateSession { .. }) => {
                self.links.contacts.entry(from).and_modify(|contact| contact.disowns = true);
            }
            (_, message) => self.hear_as_heir(cx, from, message)?,
        }
        Ok(())
    }

    fn obey(&mut self, cx: &mut Context, leader: PlayerId, message: Message) -> Outcome {
        match (&self.role, message) {
            (_, Message::Op(op)) => self.follow(cx, &op)?,
            (_, Message::ResyncVersion { version }) => self.table.trim(version),
            (_, Message::TerminateSession { data }) => return Err(Termination::Removed { data }),
            (_, Message::IntegrityCheck { requester }) => {
                self.tell_leader(cx, &Message::IntegrityCheckResponse { requester })
            }
            (_, Message::ConnectAttemptFailed { player }) => return Err(Termination::NotReachable(player)),
            (Role::Migrating { .. }, Message::ReqNameTableOp { version }) => {
                let ops = self.table.ops_after(version).cloned().collect();
                self.tell_leader(cx, &Message::AckNameTableOp { ops });
            }
            (Role::Migrating { .. }, Message::HostMigrateComplete) => self.settle_under(cx, leader)?,
            _ => {}
        }
        Ok(())
    }

    fn closed(&mut self, cx: &mut Context, conn: ConnId, ending: Ending) -> Outcome {
        cx.paused.retain(|_, paused| *paused != conn);
        let reason = if ending == Ending::Graceful { Departure::Left } else { Departure::Lost };
        match self.links.conns.remove(&conn).map(|known| known.holder) {
            Some(Holder::Player(player)) => return self.lose(cx, player, reason),
            Some(Holder::Leaver(player)) => {
                cx.events.push(Event::PlayerDestroyed { player: *player, reason })
            }
            Some(Holder::Applicant) => self.questions.retain(|_, question| !question.is_from(conn)),
            Some(Holder::Stranger { .. } | Holder::Nobody) | None => {}
        }
        Ok(())
    }

    /// The link to a player has ended. Only a host may remove the player for that.
    fn lose(&mut self, cx: &mut Context, player: PlayerId, reason: Departure) -> Outcome {
        if matches!(self.links.link(player), Some(Link::Dialing(_))) {
            self.cannot_reach(cx, player);
            return Ok(());
        }
        self.links.set_link(player, Link::Lost(reason));
        match self.role {
            Role::Hosting(_) => return self.destroy(cx, player, reason),
            _ if self.leader() == Some(player) => return self.lose_host(cx),
            Role::Joining(_) | Role::Following => self.complain_of(cx, player),
            _ => {}
        }
        Ok(())
    }

    /// Asks the host to settle a lost link, which it does by removing one of its two ends.
    pub(super) fn complain_of(&self, cx: &mut Context, suspect: PlayerId) {
        self.tell_leader(cx, &Message::ReqIntegrityCheck { context: 0, suspect });
    }

    /// Closes every connection, and tells the game that all it knew of the session is gone.
    pub(super) fn leave(mut self, cx: &mut Context) {
        self.report_end(cx);
        self.fail_requests(cx);
        cx.net.stop_listening();
        cx.paused.clear();
        for conn in self.links.conns.into_keys() {
            cx.net.set_paused(conn, false);
            cx.net.close(cx.now, conn);
        }
    }
}
