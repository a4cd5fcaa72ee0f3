//! Reads the session layer's messages. The fields of each struct below are named in the order of the wire.

use super::fields::Reader;
use super::kind;
use super::message::{
    Cause, Change, Description, Entry, Info, Membership, Message, Op, PlayerConnectInfo, Request,
    SendConnectInfo,
};

const ENTRY_SIZE: usize = 48;
const MEMBERSHIP_SIZE: usize = 16;
const OP_DESCRIPTOR_SIZE: usize = 12;

impl Message {
    /// Reads a message, unless it is malformed or unknown. Bytes that no field accounts for are ignored.
    pub(crate) fn decode(bytes: &[u8]) -> Option<Self> {
        let (head, body) = bytes.split_first_chunk()?;
        let from = &mut Reader::new(body);
        Some(match u32::from_le_bytes(*head) {
            kind::PLAYER_CONNECT_INFO => Self::PlayerConnectInfo(Box::new(player_connect_info(from)?)),
            kind::SEND_CONNECT_INFO => Self::SendConnectInfo(Box::new(send_connect_info(from)?)),
            kind::ACK_CONNECT_INFO => Self::AckConnectInfo,
            kind::SEND_PLAYER_DPNID => Self::SendPlayerDpnid { sender: from.player()? },
            kind::CONNECT_FAILED => Self::ConnectFailed { result: from.word()?, reply: from.blob()? },
            kind::INSTRUCTED_CONNECT_FAILED => Self::InstructedConnectFailed { joiner: from.player()? },
            kind::CONNECT_ATTEMPT_FAILED => Self::ConnectAttemptFailed { player: from.player()? },
            kind::NAMETABLE_VERSION => Self::NameTableVersion { version: from.version()? },
            kind::RESYNC_VERSION => Self::ResyncVersion { version: from.version()? },
            kind::REQ_NAMETABLE_OP => Self::ReqNameTableOp { version: from.version()? },
            kind::ACK_NAMETABLE_OP => Self::AckNameTableOp { ops: ops(from)? },
            kind::HOST_MIGRATE => Self::HostMigrate { old: from.player()?, new: from.player()? },
            kind::HOST_MIGRATE_COMPLETE => Self::HostMigrateComplete,
            kind @ kind::REQ_CREATE_GROUP..=kind::REQ_UPDATE_INFO => {
                Self::Request { context: from.word()?, request: request(kind, from)? }
            }
            kind::TERMINATE_SESSION => Self::TerminateSession { data: from.blob()? },
            kind::REQ_PROCESS_COMPLETION => {
                Self::ReqProcessCompletion { context: from.word()?, bytes: from.tail() }
            }
            kind::PROCESS_COMPLETION => Self::ProcessCompletion { context: from.word()? },
            kind::REQ_INTEGRITY_CHECK => {
                Self::ReqIntegrityCheck { context: from.word()?, suspect: from.player()? }
            }
            kind::INTEGRITY_CHECK => Self::IntegrityCheck { requester: from.player()? },
            kind::INTEGRITY_CHECK_RESPONSE => Self::IntegrityCheckResponse { requester: from.player()? },
            kind => Self::Op(op(kind, from)?),
        })
    }
}

fn player_connect_info(from: &mut Reader<'_>) -> Option<PlayerConnectInfo> {
    let (flags, dnet_version) = (from.word()?, from.word()?);
    Some(PlayerConnectInfo {
        flags,
        dnet_version,
        name: from.text()?,
        data: from.blob()?,
        password: from.text()?,
        connect_data: from.blob()?,
        url: from.url()?,
        instance: from.guid()?,
        application: from.guid()?,
        alternate_addresses: if dnet_version >= PlayerConnectInfo::WITH_ALTERNATES {
            from.blob()?
        } else {
            Vec::new()
        },
    })
}

fn send_connect_info(from: &mut Reader<'_>) -> Option<SendConnectInfo> {
    let (reply, description) = (from.blob()?, description(from)?);
    let (joiner, version) = (from.player()?, from.version()?);
    let (entries, memberships) = (from.word()?, from.word()?);
    Some(SendConnectInfo {
        reply,
        description,
        joiner,
        version,
        entries: from.list(entries, ENTRY_SIZE, entry)?,
        memberships: from.list(memberships, MEMBERSHIP_SIZE, membership)?,
    })
}

pub(super) fn description(from: &mut Reader<'_>) -> Option<Description> {
    from.word().filter(|size| *size == Description::SIZE)?;
    Some(Description {
        flags: from.word()?,
        max_players: from.word()?,
        current_players: from.word()?,
        name: from.text()?,
        password: from.text()?,
        reserved: from.blob()?,
        application_reserved: from.blob()?,
        instance: from.guid()?,
        application: from.guid()?,
    })
}

fn entry(from: &mut Reader<'_>) -> Option<Entry> {
    Some(Entry {
        dpnid: from.word()?,
        owner: from.word()?,
        flags: from.word()?,
        version: from.version()?,
        dnet_version: from.word()?,
        name: from.text()?,
        data: from.blob()?,
        url: from.url()?,
    })
}

fn membership(from: &mut Reader<'_>) -> Option<Membership> {
    Some(Membership { player: from.player()?, group: from.group()?, version: from.version()? })
}

/// Each body is charged to the message as a blob, and its own references stay within it.
fn ops(from: &mut Reader<'_>) -> Option<Vec<Op>> {
    let count = from.word()?;
    let descriptors = from.list(count, OP_DESCRIPTOR_SIZE, |from| Some((from.word()?, from.slice()?)))?;
    let used = descriptors.into_iter().filter(|(kind, body)| *kind != 0 || !body.is_empty());
    used.map(|(kind, body)| op(kind, &mut Reader::new(body))).collect()
}

fn op(kind: u32, from: &mut Reader<'_>) -> Option<Op> {
    let (version, change) = match kind {
        kind::INSTRUCT_CONNECT => {
            let joiner = from.player()?;
            (from.version()?, Change::InstructConnect { joiner })
        }
        kind::ADD_PLAYER => {
            let entry = entry(from)?;
            (entry.version, Change::AddPlayer(entry))
        }
        kind::DESTROY_PLAYER => {
            let player = from.player()?;
            (from.version()?, Change::DestroyPlayer { player, reason: from.word()? })
        }
        kind::CREATE_GROUP => {
            let (cause, entry) = (cause(from)?, entry(from)?);
            (entry.version, Change::CreateGroup { entry, cause })
        }
        kind::DESTROY_GROUP => {
            let group = from.group()?;
            (from.version()?, Change::DestroyGroup { group, cause: cause(from)? })
        }
        kind::ADD_PLAYER_TO_GROUP => {
            let (group, player) = (from.group()?, from.player()?);
            (from.version()?, Change::AddPlayerToGroup { group, player, cause: cause(from)? })
        }
        kind::DELETE_PLAYER_FROM_GROUP => {
            let (group, player) = (from.group()?, from.player()?);
            (from.version()?, Change::DeletePlayerFromGroup { group, player, cause: cause(from)? })
        }
        kind::UPDATE_INFO => {
            let (context, dpnid) = (from.word()?, from.word()?);
            let (version, info) = (from.version()?, info(from)?);
            (version, Change::UpdateInfo { dpnid, info, cause: Cause { requester: from.player()?, context } })
        }
        _ => return None,
    };
    Some(Op { version, change })
}

fn request(kind: u32, from: &mut Reader<'_>) -> Option<Request> {
    Some(match kind {
        kind::REQ_CREATE_GROUP => Request::CreateGroup { flags: from.word()?, info: info(from)? },
        kind::REQ_ADD_PLAYER_TO_GROUP => {
            Request::AddPlayerToGroup { group: from.group()?, player: from.player()? }
        }
        kind::REQ_DELETE_PLAYER_FROM_GROUP => {
            Request::DeletePlayerFromGroup { group: from.group()?, player: from.player()? }
        }
        kind::REQ_DESTROY_GROUP => {
            let (group, _unused) = (from.group()?, from.player()?);
            Request::DestroyGroup { group }
        }
        kind::REQ_UPDATE_INFO => Request::UpdateInfo { dpnid: from.word()?, info: info(from)? },
        _ => return None,
    })
}

fn cause(from: &mut Reader<'_>) -> Option<Cause> {
    Some(Cause { requester: from.player()?, context: from.word()? })
}

fn info(from: &mut Reader<'_>) -> Option<Info> {
    let (flags, name, data) = (from.word()?, from.text()?, from.blob()?);
    Some(Info {
        name: (flags & Info::HAS_NAME != 0).then_some(name),
        data: (flags & Info::HAS_DATA != 0).then_some(data),
    })
}
