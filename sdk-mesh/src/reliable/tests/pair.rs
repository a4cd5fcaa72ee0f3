//! Two endpoints on a simulated network. The first dials the second.

use std::net::SocketAddr;
use std::time::Duration;

use lanewire_core::link::{Faults, FaultyPath};

use super::{TIMEOUT, ms};
use crate::reliable::{ConnId, Ending, Endpoint, Event, Outgoing, Route, Signing};

pub(super) const CONNECTOR: usize = 0;
pub(super) const LISTENER: usize = 1;

pub(super) fn clean() -> Faults {
    Faults::default().delay(ms(10))
}

pub(super) fn bad(loss: f64) -> Faults {
    Faults::default().loss(loss).delay(ms(20)).jitter(ms(10)).reordering(0.2).duplication(0.05)
}

pub(super) fn route_to(end: usize) -> Route {
    Route { remote: SocketAddr::from(([192, 0, 2, end as u8 + 1], 2302)), local: None }
}

pub(super) struct End {
    pub(super) endpoint: Endpoint,
    pub(super) conn: Option<ConnId>,
    pub(super) messages: Vec<Vec<u8>>,
    pub(super) settled: Vec<(u64, bool)>,
    pub(super) ending: Option<Ending>,
    pub(super) is_dead: bool,
    /// The way from here to the other end.
    pub(super) path: FaultyPath<()>,
}

pub(super) struct Pair {
    pub(super) now: Duration,
    pub(super) ends: [End; 2],
    /// Every datagram, with its sender.
    pub(super) log: Vec<(usize, Vec<u8>)>,
    /// The place in `log` of a datagram that is lost.
    pub(super) lose: Option<usize>,
    seed: u64,
}

impl Drop for Pair {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("seed {}, datagram {:?} lost, at {:?}", self.seed, self.lose, self.now);
        }
    }
}

impl Pair {
    /// A pair that has sent nothing yet, with the signing that each end wants.
    pub(super) fn dial(faults: Faults, seed: u64, signing: [Signing; 2]) -> Self {
        let mut ends = [0, 1].map(|end| End {
            endpoint: Endpoint::new(TIMEOUT, [2 * seed as u8 + end; 32]),
            conn: None,
            messages: Vec::new(),
            settled: Vec::new(),
            ending: None,
            is_dead: false,
            path: FaultyPath::new(faults, 2 * seed + u64::from(end)),
        });
        ends[LISTENER].endpoint.listen(signing[LISTENER]);
        let connector = &mut ends[CONNECTOR];
        connector.conn = connector.endpoint.connect(ms(0), route_to(LISTENER).remote, signing[CONNECTOR]);
        Self { now: ms(0), ends, log: Vec::new(), lose: None, seed }
    }

    /// A pair that is connected, and signs if the seed is odd.
    pub(super) fn open(faults: Faults, seed: u64) -> Self {
        let signing = if seed % 2 == 1 { Signing::Required } else { Signing::Optional };
        let mut pair = Self::dial(faults, seed, [signing; 2]);
        pair.until(|pair| pair.ends[LISTENER].conn.is_some());
        let listener = &mut pair.ends[LISTENER];
        listener.endpoint.trust(listener.conn.unwrap());
        pair
    }

    pub(super) fn send(&mut self, from: usize, message: Outgoing) {
        let end = &mut self.ends[from];
        end.endpoint.send(self.now, end.conn.unwrap(), message);
    }

    pub(super) fn close(&mut self, end: usize) {
        let end = &mut self.ends[end];
        end.endpoint.close(self.now, end.conn.unwrap());
    }

    pub(super) fn set_faults(&mut self, faults: Faults) {
        self.ends.iter_mut().for_each(|end| end.path.set_faults(faults));
    }

    pub(super) fn endings(&self) -> [Option<Ending>; 2] {
        self.ends.each_ref().map(|end| end.ending)
    }

    pub(super) fn is_idle(&self) -> bool {
        self.ends.iter().all(|end| end.endpoint.is_idle())
    }

    pub(super) fn run(&mut self, time: Duration) {
        let end = self.now + time;
        while self.step(end) {}
    }

    /// Runs until something holds, and returns how long that took.
    #[track_caller]
    pub(super) fn until(&mut self, holds: impl Fn(&Self) -> bool) -> Duration {
        let start = self.now;
        while !holds(self) {
            assert!(self.step(start + Duration::from_secs(300)), "it never came to pass");
        }
        self.now - start
    }

    /// Does the next thing that is due by `end`, or else moves the clock there.
    fn step(&mut self, end: Duration) -> bool {
        self.drive();
        let timers =
            self.ends.iter().filter(|end| !end.is_dead).filter_map(|end| end.endpoint.poll_timeout());
        let timers = timers.inspect(|at| assert!(*at > self.now, "a timer that has rung is still set"));
        let next = timers.chain(self.ends.iter().filter_map(|end| end.path.next_arrival())).min();
        self.now = next.unwrap_or(end).min(end);
        for from in [CONNECTOR, LISTENER] {
            let [one, other] = self.ends.get_disjoint_mut([from, 1 - from]).unwrap();
            if let Some(((), bytes)) = one.path.receive(self.now).filter(|_| !other.is_dead) {
                other.endpoint.handle_datagram(self.now, route_to(from), bytes);
            }
        }
        self.drive();
        next.is_some_and(|at| at <= end)
    }

    fn drive(&mut self) {
        let mut datagram = Vec::new();
        for (index, end) in self.ends.iter_mut().enumerate().filter(|(_, end)| !end.is_dead) {
            end.endpoint.handle_timeout(self.now);
            while let Some(route) = end.endpoint.poll_transmit(self.now, &mut datagram) {
                assert!(route == route_to(1 - index) && datagram.len() <= 1232);
                if self.lose != Some(self.log.len()) {
                    end.path.send(self.now, (), &datagram);
                }
                self.log.push((index, datagram.clone()));
            }
            while let Some(event) = end.endpoint.poll_event() {
                assert!(
                    end.ending.is_none() || matches!(event, Event::Settled { .. }),
                    "{event:?} after the end"
                );
                match event {
                    Event::Opened { conn, .. } => assert_eq!(*end.conn.get_or_insert(conn), conn),
                    Event::Message { bytes, .. } => end.messages.push(bytes),
                    Event::Settled { receipt, delivered } => end.settled.push((receipt, delivered)),
                    Event::Closed { ending, .. } => end.ending = Some(ending),
                }
            }
        }
    }
}
