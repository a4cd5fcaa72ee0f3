//! The client's end of the engine bridge.

use std::time::Duration;

use super::game::Game;
use super::{ClientEvent, ClientSession, Stage};
use crate::bridge::{Event, Hub, Outgoing, Port, Side, Stats, Window};
use crate::error::Error;
use crate::ids::PeerId;
use crate::lanes::Connection;
use crate::schema::Binding;

#[doc(hidden)]
impl From<Event> for ClientEvent {
    fn from(event: Event) -> Self {
        Self::Bridge(event)
    }
}

/// `None` unless both schemas have the bridge.
pub(super) fn open(binding: &Binding, connection: &mut Connection) -> Option<(Hub, Box<Port>)> {
    let hub = Hub::new(Side::Client, &binding.remote).filter(|_| binding.local.has_bridge())?;
    let port = hub.connect(PeerId::NONE, connection);
    Some((hub, port))
}

fn missing(binding: &Binding) -> Error {
    if binding.local.has_bridge() { Error::NotOnServer { item: "bridge".into() } } else { Error::no_bridge() }
}

impl ClientSession {
    /// Queues one of the engine's messages for the server. The next flush ends the update and sends it.
    ///
    /// A full reliable queue refuses it with [`Error::WouldBlock`].
    pub fn bridge_send(&mut self, message: Outgoing<'_>) -> Result<(), Error> {
        let Game { bridge, binding, connection, codec, sizes, .. } = self.playing()?;
        let (hub, port) = bridge.as_mut().ok_or_else(|| missing(binding))?;
        let (delivery, len) = hub.check(&message)?;
        sizes.check_from_client(delivery, len)?;
        hub.send(port, connection, codec, &message)
    }

    /// Sets the window for the server's unreliable messages. What a narrower one releases comes at the next poll.
    pub fn set_bridge_window(&mut self, window: Window) -> Result<(), Error> {
        let Stage::Playing(game) = &mut self.stage else { return Err(Error::NotConnected) };
        let (hub, port) = game.bridge.as_mut().ok_or_else(|| missing(&game.binding))?;
        hub.set_window(port, window, &mut self.events)
    }

    /// What the bridge has received from the server.
    pub fn bridge_stats(&self) -> Result<Stats, Error> {
        let game = self.game()?;
        Ok(game.bridge.as_ref().ok_or_else(|| missing(&game.binding))?.1.stats())
    }

    pub(super) fn bridge_deadline(&self) -> Option<Duration> {
        self.game().ok().filter(|game| game.heard)?.bridge.as_ref()?.1.deadline()
    }

    /// `None` for the time if the connection has closed: nothing may come after `Disconnected`.
    pub(super) fn end_bridge_pass(&mut self, now: Option<Duration>) {
        let (Stage::Playing(game) | Stage::Closing(Some(game))) = &mut self.stage else { return };
        let Some((hub, port)) = &mut game.bridge else { return };
        match now {
            _ if !game.heard => {}
            Some(now) => hub.end_pass(port, now, &mut self.events),
            None => hub.release(port, &mut self.events),
        }
        hub.end_update(&mut self.events);
    }
}
