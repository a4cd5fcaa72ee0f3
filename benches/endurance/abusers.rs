//! Clients that flood, babble, stall and never read. All of it goes to the benchmark's own server, on loopback.

use std::collections::VecDeque;
use std::io::Write;
use std::net::{SocketAddr, TcpStream, UdpSocket};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, ensure};
use bench_kit::report;
use bench_kit::rig::{PERIOD, Ticker};
use fastrand::Rng;
use lanewire::internal::{Clock, ConnectOptions, connect};
use lanewire::{Client, IoThread};
use lanewire_core::link::{Inbox, Incoming, JoinUrl, Link, Outbox, Outgoing, StreamId};

use crate::game::Echo;
use crate::player;

/// Of each kind that holds a connection.
const EACH: usize = 4;

/// The calls of a flooder in each turn, of which there are 60 a second.
const FLOOD: usize = 100;

/// The handshakes that are left half done at any time, on each of UDP and TCP.
const HALF_OPEN: usize = 200;

pub(crate) fn run(url: &str, stop: &AtomicBool) -> Result<()> {
    let (io, clock, mut rng) = (IoThread::new()?, Clock::real(), Rng::with_seed(1));
    let parsed: JoinUrl = url.parse()?;
    let address = SocketAddr::new(parsed.host().parse()?, parsed.port());
    let join =
        || anyhow::Ok(player::builder(&io)?.config(|config| config.max_requests = usize::MAX).connect(url)?);
    let dial = |url: &str| connect(&io, &clock, url, &ConnectOptions::default());

    let mut flooders = (0..EACH).map(|_| join()).collect::<Result<Vec<_>>>()?;
    let mut sleepers = (0..EACH).map(|_| Ok((join()?, false))).collect::<Result<Vec<_>>>()?;
    let mut babblers = (0..EACH).map(|_| dial(url)).collect::<Result<Vec<_>, _>>()?;
    let (mut mutes, mut stalled, mut sockets) = (VecDeque::new(), VecDeque::new(), VecDeque::new());
    // It passes a client's packets on and drops the answers, so each handshake stops after its first flight.
    let one_way = UdpSocket::bind((address.ip(), 0))?;
    one_way.set_nonblocking(true)?;
    let one_way_url = parsed.with_port(one_way.local_addr()?.port()).to_string();

    let (mut ticker, mut turn, mut calls, mut ejected, mut packet) =
        (Ticker::new(PERIOD), 0u32, 0u32, 0u32, [0; 1500]);
    while !stop.load(Ordering::Relaxed) {
        for flooder in &mut flooders {
            calls += flood(flooder, FLOOD, "x");
            if flooder.disconnect_reason().is_some() {
                *flooder = join()?;
            }
        }
        for (sleeper, asleep) in sleepers.iter_mut().filter(|(_, asleep)| !*asleep) {
            *asleep = flood(sleeper, 100, &"z".repeat(20_000)) > 0;
        }
        if turn % 6 == 0 {
            for babbler in &mut babblers {
                if babble(babbler.as_mut(), &clock, &mut rng) {
                    (*babbler, ejected) = (dial(url)?, ejected + 1);
                }
            }
            keep(&mut mutes, dial(url)?);
        }
        if turn % 3 == 0 {
            keep(&mut stalled, dial(&one_way_url)?);
            let mut socket = TcpStream::connect_timeout(&address, Duration::from_secs(10))?;
            _ = socket.write_all(b"GET / HTTP/1.1\r\nHost: ");
            keep(&mut sockets, socket);
        }
        while let Ok((len, from)) = one_way.recv_from(&mut packet) {
            if from != address {
                _ = one_way.send_to(&packet[..len], address);
            }
        }
        for _ in 0..30 {
            rng.fill(&mut packet);
            _ = one_way.send_to(&packet[..rng.usize(1..1400)], address);
        }
        turn += 1;
        ticker.wait();
    }
    ensure!(calls > 0 && sleepers.iter().all(|(_, asleep)| *asleep), "the abusers did not get in");
    report("calls", calls.into());
    report("ejected", ejected.into());
    Ok(())
}

fn keep<T>(held: &mut VecDeque<T>, new: T) {
    held.push_front(new);
    held.truncate(HALF_OPEN);
}

/// Returns how many calls were accepted.
fn flood(client: &mut Client, count: usize, text: &str) -> u32 {
    while client.poll().is_some() {}
    let made = (0..count).filter(|_| client.call(Echo { text: text.into() }).is_ok()).count();
    client.flush();
    made as u32
}

/// Sends noise over a link that has connected. Returns whether the server has closed it for that.
fn babble(link: &mut dyn Link, clock: &Clock, rng: &mut Rng) -> bool {
    let (mut inbox, mut outbox, mut noise) = (Inbox::default(), Outbox::default(), [0; 1000]);
    link.receive(clock.now(), &mut inbox);
    while let Some((conn, item, _)) = inbox.pop() {
        match item {
            Incoming::Connected(_) => (0..64).for_each(|stream| {
                rng.fill(&mut noise);
                outbox.push(conn, Outgoing::Stream(StreamId(stream)), &noise);
                outbox.push(conn, Outgoing::Datagram, &noise);
            }),
            Incoming::Closed(_) => return true,
            _ => {}
        }
    }
    link.send(clock.now(), &mut outbox);
    false
}
