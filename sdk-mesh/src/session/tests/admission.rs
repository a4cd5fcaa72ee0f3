//! Who gets in, and what the others are told.

use super::network::{GAME, Network, clean, ms};
use crate::reliable::Route;
use crate::session::{Node, Settings};
use crate::wire::connectionless::Connectionless;
use crate::{Discovery, Error, Event, Guid, Refusal, RequestId, Termination};

fn refused(why: Refusal, reply: &[u8]) -> Termination {
    Termination::Refused { why, reply: reply.into() }
}

/// The next question that a peer's game is asked.
fn question(net: &mut Network, peer: usize) -> (RequestId, Event) {
    net.until(|net| !net.game(peer).questions.is_empty());
    match net.peers[peer].game.questions.remove(0) {
        event @ (Event::JoinRequest { request, .. } | Event::AddressProposed { request, .. }) => {
            (request, event)
        }
        other => panic!("{other:?}"),
    }
}

#[test]
fn ids_and_versions_are_those_of_windows() {
    let net = Network::of(3);
    let instance = net.member(0).description.instance;
    assert_eq!(
        [0, 1, 2].map(|peer| net.id(peer).0 ^ instance.dpnid(0, 0)),
        [0x20_0002, 0x30_0003, 0x50_0004]
    );
    assert_eq!(net.member(2).table.version(), 6);
}

#[test]
fn each_refusal_has_its_name() {
    let mut net = Network::new(clean(), 1, |host| (host.password, host.max_players) = ("Secret".into(), 2));
    let other = Guid::from_u128(7);
    let mut try_with = |host, configure: &dyn Fn(&mut Settings)| {
        let joiner = net.join(host, |settings| {
            settings.password = "Secret".into();
            configure(settings);
        });
        net.settle();
        net.game(joiner).ended.clone()
    };
    assert_eq!(try_with(0, &|it| it.password = "secret".into()), Some(refused(Refusal::WrongPassword, b"")));
    assert_eq!(try_with(0, &|it| it.application = other), Some(refused(Refusal::WrongApplication, b"")));
    assert_eq!(try_with(0, &|it| it.instance = other), Some(refused(Refusal::WrongInstance, b"")));
    assert_eq!(try_with(0, &|it| it.signing = true), Some(Termination::Signing));
    assert_eq!(try_with(0, &|_| {}), None);
    assert_eq!(try_with(5, &|_| {}), Some(refused(Refusal::NotHost, b"")));
    assert_eq!(try_with(0, &|_| {}), Some(refused(Refusal::Full, b"")));
    assert_eq!(try_with(1, &|_| {}), Some(Termination::Unreachable));
    assert_eq!(net.member(0).table.version(), 4, "a refusal changes nothing");
}

#[test]
fn the_hosts_game_admits_refuses_or_lets_a_join_lapse() {
    let mut net = Network::new(clean(), 1, |host| (host.vet_joins, host.max_players) = (true, 2));
    let unwanted = net.join(0, |it| (it.data, it.join_data) = (b"red".into(), b"ticket".into()));
    let (request, event) = question(&mut net, 0);
    let (address, name) = (net.peers[unwanted].address, "peer 1".into());
    assert_eq!(
        event,
        Event::JoinRequest { request, address, name, data: b"red".into(), join_data: b"ticket".into() }
    );
    net.call(0, |node, now| node.refuse(now, request, b"no reds")).unwrap();
    assert_eq!(net.ending(unwanted), refused(Refusal::Application, b"no reds"));
    assert!(matches!(net.call(0, |node, now| node.accept(now, request, b"")), Err(Error::UnknownRequest(_))));

    let ignored = net.join(0, |_| {});
    question(&mut net, 0);
    assert_eq!(net.ending(ignored), refused(Refusal::Application, b""));

    let (first, second) = (net.join(0, |_| {}), net.join(0, |_| {}));
    for (request, _) in [question(&mut net, 0), question(&mut net, 0)] {
        net.call(0, |node, now| node.accept(now, request, b"welcome")).unwrap();
    }
    net.settle();
    assert_eq!(net.game(first).reply, b"welcome");
    assert_eq!(net.ending(second), refused(Refusal::Full, b""));
}

#[test]
fn nothing_is_sent_to_an_address_until_the_game_allows_it() {
    let mut net = Network::of(1);
    let careful = net.join(0, |it| it.vet_addresses = true);
    net.settle();
    let vetoed = net.join(0, |_| {});
    let (request, event) = question(&mut net, careful);
    assert!(matches!(event, Event::AddressProposed { address, .. } if address == net.peers[vetoed].address));
    net.run(ms(3000));
    net.call(careful, |node, now| node.refuse(now, request, b"")).unwrap();
    assert_eq!(net.ending(vetoed), Termination::NotReachable(net.id(careful)));
    net.settle();
    assert!(!net.sent.contains(&(careful, net.peers[vetoed].address)));
    assert!(net.sent.contains(&(vetoed, net.peers[careful].address)), "a joiner sends path tests");

    let allowed = net.join(0, |it| it.vet_addresses = true);
    let (request, _) = question(&mut net, careful);
    net.run(ms(3000));
    assert!(!net.sent.contains(&(allowed, net.peers[careful].address)), "but not unasked");
    net.call(careful, |node, now| node.accept(now, request, b"")).unwrap();
    net.settle();
    assert_eq!(net.living(), [0, careful, allowed]);
}

#[test]
fn a_joiner_that_an_elder_cannot_reach_is_the_one_to_go() {
    let mut net = Network::of(3);
    let joiner = net.join(0, |_| {});
    net.cut(2, joiner);
    assert_eq!(net.ending(joiner), Termination::NotReachable(net.id(2)));
    net.settle();
    assert_eq!(net.living(), [0, 1, 2]);
}

#[test]
fn a_join_outlasts_an_elder_that_has_crashed() {
    let mut net = Network::of(3);
    net.crash(1);
    let joiner = net.join(0, |_| {});
    net.settle();
    assert_eq!(net.living(), [0, 2, joiner]);
}

#[test]
fn a_crashed_player_rejoins_from_the_same_address() {
    let mut net = Network::of(3);
    net.crash(2);
    let again = net.join(0, |_| {});
    net.peers[again].address = net.peers[2].address;
    net.settle();
    assert_eq!(net.living(), [0, 1, again]);
}

#[test]
fn only_a_listed_host_answers_searches_and_only_so_often() {
    let answers = |net: &mut Network, peer: usize, application| {
        let query = Connectionless::Query { token: 9, application, data: Vec::new() }.encode();
        let (node, mut datagram) = (&mut net.peers[peer].node, Vec::new());
        let from = Route { remote: ([192, 0, 2, 99], 9).into(), local: None };
        (0..80).for_each(|_| node.handle_datagram(net.now, from, &query));
        std::iter::from_fn(|| {
            node.poll_transmit(net.now, &mut datagram).map(|_| Connectionless::decode(&datagram))
        })
        .flatten()
        .collect::<Vec<_>>()
    };
    let mut net = Network::new(clean(), 1, |host| host.password = "hidden".into());
    net.join(0, |it| it.password = "hidden".into());
    net.settle();
    assert_eq!(answers(&mut net, 1, None), []);
    assert_eq!(answers(&mut net, 0, Some(Guid::from_u128(7))), []);
    let heard = answers(&mut net, 0, Some(GAME));
    assert_eq!(heard.len(), 50);
    let Connectionless::Response { token: 9, description, .. } = &heard[0] else { panic!("{heard:?}") };
    assert_eq!((description.current_players, description.password.as_str()), (2, ""));
    assert_eq!(answers(&mut Network::new(clean(), 1, |host| host.discovery = Discovery::Off), 0, None), []);
}

#[test]
fn settings_over_a_limit_are_refused_by_name() {
    let error = |configure: fn(&mut Settings)| {
        let mut settings = Settings::new(GAME);
        configure(&mut settings);
        Node::host(settings, [0; 32], ms(0)).err().unwrap().to_string()
    };
    assert_eq!(
        error(|it| it.name = "😀".repeat(65)),
        "the name has 130 UTF-16 characters, and the limit is 128"
    );
    assert_eq!(error(|it| it.max_players = 129), "there would be more than 128 players");
    assert!(error(|it| it.password = "a\0b".into()).starts_with("the password has a NUL"));
    assert!(error(|it| it.timeout = ms(0)).starts_with("the timeout is 0ns"));
}
