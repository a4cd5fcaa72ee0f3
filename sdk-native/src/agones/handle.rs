//! The game's side of the integration.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use super::AgonesError;
use super::sidecar::Sidecar;
use super::worker::{Ending, Goal, Names, Report, Request, Shared, Worker};
use crate::Server;
use crate::driver::lock;

const PORT_VARIABLE: &str = "AGONES_SDK_HTTP_PORT";

/// News from the sidecar.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AgonesEvent {
    /// The GameServer was allocated, or allocated once more.
    Allocated(Allocation),
    /// Something failed, and will be tried again. A cause is given once for as long as it lasts.
    Trouble(AgonesError),
}

/// The GameServer as its allocation left it, with the metadata that the allocator added.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Allocation {
    /// The GameServer's name.
    pub name: String,
    /// All its labels.
    pub labels: BTreeMap<String, String>,
    /// All its annotations.
    pub annotations: BTreeMap<String, String>,
}

/// A process's tie to its GameServer.
///
/// Dropping it only stops the calls, after the one in progress, and Agones then finds the GameServer unhealthy.
/// A game that ends well calls [`shutdown`](Self::shutdown).
#[derive(Debug)]
pub struct Agones {
    shared: Arc<Mutex<Shared>>,
    thread: Option<JoinHandle<Result<(), AgonesError>>>,
    /// The number of the last allocation that the game has polled.
    heard: u64,
    requests: u64,
}

impl Agones {
    /// Starts to set it up.
    pub fn builder() -> AgonesBuilder {
        AgonesBuilder { sidecar_port: None, names: Names { port: None, counter: "players".into() } }
    }

    /// Call this in every pass of the game's loop. Health pings go out only while it is called, and it keeps the
    /// published join URL and the count of players current. A peer that is away still counts.
    pub fn update(&mut self, server: &Server) {
        self.report(|| Report { join_url: server.join_url(), players: server.peers().count() });
    }

    /// Takes the place of [`update`](Self::update) in a process that has several servers, or does not count each
    /// peer as a player. An empty `join_url` is not published.
    pub fn update_with(&mut self, join_url: &str, players: usize) {
        self.report(|| Report { join_url: join_url.into(), players });
    }

    fn report(&mut self, report: impl FnOnce() -> Report) {
        let mut shared = lock(&self.shared);
        shared.alive = true;
        // The thread takes a few a second, so most ticks allocate nothing.
        if shared.report.is_none() {
            shared.report = Some(report());
        }
    }

    /// Offers the GameServer for allocation, as soon as its join URL is published. Call it again after a match to
    /// be reused. It never undoes an allocation that the thread has seen and the game has yet to poll.
    pub fn ready(&mut self) {
        self.request(Goal::Ready);
    }

    /// Allocates the GameServer, for a game that players find without an allocator. `Allocated` follows.
    pub fn allocate(&mut self) {
        self.request(Goal::Allocated);
    }

    fn request(&mut self, goal: Goal) {
        self.requests += 1;
        lock(&self.shared).request = Some(Request { goal, number: self.requests, heard: self.heard });
    }

    /// The next event, if there is one.
    pub fn poll(&mut self) -> Option<AgonesEvent> {
        let (event, allocations) = lock(&self.shared).events.pop_front()?;
        self.heard = allocations;
        Some(event)
    }

    /// Has Agones delete the GameServer, and waits about five seconds at most for that to be recorded. It fails
    /// if the sidecar never took the call.
    ///
    /// The pod may end at once, so close and drop the server first.
    pub fn shutdown(mut self) -> Result<(), AgonesError> {
        self.end(Ending::Shutdown)
    }

    fn end(&mut self, ending: Ending) -> Result<(), AgonesError> {
        let Some(thread) = self.thread.take() else { return Ok(()) };
        lock(&self.shared).ending = Some(ending);
        thread.thread().unpark();
        thread.join().unwrap_or_else(|_| Err(AgonesError::Setup("the Agones thread panicked".into())))
    }
}

impl Drop for Agones {
    fn drop(&mut self) {
        _ = self.end(Ending::Dropped);
    }
}

/// Sets up [`Agones`].
#[derive(Debug)]
#[must_use]
pub struct AgonesBuilder {
    sidecar_port: Option<u16>,
    names: Names,
}

impl AgonesBuilder {
    /// Seeks the sidecar at this port of 127.0.0.1, in place of the one in `AGONES_SDK_HTTP_PORT`.
    pub fn sidecar_port(mut self, port: u16) -> Self {
        self.sidecar_port = Some(port);
        self
    }

    /// Names the GameServer's port that leads to the server. The default is its first.
    pub fn port_name(mut self, name: impl Into<String>) -> Self {
        self.names.port = Some(name.into());
        self
    }

    /// Names the GameServer's counter for its players. The default is `players`.
    pub fn player_counter(mut self, name: impl Into<String>) -> Self {
        self.names.counter = name.into();
        self
    }

    /// Starts the thread. The sidecar need not be up yet.
    pub fn start(self) -> Result<Agones, AgonesError> {
        let port = self.sidecar_port.map_or_else(port_of_the_pod, Ok)?;
        let counter = &self.names.counter;
        // It goes into a path as it is.
        if !counter.starts_with(|first: char| first.is_ascii_alphanumeric())
            || !counter.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        {
            return Err(AgonesError::Setup(format!(
                "the counter's name {counter:?} must be a letter or a digit, and then those, `-`, `_` or `.`"
            )));
        }
        let shared = Arc::<Mutex<Shared>>::default();
        let worker = Worker::new(Sidecar::new(port), self.names, shared.clone());
        let thread = thread::Builder::new().name("lanewire-agones".into()).spawn(|| worker.run());
        let thread =
            thread.map_err(|error| AgonesError::Setup(format!("cannot start the Agones thread: {error}")))?;
        Ok(Agones { shared, thread: Some(thread), heard: 0, requests: 0 })
    }
}

fn port_of_the_pod() -> Result<u16, AgonesError> {
    let Some(text) = std::env::var_os(PORT_VARIABLE) else {
        return Err(AgonesError::Setup(format!(
            "{PORT_VARIABLE} is not set; Agones sets it in a GameServer's pod, and elsewhere you must"
        )));
    };
    let port = text.to_str().and_then(|text| text.parse().ok()).map(NonZeroU16::get);
    port.ok_or_else(|| AgonesError::Setup(format!("{PORT_VARIABLE} is {text:?}, not a port from 1 to 65535")))
}
