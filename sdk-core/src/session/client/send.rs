//! The messages, calls and replies that a client sends, converted to the server's schema.

use super::ClientSession;
use super::game::Game;
use crate::error::Error;
use crate::ids::{EntityId, PeerId, Tick};
use crate::lanes::{Draft, Outbound};
use crate::rpc::frames::{self, CallHead};
use crate::rpc::{Args, Call, CallId, collect_args};
use crate::schema::typed::{Instance, IntoValue};
use crate::schema::{
    Caller, Delivery, Field, LaneId, Lookup, Recipient, RpcDef, RpcId, Value, convert, convert_fields,
};
use crate::wire::{put_varint, tag};

impl ClientSession {
    /// Queues a message for the server. It leaves with the next flush, or the next round of polling.
    ///
    /// A full reliable queue refuses it with [`Error::WouldBlock`].
    pub fn send(&mut self, lane: impl Lookup<LaneId>, data: impl AsRef<[u8]>) -> Result<(), Error> {
        let (Game { binding, connection, codec, sizes, .. }, data) = (self.playing()?, data.as_ref());
        let local = binding.local.lane(lane)?.index();
        let def = &binding.local.lanes()[local];
        let remote = binding.lanes.remote(local).ok_or_else(|| Error::not_on_server("lane", &def.name))?;
        #[cfg(feature = "bridge")]
        if binding.local.bridge_lanes().is_some_and(|lanes| lanes.contains(&local)) {
            return Err(Error::bridge_lane(&def.name));
        }
        sizes.check_from_client(def.delivery, data.len())?;
        let channel = connection.lane(remote.into());
        channel.require_room(data.len())?;
        channel.push_draft(&mut Draft::new(data, codec));
        Ok(())
    }

    /// Calls a global RPC on the server. If it has a result, a `Reply` event with this id follows.
    pub fn call(&mut self, call: impl Instance<RpcDef>) -> Result<CallId, Error> {
        let game = self.playing()?;
        game.call(None, collect_args(&game.binding.local, call)?)
    }

    /// Calls an RPC on an entity, which this client must own unless the RPC allows any caller.
    ///
    /// Before a reliable call, the server gets this client's earlier writes to the entities that the call names.
    pub fn call_on(&mut self, entity: EntityId, call: impl Instance<RpcDef>) -> Result<CallId, Error> {
        let game = self.playing()?;
        game.call(Some(entity), collect_args(&game.binding.local, call)?)
    }

    /// Answers one of the server's requests.
    pub fn reply(&mut self, call: &Call, result: impl IntoValue) -> Result<(), Error> {
        let (game, (request, ours)) = (self.playing()?, call.awaited()?);
        let (rpc, _, theirs) = game.rpc_pair(game.binding.local.rpc(call.name())?)?;
        let returns =
            theirs.returns.as_ref().ok_or_else(|| Error::not_allowed(call.name(), "has no result"))?;
        let result = ours.accept(result).and_then(|value| for_server(value, ours, returns));
        let result = result.map_err(|error| error.within(call.name()))?;
        game.body.clear();
        let returns = game.binding.remote.rpcs()[rpc.index()].returns.iter();
        returns.for_each(|returns| frames::put_result(&mut game.body, returns, &result));
        game.send_reply(rpc, request)
    }

    /// Ends one of the server's requests with an error and up to 1,000 bytes of `text`.
    pub fn reply_error(&mut self, call: &Call, text: &str) -> Result<(), Error> {
        let (game, (request, _)) = (self.playing()?, call.awaited()?);
        let rpc = game.rpc_pair(game.binding.local.rpc(call.name())?)?.0;
        game.body.clear();
        frames::put_failure(&mut game.body, text);
        game.send_reply(rpc, request)
    }
}

/// Converts a value of one of the client's fields, and checks it against the server's bounds.
pub(super) fn for_server(
    mut value: Value,
    ours: &Field,
    theirs: &Field,
) -> Result<Value, crate::schema::ValueError> {
    let mut lost = None;
    convert(&mut value, &ours.ty, &theirs.ty, &mut lost);
    lost.map_or_else(|| theirs.accept(value), |error| Err(error.within(&ours.name)))
}

impl Game {
    /// The server's id for one of the client's RPCs, and the two definitions.
    pub(super) fn rpc_pair(&self, local: RpcId) -> Result<(RpcId, &RpcDef, &RpcDef), Error> {
        let ours = &self.binding.local.rpcs()[local.index()];
        let remote =
            self.binding.rpcs.remote(local.index()).ok_or_else(|| Error::not_on_server("RPC", &ours.name))?;
        Ok((RpcId(remote), ours, &self.binding.remote.rpcs()[usize::from(remote)]))
    }

    fn call(&mut self, entity: Option<EntityId>, (local, mut args): (RpcId, Args)) -> Result<CallId, Error> {
        let (rpc, ours, theirs) = self.rpc_pair(local)?;
        if theirs.to != Recipient::Server {
            return Err(Error::not_allowed(&ours.name, "is for the server to call"));
        }
        let target = entity.map(|entity| self.find_living(entity)).transpose()?.map(|(target, _)| target);
        theirs.check_target(target.map(|target| (target.id, self.binding.remote.def(target.ty))))?;
        if let Some(target) =
            target.filter(|target| theirs.caller == Caller::Owner && target.relations.owner != self.peer)
        {
            return Err(Error::NotOwner(target.id));
        }
        let mut lost = None;
        let converted = convert_fields(&mut args, &ours.args, &theirs.args, &mut lost).zip(&theirs.args);
        let args: Result<Args, _> = converted.map(|(value, field)| field.accept(value)).collect();
        let args = lost.map_or(args, Err).map_err(|error| error.within(&ours.name))?;

        let (ours, theirs) =
            (&self.binding.local.rpcs()[local.index()], &self.binding.remote.rpcs()[rpc.index()]);
        let (delivery, view, own) =
            (theirs.delivery, self.timing.clock.as_ref().map_or(0, |_| self.view()), self.connection.own());
        self.body.clear();
        frames::put_args(&mut self.body, theirs, &args);
        self.sizes.check_from_client(delivery, self.body.len())?;
        put_varint(&mut self.body, view);
        let each_named = |found: &mut dyn FnMut(EntityId)| {
            entity.into_iter().for_each(&mut *found);
            args.iter().for_each(|arg| arg.visit_entities(found));
        };
        let mut writes = 0usize;
        if delivery == Delivery::Reliable {
            each_named(&mut |named| writes = writes.saturating_add(self.overlay.unstreamed(named)));
            own.require_room(self.body.len().saturating_add(writes))?;
        }
        let id = self.requests.begin(local, ours, PeerId::NONE)?;
        if writes > 0 {
            each_named(&mut |named| self.overlay.precede_call(named, &self.replica, self.receiver.tick, own));
        }
        let head =
            CallHead { rpc, tick: self.receiver.moved, entity, request: ours.returns.as_ref().map(|_| id) };
        let head = head.encode(&[]);
        self.replica.tally.count_call(rpc, head.len() + self.body.len());
        own.push_frame(delivery, tag::CALL, &head, &mut Outbound::new(&self.body));
        Ok(id)
    }

    fn send_reply(&mut self, rpc: RpcId, request: CallId) -> Result<(), Error> {
        self.sizes.check_from_client(Delivery::Reliable, self.body.len())?;
        let (own, head) = (self.connection.own(), frames::reply_head(request, Tick(0)));
        own.require_room(self.body.len())?;
        self.replica.tally.count_reply(rpc, head.len() + self.body.len());
        own.push_frame(Delivery::Reliable, tag::REPLY, &head, &mut Outbound::new(&self.body));
        Ok(())
    }
}
