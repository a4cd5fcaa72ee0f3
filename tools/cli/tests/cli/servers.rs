//! The servers that the tests join: the program's own, and games on a thread of the test.

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use lanewire::{Pacer, Schema, Server, ServerBuilder, ServerEvent};

use crate::lanewire;

pub(crate) const ANY_PORT: &str = "quic://127.0.0.1:0";

/// A running `lanewire serve`, which is killed when this is dropped.
pub(crate) struct Served {
    pub(crate) child: Child,
    pub(crate) stdout: BufReader<ChildStdout>,
    pub(crate) urls: Vec<String>,
}

pub(crate) fn serve_command(flags: &str) -> Command {
    let mut command = lanewire();
    command
        .args(["--json", "serve", "--scene", "drift", "--listen", ANY_PORT])
        .args(flags.split_whitespace());
    command
}

impl Served {
    pub(crate) fn drift(flags: &str) -> Self {
        Self::start(&mut serve_command(flags))
    }

    pub(crate) fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let mut served = Self { child, stdout, urls: Vec::new() };
        served.urls = serde_json::from_value(served.next_object()["join"].take()).unwrap();
        served
    }

    pub(crate) fn next_object(&mut self) -> serde_json::Value {
        let mut line = String::new();
        self.stdout.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A server on loopback for a schema's tables.
pub(crate) fn game(tables: &str) -> ServerBuilder {
    Server::builder(Schema::from_toml(&format!("name = 'test'\n{tables}")).unwrap()).listen(ANY_PORT)
}

/// Ticks `server` and gives its events to `handle`, for as long as `client` takes with its join URL.
pub(crate) fn while_hosting<R: Send>(
    server: Server,
    mut handle: impl FnMut(&mut Server, ServerEvent) + Send,
    client: impl FnOnce(&str) -> R,
) -> R {
    let step = move |server: &mut Server| {
        while let Some(event) = server.poll() {
            handle(server, event);
        }
    };
    while_stepping(server, step, client)
}

/// The same, with a `step` before each tick that must poll.
pub(crate) fn while_stepping<R: Send>(
    mut server: Server,
    mut step: impl FnMut(&mut Server) + Send,
    client: impl FnOnce(&str) -> R,
) -> R {
    struct Raise<'a>(&'a AtomicBool);
    impl Drop for Raise<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }

    let (url, done) = (server.join_url(), AtomicBool::new(false));
    thread::scope(|scope| {
        scope.spawn(|| {
            let (start, mut pacer) = (Instant::now(), Pacer::new(server.config().tick_rate));
            while !done.load(Ordering::Relaxed) && start.elapsed() < Duration::from_secs(120) {
                step(&mut server);
                server.tick();
                pacer.wait();
            }
        });
        let _stop_even_on_a_panic = Raise(&done);
        client(&url)
    })
}
