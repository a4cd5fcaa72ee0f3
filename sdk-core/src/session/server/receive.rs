//! What the server does with the frames that a peer sends.

use std::time::Duration;

use super::peer::{Peer, Stage, Step};
use super::{ServerEvent, ServerSession};
use crate::ids::PeerId;
use crate::lanes::{Received, Via};
use crate::link::{Reason, StreamId};
use crate::replication::server::Accepted;
use crate::schema::{Delivery, LaneId};
use crate::session::{Message, Payload};
use crate::wire::{Malformed, tag};

impl ServerSession {
    /// Takes bytes that arrived `at`.
    pub(super) fn received(
        &mut self,
        id: PeerId,
        (at, now): (Duration, Duration),
        stream: Option<StreamId>,
        bytes: &[u8],
    ) {
        // A client sends on its other streams only once it is ready, and those can overtake the word itself.
        if stream != Some(StreamId(0)) {
            self.ready(id);
        }
        if let Some(peer) = self.peers.get_mut(&id).filter(|peer| is_heard(peer)) {
            peer.intake.take(now, bytes.len());
            peer.connection.receive(at, stream, bytes);
            self.reading = Some(id);
        }
    }

    /// Handles one frame of the peer that is being read, or finds that there is no more.
    pub(super) fn decode_next(&mut self, id: PeerId) {
        let peer = self.peers.get_mut(&id).filter(|peer| is_heard(peer));
        let next = peer.map_or(Ok(None), |Peer { connection, intake, .. }| {
            let received = connection.next(&mut self.codec)?;
            intake.charge(std::mem::take(&mut connection.work)).map(|()| received)
        });
        let handled = next.and_then(|received| match received {
            Some(received) => self.handle_received(id, received),
            None => {
                self.reading = None;
                Ok(())
            }
        });
        if let Err(reason) = handled {
            self.dismiss(id, reason);
        }
    }

    fn handle_received(&mut self, id: PeerId, received: Received) -> Result<(), Reason> {
        let Some(peer) = self.peers.get_mut(&id) else { return Ok(()) };
        let awaiting_hello = peer.is_at(Step::Hello);
        let Some((player, connection)) = peer.member_mut() else {
            match received {
                Received::Frame { via: Via::Control, tag: tag::HELLO, body } if awaiting_hello => {
                    self.hello(id, &body)?
                }
                Received::Frame { via: Via::Control, tag: tag::READY, .. } => self.ready(id),
                _ => {}
            }
            return Ok(());
        };
        match received {
            Received::Message { lane, data } => {
                #[cfg(feature = "bridge")]
                if let Some((hub, port)) = self.bridge.as_mut().zip(player.bridge.as_mut())
                    && hub.has_lane(lane)
                {
                    return Ok(hub.receive(port, connection, (lane, data), &mut self.events)?);
                }
                let (lane, tick) = (LaneId(lane as u16), self.world.tick());
                self.events.push_back(ServerEvent::Message(Message {
                    from: id,
                    lane,
                    tick,
                    data: Payload(data),
                }));
            }
            Received::Confirmed { lane, offset, writable } => {
                if lane.is_none() {
                    player.sender.handle_confirm(offset);
                }
                if writable {
                    let lane = lane.map(|lane| LaneId(lane as u16));
                    self.events.push_back(ServerEvent::Writable { peer: id, lane });
                }
            }
            Received::Frame { via: Via::Control, tag: tag::READY, .. } => self.back(id),
            Received::Frame { via: Via::Datagram, tag: tag::ACK, body } => player.sender.handle_ack(&body)?,
            Received::Frame { via: Via::Channel(delivery), tag: tag::WRITE, body } => {
                if delivery == Delivery::Reliable && !connection.own().has_room(0) {
                    player.overflow("queue_bytes");
                } else {
                    let report = |Accepted { entity, fields, tick }| {
                        self.events.push_back(ServerEvent::Written { peer: id, entity, fields, tick });
                    };
                    let when = (connection.heard_at, player.moved);
                    player.writes.take(&mut self.world, when, &body, (delivery, connection.own()), report)?;
                }
            }
            Received::Frame { via: Via::Channel(Delivery::Reliable), tag: tag::LOADED, body } => {
                self.handle_loaded(id, &body)?
            }
            Received::Frame { via: Via::Datagram, tag: tag::INPUTS, body } => {
                let field = self.world.schema.input().ok_or(Malformed("the schema has no input"))?;
                let ticks = (self.world.tick(), player.moved);
                player.follower(self.config.tick_rate).inputs.receive(&body, field, ticks)?;
            }
            Received::Frame { via: Via::Channel(Delivery::Reliable), tag: tag::FOLLOW, body } => {
                player.follower(self.config.tick_rate).follow(&body)?;
            }
            Received::Frame { via: Via::Channel(_), tag: tag::CALL, body } => self.handle_call(id, &body)?,
            Received::Frame { via: Via::Channel(_), tag: tag::REPLY, body } => {
                self.handle_reply(id, &body)?
            }
            Received::Frame { .. } => {}
        }
        Ok(())
    }
}

fn is_heard(peer: &Peer) -> bool {
    peer.member().is_some_and(|player| player.heard) || matches!(peer.stage, Stage::Joining { .. })
}
