//! Entities: spawning, listing, reading and writing them.

use lanewire::__private::FieldWriter;
use lanewire::schema::{Field, Instance, ValueError};
use lanewire::{EntityId, Error, FieldId, PeerId, Value};

use crate::endpoint::{self, Endpoint, Role, either, lw_endpoint, lw_entity, lw_group, lw_peer};
use crate::kin::group_number;
use crate::pointers::{Growing, Out, growing, slice, write_sized};
use crate::result::{Result, lw_result};
use crate::schema::catalog::Catalog;
use crate::schema::{LW_NO_ITEM, lw_field, lw_item};
use crate::server::{self, lw_server};
use crate::value::{Reader, lw_value};

/// What an entity is, apart from its fields.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_entity_info {
    /// Set it to `sizeof(lw_entity_info)`.
    pub size: usize,
    /// Its type.
    pub entity_type: lw_item,
    /// Its owner, or 0 for the server.
    pub owner: lw_peer,
    /// The server's tick at which it was exactly as it is here.
    pub tick: u64,
    /// The peer that may write its client-written fields, or 0 if none may.
    pub authority: lw_peer,
    /// Its parent, or 0. On a client the parent is here too, unless the client's schema lacks its type.
    pub parent: lw_entity,
    /// Its group, or `LW_NO_GROUP`.
    pub group: lw_group,
}

growing!(lw_entity_info);

/// The caller's values for the fields of an entity or the arguments of a call.
pub(crate) struct Given<'a> {
    name: &'a str,
    all: &'a [Field],
    /// Which fields the values are for. Otherwise they are for the first ones, as far as they go.
    chosen: Option<&'a [lw_field]>,
    values: Reader<'a>,
}

impl<'a> Given<'a> {
    pub(crate) fn in_order(name: &'a str, all: &'a [Field], values: Reader<'a>) -> Self {
        Self { name, all, chosen: None, values }
    }

    unsafe fn fields(
        catalog: &'a Catalog,
        ty: lw_item,
        (fields, count): (*const lw_field, usize),
        values: Reader<'a>,
    ) -> Result<Self> {
        let (id, def) = catalog.entity_type(ty)?;
        let chosen = (!fields.is_null() || count > 0).then(|| slice(fields, count, "fields")).transpose()?;
        for field in chosen.into_iter().flatten() {
            catalog.schema.field(id, catalog.field(*field)?.0)?;
        }
        Ok(Self { name: &def.name, all: &def.fields, chosen, values })
    }
}

impl<Def> Instance<Def> for Given<'_> {
    fn name(&self) -> &str {
        self.name
    }

    fn write_to(mut self, out: &mut FieldWriter<'_>) -> Result<(), ValueError> {
        for place in 0..self.chosen.map_or(self.all.len(), <[_]>::len) {
            let index = match self.chosen {
                Some(chosen) => (chosen[place] & 0xFFFF) as usize,
                None if self.values.is_empty() => break,
                None => place,
            };
            out.put(&self.all[index].name, self.values.next()?)?;
        }
        self.values.finish()
    }
}

impl Endpoint {
    /// Gives the caller the values in `self.read`.
    fn publish(&mut self, values: &Out<*const lw_value>, count: &Out<usize>) -> Result {
        let (nodes, read) = &mut self.read;
        nodes.0.clear();
        read.iter().for_each(|value| nodes.push(value));
        values.set(nodes.0.as_ptr())?;
        count.set(nodes.0.len())
    }
}

fn with_field(
    endpoint: lw_endpoint,
    field: lw_field,
    action: impl FnOnce(&mut Endpoint, FieldId) -> Result,
) -> lw_result {
    endpoint::with(endpoint, |endpoint| {
        let field = endpoint.parts()?.1.field(field)?.0;
        action(endpoint, field)
    })
}

/// Spawns an entity for `owner`, in that peer's map, or with 0 for nobody, in the main map. `values` holds a value for
/// each of `fields`, and the others have their defaults. With null `fields`, the values are for the type's first fields.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_spawn(
    server: lw_server,
    entity_type: lw_item,
    owner: lw_peer,
    fields: *const lw_field,
    field_count: usize,
    values: *const lw_value,
    value_count: usize,
    entity: *mut lw_entity,
) -> lw_result {
    endpoint::with(server, |endpoint| {
        let (entity, (role, catalog)) = (Out::optional(entity, "entity")?, endpoint.parts()?);
        let given =
            Given::fields(catalog, entity_type, (fields, field_count), Reader::new(values, value_count)?)?;
        let server = role.server()?;
        entity.set(
            if owner == 0 { server.spawn(given) } else { server.spawn_for(PeerId::from_bits(owner), given) }?
                .to_bits(),
        )
    })
}

/// Removes an entity, and despawns or detaches its children as their types declare. Reliable calls already made on it
/// still run on clients, before it disappears.
#[unsafe(no_mangle)]
pub extern "C" fn lw_server_despawn(server: lw_server, entity: lw_entity) -> lw_result {
    server::with(server, |server| Ok(server.despawn(EntityId::from_bits(entity))?))
}

/// Whether an entity is here. This is how a reference to an entity is resolved.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_contains(endpoint: lw_endpoint, entity: lw_entity, here: *mut bool) -> lw_result {
    endpoint::with(endpoint, |endpoint| {
        Out::one(here, "here")?
            .set(either!(&endpoint.role, side => side.contains(EntityId::from_bits(entity))))
    })
}

/// Lists the entities here of one type, or of all with `LW_NO_ITEM`; and of one owner, or of any with 0. `count` is
/// how many there are, of which the first `capacity` are written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_entities(
    endpoint: lw_endpoint,
    entity_type: lw_item,
    owner: lw_peer,
    entities: *mut lw_entity,
    capacity: usize,
    count: *mut usize,
) -> lw_result {
    endpoint::with(endpoint, |endpoint| {
        let (out, count, (role, catalog)) =
            (Out::array(entities, capacity, "entities")?, Out::one(count, "count")?, endpoint.parts()?);
        let ty = (entity_type != LW_NO_ITEM)
            .then(|| catalog.entity_type(entity_type))
            .transpose()?
            .map(|(ty, _)| ty);
        let (role, owner) = (&*role, (owner != 0).then(|| PeerId::from_bits(owner)));
        let wanted = |id: &EntityId| either!(role, side => (ty.is_none() || side.type_of(*id).ok() == ty) && (owner.is_none() || side.owner(*id) == Ok(owner)));
        count.set(match (role, owner) {
            (Role::Server(server), Some(owner)) => {
                out.fill(server.owned_by(owner).filter(wanted).map(EntityId::to_bits))
            }
            _ => either!(role, side => out.fill(side.entities().filter(wanted).map(EntityId::to_bits))),
        })
    })
}

/// An entity's type, owner, tick, authority, parent and group.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_entity_describe(
    endpoint: lw_endpoint,
    entity: lw_entity,
    info: *mut lw_entity_info,
) -> lw_result {
    endpoint::with(endpoint, |endpoint| {
        let (id, mut described) = (EntityId::from_bits(entity), lw_entity_info::zeroed());
        described.entity_type = either!(&endpoint.role, side => side.type_of(id))?.index() as u32;
        described.owner = either!(&endpoint.role, side => side.owner(id))?.map_or(0, PeerId::to_bits);
        described.authority = either!(&endpoint.role, side => side.authority(id))?.map_or(0, PeerId::to_bits);
        described.parent = either!(&endpoint.role, side => side.parent(id))?.map_or(0, EntityId::to_bits);
        described.group = group_number(either!(&endpoint.role, side => side.group(id))?);
        described.tick = match &endpoint.role {
            Role::Server(server) => server.current_tick().0,
            Role::Client(client, _) => client.tick_of(id)?.0,
        };
        write_sized(info, described)
    })
}

/// Reads `fields` of an entity, or with null all of its fields in order. The values are the library's, and are good
/// until the next `lw_read`, `lw_read_item` or `lw_server_read_previous` on this endpoint. A writer reads back exactly
/// what it wrote; others read it quantized. A field that a client is not sent has its default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_read(
    endpoint: lw_endpoint,
    entity: lw_entity,
    fields: *const lw_field,
    field_count: usize,
    values: *mut *const lw_value,
    value_count: *mut usize,
) -> lw_result {
    read_with(endpoint, entity, (fields, field_count), (values, value_count), |role, id, field| {
        Ok(either!(role, side => side.get(id, field))?)
    })
}

/// `lw_read`, with `get` as the source of each value.
pub(crate) unsafe fn read_with(
    endpoint: lw_endpoint,
    entity: lw_entity,
    (fields, field_count): (*const lw_field, usize),
    (values, value_count): (*mut *const lw_value, *mut usize),
    get: impl Fn(&mut Role, EntityId, FieldId) -> Result<Value>,
) -> lw_result {
    endpoint::with(endpoint, |endpoint| {
        let (values, count, id) =
            (Out::one(values, "values")?, Out::one(value_count, "value_count")?, EntityId::from_bits(entity));
        let Endpoint { role, catalog, read: (_, read), .. } = endpoint;
        let catalog = catalog.as_deref().ok_or(Error::NotConnected)?;
        read.clear();
        let mut take = |role: &mut Role, field| -> Result {
            read.push(get(role, id, catalog.field(field)?.0)?);
            Ok(())
        };
        if fields.is_null() && field_count == 0 {
            let ty = either!(&*role, side => side.type_of(id))?.index() as u32;
            (0..catalog.entity_type(ty)?.1.fields.len() as u32)
                .try_for_each(|index| take(role, ty << 16 | index))?;
        }
        slice(fields, field_count, "fields")?.iter().try_for_each(|field| take(role, *field))?;
        endpoint.publish(&values, &count)
    })
}

/// Writes fields of an entity, given as for `lw_server_spawn`: all of them, or none if one is refused. Only what
/// differs is sent, and a list or a map is compared by element.
///
/// A client may change the client-written fields of an entity whose authority it has. It reads the new values back at
/// once. If the server writes such a field or takes the authority, its value replaces them, with `LW_EVENT_CHANGED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_write(
    endpoint: lw_endpoint,
    entity: lw_entity,
    fields: *const lw_field,
    field_count: usize,
    values: *const lw_value,
    value_count: usize,
) -> lw_result {
    endpoint::with(endpoint, |endpoint| {
        let (id, (role, catalog), values) =
            (EntityId::from_bits(entity), endpoint.parts()?, Reader::new(values, value_count)?);
        if let [field] = slice(fields, field_count, "fields")? {
            let (field, value) = (catalog.field(*field)?.0, values.single()?);
            return Ok(either!(role, side => side.set(id, field, value))?);
        }
        let ty = either!(&*role, side => side.type_of(id))?.index() as u32;
        let given = Given::fields(catalog, ty, (fields, field_count), values)?;
        Ok(either!(role, side => side.write(id, given))?)
    })
}

/// The number of elements in a list or a map.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_item_count(
    endpoint: lw_endpoint,
    entity: lw_entity,
    field: lw_field,
    count: *mut usize,
) -> lw_result {
    with_field(endpoint, field, |endpoint, field| {
        Out::one(count, "count")?
            .set(either!(&endpoint.role, side => side.item_count(EntityId::from_bits(entity), field))?)
    })
}

/// Reads one element of a list or a map, like `lw_read`. `key` is one node: an index or a key. `value_count` is 0
/// if there is no such element.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_read_item(
    endpoint: lw_endpoint,
    entity: lw_entity,
    field: lw_field,
    key: *const lw_value,
    values: *mut *const lw_value,
    value_count: *mut usize,
) -> lw_result {
    with_field(endpoint, field, |endpoint, field| {
        let (values, count, key) = (
            Out::one(values, "values")?,
            Out::one(value_count, "value_count")?,
            Reader::new(key, 1)?.single()?,
        );
        let found =
            either!(&endpoint.role, side => side.item::<Value>(EntityId::from_bits(entity), field, key))?;
        endpoint.read.1.clear();
        endpoint.read.1.extend(found);
        endpoint.publish(&values, &count)
    })
}

/// Writes one element of a list or a map, at the cost of that element alone. With a null `key` it appends to a list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_set_item(
    server: lw_server,
    entity: lw_entity,
    field: lw_field,
    key: *const lw_value,
    values: *const lw_value,
    value_count: usize,
) -> lw_result {
    with_field(server, field, |endpoint, field| {
        let (server, id, value) = (
            endpoint.role.server()?,
            EntityId::from_bits(entity),
            Reader::new(values, value_count)?.single()?,
        );
        Ok(if key.is_null() {
            server.push_item(id, field, value)
        } else {
            server.set_item(id, field, Reader::new(key, 1)?.single()?, value)
        }?)
    })
}

/// Removes one entry of a map, if it is there, or one element of a list, whose later elements move down.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_remove_item(
    server: lw_server,
    entity: lw_entity,
    field: lw_field,
    key: *const lw_value,
) -> lw_result {
    with_field(server, field, |endpoint, field| {
        Ok(endpoint.role.server()?.remove_item(
            EntityId::from_bits(entity),
            field,
            Reader::new(key, 1)?.single()?,
        )?)
    })
}
