//! Peer sessions: every player connects to every other, and the session outlives its host. docs/mesh.md explains them.

mod backing;
pub mod calls;
pub mod events;
pub mod lists;
pub mod options;

use std::ffi::{CString, c_char};
use std::sync::{Arc, PoisonError, RwLock};

use lanewire_mesh::{Guid, Peer};

use self::backing::Backing;
use crate::handles::{self, Object, lw_handle};
use crate::pointers::optional_text;
use crate::result::{Failure, LW_ERROR_HANDLE, Result, c_text, guard, lw_result};

/// One player's end of a peer session, over DirectPlay 8's protocol, which is NOT ENCRYPTED. The protocol runs on an
/// I/O thread, so there is nothing to flush, and the peer stays in the session while its game stalls.
///
/// Any thread may make any call, also while another is in `lw_mesh_wait`. `lw_destroy` leaves the session as
/// `lw_mesh_close` does; the last user of an I/O thread waits there for the other players, up to `timeout_ms`.
pub type lw_mesh = lw_handle;

/// A player: the same at every peer, also after a change of host. Zero is none.
pub type lw_mesh_player = u32;

/// A set of players that can be sent to as one: the same at every peer. Zero is none.
pub type lw_mesh_group = u32;

/// Pairs a call with its `LW_MESH_EVENT_COMPLETED`, or a question with its answer. Zero is none.
pub type lw_mesh_request = u32;

/// The peer, which a wait uses without the handle's lock. Only destruction writes to it.
#[derive(Clone)]
struct Shared(Arc<RwLock<Option<Peer>>>);

impl Shared {
    fn with<R>(&self, action: impl FnOnce(&Peer) -> Result<R>) -> Result<R> {
        let peer = self.0.read().unwrap_or_else(PoisonError::into_inner);
        action(peer.as_ref().ok_or_else(|| Failure::new(LW_ERROR_HANDLE, "the peer has been destroyed"))?)
    }
}

pub(crate) struct Mesh {
    peer: Shared,
    address: CString,
    /// What the last poll's events point to.
    polled: Backing,
    /// Whether the last event of all has been polled.
    ended: bool,
}

impl Mesh {
    fn register(peer: Peer) -> lw_mesh {
        let address = c_text(&peer.local_address().to_string());
        let peer = Shared(Arc::new(RwLock::new(Some(peer))));
        handles::insert(Object::Mesh(Self { peer, address, polled: Backing::default(), ended: false }))
    }
}

/// The socket and the thread end here, and not later in whichever wait lets go of the peer last.
impl Drop for Mesh {
    fn drop(&mut self) {
        *self.peer.0.write().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

fn find<R>(mesh: lw_mesh, action: impl FnOnce(&mut Mesh) -> Result<R>) -> Result<R> {
    handles::with(mesh, |object| match object {
        Object::Mesh(mesh) => action(mesh),
        _ => Err(handles::wrong_kind("a mesh peer")),
    })
}

fn with(mesh: lw_mesh, action: impl FnOnce(&Peer) -> Result) -> lw_result {
    guard(|| find(mesh, |mesh| mesh.peer.with(action)))
}

unsafe fn optional_guid(text: *const c_char, name: &str) -> Result<Option<Guid>> {
    optional_text(text, name)?.map(|text| guid(text, name)).transpose()
}

fn guid(text: &str, name: &str) -> Result<Guid> {
    text.parse::<Guid>().map_err(|error| Failure::from(error).within(format_args!("`{name}`")))
}
