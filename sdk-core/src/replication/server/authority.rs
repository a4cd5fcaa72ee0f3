//! Who owns each entity, who may write it, and what the server has overruled of that peer's writes.
//!
//! A write is stamped with the tick that the client had seen of its entity. It counts only if the client had by
//! then seen the entity's last handover and the server's last write to the field.

use super::entity::Entity;
use super::world::World;
use crate::error::Error;
use crate::ids::{EntityId, PeerId, Tick};
use crate::replication::Relations;
use crate::replication::written::Versions;
use crate::schema::{FieldId, OwnerLeaves, Value};

/// Who makes a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Author {
    Server,
    Client,
}

/// The state of one peer's writes to one entity.
#[derive(Debug, Default)]
pub(super) struct Pen {
    /// The last handover.
    pub(super) since: Tick,
    /// For each field, the last handover or write by the server.
    pub(super) overruled: Vec<Tick>,
    pub(super) received: Versions,
    /// The number of the newest frame that was applied.
    pub(super) newest: u64,
    /// The fields that the peer wrote in `written_at`, as they were before.
    previous: Vec<(usize, Value)>,
    written_at: Tick,
}

impl Entity {
    /// `None` unless a peer has the entity's authority and its type has a field for that peer to write.
    pub(super) fn pen(&self) -> Option<&Pen> {
        self.pen.as_deref().filter(|_| self.relations.authority != PeerId::NONE)
    }

    pub(super) fn is_written_by(&self, peer: PeerId) -> bool {
        self.relations.authority == peer && self.pen().is_some()
    }

    /// Voids the writes to a field that are on their way, and has the writer told.
    #[inline]
    pub(super) fn overrule(&mut self, field: usize, tick: Tick) {
        if let Some(overruled) = self.pen.as_mut().and_then(|pen| pen.overruled.get_mut(field)) {
            *overruled = tick;
        }
    }
}

impl World {
    pub(crate) fn owned_by(&self, peer: PeerId) -> impl Iterator<Item = EntityId> {
        self.owned.get(&peer).into_iter().flatten().copied()
    }

    /// Takes an entity off its peers' lists.
    pub(super) fn unlist(&mut self, id: EntityId) {
        let Relations { owner, authority, .. } = self.slots[id.slot() as usize].relations;
        for list in [self.owned.get_mut(&owner), self.lent.get_mut(&authority)].into_iter().flatten() {
            list.remove(&id);
        }
    }

    fn assign(&mut self, id: EntityId, owner: PeerId, authority: PeerId) {
        self.unlist(id);
        if owner != PeerId::NONE {
            self.owned.entry(owner).or_default().insert(id);
        }
        if authority != PeerId::NONE && authority != owner {
            self.lent.entry(authority).or_default().insert(id);
        }
        let relations = &mut self.change_relations(id).relations;
        relations.owner = owner;
        if std::mem::replace(&mut relations.authority, authority) != authority {
            self.void_writes(id);
        }
    }

    /// The authority goes to the new owner, unless it is lent.
    pub(crate) fn set_owner(&mut self, id: EntityId, owner: PeerId) -> Result<(), Error> {
        let Relations { owner: former, authority, .. } = self.get(id)?.relations;
        if former != owner {
            let lent = authority != former && authority != PeerId::NONE;
            self.assign(id, owner, if lent { authority } else { owner });
            self.inherit_team(id);
        }
        Ok(())
    }

    pub(crate) fn set_authority(&mut self, id: EntityId, authority: PeerId) -> Result<(), Error> {
        let Relations { owner, authority: former, .. } = self.get(id)?.relations;
        if former != authority {
            self.assign(id, owner, authority);
        }
        Ok(())
    }

    /// Voids every write to an entity that is on its way.
    pub(super) fn void_writes(&mut self, id: EntityId) {
        let entity = &mut self.slots[id.slot() as usize];
        let layout = self.schema.layout(entity.ty);
        if !layout.client_written {
            return entity.pen = None;
        }
        let pen = entity.pen.get_or_insert_default();
        (pen.since, pen.newest) = (self.tick, 0);
        pen.overruled.clear();
        pen.overruled.resize(layout.fields.len(), self.tick);
        pen.received.clear();
    }

    /// Voids every write of a peer's, whose client will number them from the start.
    pub(crate) fn void_writes_of(&mut self, peer: PeerId) {
        let listed = [&self.owned, &self.lent].into_iter().filter_map(|lists| lists.get(&peer)).flatten();
        for id in listed.copied().collect::<Vec<_>>() {
            if self.slots[id.slot() as usize].is_written_by(peer) {
                self.void_writes(id);
            }
        }
    }

    /// Takes back what was lent to a peer that has left, and despawns or keeps its own as their types declare.
    pub(crate) fn release_peer(&mut self, peer: PeerId) {
        const LISTED: &str = "only living entities are listed under a peer";
        self.peer_teams.remove(&peer);
        self.maps.forget_peer(peer);
        for id in self.lent.remove(&peer).unwrap_or_default() {
            self.set_authority(id, PeerId::NONE).expect(LISTED);
        }
        for id in self.owned.remove(&peer).unwrap_or_default() {
            // It may just have gone with its parent.
            let Ok(entity) = self.get(id) else { continue };
            let done = match self.schema.def(entity.ty).owner_leaves {
                OwnerLeaves::Despawn => self.despawn(id),
                OwnerLeaves::Keep => self.set_owner(id, PeerId::NONE),
            };
            done.expect(LISTED);
        }
    }

    /// Keeps the values that the [staged](Self::staged) fields, which a client wrote, had when the tick began.
    pub(super) fn keep_previous(&mut self, id: EntityId) {
        let entity = &mut self.slots[id.slot() as usize];
        let Some(mut pen) = entity.pen.take() else { return };
        if std::mem::replace(&mut pen.written_at, self.tick) != self.tick {
            pen.previous.clear();
        }
        for (field, _) in &self.staged {
            if pen.previous.iter().all(|(kept, _)| kept != field) {
                pen.previous.push((*field, entity.read(self.schema.layout(entity.ty).fields[*field])));
            }
        }
        entity.pen = Some(pen);
    }

    fn written_this_tick<'a>(&self, entity: &'a Entity) -> &'a [(usize, Value)] {
        entity.pen.as_ref().filter(|pen| pen.written_at == self.tick).map_or(&[], |pen| &pen.previous)
    }

    /// A field as it was before clients wrote it in this tick.
    pub(crate) fn previous(&self, entity: &Entity, field: FieldId) -> Value {
        let kept = self.written_this_tick(entity).iter().find(|(kept, _)| *kept == field.index());
        kept.map_or_else(|| entity.read(self.storage(field)), |(_, value)| value.clone())
    }

    /// Restores the fields that clients wrote in this tick.
    pub(crate) fn reject_writes(&mut self, id: EntityId) -> Result<(), Error> {
        let mut staged = std::mem::take(&mut self.staged);
        staged.clear();
        staged.extend(self.get(id).map_or(&[][..], |entity| self.written_this_tick(entity)).iter().cloned());
        self.staged = staged;
        self.write_staged(id, Author::Server).map(drop)
    }
}
