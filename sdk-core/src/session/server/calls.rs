//! The calls and replies that the server makes, and the checks on those that it receives.

use super::dispatch::{Addressee, Content};
use super::{ServerEvent, ServerSession};
use crate::error::Error;
use crate::ids::{EntityId, PeerId};
use crate::lanes::Outbound;
use crate::link::{CloseCode, Reason};
use crate::rpc::frames::{self, CallHead};
use crate::rpc::{Call, CallError, CallId, collect_args};
use crate::schema::typed::{Instance, IntoValue};
use crate::schema::{Caller, Delivery, Recipient, RpcDef, Value};
use crate::wire::{Malformed, Reader, tag};

impl ServerSession {
    /// Calls a global RPC on every peer.
    ///
    /// Like every call, it leaves at the end of the tick, and a reliable one runs on each client after the
    /// state of that tick has arrived for the visible entities that it names. A peer whose queue is full
    /// is closed as a slow consumer.
    pub fn call(&mut self, call: impl Instance<RpcDef>) -> Result<CallId, Error> {
        self.make_call(None, None, call)
    }

    /// Calls an RPC on an entity: on its owner or on all who see it at the end of the tick, as the RPC
    /// declares. A peer that is loading a map sees nothing.
    pub fn call_on(&mut self, entity: EntityId, call: impl Instance<RpcDef>) -> Result<CallId, Error> {
        self.make_call(None, Some(entity), call)
    }

    /// Calls a global RPC on one peer. A full queue refuses it with [`Error::WouldBlock`].
    pub fn call_peer(&mut self, peer: PeerId, call: impl Instance<RpcDef>) -> Result<CallId, Error> {
        self.make_call(Some(peer), None, call)
    }

    /// Calls an RPC on an entity, on one peer. It is dropped if the peer does not see the entity.
    pub fn call_peer_on(
        &mut self,
        peer: PeerId,
        entity: EntityId,
        call: impl Instance<RpcDef>,
    ) -> Result<CallId, Error> {
        self.make_call(Some(peer), Some(entity), call)
    }

    fn make_call(
        &mut self,
        peer: Option<PeerId>,
        entity: Option<EntityId>,
        call: impl Instance<RpcDef>,
    ) -> Result<CallId, Error> {
        let schema = self.schema().clone();
        let (rpc, args) = collect_args(&schema, call)?;
        let def = &schema.rpcs()[rpc.index()];
        let target = entity.map(|entity| self.world.get(entity)).transpose()?;
        def.check_target(target.map(|target| (target.id, schema.def(target.ty))))?;
        let (to, single) = match (def.to, peer) {
            (Recipient::Server, _) => return Err(Error::not_allowed(&def.name, "is for clients to call")),
            (Recipient::Peer, Some(peer)) => (Addressee::Peer(peer), Some(peer)),
            (Recipient::Peer, None) => {
                return Err(Error::not_allowed(&def.name, "needs a peer to be called on"));
            }
            (_, Some(_)) => return Err(Error::not_allowed(&def.name, "is not declared for one chosen peer")),
            (Recipient::Owner, None) => match target.and_then(|target| target.owner().some()) {
                Some(owner) => (Addressee::Owner, self.member(owner).ok().map(|_| owner)),
                None => {
                    return Err(Error::not_allowed(&def.name, "goes to the owner, and this entity has none"));
                }
            },
            (Recipient::All, None) => (Addressee::All, None),
        };
        self.calls.draft(entity, &args, |out| frames::put_args(out, def, &args));
        self.check_draft(single, def.delivery)?;
        let id = self.requests.begin(rpc, def, single.unwrap_or(PeerId::NONE))?;
        let request = def.returns.as_ref().map(|_| id);
        let head = CallHead { rpc, tick: self.world.tick(), entity, request };
        self.commit_draft(single, to, Content::Call(head, def.delivery));
        Ok(id)
    }

    /// Answers a request. Entities that the result names arrive before it, as they do for a call.
    ///
    /// Nothing that the caller does makes this fail. If it has left, the answer is dropped, and if its
    /// queue is full, it is closed as a slow consumer.
    pub fn reply(&mut self, call: &Call, result: impl IntoValue) -> Result<(), Error> {
        let (request, returns) = call.awaited()?;
        let result = returns.accept(result).map_err(|error| error.within(call.name()))?;
        self.calls
            .draft(None, std::slice::from_ref(&result), |out| frames::put_result(out, returns, &result));
        self.send_reply(call, request)
    }

    /// Ends a request with [`CallError::Failed`] and up to 1,000 bytes of `text`.
    pub fn reply_error(&mut self, call: &Call, text: &str) -> Result<(), Error> {
        let (request, _) = call.awaited()?;
        self.calls.draft(None, &[], |out| frames::put_failure(out, text));
        self.send_reply(call, request)
    }

    fn send_reply(&mut self, call: &Call, request: CallId) -> Result<(), Error> {
        let (caller, rpc) = (call.caller, self.schema().rpc(call.name())?);
        self.check_draft(None, Delivery::Reliable)?;
        self.commit_draft(Some(caller), Addressee::Peer(caller), Content::Reply(rpc, request));
        Ok(())
    }

    fn check_draft(&mut self, single: Option<PeerId>, delivery: Delivery) -> Result<(), Error> {
        let len = self.calls.draft_len();
        self.config.sizes().check_from_server(delivery, len)?;
        Error::check_limit("total_queue_bytes", self.config.total_queue_bytes, self.calls.memory())?;
        match single.map(|peer| self.playing(peer)).transpose()?.flatten() {
            Some((player, connection)) if delivery == Delivery::Reliable => {
                connection.own().require_room_after(player.deferred_bytes, len)
            }
            _ => Ok(()),
        }
    }

    fn commit_draft(&mut self, single: Option<PeerId>, to: Addressee, content: Content) {
        let len = self.calls.draft_len();
        let reliable = matches!(content, Content::Reply(..) | Content::Call(_, Delivery::Reliable));
        if reliable && let Some(Ok(Some((player, _)))) = single.map(|peer| self.playing(peer)) {
            player.deferred_bytes += len + Content::OVERHEAD;
        }
        self.calls.commit(to, content);
    }

    pub(super) fn handle_call(&mut self, id: PeerId, body: &[u8]) -> Result<(), Reason> {
        let mut input = Reader::new(body);
        let (CallHead { rpc, entity, request, tick: moved }, _) =
            CallHead::decode(&mut input, &self.world.schema, |_| true)?;
        let (schema, tick) = (&self.world.schema, self.world.tick());
        let def = &schema.rpcs()[rpc.index()];
        if def.to != Recipient::Server {
            return Err(Malformed("a client called an RPC that only the server may call").into());
        }
        let Some((player, connection)) = self.peers.get_mut(&id).and_then(|peer| peer.member_mut()) else {
            return Ok(());
        };

        self.tally.count_call(rpc, body.len());
        player.last_request = player.last_request.max(request.map_or(0, |request| request.0));
        let at = connection.heard_at;
        let passed =
            [(self.config.call_rate, &mut player.all_calls), (def.rate, &mut player.each_rpc[rpc.index()])]
                .into_iter()
                .find_map(|(rate, limit)| rate.filter(|rate| !limit.allow(at, *rate)));
        // An entity that the caller may not see is reported as gone, so that a call tells it nothing.
        let target = entity.map(|entity| {
            let visible =
                self.world.get(entity).ok().filter(|target| player.sender.may_see(&self.world, target));
            visible.filter(|target| def.on.as_ref() == Some(&schema.def(target.ty).name))
        });
        let reason = match (passed, target) {
            (Some(rate), _) if rate.kick => {
                let (calls, millis) = (rate.calls, rate.period.as_millis() as u64);
                let text = format!("calling `{}` passed a limit of {calls} in {millis} ms", def.name);
                return Err(Reason::new(CloseCode::RATE_LIMITED, text));
            }
            (Some(_), _) => CallError::RateLimited,
            (None, _) if moved < player.moved && (entity.is_some() || def.delivery != Delivery::Reliable) => {
                CallError::MapChanged
            }
            (None, Some(None)) => CallError::EntityGone,
            (None, Some(Some(target))) if def.caller == Caller::Owner && target.owner() != id => {
                CallError::NotOwner
            }
            (None, _) => {
                let args = frames::take_args(&mut input, def)?;
                connection.work.decoded += args.iter().map(Value::memory).sum::<usize>();
                let view = Some(input.varint()?).filter(|view| *view != 0);
                let call =
                    Call { schema: schema.clone(), rpc, caller: id, entity, tick, request, args, view };
                self.events.push_back(ServerEvent::Call(call));
                return Ok(());
            }
        };
        match request {
            Some(_) if !connection.own().has_room(0) => player.overflow("queue_bytes"),
            Some(request) => {
                let (head, outcome) = (frames::reply_head(request, tick), frames::refusal(&reason));
                self.tally.count_reply(rpc, head.len() + outcome.len());
                connection.own().push_frame(
                    Delivery::Reliable,
                    tag::REPLY,
                    &head,
                    &mut Outbound::new(&outcome),
                );
            }
            None => {}
        }
        self.events.push_back(ServerEvent::CallRefused { peer: id, rpc, reason });
        Ok(())
    }

    pub(super) fn handle_reply(&mut self, id: PeerId, body: &[u8]) -> Result<(), Reason> {
        let mut input = Reader::new(body);
        let Some(request) = self.requests.take(frames::take_reply_head(&mut input)?.0, id) else {
            return Ok(());
        };
        self.tally.count_reply(request.rpc, body.len());
        let outcome = frames::take_outcome(&mut input, &self.schema().rpcs()[request.rpc.index()]);
        let result = outcome.clone().unwrap_or(Err(CallError::Disconnected));
        self.events.push_back(ServerEvent::Reply(request.end(&self.world.schema, self.world.tick(), result)));
        Ok(outcome.map(drop)?)
    }
}
