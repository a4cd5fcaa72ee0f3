//! The game's schema, and the digest by which a client's world is compared with the server's.

use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;
use lanewire::{Entity, EntityId, PeerId, Rpc, Schema};

/// Each peer owns one, and others come and go.
#[derive(Entity, Default, Hash)]
pub(crate) struct Mote {
    pub(crate) x: i32,
    pub(crate) label: String,
    pub(crate) trail: Vec<u16>,
}

#[derive(Entity, Default)]
pub(crate) struct Referee {
    /// Changes in every tick of play, so each snapshot gives a client one event for it.
    pub(crate) beat: u64,
    /// Counts the times that play has stopped.
    pub(crate) pause: u32,
    /// Of all motes, while play has stopped.
    pub(crate) digest: u64,
}

/// Each client counts from 0, and the server fails at a gap or a repeat.
#[derive(Rpc)]
#[lanewire(to = "server", returns = u32)]
pub(crate) struct Count {
    pub(crate) number: u32,
}

/// What flooders call. The server sends the text back.
#[derive(Rpc)]
#[lanewire(to = "server", returns = String)]
pub(crate) struct Echo {
    pub(crate) text: String,
}

pub(crate) fn schema() -> Result<Schema> {
    Ok(Schema::builder("endurance")
        .entity::<Mote>()
        .entity::<Referee>()
        .rpc::<Count>()
        .rpc::<Echo>()
        .build()?)
}

pub(crate) fn hash(mote: (EntityId, Option<PeerId>, Mote)) -> u64 {
    let mut hasher = DefaultHasher::new();
    mote.hash(&mut hasher);
    hasher.finish()
}

/// The digest of a server's or a client's motes, in any order.
macro_rules! digest {
    ($world:expr) => {
        $world.entities_of::<$crate::game::Mote>().try_fold(0, |sum, id| {
            Ok::<u64, lanewire::Error>(sum ^ $crate::game::hash((id, $world.owner(id)?, $world.read(id)?)))
        })
    };
}
pub(crate) use digest;
