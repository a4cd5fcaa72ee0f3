//! What holds on every real link alike: its name, the handshake rate and the bandwidth cap.

use std::time::Duration;

use lanewire::internal::with_webtransport;
use lanewire::{Client, ClientBuilder, IoThread, Server, ServerConfig, Transport};

use crate::game::*;
use crate::rig::*;

pub(crate) const LINKS: [Transport; 5] =
    [Transport::Quic, Transport::WebTransport, Transport::WebSocket, Transport::Gns, Transport::Enet];

/// Many handshakes at once take long in a debug build on a busy machine.
const LONG: (Duration, Duration) = (secs(60), secs(60));

pub(crate) fn client(link: Transport) -> ClientBuilder {
    let builder = Client::builder(schema())
        .config(|config| (config.timeout, config.join_timeout) = LONG)
        .allow_insecure();
    if link == Transport::WebTransport { with_webtransport(builder, "https://game.example") } else { builder }
}

/// One server on all links.
fn rig(config: impl FnOnce(&mut ServerConfig)) -> Rig {
    let builder = Server::builder(schema()).config(|config| (config.timeout, config.join_timeout) = LONG);
    let builder = builder.config(config).allow_insecure();
    Rig::around(LINKS.into_iter().fold(builder, |builder, link| builder.listen(listen_url(link))))
}

fn dial(rig: &mut Rig, link: Transport, io: &IoThread) -> usize {
    let url = &rig.server.join_urls()[LINKS.iter().position(|other| *other == link).unwrap()];
    rig.add(client(link).io_thread(io).connect(url).unwrap())
}

#[test]
fn one_server_listens_on_every_link_and_each_peer_reports_its_own() {
    let (io, mut rig) = (IoThread::new().unwrap(), rig(|_| {}));
    LINKS.into_iter().for_each(|link| _ = dial(&mut rig, link, &io));
    rig.server.spawn(unit(1)).unwrap();
    rig.converge();
    for (index, link) in LINKS.into_iter().enumerate() {
        let info = rig.server.peer(rig[index].id()).unwrap();
        assert_eq!(
            [info.transport, rig.stats(index).transport, rig[index].stats().unwrap().transport],
            [link; 3]
        );
    }
}

/// One a second allows four at once.
#[test]
fn an_address_is_held_to_its_handshake_rate_on_each_link() {
    std::thread::scope(|scope| {
        for link in LINKS {
            scope.spawn(move || {
                let (io, mut rig) =
                    (IoThread::new().unwrap(), rig(|config| config.handshakes_per_second = 1));
                let start = rig.clock.now();
                (0..20).for_each(|_| _ = dial(&mut rig, link, &io));
                let joined =
                    |rig: &Rig| rig.players.iter().filter(|player| player.is_synced()).count() as u64;
                rig.until(|rig| joined(rig) >= 3);
                rig.run(ms(700));
                let allowed = 4 + (rig.clock.now() - start).as_secs();
                assert!(joined(&rig) <= allowed, "{link}: {} joined, over {allowed}", joined(&rig));
            });
        }
    });
}

#[test]
fn a_full_match_joins_at_once_from_one_address_by_default() {
    // WebTransport's handshake is QUIC's.
    for link in LINKS.into_iter().filter(|link| *link != Transport::WebTransport) {
        let (io, mut rig) = (IoThread::new().unwrap(), rig(|_| {}));
        (0..128).for_each(|_| _ = dial(&mut rig, link, &io));
        rig.until(|rig| rig.players.iter().all(|it| it.is_synced() || it.disconnect_reason().is_some()));
        assert_eq!(rig.players.iter().find_map(|player| player.disconnect_reason()), None, "{link}");
    }
}

#[test]
fn a_peer_is_sent_no_more_than_bytes_per_second_on_each_link() {
    const RATE: u64 = 100_000;
    let (io, mut rig) = (IoThread::new().unwrap(), rig(|config| config.bytes_per_second = RATE));
    LINKS.into_iter().for_each(|link| _ = dial(&mut rig, link, &io));
    rig.converge();
    let start = rig.clock.now();
    (0..100).for_each(|_| rig.server.broadcast("reliable", noise(1000)).unwrap());
    rig.until(|rig| {
        // A quarter of a second covers the burst that the cap allows.
        let allowed = (rig.clock.now() - start + ms(250)).as_secs_f64() * RATE as f64;
        for (player, link) in rig.players.iter().zip(LINKS) {
            assert!(
                player.messages().len() as f64 * 1000.0 <= allowed,
                "{link}: {}",
                player.messages().len()
            );
        }
        rig.players.iter().all(|player| player.messages().len() == 100)
    });
}
