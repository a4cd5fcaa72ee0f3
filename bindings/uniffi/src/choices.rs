//! The enums that stand for Rust's of the same name.

use lanewire::schema;

macro_rules! choices {
    ($($(#[doc = $doc:literal])* $module:ident::$name:ident: $($case:ident)*;)*) => {$(
        $(#[doc = $doc])*
        #[derive(Clone, Copy, uniffi::Enum)]
        pub enum $name { $($case),* }

        impl From<$name> for $module::$name {
            fn from(choice: $name) -> Self {
                match choice { $($name::$case => Self::$case),* }
            }
        }
    )*};
}

choices! {
    /// Who sees an entity: everyone, its owner, its team, the peers with a viewpoint near it, or only those that it
    /// is shown to.
    schema::Interest: Always Owner Team Distance Manual;
    /// Whether one peer sees an entity.
    lanewire::Visibility: ByInterest Shown Hidden;
    /// Who is sent a field: all who see the entity, its owner, or its owner and its team.
    schema::Audience: All Owner Team;
    /// Who may write a field: only the server, or also the peer that has the entity's authority.
    schema::Writer: Server Owner;
    /// What becomes of an entity when its owner leaves.
    schema::OwnerLeaves: Despawn Keep;
    /// What becomes of an entity when its parent is despawned.
    schema::ParentDespawns: Despawn Detach;
    /// How messages or calls travel. On a sequenced lane only newer messages pass.
    schema::Delivery: Reliable Unreliable Sequenced;
    /// Who runs an RPC.
    schema::Recipient: Server Owner Peer All;
    /// Which clients may call an RPC on an entity.
    schema::Caller: Owner Any;
    /// What waits for the tick that a client draws.
    lanewire::Interpolation: Off State StateAndEvents;
}
