//! The requests that an endpoint has made and that have not ended. Taking one out is what ends it.

use std::collections::VecDeque;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::{CallError, CallId, Reply};
use crate::error::Error;
use crate::ids::{PeerId, Tick};
use crate::schema::{RpcDef, RpcId, Schema, Value};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Request {
    pub(crate) id: CallId,
    /// In this endpoint's schema.
    pub(crate) rpc: RpcId,
    /// Who may answer: on a client, and before the server has sent it, nobody in particular.
    pub(crate) callee: PeerId,
    /// Whose share of the limit it takes.
    account: PeerId,
    on_entity: bool,
    timeout: Duration,
    /// Set by the next flush, since making a call does not read the clock.
    deadline: Option<Duration>,
}

#[derive(Debug)]
pub(crate) struct Requests {
    /// In order of id.
    open: VecDeque<Request>,
    /// How many are open on each account.
    counts: FxHashMap<PeerId, usize>,
    last_id: u64,
    /// No deadline is earlier than this.
    earliest: Duration,
    default_timeout: Duration,
    limit: usize,
}

impl Requests {
    pub(crate) fn new(default_timeout: Duration, limit: usize) -> Self {
        Self {
            open: VecDeque::new(),
            counts: FxHashMap::default(),
            last_id: 0,
            earliest: Duration::MAX,
            default_timeout,
            limit,
        }
    }

    /// Numbers calls from after `last_id`.
    pub(crate) fn after(self, last_id: u64) -> Self {
        Self { last_id, ..self }
    }

    /// Numbers a call, and opens a request if the RPC has a result.
    pub(crate) fn begin(&mut self, rpc: RpcId, def: &RpcDef, account: PeerId) -> Result<CallId, Error> {
        let id = CallId(self.last_id + 1);
        if def.returns.is_some() {
            let count = self.counts.entry(account).or_default();
            Error::check_limit("max_requests", self.limit, *count + 1)?;
            *count += 1;
            let timeout = def.timeout.unwrap_or(self.default_timeout);
            self.open.push_back(Request {
                id,
                rpc,
                callee: PeerId::NONE,
                account,
                on_entity: def.on.is_some(),
                timeout,
                deadline: None,
            });
        }
        self.last_id = id.0;
        Ok(id)
    }

    pub(crate) fn start_clocks(&mut self, now: Duration) {
        for request in self.open.iter_mut().rev().take_while(|request| request.deadline.is_none()) {
            self.earliest = self.earliest.min(*request.deadline.insert(now.saturating_add(request.timeout)));
        }
    }

    fn place(&self, id: CallId) -> Option<usize> {
        self.open.binary_search_by_key(&id, |request| request.id).ok()
    }

    pub(crate) fn assign(&mut self, id: CallId, callee: PeerId) {
        if let Some(place) = self.place(id) {
            self.open[place].callee = callee;
        }
    }

    /// Ends a request, unless it has already ended or was not put to `callee`.
    pub(crate) fn take(&mut self, id: CallId, callee: PeerId) -> Option<Request> {
        let request = self.open.remove(self.place(id).filter(|place| self.open[*place].callee == callee)?)?;
        self.counts.entry(request.account).and_modify(|count| *count -= 1);
        Some(request)
    }

    /// Ends every request that was put to `callee`.
    pub(crate) fn take_all(&mut self, callee: PeerId, ended: &mut dyn FnMut(Request)) {
        self.take_where(&|request| request.callee == callee, ended);
        // One that has yet to be sent is still on its account.
        self.counts.retain(|_, count| *count > 0);
    }

    /// Ends those of them that are on an entity.
    pub(crate) fn take_on_entities(&mut self, callee: PeerId, ended: &mut dyn FnMut(Request)) {
        self.take_where(&|request| request.callee == callee && request.on_entity, ended);
    }

    pub(crate) fn take_expired(&mut self, now: Duration, ended: &mut dyn FnMut(Request)) {
        if now >= self.earliest {
            self.take_where(&|request| request.deadline.is_some_and(|deadline| now >= deadline), ended);
            self.earliest =
                self.open.iter().filter_map(|request| request.deadline).min().unwrap_or(Duration::MAX);
        }
    }

    fn take_where(&mut self, over: &dyn Fn(&Request) -> bool, ended: &mut dyn FnMut(Request)) {
        self.open.retain(|request| {
            let over = over(request);
            if over {
                self.counts.entry(request.account).and_modify(|count| *count -= 1);
                ended(*request);
            }
            !over
        });
    }
}

impl Request {
    pub(crate) fn end(self, schema: &Schema, tick: Tick, result: Result<Value, CallError>) -> Reply {
        Reply { schema: schema.clone(), rpc: self.rpc, id: self.id, tick, result }
    }
}
