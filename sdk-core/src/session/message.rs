//! One of the game's own messages, as it is received.

use crate::ids::{PeerId, Tick};
use crate::lanes::Payload;
use crate::schema::LaneId;

/// A message that came on a lane.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// The peer that sent it, or [`PeerId::NONE`] if the server did.
    pub from: PeerId,
    /// The lane.
    pub lane: LaneId,
    /// The server's tick when it was received, as far as this endpoint knows.
    pub tick: Tick,
    /// The bytes.
    pub data: Payload,
}
