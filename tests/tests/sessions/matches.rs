//! Many matches behind one listener, on real sockets.

use std::time::Instant;

use lanewire::internal::{ConnectOptions, connect};
use lanewire::sim::Clock;
use lanewire::{
    Certificate, Client, CloseCode, Disconnect, IoThread, LinkError, Listener, ListenerBuilder, Schema,
    Server, ServerBuilder, Transport,
};
use lanewire_core::link::{JoinUrl, Outgoing, StreamId};
use lanewire_tests::Probe;

use crate::every_link::{LINKS, client};
use crate::game::*;
use crate::rig::*;

fn on_every_link() -> ListenerBuilder {
    let builder = Listener::builder().allow_insecure().timeout(secs(60));
    LINKS.into_iter().fold(builder, |builder, link| builder.listen(listen_url(link)))
}

fn at(listener: &Listener, path: &str) -> ServerBuilder {
    Server::builder(schema()).listen_on(listener, path)
}

/// A client for each of a match's URLs.
fn dial(urls: &[String], io: &IoThread) -> Vec<Client> {
    LINKS.into_iter().zip(urls).map(|(link, url)| client(link).io_thread(io).connect(url).unwrap()).collect()
}

fn join(rig: &mut Rig, io: &IoThread) {
    dial(&rig.server.join_urls(), io).into_iter().for_each(|client| _ = rig.add(client));
    rig.until(|rig| rig.players.iter().all(|player| player.is_synced()));
}

/// Polls clients that no server attends to, until `count` have ended.
#[track_caller]
fn ends(clients: &mut [Client], count: usize) -> Vec<Disconnect> {
    let deadline = Instant::now() + secs(60);
    loop {
        clients.iter_mut().for_each(|client| while client.poll().is_some() {});
        let ends: Vec<_> = clients.iter().filter_map(|it| it.disconnect_reason()).cloned().collect();
        if ends.len() >= count {
            return ends;
        }
        assert!(Instant::now() < deadline, "only these ended: {ends:?}");
        std::thread::sleep(ms(2));
    }
}

#[track_caller]
fn assert_all_end(clients: &mut [Client], code: CloseCode, words: &str) {
    for end in ends(clients, clients.len()) {
        assert!(end.code == code && end.text.contains(words), "{end}");
    }
}

/// A connection on each link that speaks only what the test says.
fn strangers(server: &Server) -> Vec<Probe> {
    let (io, clock) = (IoThread::new().unwrap(), Clock::real());
    let open = |(link, url): (Transport, String)| {
        let webtransport_origin = (link == Transport::WebTransport).then(|| "https://game.example".into());
        let options = ConnectOptions { allow_insecure: true, webtransport_origin, ..Default::default() };
        let mut probe = Probe::new(connect(&io, &clock, &url, &options).unwrap(), &clock);
        probe.wait_open();
        probe
    };
    LINKS.into_iter().zip(server.join_urls()).map(open).collect()
}

#[test]
fn the_path_chooses_the_match_on_every_link_and_each_runs_on_its_own_thread() {
    let (listener, io) = (on_every_link().start().unwrap(), IoThread::new().unwrap());
    let rigs = ["", "/a", "a/b"].map(|path| (path, Rig::around(at(&listener, path))));
    let paths = rigs.each_ref().map(|(_, rig)| rig.server.join_url().parse::<JoinUrl>().unwrap());
    assert_eq!(paths.each_ref().map(JoinUrl::path), ["", "/a", "/a/b"]);
    assert_eq!(paths[2].fallback().unwrap().path(), "/a/b");
    assert!(rigs.iter().all(|(_, rig)| rig.server.addresses() == listener.addresses()));
    // The matches keep it going.
    drop(listener);
    std::thread::scope(|scope| {
        for (path, mut rig) in rigs {
            let io = &io;
            scope.spawn(move || {
                join(&mut rig, io);
                let name = format!("this is {path}").into_bytes();
                rig.server.broadcast("reliable", name.clone()).unwrap();
                rig.players.iter_mut().for_each(|player| player.send("reliable", name.clone()).unwrap());
                rig.until(|rig| {
                    rig.messages().len() >= 5 && rig.players.iter().all(|it| !it.messages().is_empty())
                });
                assert_eq!(rig.messages(), [&name; 5]);
                assert!(rig.players.iter().all(|player| player.messages() == [&name]));
                assert_eq!([0, 1, 2, 3, 4].map(|index| rig.stats(index).transport), LINKS);
            });
        }
    });
}

#[test]
fn each_match_has_its_own_schema_and_a_hello_may_be_large() {
    let listener = Listener::listen("quic://127.0.0.1:0").unwrap();
    let _other = at(&listener, "/other").start().unwrap();
    let chess = Schema::builder("chess").build().unwrap();
    let mut rig = Rig::around(Server::builder(chess.clone()).listen_on(&listener, "/chess"));
    let data = noise(16 << 10);
    rig.join_as(Client::builder(chess).config(|config| config.join_data = data.clone()), clean());
    assert_eq!(rig.server.peer(rig[0].id()).unwrap().join_data, data);
}

#[test]
fn an_unknown_path_is_refused_by_name_on_every_link() {
    let (listener, io) = (on_every_link().start().unwrap(), IoThread::new().unwrap());
    let mut server = at(&listener, "/room").start().unwrap();
    let urls: Vec<_> = server.join_urls().iter().map(|url| url.replace("/room", "/room-2")).collect();
    assert_all_end(&mut dial(&urls, &io), CloseCode::NO_MATCH, "no match has the path \"/room-2\"");
    assert!(server.poll().is_none());
}

#[test]
fn a_server_with_its_own_port_takes_any_path() {
    let mut rig = Rig::around(Server::builder(schema()).listen("quic://127.0.0.1:0/mine"));
    rig.add(Client::connect(&rig.server.join_url().replace("/mine", "/via/proxy"), schema()).unwrap());
    rig.until(|rig| rig[0].is_synced());
}

#[test]
fn a_dropped_match_tells_its_peers_why_and_frees_its_path_and_no_other() {
    let (listener, io) = (on_every_link().start().unwrap(), IoThread::new().unwrap());
    let [mut ending, mut other] = ["/1", "/2"].map(|path| Rig::around(at(&listener, path)));
    join(&mut ending, &io);
    join(&mut other, &io);
    let error = at(&listener, "1").start().unwrap_err();
    assert!(matches!(&error, LinkError::PathInUse(path) if path == "/1"), "{error}");

    let Rig { mut server, players, .. } = ending;
    let urls = server.join_urls();
    server.close("red won");
    drop(server);
    let mut clients: Vec<_> = players.into_iter().map(|player| player.client).collect();
    assert_all_end(&mut clients, CloseCode::CLOSED, "red won");
    assert_all_end(&mut dial(&urls, &io), CloseCode::NO_MATCH, "\"/1\"");

    let mut successor = Rig::around(at(&listener, "/1"));
    assert_eq!(successor.server.join_urls(), urls);
    join(&mut successor, &io);
    other.server.spawn(unit(1)).unwrap();
    other.converge();
    assert_eq!((other.server.peers().count(), other.departures()), (5, vec![]));
}

#[test]
fn a_stalled_match_fills_only_its_own_queues_and_its_drop_closes_those_that_it_never_saw() {
    let (listener, io) = (on_every_link().start().unwrap(), IoThread::new().unwrap());
    let mut stalled = Rig::around(at(&listener, "/stalled"));
    join(&mut stalled, &io);
    stalled.server_stalled = true;
    let unpolled = at(&listener, "/unpolled").config(|config| config.max_joining = 2).start().unwrap();
    let quic = || client(Transport::Quic).io_thread(&io).connect(&unpolled.join_url()).unwrap();
    let mut waiting: Vec<_> = (0..5).map(|_| quic()).collect();
    let refused = ends(&mut waiting, 3);
    assert!(
        refused.len() == 3 && refused.iter().all(|end| end.code == CloseCode::SERVER_FULL),
        "{refused:?}"
    );
    // This is more than a mailbox holds.
    (0..3).for_each(|_| stalled[0].send("reliable", noise(500_000)).unwrap());
    stalled.until(|rig| rig[0].stats().unwrap().wire_bytes_sent > 1 << 20);

    let mut other = Rig::around(at(&listener, "/other"));
    join(&mut other, &io);
    other.server.spawn(unit(1)).unwrap();
    other.converge();

    stalled.server_stalled = false;
    stalled.until(|rig| rig.messages().len() == 3);
    drop(unpolled);
    waiting.retain(|client| client.disconnect_reason().is_none());
    assert_all_end(&mut waiting, CloseCode::CLOSED, "the match has ended");
}

#[test]
fn two_hundred_idle_matches_share_one_thread_and_each_wakes_for_its_own_client() {
    let io = IoThread::new().unwrap();
    let listener = Listener::builder().listen("quic://127.0.0.1:0").timeout(secs(60)).io_thread(&io);
    let listener = listener.start().unwrap();
    let mut rigs: Vec<_> = (0..200).map(|n| Rig::around(at(&listener, &format!("/m/{n}")))).collect();
    assert!(rigs.iter_mut().all(|rig| !rig.server.wait(secs(0))));
    assert_eq!(lanewire::internal::send_calls(&io), 0, "an idle match sends nothing");
    let clients = IoThread::new().unwrap();
    for chosen in [0, 77, 199] {
        let rig = &mut rigs[chosen];
        let mut client = client(Transport::Quic).io_thread(&clients).connect(&rig.server.join_url()).unwrap();
        let deadline = Instant::now() + secs(60);
        std::thread::scope(|scope| {
            let waiter = scope.spawn(|| rig.server.wait(secs(120)));
            while !waiter.is_finished() {
                client.wait(ms(2));
                while client.poll().is_some() {}
            }
            assert!(waiter.join().unwrap() && Instant::now() < deadline);
        });
        rig.add(client);
        rig.until(|rig| rig[0].is_synced());
    }
    assert!(lanewire::internal::send_calls(&io) > 0);
    let mut idle = rigs.iter_mut().filter(|rig| rig.players.is_empty());
    assert!(idle.all(|rig| !rig.server.wait(secs(0))));
}

#[test]
fn a_connection_that_asks_for_no_match_is_closed_on_every_link() {
    let listener = on_every_link().join_timeout(ms(300)).start().unwrap();
    for mut silent in strangers(&at(&listener, "").start().unwrap()) {
        let end = silent.wait_closed();
        assert!(end.code == CloseCode::TIMEOUT && end.text.contains("`join_timeout`"), "{end}");
    }
    let mut server = at(&on_every_link().start().unwrap(), "").start().unwrap();
    for (stream, bytes, words) in [(0, vec![0xff; 64], ""), (1, vec![0; 80 << 10], "over 64 KiB")] {
        for mut stranger in strangers(&server) {
            stranger.send(Outgoing::Stream(StreamId(stream)), &bytes);
            let end = stranger.wait_closed();
            assert!(end.code == CloseCode::PROTOCOL && end.text.contains(words), "{end}");
        }
    }
    assert!(server.poll().is_none());
}

#[test]
fn mistakes_in_setting_up_are_refused_by_name() {
    let listener = Listener::listen("quic://127.0.0.1:0").unwrap();
    for path in ["/a b", "/a?pin=1", "/é", "/a%20b", &"x".repeat(255)] {
        assert!(matches!(at(&listener, path).start(), Err(LinkError::BadPath(_))), "{path}");
    }
    let mut longest = Rig::around(at(&listener, &"x".repeat(254)));
    longest.join(clean());
    let own = || Listener::builder().listen("quic://127.0.0.1:0");
    for (error, words) in [
        (Listener::builder().start().err(), "at least one URL"),
        (Listener::listen("quic://127.0.0.1:0/path").err(), "no path"),
        (Listener::listen("ws://127.0.0.1:0").err(), "not encrypted"),
        (own().timeout(secs(0)).start().err(), "`timeout`"),
        (own().join_timeout(secs(0)).start().err(), "`join_timeout`"),
        (own().handshakes_per_second(0).start().err(), "`handshakes_per_second`"),
        (at(&listener, "/a").allow_origin("https://game.example").start().err(), "set on the listener"),
        (at(&listener, "/a").advertised_host("game.example").start().err(), "set on the listener"),
        (at(&listener, "/a").certificate(Certificate::pem("", "")).start().err(), "set on the listener"),
        (at(&listener, "/a").listen_on(&listener, "/a").start().err(), "has the path \"/a\""),
    ] {
        assert!(error.as_ref().is_some_and(|error| error.to_string().contains(words)), "{words}: {error:?}");
    }
    at(&listener, "/a").start().unwrap();
}
