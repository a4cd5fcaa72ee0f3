//! The game's own messages, out and in.

use bytes::Bytes;

use super::context::{Context, Receipt};
use super::events::Queued;
use super::links::Holder;
use super::member::Member;
use crate::limits::{MAX_MESSAGE, MAX_PENDING, MAX_QUEUE, check_size};
use crate::reliable::{ConnId, Outgoing};
use crate::{Error, Event, Failure, PlayerId, RequestId, SendFlags, Target};

/// Bytes of messages that may overtake an elder's introduction. A window of frames holds fewer.
const MAX_EARLY: usize = 256 << 10;

impl Member {
    pub(super) fn send(
        &self,
        cx: &mut Context,
        to: Target,
        bytes: &[u8],
        flags: SendFlags,
    ) -> Result<RequestId, Error> {
        check_size("the message", bytes, MAX_MESSAGE)?;
        if bytes.is_empty() {
            return Err(Error::Empty);
        }
        let (reliable, is_tracked) =
            (flags.contains(SendFlags::GUARANTEED), flags.contains(SendFlags::COMPLETION));
        if is_tracked && cx.receipts.len() >= MAX_PENDING {
            return Err(Error::TooMany { what: "sends waiting for their completion", limit: MAX_PENDING });
        }
        let recipients = self.recipients(to, flags)?;
        if reliable && let Some(&player) = recipients.iter().find(|player| self.is_full(cx, **player)) {
            return Err(Error::QueueFull { player, limit: MAX_QUEUE });
        }
        let request = cx.next_request();
        let message = Outgoing {
            bytes: Bytes::copy_from_slice(bytes),
            core: false,
            reliable,
            sequential: !flags.contains(SendFlags::NON_SEQUENTIAL),
            receipt: is_tracked.then_some(request.0.into()),
        };
        let mut receipt = Receipt { outstanding: 0, result: Ok(()) };
        for player in recipients {
            match (self.is_full(cx, player), self.links.open_conn(player)) {
                (false, Some(conn)) => {
                    receipt.outstanding += 1;
                    cx.net.send(cx.now, conn, message.clone());
                }
                (false, None) if player == self.me => {
                    cx.events.push(Event::Data { from: player, data: bytes.to_vec() })
                }
                _ => receipt.result = Err(Failure::Undelivered),
            }
        }
        if is_tracked {
            cx.track(request, receipt);
        }
        Ok(request)
    }

    fn recipients(&self, to: Target, flags: SendFlags) -> Result<Vec<PlayerId>, Error> {
        let mut players = match to {
            Target::Player(player) if self.is_announced(player) => return Ok(vec![player]),
            Target::Player(player) => return Err(Error::UnknownPlayer(player)),
            Target::Group(group) => self.members(self.table.group(group).ok_or(Error::UnknownGroup(group))?),
            Target::All => self.table.player_ids().filter(|player| self.is_announced(*player)).collect(),
        };
        players.retain(|player| *player != self.me || !flags.contains(SendFlags::NO_LOOPBACK));
        Ok(players)
    }

    fn is_full(&self, cx: &Context, player: PlayerId) -> bool {
        match self.links.open_conn(player) {
            Some(conn) => cx.net.backlog(conn) >= MAX_QUEUE,
            None => player == self.me && cx.events.is_full_of(player),
        }
    }

    /// Queues a message for the game. A sender with too much unread is held back, or loses what may be lost.
    pub(super) fn receive(
        &mut self,
        cx: &mut Context,
        conn: ConnId,
        bytes: Vec<u8>,
        reliable: bool,
        confirm: Option<u32>,
    ) {
        let is_joining = !self.is_connected();
        let (from, has_left) = match self.links.conns.get_mut(&conn).map(|known| &mut known.holder) {
            Some(Holder::Player(player)) => (*player, false),
            Some(Holder::Leaver(player)) => (player.id, true),
            Some(Holder::Stranger { early, .. }) if is_joining => {
                let weight = early.iter().chain([&bytes]).map(|bytes| size_of::<Vec<u8>>() + bytes.len());
                return if weight.sum::<usize>() > MAX_EARLY {
                    cx.net.abort(cx.now, conn)
                } else {
                    early.push(bytes)
                };
            }
            _ => return,
        };
        if !reliable && cx.events.is_full_of(from) {
            return;
        }
        let queued = Queued { event: Event::Data { from, data: bytes }, confirm };
        if has_left || self.is_announced(from) {
            cx.events.push_queued(queued)
        } else {
            cx.events.hold(from, queued)
        }
        if cx.events.is_full_of(from) && cx.paused.insert(from, conn).is_none() {
            cx.net.set_paused(conn, true);
        }
    }
}
