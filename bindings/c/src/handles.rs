//! Handles. A number is never given twice, so a stale one can only be an error.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use lanewire::sim::Clock;
use lanewire::{IoThread, Pacer};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::endpoint::Endpoint;
use crate::listener::Listening;
use crate::mesh::Mesh;
use crate::mesh::lists::List;
use crate::result::{Failure, LW_ERROR_HANDLE, LW_ERROR_PANIC, Result, guard, lw_result};
use crate::schema::builder::Builder;
use crate::schema::catalog::Catalog;

/// Any object of the library. Zero is none.
pub type lw_handle = u64;

pub(crate) enum Object {
    Schema(Arc<Catalog>),
    Builder(Box<Builder>),
    Endpoint(Box<Endpoint>),
    Listener(Listening),
    IoThread(IoThread),
    Clock(Clock),
    Pacer(Pacer),
    Mesh(Mesh),
    MeshList(List),
    /// What a call that was already waiting for the object finds.
    Destroyed,
}

type Table = FxHashMap<lw_handle, Arc<Mutex<Object>>>;

static TABLE: RwLock<Table> = RwLock::new(Table::with_hasher(FxBuildHasher));
static LAST: AtomicU64 = AtomicU64::new(0);

pub(crate) fn insert(object: Object) -> lw_handle {
    let handle = LAST.fetch_add(1, Ordering::Relaxed) + 1;
    TABLE.write().unwrap_or_else(PoisonError::into_inner).insert(handle, Arc::new(Mutex::new(object)));
    handle
}

fn stale(handle: lw_handle) -> Failure {
    Failure::new(LW_ERROR_HANDLE, format!("handle {handle} has been destroyed, or was never made"))
}

pub(crate) fn wrong_kind(wanted: &str) -> Failure {
    Failure::new(LW_ERROR_HANDLE, format!("the handle is not {wanted}"))
}

/// Runs `action` with the object to itself. The table is free meanwhile, so other objects do not wait.
pub(crate) fn with<R>(handle: lw_handle, action: impl FnOnce(&mut Object) -> Result<R>) -> Result<R> {
    let found = TABLE.read().unwrap_or_else(PoisonError::into_inner).get(&handle).cloned();
    let shared = found.ok_or_else(|| stale(handle))?;
    let broken = |_| Failure::new(LW_ERROR_PANIC, "an earlier call on this handle panicked; destroy it");
    let mut object = shared.lock().map_err(broken)?;
    if let Object::Destroyed = *object { Err(stale(handle)) } else { action(&mut object) }
}

/// Waits for any call in progress, so that the object's threads and sockets are gone on return.
fn destroy(shared: Arc<Mutex<Object>>) {
    *shared.lock().unwrap_or_else(PoisonError::into_inner) = Object::Destroyed;
}

/// Destroys any object. A server or a client is closed first, and the last user of an I/O thread waits here
/// until its reliable data is delivered or `linger_ms` has passed. A call in progress on another thread
/// finishes first, and an `lw_wait` there ends with `LW_ERROR_HANDLE`. What was made from the object does not need it to stay.
#[unsafe(no_mangle)]
pub extern "C" fn lw_destroy(handle: lw_handle) -> lw_result {
    guard(|| {
        let mut table = TABLE.write().unwrap_or_else(PoisonError::into_inner);
        let removed = table.remove(&handle);
        if table.is_empty() {
            // Nothing else would free it if the library were unloaded now.
            table.shrink_to_fit();
        }
        drop(table);
        removed.map(destroy).ok_or_else(|| stale(handle))
    })
}

/// Destroys every object in the process, which leaves no thread or socket of the library's. Call it before
/// unloading the library, or when scripts are reloaded. The library can be used again afterwards.
/// The one exception is the thread of a host name's look-up, which ends only when the system answers.
#[unsafe(no_mangle)]
pub extern "C" fn lw_destroy_all() -> lw_result {
    guard(|| {
        let all = std::mem::take(&mut *TABLE.write().unwrap_or_else(PoisonError::into_inner));
        all.into_values().for_each(destroy);
        Ok(())
    })
}
