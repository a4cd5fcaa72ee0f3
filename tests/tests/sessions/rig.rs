//! Steps a server and its clients together and records their events, in virtual time or over a real link.

use std::ops::{Deref, DerefMut, Index, IndexMut};
use std::time::Duration;

use lanewire::sim::{Clock, FaultControl, Faults};
use lanewire::{
    Call, CallError, CallId, Client, ClientBuilder, ClientEvent, Disconnect, PeerId, PeerStats, Reply,
    Schema, Server, ServerBuilder, ServerConfig, ServerEvent, Transport, Value,
};
use lanewire_tests::Relay;

use crate::game::schema;
use crate::view::{self, Row, View};

pub(crate) const TICK: Duration = Duration::from_micros(16_667);
pub(crate) const TRANSPORTS: [Transport; 4] =
    [Transport::Memory, Transport::Quic, Transport::Gns, Transport::Enet];

pub(crate) fn listen_url(transport: Transport) -> String {
    let scheme = match transport {
        Transport::WebTransport => "quic",
        Transport::WebSocket => "ws",
        other => other.name(),
    };
    format!("{scheme}://127.0.0.1:0")
}

pub(crate) const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub(crate) const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

pub(crate) fn clean() -> Faults {
    Faults::default()
}

pub(crate) fn lossy(chance: f64) -> Faults {
    clean().loss(chance).delay(ms(20))
}

/// Collects what a pattern binds from each event that it matches.
macro_rules! pick {
    ($events:expr, $pattern:pat $(if $guard:expr)? => $value:expr) => {
        $events
            .iter()
            .filter_map(|event| match event {
                $pattern $(if $guard)? => Some($value),
                _ => None,
            })
            .collect::<Vec<_>>()
    };
}
pub(crate) use pick;

pub(crate) struct Player {
    pub(crate) client: Client,
    pub(crate) events: Vec<ClientEvent>,
    /// The world as events alone describe it.
    pub(crate) mirror: View,
    /// For each call, the entity that it names, as a handler would have read it.
    pub(crate) at_call: Vec<Option<Row>>,
    pub(crate) stalled: bool,
    control: Option<FaultControl>,
}

impl Player {
    pub(crate) fn link(&self) -> &FaultControl {
        self.control.as_ref().expect("only the in-memory link has a control")
    }

    pub(crate) fn id(&self) -> PeerId {
        self.peer_id().expect("the client has connected")
    }

    pub(crate) fn messages(&self) -> Vec<&[u8]> {
        pick!(self.events, ClientEvent::Message(message) => &*message.data)
    }

    pub(crate) fn calls(&self) -> Vec<Call> {
        pick!(self.events, ClientEvent::Call(call) => call.clone())
    }

    pub(crate) fn replies(&self) -> Vec<Reply> {
        pick!(self.events, ClientEvent::Reply(reply) => reply.clone())
    }

    fn poll_all(&mut self, handle: &mut dyn FnMut(&Client, &ClientEvent)) {
        while let Some(event) = self.client.poll() {
            handle(&self.client, &event);
            view::follow(&mut self.mirror, &self.client, &event);
            if let ClientEvent::Call(call) = &event {
                let named = call.entity().or(pick!(call.args(), Value::Entity(id) => *id).pop());
                self.at_call.push(named.and_then(|id| view::row(&self.client, id)));
            }
            self.events.push(event);
        }
        self.client.flush();
    }
}

impl Deref for Player {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl DerefMut for Player {
    fn deref_mut(&mut self) -> &mut Client {
        &mut self.client
    }
}

/// Indexing gives the players in the order that they dialled.
pub(crate) struct Rig {
    pub(crate) players: Vec<Player>,
    pub(crate) server: Server,
    pub(crate) events: Vec<ServerEvent>,
    pub(crate) clock: Clock,
    pub(crate) server_stalled: bool,
    pub(crate) seed: u64,
    /// Declared last, so that both ends can close through them.
    relays: Vec<Relay>,
}

impl Rig {
    /// A default server in virtual time, with `count` synced clients on clean links.
    pub(crate) fn of(count: usize) -> Self {
        Self::with(count, |_| {})
    }

    pub(crate) fn with(count: usize, config: impl FnOnce(&mut ServerConfig)) -> Self {
        let mut rig = Self::start(Transport::Memory, schema(), config);
        (0..count).for_each(|_| _ = rig.join(clean()));
        rig
    }

    pub(crate) fn start(
        transport: Transport,
        schema: Schema,
        config: impl FnOnce(&mut ServerConfig),
    ) -> Self {
        let builder = Server::builder(schema).config(config);
        match transport {
            Transport::Memory => Self::on_clock(builder, Clock::manual()),
            Transport::Quic | Transport::WebTransport => Self::around(builder.listen(listen_url(transport))),
            _ => Self::around(builder.listen(listen_url(transport)).allow_insecure()),
        }
    }

    /// This server, in real time.
    pub(crate) fn around(builder: ServerBuilder) -> Self {
        Self::on_clock(builder, Clock::real())
    }

    fn on_clock(builder: ServerBuilder, clock: Clock) -> Self {
        let server = builder.clock(&clock).start().unwrap();
        let (players, events, relays) = Default::default();
        Self { players, server, events, clock, server_stalled: false, seed: 0, relays }
    }

    /// Starts to connect a client. Over UDP, faults come from a relay of its own.
    pub(crate) fn dial(&mut self, builder: ClientBuilder, faults: Faults) -> usize {
        let seed = self.seed * 1000 + self.players.len() as u64;
        if self.clock.is_manual() {
            let (client, control) = builder.connect_simulated(&self.server, faults, seed).unwrap();
            let index = self.add(client);
            self[index].control = Some(control);
            return index;
        }
        let mut url = self.server.join_url();
        if faults != clean() {
            let relay = Relay::start(self.server.addresses()[0], faults, seed);
            url = relay.url(&url.parse().unwrap());
            self.relays.push(relay);
        }
        let builder = if url.starts_with("quic:") { builder } else { builder.allow_insecure() };
        self.add(builder.connect(&url).unwrap())
    }

    pub(crate) fn add(&mut self, client: Client) -> usize {
        let (events, mirror, at_call) = Default::default();
        self.players.push(Player { client, events, mirror, at_call, stalled: false, control: None });
        self.players.len() - 1
    }

    pub(crate) fn join(&mut self, faults: Faults) -> usize {
        self.join_as(Client::builder(self.server.schema().clone()), faults)
    }

    pub(crate) fn join_as(&mut self, builder: ClientBuilder, faults: Faults) -> usize {
        let index = self.dial(builder, faults);
        self.until(|rig| rig[index].is_synced());
        index
    }

    pub(crate) fn step(&mut self) {
        if !self.server_stalled {
            self.events.extend(std::iter::from_fn(|| self.server.poll()));
            self.server.tick();
        }
        self.players
            .iter_mut()
            .filter(|player| !player.stalled)
            .for_each(|player| player.poll_all(&mut |_, _| {}));
        self.clock.advance(if self.clock.is_manual() { TICK } else { ms(4) });
    }

    /// Plays for a stretch of time, calling `script` before each tick with that tick's number from 0.
    pub(crate) fn play(&mut self, time: Duration, mut script: impl FnMut(&mut Self, u32)) {
        let end = self.clock.now() + time;
        for tick in 0.. {
            if self.clock.now() >= end {
                break;
            }
            script(self, tick);
            self.step();
        }
    }

    pub(crate) fn run(&mut self, time: Duration) {
        self.play(time, |_, _| {});
    }

    #[track_caller]
    pub(crate) fn until(&mut self, done: impl FnMut(&mut Self) -> bool) {
        self.within(secs(60), done);
    }

    #[track_caller]
    pub(crate) fn within(&mut self, time: Duration, mut done: impl FnMut(&mut Self) -> bool) {
        let end = self.clock.now() + time;
        while !done(self) {
            let ends = || self.players.iter().map(|player| player.disconnect_reason()).collect::<Vec<_>>();
            assert!(self.clock.now() < end, "not within {time:?}; seed {}; ends {:?}", self.seed, ends());
            self.step();
        }
    }

    pub(crate) fn agrees(&self, index: usize) -> bool {
        view::of_client(&self[index]) == view::of_server(&self.server, self[index].id())
    }

    /// Waits until every connected client equals the server's view of it (G1).
    #[track_caller]
    pub(crate) fn converge(&mut self) {
        self.until(|rig| {
            let open = |index: &usize| rig[*index].disconnect_reason().is_none();
            (0..rig.players.len()).filter(open).all(|index| rig[index].is_synced() && rig.agrees(index))
        });
    }

    /// Steps with one player's events given to `handle`, while the world is as each of them left it.
    pub(crate) fn step_watching(&mut self, index: usize, mut handle: impl FnMut(&Client, &ClientEvent)) {
        self[index].stalled = true;
        self.step();
        self[index].stalled = false;
        self[index].poll_all(&mut handle);
    }

    #[track_caller]
    pub(crate) fn end_of(&mut self, index: usize) -> Disconnect {
        self.until(|rig| rig[index].disconnect_reason().is_some());
        self[index].disconnect_reason().unwrap().clone()
    }

    pub(crate) fn stats(&self, index: usize) -> PeerStats {
        self.server.stats(self[index].id()).unwrap()
    }

    pub(crate) fn messages(&self) -> Vec<&[u8]> {
        pick!(self.events, ServerEvent::Message(message) => &*message.data)
    }

    pub(crate) fn calls(&self) -> Vec<Call> {
        pick!(self.events, ServerEvent::Call(call) => call.clone())
    }

    pub(crate) fn replies(&self) -> Vec<Reply> {
        pick!(self.events, ServerEvent::Reply(reply) => reply.clone())
    }

    /// The server's `Away`, `Back` and `Left` events, as words.
    pub(crate) fn comings_and_goings(&self) -> Vec<&'static str> {
        let word = |event: &ServerEvent| match event {
            ServerEvent::Away(..) => Some("away"),
            ServerEvent::Back { restarted, .. } => Some(if *restarted { "restarted" } else { "back" }),
            ServerEvent::Left(..) => Some("left"),
            _ => None,
        };
        self.events.iter().filter_map(word).collect()
    }

    pub(crate) fn departures(&self) -> Vec<Disconnect> {
        pick!(self.events, ServerEvent::Left(_, why) | ServerEvent::JoinFailed(_, why) => why.clone())
    }
}

impl Index<usize> for Rig {
    type Output = Player;

    fn index(&self, index: usize) -> &Player {
        &self.players[index]
    }
}

impl IndexMut<usize> for Rig {
    fn index_mut(&mut self, index: usize) -> &mut Player {
        &mut self.players[index]
    }
}

/// The name of the limit that refused a call.
#[track_caller]
pub(crate) fn limit_of<T: std::fmt::Debug>(result: Result<T, lanewire::Error>) -> &'static str {
    match result {
        Err(lanewire::Error::OverLimit { name, .. }) => name,
        other => panic!("expected a limit's refusal, got {other:?}"),
    }
}

pub(crate) fn outcomes(replies: Vec<Reply>) -> Vec<(CallId, Result<Value, CallError>)> {
    replies.iter().map(|reply| (reply.id(), reply.result())).collect()
}
