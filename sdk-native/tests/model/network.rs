//! Joins, leaves, kicks, stalls and bad links, and the check that no session ends without one of those.

use std::time::Duration;

use lanewire::sim::{Direction, Faults};
use lanewire::{Client, ClientStatus, CloseCode, Disconnect, MapId, PeerId};

use crate::budgets::Meter;
use crate::coverage::{reached, reached_if};
use crate::interest::Watcher;
use crate::maps::Presence;
use crate::run::{Run, Seat};
use crate::schema::SCHEMA;

/// Well above the longest partition, so that only a link that is cut for good times out.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(8);

/// Enough for a client to come back over the worst link.
pub(crate) const GRACE: Duration = Duration::from_secs(12);

/// What has been done to end a session, and what each side has heard of its end.
#[derive(Default)]
pub(crate) struct Ending {
    pub(crate) kicked: bool,
    pub(crate) left: bool,
    pub(crate) cut: bool,
    pub(crate) on_server: Option<Disconnect>,
    pub(crate) on_client: Option<Disconnect>,
}

impl Ending {
    pub(crate) fn has_begun(&self) -> bool {
        self.kicked || self.left || self.cut
    }

    fn check(&self, why: &Disconnect) {
        let explained = match why.code {
            CloseCode::KICKED => self.kicked,
            CloseCode::CLOSED => self.left,
            // The last packet of a close can be lost.
            CloseCode::TIMEOUT | CloseCode::LINK | CloseCode::NO_SESSION => self.has_begun(),
            _ => false,
        };
        assert!(explained, "a session ended with no cause: {why}");
    }
}

impl Run {
    pub(crate) fn faults(&mut self) -> Option<Faults> {
        let rng = &mut self.rng;
        let faults = Faults::default()
            .loss(rng.choice([0.0, 0.05, 0.15, 0.3, 0.3])?)
            .delay(Duration::from_millis(rng.choice([0, 10, 40, 120])?))
            .jitter(Duration::from_millis(rng.choice([0, 10, 60])?))
            .reordering(rng.choice([0.0, 0.1, 0.5])?)
            .duplication(rng.choice([0.0, 0.1, 0.3])?);
        Some(if rng.u8(..8) == 0 { faults.bytes_per_second(40_000) } else { faults })
    }

    /// Up to a little over the second after which the server sends a silent peer only probes.
    fn outage(&mut self) -> Duration {
        let longest = if self.rng.u8(..4) == 0 { 2000 } else { 300 };
        self.clock.now() + Duration::from_millis(self.rng.u64(30..longest))
    }

    pub(crate) fn join(&mut self) -> Option<()> {
        if self.seats.iter().filter(|seat| !seat.ending.has_begun()).count() >= self.plan.clients {
            return None;
        }
        let (plan, faults) = (self.plan, self.faults()?);
        let (client, link) = Client::builder(self.rng.bool().then(|| SCHEMA.clone()))
            .join_data([u8::try_from(self.seats.len()).ok()?])
            .config(|config| {
                config.timeout = TIMEOUT;
                config.request_timeout = plan.request_timeout;
                config.bytes_per_second = plan.bytes_per_second;
            })
            .connect_simulated(&self.server, faults, self.rng.u64(..))
            .unwrap();
        link.start_tap();
        self.seats.push(Seat {
            client,
            link,
            peer: None,
            stalled_until: Duration::ZERO,
            heals_at: Duration::ZERO,
            spike: None,
            ending: Ending::default(),
            meter: Meter::new(plan.snapshot_bytes),
            mirror: Default::default(),
            to_client: Default::default(),
            to_server: Default::default(),
            calls: Default::default(),
        });
        Some(())
    }

    pub(crate) fn joined(&mut self, peer: PeerId) {
        let seat = &mut self.seats[usize::from(self.server.peer(peer).unwrap().join_data[0])];
        assert_eq!((seat.peer.replace(peer), seat.client.peer_id()), (None, Some(peer)));
        let mut watcher = Watcher::new();
        if self.world.main_map == MapId::FIRST {
            watcher.presence = Presence::In(MapId::FIRST);
            seat.mirror.starts.push(self.world.tick);
        }
        self.world.watchers.insert(peer, watcher);
        if self.world.main_map != MapId::FIRST {
            self.send_to_map(peer, self.world.main_map);
            reached("a client joined a later map");
        }
    }

    /// The player quits, or its link goes dead for good.
    pub(crate) fn leave(&mut self) -> Option<()> {
        let seat = self.pick_player()?;
        let seat = &mut self.seats[seat];
        if self.rng.u8(..3) == 0 {
            seat.link.partition();
            (seat.ending.cut, seat.heals_at) = (true, Duration::MAX);
        } else {
            seat.client.close("goodbye");
            seat.ending.left = true;
        }
        Some(())
    }

    /// The client drops its link with all that is on it, perhaps again before it is back. Nothing else may show it.
    pub(crate) fn change_link(&mut self) -> Option<()> {
        let away = self.seats.iter().position(|seat| seat.client.status() == ClientStatus::Away);
        let seat = away.or(self.rng.choice(0..self.seats.len()))?;
        let seat = &mut self.seats[seat];
        if seat.peer.is_some() && !seat.ending.has_begun() {
            seat.client.reconnect().unwrap();
            reached_if(away.is_some(), "a client lost its link while it resumed");
        }
        Some(())
    }

    pub(crate) fn kick(&mut self) -> Option<()> {
        let peer = self.pick_peer()?;
        self.server.kick(peer, "out").unwrap();
        let seat = self.seat_of(peer);
        self.seats[seat].ending.kicked = true;
        Some(())
    }

    pub(crate) fn ended_on_server(&mut self, seat: usize, why: Disconnect) {
        let ending = &mut self.seats[seat].ending;
        ending.check(&why);
        reached(match why.code {
            CloseCode::KICKED => "a client was kicked",
            CloseCode::CLOSED => "a client left",
            _ => "a link timed out",
        });
        assert!(ending.on_server.replace(why).is_none(), "a session ended twice");
    }

    pub(crate) fn ended_on_client(&mut self, seat: usize, why: Disconnect) {
        self.seats[seat].ending.check(&why);
        self.seats[seat].ending.on_client = Some(why);
    }

    pub(crate) fn stall_server(&mut self) -> Option<()> {
        self.stalled_until = self.outage();
        reached("the server stalled");
        Some(())
    }

    pub(crate) fn stall_client(&mut self) -> Option<()> {
        let seat = self.pick_player()?;
        self.seats[seat].stalled_until = self.outage();
        reached("a client stalled");
        Some(())
    }

    /// A seat whose link has been up for a while, so that partitions do not add up to a timeout.
    pub(crate) fn pick_link(&mut self) -> Option<usize> {
        let seat = self.rng.choice(0..self.seats.len())?;
        (self.clock.now().saturating_sub(self.seats[seat].heals_at) > Duration::from_millis(500))
            .then_some(seat)
    }

    pub(crate) fn partition(&mut self) -> Option<()> {
        let (seat, until) = (self.pick_link()?, self.outage());
        let Seat { link, heals_at, .. } = &mut self.seats[seat];
        *heals_at = until;
        if let Some(direction) =
            self.rng.choice([Some(Direction::ToClient), Some(Direction::ToServer), None])?
        {
            link.set_direction(direction, link.get(direction).partition());
            reached("a one-way partition");
        } else {
            link.partition();
            reached("a two-way partition");
        }
        Some(())
    }

    /// Makes a few snapshots late while no acknowledgement passes, so that the server learns of them and of
    /// those that overtook them all at once.
    pub(crate) fn delay_spike(&mut self) -> Option<()> {
        let (seat, now) = (self.pick_link()?, self.clock.now());
        let Seat { link, heals_at, spike, .. } = &mut self.seats[seat];
        let (usual, delay) = (link.get(Direction::ToClient), self.plan.step * self.rng.u32(2..10));
        let ends_at = now + self.plan.step * self.rng.u32(1..4);
        link.set_direction(Direction::ToClient, usual.delay(delay));
        link.set_direction(Direction::ToServer, link.get(Direction::ToServer).partition());
        (*spike, *heals_at) = (Some((ends_at, usual)), ends_at + delay);
        reached("a delay spiked");
        Some(())
    }

    pub(crate) fn end_outages(&mut self) {
        let now = self.clock.now();
        for seat in self.seats.iter_mut().filter(|seat| !seat.ending.cut) {
            if let Some((_, usual)) = seat.spike.take_if(|(ends_at, _)| *ends_at <= now) {
                seat.link.set_direction(Direction::ToClient, usual);
            }
            if seat.heals_at <= now {
                seat.link.heal();
            }
        }
    }

    /// Gives every link that is not cut for good new faults.
    pub(crate) fn reset_links(&mut self, faults: impl Fn(&mut Self) -> Option<Faults>) {
        for seat in 0..self.seats.len() {
            if let Some(faults) = faults(self).filter(|_| !self.seats[seat].ending.cut) {
                self.seats[seat].link.set(faults);
                self.seats[seat].spike = None;
            }
        }
    }

    pub(crate) fn change_faults(&mut self) -> Option<()> {
        let (seat, faults) = (self.pick_link()?, self.faults()?);
        self.seats[seat]
            .link
            .set_direction(self.rng.choice([Direction::ToClient, Direction::ToServer])?, faults);
        Some(())
    }
}
