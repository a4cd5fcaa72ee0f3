//! The client's stages: from dialling, through the handshake, to the end of the session.

use std::mem;
use std::time::Duration;

use super::game::{Game, bind};
use super::resume::{Outage, Step};
use super::{ClientConfig, ClientEvent, ClientSession, Stage};
use crate::ids::PeerId;
use crate::lanes::{Codec, Connection, Received, Via};
use crate::link::{
    CloseCode, ConnId, ConnInfo, Disconnect, Incoming, Link, Origin, Outbox, Outgoing, Reason,
};
use crate::rpc::CallError;
use crate::session::endpoint::{Endpoint, Session, StatsOf};
use crate::session::handshake::{
    CAPABILITIES, CONTROL_ALLOWANCE, Greeting, Hello, MAGIC, MAX_SCHEMA_BYTES, Progress, RESUME, VERSION,
    Welcome, as_the_game_sees_it,
};
use crate::wire::{tag, take_message};

/// A frozen page wakes before its browser hands over what has arrived. So a client that has not polled for
/// this long listens for as long again before it blames the server for the silence.
const WAKING: Duration = Duration::from_secs(1);

impl<L: Link> Endpoint<ClientSession, L> {
    /// Sends what is queued and ends the session with `reason`. Closing again does nothing.
    pub fn close(&mut self, now: Duration, reason: Reason) {
        self.send_with(now, |session, stats| {
            session.transmit(now, stats);
            session.begin_close(reason);
        });
    }
}

impl ClientConfig {
    fn hello<'a>(&'a self, path: &'a str, token: &'a str, progress: Option<Progress>) -> Hello<'a> {
        Hello {
            greeting: Greeting { magic: MAGIC, oldest_version: VERSION, newest_version: VERSION },
            capabilities: if self.resume { CAPABILITIES } else { CAPABILITIES & !RESUME },
            join_data: if progress.is_none() { &self.join_data } else { &[] },
            path,
            ticket: if token.is_empty() { &self.ticket } else { "" },
            token,
            progress,
        }
    }
}

impl ClientSession {
    fn begin_close(&mut self, reason: Reason) {
        let linger = self.config.linger;
        if let Stage::Playing(game) = &self.stage
            && game.outage.is_some()
        {
            return self.give_up(reason.clone(), Disconnect::abrupt(Origin::Local, reason));
        }
        self.stage = match mem::replace(&mut self.stage, Stage::Dialling) {
            Stage::Dialling => {
                let disconnect = Disconnect::clean(Origin::Local, reason);
                self.events.push_back(ClientEvent::Disconnected(disconnect.clone()));
                Stage::Closed(None, disconnect)
            }
            Stage::Greeting { mut connection, .. } => {
                connection.close(&mut self.outbox, reason, linger);
                Stage::Closing(None)
            }
            Stage::Playing(mut game) => {
                game.connection.close(&mut self.outbox, reason, linger);
                Stage::Closing(Some(game))
            }
            ended => ended,
        };
    }

    /// Ends a session that is away. What the client has queued cannot be delivered.
    fn give_up(&mut self, reason: Reason, disconnect: Disconnect) {
        if let Stage::Playing(game) = &mut self.stage
            && game.is_at(Step::Greeting)
        {
            game.connection.hang_up(&mut self.outbox, reason);
        }
        self.closed(disconnect);
    }

    fn connected(&mut self, now: Duration, conn: ConnId, info: ConnInfo) {
        // The game may have closed before the link had connected.
        if let Stage::Closed(_, why) = &self.stage {
            let reason = Reason::new(why.code, &why.text);
            self.outbox.push(conn, Outgoing::Close { reason, linger: self.config.linger }, &[]);
        } else if let Stage::Dialling = self.stage {
            let connection = Box::new(Connection::new(now, conn, info, MAX_SCHEMA_BYTES + CONTROL_ALLOWANCE));
            let hello = self.config.hello(&self.path, &self.config.resume_token, None);
            connection.send_control(&mut self.outbox, tag::HELLO, &hello);
            self.stage =
                Stage::Greeting { connection, deadline: now.saturating_add(self.config.join_timeout) };
        } else if let Stage::Playing(game) = &mut self.stage
            && let Some(outage) = game.outage.as_mut().filter(|outage| outage.step == Step::Dialling)
        {
            outage.step = Step::Greeting;
            game.connection.relink(now, conn, info);
            let progress = game.progress();
            let hello =
                self.config.hello(&self.path, game.pass.as_ref().map_or("", |pass| &pass.token), progress);
            game.connection.send_control(&mut self.outbox, tag::HELLO, &hello);
        }
    }

    fn welcomed(&mut self, body: &[u8]) -> Result<(), Reason> {
        let welcome: Welcome<'_> = take_message(body)?;
        let binding = bind(&welcome, self.own_schema.as_ref())?;
        if let Stage::Greeting { connection, .. } = mem::replace(&mut self.stage, Stage::Dialling) {
            let game = Game::new(*connection, &welcome, binding, &self.config, &mut self.outbox);
            self.events.push_back(ClientEvent::Connected(game.peer));
            self.stage = Stage::Playing(Box::new(game));
        }
        Ok(())
    }

    fn closed(&mut self, disconnect: Disconnect) {
        #[cfg(feature = "bridge")]
        self.end_bridge_pass(None);
        let mut game = match mem::replace(&mut self.stage, Stage::Dialling) {
            Stage::Dialling | Stage::Greeting { .. } => None,
            Stage::Playing(game) => Some(game),
            Stage::Closing(game) => game,
            ended => return self.stage = ended,
        };
        game.iter_mut().for_each(|game| game.timing.hurry());
        if let Some(Game { requests, binding, receiver, .. }) = game.as_deref_mut() {
            requests.take_all(PeerId::NONE, &mut |request| {
                let reply = request.end(&binding.local, receiver.tick, Err(CallError::Disconnected));
                self.events.push_back(ClientEvent::Reply(reply));
            });
        }
        let disconnect = as_the_game_sees_it(disconnect);
        self.events.push_back(ClientEvent::Disconnected(disconnect.clone()));
        self.stage = Stage::Closed(game, disconnect);
    }

    /// The connection while it is listened to, and its codec once the client is admitted.
    fn connection(&mut self) -> Option<(&mut Connection, Option<&mut Codec>)> {
        match &mut self.stage {
            Stage::Greeting { connection, .. } => Some((connection, None)),
            Stage::Playing(game) => Some((&mut game.connection, Some(&mut game.codec))),
            Stage::Closing(Some(game)) if game.heard => Some((&mut game.connection, Some(&mut game.codec))),
            _ => None,
        }
    }

    /// Handles one frame, or finds that there is no more.
    fn decode_next(&mut self) -> Result<(), Reason> {
        let received = match self.connection() {
            Some((connection, codec)) => connection.next(codec.unwrap_or(&mut Codec::default()))?,
            None => None,
        };
        match (received, &mut self.stage) {
            (None, _) => self.reading = false,
            (Some(Received::Frame { via: Via::Control, tag: tag::RESUMED, body }), _) => {
                self.resumed(&body)?
            }
            (Some(received), Stage::Playing(game) | Stage::Closing(Some(game))) => {
                game.handle(received, &mut self.events)?
            }
            (Some(Received::Frame { via: Via::Control, tag: tag::WELCOME, body }), _) => {
                self.welcomed(&body)?
            }
            (Some(_), _) => {}
        }
        Ok(())
    }
}

#[doc(hidden)]
impl Session for ClientSession {
    type Event = ClientEvent;

    const FLUSHES_WHEN_POLLED: bool = true;
    const CLOSES_ALONE: bool = true;

    fn handle(&mut self, now: Duration, _: usize, conn: ConnId, item: Incoming, bytes: &[u8]) {
        let (at, stream) = match item {
            Incoming::Connected(info) => return self.connected(now, conn, info),
            Incoming::Closed(disconnect) if self.survives(now, &disconnect) => return,
            Incoming::Closed(disconnect) => return self.closed(disconnect),
            Incoming::Datagram { at } => (at, None),
            Incoming::Stream { stream, at } => (at, Some(stream)),
        };
        let stale = self.outage().is_some_and(|outage| outage.step != Step::Greeting);
        if let Some((connection, _)) = self.connection().filter(|_| !stale) {
            connection.receive(at, stream, bytes);
            self.reading = true;
        }
    }

    fn handle_timeout(&mut self, now: Duration) {
        #[cfg(feature = "bridge")]
        self.end_bridge_pass(Some(now));
        let away = now.saturating_sub(mem::replace(&mut self.polled_at, now));
        let grace = if away > WAKING { WAKING } else { Duration::ZERO };
        match &mut self.stage {
            Stage::Greeting { deadline, .. } if now >= *deadline => {
                let text = "the server did not admit this client within `join_timeout`; is its game polling?";
                self.begin_close(Reason::new(CloseCode::TIMEOUT, text));
            }
            Stage::Playing(game) => {
                game.advance_time(now);
                game.requests.take_expired(now, &mut |request| {
                    let reply = request.end(&game.binding.local, game.receiver.tick, Err(CallError::Timeout));
                    self.events.push_back(ClientEvent::Reply(reply));
                });
                if let Some(Outage { cause, deadline, .. }) = &game.outage {
                    if now >= *deadline {
                        let disconnect = cause.clone();
                        self.give_up(Reason::new(CloseCode::CLOSED, "the client gave up"), disconnect);
                    }
                } else if now.saturating_sub(game.connection.heard_at) <= self.config.stall_timeout {
                    self.give_up_at = None;
                } else if now >= *self.give_up_at.get_or_insert(now + grace) {
                    let text = "the server's game did not tick within the client's `stall_timeout`";
                    self.begin_close(Reason::new(CloseCode::STALLED, text));
                }
            }
            _ => {}
        }
    }

    fn poll_event(&mut self) -> Option<ClientEvent> {
        loop {
            if let Stage::Playing(game) | Stage::Closing(Some(game)) | Stage::Closed(Some(game), _) =
                &mut self.stage
                && game.is_delaying(&self.events)
                && let Some(event) = game.next_delayed(&mut self.events)
            {
                return Some(event);
            }
            if !self.events.is_empty() || !self.reading {
                return self.events.pop_front();
            }
            if let Err(reason) = self.decode_next() {
                self.begin_close(reason);
                if let Stage::Closing(Some(game)) = &mut self.stage {
                    game.heard = false;
                }
            }
        }
    }

    fn has_event(&self) -> bool {
        !self.events.is_empty()
    }

    fn deadline(&self) -> Option<Duration> {
        let due = self.outage().map(Outage::due);
        #[cfg(feature = "bridge")]
        let due = due.into_iter().chain(self.bridge_deadline()).min();
        due
    }

    fn take_redial(&mut self, now: Duration) -> bool {
        self.is_time_to_dial(now)
    }

    fn transmit(&mut self, now: Duration, stats: StatsOf<'_>) {
        if let Stage::Playing(game) = &mut self.stage {
            // A link that is being dialled may have the id of the one that was lost.
            game.connection.observe(now, stats(0, game.connection.id()).filter(|_| game.outage.is_none()));
            game.requests.start_clocks(now);
            #[cfg(feature = "bridge")]
            game.bridge.iter_mut().for_each(|(hub, _)| hub.flushed());
            game.transmit(now, &mut self.outbox);
        }
    }

    fn outbox(&mut self, _: usize) -> &mut Outbox {
        &mut self.outbox
    }
}
