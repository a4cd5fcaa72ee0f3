//! The engine bridge: an engine's own messages, in order and with their updates. docs/bridge.md explains it.

use lanewire::PeerId;
use lanewire::bridge::{CommandRange, Event, Outgoing, Provenance, RangeClass, Window};

use crate::endpoint::{self, Role, lw_endpoint, lw_peer};
use crate::events::{LW_EVENT_BRIDGE_END, LW_EVENT_BRIDGE_MESSAGE, LW_EVENT_BRIDGE_START, lw_event};
use crate::messages::only_the_server;
use crate::numbers::{choice, narrow, number_of};
use crate::pointers::{Growing, growing, read_sized, slice, write_sized};
use crate::result::{Result, lw_result};
use crate::server::{self, lw_server};

/// An ordinary message. If unreliable, it takes the normal lane.
pub const LW_PROVENANCE_MESSAGE: u32 = 0;
/// A buffer of messages that the engine has already joined. Normal lane.
pub const LW_PROVENANCE_RAW: u32 = 1;
/// Speech. Normal lane.
pub const LW_PROVENANCE_VOICE: u32 = 2;
/// The state of the world. Realtime lane.
pub const LW_PROVENANCE_SNAPSHOT: u32 = 3;
/// A player's commands. Realtime lane.
pub const LW_PROVENANCE_MOVE: u32 = 4;
/// A message to or from one entity. Realtime lane.
pub const LW_PROVENANCE_ENTITY: u32 = 5;
/// A sound. Realtime lane.
pub const LW_PROVENANCE_SOUND: u32 = 6;
/// A short-lived effect or entity. Realtime lane.
pub const LW_PROVENANCE_EFFECT: u32 = 7;

const PROVENANCES: [Provenance; 8] = {
    use Provenance::*;
    [Message, Raw, Voice, Snapshot, Move, Entity, Sound, Effect]
};

/// The message has no new command.
pub const LW_RANGE_EMPTY: u32 = 0;
/// No command had been accepted from this peer.
pub const LW_RANGE_FIRST: u32 = 1;
/// Its new commands start at the next number.
pub const LW_RANGE_CONTIGUOUS: u32 = 2;
/// They start later than that.
pub const LW_RANGE_GAP: u32 = 3;
/// All of them had been accepted.
pub const LW_RANGE_STALE: u32 = 4;
/// Some of them had been.
pub const LW_RANGE_OVERLAP: u32 = 5;

const CLASSES: [RangeClass; 6] = {
    use RangeClass::*;
    [Empty, First, Contiguous, Gap, Stale, Overlap]
};

/// In place of a window: choose it from the traffic. This is the default.
pub const LW_WINDOW_AUTOMATIC: u32 = 0;

/// One of the engine's messages, to send.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_bridge_message {
    /// Set it to `sizeof(lw_bridge_message)`.
    pub size: usize,
    /// Its bytes. The last is sent whole.
    pub data: *const u8,
    /// Its length.
    pub bits: usize,
    /// The engine's number for its type, up to 65535.
    pub message_type: u32,
    /// Not 0 if it must arrive, in order with the other reliable ones.
    pub reliable: u32,
    /// One of `LW_PROVENANCE_*`.
    pub provenance: u32,
    /// From a client: how many commands it holds for the first time, up to 255.
    pub new_commands: u32,
    /// How many it repeats before those, up to 255.
    pub backup_commands: u32,
    /// The number of the newest, or 0 if it holds none. Commands are consecutive, and numbered from 1.
    pub last_command: u64,
}

/// What an event of the bridge points to. The start and the end of an update have only `update` and `acknowledged`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_bridge_event {
    /// Its size in this version of the library.
    pub size: usize,
    /// The message's length.
    pub bits: usize,
    /// The engine's number for its type.
    pub message_type: u32,
    /// Not 0 if it was sent reliably.
    pub reliable: u32,
    /// One of `LW_PROVENANCE_*`.
    pub provenance: u32,
    /// Where its new commands lie: one of `LW_RANGE_*`.
    pub range: u32,
    /// How many commands at its start to read and not run.
    pub skip_commands: u32,
    /// How many to run: all the rest.
    pub run_commands: u32,
    /// The number of the first to run, or 0 if there is none.
    pub first_command: u64,
    /// The size of the gap before its new commands. The peer chose it, so cap any work that it drives.
    pub dropped_commands: u64,
    /// The part of that gap that its backups do not fill.
    pub lost_commands: u64,
    /// How long it waited for earlier messages.
    pub residence_us: u64,
    /// The number of the update, from 1 for each connection and direction.
    pub update: u64,
    /// On a client, the highest of its commands that the server had accepted, or 0.
    pub acknowledged: u64,
}

/// What the bridge has received on one connection, since its start.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_bridge_stats {
    /// Set it to `sizeof(lw_bridge_stats)`.
    pub size: usize,
    /// The window in use.
    pub window: u32,
    /// Not 0 if it is chosen from the traffic.
    pub automatic: u32,
    /// The messages that now wait for earlier ones.
    pub held: u64,
    /// Unreliable messages given to the engine.
    pub delivered: u64,
    /// Unreliable messages given up on.
    pub missed: u64,
    /// Of those, the ones that arrived after all.
    pub late: u64,
    /// How long the delivered ones waited, on average.
    pub residence_average_us: u64,
    /// What 95% of them waited less than: whole milliseconds, up to 256.
    pub residence_p95_us: u64,
    /// On a server, the highest command accepted from the peer.
    pub last_command: u64,
    /// On a server, the commands that were run from backups.
    pub commands_recovered: u64,
    /// On a server, the commands in gaps that no backup filled.
    pub commands_lost: u64,
}

growing!(lw_bridge_message, lw_bridge_event, lw_bridge_stats);

/// What one poll's events of the bridge point to. The bytes are copied, so that the core can reuse its buffers.
#[derive(Default)]
pub(crate) struct Bridged {
    details: Vec<lw_bridge_event>,
    bytes: Vec<u8>,
}

impl Bridged {
    pub(crate) fn clear(&mut self) {
        self.details.clear();
        self.bytes.clear();
        self.bytes.shrink_to(1 << 20);
    }

    /// Fills in the event, apart from its pointers, and returns its kind.
    pub(crate) fn add(&mut self, event: &mut lw_event, polled: &Event) -> Option<u32> {
        let mut detail = lw_bridge_event { size: size_of::<lw_bridge_event>(), ..lw_bridge_event::zeroed() };
        let (kind, update) = match polled {
            Event::UpdateStart(update) => (LW_EVENT_BRIDGE_START, update),
            Event::UpdateEnd(update) => (LW_EVENT_BRIDGE_END, update),
            Event::Message(message) => {
                self.bytes.extend_from_slice(&message.data);
                (event.data_size, detail.bits) = (message.data.len(), message.bits);
                (detail.message_type, detail.reliable) =
                    (message.message_type.into(), message.reliable.into());
                detail.provenance = number_of(&PROVENANCES, &message.provenance);
                detail.residence_us = message.residence.as_micros() as u64;
                if let Some(commands) = message.commands {
                    (detail.range, detail.first_command) =
                        (number_of(&CLASSES, &commands.class), commands.first);
                    (detail.skip_commands, detail.run_commands) = (commands.skip, commands.run);
                    (detail.dropped_commands, detail.lost_commands) = (commands.dropped, commands.lost());
                }
                (LW_EVENT_BRIDGE_MESSAGE, &message.update)
            }
            _ => return None,
        };
        (event.peer, detail.update, detail.acknowledged) =
            (update.from.to_bits(), update.number, update.acknowledged);
        self.details.push(detail);
        Some(kind)
    }

    /// Sets the pointers, once all have been added.
    pub(crate) fn attach(&self, events: &mut [lw_event]) {
        let ours =
            |event: &&mut lw_event| (LW_EVENT_BRIDGE_START..=LW_EVENT_BRIDGE_END).contains(&event.kind);
        let mut bytes = self.bytes.as_slice();
        for (event, detail) in events.iter_mut().filter(ours).zip(&self.details) {
            (event.bridge, event.data) = (detail, bytes.as_ptr());
            bytes = &bytes[event.data_size..];
        }
    }
}

unsafe fn outgoing<'a>(message: *const lw_bridge_message) -> Result<Outgoing<'a>> {
    let raw = read_sized(message, lw_bridge_message::zeroed())?;
    let make = if raw.reliable == 0 { Outgoing::unreliable } else { Outgoing::reliable };
    let made =
        make(narrow(raw.message_type, "message_type")?, slice(raw.data, raw.bits.div_ceil(8), "data")?)
            .bits(raw.bits)
            .provenance(choice(raw.provenance, &PROVENANCES, "provenance")?);
    let (new, backup) =
        (narrow(raw.new_commands, "new_commands")?, narrow(raw.backup_commands, "backup_commands")?);
    let range = CommandRange::new(raw.last_command, new, backup);
    Ok(if range == CommandRange::new(0, 0, 0) { made } else { made.commands(range) })
}

/// Queues a copy of one of the engine's messages: from a server to `peer`, or from a client, where `peer` is 0. The
/// next tick or flush ends the update and sends it. A full reliable queue refuses it with `LW_ERROR_WOULD_BLOCK`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_bridge_send(
    endpoint: lw_endpoint,
    peer: lw_peer,
    message: *const lw_bridge_message,
) -> lw_result {
    endpoint::with(endpoint, |endpoint| match &mut endpoint.role {
        Role::Server(server) => Ok(server.bridge_send(PeerId::from_bits(peer), outgoing(message)?)?),
        Role::Client(client, _) => {
            only_the_server(peer)?;
            Ok(client.bridge_send(outgoing(message)?)?)
        }
    })
}

/// Queues one for every peer. A peer whose reliable queue is full is closed as a slow consumer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_bridge_broadcast(
    server: lw_server,
    message: *const lw_bridge_message,
) -> lw_result {
    server::with(server, |server| Ok(server.bridge_broadcast(outgoing(message)?)?))
}

/// Sets how far ahead of a missing unreliable message the later ones may get: from 16 to 128, rounded to a multiple
/// of 16, or `LW_WINDOW_AUTOMATIC`. It is for what comes from `peer`, which a client ignores.
#[unsafe(no_mangle)]
pub extern "C" fn lw_set_bridge_window(endpoint: lw_endpoint, peer: lw_peer, window: u32) -> lw_result {
    let window = if window == LW_WINDOW_AUTOMATIC { Window::Automatic } else { Window::Fixed(window) };
    endpoint::with(endpoint, |endpoint| match &mut endpoint.role {
        Role::Server(server) => Ok(server.set_bridge_window(PeerId::from_bits(peer), window)?),
        Role::Client(client, _) => Ok(client.set_bridge_window(window)?),
    })
}

/// What the bridge has received from `peer`, which a client ignores.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_get_bridge_stats(
    endpoint: lw_endpoint,
    peer: lw_peer,
    stats: *mut lw_bridge_stats,
) -> lw_result {
    endpoint::with(endpoint, |endpoint| {
        let found = match &endpoint.role {
            Role::Server(server) => server.bridge_stats(PeerId::from_bits(peer)),
            Role::Client(client, _) => client.bridge_stats(),
        }?;
        let figures = lw_bridge_stats {
            size: 0,
            window: found.window,
            automatic: found.automatic.into(),
            held: found.held.into(),
            delivered: found.delivered,
            missed: found.missed,
            late: found.late,
            residence_average_us: found.residence_average.as_micros() as u64,
            residence_p95_us: found.residence_p95.as_micros() as u64,
            last_command: found.last_command,
            commands_recovered: found.commands_recovered,
            commands_lost: found.commands_lost,
        };
        write_sized(stats, figures)
    })
}
