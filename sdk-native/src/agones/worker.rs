//! The thread that reads the GameServer a few times a second, and makes the calls that bring it to what the game
//! wants. Reading, unlike watching, needs no second thread and no recovery when the sidecar restarts.

use std::collections::VecDeque;
use std::mem;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use super::game_server::GameServer;
use super::sidecar::Sidecar;
use super::write::Write;
use super::{AgonesError, AgonesEvent, Allocation};
use crate::driver::lock;

const ROUND: Duration = Duration::from_millis(200);
/// Within the shortest `periodSeconds` that a GameServer can have.
const HEALTH_PERIOD: Duration = Duration::from_millis(500);
const SHUTDOWN_LIMIT: Duration = Duration::from_secs(5);
const MAX_EVENTS: usize = 64;
const URL_KEY: &str = "join-url";
/// The sidecar puts its prefix before the key.
const URL_ANNOTATION: &str = "agones.dev/sdk-join-url";

/// What passes between the game and the thread. It is never locked during a call.
#[derive(Debug, Default)]
pub(super) struct Shared {
    /// Whether the game's loop has run since the last ping.
    pub(super) alive: bool,
    pub(super) report: Option<Report>,
    pub(super) request: Option<Request>,
    pub(super) ending: Option<Ending>,
    /// Each with the number of allocations up to and including it.
    pub(super) events: VecDeque<(AgonesEvent, u64)>,
}

#[derive(Debug)]
pub(super) struct Report {
    pub(super) join_url: String,
    pub(super) players: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Goal {
    Ready,
    Allocated,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Request {
    pub(super) goal: Goal,
    pub(super) number: u64,
    /// How many allocations the game knew of when it asked.
    pub(super) heard: u64,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Ending {
    Shutdown,
    Dropped,
}

#[derive(Debug)]
pub(super) struct Names {
    pub(super) port: Option<String>,
    pub(super) counter: String,
}

pub(super) struct Worker {
    sidecar: Sidecar,
    names: Names,
    shared: Arc<Mutex<Shared>>,
    report: Option<Report>,
    request: Option<Request>,
    next_ping: Instant,
    /// The last ping's, which lasts through the rounds that have none.
    ping_troubles: Vec<AgonesError>,
    allocations: u64,
    /// The stamp of the allocation in force.
    allocation: Option<String>,
    url: Write<String>,
    count: Write<u64>,
    /// A request's number.
    state: Write<u64>,
    /// What the game has been told of, and has not passed.
    troubles: Vec<AgonesError>,
}

impl Worker {
    pub(super) fn new(sidecar: Sidecar, names: Names, shared: Arc<Mutex<Shared>>) -> Self {
        Self {
            sidecar,
            names,
            shared,
            report: None,
            request: None,
            next_ping: Instant::now(),
            ping_troubles: Vec::new(),
            allocations: 0,
            allocation: None,
            url: Write::default(),
            count: Write::default(),
            state: Write::default(),
            troubles: Vec::new(),
        }
    }

    pub(super) fn run(mut self) -> Result<(), AgonesError> {
        loop {
            let mut shared = lock(&self.shared);
            self.report = shared.report.take().or(self.report);
            self.request = shared.request.take().or(self.request);
            let ping = Instant::now() >= self.next_ping && mem::take(&mut shared.alive);
            let ending = shared.ending;
            drop(shared);
            match ending {
                Some(Ending::Shutdown) => return self.shut_down(),
                Some(Ending::Dropped) => return Ok(()),
                None => {}
            }
            let mut troubles = Vec::new();
            if let Err(outage) = self.round(ping, &mut troubles) {
                self.url.forget();
                self.count.forget();
                self.state.forget();
                troubles.push(outage);
            }
            for trouble in troubles.iter().filter(|trouble| !self.troubles.contains(trouble)) {
                tracing::warn!("{trouble}");
                self.tell(AgonesEvent::Trouble(trouble.clone()));
            }
            self.troubles = troubles;
            thread::park_timeout(ROUND);
        }
    }

    /// Fails if the sidecar does not answer. Any other trouble holds up only what depends on it.
    fn round(&mut self, ping: bool, troubles: &mut Vec<AgonesError>) -> Result<(), AgonesError> {
        if ping {
            self.next_ping = Instant::now() + HEALTH_PERIOD;
            self.ping_troubles.clear();
            set_aside(self.sidecar.post("/health"), &mut self.ping_troubles)?;
        }
        troubles.extend_from_slice(&self.ping_troubles);
        let Some(seen) = set_aside(self.sidecar.game_server(), troubles)? else { return Ok(()) };
        self.notice_allocation(&seen);
        if seen.is_ending() {
            return Ok(());
        }
        // An allocator must never get a GameServer that does not say how to join it.
        if set_aside(self.publish_url(&seen), troubles)? == Some(true) {
            set_aside(self.change_state(&seen), troubles)?;
        }
        set_aside(self.count_players(&seen), troubles).map(drop)
    }

    fn notice_allocation(&mut self, seen: &GameServer) {
        if seen.allocation() == self.allocation.as_deref() {
            return;
        }
        self.allocation = seen.allocation().map(str::to_owned);
        if self.allocation.is_some() {
            self.allocations += 1;
            self.tell(AgonesEvent::Allocated(Allocation {
                name: seen.object_meta.name.clone(),
                labels: seen.object_meta.labels.clone(),
                annotations: seen.object_meta.annotations.clone(),
            }));
        }
    }

    /// Returns whether the GameServer shows the URL, or there is none to show.
    fn publish_url(&mut self, seen: &GameServer) -> Result<bool, AgonesError> {
        let Some(Report { join_url, .. }) = &self.report else { return Ok(false) };
        if join_url.is_empty() {
            return Ok(true);
        }
        let Some(url) = seen.public_url(join_url, self.names.port.as_deref())? else { return Ok(false) };
        let is_shown = seen.object_meta.annotations.get(URL_ANNOTATION) == Some(&url);
        self.url.ensure(url, is_shown, Instant::now(), |url| self.sidecar.annotate(URL_KEY, url))?;
        Ok(is_shown)
    }

    fn change_state(&mut self, seen: &GameServer) -> Result<(), AgonesError> {
        let Some(Request { goal, number, heard }) = self.request else { return Ok(()) };
        let is_ready = matches!(&*seen.status.state, "RequestReady" | "Ready");
        // The sidecar would take a running match back to `Ready` without a question.
        if self.allocations > heard || (goal == Goal::Ready && is_ready) {
            self.request = None;
            return Ok(());
        }
        let path = if goal == Goal::Ready { "/ready" } else { "/allocate" };
        let is_shown = goal == Goal::Allocated && self.allocation.is_some();
        self.state.ensure(number, is_shown, Instant::now(), |_| self.sidecar.post(path))
    }

    fn count_players(&mut self, seen: &GameServer) -> Result<(), AgonesError> {
        let (Some(report), name) = (&self.report, &self.names.counter) else { return Ok(()) };
        let Some(counter) = seen.status.counters.get(name) else {
            return Err(AgonesError::GameServer(format!(
                "players are not counted: the GameServer has no counter {name:?}; declare it in its `spec.counters`"
            )));
        };
        // The sidecar refuses a count above the capacity.
        let count = counter.capacity.min(report.players as u64);
        let send = |count: &u64| self.sidecar.set_counter(name, *count);
        self.count.ensure(count, counter.count == count, Instant::now(), send)
    }

    /// Stays until the state is stored, because the sidecar ends with the game's container.
    fn shut_down(&self) -> Result<(), AgonesError> {
        let deadline = Instant::now() + SHUTDOWN_LIMIT;
        let mut outcome = self.sidecar.post("/shutdown");
        while Instant::now() < deadline {
            if outcome.is_ok() && self.sidecar.game_server().is_ok_and(|seen| seen.is_ending()) {
                break;
            }
            thread::sleep(ROUND);
            // Asking twice does no harm, and the sidecar may have restarted.
            outcome = self.sidecar.post("/shutdown").or(outcome);
        }
        outcome
    }

    fn tell(&self, event: AgonesEvent) {
        let events = &mut lock(&self.shared).events;
        if events.len() == MAX_EVENTS {
            let trouble = events.iter().position(|(event, _)| matches!(event, AgonesEvent::Trouble(_)));
            events.remove(trouble.unwrap_or(0));
        }
        events.push_back((event, self.allocations));
    }
}

/// Passes an outage on, and puts any other error with `troubles`.
fn set_aside<T>(
    result: Result<T, AgonesError>,
    troubles: &mut Vec<AgonesError>,
) -> Result<Option<T>, AgonesError> {
    match result {
        Err(outage @ AgonesError::Unreachable { .. }) => Err(outage),
        result => Ok(result.map_err(|trouble| troubles.push(trouble)).ok()),
    }
}
