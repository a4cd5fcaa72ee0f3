//! A join, at the joiner and at its elders. The host's part is in [`admission`](super::admission).
//!
//! Of two players the older calls the younger, so joins can overlap and no pair calls each other.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use super::context::Context;
use super::links::{Holder, Link};
use super::member::{Member, Outcome, Role};
use super::questions::Subject;
use super::table::NameTable;
use crate::limits::{MAX_DATA, MAX_SESSION_DATA, check_text};
use crate::reliable::{self, ConnId, Ending, Signing};
use crate::wire::connectionless::{Connectionless, path_test_key};
use crate::wire::message::{DNET_VERSION, Description, Message, PlayerConnectInfo, SendConnectInfo};
use crate::wire::url;
use crate::{Departure, Guid, PlayerId, Refusal, Termination, address};

/// The timeouts that a join may take, with the wait for the host's game to admit it.
pub(super) const JOIN_TIMEOUTS: u32 = 4;

const PATH_TESTS: u16 = 7;
const PATH_TEST_INTERVAL: Duration = Duration::from_millis(375);

/// A peer that has asked a host to let it in.
pub(super) struct Applying {
    pub(super) conn: ConnId,
    host: SocketAddr,
    has_answered: bool,
    pub(super) deadline: Duration,
}

pub(super) struct Joining {
    deadline: Duration,
    reply: Vec<u8>,
    /// Whether the host has told the elders to call.
    is_instructed: bool,
    /// The elders that are sent to, in order to open this side's firewall for their calls.
    path_tests: BTreeMap<PlayerId, PathTest>,
}

struct PathTest {
    address: SocketAddr,
    sent: u16,
    due: Duration,
}

impl Joining {
    pub(super) fn next_timer(&self) -> Duration {
        self.path_tests.values().map(|test| test.due).fold(self.deadline, Duration::min)
    }
}

impl Applying {
    pub(super) fn start(cx: &mut Context, host: SocketAddr) -> Self {
        let settings = &cx.settings;
        let info = PlayerConnectInfo {
            flags: PlayerConnectInfo::PEER,
            dnet_version: DNET_VERSION,
            name: settings.name.clone(),
            data: settings.data.clone(),
            password: settings.password.clone(),
            connect_data: settings.join_data.clone(),
            url: String::new(),
            instance: settings.instance,
            application: settings.application,
            alternate_addresses: Vec::new(),
        };
        let signing = if settings.signing { Signing::Required } else { Signing::Optional };
        let conn = cx.net.connect(cx.now, host, signing).expect("a new endpoint has no connection");
        cx.tell(conn, &Message::PlayerConnectInfo(Box::new(info)));
        Self { conn, host, has_answered: false, deadline: cx.after(JOIN_TIMEOUTS) }
    }

    /// Returns the member that this peer has become, once the host has sent its table.
    pub(super) fn handle(
        &mut self,
        cx: &mut Context,
        event: reliable::Event,
    ) -> Result<Option<Member>, Termination> {
        match event {
            reliable::Event::Opened { .. } => self.has_answered = true,
            reliable::Event::Message { core: true, bytes, .. } => match Message::decode(&bytes) {
                Some(Message::SendConnectInfo(info)) => return self.enter(cx, *info).map(Some),
                Some(Message::ConnectFailed { result, reply }) => {
                    return Err(Termination::Refused { why: Refusal::from_code(result), reply });
                }
                _ => {}
            },
            reliable::Event::Closed { ending: Ending::Signing, .. } => return Err(Termination::Signing),
            reliable::Event::Closed { .. } if self.has_answered => return Err(Termination::HostLost),
            reliable::Event::Closed { .. } => return Err(Termination::Unreachable),
            reliable::Event::Message { .. } | reliable::Event::Settled { .. } => {}
        }
        Ok(None)
    }

    fn enter(&self, cx: &mut Context, info: SendConnectInfo) -> Result<Member, Termination> {
        let SendConnectInfo { reply, description, joiner, version, entries, memberships } = info;
        let table = NameTable::load(version, entries, &memberships).map_err(|_| Termination::Protocol)?;
        let host = table.host().filter(|host| table.is_older(*host, joiner));
        let host = host.filter(|_| is_as_asked(cx, &description)).ok_or(Termination::Protocol)?;
        let joining =
            Joining { deadline: self.deadline, reply, is_instructed: false, path_tests: BTreeMap::new() };
        let mut member = Member::new(cx, joiner, description, table, Role::Joining(joining));
        member.links.attach(cx, host, self.conn, self.host);
        member.tell_leader(cx, &Message::AckConnectInfo);
        for elder in member.table.elders_of(joiner).filter(|elder| *elder != host).collect::<Vec<_>>() {
            if let Some(address) = member.address_of(elder).filter(SocketAddr::is_ipv4) {
                member.propose(cx, elder, address);
            }
        }
        Ok(member)
    }
}

/// Whether a session is the one that this peer asked for, and one that it could describe as a later host.
fn is_as_asked(cx: &Context, description: &Description) -> bool {
    description.application == cx.settings.application
        && [Guid::NIL, description.instance].contains(&cx.settings.instance)
        && !description.has(Description::CLIENT_SERVER)
        && check_text("", &description.name).and(check_text("", &description.password)).is_ok()
        && description.application_reserved.len() <= MAX_SESSION_DATA
        && description.reserved.len() <= MAX_DATA
}

impl Member {
    /// Where the host says that a player is.
    fn address_of(&self, player: PlayerId) -> Option<SocketAddr> {
        let host = self.links.contacts.get(&self.leader()?)?.address?;
        address::of_player(url::parse(&self.table.player(player)?.url)?, host)
    }

    fn propose(&mut self, cx: &mut Context, player: PlayerId, address: SocketAddr) {
        match cx.settings.vet_addresses {
            true => self.ask(cx, Subject::Address { player, address }),
            false => self.approach(cx, player, address),
        }
    }

    /// Starts to send to an address that the host named, and that the game does not object to.
    pub(super) fn approach(&mut self, cx: &mut Context, player: PlayerId, address: SocketAddr) {
        if self.table.is_older(player, self.me) {
            if let Role::Joining(joining) = &mut self.role {
                joining.path_tests.insert(player, PathTest { address, sent: 0, due: cx.now });
            }
        } else if self.links.link(player) == Some(Link::Awaited) {
            let signing = self.signing(cx);
            if !self.links.dial(cx, player, address, signing) {
                self.cannot_reach(cx, player);
            }
        }
    }

    /// The host has told a joiner's elders to call it.
    pub(super) fn instructed(&mut self, cx: &mut Context, joiner: PlayerId) {
        if joiner == self.me
            && let Role::Joining(joining) = &mut self.role
        {
            joining.is_instructed = true;
        } else if self.table.is_older(self.me, joiner) && self.links.link(joiner) == Some(Link::Awaited) {
            // A joiner that still lacks a link gives up when its host is lost.
            match self.address_of(joiner).filter(|_| !self.is_between_hosts()) {
                Some(address) => self.propose(cx, joiner, address),
                None => self.cannot_reach(cx, joiner),
            }
        }
    }

    pub(super) fn cannot_reach(&mut self, cx: &mut Context, joiner: PlayerId) {
        self.links.set_link(joiner, Link::Lost(Departure::Lost));
        if !self.is_between_hosts() {
            self.tell_leader(cx, &Message::InstructedConnectFailed { joiner });
        }
    }

    /// A call to a joiner went through.
    pub(super) fn reached(&mut self, cx: &mut Context, joiner: PlayerId, conn: ConnId, address: SocketAddr) {
        self.links.attach(cx, joiner, conn, address);
        cx.tell(conn, &Message::SendPlayerDpnid { sender: self.me });
        if let Role::TakingOver(takeover) = &self.role {
            cx.tell(conn, &takeover.claim);
        }
        self.announce(cx, joiner);
    }

    /// A stranger says that it is an elder.
    pub(super) fn called_by(&mut self, cx: &mut Context, elder: PlayerId, conn: ConnId, address: SocketAddr) {
        let holder =
            self.links.conns.get_mut(&conn).map(|known| std::mem::replace(&mut known.holder, Holder::Nobody));
        if !self.table.is_older(elder, self.me) || self.links.link(elder) != Some(Link::Awaited) {
            return cx.net.abort(cx.now, conn);
        }
        self.links.attach(cx, elder, conn, address);
        if let Some(Holder::Stranger { early, .. }) = holder {
            early.into_iter().for_each(|bytes| self.receive(cx, conn, bytes, true, None));
        }
    }

    /// Sends the path tests that are due, or gives up.
    pub(super) fn tend_join(&mut self, cx: &mut Context) -> Outcome {
        let Role::Joining(joining) = &mut self.role else { return Ok(()) };
        joining.path_tests.retain(|elder, _| self.links.link(*elder) == Some(Link::Awaited));
        let Description { application, instance, .. } = self.description;
        for (elder, test) in &mut joining.path_tests {
            if test.due <= cx.now {
                let key = path_test_key(self.me, *elder, application, instance);
                cx.send_packet(test.address, &Connectionless::PathTest { id: test.sent, key });
                (test.sent, test.due) = (test.sent + 1, cx.now + PATH_TEST_INTERVAL);
            }
        }
        joining.path_tests.retain(|_, test| test.sent < PATH_TESTS);
        if joining.deadline <= cx.now { Err(Termination::JoinTimedOut) } else { Ok(()) }
    }

    /// Ends the join if every elder has called.
    pub(super) fn finish_join(&mut self, cx: &mut Context) {
        if let Role::Joining(Joining { is_instructed: true, reply, .. }) = &mut self.role
            && self.table.elders_of(self.me).all(|elder| self.links.open_conn(elder).is_some())
        {
            let reply = std::mem::take(reply);
            self.role = Role::Following;
            self.report_start(cx, reply);
        }
    }
}
