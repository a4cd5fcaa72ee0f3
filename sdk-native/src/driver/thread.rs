//! The thread that waits on every socket and timer, and runs the tasks that have work.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use mio::{Events, Poll, Registry, Token};

use super::{ReceiveBuffers, Timers, lock};
use crate::link_error::LinkError;

const WAKE: Token = Token(usize::MAX);

/// A token is a task's index in its high half, and one of the task's sources in its low half.
const SOURCE_BITS: u32 = usize::BITS / 2;

/// Something that the thread runs, such as one endpoint of a transport. It must never block.
pub trait Task: Send {
    /// Notes that one of its sockets may be ready. [`run`](Self::run) follows.
    fn source_ready(&mut self, source: usize);

    /// Does a bounded amount of work. It may be called when there is none.
    fn run(&mut self, buffers: &mut ReceiveBuffers) -> Next;
}

/// When a task wants to run next, apart from its sources and [`Seat::wake`].
pub enum Next {
    /// As soon as the other tasks have had a turn.
    Again,
    /// At this time, if any.
    At(Option<Instant>),
    /// Never: the task is dropped.
    Done,
}

/// A thread that does the network I/O of any number of servers and clients. It never runs game code.
///
/// Clones are the same thread. Dropping the last clone and the last endpoint on it waits for connections
/// that are still closing, each until its deadline at most, and then joins the thread.
#[derive(Clone)]
pub struct IoThread(Arc<Owner>);

struct Owner {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

struct Shared {
    registry: Registry,
    waker: mio::Waker,
    requests: Mutex<Requests>,
    batch_sends: bool,
    send_calls: AtomicU64,
}

#[derive(Default)]
struct Requests {
    started: Vec<(usize, Box<dyn Task>)>,
    woken: Vec<usize>,
    free_indices: Vec<usize>,
    indices_used: usize,
    stopping: bool,
}

impl IoThread {
    /// Starts a thread.
    pub fn new() -> Result<Self, LinkError> {
        Self::start(cfg!(target_os = "linux")).map_err(LinkError::System)
    }

    fn start(batch_sends: bool) -> io::Result<Self> {
        let poll = Poll::new()?;
        let shared = Arc::new(Shared {
            registry: poll.registry().try_clone()?,
            waker: mio::Waker::new(poll.registry(), WAKE)?,
            requests: Mutex::default(),
            batch_sends,
            send_calls: AtomicU64::new(0),
        });
        let worker =
            Worker { shared: shared.clone(), tasks: Vec::new(), due: Vec::new(), timers: Timers::default() };
        let thread =
            std::thread::Builder::new().name("lanewire-io".into()).spawn(move || worker.run(poll))?;
        Ok(Self(Arc::new(Owner { shared, thread: Some(thread) })))
    }

    /// Hands the thread the task that `build` makes, and returns the task's seat.
    #[doc(hidden)]
    pub fn spawn<T: Task + 'static>(&self, build: impl FnOnce(&Seat) -> io::Result<T>) -> io::Result<Seat> {
        let shared = &self.0.shared;
        let index = {
            let mut requests = lock(&shared.requests);
            requests.free_indices.pop().unwrap_or_else(|| {
                requests.indices_used += 1;
                requests.indices_used - 1
            })
        };
        let seat = Seat { shared: shared.clone(), index };
        let task = build(&seat).inspect_err(|_| lock(&shared.requests).free_indices.push(index))?;
        lock(&shared.requests).started.push((index, Box::new(task)));
        shared.wake();
        Ok(seat)
    }
}

impl std::fmt::Debug for IoThread {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("IoThread").finish_non_exhaustive()
    }
}

/// A thread that sends one packet a system call, as on systems other than Linux.
pub fn portable_io_thread() -> Result<IoThread, LinkError> {
    IoThread::start(false).map_err(LinkError::System)
}

/// How many system calls the thread has made to send packets.
pub fn send_calls(io: &IoThread) -> u64 {
    io.0.shared.send_calls.load(Ordering::Relaxed)
}

impl Drop for Owner {
    fn drop(&mut self) {
        lock(&self.shared.requests).stopping = true;
        self.shared.wake();
        // A waker could hold the last handle and be dropped on the thread, which cannot join itself.
        if let Some(thread) = self.thread.take().filter(|it| it.thread().id() != std::thread::current().id())
        {
            _ = thread.join();
        }
    }
}

impl Shared {
    fn wake(&self) {
        if let Err(error) = self.waker.wake() {
            tracing::error!(%error, "cannot wake the I/O thread");
        }
    }
}

/// A task's place on the thread. Holding it does not keep the thread alive.
#[derive(Clone)]
pub struct Seat {
    shared: Arc<Shared>,
    index: usize,
}

impl Seat {
    /// Makes the task run soon. Once the task is done this may wake a successor, which is harmless.
    pub fn wake(&self) {
        let mut requests = lock(&self.shared.requests);
        requests.woken.push(self.index);
        let first = requests.woken.len() == 1;
        drop(requests);
        if first {
            self.shared.wake();
        }
    }

    pub(crate) fn registry(&self) -> &Registry {
        &self.shared.registry
    }

    pub(crate) fn token(&self, source: usize) -> Token {
        Token(self.index << SOURCE_BITS | source)
    }

    pub(super) fn batches_sends(&self) -> bool {
        self.shared.batch_sends
    }

    pub(super) fn count_send_call(&self) {
        self.shared.send_calls.fetch_add(1, Ordering::Relaxed);
    }
}

struct Worker {
    shared: Arc<Shared>,
    tasks: Vec<Option<Box<dyn Task>>>,
    due: Vec<usize>,
    timers: Timers,
}

impl Worker {
    fn run(mut self, mut poll: Poll) {
        let mut events = Events::with_capacity(256);
        let mut buffers = ReceiveBuffers::new();
        loop {
            let stopping = self.take_requests();
            for Token(token) in events.iter().map(|event| event.token()).filter(|token| *token != WAKE) {
                let index = token >> SOURCE_BITS;
                if let Some(Some(task)) = self.tasks.get_mut(index) {
                    task.source_ready(token & ((1 << SOURCE_BITS) - 1));
                    self.due.push(index);
                }
            }
            self.run_due(&mut buffers);
            if stopping && self.tasks.iter().all(Option::is_none) {
                return;
            }
            let timeout = match self.due.is_empty() {
                true => self.timers.next().map(|at| at.saturating_duration_since(Instant::now())),
                false => Some(Duration::ZERO),
            };
            match poll.poll(&mut events, timeout) {
                Err(error) if error.kind() != io::ErrorKind::Interrupted => {
                    return tracing::error!(%error, "the I/O thread cannot wait for its sockets, and stops");
                }
                _ => {}
            }
        }
    }

    fn take_requests(&mut self) -> bool {
        let mut requests = lock(&self.shared.requests);
        for (index, task) in requests.started.drain(..) {
            if self.tasks.len() <= index {
                self.tasks.resize_with(index + 1, || None);
            }
            self.tasks[index] = Some(task);
            self.due.push(index);
        }
        self.due.append(&mut requests.woken);
        requests.stopping
    }

    /// Runs each task that is due once, and leaves in `due` those with more to do.
    fn run_due(&mut self, buffers: &mut ReceiveBuffers) {
        let now = Instant::now();
        self.due.extend(std::iter::from_fn(|| self.timers.pop_due(now)));
        self.due.sort_unstable();
        self.due.dedup();
        self.due.retain(|&index| {
            let Some(Some(task)) = self.tasks.get_mut(index) else { return false };
            // A bug in one endpoint must not end the others that share the thread.
            let next = catch_unwind(AssertUnwindSafe(|| task.run(buffers))).unwrap_or_else(|_| {
                tracing::error!("an endpoint panicked on the I/O thread, and is shut down");
                Next::Done
            });
            match next {
                Next::Again => return true,
                Next::At(at) => self.timers.set(index, at),
                Next::Done => {
                    self.tasks[index] = None;
                    self.timers.set(index, None);
                    lock(&self.shared.requests).free_indices.push(index);
                }
            }
            false
        });
    }
}
