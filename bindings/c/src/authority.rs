//! Who owns and who writes each entity, and the server's review of what clients write.

use lanewire::{EntityId, PeerId};

use crate::client::lw_client;
use crate::endpoint::{self, lw_entity, lw_peer};
use crate::entities::read_with;
use crate::pointers::Out;
use crate::result::lw_result;
use crate::schema::lw_field;
use crate::server::{self, lw_server};
use crate::value::lw_value;

fn peer_or_none(peer: lw_peer) -> Option<PeerId> {
    (peer != 0).then(|| PeerId::from_bits(peer))
}

/// Gives an entity to a peer, or with 0 to the server. Its authority goes along, unless that is lent to another peer.
#[unsafe(no_mangle)]
pub extern "C" fn lw_server_set_owner(server: lw_server, entity: lw_entity, owner: lw_peer) -> lw_result {
    server::with(server, |server| Ok(server.set_owner(EntityId::from_bits(entity), peer_or_none(owner))?))
}

/// Lets one peer write an entity's client-written fields, which are those with `LW_WRITER_OWNER`, or with 0 no
/// peer. Writes from before that are still on their way become void.
///
/// A peer that is not the owner writes only fields that go to all, and gains no field and no call. When it leaves, no
/// peer has the authority.
#[unsafe(no_mangle)]
pub extern "C" fn lw_server_set_authority(server: lw_server, entity: lw_entity, peer: lw_peer) -> lw_result {
    server::with(server, |server| Ok(server.set_authority(EntityId::from_bits(entity), peer_or_none(peer))?))
}

/// Whether an entity is here and this client has its authority. It is false for one that can only still be read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_client_has_authority(
    client: lw_client,
    entity: lw_entity,
    has: *mut bool,
) -> lw_result {
    endpoint::with(client, |endpoint| {
        let (client, id) = (endpoint.role.client()?, EntityId::from_bits(entity));
        Out::one(has, "has")?.set(client.contains(id) && client.has_authority(id))
    })
}

/// Like `lw_read`, but gives each field as it was before any client wrote it in this tick.
///
/// To clamp a write, `lw_write` the field. Whenever the server changes a client-written field, the writer is told, and
/// what it wrote to that field before it heard is void.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_read_previous(
    server: lw_server,
    entity: lw_entity,
    fields: *const lw_field,
    field_count: usize,
    values: *mut *const lw_value,
    value_count: *mut usize,
) -> lw_result {
    read_with(server, entity, (fields, field_count), (values, value_count), |role, id, field| {
        Ok(role.server()?.previous(id, field)?)
    })
}

/// Sets every field of an entity that a client wrote in this tick back to its previous value.
#[unsafe(no_mangle)]
pub extern "C" fn lw_server_reject_writes(server: lw_server, entity: lw_entity) -> lw_result {
    server::with(server, |server| Ok(server.reject_writes(EntityId::from_bits(entity))?))
}
