//! What one peer or one address may make a server read and hold is limited, and costs the others nothing (G8).

use std::time::Duration;

use lanewire::schema::{Delivery, LaneDef};
use lanewire::{ClientConfig, ClientSession, CloseCode, Rpc, Schema, ServerConfig};
use lanewire::{ServerSession, Transport};
use lanewire_core::link::{ConnId, ConnInfo, Incoming, Outgoing};
use lanewire_core::session::Session;

use crate::game::*;
use crate::rig::*;

#[derive(Rpc)]
#[lanewire(to = "server")]
struct Flags {
    all: Vec<bool>,
}

/// Has one of two clients do `send` in every tick, and gives the text that it is closed with.
fn flood(config: fn(&mut ServerConfig), send: impl Fn(&mut Player)) -> String {
    let packed = LaneDef::new("packed", Delivery::Reliable).compressed();
    let schema = Schema::builder("floods").rpc::<Flags>().with(packed).build().unwrap();
    let mut rig = Rig::start(Transport::Memory, schema, config);
    let [flooder, bystander] = [clean(); 2].map(|faults| rig.join(faults));
    rig.within(secs(10), |rig| {
        rig[bystander].send("reliable", "hello").unwrap();
        let closed = rig[flooder].disconnect_reason().is_some();
        if !closed {
            send(&mut rig[flooder]);
        }
        closed
    });
    let why = rig.end_of(flooder);
    assert_eq!((why.code, rig[bystander].disconnect_reason()), (CloseCode::RATE_LIMITED, None));
    rig.until(|rig| !rig.departures().is_empty());
    assert_eq!(rig.comings_and_goings(), ["left"]);
    why.text
}

#[test]
fn a_peer_that_passes_a_budget_is_closed_with_its_name() {
    let bytes = flood(
        |config| config.inbound_bytes_per_second = 10_000,
        |player| player.send("unreliable", noise(900)).unwrap(),
    );
    assert!(bytes.contains("`inbound_bytes_per_second` of 10000"), "{bytes}");
    let messages = flood(
        |config| config.inbound_messages_per_second = 500,
        |player| (0..100).for_each(|_| player.send("reliable", []).unwrap()),
    );
    assert!(messages.contains("`inbound_messages_per_second` of 500"), "{messages}");
    let decode = |config: &mut ServerConfig| config.inbound_decoded_bytes_per_second = 100_000;
    let compressed = flood(decode, |player| player.send("packed", [0; 50_000]).unwrap());
    let elements = flood(decode, |player| _ = player.call(Flags { all: vec![true; 500] }).unwrap());
    for text in [compressed, elements] {
        assert!(text.contains("`inbound_decoded_bytes_per_second` of 100000"), "{text}");
    }
}

#[test]
fn what_an_honest_client_queued_during_an_outage_or_the_servers_stall_is_no_flood() {
    for outage in [true, false] {
        let mut rig = Rig::with(1, |config| config.inbound_messages_per_second = 200);
        match outage {
            true => rig[0].link().partition(),
            false => rig.server_stalled = true,
        }
        let mut sent = 0;
        rig.play(secs(25), |rig, _| {
            (0..2).for_each(|_| rig[0].send("reliable", "x").unwrap());
            sent += 2;
        });
        rig[0].link().heal();
        rig.server_stalled = false;
        rig.until(|rig| rig.messages().len() == sent);
        assert!(rig.departures().is_empty());
    }
}

/// A server that is told of connections from any address, with no link.
struct Door {
    server: ServerSession,
    next: u64,
}

impl Door {
    /// Connects, says hello if `greets`, and gives the text of the refusal if there is one.
    fn knock(&mut self, ip: &str, greets: bool) -> Option<String> {
        self.next += 1;
        let (now, conn, address) =
            (Duration::ZERO, ConnId(self.next), Some((ip.parse::<std::net::IpAddr>().unwrap(), 1).into()));
        let opened =
            Incoming::Connected(ConnInfo { transport: Transport::Quic, address, max_datagram: 1200 });
        self.server.handle(now, 0, conn, opened.clone(), &[]);
        let mut client = ClientSession::new(None, ClientConfig::default()).unwrap();
        client.handle(now, 0, conn, opened, &[]);
        if let (true, Some((_, Outgoing::Stream(stream), hello))) = (greets, client.outbox(0).pop()) {
            self.server.handle(now, 0, conn, Incoming::Stream { stream, at: now }, hello);
        }
        while self.server.poll_event().is_some() {}
        let refusal = match self.server.outbox(0).pop() {
            Some((_, Outgoing::Close { reason, .. }, _)) => Some(reason.text().to_owned()),
            _ => None,
        };
        if refusal.is_none() && greets {
            self.server.handle(now, 0, conn, Incoming::Datagram { at: now }, &[]);
            while self.server.poll_event().is_some() {}
        }
        refusal
    }
}

#[test]
fn one_address_gets_only_its_share_of_seats_and_of_waiting_places() {
    for greets in [true, false] {
        let mut config = ServerConfig::default();
        config.max_peers_per_address = 2;
        let mut door = Door { server: ServerSession::new(schema(), config).unwrap(), next: 0 };
        for [first, second, third] in
            [["192.0.2.1", "192.0.2.1", "::ffff:192.0.2.1"], ["2001:db8::1", "2001:db8::2", "2001:db8::3"]]
        {
            assert_eq!([first, second].map(|ip| door.knock(ip, greets)), [None, None]);
            assert!(door.knock(third, greets).unwrap().contains("`max_peers_per_address` of 2"));
        }
        for ip in ["192.0.2.2", "2001:db8:0:1::1", "127.0.0.1", "127.0.0.1", "127.0.0.1"] {
            assert_eq!(door.knock(ip, greets), None);
        }
    }
}
