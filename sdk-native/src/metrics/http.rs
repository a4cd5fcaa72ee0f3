//! Answers `GET /metrics` on a thread of its own, within bounds on connections, bytes and time.
//!
//! It does not share an I/O thread, because writing a page for hundreds of matches would delay their packets. It parses
//! with httparse and does the rest itself, because hyper needs an async runtime, which Lanewire does not have.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::net::SocketAddr;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use mio::net::{TcpListener, TcpStream};
use mio::{Events, Interest, Poll, Token, Waker};

use crate::LinkError;

/// From accepting a connection to the last byte of its answer.
pub(super) const DEADLINE: Duration = Duration::from_secs(10);
/// One more closes the oldest, so that stalled scrapers cannot keep a working one out.
const MAX_CONNECTIONS: usize = 16;
const MAX_REQUEST_BYTES: usize = 8 << 10;
const MAX_HEADERS: usize = 64;
/// When to accept again after a failure, such as a lack of file descriptors. No event says when that is over.
const RETRY: Duration = Duration::from_millis(250);

const STOP: Token = Token(0);
/// There are so few sockets that any event gives each a turn.
const SOCKET: Token = Token(1);

/// Dropping it stops the thread.
#[derive(Debug)]
pub(super) struct Service {
    pub(super) address: SocketAddr,
    stop: Waker,
    thread: Option<JoinHandle<()>>,
}

impl Service {
    pub(super) fn start(
        address: SocketAddr,
        deadline: Duration,
        page: impl Fn() -> String + Send + 'static,
    ) -> Result<Self, LinkError> {
        let mut listener = TcpListener::bind(address)
            .map_err(|cause| LinkError::Metrics(format!("cannot listen on {address}: {cause}")))?;
        let start = || {
            let (address, poll) = (listener.local_addr()?, Poll::new()?);
            poll.registry().register(&mut listener, SOCKET, Interest::READABLE)?;
            let stop = Waker::new(poll.registry(), STOP)?;
            let thread = thread::Builder::new().name("lanewire-metrics".into()).spawn(move || {
                if let Err(error) = serve(poll, &listener, deadline, &page) {
                    tracing::error!(%error, "the metrics endpoint cannot wait for its sockets, and stops");
                }
            })?;
            Ok(Self { address, stop, thread: Some(thread) })
        };
        start().map_err(LinkError::System)
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        if let (Ok(()), Some(thread)) = (self.stop.wake(), self.thread.take()) {
            _ = thread.join();
        }
    }
}

fn serve(
    mut poll: Poll,
    listener: &TcpListener,
    deadline: Duration,
    page: &dyn Fn() -> String,
) -> io::Result<()> {
    let mut events = Events::with_capacity(2 * MAX_CONNECTIONS);
    let (mut scrapes, mut accept_in) = (VecDeque::<Scrape>::new(), None);
    loop {
        let expiry = scrapes.front().map(|oldest| oldest.deadline.saturating_duration_since(Instant::now()));
        match poll.poll(&mut events, expiry.into_iter().chain(accept_in).min()) {
            Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error),
            _ if events.iter().any(|event| event.token() == STOP) => return Ok(()),
            _ => {}
        }
        accept_in = match listener.accept() {
            Ok((mut socket, _)) => {
                let both = Interest::READABLE | Interest::WRITABLE;
                if poll.registry().register(&mut socket, SOCKET, both).is_ok() {
                    if scrapes.len() == MAX_CONNECTIONS {
                        scrapes.pop_front();
                    }
                    let stage = Stage::Asking(Vec::new());
                    scrapes.push_back(Scrape { socket, deadline: Instant::now() + deadline, stage });
                }
                Some(Duration::ZERO)
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => None,
            Err(_) => Some(RETRY),
        };
        scrapes.retain_mut(|scrape| {
            let waits = |error: io::Error| error.kind() == ErrorKind::WouldBlock;
            Instant::now() < scrape.deadline && scrape.advance(page).is_err_and(waits)
        });
    }
}

struct Scrape {
    socket: TcpStream,
    deadline: Instant,
    stage: Stage,
}

enum Stage {
    Asking(Vec<u8>),
    Answering { answer: String, sent: usize },
}

impl Scrape {
    /// Runs until the connection is over or would block.
    fn advance(&mut self, page: &dyn Fn() -> String) -> io::Result<()> {
        loop {
            let moved = match &mut self.stage {
                Stage::Asking(request) => {
                    let mut buffer = [0; MAX_REQUEST_BYTES];
                    let len = self.socket.read(&mut buffer[request.len()..])?;
                    request.extend_from_slice(&buffer[..len]);
                    if let Some(answer) = answer(request, page) {
                        self.stage = Stage::Answering { answer, sent: 0 };
                    }
                    len
                }
                Stage::Answering { answer, sent } if *sent == answer.len() => 0,
                Stage::Answering { answer, sent } => {
                    self.socket.write(&answer.as_bytes()[*sent..]).inspect(|len| *sent += len)?
                }
            };
            if moved == 0 {
                return Ok(());
            }
        }
    }
}

/// `None` until the request's head is whole.
fn answer(bytes: &[u8], page: &dyn Fn() -> String) -> Option<String> {
    let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut request = httparse::Request::new(&mut headers);
    let refusal = match request.parse(bytes) {
        Ok(httparse::Status::Partial) if bytes.len() < MAX_REQUEST_BYTES => return None,
        Ok(httparse::Status::Partial) | Err(httparse::Error::TooManyHeaders) => {
            "431 Request Header Fields Too Large"
        }
        Err(_) => "400 Bad Request",
        Ok(_) if request.path.and_then(|path| path.split('?').next()) != Some("/metrics") => "404 Not Found",
        Ok(_) if request.method != Some("GET") => "405 Method Not Allowed",
        Ok(_) => {
            return Some(response("200 OK", "application/openmetrics-text; version=1.0.0", &page()));
        }
    };
    Some(response(refusal, "text/plain", "Only GET /metrics is served here.\n"))
}

fn response(status: &str, kind: &str, body: &str) -> String {
    format!(
        "HTTP/1.1 {status}\r\nContent-Type: {kind}; charset=utf-8\r\nContent-Length: {}\r\n\
         Allow: GET\r\nConnection: close\r\n\r\n{body}",
        body.len()
    )
}

#[cfg(test)]
mod tests {
    use std::net::{Ipv4Addr, TcpStream};

    use super::*;

    /// More than the system buffers for a reader that does not read.
    const PAGE_BYTES: usize = 32 << 20;

    fn service(deadline: Duration) -> Service {
        Service::start((Ipv4Addr::LOCALHOST, 0).into(), deadline, || "x".repeat(PAGE_BYTES)).unwrap()
    }

    fn ask(service: &Service, request: &str) -> TcpStream {
        let mut socket = TcpStream::connect(service.address).unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        socket.write_all(request.as_bytes()).unwrap();
        socket
    }

    fn bytes_until_closed(mut socket: TcpStream) -> usize {
        io::copy(&mut socket, &mut io::sink()).unwrap() as usize
    }

    #[test]
    fn a_request_that_never_ends_is_closed_at_the_deadline() {
        let service = service(Duration::from_millis(200));
        assert_eq!(bytes_until_closed(ask(&service, "")), 0);
    }

    #[test]
    fn a_scraper_that_does_not_read_keeps_no_other_waiting() {
        let service = service(Duration::from_secs(600));
        let stalled = ask(&service, "GET /metrics HTTP/1.1\r\n\r\n");
        assert!(bytes_until_closed(ask(&service, "GET /metrics HTTP/1.1\r\n\r\n")) > PAGE_BYTES);
        assert!(bytes_until_closed(stalled) > PAGE_BYTES);
    }

    #[test]
    fn one_connection_too_many_closes_the_oldest() {
        let service = service(Duration::from_secs(600));
        let mut silent: VecDeque<_> = (0..=MAX_CONNECTIONS).map(|_| ask(&service, "")).collect();
        assert_eq!(bytes_until_closed(silent.pop_front().unwrap()), 0);
        silent[0].write_all(b"GET / HTTP/1.1\r\n\r\n").unwrap();
        assert!(bytes_until_closed(silent.pop_front().unwrap()) > 0);
    }
}
