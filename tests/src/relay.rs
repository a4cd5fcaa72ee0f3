//! A real UDP relay on loopback, which puts seeded faults between clients and one server.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use lanewire_core::link::{Direction, Faults, FaultyPath, JoinUrl};
use mio::net::UdpSocket;
use mio::{Events, Interest, Poll, Token, Waker};

const WAKE: Token = Token(usize::MAX);
const FRONT: Token = Token(usize::MAX - 1);

#[derive(Clone, Copy)]
struct Settings {
    to_server: Faults,
    to_client: Faults,
    buffer: Option<Duration>,
    stopping: bool,
}

/// Forwards UDP until it is dropped. Each client gets its own socket towards the server and its own faults.
pub struct Relay {
    address: SocketAddr,
    settings: Arc<Mutex<Settings>>,
    waker: Waker,
    thread: Option<JoinHandle<()>>,
}

impl Relay {
    /// Starts to relay to `target` with `faults` in both directions.
    ///
    /// The seed fixes the fate of each client's nth packet, though real timing decides which packet that is.
    ///
    /// # Panics
    ///
    /// If `target` is not a loopback address, or the system refuses a socket or a thread.
    pub fn start(target: SocketAddr, faults: Faults, seed: u64) -> Self {
        assert!(target.ip().is_loopback(), "the relay forwards only to loopback, and {target} is not");
        Self::try_start(target, faults, seed).expect("cannot start the relay")
    }

    fn try_start(target: SocketAddr, faults: Faults, seed: u64) -> io::Result<Self> {
        let poll = Poll::new()?;
        let waker = Waker::new(poll.registry(), WAKE)?;
        let front = bind(&poll, target, FRONT)?;
        let address = front.local_addr()?;
        let settings = Arc::new(Mutex::new(Settings {
            to_server: faults,
            to_client: faults,
            buffer: None,
            stopping: false,
        }));
        let seeds = fastrand::Rng::with_seed(seed);
        let worker = Worker { poll, front, target, seeds, clients: Vec::new(), settings: settings.clone() };
        let thread = std::thread::Builder::new().name("relay".into());
        let thread = thread.spawn(move || worker.run().expect("the relay failed"))?;
        Ok(Self { address, settings, waker, thread: Some(thread) })
    }

    /// Where clients send.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The server's join URL, changed to lead through the relay.
    pub fn url(&self, join_url: &JoinUrl) -> String {
        let url = join_url.clone().with_host(&self.address.ip().to_string()).expect("an address is a host");
        url.with_port(self.address.port()).to_string()
    }

    /// Replaces the faults in both directions, for every packet sent after this returns.
    pub fn set_faults(&self, faults: Faults) {
        let mut settings = self.settings.lock().unwrap();
        (settings.to_server, settings.to_client) = (faults, faults);
    }

    /// Lets packets wait this long at a bandwidth limit, in place of 50 ms, before it drops them.
    pub fn set_buffer(&self, buffer: Duration) {
        self.settings.lock().unwrap().buffer = Some(buffer);
    }

    /// Replaces the faults in one direction.
    pub fn set_direction(&self, direction: Direction, faults: Faults) {
        let mut settings = self.settings.lock().unwrap();
        match direction {
            Direction::ToServer => settings.to_server = faults,
            _ => settings.to_client = faults,
        }
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.settings.lock().unwrap().stopping = true;
        self.waker.wake().expect("cannot wake the relay");
        let failed = self.thread.take().is_some_and(|thread| thread.join().is_err());
        assert!(!failed || std::thread::panicking(), "the relay's thread panicked");
    }
}

struct Client {
    address: SocketAddr,
    back: UdpSocket,
    to_server: FaultyPath<()>,
    to_client: FaultyPath<()>,
}

struct Worker {
    poll: Poll,
    front: UdpSocket,
    target: SocketAddr,
    seeds: fastrand::Rng,
    clients: Vec<Client>,
    settings: Arc<Mutex<Settings>>,
}

impl Worker {
    fn run(mut self) -> io::Result<()> {
        let origin = Instant::now();
        let mut events = Events::with_capacity(256);
        let mut buffer = vec![0; 1 << 16];
        while !self.settings.lock().unwrap().stopping {
            let paths = self.clients.iter().flat_map(|client| [&client.to_server, &client.to_client]);
            let next = paths.filter_map(FaultyPath::next_arrival).min();
            match self.poll.poll(&mut events, next.map(|at| at.saturating_sub(origin.elapsed()))) {
                Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
                _ => {}
            }
            for token in events.iter().map(|event| event.token()).filter(|token| *token != WAKE) {
                while self.take_packet(token, origin.elapsed(), &mut buffer)? {}
            }
            self.forward(origin.elapsed());
        }
        Ok(())
    }

    /// Puts one packet on its path, and says whether the socket may have more.
    fn take_packet(&mut self, token: Token, now: Duration, buffer: &mut [u8]) -> io::Result<bool> {
        let socket = if token == FRONT { &self.front } else { &self.clients[token.0].back };
        let (len, from) = match socket.recv_from(buffer) {
            Ok(packet) => packet,
            Err(error) => return Ok(error.kind() != io::ErrorKind::WouldBlock),
        };
        let settings = *self.settings.lock().unwrap();
        let (path, faults) = match token {
            FRONT => (&mut self.client(from)?.to_server, settings.to_server),
            _ if from != self.target => return Ok(true),
            Token(index) => (&mut self.clients[index].to_client, settings.to_client),
        };
        path.set_faults(faults);
        if let Some(buffer) = settings.buffer {
            path.set_buffer(buffer);
        }
        path.send(now, (), &buffer[..len]);
        Ok(true)
    }

    fn client(&mut self, address: SocketAddr) -> io::Result<&mut Client> {
        let index =
            self.clients.iter().position(|client| client.address == address).unwrap_or(self.clients.len());
        if index == self.clients.len() {
            let back = bind(&self.poll, self.target, Token(index))?;
            let mut path = || FaultyPath::new(Faults::default(), self.seeds.u64(..));
            self.clients.push(Client { address, back, to_server: path(), to_client: path() });
        }
        Ok(&mut self.clients[index])
    }

    /// A packet that the system refuses is one more that is lost.
    fn forward(&mut self, now: Duration) {
        for client in &mut self.clients {
            while let Some(((), bytes)) = client.to_server.receive(now) {
                _ = client.back.send_to(bytes, self.target);
            }
            while let Some(((), bytes)) = client.to_client.receive(now) {
                _ = self.front.send_to(bytes, client.address);
            }
        }
    }
}

/// Binds a free port on the target's address, with a buffer large enough that the faults are the only loss.
fn bind(poll: &Poll, target: SocketAddr, token: Token) -> io::Result<UdpSocket> {
    let mut socket = UdpSocket::bind(SocketAddr::new(target.ip(), 0))?;
    _ = socket2::SockRef::from(&socket).set_recv_buffer_size(4 << 20);
    poll.registry().register(&mut socket, token, Interest::READABLE)?;
    Ok(socket)
}
