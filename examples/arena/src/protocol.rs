//! The schema in `arena.toml`, and Rust types for reading and writing its items. They are written by hand, to show
//! the derives; `lanewire gen` would write them too.

#![allow(missing_docs, reason = "arena.toml describes the fields")]

use lanewire::{Data, Entity, EntityId, Rpc, Schema};

pub const MAX_NAME_BYTES: u32 = 24;
pub const FULL_HEALTH: u8 = 100;
pub const FULL_AMMO: u8 = 20;

pub fn schema() -> Schema {
    Schema::from_toml(include_str!("../arena.toml")).expect("a test checks arena.toml")
}

#[derive(Clone, Copy, Default, Data)]
pub struct Controls {
    #[lanewire(range = [-1, 1], step = 0.01)]
    pub thrust: [f32; 2],
}

#[derive(Entity)]
pub struct Player {
    #[lanewire(max = MAX_NAME_BYTES)]
    pub name: String,
    pub hue: u16,
    #[lanewire(range = [-32, 32], step = 0.01, spatial)]
    pub position: [f32; 2],
    #[lanewire(default = FULL_HEALTH)]
    pub health: u8,
    pub score: u32,
    #[lanewire(default = FULL_AMMO, to = "owner")]
    pub ammo: u8,
    #[lanewire(range = [-1, 1], step = 0.01, writer = "owner")]
    pub aim: [f32; 2],
}

#[derive(Entity)]
pub struct Round {
    pub ends: u64,
}

#[derive(Clone, Copy, Entity)]
pub struct Wall {
    pub center: [f32; 2],
    pub size: [f32; 2],
}

#[derive(Entity)]
pub struct Pickup {
    pub position: [f32; 2],
    pub supply: Supply,
}

#[derive(Entity)]
#[lanewire(parent_despawns = "detach")]
pub struct Flag {
    #[lanewire(spatial)]
    pub position: [f32; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Data)]
pub enum Supply {
    Ammo,
    Health,
}

#[derive(Clone, Copy, Debug, PartialEq, Data)]
pub enum Shot {
    Hit,
    Missed,
    NoAmmo,
    Dead,
}

#[derive(Rpc)]
#[lanewire(to = "server", on = Player, returns = Shot, rate = "5/s")]
pub struct Fire {
    pub target: [f32; 2],
    pub rewind: bool,
}

#[derive(Rpc)]
#[lanewire(to = "all", delivery = "unreliable")]
pub struct Fired {
    pub shooter: EntityId,
    pub end: [f32; 2],
    pub hit: bool,
}

#[derive(Rpc)]
#[lanewire(to = "server", on = Player, delivery = "unreliable")]
pub struct Steer {
    pub controls: Controls,
}

#[derive(Rpc)]
#[lanewire(to = "server", on = Player, rate = "3/5s")]
pub struct Chat {
    #[lanewire(max = 120)]
    pub text: String,
}

#[derive(Rpc)]
#[lanewire(to = "all")]
pub struct Said {
    pub name: String,
    pub text: String,
}

#[derive(Rpc)]
#[lanewire(to = "all")]
pub struct Killed {
    pub killer: String,
    pub victim: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_types_describe_the_same_schema_as_the_file() {
        let entities = Schema::builder("arena")
            .entity::<Player>()
            .entity::<Round>()
            .entity::<Wall>()
            .entity::<Pickup>()
            .entity::<Flag>();
        let rpcs = entities.rpc::<Fire>().rpc::<Fired>().rpc::<Steer>().rpc::<Chat>().rpc::<Said>();
        assert_eq!(rpcs.rpc::<Killed>().input::<Controls>().build().unwrap(), schema());
    }
}
