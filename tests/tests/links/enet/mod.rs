//! The ENet link: the conformance suite through the relay, and what is particular to ENet.

mod strangers;

use std::time::Duration;

use lanewire::IoThread;
use lanewire::internal::{Clock, ConnectOptions, ListenOptions, connect, listen};
use lanewire_core::link::Outgoing::{Datagram, Stream};
use lanewire_core::link::{Faults, Link, LinkLimits, StreamId, Transport};
use lanewire_tests::conformance::Harness;
use lanewire_tests::{PATIENCE, Probe, Relay, wait_until};

use crate::sockets::{Net, Server, assert_refused, loopbacks};

/// The thread is dropped before the relay, which carries its last closes.
struct Enet {
    io: IoThread,
    relay: Relay,
    url: String,
    clock: Clock,
}

impl Harness for Enet {
    const TRANSPORT: Transport = Transport::Enet;

    fn listen(limits: LinkLimits) -> (Self, Box<dyn Link + Send>) {
        let (io, clock) = (IoThread::new().unwrap(), Clock::real());
        let server =
            listen(&io, &clock, "enet://127.0.0.1:0", &ListenOptions { limits, ..serving() }).unwrap();
        let relay = Relay::start(server.addresses[0], Faults::default(), 1);
        (Self { io, url: relay.url(&server.join_url), relay, clock }, server.link)
    }

    fn connect(&mut self, limits: LinkLimits) -> Box<dyn Link + Send> {
        connect(&self.io, &self.clock, &self.url, &ConnectOptions { limits, ..dialing() }).unwrap()
    }

    fn set_faults(&mut self, faults: Faults) {
        self.relay.set_faults(faults);
    }

    fn clock(&self) -> &Clock {
        &self.clock
    }
}

lanewire_tests::link_conformance!(Enet);

fn serving() -> ListenOptions {
    ListenOptions { allow_insecure: true, ..ListenOptions::default() }
}

fn dialing() -> ConnectOptions {
    ConnectOptions { allow_insecure: true, ..ConnectOptions::default() }
}

fn serve(net: &Net, url: &str) -> Server {
    net.listen_with(url, &serving()).unwrap()
}

fn dial(net: &Net, url: &impl ToString) -> Probe {
    let mut client = net.connect_with(url, &dialing()).unwrap();
    client.wait_open();
    client
}

#[test]
fn both_ends_need_allow_insecure_and_are_told_why() {
    let net = Net::new();
    assert_refused(net.listen_with("enet://127.0.0.1:0", &ListenOptions::default()), "is not encrypted");
    let server = serve(&net, "enet://127.0.0.1:0");
    assert_refused(net.connect_with(&server.url, &ConnectOptions::default()), "allow_insecure");
}

#[test]
fn localhost_works_on_either_family_and_as_a_place_to_listen() {
    let net = Net::new();
    for host in loopbacks() {
        let server = serve(&net, &format!("enet://{host}:0"));
        assert_eq!(dial(&net, &server.at("localhost")).wait_open().address, Some(server.addresses[0]));
    }
    let mut server = serve(&net, "enet://localhost:0");
    assert_eq!(server.addresses.len(), loopbacks().len());
    let clients: Vec<_> = loopbacks().iter().map(|host| dial(&net, &server.at(host))).collect();
    server.probe.wait_for_connections(clients.len());
}

#[test]
fn the_join_url_carries_the_range_coder_and_a_client_without_it_still_understands() {
    const LEN: u64 = 50_000;
    let (net, text) = (Net::new(), b"north ".repeat(LEN as usize / 6));
    let mut server = serve(&net, "enet://127.0.0.1:0?compress=range");
    let url = server.url.to_string();
    let plain = url.strip_suffix("?compress=range").unwrap();
    for (count, (url, compresses)) in (1..).zip([(&*url, true), (plain, false)]) {
        let mut client = dial(&net, &url);
        server.probe.wait_for_connections(count);
        for end in [&mut client, &mut server.probe] {
            end.send(Stream(StreamId(0)), &text);
        }
        for (end, compressed) in [(&mut client, true), (&mut server.probe, compresses)] {
            assert!(end.wait("the text", |seen| seen.stream_bytes() == text.len()).streams[&0] == text);
            // Resends can only add to it.
            match compressed {
                true => assert!(end.stats().bytes_received < LEN / 2, "{:?}", end.stats()),
                false => wait_until(&net.clock, "the figures", || end.stats().bytes_received > LEN),
            }
        }
    }
}

#[test]
fn a_round_trip_longer_than_the_handshakes_resends_still_connects() {
    let net = Net::new();
    let mut server = serve(&net, "enet://127.0.0.1:0");
    let relay = Relay::start(server.addresses[0], Faults::default().delay(Duration::from_millis(300)), 1);
    let client = dial(&net, &relay.url(&server.url));
    server.probe.wait_open();
    relay.set_faults(Faults::default());
    drop((client, server, net));
}

/// Jitter is what makes ENet's own throttle drop packets, and it is the more likely as a connection starts.
#[test]
fn unreliable_packets_all_arrive_from_the_first_second_however_unevenly_the_game_polls() {
    let net = Net::new();
    let mut server = serve(&net, "enet://127.0.0.1:0");
    let steady = Faults::default().delay(Duration::from_millis(5));
    let relay = Relay::start(server.addresses[0], steady, 1);
    let mut client = dial(&net, &relay.url(&server.url));
    server.probe.wait_open();
    relay.set_faults(steady.jitter(Duration::from_millis(40)));
    let (mut rng, start, mut sent) = (fastrand::Rng::with_seed(1), net.clock.now(), 0);
    while sent < 120 {
        net.clock.advance(Duration::from_millis(rng.u64(5..=50)));
        while sent < 120.min(((net.clock.now() - start).as_secs_f64() * 60.0) as usize) {
            for end in [client.poll(), server.probe.poll()] {
                end.send(Datagram, &[7; 200]);
                // The throttle moves with each acknowledgement.
                end.send(Stream(StreamId(0)), b".");
            }
            sent += 1;
        }
    }
    for end in [&mut client, &mut server.probe] {
        end.wait("every datagram", |seen| seen.datagrams.len() == sent);
        assert_eq!(end.stats().datagrams_dropped, 0);
    }
    drop((client, server, net));
}

/// ENet alone would resend after 1, 2, 4... timeouts, so the first try after healing would come ever later.
#[test]
fn a_stream_resumes_soon_after_a_blackout() {
    let limits = LinkLimits { timeout: PATIENCE, ..LinkLimits::default() };
    let (mut net, server) = Enet::listen(limits);
    let (mut server, mut client) =
        (Probe::new(server, &net.clock), Probe::new(net.connect(limits), net.clock()));
    client.wait_open();
    server.wait_open();
    net.set_faults(Faults::default().partition());
    // Written at even steps, some are far from their next try whenever the path heals.
    for stream in 0..30 {
        server.send(Stream(StreamId(stream)), b".");
        net.clock.advance(Duration::from_millis(100));
    }
    net.set_faults(Faults::default());
    let healed = net.clock.now();
    client.wait("every stream", |seen| seen.stream_bytes() == 30);
    let waited = net.clock.now() - healed;
    assert!(waited < Duration::from_secs(2), "{waited:?}");
    drop((client, server));
}

/// Twice what the path carries is offered, and its buffer would hold all the excess.
#[test]
fn a_bottleneck_gets_fresh_datagrams_and_the_rest_are_counted() {
    const COUNT: u32 = 800;
    let net = Net::new();
    let mut server = serve(&net, "enet://127.0.0.1:0");
    let slow = Faults::default().bytes_per_second(100_000).delay(Duration::from_millis(20));
    let relay = Relay::start(server.addresses[0], slow, 1);
    relay.set_buffer(PATIENCE);
    let mut client = dial(&net, &relay.url(&server.url));
    server.probe.wait_open();
    let start = net.clock.now();
    for number in 0..COUNT {
        wait_until(&net.clock, "its turn", || net.clock.now() >= start + number * Duration::from_millis(5));
        server.probe.send(Datagram, &number.to_be_bytes().repeat(250));
    }
    let before = client.poll().seen().datagrams.len();
    let last = (COUNT - 1).to_be_bytes();
    let seen = client.wait("the last", |seen| seen.datagrams.last().is_some_and(|it| it.starts_with(&last)));
    let (arrived, dropped) = (seen.datagrams.len(), server.probe.stats().datagrams_dropped as usize);
    println!("{arrived} arrived, {} of them ahead of the last", arrived - before);
    // With no window, 400 would have been queued ahead of it.
    assert!(arrived > 200 && arrived - before < 150, "{before} and then {arrived}");
    assert_eq!(arrived + dropped, COUNT as usize);
    drop((client, server, net));
}
