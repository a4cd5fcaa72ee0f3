//! Maps: a server's worlds, and how a peer goes from one to another without reconnecting.

use std::ffi::c_char;

use lanewire::{EntityId, MapId, PeerId};

use crate::client::lw_client;
use crate::endpoint::{self, lw_entity, lw_map, lw_peer};
use crate::pointers::{Out, slice, text};
use crate::result::{c_text, lw_result};
use crate::server::{self, lw_server};

/// Replaces all maps with a new main one, and moves every peer there like `lw_server_move_peer`. The entities in `keep`
/// go too, with their descendants and their ids. All others are despawned. The name, of up to 1,024 bytes, tells
/// clients what to load. `map` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_change_map(
    server: lw_server,
    name: *const c_char,
    keep: *const lw_entity,
    keep_count: usize,
    map: *mut lw_map,
) -> lw_result {
    server::with(server, |server| {
        let (map, keep) = (Out::optional(map, "map")?, slice(keep, keep_count, "keep")?);
        map.set(
            server.change_map(text(name, "name")?, keep.iter().copied().map(EntityId::from_bits))?.to_bits(),
        )
    })
}

/// Adds an empty map beside the others. Several may have one name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_create_map(
    server: lw_server,
    name: *const c_char,
    map: *mut lw_map,
) -> lw_result {
    server::with(server, |server| {
        Out::one(map, "map")?.set(server.create_map(text(name, "name")?)?.to_bits())
    })
}

/// Removes a map that has no peer and is not the main one, and despawns its entities.
#[unsafe(no_mangle)]
pub extern "C" fn lw_server_remove_map(server: lw_server, map: lw_map) -> lw_result {
    server::with(server, |server| Ok(server.remove_map(MapId::from_bits(map))?))
}

/// The map that peers join, and in which entities with no owner spawn.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_main_map(server: lw_server, map: *mut lw_map) -> lw_result {
    server::with(server, |server| Out::one(map, "map")?.set(server.main_map().to_bits()))
}

/// The name that a map was made with. It is good until the next call of this on the server.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_map_name(
    server: lw_server,
    map: lw_map,
    name: *mut *const c_char,
) -> lw_result {
    endpoint::with(server, |endpoint| {
        let name = Out::one(name, "name")?;
        endpoint.map_name = c_text(endpoint.role.server()?.map_name(MapId::from_bits(map))?);
        name.set(endpoint.map_name.as_ptr())
    })
}

/// Moves an entity and its descendants to a map. If it has a parent in another, it is detached.
#[unsafe(no_mangle)]
pub extern "C" fn lw_server_set_map(server: lw_server, entity: lw_entity, map: lw_map) -> lw_result {
    server::with(server, |server| Ok(server.set_map(EntityId::from_bits(entity), MapId::from_bits(map))?))
}

/// The map that an entity is in.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_map(server: lw_server, entity: lw_entity, map: *mut lw_map) -> lw_result {
    server::with(server, |server| {
        Out::one(map, "map")?.set(server.map(EntityId::from_bits(entity))?.to_bits())
    })
}

/// Moves one peer to a map, unless it is there. Its entities go only if they are moved too.
///
/// After the calls already made, the client despawns all that it has and is told the map's name. It is sent no entity,
/// and so no call on one, until it has loaded, which `LW_EVENT_LOADED` reports. Its writes, and calls from before that
/// are unreliable or on an entity, are void. Requests on entities end with `LW_ERROR_MAP_CHANGED` on both sides.
/// Messages and reliable global calls belong to no map, and go on.
#[unsafe(no_mangle)]
pub extern "C" fn lw_server_move_peer(server: lw_server, peer: lw_peer, map: lw_map) -> lw_result {
    server::with(server, |server| Ok(server.move_peer(PeerId::from_bits(peer), MapId::from_bits(map))?))
}

/// The map that a peer is in or is loading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_peer_map(server: lw_server, peer: lw_peer, map: *mut lw_map) -> lw_result {
    server::with(server, |server| {
        Out::one(map, "map")?.set(server.peer_map(PeerId::from_bits(peer))?.to_bits())
    })
}

/// Whether a peer has yet to load its map.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_is_loading(
    server: lw_server,
    peer: lw_peer,
    loading: *mut bool,
) -> lw_result {
    server::with(server, |server| {
        Out::one(loading, "loading")?.set(server.is_loading(PeerId::from_bits(peer))?)
    })
}

/// The name of the map that `lw_client_describe` gives. It is good until the next call of this on the client.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_client_map_name(client: lw_client, name: *mut *const c_char) -> lw_result {
    endpoint::with(client, |endpoint| {
        let name = Out::one(name, "name")?;
        endpoint.map_name = c_text(endpoint.role.client()?.map_name());
        name.set(endpoint.map_name.as_ptr())
    })
}

/// Tells the server that the game is ready for the entities of the `map` of an `LW_EVENT_MAP_CHANGED`. It does nothing
/// unless the server waits for that map, so a load that another change has overtaken may still call it. If the session
/// has ended meanwhile, this fails with `LW_ERROR_NOT_CONNECTED`, which needs no handling.
#[unsafe(no_mangle)]
pub extern "C" fn lw_client_loaded(client: lw_client, map: lw_map) -> lw_result {
    endpoint::with(client, |endpoint| Ok(endpoint.role.client()?.loaded(MapId::from_bits(map))?))
}
