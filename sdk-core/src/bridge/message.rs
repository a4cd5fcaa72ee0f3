//! What an engine hands to the bridge, and what it gets back.

use std::time::Duration;

use crate::commands::{CommandRange, Commands};
use crate::ids::PeerId;
use crate::lanes::Payload;

/// Where in the engine a message came from. It chooses the lane of an unreliable one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Provenance {
    /// An ordinary message. Normal lane.
    #[default]
    Message,
    /// A buffer of messages that the engine has already joined. Normal lane.
    Raw,
    /// Speech. Normal lane.
    Voice,
    /// The state of the world. Realtime lane.
    Snapshot,
    /// A player's commands. Realtime lane.
    Move,
    /// A message to or from one entity. Realtime lane.
    Entity,
    /// A sound. Realtime lane.
    Sound,
    /// A short-lived effect or entity. Realtime lane.
    Effect,
}

impl Provenance {
    /// In the order of their numbers on the wire.
    pub(super) const ALL: [Self; 8] = {
        use Provenance::*;
        [Message, Raw, Voice, Snapshot, Move, Entity, Sound, Effect]
    };

    pub(super) fn is_realtime(self) -> bool {
        !matches!(self, Self::Message | Self::Raw | Self::Voice)
    }
}

/// One of the engine's messages, to send.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Outgoing<'a> {
    pub(super) message_type: u16,
    pub(super) data: &'a [u8],
    pub(super) bits: usize,
    pub(super) reliable: bool,
    pub(super) provenance: Provenance,
    pub(super) commands: Option<CommandRange>,
}

impl<'a> Outgoing<'a> {
    /// A message that arrives once, and in order with the other reliable ones.
    pub fn reliable(message_type: u16, data: &'a [u8]) -> Self {
        Self { reliable: true, ..Self::unreliable(message_type, data) }
    }

    /// A message that may be lost, and never arrives twice or out of order.
    pub fn unreliable(message_type: u16, data: &'a [u8]) -> Self {
        let bits = data.len().saturating_mul(8);
        Self { message_type, data, bits, reliable: false, provenance: Provenance::Message, commands: None }
    }

    /// Sets its length, if that is not all of the data. The last byte is sent whole.
    pub fn bits(self, bits: usize) -> Self {
        Self { bits, ..self }
    }

    /// Sets where it came from.
    pub fn provenance(self, provenance: Provenance) -> Self {
        Self { provenance, ..self }
    }

    /// Says which of a client's commands it holds.
    pub fn commands(self, range: CommandRange) -> Self {
        Self { commands: Some(range), ..self }
    }
}

/// What the bridge tells the engine. Each message comes between a start and an end, and those never nest.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The messages that follow are of this update. One that arrives in parts starts and ends for each.
    UpdateStart(Update),
    /// One of the engine's messages.
    Message(Message),
    /// No more of this update is here for now.
    UpdateEnd(Update),
}

/// The messages that one side sent to the other between two ticks or flushes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Update {
    /// The peer that sent it, or [`PeerId::NONE`] if the server did.
    pub from: PeerId,
    /// Counts from 1 for each connection and direction.
    pub number: u64,
    /// The highest of this client's commands that the server had accepted. 0 for none, and from a client.
    pub acknowledged: u64,
}

/// One of the engine's messages, as it is received.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// Its update, which says who sent it.
    pub update: Update,
    /// The engine's number for its type.
    pub message_type: u16,
    /// Its bytes.
    pub data: Payload,
    /// Its length.
    pub bits: usize,
    /// How it was sent.
    pub reliable: bool,
    /// Where it came from.
    pub provenance: Provenance,
    /// Which of its commands to run, if it holds any.
    pub commands: Option<Commands>,
    /// How long it waited for earlier messages.
    pub residence: Duration,
}
