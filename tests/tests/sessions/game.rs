//! The small game that the scenarios play.

use std::collections::BTreeMap;

use lanewire::schema::{Delivery, LaneDef};
use lanewire::{Data, Entity, EntityId, Rpc, Schema};

/// The step of `x` and `aim` is a power of two, so whole numbers arrive exactly.
#[derive(Entity, Clone, Debug, Default, PartialEq)]
pub(crate) struct Unit {
    pub(crate) health: u32,
    #[lanewire(range = [-512, 512], step = 0.25)]
    pub(crate) x: f32,
    pub(crate) score: u32,
    #[lanewire(max = 32)]
    pub(crate) name: String,
    pub(crate) target: EntityId,
    #[lanewire(to = "owner", max = 32)]
    pub(crate) secret: String,
    #[lanewire(writer = "owner", range = [-512, 512], step = 0.25)]
    pub(crate) aim: f32,
    #[lanewire(writer = "owner", max = 8)]
    pub(crate) emote: String,
}

pub(crate) fn unit(health: u32) -> Unit {
    Unit { health, ..Unit::default() }
}

#[derive(Entity)]
pub(crate) struct Marker;

#[derive(Entity)]
#[lanewire(priority = 1000, owner_leaves = "keep", parent_despawns = "detach")]
pub(crate) struct Flag {
    pub(crate) team: u8,
}

#[derive(Entity, Clone, Debug, Default, PartialEq)]
pub(crate) struct Chest {
    pub(crate) slots: Vec<u32>,
    pub(crate) prices: BTreeMap<u32, u32>,
    pub(crate) build: Vec<u8>,
}

#[derive(Data)]
pub(crate) struct Keys {
    #[lanewire(range = [-1, 1], step = 0.25)]
    pub(crate) stick: f32,
    #[lanewire(max = 8)]
    pub(crate) typed: String,
}

macro_rules! rpcs {
    ($($name:ident($($option:tt)*) { $($arg:ident: $ty:ty),* })*) => {
        $(#[derive(Rpc)]
        #[lanewire($($option)*)]
        pub(crate) struct $name { $(pub(crate) $arg: $ty),* })*

        fn with_rpcs(builder: lanewire::schema::SchemaBuilder) -> lanewire::schema::SchemaBuilder {
            builder$(.rpc::<$name>())*
        }
    };
}

rpcs! {
    Say(to = "server") { data: Vec<u8> }
    Wave(to = "server", delivery = "unreliable") { n: u32 }
    Double(to = "server", returns = u32) { n: u32 }
    Fire(to = "server", on = Unit, returns = bool) {}
    Poke(to = "server", on = Unit, caller = "any") { n: u32 }
    Mention(to = "server") { about: EntityId }
    Buy(to = "server", returns = bool, rate = "5/s") {}
    Vote(to = "server", rate = "5/s", over_rate = "kick") {}
    Announce(to = "all") { about: EntityId }
    Explode(to = "all", on = Unit) { n: u32 }
    Spark(to = "all", on = Unit, delivery = "unreliable") {}
    Hurt(to = "owner", on = Unit) {}
    Tell(to = "peer") { data: Vec<u8> }
    Hint(to = "peer", delivery = "unreliable") { data: Vec<u8> }
    Ask(to = "peer", returns = u32, timeout = "2s") { n: u32 }
    Inspect(to = "peer", on = Unit, returns = u32) {}
}

pub(crate) fn schema() -> Schema {
    with_rpcs(Schema::builder("scenarios"))
        .entity::<Unit>()
        .entity::<Marker>()
        .entity::<Flag>()
        .entity::<Chest>()
        .input::<Keys>()
        .with(LaneDef::new("urgent", Delivery::Reliable).priority(1))
        .with(LaneDef::new("heavy", Delivery::Reliable).weight(3))
        .with(LaneDef::new("bulk", Delivery::Reliable).priority(-1))
        .build()
        .unwrap()
}

/// Bytes in which any loss, repeat or swap shows.
pub(crate) fn noise(len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(len as u64).fill(&mut bytes);
    bytes
}
