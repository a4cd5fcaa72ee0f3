//! The client's options and limits.

use std::time::Duration;

use crate::error::Error;
use crate::session::handshake::{MAX_JOIN_DATA, MAX_TICKET, MAX_TOKEN};

/// What a client shows at the tick that it draws, and not as soon as it arrives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// Nothing. Its [`Scene`](super::Scene) has each entity's newest state.
    Off,
    /// The entities in its [`Scene`](super::Scene).
    State,
    /// Those, and the events of entities, calls and replies too. A despawned entity is readable until its event.
    /// Read the scene in their handlers: the client's own methods stay with the newest state, in which an entity that
    /// has just been reported as spawned may be gone.
    StateAndEvents,
}

/// A client's options. `docs/limits.md` lists the defaults. The limits on messages are the server's.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct ClientConfig {
    /// What the server's admission step is shown, such as a name: 16 KiB at most.
    pub join_data: Vec<u8>,
    /// The join ticket, for a server that requires one: 8 KiB at most.
    pub ticket: String,
    /// The [token](super::ClientSession::resume_token) of a session to take over, or empty to join afresh.
    pub resume_token: String,
    /// Whether the session outlives its link, if the server allows that.
    pub resume: bool,
    /// Whether it keeps the server's [time](super::ClientSession::time). Interpolation, inputs and prediction turn
    /// that on by themselves.
    pub clock: bool,
    /// What it shows at the tick that it draws.
    pub interpolation: Interpolation,
    /// For how long a moving entity carries on when its next state is late.
    pub max_extrapolation: Duration,
    /// The reliable bytes that may be unconfirmed, for each lane and for calls.
    pub queue_bytes: usize,
    /// The most that the client sends, however fast its link.
    pub bytes_per_second: u64,
    /// The most entities that the server may make this client hold.
    pub max_entities: usize,
    /// The most requests that may wait for a result.
    pub max_requests: usize,
    /// How long a request waits for its result, unless its RPC says.
    pub request_timeout: Duration,
    /// How long the link may go without a packet, while connecting or after.
    pub timeout: Duration,
    /// How long the server may take to admit the client, once the link has connected.
    pub join_timeout: Duration,
    /// How long the server's game may go without ticking while the link is alive.
    pub stall_timeout: Duration,
    /// How long a close keeps trying to deliver reliable data.
    pub linger: Duration,
}

impl Default for ClientConfig {
    fn default() -> Self {
        Self {
            join_data: Vec::new(),
            ticket: String::new(),
            resume_token: String::new(),
            resume: true,
            clock: false,
            interpolation: Interpolation::Off,
            max_extrapolation: Duration::from_millis(100),
            queue_bytes: 4 << 20,
            bytes_per_second: 4 << 20,
            max_entities: 1_000_000,
            max_requests: 4096,
            request_timeout: Duration::from_secs(10),
            timeout: Duration::from_secs(10),
            join_timeout: Duration::from_secs(30),
            stall_timeout: Duration::from_secs(600),
            linger: Duration::from_secs(5),
        }
    }
}

/// It holds secrets, so nothing is shown.
impl std::fmt::Debug for ClientConfig {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ClientConfig").finish_non_exhaustive()
    }
}

impl ClientConfig {
    pub(super) fn check(&self) -> Result<(), Error> {
        Error::check_options(&[
            ("join_data", self.join_data.len() <= MAX_JOIN_DATA, "at most 16 KiB"),
            ("ticket", self.ticket.len() <= MAX_TICKET, "at most 8 KiB"),
            ("resume_token", self.resume_token.len() <= MAX_TOKEN, "what `resume_token` gave"),
            ("bytes_per_second", self.bytes_per_second > 0, "above zero"),
            ("timeout", !self.timeout.is_zero(), "above zero"),
        ])
    }
}
