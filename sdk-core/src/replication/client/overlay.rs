//! The client's own writes. The server does not send them back, so they are read in place of the replica until
//! it overrules them. They are repeated until it answers.

use std::collections::VecDeque;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::replica::{Replica, Replicated};
use crate::error::Error;
use crate::ids::{EntityId, Tick};
use crate::lanes::{Channel, Outbound};
use crate::link::MIN_DATAGRAM;
use crate::replication::record::{SLOT_ORDER, put_mask, type_bits};
use crate::replication::retry::retry_interval;
use crate::replication::written::{KEPT_BY_CLIENT, Versions, WriteBudget};
use crate::schema::{Delivery, Encoder, FieldSet, Numeric, Packed, Schema, Storage, Value, put_plain};
use crate::wire::{BitSink, BitWriter, Malformed, Reader, Varints, tag};

/// The bytes of entities in one frame. An entity with more goes alone on the ordered stream.
const DATAGRAM_WRITE: usize = MIN_DATAGRAM - 64;

/// How far writes may run ahead of the server's rate for them.
const LEAD: Duration = Duration::from_millis(100);

/// The same for those that go before a call, which cannot wait their turn. The server allows twice this.
const LEAD_OF_CALLS: Duration = Duration::from_millis(500);

#[derive(Debug)]
struct Write {
    field: usize,
    value: Value,
    size: usize,
    /// No frame before this one had it. `None` once the server has answered.
    from_seq: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default)]
enum Sending {
    /// All is answered, and the entity takes no turns.
    #[default]
    Idle,
    /// Something has been written since the last frame.
    Due,
    Sent {
        at: Duration,
        repeats: u32,
    },
    /// Too large for a datagram. It takes no turn until the server answers the frame on the stream.
    Streamed,
}

#[derive(Debug, Default)]
struct Writes {
    /// In order of field.
    writes: Vec<Write>,
    sending: Sending,
    sent: Versions,
    /// The newest of those that the server has.
    base: u64,
    /// The last frame that went on the ordered stream, or 0 if the server did not take it.
    streamed: u64,
}

/// The buffers that a frame is built in.
#[derive(Debug, Default)]
struct Draft {
    bits: BitWriter,
    count: u64,
    /// The version of the entity that was added last.
    version: Vec<u64>,
    bytes: Vec<u8>,
}

impl Writes {
    fn unanswered(&self) -> impl Iterator<Item = &Write> {
        self.writes.iter().filter(|write| write.from_seq.is_some())
    }

    /// Goes idle if nothing is unanswered, and returns whether it still takes turns.
    fn keeps_turn(&mut self) -> bool {
        let busy = self.unanswered().next().is_some();
        if !busy {
            self.sending = Sending::Idle;
        }
        busy
    }

    /// At least the bytes that [`encode`](Self::encode) takes.
    fn size(&self) -> usize {
        self.unanswered().fold(64, |size, write| size + write.size + 8)
    }

    fn encode(
        &mut self,
        (seq, delivery): (u64, Delivery),
        entity: &Replicated,
        schema: &Schema,
        draft: &mut Draft,
    ) {
        let Draft { bits: out, version, bytes, .. } = draft;
        let (def, layout) = (schema.def(entity.ty), schema.layout(entity.ty));
        // One that goes on the stream may arrive after the server has forgotten any base.
        let usable = delivery != Delivery::Reliable && seq - self.base <= u32::MAX.into();
        let base = self.sent.get(self.base).filter(|_| usable);
        out.put_golomb(entity.id.slot(), SLOT_ORDER);
        out.put(entity.ty.0.into(), type_bits(schema.entity_types().len()));
        out.put_golomb(base.map_or(0, |_| (seq - self.base) as u32), 0);
        version.clear();
        version.extend_from_slice(base.unwrap_or_default());
        version.resize(1 + layout.words(), 0);
        Numeric::U64.put_delta(out, &[entity.tick().0], version);
        version[0] = entity.tick().0;

        let mut fields = FieldSet::new(entity.ty);
        self.unanswered().for_each(|write| fields.insert(write.field));
        put_mask(out, &fields, def.fields.len());
        for Write { field, value, .. } in self.unanswered() {
            if let Storage::Words { numeric, offset } = layout.fields[*field] {
                let (new, words) = (numeric.wire(value), &mut version[1 + offset..][..numeric.count]);
                match base {
                    Some(_) => numeric.put_delta(out, &new, words),
                    None => numeric.put_alone(out, &new),
                }
                words.copy_from_slice(&new[..numeric.count]);
            } else {
                bytes.clear();
                put_plain(bytes, &def.fields[*field], value);
                Packed(out).count(bytes.len());
                out.put_bytes(bytes);
            }
        }
        self.sent.insert(seq, version, KEPT_BY_CLIENT);
        draft.count += 1;
    }
}

#[derive(Debug)]
pub(crate) struct Overlay {
    entities: FxHashMap<EntityId, Writes>,
    /// Those that are not idle. The one whose turn is next is first.
    turns: VecDeque<EntityId>,
    next_seq: u64,
    budget: WriteBudget,
    /// As of the last transmission, since making a call does not read the clock.
    now: Duration,
    /// When the rate last allowed a turn.
    within_rate_at: Duration,
    draft: Draft,
}

impl Overlay {
    pub(crate) fn new(bytes_per_second: u64) -> Self {
        Self {
            entities: FxHashMap::default(),
            turns: VecDeque::new(),
            next_seq: 1,
            budget: WriteBudget::new(bytes_per_second),
            now: Duration::ZERO,
            within_rate_at: Duration::ZERO,
            draft: Draft::default(),
        }
    }

    pub(crate) fn get(&self, id: EntityId, field: usize) -> Option<&Value> {
        self.entities.get(&id)?.writes.iter().find(|write| write.field == field).map(|write| &write.value)
    }

    /// Writes checked values, all or none, to an entity whose authority this client has.
    pub(crate) fn write(
        &mut self,
        replica: &Replica,
        id: EntityId,
        values: &mut Vec<(usize, Value)>,
        limit: usize,
    ) -> Result<(), Error> {
        let entity = replica.get(id).ok_or(Error::StaleEntity(id))?;
        let (fields, bytes) = (&replica.schema.def(entity.ty).fields, &mut self.draft.bytes);
        let mut measure = |(field, value): &(usize, Value)| {
            bytes.clear();
            put_plain(bytes, &fields[*field], value);
            bytes.len()
        };
        let entry = self.entities.entry(id).or_default();
        let kept = entry.unanswered().filter(|write| values.iter().all(|(field, _)| *field != write.field));
        let total = kept.map(|write| write.size).chain(values.iter().map(&mut measure)).sum();
        Error::check_limit("max_client_message_bytes", limit, total)?;
        for staged in values.drain(..) {
            let (size, (field, value)) = (measure(&staged), staged);
            entry.writes.retain(|write| write.field != field);
            let place = entry.writes.partition_point(|write| write.field < field);
            entry.writes.insert(place, Write { field, value, size, from_seq: Some(self.next_seq) });
            if let Sending::Idle = entry.sending {
                self.turns.push_back(id);
            }
            if !matches!(entry.sending, Sending::Streamed) {
                entry.sending = Sending::Due;
            }
        }
        Ok(())
    }

    /// Queues the unanswered writes that are new or overdue. When the server's rate or the link's `budget` will not
    /// carry them all, the entities take turns, and each goes with its newest values.
    pub(crate) fn transmit(
        &mut self,
        (now, rtt, tick): (Duration, Duration, Tick),
        budget: usize,
        replica: &Replica,
        own: &mut Channel,
    ) {
        self.now = now;
        if self.budget.allows(now, LEAD) {
            self.within_rate_at = now;
        }
        for _ in 0..self.turns.len() {
            let Some((id, entry)) = self.turns.front().and_then(|id| Some((*id, self.entities.get(id)?)))
            else {
                break;
            };
            let repeats = match entry.sending {
                Sending::Due => Some(0),
                Sending::Sent { at, repeats } if now.saturating_sub(at) >= retry_interval(rtt, repeats) => {
                    Some(repeats.saturating_add(1))
                }
                _ => None,
            };
            let size = entry.size();
            if repeats.is_some() && self.draft.bits.len() / 8 + size > DATAGRAM_WRITE {
                self.send(tick, Delivery::Unreliable, own);
            }
            if own.unreliable_backlog() > budget || !self.budget.allows(now, LEAD) {
                break;
            }
            self.turns.rotate_left(1);
            let (Some(repeats), Some(entity), Some(entry)) =
                (repeats, replica.get(id), self.entities.get_mut(&id))
            else {
                continue;
            };
            if size <= DATAGRAM_WRITE {
                entry.encode((self.next_seq, Delivery::Unreliable), entity, &replica.schema, &mut self.draft);
                entry.sending = Sending::Sent { at: now, repeats };
            } else if own.has_room(size) {
                self.stream(entity, &replica.schema, tick, own);
            }
        }
        self.send(tick, Delivery::Unreliable, own);
    }

    /// At least the bytes of an entity's unanswered writes, or 0 if they are on the ordered stream already.
    pub(crate) fn unstreamed(&self, id: EntityId) -> usize {
        let lacks = |entry: &&Writes| entry.writes.iter().any(|write| write.from_seq > Some(entry.streamed));
        self.entities.get(&id).filter(lacks).map_or(0, Writes::size)
    }

    /// Puts them there, so that the server has them before the call that follows. A client that is far over its rate,
    /// or whose calls have long left no entity a turn, leaves them to their turn.
    pub(crate) fn precede_call(&mut self, id: EntityId, replica: &Replica, tick: Tick, own: &mut Channel) {
        let allowed = self.budget.allows(self.now, LEAD_OF_CALLS)
            && self.now.saturating_sub(self.within_rate_at) <= LEAD_OF_CALLS;
        if let Some(entity) = replica.get(id).filter(|_| allowed && self.unstreamed(id) > 0) {
            self.stream(entity, &replica.schema, tick, own);
        }
    }

    /// Queues a frame of one entity on the ordered stream. No other frame may be half built.
    fn stream(&mut self, entity: &Replicated, schema: &Schema, tick: Tick, own: &mut Channel) {
        let Some(entry) = self.entities.get_mut(&entity.id) else { return };
        entry.encode((self.next_seq, Delivery::Reliable), entity, schema, &mut self.draft);
        entry.streamed = self.next_seq;
        entry.sending = match entry.size() {
            ..=DATAGRAM_WRITE => Sending::Sent { at: self.now, repeats: 0 },
            _ => Sending::Streamed,
        };
        self.send(tick, Delivery::Reliable, own);
    }

    /// Queues the frame that is being built, unless it is empty.
    fn send(&mut self, tick: Tick, delivery: Delivery, own: &mut Channel) {
        let Draft { bits, count, bytes, .. } = &mut self.draft;
        if *count > 0 {
            let head = Varints::of([self.next_seq, tick.0, std::mem::take(count)]);
            bytes.clear();
            bits.copy_to(bytes);
            bits.clear();
            own.push_frame(delivery, tag::WRITE, &head, &mut Outbound::new(bytes));
            self.budget.spend(self.now, head.len() + bytes.len());
            self.next_seq += 1;
        }
    }

    /// Takes a `WRITTEN` frame.
    pub(crate) fn answered(&mut self, body: &[u8]) -> Result<(), Malformed> {
        let mut input = Reader::new(body);
        let (seq, taken) = (input.varint()?, input.varint()? != 0);
        self.turns.retain(|id| {
            let Some(entry) = self.entities.get_mut(id) else { return false };
            if entry.streamed == seq {
                if let Sending::Streamed = entry.sending {
                    entry.sending = Sending::Due;
                }
                entry.streamed = if taken { seq } else { 0 };
            }
            if taken && entry.sent.get(seq).is_some() {
                // A frame has every unanswered write of its entities.
                entry
                    .writes
                    .iter_mut()
                    .for_each(|write| write.from_seq = write.from_seq.filter(|from| *from > seq));
                entry.base = seq;
                entry.sent.forget_before(seq);
            }
            entry.keeps_turn()
        });
        Ok(())
    }

    pub(crate) fn forget(&mut self, id: EntityId) {
        if self.entities.remove(&id).is_some_and(|entry| !matches!(entry.sending, Sending::Idle)) {
            self.turns.retain(|other| *other != id);
        }
    }

    /// Drops the writes to `fields`, or with `None` to all, and adds those that there were to `dropped`.
    pub(crate) fn overrule(&mut self, id: EntityId, fields: Option<&FieldSet>, dropped: &mut FieldSet) {
        let Some(entry) = self.entities.get_mut(&id).filter(|_| !fields.is_some_and(FieldSet::is_empty))
        else {
            return;
        };
        entry.writes.retain(|write| {
            let keep = fields.is_some_and(|fields| !fields.has(write.field));
            if !keep {
                dropped.insert(write.field);
            }
            keep
        });
        // After a handover the server has none of the versions. The frames of the rest must be answered anew.
        entry.sent.clear();
        if fields.is_none() {
            self.forget(id);
        } else if !matches!(entry.sending, Sending::Idle) && !entry.keeps_turn() {
            self.turns.retain(|other| *other != id);
        }
    }

    /// Takes the fields that are read from here out of `fields`.
    #[inline]
    pub(crate) fn mask(&self, id: EntityId, fields: &mut FieldSet) {
        self.entities
            .get(&id)
            .into_iter()
            .flat_map(|entry| &entry.writes)
            .for_each(|write| fields.remove(write.field));
    }
}
