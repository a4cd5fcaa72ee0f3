//! How a host starts a session, and whom it lets in.

use std::net::SocketAddr;

use super::context::Context;
use super::hosting::Hosting;
use super::links::Holder;
use super::member::{Member, Outcome, Role};
use super::questions::Subject;
use super::table::NameTable;
use crate::limits::{MAX_DATA, MAX_PLAYERS, check_info};
use crate::reliable::ConnId;
use crate::wire::message::{
    Change, DNET_VERSION, Description, Entry, Message, Op, PlayerConnectInfo, SendConnectInfo,
};
use crate::wire::url;
use crate::{Guid, PlayerId, Refusal};

/// A peer's entry with no name, for the next operation to add.
pub(super) fn blank_entry(table: &NameTable, instance: Guid) -> Entry {
    let (version, dpnid) = table.next_entry(instance);
    let (name, data, url) = Default::default();
    Entry { dpnid, owner: 0, flags: Entry::PEER, version, dnet_version: DNET_VERSION, name, data, url }
}

impl Member {
    /// The host of a new session.
    pub(super) fn found(cx: &mut Context, drawn: Guid) -> Self {
        let description = cx.settings.describe(drawn);
        let mut table = NameTable::new();
        let (name, data) = (cx.settings.name.clone(), cx.settings.data.clone());
        let entry = Entry {
            flags: Entry::PEER | Entry::HOST,
            name,
            data,
            ..blank_entry(&table, description.instance)
        };
        let me = PlayerId(entry.dpnid);
        let op = Op { version: entry.version, change: Change::AddPlayer(entry) };
        table.apply(&op).expect("the settings were checked against the table's limits");
        let mut member = Self::new(cx, me, description, table, Role::Hosting(Hosting::default()));
        member.report_start(cx, Vec::new());
        member
    }

    /// A stranger asks to join.
    pub(super) fn consider(
        &mut self,
        cx: &mut Context,
        conn: ConnId,
        address: SocketAddr,
        info: Box<PlayerConnectInfo>,
    ) -> Outcome {
        if cx.settings.vet_joins && self.objection(&info).is_none() {
            self.links.set_holder(conn, Holder::Applicant);
            self.ask(cx, Subject::Join { conn, address, info });
            return Ok(());
        }
        self.admit(cx, conn, address, *info, &[])
    }

    /// Adds a player, unless something speaks against it by now.
    pub(super) fn admit(
        &mut self,
        cx: &mut Context,
        conn: ConnId,
        address: SocketAddr,
        info: PlayerConnectInfo,
        reply: &[u8],
    ) -> Outcome {
        if let Some(why) = self.objection(&info) {
            self.refuse(cx, conn, why, &[]);
            return Ok(());
        }
        let PlayerConnectInfo { name, data, dnet_version, .. } = info;
        // Where it was seen, and not where it says that it is: a joiner cannot aim the others at a third party.
        let url = url::write(address);
        let entry =
            Entry { name, data, dnet_version, url, ..blank_entry(&self.table, self.description.instance) };
        let (joiner, version) = (PlayerId(entry.dpnid), entry.version);
        self.issue(cx, Change::AddPlayer(entry))?;
        self.links.attach(cx, joiner, conn, address);
        let (entries, memberships) = self.table.list();
        let (reply, description) = (reply.to_vec(), self.current_description());
        let info = SendConnectInfo { reply, description, joiner, version, entries, memberships };
        cx.tell(conn, &Message::SendConnectInfo(Box::new(info)));
        if let Role::Hosting(hosting) = &mut self.role {
            hosting.offer(cx, joiner, version);
        }
        Ok(())
    }

    pub(super) fn refuse(&mut self, cx: &mut Context, conn: ConnId, why: Refusal, reply: &[u8]) {
        self.links.dismiss(cx, conn, &Message::ConnectFailed { result: why.code(), reply: reply.to_vec() });
    }

    fn objection(&self, info: &PlayerConnectInfo) -> Option<Refusal> {
        let session = &self.description;
        let seats = if session.max_players == 0 {
            MAX_PLAYERS
        } else {
            MAX_PLAYERS.min(session.max_players as usize)
        };
        let objections = [
            (self.is_between_hosts(), Refusal::Busy),
            (!matches!(self.role, Role::Hosting(_)), Refusal::NotHost),
            (info.flags & PlayerConnectInfo::PEER == 0, Refusal::WrongKind),
            (!(1..=DNET_VERSION).contains(&info.dnet_version), Refusal::WrongVersion),
            (info.application != session.application, Refusal::WrongApplication),
            (![Guid::NIL, session.instance].contains(&info.instance), Refusal::WrongInstance),
            (
                session.has(Description::REQUIRE_PASSWORD) && info.password != session.password,
                Refusal::WrongPassword,
            ),
            (
                check_info(&info.name, &info.data).is_err() || info.connect_data.len() > MAX_DATA,
                Refusal::GENERIC,
            ),
            (self.table.players().len() >= seats, Refusal::Full),
        ];
        objections.into_iter().find(|(applies, _)| *applies).map(|(_, why)| why)
    }
}
