//! One well-formed packet of every kind. Ids and versions fit a session that a host and two joiners just formed.

use crate::wire::coalesce::{self, Part};
use crate::wire::connectionless::Connectionless;
use crate::wire::frame::{Data, Frame, Header, Masks, Sack, SigningTerms, VERSION, command, control};
use crate::wire::message::{
    Cause, Change, DNET_VERSION, Description, Entry, Info, Membership, Message, Op, PlayerConnectInfo,
    Request, SendConnectInfo,
};
use crate::wire::url;
use crate::{GroupId, Guid, PlayerId};

pub(crate) const APPLICATION: Guid = Guid::from_u128(0x0a0b_0c0d_1112_4314_9516_1718_191a_1b1c);

/// Its first word is zero, so a DPNID is a plain version and index, and a small mutation makes another valid one.
pub(crate) const INSTANCE: Guid = Guid::from_u128(0x0000_0000_2122_4324_a526_2728_292a_2b2c);

pub(crate) const PLAYERS: [PlayerId; 3] = [PlayerId(0x20_0002), PlayerId(0x30_0003), PlayerId(0x50_0004)];

/// The version of the next operation, and the id of what it may create.
const NEXT: u32 = 7;
const NEW: u32 = 0x70_0005;

pub(crate) fn frames() -> Vec<Vec<u8>> {
    let header = Header { poll: true, msg_id: 1, rsp_id: 2, version: VERSION, session: 3, timestamp: 4 };
    let terms = SigningTerms { cookie: 5, sender_secret: 6, receiver_secret: 7, mode: 1, echo_timestamp: 8 };
    let masks = Masks { sack: 1 << 40 | 5, send: 1 << 33 | 2 };
    let sack = Sack { retry: Some(true), next_send: 4, next_recv: 3, ..Sack::default() };
    let whole = command::DATA | command::RELIABLE | command::SEQUENTIAL | command::NEW_MSG | command::END_MSG;
    let data = Data { command: whole, seq: 4, next_recv: 3, payload: b"data", ..Data::default() };
    let mut parts = Vec::new();
    let part = |flags, bytes| Part { flags, bytes };
    coalesce::encode(
        &[part(command::RELIABLE, b"one"), part(0, &[2; 260]), part(command::USER_1, b"")],
        &mut parts,
    );
    let frames = [
        Frame::Connect(header),
        Frame::Connected(header),
        Frame::ConnectedSigned(header, terms),
        Frame::HardDisconnect(header, None),
        Frame::HardDisconnect(header, Some(6)),
        Frame::Sack(sack),
        Frame::Sack(Sack { masks, signature: Some(6), ..sack }),
        Frame::Data(data),
        Frame::Data(Data { masks, signature: Some(6), ..data }),
        Frame::Data(Data { command: whole & !command::END_MSG, ..data }),
        Frame::Data(Data { control: control::KEEPALIVE, ..data }),
        Frame::Data(Data { control: control::END_STREAM, payload: &[], ..data }),
        Frame::Data(Data { control: control::COALESCE, payload: &parts, ..data }),
    ];
    let encode = |frame: &Frame<'_>| {
        let mut bytes = Vec::new();
        frame.encode(&mut bytes);
        bytes
    };
    frames.iter().map(encode).collect()
}

pub(crate) fn connectionless() -> Vec<Connectionless> {
    let description = Description { password: String::new(), reserved: Vec::new(), ..description() };
    vec![
        Connectionless::Query { token: 0x0102, application: None, data: Vec::new() },
        Connectionless::Query { token: 3, application: Some(APPLICATION), data: b"asked".into() },
        Connectionless::Response { token: 4, data: b"answered".into(), description },
        Connectionless::PathTest { id: 5, key: 0x0607_0809_0a0b_0c0d },
    ]
}

pub(crate) fn messages() -> Vec<Message> {
    let [host, second, third] = PLAYERS;
    let (group, context) = (GroupId(NEW), 9);
    let requests = [
        Request::CreateGroup { flags: Request::AUTO_DESTRUCT, info: info() },
        Request::AddPlayerToGroup { group, player: second },
        Request::DeletePlayerFromGroup { group, player: second },
        Request::DestroyGroup { group },
        Request::UpdateInfo { dpnid: second.0, info: Info { name: None, data: Some(Vec::new()) } },
    ];
    let others = [
        Message::PlayerConnectInfo(Box::new(player_connect_info())),
        Message::SendConnectInfo(Box::new(send_connect_info())),
        Message::AckConnectInfo,
        Message::SendPlayerDpnid { sender: second },
        Message::ConnectFailed { result: 0x8015_8260, reply: b"no".into() },
        Message::InstructedConnectFailed { joiner: third },
        Message::ConnectAttemptFailed { player: second },
        Message::NameTableVersion { version: NEXT },
        Message::ResyncVersion { version: NEXT - 1 },
        Message::ReqNameTableOp { version: NEXT - 2 },
        Message::AckNameTableOp { ops: ops() },
        Message::HostMigrate { old: host, new: second },
        Message::HostMigrateComplete,
        Message::TerminateSession { data: b"bye".into() },
        Message::ReqProcessCompletion { context, bytes: b"confirm".into() },
        Message::ProcessCompletion { context },
        Message::ReqIntegrityCheck { context, suspect: third },
        Message::IntegrityCheck { requester: second },
        Message::IntegrityCheckResponse { requester: second },
    ];
    let requests = requests.map(|request| Message::Request { context, request });
    others.into_iter().chain(requests).chain(ops().into_iter().map(Message::Op)).collect()
}

fn ops() -> Vec<Op> {
    let [_, second, third] = PLAYERS;
    let (group, cause) = (GroupId(NEW), Cause { requester: third, context: 9 });
    let changes = [
        Change::InstructConnect { joiner: third },
        Change::AddPlayer(entry(NEW, NEXT)),
        Change::DestroyPlayer { player: third, reason: 2 },
        Change::CreateGroup { entry: group_entry(), cause },
        Change::DestroyGroup { group, cause },
        Change::AddPlayerToGroup { group, player: second, cause },
        Change::DeletePlayerFromGroup { group, player: second, cause },
        Change::UpdateInfo { dpnid: second.0, info: info(), cause },
    ];
    changes.map(|change| Op { version: NEXT, change }).into()
}

fn player_connect_info() -> PlayerConnectInfo {
    PlayerConnectInfo {
        flags: PlayerConnectInfo::PEER,
        dnet_version: DNET_VERSION,
        name: "Zoë 🎲".into(),
        data: b"data".into(),
        password: "secret".into(),
        connect_data: b"join".into(),
        url: entry(NEW, NEXT).url,
        instance: INSTANCE,
        application: APPLICATION,
        alternate_addresses: vec![7, 2, 0, 9, 192, 0, 2, 4],
    }
}

fn send_connect_info() -> SendConnectInfo {
    let [host, second, _] = PLAYERS;
    let host = Entry { flags: Entry::PEER | Entry::HOST, url: String::new(), ..entry(host.0, 2) };
    SendConnectInfo {
        reply: b"welcome".into(),
        description: description(),
        joiner: second,
        version: NEXT + 1,
        entries: vec![host, entry(second.0, 3), group_entry()],
        memberships: vec![Membership { player: second, group: GroupId(NEW), version: NEXT + 1 }],
    }
}

pub(crate) fn description() -> Description {
    Description {
        flags: Description::MIGRATE_HOST | Description::REQUIRE_PASSWORD,
        max_players: 8,
        current_players: 2,
        name: "Session".into(),
        password: "secret".into(),
        reserved: b"reserved".into(),
        application_reserved: b"level".into(),
        instance: INSTANCE,
        application: APPLICATION,
    }
}

pub(crate) fn entry(dpnid: u32, version: u32) -> Entry {
    Entry {
        dpnid,
        owner: 0,
        flags: Entry::PEER,
        version,
        dnet_version: DNET_VERSION,
        name: "Bo".into(),
        data: b"blue".into(),
        url: url::write(([192, 0, 2, 4], 2302).into()),
    }
}

fn group_entry() -> Entry {
    Entry { owner: PLAYERS[2].0, flags: Entry::GROUP, url: String::new(), ..entry(NEW, NEXT) }
}

fn info() -> Info {
    Info { name: Some("Reds".into()), data: Some(b"red".into()) }
}
