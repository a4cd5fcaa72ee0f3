//! Writes the session layer's messages. A function that returns a number returns the kind of what it wrote.

use super::fields::Writer;
use super::kind;
use super::message::{
    Cause, Change, Description, Entry, Info, Message, Op, PlayerConnectInfo, Request, SendConnectInfo,
};

impl Message {
    pub(crate) fn encode(&self) -> Vec<u8> {
        let mut to = Writer::default();
        let kind = message(self, &mut to);
        to.finish(&kind.to_le_bytes())
    }
}

fn message<'a>(message: &'a Message, to: &mut Writer<'a>) -> u32 {
    let (kind, _) = match message {
        Message::PlayerConnectInfo(info) => return player_connect_info(info, to),
        Message::SendConnectInfo(info) => return send_connect_info(info, to),
        Message::AckConnectInfo => (kind::ACK_CONNECT_INFO, to),
        Message::SendPlayerDpnid { sender } => (kind::SEND_PLAYER_DPNID, to.words(&[sender.0])),
        Message::ConnectFailed { result, reply } => (kind::CONNECT_FAILED, to.words(&[*result]).blob(reply)),
        Message::InstructedConnectFailed { joiner } => {
            (kind::INSTRUCTED_CONNECT_FAILED, to.words(&[joiner.0]))
        }
        Message::ConnectAttemptFailed { player } => (kind::CONNECT_ATTEMPT_FAILED, to.words(&[player.0])),
        Message::NameTableVersion { version } => (kind::NAMETABLE_VERSION, to.version(*version)),
        Message::ResyncVersion { version } => (kind::RESYNC_VERSION, to.version(*version)),
        Message::ReqNameTableOp { version } => (kind::REQ_NAMETABLE_OP, to.version(*version)),
        Message::AckNameTableOp { ops: list } => return ops(list, to),
        Message::HostMigrate { old, new } => (kind::HOST_MIGRATE, to.words(&[old.0, new.0])),
        Message::HostMigrateComplete => (kind::HOST_MIGRATE_COMPLETE, to),
        Message::Op(one) => return op(one, to),
        Message::Request { context, request: asked } => return request(asked, to.words(&[*context])),
        Message::TerminateSession { data } => (kind::TERMINATE_SESSION, to.blob(data)),
        Message::ReqProcessCompletion { context, bytes } => {
            (kind::REQ_PROCESS_COMPLETION, to.words(&[*context]).bytes(bytes))
        }
        Message::ProcessCompletion { context } => (kind::PROCESS_COMPLETION, to.words(&[*context])),
        Message::ReqIntegrityCheck { context, suspect } => {
            (kind::REQ_INTEGRITY_CHECK, to.words(&[*context, suspect.0]))
        }
        Message::IntegrityCheck { requester } => (kind::INTEGRITY_CHECK, to.words(&[requester.0])),
        Message::IntegrityCheckResponse { requester } => {
            (kind::INTEGRITY_CHECK_RESPONSE, to.words(&[requester.0]))
        }
    };
    kind
}

fn player_connect_info<'a>(info: &'a PlayerConnectInfo, to: &mut Writer<'a>) -> u32 {
    to.words(&[info.flags, info.dnet_version]).text(&info.name).blob(&info.data);
    to.text(&info.password).blob(&info.connect_data).url(&info.url);
    to.guid(info.instance).guid(info.application);
    if info.dnet_version >= PlayerConnectInfo::WITH_ALTERNATES {
        to.blob(&info.alternate_addresses);
    }
    kind::PLAYER_CONNECT_INFO
}

fn send_connect_info<'a>(info: &'a SendConnectInfo, to: &mut Writer<'a>) -> u32 {
    to.blob(&info.reply).description(&info.description).words(&[info.joiner.0]).version(info.version);
    to.words(&[info.entries.len() as u32, info.memberships.len() as u32]);
    for entry in &info.entries {
        to.entry(entry);
    }
    for membership in &info.memberships {
        to.words(&[membership.player.0, membership.group.0]).version(membership.version);
    }
    kind::SEND_CONNECT_INFO
}

fn ops(ops: &[Op], to: &mut Writer<'_>) -> u32 {
    to.words(&[ops.len() as u32]);
    for one in ops {
        let mut body = Writer::default();
        let kind = op(one, &mut body);
        to.words(&[kind]).blob(body.finish(&[]));
    }
    kind::ACK_NAMETABLE_OP
}

fn op<'a>(op: &'a Op, to: &mut Writer<'a>) -> u32 {
    let version = op.version;
    let (kind, _) = match &op.change {
        Change::InstructConnect { joiner } => {
            (kind::INSTRUCT_CONNECT, to.words(&[joiner.0]).version(version))
        }
        Change::AddPlayer(entry) => (kind::ADD_PLAYER, to.entry(entry)),
        Change::DestroyPlayer { player, reason } => {
            (kind::DESTROY_PLAYER, to.words(&[player.0]).version(version).words(&[*reason]))
        }
        Change::CreateGroup { entry, cause } => (kind::CREATE_GROUP, to.cause(cause).entry(entry)),
        Change::DestroyGroup { group, cause } => {
            (kind::DESTROY_GROUP, to.words(&[group.0]).version(version).cause(cause))
        }
        Change::AddPlayerToGroup { group, player, cause } => {
            (kind::ADD_PLAYER_TO_GROUP, to.words(&[group.0, player.0]).version(version).cause(cause))
        }
        Change::DeletePlayerFromGroup { group, player, cause } => {
            (kind::DELETE_PLAYER_FROM_GROUP, to.words(&[group.0, player.0]).version(version).cause(cause))
        }
        Change::UpdateInfo { dpnid, info, cause } => {
            to.words(&[cause.context, *dpnid]).version(version);
            (kind::UPDATE_INFO, to.info(info).words(&[cause.requester.0]))
        }
    };
    kind
}

fn request<'a>(request: &'a Request, to: &mut Writer<'a>) -> u32 {
    let (kind, _) = match request {
        Request::CreateGroup { flags, info } => (kind::REQ_CREATE_GROUP, to.words(&[*flags]).info(info)),
        Request::AddPlayerToGroup { group, player } => {
            (kind::REQ_ADD_PLAYER_TO_GROUP, to.words(&[group.0, player.0]))
        }
        Request::DeletePlayerFromGroup { group, player } => {
            (kind::REQ_DELETE_PLAYER_FROM_GROUP, to.words(&[group.0, player.0]))
        }
        Request::DestroyGroup { group } => (kind::REQ_DESTROY_GROUP, to.words(&[group.0, 0])),
        Request::UpdateInfo { dpnid, info } => (kind::REQ_UPDATE_INFO, to.words(&[*dpnid]).info(info)),
    };
    kind
}

/// The structures that several packets hold.
impl<'a> Writer<'a> {
    pub(super) fn description(&mut self, session: &'a Description) -> &mut Self {
        self.words(&[Description::SIZE, session.flags, session.max_players, session.current_players]);
        self.text(&session.name).text(&session.password);
        self.blob(&session.reserved).blob(&session.application_reserved);
        self.guid(session.instance).guid(session.application)
    }

    fn entry(&mut self, entry: &'a Entry) -> &mut Self {
        self.words(&[entry.dpnid, entry.owner, entry.flags]).version(entry.version);
        self.words(&[entry.dnet_version]).text(&entry.name).blob(&entry.data).url(&entry.url)
    }

    fn cause(&mut self, cause: &Cause) -> &mut Self {
        self.words(&[cause.requester.0, cause.context])
    }

    fn info(&mut self, Info { name, data }: &'a Info) -> &mut Self {
        let flags = name.as_ref().map_or(0, |_| Info::HAS_NAME) | data.as_ref().map_or(0, |_| Info::HAS_DATA);
        self.words(&[flags])
            .text(name.as_deref().unwrap_or_default())
            .blob(data.as_deref().unwrap_or_default())
    }
}
