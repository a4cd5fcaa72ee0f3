//! The public API on real loopback sockets and real I/O threads.

use std::net::{SocketAddr, UdpSocket};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use lanewire_mesh::{
    Departure, Error, Event, Found, Guid, IoThread, Peer, PeerBuilder, PlayerId, SendFlags, Target,
    Termination,
};

const GAME: Guid = Guid::from_u128(0x0b7e_41d2_96c3_4f58_a1e0_7c35_d84b_2f69);
const ANY_PORT: &str = "127.0.0.1:0";
const PATIENCE: Duration = Duration::from_secs(60);

fn player(name: &str) -> PeerBuilder {
    Peer::builder(GAME).name(name)
}

/// Polls until `pick` takes an event.
#[track_caller]
fn next<T>(peer: &Peer, mut pick: impl FnMut(Event) -> Option<T>) -> T {
    let (deadline, mut last) = (Instant::now() + PATIENCE, None);
    loop {
        assert!(peer.wait(deadline.saturating_duration_since(Instant::now())), "nothing followed {last:?}");
        last = peer.poll();
        if let Some(picked) = last.clone().and_then(&mut pick) {
            return picked;
        }
    }
}

#[track_caller]
fn until(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "the condition never held");
        thread::sleep(Duration::from_millis(5));
    }
}

#[track_caller]
fn join(builder: PeerBuilder, host: SocketAddr) -> Peer {
    let peer = builder.connect(&host.to_string()).unwrap();
    next(&peer, |event| matches!(event, Event::Connected { .. }).then_some(()));
    peer
}

fn id(peer: &Peer) -> PlayerId {
    peer.local_player().unwrap().id
}

fn say(peer: &Peer, bytes: &[u8]) {
    peer.send(Target::All, bytes, SendFlags::GUARANTEED | SendFlags::NO_LOOPBACK).unwrap();
}

/// The next message, before which nobody may leave.
#[track_caller]
fn hear(peer: &Peer) -> (PlayerId, Vec<u8>) {
    next(peer, |event| match event {
        Event::Data { from, data: bytes, .. } => Some((from, bytes)),
        Event::Connected { .. } | Event::PlayerCreated(_) => None,
        other => panic!("{other:?}"),
    })
}

/// These are the session's players, oldest first, and each reaches every other.
#[track_caller]
fn assert_mesh(peers: &[&Peer]) {
    let ids: Vec<_> = peers.iter().map(|peer| id(peer)).collect();
    until(|| peers.iter().all(|peer| peer.players().iter().map(|player| player.id).eq(ids.iter().copied())));
    for speaker in peers {
        say(speaker, b"hello");
        for listener in peers.iter().filter(|peer| id(peer) != id(speaker)) {
            assert_eq!(hear(listener), (id(speaker), b"hello".to_vec()));
        }
    }
}

fn search(address: SocketAddr, application: Option<Guid>) -> Vec<Found> {
    lanewire_mesh::find(&address.to_string(), application, Duration::from_millis(250)).unwrap()
}

/// Searches until the one session at `address` answers.
#[track_caller]
fn find(address: SocketAddr, application: Option<Guid>) -> Found {
    let mut found = Vec::new();
    until(|| {
        found = search(address, application);
        !found.is_empty()
    });
    assert_eq!(found.len(), 1, "{found:?}");
    found.remove(0)
}

#[test]
fn games_that_stall_for_several_timeouts_stay_in_and_miss_nothing() {
    let timeout = Duration::from_millis(1500);
    let host = player("Ada").timeout(timeout).host(ANY_PORT).unwrap();
    let guest = join(player("Bo").timeout(timeout), host.local_address());
    say(&guest, b"during the stall");
    thread::sleep(timeout * 3);
    assert_eq!(hear(&host), (id(&guest), b"during the stall".to_vec()));
    assert_mesh(&[&host, &guest]);
}

#[test]
fn peers_share_a_thread_which_outlives_its_handle_and_any_one_of_them() {
    let io = IoThread::new().unwrap();
    let host = player("Ada").io_thread(&io).host(ANY_PORT).unwrap();
    let [bo, cy] = ["Bo", "Cy"].map(|name| join(player(name).io_thread(&io), host.local_address()));
    drop(io);
    assert_mesh(&[&host, &bo, &cy]);
    drop(host);
    for peer in [&bo, &cy] {
        let new = next(peer, |event| if let Event::HostMigrated(new) = event { Some(new) } else { None });
        assert_eq!(new.id, id(&bo));
    }
    assert_mesh(&[&bo, &cy]);
}

#[test]
fn a_session_runs_over_ipv6() {
    let host = player("Ada").host("[::1]:0").unwrap();
    let address = find(host.local_address(), None).address;
    assert_eq!(address, host.local_address());
    let [bo, cy] = ["Bo", "Cy"].map(|name| join(player(name), address));
    assert_mesh(&[&host, &bo, &cy]);
}

#[test]
fn a_dual_stack_host_is_found_and_joined_over_both_families() {
    let host = player("Ada").host("[::]:0").unwrap();
    let at = |ip: &str, peer: &Peer| SocketAddr::new(ip.parse().unwrap(), peer.local_address().port());
    let [four, six] = ["127.0.0.1", "::1"].map(|ip| {
        assert_eq!(find(at(ip, &host), None).address, at(ip, &host));
        join(player(ip).listen("[::]:0"), at(ip, &host))
    });
    assert_mesh(&[&host, &four, &six]);
    let addresses: Vec<_> = host.players().iter().map(|player| player.address).collect();
    assert_eq!(addresses, [None, Some(at("127.0.0.1", &four)), Some(at("::1", &six))]);
}

#[test]
fn a_search_of_the_game_port_describes_the_session_and_only_its_host_answers() {
    let builder =
        player("Ada").session_name("Dusk").session_data(*b"map 3").max_players(4).password("sesame");
    let host = builder.host(ANY_PORT).unwrap();
    let guest = join(player("Bo").password("sesame").listen(ANY_PORT), host.local_address());
    assert_mesh(&[&host, &guest]);
    for application in [None, Some(GAME)] {
        let Found { address, session, .. } = find(host.local_address(), application);
        assert_eq!((address, Some(&session)), (host.local_address(), host.session().as_ref()));
        assert_eq!((session.name.as_str(), &session.data[..]), ("Dusk", &b"map 3"[..]));
        assert_eq!(
            (session.player_count, session.max_players, session.password_required),
            (2, Some(4), true)
        );
    }
    assert_eq!(search(host.local_address(), Some(Guid::from_u128(1))), []);
    assert_eq!(search(guest.local_address(), None), []);
}

/// Only Linux has more than one loopback address, and runs of this test must not share the port.
#[cfg(target_os = "linux")]
#[test]
fn the_well_known_port_has_one_owner_and_passes_to_the_next_host() {
    use lanewire_mesh::{DISCOVERY_PORT, Discovery};

    let [_, high, middle, low] = std::process::id().to_be_bytes();
    let well_known = SocketAddr::from(([127, 64 + high, middle, low], DISCOVERY_PORT));
    let any_port = format!("{}:0", well_known.ip());
    let start = || player("Ada").discovery(Discovery::WellKnownPort).host(&any_port);

    let host = start().unwrap();
    let first = find(well_known, Some(GAME));
    assert_eq!(first.address, host.local_address());
    let error = start().unwrap_err();
    assert!(matches!(error, Error::Bind { address, .. } if address == well_known), "{error}");

    let heir = join(player("Bo").listen(&any_port), first.address);
    drop(host);
    next(&heir, |event| matches!(event, Event::HostMigrated(_)).then_some(()));
    let second = find(well_known, Some(GAME));
    assert_eq!((second.address, second.session.instance), (heir.local_address(), first.session.instance));

    drop(heir);
    until(|| UdpSocket::bind(well_known).is_ok());
}

#[test]
fn the_largest_message_arrives_whole_and_one_byte_more_is_refused() {
    let host = player("Ada").host(ANY_PORT).unwrap();
    let guest = join(player("Bo"), host.local_address());
    let mut message = vec![0; 1 << 20];
    fastrand::Rng::with_seed(1).fill(&mut message);
    say(&guest, &message);
    assert!(hear(&host).1 == message);
    message.push(0);
    let error = guest.send(Target::All, &message, SendFlags::GUARANTEED).unwrap_err();
    assert!(matches!(error, Error::TooLarge { limit: 1_048_576, .. }), "{error}");
}

#[test]
fn threads_send_read_and_wait_on_one_peer_at_once() {
    const THREADS: u8 = 4;
    const EACH: u8 = 250;
    let host = player("Ada").host(ANY_PORT).unwrap();
    let guest = &join(player("Bo"), host.local_address());
    thread::scope(|scope| {
        for thread in 0..THREADS {
            scope.spawn(move || {
                for serial in 0..EACH {
                    say(guest, &[thread, serial]);
                    assert_eq!(guest.players().len(), 2);
                }
            });
        }
        scope.spawn(|| assert_eq!(hear(guest).1, b"done"));
        let mut due = [0; THREADS as usize];
        while due != [EACH; THREADS as usize] {
            let [thread, serial] = hear(&host).1[..] else { panic!("a message changed its length") };
            assert_eq!(serial, due[usize::from(thread)]);
            due[usize::from(thread)] += 1;
        }
        say(&host, b"done");
    });
}

#[test]
fn closing_wakes_every_thread_that_waits() {
    let host = Arc::new(player("Ada").host(ANY_PORT).unwrap());
    let (ends, returned) = mpsc::channel();
    for _ in 0..3 {
        let (host, ends) = (host.clone(), ends.clone());
        thread::spawn(move || {
            let mut last = None;
            while host.wait(Duration::MAX) {
                last = host.poll().or(last);
            }
            ends.send(matches!(last, Some(Event::Terminated(Termination::Closed { .. }))))
        });
    }
    let _guest = join(player("Bo"), host.local_address());
    host.close();
    assert_eq!((0..3).filter(|_| returned.recv_timeout(PATIENCE).unwrap()).count(), 1);
}

#[test]
fn dropping_a_peer_delivers_its_guaranteed_messages_and_frees_its_port() {
    let host = player("Ada").host(ANY_PORT).unwrap();
    for shared in [None, Some(IoThread::new().unwrap())] {
        let builder = shared.iter().fold(player("Bo").listen(ANY_PORT), PeerBuilder::io_thread);
        let guest = join(builder, host.local_address());
        let (sender, address) = (id(&guest), guest.local_address());
        (0..200).for_each(|serial| say(&guest, &[serial; 1000]));
        drop(guest);
        match shared {
            None => _ = UdpSocket::bind(address).unwrap(),
            Some(_) => until(|| UdpSocket::bind(address).is_ok()),
        }
        (0..200).for_each(|serial| assert_eq!(hear(&host), (sender, vec![serial; 1000])));
        let gone = next(&host, Some);
        assert!(matches!(gone, Event::PlayerDestroyed { reason: Departure::Left, .. }), "{gone:?}");
    }
}

#[test]
fn garbage_datagrams_change_nothing() {
    let host = player("Ada").host(ANY_PORT).unwrap();
    let guest = join(player("Bo").listen(ANY_PORT), host.local_address());
    assert_mesh(&[&host, &guest]);
    let state = || [&host, &guest].map(|peer| (peer.session(), peer.players()));
    let before = state();

    let (stranger, mut random) = (UdpSocket::bind(ANY_PORT).unwrap(), fastrand::Rng::with_seed(2));
    // The first byte picks the kind of frame, and the second a command.
    for first in 0..=u8::MAX {
        for len in [0, 1, 2, 4, 12, 16, 48, 1472, 9000] {
            let mut bytes = vec![first, random.u8(..8)];
            bytes.resize_with(len, || random.u8(..));
            for peer in [&host, &guest] {
                stranger.send_to(&bytes, peer.local_address()).unwrap();
            }
        }
        // A pause for an answer keeps the sockets from overflowing, so that the peers do read the garbage.
        if first % 4 == 3 {
            assert_mesh(&[&host, &guest]);
        }
    }
    assert_eq!(state(), before);
    assert_eq!((host.poll(), guest.poll()), (None, None));
    assert_mesh(&[&host, &guest, &join(player("Cy"), host.local_address())]);
}
