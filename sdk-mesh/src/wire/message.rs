//! The messages of [MC-DPL8CS], as values. An absent name, password or blob is an empty one.

use crate::{GroupId, Guid, PlayerId};

/// The DirectPlay version that we claim: DirectX 9.
pub(crate) const DNET_VERSION: u32 = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Message {
    PlayerConnectInfo(Box<PlayerConnectInfo>),
    SendConnectInfo(Box<SendConnectInfo>),
    AckConnectInfo,
    SendPlayerDpnid { sender: PlayerId },
    ConnectFailed { result: u32, reply: Vec<u8> },
    InstructedConnectFailed { joiner: PlayerId },
    ConnectAttemptFailed { player: PlayerId },
    NameTableVersion { version: u32 },
    ResyncVersion { version: u32 },
    ReqNameTableOp { version: u32 },
    AckNameTableOp { ops: Vec<Op> },
    HostMigrate { old: PlayerId, new: PlayerId },
    HostMigrateComplete,
    Op(Op),
    Request { context: u32, request: Request },
    TerminateSession { data: Vec<u8> },
    ReqProcessCompletion { context: u32, bytes: Vec<u8> },
    ProcessCompletion { context: u32 },
    ReqIntegrityCheck { context: u32, suspect: PlayerId },
    IntegrityCheck { requester: PlayerId },
    IntegrityCheckResponse { requester: PlayerId },
}

/// One step of the name table, from `version - 1` to `version`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Op {
    /// Where the change holds an [`Entry`], it is that entry's version.
    pub(crate) version: u32,
    pub(crate) change: Change,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    InstructConnect { joiner: PlayerId },
    AddPlayer(Entry),
    DestroyPlayer { player: PlayerId, reason: u32 },
    CreateGroup { entry: Entry, cause: Cause },
    DestroyGroup { group: GroupId, cause: Cause },
    AddPlayerToGroup { group: GroupId, player: PlayerId, cause: Cause },
    DeletePlayerFromGroup { group: GroupId, player: PlayerId, cause: Cause },
    UpdateInfo { dpnid: u32, info: Info, cause: Cause },
}

/// The request that an operation completes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cause {
    pub(crate) requester: PlayerId,
    pub(crate) context: u32,
}

/// A change that a peer asks the host for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Request {
    CreateGroup { flags: u32, info: Info },
    AddPlayerToGroup { group: GroupId, player: PlayerId },
    DeletePlayerFromGroup { group: GroupId, player: PlayerId },
    DestroyGroup { group: GroupId },
    UpdateInfo { dpnid: u32, info: Info },
}

impl Request {
    /// In the flags of `CreateGroup`.
    pub(crate) const AUTO_DESTRUCT: u32 = 1;
}

/// A name and data, each `None` where the message's flags leave it out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Info {
    pub(crate) name: Option<String>,
    pub(crate) data: Option<Vec<u8>>,
}

impl Info {
    pub(super) const HAS_NAME: u32 = 1;
    pub(super) const HAS_DATA: u32 = 2;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PlayerConnectInfo {
    pub(crate) flags: u32,
    pub(crate) dnet_version: u32,
    pub(crate) name: String,
    pub(crate) data: Vec<u8>,
    pub(crate) password: String,
    pub(crate) connect_data: Vec<u8>,
    pub(crate) url: String,
    pub(crate) instance: Guid,
    pub(crate) application: Guid,
    /// As on the wire. Nothing is ever sent to them.
    pub(crate) alternate_addresses: Vec<u8>,
}

impl PlayerConnectInfo {
    pub(crate) const PEER: u32 = 4;
    /// The first `dnet_version` whose message has alternate addresses.
    pub(super) const WITH_ALTERNATES: u32 = 7;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SendConnectInfo {
    pub(crate) reply: Vec<u8>,
    pub(crate) description: Description,
    pub(crate) joiner: PlayerId,
    pub(crate) version: u32,
    pub(crate) entries: Vec<Entry>,
    pub(crate) memberships: Vec<Membership>,
}

/// The application description.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Description {
    pub(crate) flags: u32,
    /// 0 for no limit.
    pub(crate) max_players: u32,
    pub(crate) current_players: u32,
    pub(crate) name: String,
    pub(crate) password: String,
    pub(crate) reserved: Vec<u8>,
    pub(crate) application_reserved: Vec<u8>,
    pub(crate) instance: Guid,
    pub(crate) application: Guid,
}

impl Description {
    /// Its bytes on the wire, which is also its first field.
    pub(super) const SIZE: u32 = 80;

    pub(crate) const CLIENT_SERVER: u32 = 0x1;
    pub(crate) const MIGRATE_HOST: u32 = 0x4;
    pub(crate) const NO_DPNSVR: u32 = 0x40;
    pub(crate) const REQUIRE_PASSWORD: u32 = 0x80;
    pub(crate) const NO_ENUMS: u32 = 0x100;
    pub(crate) const FAST_SIGNED: u32 = 0x200;
    pub(crate) const FULL_SIGNED: u32 = 0x400;

    pub(crate) fn has(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }
}

/// A player or a group in the name table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub(crate) dpnid: u32,
    pub(crate) owner: u32,
    pub(crate) flags: u32,
    /// The version of the operation that created it.
    pub(crate) version: u32,
    pub(crate) dnet_version: u32,
    pub(crate) name: String,
    pub(crate) data: Vec<u8>,
    pub(crate) url: String,
}

impl Entry {
    pub(crate) const HOST: u32 = 0x2;
    pub(crate) const ALL_PLAYERS: u32 = 0x4;
    pub(crate) const GROUP: u32 = 0x10;
    pub(crate) const AUTO_DESTRUCT: u32 = 0x40;
    pub(crate) const PEER: u32 = 0x100;

    pub(crate) fn has(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Membership {
    pub(crate) player: PlayerId,
    pub(crate) group: GroupId,
    pub(crate) version: u32,
}
