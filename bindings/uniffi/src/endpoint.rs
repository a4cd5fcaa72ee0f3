//! What servers and clients share: the lock around each, and the methods that are the same on both.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

use lanewire::{CloseCode, Reason};

use crate::error::{ErrorCode, Result};

/// A server or a client that any thread may call, until it is shut down.
pub(crate) struct Slot<T>(Mutex<Option<T>>);

impl<T> Slot<T> {
    pub(crate) fn new(endpoint: T) -> Self {
        Self(Mutex::new(Some(endpoint)))
    }

    /// A panic becomes an error, and poisons the lock so that half-changed state is not used again.
    pub(crate) fn with<R>(&self, action: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let locked = || {
            let mut slot = self.0.lock().map_err(|_| ErrorCode::Panic.because("an earlier call panicked"))?;
            action(slot.as_mut().ok_or_else(|| ErrorCode::ShutDown.because("this has been shut down"))?)
        };
        catch_unwind(AssertUnwindSafe(locked)).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            Err(ErrorCode::Panic.because(format!("Lanewire panicked: {text}")))
        })
    }

    /// Drops the endpoint under the lock, so that no caller returns before its thread has ended.
    pub(crate) fn empty(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

pub(crate) fn reason(text: String, game_code: Option<u16>, otherwise: CloseCode) -> Reason {
    Reason::new(game_code.map_or(otherwise, CloseCode::game), text)
}

/// The Rust server and client have these methods under the same names, and no trait in common.
macro_rules! shared_methods {
    ($endpoint:ident, $event:ident) => {
        const _: () = {
            use std::collections::HashMap;
            use std::sync::Arc;
            use std::time::Duration;

            use lanewire::{CloseCode, EntityId, GroupId, PeerId};
            use $crate::endpoint::reason;
            use $crate::events::IncomingCall;
            use $crate::schema::{Schema, known};
            use $crate::stats::Usage;
            use $crate::value::{Named, Value};

            fn fields(end: &lanewire::$endpoint, entity: EntityId) -> Result<HashMap<String, Value>> {
                let fields = known(end.schema())?.entity_types()[end.type_of(entity)?.index()].fields.iter();
                fields.map(|field| Ok((field.name.clone(), end.get(entity, &field.name)?))).collect()
            }

            #[uniffi::export]
            impl $endpoint {
                /// The schema in use. A client with none of its own has the server's, once connected.
                pub fn schema(&self) -> Result<Arc<Schema>> {
                    self.0.with(|end| Ok(Arc::new(Schema(known(end.schema())?.clone()))))
                }

                /// The next event, or nothing once all that had arrived has been handled. Poll to the end
                /// in every tick or frame.
                pub fn poll(&self) -> Result<Option<$event>> {
                    self.0.with($event::next)
                }

                /// Every waiting event, in one call. The world is then as the last of them left it, so an
                /// entity that an earlier one names may be gone.
                pub fn drain(&self) -> Result<Vec<$event>> {
                    self.0.with(|end| std::iter::from_fn(|| $event::next(end).transpose()).collect())
                }

                /// Sends what is queued, without waiting for the next tick or frame.
                pub fn flush(&self) -> Result<()> {
                    self.0.with(|end| {
                        end.flush();
                        Ok(())
                    })
                }

                /// Blocks until something has arrived, which may give no event. Returns false if the time
                /// passed first. Calls from other threads wait meanwhile.
                pub fn wait(&self, timeout: Duration) -> Result<bool> {
                    self.0.with(|end| Ok(end.wait(timeout)))
                }

                /// Starts to close, with a text and perhaps a code of the game's own. Reliable data is
                /// delivered first. Keep polling to learn whether it all arrived.
                #[uniffi::method(default(game_code = None))]
                pub fn close_with(&self, text: String, game_code: Option<u16>) -> Result<()> {
                    self.0.with(|end| {
                        end.close_with(reason(text, game_code, CloseCode::CLOSED));
                        Ok(())
                    })
                }

                /// Closes, and returns once the thread has ended and the sockets are free, after `linger`
                /// at most. Later calls are refused, but for this one.
                pub fn shutdown(&self) {
                    self.0.empty();
                }

                /// Whether the entity is here.
                pub fn contains(&self, entity: u64) -> Result<bool> {
                    self.0.with(|end| Ok(end.contains(EntityId::from_bits(entity))))
                }

                /// The entities that are here: all of them, or those of one type.
                #[uniffi::method(default(entity_type = None))]
                pub fn entities(&self, entity_type: Option<String>) -> Result<Vec<u64>> {
                    self.0.with(|end| {
                        let wanted = match &entity_type {
                            Some(name) => Some(known(end.schema())?.entity_type(name)?),
                            None => None,
                        };
                        let chosen = |id: &EntityId| wanted.is_none() || end.type_of(*id).ok() == wanted;
                        Ok(end.entities().filter(chosen).map(EntityId::to_bits).collect())
                    })
                }

                /// The name of an entity's type.
                pub fn type_of(&self, entity: u64) -> Result<String> {
                    self.0.with(|end| {
                        let ty = end.type_of(EntityId::from_bits(entity))?;
                        Ok(known(end.schema())?.entity_types()[ty.index()].name.clone())
                    })
                }

                /// An entity's owner, if it has one.
                pub fn owner(&self, entity: u64) -> Result<Option<u64>> {
                    self.0.with(|end| Ok(end.owner(EntityId::from_bits(entity))?.map(PeerId::to_bits)))
                }

                /// The peer that may write an entity's client-written fields, if any may.
                pub fn authority(&self, entity: u64) -> Result<Option<u64>> {
                    self.0.with(|end| Ok(end.authority(EntityId::from_bits(entity))?.map(PeerId::to_bits)))
                }

                /// An entity's parent, if it has one.
                pub fn parent(&self, entity: u64) -> Result<Option<u64>> {
                    self.0.with(|end| Ok(end.parent(EntityId::from_bits(entity))?.map(EntityId::to_bits)))
                }

                /// Those of an entity's children that are here, in no particular order.
                pub fn children(&self, entity: u64) -> Result<Vec<u64>> {
                    let entity = EntityId::from_bits(entity);
                    self.0.with(|end| Ok(end.children(entity)?.map(EntityId::to_bits).collect()))
                }

                /// An entity's group, if it is in one.
                pub fn group(&self, entity: u64) -> Result<Option<u32>> {
                    self.0.with(|end| Ok(end.group(EntityId::from_bits(entity))?.map(|group| group.0)))
                }

                /// Those of a group's members that are here, in no particular order.
                pub fn group_members(&self, group: u32) -> Result<Vec<u64>> {
                    self.0.with(|end| Ok(end.group_members(GroupId(group)).map(EntityId::to_bits).collect()))
                }

                /// All of an entity's fields.
                pub fn read(&self, entity: u64) -> Result<HashMap<String, Value>> {
                    self.0.with(|end| fields(end, EntityId::from_bits(entity)))
                }

                /// All fields of all entities of one type, in one call.
                pub fn read_all(&self, entity_type: &str) -> Result<HashMap<u64, HashMap<String, Value>>> {
                    self.0.with(|end| {
                        let wanted = known(end.schema())?.entity_type(entity_type)?;
                        let chosen = end.entities().filter(|id| end.type_of(*id) == Ok(wanted));
                        chosen.map(|id| Ok((id.to_bits(), fields(end, id)?))).collect()
                    })
                }

                /// One field.
                pub fn get(&self, entity: u64, name: &str) -> Result<Value> {
                    self.0.with(|end| Ok(end.get(EntityId::from_bits(entity), name)?))
                }

                /// Writes one field. A client needs the entity's authority, and writes only client-written fields.
                pub fn set(&self, entity: u64, name: &str, value: Value) -> Result<()> {
                    self.0.with(|end| Ok(end.set(EntityId::from_bits(entity), name, value)?))
                }

                /// Writes these fields and leaves the others: all of them, or none if one is refused.
                pub fn write(&self, entity: u64, fields: HashMap<String, Value>) -> Result<()> {
                    let named = Named(self.type_of(entity)?, fields);
                    self.0.with(|end| Ok(end.write(EntityId::from_bits(entity), named)?))
                }

                /// The number of elements in a list or a map.
                pub fn item_count(&self, entity: u64, name: &str) -> Result<u64> {
                    self.0.with(|end| Ok(end.item_count(EntityId::from_bits(entity), name)? as u64))
                }

                /// The element of a list at an index, or of a map at a key, if there is one.
                pub fn item(&self, entity: u64, name: &str, key: Value) -> Result<Option<Value>> {
                    self.0.with(|end| Ok(end.item(EntityId::from_bits(entity), name, key)?))
                }

                /// The records of one entity type.
                pub fn type_usage(&self, entity_type: &str) -> Result<Usage> {
                    self.0.with(|end| Ok(end.type_usage(entity_type)?.into()))
                }

                /// The values of one field. Their bytes are also in its type's.
                pub fn field_usage(&self, entity_type: &str, name: &str) -> Result<Usage> {
                    self.0.with(|end| Ok(end.field_usage(entity_type, name)?.into()))
                }

                /// The calls of one RPC, with the bytes of calls and replies in both directions.
                pub fn rpc_usage(&self, rpc: &str) -> Result<Usage> {
                    self.0.with(|end| Ok(end.rpc_usage(rpc)?.into()))
                }

                /// Answers a request, now or later.
                pub fn reply(&self, call: IncomingCall, result: Value) -> Result<()> {
                    self.0.with(|end| {
                        let call = call.to_answer(known(end.schema())?)?;
                        Ok(end.reply(&call, result)?)
                    })
                }

                /// Ends a request with a failure and this text.
                pub fn reply_error(&self, call: IncomingCall, text: &str) -> Result<()> {
                    self.0.with(|end| {
                        let call = call.to_answer(known(end.schema())?)?;
                        Ok(end.reply_error(&call, text)?)
                    })
                }
            }
        };
    };
}

pub(crate) use shared_methods;
