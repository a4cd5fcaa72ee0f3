//! A link inside one process, with seeded faults: for tests, listen servers and single player.
//!
//! It has no thread and no clock. Both ends must take their `now` from one clock, virtual or real.

mod flow;
mod pipe;
#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Waker;
use std::time::Duration;

use self::pipe::{Pipe, Side};
use super::{ConnId, Direction, Faults, Inbox, Link, LinkLimits, LinkStats, Outbox};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Debug)]
struct SharedPipe(Arc<Mutex<Pipe>>);

impl SharedPipe {
    /// Runs `action`, then wakes whoever it concerns, outside the lock.
    fn with<R>(&self, action: impl FnOnce(&mut Pipe) -> R) -> R {
        let mut pipe = lock(&self.0);
        let result = action(&mut pipe);
        let wakers = pipe.due_wakers();
        drop(pipe);
        wakers.into_iter().flatten().for_each(Waker::wake);
        result
    }
}

/// Where dialers leave new connections for the listener.
#[derive(Debug)]
struct Door {
    limits: LinkLimits,
    next_id: u64,
    /// `None` once the listener is gone.
    arrivals: Option<Vec<(ConnId, SharedPipe)>>,
    waker: Option<Waker>,
}

/// The server's end of any number of in-memory connections.
#[derive(Debug)]
pub struct Listener {
    door: Arc<Mutex<Door>>,
    /// In order of id, as they arrive. A tree would add 2 KB to a browser's download.
    pipes: Vec<(ConnId, SharedPipe)>,
}

impl Listener {
    /// A listener with no connections.
    pub fn new(limits: LinkLimits) -> Self {
        let door = Door { limits, next_id: 0, arrivals: Some(Vec::new()), waker: None };
        Self { door: Arc::new(Mutex::new(door)), pipes: Vec::new() }
    }

    /// What clients connect through.
    pub fn dialer(&self) -> Dialer {
        Dialer { door: self.door.clone() }
    }

    fn pipe(&self, conn: ConnId) -> Option<&SharedPipe> {
        self.pipes.binary_search_by_key(&conn, |(id, _)| *id).ok().map(|index| &self.pipes[index].1)
    }

    fn admit(&mut self) {
        self.pipes.extend(lock(&self.door).arrivals.iter_mut().flat_map(|arrivals| arrivals.drain(..)));
    }
}

impl Link for Listener {
    fn receive(&mut self, now: Duration, inbox: &mut Inbox) {
        self.admit();
        self.pipes.retain(|(conn, pipe)| {
            pipe.with(|pipe| {
                pipe.receive(Side::Server, now, *conn, inbox);
                !pipe.is_spent(Side::Server)
            })
        });
    }

    fn send(&mut self, now: Duration, outbox: &mut Outbox) {
        while let Some((conn, item, bytes)) = outbox.pop() {
            if let Some(pipe) = self.pipe(conn) {
                pipe.with(|pipe| {
                    pipe.advance(now);
                    pipe.send(Side::Server, item, bytes);
                });
            }
        }
    }

    fn stats(&self, now: Duration, conn: ConnId) -> Option<LinkStats> {
        self.pipe(conn)?.with(|pipe| pipe.stats(Side::Server, now))
    }

    fn ready_at(&mut self, now: Duration, waker: &Waker) -> Option<Duration> {
        lock(&self.door).waker = Some(waker.clone());
        self.admit();
        self.pipes
            .iter()
            .filter_map(|(_, pipe)| pipe.with(|pipe| pipe.ready_at(Side::Server, now, waker)))
            .min()
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let waiting = lock(&self.door).arrivals.take();
        self.pipes.extend(waiting.into_iter().flatten());
        self.pipes.iter().for_each(|(_, pipe)| pipe.with(|pipe| pipe.abandon(Side::Server)));
    }
}

/// Makes connections to one [`Listener`], from any thread.
#[derive(Clone, Debug)]
pub struct Dialer {
    door: Arc<Mutex<Door>>,
}

impl Dialer {
    /// Starts a connection with `faults` in both directions. The same `seed` and calls give the same run.
    ///
    /// If the listener is gone, the connection closes as unreachable.
    pub fn connect(
        &self,
        now: Duration,
        limits: LinkLimits,
        faults: Faults,
        seed: u64,
    ) -> (Connection, FaultControl) {
        let (conn, pipe) = self.open(|server| Pipe::new(now, &limits, server, faults, seed));
        let control = FaultControl { current: Arc::new(Mutex::new(pipe.clone())) };
        (Connection { conn, pipe, dialer: self.clone(), limits, seed, control: control.clone() }, control)
    }

    fn open(&self, make: impl FnOnce(&LinkLimits) -> Pipe) -> (ConnId, SharedPipe) {
        let mut door = lock(&self.door);
        let pipe = SharedPipe(Arc::new(Mutex::new(make(&door.limits))));
        let conn = ConnId(door.next_id);
        door.next_id += 1;
        match &mut door.arrivals {
            Some(arrivals) => arrivals.push((conn, pipe.clone())),
            None => pipe.with(|pipe| pipe.abandon(Side::Server)),
        }
        let waker = door.waker.take();
        drop(door);
        waker.into_iter().for_each(Waker::wake);
        (conn, pipe)
    }
}

/// The client's end of an in-memory connection.
#[derive(Debug)]
pub struct Connection {
    conn: ConnId,
    pipe: SharedPipe,
    dialer: Dialer,
    limits: LinkLimits,
    seed: u64,
    control: FaultControl,
}

impl Link for Connection {
    fn receive(&mut self, now: Duration, inbox: &mut Inbox) {
        self.pipe.with(|pipe| pipe.receive(Side::Client, now, self.conn, inbox));
    }

    fn send(&mut self, now: Duration, outbox: &mut Outbox) {
        self.pipe.with(|pipe| {
            pipe.advance(now);
            while let Some((conn, item, bytes)) = outbox.pop() {
                if conn == self.conn {
                    pipe.send(Side::Client, item, bytes);
                }
            }
        });
    }

    fn stats(&self, now: Duration, conn: ConnId) -> Option<LinkStats> {
        self.pipe.with(|pipe| pipe.stats(Side::Client, now)).filter(|_| conn == self.conn)
    }

    fn ready_at(&mut self, now: Duration, waker: &Waker) -> Option<Duration> {
        self.pipe.with(|pipe| pipe.ready_at(Side::Client, now, waker))
    }

    /// The new connection has the faults that the last one had.
    fn redial(&mut self, now: Duration) {
        let (up, down) = (self.control.get(Direction::ToServer), self.control.get(Direction::ToClient));
        let tap = self.pipe.with(|pipe| {
            pipe.abandon(Side::Client);
            pipe.flow(Direction::ToClient).tap.take()
        });
        self.seed = fastrand::Rng::with_seed(!self.seed).u64(..);
        (self.conn, self.pipe) = self.dialer.open(|server| {
            let mut pipe = Pipe::new(now, &self.limits, server, up, self.seed);
            pipe.change_faults(Direction::ToClient, |_| down);
            pipe.flow(Direction::ToClient).tap = tap;
            pipe
        });
        *lock(&self.control.current) = self.pipe.clone();
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.pipe.with(|pipe| pipe.abandon(Side::Client));
    }
}

/// Changes the faults of one in-memory connection while it runs, and records what its client receives.
///
/// A change applies from the latest time that either end has seen, to packets not yet sent. It lasts when the client
/// resumes over a new connection.
#[derive(Clone, Debug)]
pub struct FaultControl {
    current: Arc<Mutex<SharedPipe>>,
}

impl FaultControl {
    /// Replaces the faults in both directions.
    pub fn set(&self, faults: Faults) {
        self.change(&[Direction::ToServer, Direction::ToClient], |_| faults);
    }

    /// Replaces the faults in one direction.
    pub fn set_direction(&self, direction: Direction, faults: Faults) {
        self.change(&[direction], |_| faults);
    }

    /// The faults in one direction.
    pub fn get(&self, direction: Direction) -> Faults {
        self.pipe().with(|pipe| pipe.flow(direction).faults())
    }

    /// Lets nothing through in either direction: datagrams are lost, and streams wait.
    pub fn partition(&self) {
        self.change(&[Direction::ToServer, Direction::ToClient], Faults::partition);
    }

    /// Ends a partition in both directions, and keeps the other faults.
    pub fn heal(&self) {
        self.change(&[Direction::ToServer, Direction::ToClient], Faults::heal);
    }

    /// Starts to record the payload bytes that reach the client. The record grows until it is taken.
    pub fn start_tap(&self) {
        self.pipe().with(|pipe| _ = pipe.flow(Direction::ToClient).tap.get_or_insert_default());
    }

    /// Takes the record so far: datagrams and pieces of streams, end to end in order of arrival.
    ///
    /// # Panics
    ///
    /// Without [`start_tap`](Self::start_tap), since an empty record would pass any test of secrecy.
    pub fn take_tap(&self) -> Vec<u8> {
        let record = self.pipe().with(|pipe| pipe.flow(Direction::ToClient).tap.as_mut().map(std::mem::take));
        record.expect("call `start_tap` before `take_tap`")
    }

    fn pipe(&self) -> SharedPipe {
        lock(&self.current).clone()
    }

    fn change(&self, directions: &[Direction], change: impl Fn(Faults) -> Faults) {
        self.pipe().with(|pipe| {
            pipe.settle();
            directions.iter().for_each(|direction| pipe.change_faults(*direction, &change));
        });
    }
}
