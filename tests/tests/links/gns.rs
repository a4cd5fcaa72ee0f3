//! The GameNetworkingSockets link: the conformance suite through the relay, and what is particular to it.
//!
//! Nothing here depends on the feature `gns` to compile, so a build that left it out fails every test.

use std::net::UdpSocket;
use std::time::Duration;

use lanewire::IoThread;
use lanewire::internal::{Clock, ConnectOptions, ListenOptions, connect, listen};
use lanewire_core::link::Outgoing::Stream;
use lanewire_core::link::{Faults, Link, LinkLimits, StreamId, Transport};
use lanewire_tests::conformance::Harness;
use lanewire_tests::{PATIENCE, Probe, Relay, wait_until};

use crate::sockets::{Net, Server, assert_refused, loopbacks};

/// The thread is dropped before the relay, which carries its last closes.
struct Gns {
    io: IoThread,
    relay: Relay,
    url: String,
    clock: Clock,
}

fn listening(limits: LinkLimits) -> ListenOptions {
    ListenOptions { limits, allow_insecure: true, ..ListenOptions::default() }
}

fn connecting(limits: LinkLimits) -> ConnectOptions {
    ConnectOptions { limits, allow_insecure: true, ..ConnectOptions::default() }
}

impl Harness for Gns {
    const TRANSPORT: Transport = Transport::Gns;

    fn listen(limits: LinkLimits) -> (Self, Box<dyn Link + Send>) {
        let (io, clock) = (IoThread::new().unwrap(), Clock::real());
        let server = listen(&io, &clock, "gns://127.0.0.1:0", &listening(limits)).unwrap();
        let relay = Relay::start(server.addresses[0], Faults::default(), 1);
        (Self { io, url: relay.url(&server.join_url), relay, clock }, server.link)
    }

    fn connect(&mut self, limits: LinkLimits) -> Box<dyn Link + Send> {
        connect(&self.io, &self.clock, &self.url, &connecting(limits)).unwrap()
    }

    fn set_faults(&mut self, faults: Faults) {
        self.relay.set_faults(faults);
    }

    fn clock(&self) -> &Clock {
        &self.clock
    }
}

lanewire_tests::link_conformance!(Gns);

const PATIENT: LinkLimits = LinkLimits { timeout: PATIENCE, inbox_bytes: 1 << 20 };

fn serve(net: &Net, host: &str) -> Server {
    net.listen_with(&format!("gns://{host}:0"), &listening(PATIENT)).unwrap()
}

fn join(net: &Net, url: &impl ToString) -> Probe {
    let mut client = net.connect_with(url, &connecting(PATIENT)).unwrap();
    client.wait_open();
    client
}

/// A server and a client on a path of this many bytes a second and a round trip of 80 ms.
fn across(bandwidth: u64) -> (Probe, Probe, Gns) {
    let (mut net, server) = Gns::listen(PATIENT);
    net.set_faults(Faults::default().bytes_per_second(bandwidth).delay(Duration::from_millis(40)));
    let (mut server, client) = (Probe::new(server, &net.clock), Probe::new(net.connect(PATIENT), &net.clock));
    server.wait_open();
    (server, client, net)
}

#[test]
fn three_megabytes_at_twenty_megabits_raise_the_rate_past_the_librarys_own_and_the_figures_show_it() {
    let (mut server, mut client, _net) = across(2_500_000);
    let fixed = server.stats().capacity.unwrap();
    server.send(Stream(StreamId(0)), &vec![7; 3_000_000]);
    let mut highest = fixed;
    client.wait("three megabytes", |seen| {
        highest = highest.max(server.stats().capacity.unwrap());
        seen.stream_bytes() == 3_000_000
    });
    assert!(highest > 2 * fixed, "from {fixed} to {highest} bytes a second");
    drop((server, client));
}

#[test]
fn a_narrow_path_lowers_the_rate() {
    let (mut server, client, net) = across(40_000);
    server.send(Stream(StreamId(0)), &[7; 60_000]);
    wait_until(&net.clock, "the rate to fall", || {
        if server.stats().backlog < 20_000 {
            server.send(Stream(StreamId(0)), &[7; 20_000]);
        }
        server.stats().capacity.unwrap() < 60_000
    });
    drop((server, client));
}

#[test]
fn localhost_is_both_families_and_a_client_that_races_them_is_one_connection() {
    let net = Net::new();
    let mut server = serve(&net, "localhost");
    assert_eq!(server.addresses.len(), loopbacks().len());
    assert!(server.addresses.iter().all(|address| address.port() == server.url.port()));
    let hosts = loopbacks().iter().chain(&["localhost"]);
    let clients: Vec<_> = hosts.map(|host| join(&net, &server.at(host))).collect();
    server.probe.wait_for_connections(clients.len());
    let families = server.probe.conns.values().map(|seen| seen.info.as_ref().unwrap().address.unwrap());
    assert_eq!(families.clone().any(|address| address.is_ipv6()), loopbacks().len() == 2);
    assert!(
        families.clone().count() == clients.len() && families.into_iter().all(|it| it.ip().is_loopback())
    );
}

#[test]
fn localhost_reaches_a_server_on_either_loopback() {
    let net = Net::new();
    for host in loopbacks() {
        let mut server = serve(&net, host);
        let _client = join(&net, &server.at("localhost"));
        assert_eq!(server.probe.wait_open().address.unwrap().ip(), server.addresses[0].ip());
    }
}

#[test]
fn a_port_that_is_taken_is_named() {
    let taken = UdpSocket::bind("127.0.0.1:0").unwrap();
    let url = format!("gns://{}", taken.local_addr().unwrap());
    assert_refused(Net::new().listen_with(&url, &listening(PATIENT)), "stop what uses the port");
}

#[test]
fn many_endpoints_share_the_library_and_get_only_their_own_messages() {
    let nets = [Net::new(), Net::new()];
    let mut servers: Vec<_> = (0..6).map(|index| serve(&nets[index % 2], "127.0.0.1")).collect();
    let mut clients: Vec<_> = servers.iter().map(|server| join(&nets[0], &server.url)).collect();
    for round in 0..6 {
        for (index, (client, server)) in clients.iter_mut().zip(&mut servers).enumerate() {
            client.send(Stream(StreamId(0)), &[index as u8]);
            let seen = server.probe.wait("its own client", |seen| seen.stream_bytes() > round);
            assert_eq!(seen.streams[&0], vec![index as u8; round + 1]);
        }
        drop((servers.pop(), clients.pop()));
    }
}

#[test]
fn garbage_opens_no_connection_and_disturbs_none() {
    let net = Net::new();
    let mut server = serve(&net, "127.0.0.1");
    let mut client = join(&net, &server.url);
    let (socket, mut rng) = (UdpSocket::bind("127.0.0.1:0").unwrap(), fastrand::Rng::with_seed(1));
    for round in 1..=20 {
        for first in [0x80, 32, 33, 34, 35, 36, 37, rng.u8(..)] {
            let mut packet = vec![0; rng.usize(1..1400)];
            rng.fill(&mut packet);
            packet[0] = first;
            socket.send_to(&packet, server.addresses[0]).unwrap();
        }
        client.send(Stream(StreamId(0)), b".");
        server.probe.wait("the honest client", |seen| seen.stream_bytes() == round);
    }
    assert_eq!(server.probe.conns.len(), 1);
}

/// Whether this process runs only the test `name`. If not, it has run the test in one that does.
#[cfg(target_os = "linux")]
fn alone(name: &str) -> bool {
    const ALONE: &str = "LANEWIRE_TEST_ALONE";
    let alone = std::env::var_os(ALONE).is_some();
    if !alone {
        let mut command = std::process::Command::new(std::env::current_exe().unwrap());
        let output = command.args(["--exact", &format!("gns::{name}")]).env(ALONE, "1").output().unwrap();
        let passed = String::from_utf8_lossy(&output.stdout).contains("1 passed");
        assert!(output.status.success() && passed && output.stderr.is_empty(), "{output:?}");
    }
    alone
}

/// A socket for anything else, such as a relay or a STUN server, would show in the count.
#[cfg(target_os = "linux")]
#[test]
fn the_library_opens_only_the_endpoints_sockets_and_ends_with_its_last_user() {
    if !alone("the_library_opens_only_the_endpoints_sockets_and_ends_with_its_last_user") {
        return;
    }
    let list = |kind| std::fs::read_dir(format!("/proc/self/{kind}")).unwrap();
    let counts = || ["task", "fd"].map(|kind| list(kind).count());
    let internet_sockets = || {
        let tables =
            ["udp", "udp6", "tcp", "tcp6"].map(|it| std::fs::read_to_string(format!("/proc/net/{it}")));
        let lines = tables.iter().flatten().flat_map(|table| table.lines());
        let names: Vec<_> =
            lines.flat_map(|it| it.split_whitespace().nth(9)).map(|it| format!("socket:[{it}]")).collect();
        let open = list("fd").flat_map(|entry| std::fs::read_link(entry?.path()));
        open.filter(|target| names.iter().any(|name| target.as_os_str() == &**name)).count()
    };
    let (mut baseline, clock) = (counts(), Clock::real());
    for round in 0..5 {
        let net = Net::new();
        let mut server = serve(&net, "127.0.0.1");
        let client = join(&net, &server.url);
        server.probe.wait_open();
        assert_eq!(counts()[0], baseline[0] + 2, "one I/O thread, and one for the library");
        wait_until(&clock, "one socket an endpoint", || internet_sockets() == 2);
        drop((client, server, net));
        if round == 0 {
            // The library keeps /dev/urandom and its process's status open from its first use on.
            assert!(counts()[1] <= baseline[1] + 2);
            baseline[1] = counts()[1];
        }
        wait_until(&clock, "the baseline", || counts() == baseline);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_process_may_exit_in_the_middle_of_a_transfer() {
    if alone("a_process_may_exit_in_the_middle_of_a_transfer") {
        let (mut server, mut client, net) = across(2_500_000);
        server.send(Stream(StreamId(0)), &vec![7; 3_000_000]);
        client.wait("the start", |seen| seen.stream_bytes() > 0);
        std::mem::forget((server, client, net));
    }
}
