//! The table of all that happens in a game, and the server's changes to its world, made in the model too.

use std::rc::Rc;

use lanewire::schema::{Interest, Type};
use lanewire::sim::Direction;
use lanewire::{Dynamic, EntityId, Error, Key, Value, Visibility};

use crate::coverage::reached;
use crate::run::Run;
use crate::schema::{CALLED, SCHEMA};
use crate::values::BIG;
use crate::world::Entity;

/// Whose game acts. The server's does nothing while it is stalled.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Actor {
    Server,
    Others,
}

/// Returns `None` if there was nothing to act on.
pub(crate) type Action = fn(&mut Run) -> Option<()>;

/// Each action with its usual weight, which every seed scales in its own way.
pub(crate) const ACTIONS: &[(u32, Actor, Action)] = &[
    (40, Actor::Server, Run::spawn),
    (25, Actor::Server, Run::despawn),
    (200, Actor::Server, Run::write),
    (60, Actor::Server, Run::write_back),
    (150, Actor::Server, Run::write_item),
    (100, Actor::Server, Run::drift),
    (6, Actor::Server, Run::churn_map),
    (10, Actor::Server, Run::overtake_by_stream),
    (4, Actor::Server, Run::despawn_with_a_call),
    (40, Actor::Server, Run::change_owner),
    (25, Actor::Server, Run::change_authority),
    (40, Actor::Server, Run::change_parent),
    (15, Actor::Server, Run::invert_lineage),
    (25, Actor::Server, Run::change_group),
    (15, Actor::Server, Run::trade),
    (4, Actor::Server, Run::swell_group),
    (1, Actor::Server, Run::change_map),
    (3, Actor::Server, Run::move_peer),
    (6, Actor::Server, Run::move_entity),
    (1, Actor::Server, Run::remove_map),
    (30, Actor::Server, Run::change_interest),
    (50, Actor::Server, Run::change_visibility),
    (20, Actor::Server, Run::change_peer_team),
    (15, Actor::Server, Run::change_team),
    (8, Actor::Server, Run::change_room),
    (20, Actor::Server, Run::change_peer_room),
    (20, Actor::Server, Run::change_viewpoints),
    (25, Actor::Server, Run::pan_viewpoints),
    (40, Actor::Server, Run::wander),
    (40, Actor::Server, Run::teleport_to_an_edge),
    (10, Actor::Server, Run::change_priority),
    (4, Actor::Server, Run::change_budget),
    (5, Actor::Server, Run::use_stale_handle),
    (30, Actor::Server, Run::send_from_server),
    (80, Actor::Server, Run::call_from_server),
    (30, Actor::Server, Run::answer_on_server),
    (20, Actor::Server, Run::flush),
    (1, Actor::Server, Run::kick),
    (1, Actor::Server, Run::stall_server),
    (150, Actor::Others, Run::write_as_client),
    (40, Actor::Others, Run::finish_loading),
    (30, Actor::Others, Run::send_from_client),
    (60, Actor::Others, Run::call_from_client),
    (30, Actor::Others, Run::answer_on_client),
    (8, Actor::Others, Run::join),
    (1, Actor::Others, Run::leave),
    (4, Actor::Others, Run::stall_client),
    (6, Actor::Others, Run::partition),
    (5, Actor::Others, Run::change_link),
    (20, Actor::Others, Run::delay_spike),
    (6, Actor::Others, Run::change_faults),
];

impl Run {
    /// Often the same entity as last time, because the edges are where changes to one entity meet.
    pub(crate) fn pick_entity(&mut self, suits: impl Fn(&Entity) -> bool) -> Option<(EntityId, Rc<Entity>)> {
        if self.rng.bool() || !self.world.alive(self.focus).is_some_and(|entity| suits(entity)) {
            let suitable: Vec<_> = self.world.living().filter(|(_, e)| suits(e)).map(|(id, _)| id).collect();
            self.focus = self.rng.choice(suitable)?;
        }
        Some((self.focus, self.world.entities[&self.focus].clone()))
    }

    pub(crate) fn spawn(&mut self) -> Option<()> {
        if self.world.living().count() >= self.plan.entities {
            self.despawn()?;
        }
        let called = self.rng.u8(..3) == 0;
        let kinds: Vec<_> =
            self.world.kinds.iter().filter(|kind| !called || kind.def.name == CALLED).collect();
        let kind = self.rng.choice(kinds)?.clone();
        let owner = self.pick_peer().filter(|_| self.rng.u8(..4) > 0);
        let (mut instance, mut given) = (Dynamic::new(&kind.def.name), Vec::new());
        for (field, def) in kind.def.fields.iter().enumerate() {
            if self.rng.u8(..3) > 0 {
                let value = self.generator().field(def);
                instance = instance.with(&def.name, value.clone());
                given.push((field, value));
            }
        }
        let id = match owner {
            Some(owner) => self.server.spawn_for(owner, instance).unwrap(),
            None => self.server.spawn(instance).unwrap(),
        };
        assert!(!self.world.spawned.contains(&id), "G3: {id} was given out twice");
        self.world.spawned.push(id);
        let map = owner.map_or(self.world.main_map, |owner| self.world.watchers[&owner].map);
        self.world.entities.insert(id, Rc::new(Entity::new(&kind, owner, map)));
        given.into_iter().for_each(|(field, value)| self.world.write(id, field, value));
        self.focus = id;
        Some(())
    }

    fn despawn(&mut self) -> Option<()> {
        let (id, _) = self.pick_entity(|_| true)?;
        self.remove(id);
        Some(())
    }

    pub(crate) fn remove(&mut self, id: EntityId) {
        self.server.despawn(id).unwrap();
        self.world.despawn(id);
    }

    pub(crate) fn set(&mut self, id: EntityId, field: usize, value: Value) {
        self.server.set(id, self.world.entities[&id].kind.ids[field], value.clone()).unwrap();
        self.world.write(id, field, value);
    }

    fn write(&mut self) -> Option<()> {
        let (id, _) = self.pick_entity(|_| true)?;
        self.write_any_field(id)
    }

    pub(crate) fn write_any_field(&mut self, id: EntityId) -> Option<()> {
        let entity = self.world.alive(id)?.clone();
        let field = self.rng.usize(..entity.cells.len());
        let value = self.generator().field(&entity.kind.def.fields[field]);
        self.set(id, field, value);
        self.last_written = Some((id, field));
        Some(())
    }

    fn write_back(&mut self) -> Option<()> {
        let (id, field) = self.last_written?;
        let value = self.world.alive(id)?.previous[field].exact.clone();
        self.set(id, field, value);
        reached("a value went A, B, A");
        Some(())
    }

    /// Changes one element, by the call for an element or by writing the whole collection.
    fn write_item(&mut self) -> Option<()> {
        let (id, entity) = self.pick_entity(|_| true)?;
        let fields = entity.kind.def.fields.iter().enumerate();
        let fields: Vec<_> =
            fields.filter(|(_, def)| matches!(def.ty, Type::List(_) | Type::Map(..))).collect();
        let (field, def) = self.rng.choice(fields)?;
        let (mut whole, removing) = (entity.cells[field].exact.clone(), self.rng.u8(..5) < 2);
        let (key, item) = match (&def.ty, &mut whole) {
            (Type::List(_), Value::List(list)) if removing => {
                let index = self.rng.choice(0..list.len())?;
                list.remove(index);
                (Key::Uint(index as u64), None)
            }
            (Type::List(ty), Value::List(list)) => {
                let (index, item) = (self.rng.usize(..=list.len()), self.generator().value(ty, &def.bounds));
                list.splice(index..list.len().min(index + 1), [item.clone()]);
                (Key::Uint(index as u64), Some(item))
            }
            (Type::Map(key, ty), Value::Map(map)) => {
                let key = self.generator().key(key);
                let item = (!removing).then(|| self.generator().value(ty, &def.bounds));
                map.remove(&key);
                map.extend(item.clone().map(|item| (key.clone(), item)));
                (key, item)
            }
            _ => unreachable!("the field is a collection"),
        };
        let field_id = entity.kind.ids[field];
        match item {
            _ if self.rng.u8(..4) == 0 => self.server.set(id, field_id, whole.clone()).unwrap(),
            Some(item) => self.server.set_item(id, field_id, key, item).unwrap(),
            None => self.server.remove_item(id, field_id, key).unwrap(),
        }
        self.world.write(id, field, whole);
        self.last_written = Some((id, field));
        Some(())
    }

    /// Changes a number in many entities at once, as a game's physics does.
    fn drift(&mut self) -> Option<()> {
        let moving: Vec<_> = self.world.living().take(8).map(|(id, entity)| (id, entity.kind.def)).collect();
        for (id, def) in moving {
            let field =
                def.fields.iter().position(|def| matches!(def.ty, Type::Vec3 | Type::I64 | Type::F32));
            if let Some(field) = field.filter(|_| self.rng.u8(..3) > 0) {
                let value = self.generator().field(&def.fields[field]);
                self.set(id, field, value);
            }
        }
        Some(())
    }

    /// Removes an entry, and then so many others that the server must forget the first removal.
    ///
    /// A small map would be sent whole in any case, so the first visit only gives it a large entry.
    fn churn_map(&mut self) -> Option<()> {
        let shelf = |entity: &Entity| entity.kind.def.fields.iter().position(|def| def.name == "shelf");
        let (id, entity) = self.world.living().find(|(_, entity)| shelf(entity).is_some())?;
        let field = shelf(entity)?;
        let (Value::Map(mut map), field_id) = (entity.cells[field].exact.clone(), entity.kind.ids[field])
        else {
            unreachable!("the field is a map");
        };
        if map.insert(Key::Uint(999), Value::String("x".repeat(700))).is_none() {
            self.set(id, field, Value::Map(map));
            return Some(());
        }
        self.server.remove_item(id, field_id, map.pop_first()?.0).unwrap();
        for key in 1000..1240u16 {
            self.server.set_item(id, field_id, key, "").unwrap();
            self.server.remove_item(id, field_id, key).unwrap();
        }
        self.world.write(id, field, Value::Map(map));
        reached("a map outgrew its tombstones");
        Some(())
    }

    pub(crate) fn call_on_all(&mut self, id: EntityId) -> Option<()> {
        self.call_as_server(&SCHEMA.rpcs()[SCHEMA.rpc("all_entity_reliable").unwrap().index()], Some(id))
    }

    /// Sends one tick's record late, and the next tick's by the stream alone. The client then holds a newer
    /// version than the late one, and no snapshot that it could acknowledge says so.
    fn overtake_by_stream(&mut self) -> Option<()> {
        let ((id, entity), seat) =
            (self.pick_entity(|entity| entity.kind.def.name == CALLED)?, self.pick_link()?);
        let field = entity.kind.def.fields.iter().position(|def| def.ty == Type::Vec3)?;
        let (link, step) = (self.seats[seat].link.clone(), self.plan.step);
        let usual = link.get(Direction::ToClient);
        self.seats[seat].heals_at = self.clock.now() + 12 * step;
        link.set_direction(Direction::ToServer, link.get(Direction::ToServer).partition());
        for (faults, calls) in [(usual.delay(10 * step), 0), (usual.partition(), 1)] {
            if self.world.alive(id).is_some() {
                let value = self.generator().field(&entity.kind.def.fields[field]);
                self.set(id, field, value);
                (0..calls).for_each(|_| _ = self.call_on_all(id));
            }
            link.set_direction(Direction::ToClient, faults);
            self.step(step);
        }
        link.set_direction(Direction::ToClient, usual);
        Some(())
    }

    /// A call takes an entity's last state, which may be big, down the stream in the tick of its despawn.
    fn despawn_with_a_call(&mut self) -> Option<()> {
        let (id, entity) = self.pick_entity(|entity| entity.kind.def.name == CALLED)?;
        let field = entity.kind.def.fields.iter().position(|def| def.ty == Type::String)?;
        let text = self.generator().text() + &"x".repeat(self.rng.choice([0, BIG])?);
        self.set(id, field, Value::String(text));
        self.call_on_all(id)?;
        self.remove(id);
        if let Some(parent) = entity.parent.filter(|_| self.rng.bool()) {
            self.remove(parent);
        }
        Some(())
    }

    fn change_interest(&mut self) -> Option<()> {
        use Interest::{Always, Distance, Manual, Owner, Team};

        let (id, entity) = self.pick_entity(|_| true)?;
        let interest =
            self.rng.choice([Always, Always, Owner, Team, Distance, Distance, Distance, Manual])?;
        if interest == Distance && entity.kind.spatial.is_none() {
            assert!(self.server.set_interest(id, interest).is_err(), "{id} has no position");
            return Some(());
        }
        self.server.set_interest(id, interest).unwrap();
        self.world.edit(id).interest = interest;
        Some(())
    }

    fn change_visibility(&mut self) -> Option<()> {
        let ((id, _), peer) = (self.pick_entity(|_| true)?, self.pick_peer()?);
        let (seen, by_hand) = (self.world.sees(peer, id), &mut self.world.edit(id).by_hand);
        let visibility = if by_hand.remove(&peer).is_some() && self.rng.bool() {
            Visibility::ByInterest
        } else {
            by_hand.insert(peer, !seen);
            if seen { Visibility::Hidden } else { Visibility::Shown }
        };
        self.server.set_visibility(id, peer, visibility).unwrap();
        if let Some(seen) = self.world.rule_between_ticks(peer, id) {
            assert_eq!(self.server.is_visible(id, peer), Ok(seen));
        }
        Some(())
    }

    fn use_stale_handle(&mut self) -> Option<()> {
        let id = *self.rng.choice(&self.world.spawned).filter(|id| self.world.alive(**id).is_none())?;
        assert_eq!(self.server.despawn(id), Err(Error::StaleEntity(id)), "G3");
        assert_eq!(self.server.set_owner(id, None), Err(Error::StaleEntity(id)), "G3");
        Some(())
    }
}
