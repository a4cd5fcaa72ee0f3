//! What a server and a client have in common: driving one, closing one, and its schema and tick.

use std::ffi::{CString, c_char};
use std::sync::Arc;
use std::time::Duration;

use lanewire::sim::FaultControl;
use lanewire::{Client, CloseCode, Error, Reason, Server, Value};

use crate::events::Batch;
use crate::handles::{self, Object, lw_handle};
use crate::pointers::{Out, optional_text};
use crate::result::{Failure, Result, guard, lw_result};
use crate::schema::catalog::Catalog;
use crate::schema::lw_schema;
use crate::value::Nodes;

/// A server or a client.
pub type lw_endpoint = lw_handle;

/// One client of a server: the same everywhere, and never given twice. Zero is none, or the server.
pub type lw_peer = u64;

/// One entity: the same everywhere, and never the id of another. Zero is none.
pub type lw_entity = u64;

/// One of a server's worlds: the same everywhere, and never given twice. Zero is none.
pub type lw_map = u64;

/// The map that a server starts with. Its name is empty, and clients have nothing to load for it.
pub const LW_FIRST_MAP: lw_map = 1;

/// A team, a room or a group of entities: any 32-bit number of the game's choosing, 0 included, or `LW_NO_GROUP`.
pub type lw_group = u64;

/// No team, no room, or no group.
pub const LW_NO_GROUP: lw_group = 0x1_0000_0000;

/// The client left, or the server shut down.
pub const LW_CLOSE_CLOSED: u32 = 0;
/// The server removed the peer.
pub const LW_CLOSE_KICKED: u32 = 1;
/// The server's admission step said no.
pub const LW_CLOSE_REFUSED: u32 = 2;
/// The server is at its peer limit.
pub const LW_CLOSE_SERVER_FULL: u32 = 3;
/// The two sides share no protocol version.
pub const LW_CLOSE_VERSION: u32 = 4;
/// The two schemas conflict.
pub const LW_CLOSE_SCHEMA: u32 = 5;
/// One side sent something malformed.
pub const LW_CLOSE_PROTOCOL: u32 = 6;
/// The peer's reliable queue overflowed.
pub const LW_CLOSE_SLOW_CONSUMER: u32 = 7;
/// The peer passed a rate limit that kicks, or one of the `inbound_` budgets.
pub const LW_CLOSE_RATE_LIMITED: u32 = 8;
/// Nothing arrived in time.
pub const LW_CLOSE_TIMEOUT: u32 = 9;
/// The link was alive, but the other game stopped polling for too long.
pub const LW_CLOSE_STALLED: u32 = 10;
/// The server's name did not resolve, or there is no way to reach it.
pub const LW_CLOSE_UNREACHABLE: u32 = 11;
/// The server's certificate was not accepted.
pub const LW_CLOSE_CERTIFICATE: u32 = 12;
/// The transport failed in another way.
pub const LW_CLOSE_LINK: u32 = 13;
/// The server requires a join ticket, and did not accept the client's. The text starts with the cause's name.
pub const LW_CLOSE_TICKET: u32 = 14;
/// The session that the client asked to resume has ended, or its token is wrong. Join afresh.
pub const LW_CLOSE_NO_SESSION: u32 = 15;
/// Another client has taken the session over with its token.
pub const LW_CLOSE_REPLACED: u32 = 16;
/// The listener has no match at the URL's path.
pub const LW_CLOSE_NO_MATCH: u32 = 17;
/// The game's own codes are this plus 0 to 65535.
pub const LW_CLOSE_GAME: u32 = 1000;

pub(crate) enum Role {
    Server(Box<Server>),
    Client(Box<Client>, Option<FaultControl>),
}

/// Runs the same code on a server or a client, whose methods have the same names.
macro_rules! either {
    ($role:expr, $side:ident => $body:expr) => {
        match $role {
            $crate::endpoint::Role::Server($side) => $body,
            $crate::endpoint::Role::Client($side, _) => $body,
        }
    };
}
pub(crate) use either;

pub(crate) struct Endpoint {
    pub(crate) role: Role,
    /// A client without a schema has none until it has connected.
    pub(crate) catalog: Option<Arc<Catalog>>,
    pub(crate) batch: Batch,
    /// The result of the last read, and the values that its nodes point into.
    pub(crate) read: (Nodes, Vec<Value>),
    /// The last input that was asked for, in the same way.
    pub(crate) input: (Nodes, Option<Value>),
    /// The strings of the last call that returned any.
    pub(crate) texts: Vec<CString>,
    /// The resume token, as it was last asked for.
    pub(crate) resume_token: CString,
    /// The name of a map that was last asked for.
    pub(crate) map_name: CString,
}

impl Endpoint {
    pub(crate) fn register(role: Role, catalog: Option<Arc<Catalog>>) -> lw_endpoint {
        let endpoint = Self {
            role,
            catalog,
            batch: Batch::default(),
            read: Default::default(),
            input: Default::default(),
            texts: Vec::new(),
            resume_token: CString::default(),
            map_name: CString::default(),
        };
        handles::insert(Object::Endpoint(Box::new(endpoint)))
    }

    pub(crate) fn parts(&mut self) -> Result<(&mut Role, &Catalog)> {
        Ok((&mut self.role, self.catalog.as_deref().ok_or(Error::NotConnected)?))
    }
}

impl Role {
    pub(crate) fn server(&mut self) -> Result<&mut Server> {
        if let Self::Server(server) = self { Ok(server) } else { Err(handles::wrong_kind("a server")) }
    }

    pub(crate) fn client(&mut self) -> Result<&mut Client> {
        if let Self::Client(client, _) = self { Ok(client) } else { Err(handles::wrong_kind("a client")) }
    }
}

pub(crate) fn find<R>(endpoint: lw_endpoint, action: impl FnOnce(&mut Endpoint) -> Result<R>) -> Result<R> {
    handles::with(endpoint, |object| match object {
        Object::Endpoint(endpoint) => action(endpoint),
        _ => Err(handles::wrong_kind("a server or a client")),
    })
}

pub(crate) fn with(endpoint: lw_endpoint, action: impl FnOnce(&mut Endpoint) -> Result) -> lw_result {
    guard(|| find(endpoint, action))
}

/// `allowed` is the codes of Lanewire's own that the call takes.
pub(crate) unsafe fn reason(code: u32, text: *const c_char, allowed: &[u32]) -> Result<Reason> {
    let code = CloseCode::from_number(code);
    if code.as_game().is_none() && !allowed.contains(&code.number()) {
        return Err(Failure::argument(format!(
            "{} is not a code to close with; add LW_CLOSE_GAME to the game's own",
            code.number()
        )));
    }
    Ok(Reason::new(code, optional_text(text, "text")?.unwrap_or("")))
}

/// Sends what is queued now. A server's state, and its calls that name entities, wait for `lw_server_tick`.
/// A client that does not flush sends at the start of its next round of polling.
#[unsafe(no_mangle)]
pub extern "C" fn lw_flush(endpoint: lw_endpoint) -> lw_result {
    with(endpoint, |endpoint| {
        either!(&mut endpoint.role, side => side.flush());
        Ok(())
    })
}

/// Blocks until something has arrived for `lw_poll`, or the timeout has passed. A client flushes first. What
/// arrived may give no event. Other threads' calls on this endpoint wait meanwhile. `arrived` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_wait(endpoint: lw_endpoint, timeout_us: u64, arrived: *mut bool) -> lw_result {
    // The handle is looked up again for each slice, so that destroying it ends the wait.
    const SLICE: Duration = Duration::from_millis(100);
    guard(|| {
        let (arrived, mut left) = (Out::optional(arrived, "arrived")?, Duration::from_micros(timeout_us));
        loop {
            let slice = left.min(SLICE);
            left -= slice;
            let ready = find(endpoint, |endpoint| {
                Ok(endpoint.batch.is_waiting() || either!(&mut endpoint.role, side => side.wait(slice)))
            })?;
            if ready || left.is_zero() {
                return arrived.set(ready);
            }
        }
    })
}

/// Ends a client's session, or all of a server's. Reliable data is delivered first, for up to `linger_ms`; go
/// on polling to learn whether it all arrived. `code` is `LW_CLOSE_CLOSED` or one of the game's. `text` may be
/// null, and is cut to 1,000 bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_close(endpoint: lw_endpoint, code: u32, text: *const c_char) -> lw_result {
    with(endpoint, |endpoint| {
        let reason = reason(code, text, &[LW_CLOSE_CLOSED])?;
        either!(&mut endpoint.role, side => side.close_with(reason));
        Ok(())
    })
}

/// A new handle to the endpoint's schema, for the caller to destroy. A client without a schema of its own has
/// the server's from `LW_EVENT_CONNECTED` on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_get_schema(endpoint: lw_endpoint, schema: *mut lw_schema) -> lw_result {
    with(endpoint, |endpoint| {
        let (schema, catalog) =
            (Out::one(schema, "schema")?, endpoint.catalog.clone().ok_or(Error::NotConnected)?);
        schema.set(handles::insert(Object::Schema(catalog)))
    })
}

/// On a server, the tick being built. On a client, the newest that the server is known to have reached.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_get_tick(endpoint: lw_endpoint, tick: *mut u64) -> lw_result {
    with(endpoint, |endpoint| {
        Out::one(tick, "tick")?.set(match &endpoint.role {
            Role::Server(server) => server.current_tick().0,
            Role::Client(client, _) => client.server_tick().0,
        })
    })
}
