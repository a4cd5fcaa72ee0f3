//! The world at the tick that a client draws: its own scene, the server's rewind to it, and the smoothing of poses.

use std::sync::{Arc, Weak};
use std::time::Duration;

use lanewire::{EntityId, PeerId};

use crate::choices::Interpolation;
use crate::client::Client;
use crate::endpoint::Slot;
use crate::error::{ErrorCode, Result};
use crate::server::Server;
use crate::value::Value;

/// A place and a facing in the world.
#[derive(uniffi::Record)]
pub struct Pose {
    /// x, y and z.
    pub position: Vec<f32>,
    /// The quaternion's x, y, z and w.
    pub rotation: Vec<f32>,
}

impl From<lanewire::Pose> for Pose {
    fn from(lanewire::Pose { position: at, rotation: facing, .. }: lanewire::Pose) -> Self {
        Self { position: vec![at.x, at.y, at.z], rotation: vec![facing.x, facing.y, facing.z, facing.w] }
    }
}

impl Pose {
    fn lower(self) -> Result<lanewire::Pose> {
        match (<[f32; 3]>::try_from(self.position), <[f32; 4]>::try_from(self.rotation)) {
            (Ok(position), Ok(rotation)) => Ok(lanewire::Pose::new(position, rotation)),
            _ => Err(ErrorCode::Value.because("a pose has 3 numbers of position and 4 of rotation")),
        }
    }
}

/// A client's world a little in the past, blended between states. It moves on with each round of polling.
#[derive(uniffi::Object)]
pub struct Scene(Weak<Client>);

/// A view must not keep its endpoint open, since the JVM frees it only at some later collection.
fn still_open<T>(endpoint: &Weak<T>) -> Result<Arc<T>> {
    endpoint.upgrade().ok_or_else(|| ErrorCode::ShutDown.because("this has been shut down"))
}

impl Scene {
    fn with<R>(&self, read: impl FnOnce(lanewire::Scene<'_>) -> Result<R>) -> Result<R> {
        still_open(&self.0)?.0.with(|client| read(client.scene()?))
    }
}

/// The server's world as one peer drew it. Read it in the tick in which it was made.
#[derive(uniffi::Object)]
pub struct Rewound {
    server: Weak<Server>,
    peer: PeerId,
    /// Nothing for the tick of the peer's input.
    asked: Option<Option<f64>>,
}

impl Rewound {
    fn checked(server: Arc<Server>, peer: u64, asked: Option<Option<f64>>) -> Result<Arc<Self>> {
        let rewound = Self { server: Arc::downgrade(&server), peer: PeerId::from_bits(peer), asked };
        rewound.with(|_| Ok(()))?;
        Ok(Arc::new(rewound))
    }

    fn with<R>(&self, read: impl FnOnce(lanewire::Rewound<'_>) -> Result<R>) -> Result<R> {
        still_open(&self.server)?.0.with(|server| match self.asked {
            Some(tick) => read(server.rewind_to(self.peer, tick)?),
            None => read(server.rewind(self.peer)?),
        })
    }
}

/// The Rust scene and rewind have these methods under the same names, and no trait in common.
macro_rules! view_methods {
    ($view:ident) => {
        #[uniffi::export]
        impl $view {
            /// The entities that are here.
            pub fn entities(&self) -> Result<Vec<u64>> {
                self.with(|view| Ok(view.entities().map(EntityId::to_bits).collect()))
            }

            /// Whether the entity is here.
            pub fn contains(&self, entity: u64) -> Result<bool> {
                self.with(|view| Ok(view.contains(EntityId::from_bits(entity))))
            }

            /// One field.
            pub fn get(&self, entity: u64, name: &str) -> Result<Value> {
                self.with(|view| Ok(view.get(EntityId::from_bits(entity), name)?))
            }

            /// The parent that an entity's fields are relative to.
            pub fn parent(&self, entity: u64) -> Result<Option<u64>> {
                self.with(|view| Ok(view.parent(EntityId::from_bits(entity))?.map(EntityId::to_bits)))
            }

            /// An entity's spatial fields, composed with those of its ancestors.
            pub fn pose(&self, entity: u64) -> Result<Pose> {
                self.with(|view| Ok(view.pose(EntityId::from_bits(entity))?.into()))
            }
        }
    };
}

view_methods!(Scene);
view_methods!(Rewound);

#[uniffi::export]
impl Rewound {
    /// The tick, with its fraction.
    pub fn tick(&self) -> Result<f64> {
        self.with(|view| Ok(view.tick()))
    }
}

#[uniffi::export]
impl Client {
    /// The world to draw.
    pub fn scene(self: Arc<Self>) -> Arc<Scene> {
        Arc::new(Scene(Arc::downgrade(&self)))
    }

    /// Changes the option `interpolation`.
    pub fn set_interpolation(&self, interpolation: Interpolation) -> Result<()> {
        self.0.with(|client| {
            client.set_interpolation(interpolation.into());
            Ok(())
        })
    }
}

#[uniffi::export]
impl Server {
    /// The world as a peer was drawing it when it sampled this tick's input, within `max_rewind`.
    pub fn rewind(self: Arc<Self>, peer: u64) -> Result<Arc<Rewound>> {
        Rewound::checked(self, peer, None)
    }

    /// The world as a peer would draw it at a tick, such as a call's `view_tick`, or with none as it is.
    pub fn rewind_to(self: Arc<Self>, peer: u64, tick: Option<f64>) -> Result<Arc<Rewound>> {
        Rewound::checked(self, peer, Some(tick))
    }
}

/// Spreads the jump of a corrected prediction over the next frames.
#[derive(uniffi::Object)]
pub struct Smoother(Slot<lanewire::Smoother>);

#[uniffi::export]
impl Smoother {
    /// The error halves in each `half_life`. One that is longer than `snap_distance` is not smoothed.
    #[uniffi::constructor]
    pub fn new(half_life: Duration, snap_distance: f32) -> Arc<Self> {
        Arc::new(Self(Slot::new(lanewire::Smoother::new(half_life, snap_distance))))
    }

    /// Takes the predicted pose from before and after a replay.
    pub fn correct(&self, before: Pose, after: Pose) -> Result<()> {
        self.0.with(|smoother| {
            smoother.correct(before.lower()?, after.lower()?);
            Ok(())
        })
    }

    /// Forgets the error, as after a teleport.
    pub fn reset(&self) -> Result<()> {
        self.0.with(|smoother| {
            smoother.reset();
            Ok(())
        })
    }

    /// The pose to draw for a predicted one, `elapsed` after the last frame.
    pub fn smooth(&self, pose: Pose, elapsed: Duration) -> Result<Pose> {
        self.0.with(|smoother| Ok(smoother.smooth(pose.lower()?, elapsed).into()))
    }
}
