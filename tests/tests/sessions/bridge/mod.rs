//! The engine bridge: its lanes, updates, order and commands.

mod hibernation;
mod jitter;
mod splits;

use lanewire::bridge::{CommandRange, Event, Message, Outgoing, Provenance, RangeClass, Update, Window};
use lanewire::schema::{Delivery, LaneDef};
use lanewire::{Client, ClientEvent, CloseCode, Error, Schema, ServerConfig, ServerEvent, Transport};

use crate::rig::{Player, Rig, clean, limit_of, lossy, ms, pick, secs};

fn schema() -> Schema {
    Schema::builder("engine").bridge().build().unwrap()
}

fn rig(count: usize, config: impl FnOnce(&mut ServerConfig)) -> Rig {
    let mut rig = Rig::start(Transport::Memory, schema(), config);
    (0..count).for_each(|_| _ = rig.join(clean()));
    rig
}

/// The messages among `events`, each of which must lie between the start and the end of its update.
fn bracketed(events: Vec<&Event>) -> Vec<Message> {
    let (mut open, mut messages) = (None::<Update>, Vec::new());
    for event in events {
        match event {
            Event::UpdateStart(update) => assert_eq!(open.replace(*update), None),
            Event::UpdateEnd(update) => assert_eq!(open.take(), Some(*update)),
            Event::Message(message) => {
                assert_eq!(open, Some(message.update));
                messages.push(message.clone());
            }
            other => panic!("{other:?}"),
        }
    }
    assert_eq!(open, None);
    messages
}

fn on_client(player: &Player) -> Vec<Message> {
    bracketed(pick!(player.events, ClientEvent::Bridge(event) => event))
}

fn on_server(rig: &Rig) -> Vec<Message> {
    bracketed(pick!(rig.events, ServerEvent::Bridge(event) => event))
}

fn types(messages: &[Message]) -> Vec<u16> {
    messages.iter().map(|message| message.message_type).collect()
}

fn moved(last: u64, backup: u8) -> Outgoing<'static> {
    Outgoing::unreliable(0, &[]).provenance(Provenance::Move).commands(CommandRange::new(last, 1, backup))
}

/// Loses the first of two messages each way, so that the second has arrived and is waiting.
fn leave_gaps(rig: &mut Rig) {
    let peer = rig[0].id();
    for (number, faults) in [(1, clean().partition()), (2, clean())] {
        rig[0].link().set(faults);
        rig.server.bridge_send(peer, Outgoing::unreliable(number, &[])).unwrap();
        rig.server.flush();
        rig[0].bridge_send(Outgoing::unreliable(number, &[])).unwrap();
        rig[0].flush();
    }
    assert!(rig.server.poll().is_none() && rig[0].poll().is_none());
    assert_eq!((rig.server.bridge_stats(peer).unwrap().held, rig[0].bridge_stats().unwrap().held), (1, 1));
}

#[test]
fn messages_keep_their_type_bits_and_provenance_both_ways_on_real_links() {
    let (data, large) = ([0xab, 0x05, 0xff], crate::game::noise(100_000));
    for transport in
        [Transport::Memory, Transport::Quic, Transport::WebSocket, Transport::Gns, Transport::Enet]
    {
        let mut rig = Rig::start(transport, schema(), |_| {});
        rig.join_as(Client::builder(None).allow_insecure(), clean());
        let cases = [
            (Outgoing::reliable(65535, &data).bits(11), (65535, &data[..2], 11, true, Provenance::Message)),
            (
                Outgoing::reliable(1, &large).provenance(Provenance::Raw),
                (1, &large, 800_000, true, Provenance::Raw),
            ),
            (
                Outgoing::unreliable(2, &[]).provenance(Provenance::Sound),
                (2, &[], 0, false, Provenance::Sound),
            ),
            (
                Outgoing::unreliable(3, &large).bits(23_999),
                (3, &large[..3000], 23_999, false, Provenance::Message),
            ),
        ];
        for (count, (message, expected)) in cases.into_iter().enumerate() {
            rig.server.bridge_broadcast(message).unwrap();
            rig[0].bridge_send(message).unwrap();
            rig.until(|rig| on_server(rig).len() > count && on_client(&rig[0]).len() > count);
            for got in [&on_server(&rig)[count], &on_client(&rig[0])[count]] {
                assert_eq!((got.message_type, &*got.data, got.bits, got.reliable, got.provenance), expected);
                assert_eq!(got.update.number, count as u64 + 1);
            }
        }
    }
}

#[test]
fn reliability_and_provenance_choose_the_lane() {
    use Provenance::*;
    let mut rig = rig(1, |_| {});
    let sent = |rig: &Rig| {
        let lane = |name| rig.stats(0).lanes[schema().lane(name).unwrap().index()].messages_sent;
        ["bridge_reliable", "bridge_realtime", "bridge_normal"].map(lane)
    };
    for provenance in [Message, Raw, Voice] {
        rig.server.bridge_broadcast(Outgoing::unreliable(0, &[]).provenance(provenance)).unwrap();
    }
    assert_eq!(sent(&rig), [0, 0, 3]);
    for provenance in [Snapshot, Move, Entity, Sound, Effect] {
        rig.server.bridge_broadcast(Outgoing::unreliable(0, &[]).provenance(provenance)).unwrap();
        rig.server.bridge_broadcast(Outgoing::reliable(0, &[]).provenance(provenance)).unwrap();
    }
    assert_eq!(sent(&rig), [5, 5, 3]);
}

#[test]
fn a_file_opts_in_as_the_builder_does_and_may_tune_a_lane() {
    assert_eq!(Schema::from_toml("name = 'engine'\nbridge = true").unwrap(), schema());
    assert!(!Schema::from_toml("name = 'engine'\nbridge = false").unwrap().has_bridge());
    let tuned =
        Schema::from_toml("name = 'engine'\nbridge = true\n[lane.bridge_realtime]\ncompress = true").unwrap();
    let lane = tuned.lane("bridge_realtime").unwrap().index();
    assert_eq!(tuned.lanes()[lane].weight, 8);
    let mut rig = Rig::start(Transport::Memory, tuned, |_| {});
    rig.join(clean());
    rig.server
        .bridge_broadcast(Outgoing::unreliable(0, &[7; 5000]).provenance(Provenance::Snapshot))
        .unwrap();
    rig.step();
    assert_eq!(*on_client(&rig[0])[0].data, [7; 5000]);
    assert!(rig.stats(0).lanes[lane].wire_bytes_sent < 500);
}

#[test]
fn an_update_wider_than_the_window_keeps_its_order_across_both_lanes() {
    let mut rig = rig(1, |_| {});
    for number in 0..300 {
        let provenance = if number % 70 == 0 { Provenance::Voice } else { Provenance::Effect };
        rig.server.bridge_broadcast(Outgoing::unreliable(number, &[0; 20]).provenance(provenance)).unwrap();
    }
    rig.step();
    assert_eq!(types(&on_client(&rig[0])), Vec::from_iter(0..300));
    assert_eq!(pick!(rig[0].events, ClientEvent::Bridge(Event::UpdateStart(update)) => update.number), [1]);
    assert!(rig[0].stats().unwrap().lanes.iter().all(|lane| lane.lost == 0));
}

#[test]
fn voice_beyond_the_budget_neither_delays_nor_displaces_snapshots() {
    let mut rig = rig(1, |config| config.bytes_per_second = 60_000);
    rig.play(secs(3), |rig, tick| {
        let voice = Outgoing::unreliable(u16::MAX, &[0; 500]).provenance(Provenance::Voice);
        (0..10).for_each(|_| rig.server.bridge_broadcast(voice).unwrap());
        let snapshot = Outgoing::unreliable(tick as u16, &[0; 200]).provenance(Provenance::Snapshot);
        rig.server.bridge_broadcast(snapshot).unwrap();
    });
    let (snapshots, voice): (Vec<_>, Vec<_>) =
        on_client(&rig[0]).into_iter().partition(|message| message.provenance == Provenance::Snapshot);
    assert_eq!(types(&snapshots), Vec::from_iter(0..180));
    assert!((200..400).contains(&voice.len()), "{}", voice.len());
    let stats = rig[0].bridge_stats().unwrap();
    assert_eq!((stats.missed, stats.residence_average), (0, ms(0)));
}

#[test]
fn on_a_bad_link_each_command_runs_at_most_once_and_in_order_and_is_acknowledged() {
    let mut rig = rig(0, |_| {});
    (0..3).for_each(|_| _ = rig.join(lossy(0.2).reordering(0.2).duplication(0.1)));
    rig.play(secs(10), |rig, tick| {
        let last = u64::from(tick) + 1;
        rig.players.iter_mut().for_each(|player| player.bridge_send(moved(last, tick.min(2) as u8)).unwrap());
        rig.server.bridge_broadcast(Outgoing::reliable(tick as u16, &[])).unwrap();
    });
    rig.run(secs(3));
    for player in &rig.players {
        let ours = on_server(&rig).into_iter().filter(|message| message.update.from == player.id());
        let (mut last, mut run, mut lost) = (0, 0, 0);
        for commands in ours.map(|message| message.commands.unwrap()) {
            assert!(commands.class == RangeClass::First || commands.first == last + commands.lost() + 1);
            last = commands.first + u64::from(commands.run) - 1;
            (run, lost) = (run + commands.run, lost + commands.lost());
        }
        let stats = rig.server.bridge_stats(player.id()).unwrap();
        assert_eq!((stats.last_command, stats.commands_lost), (last, lost));
        assert!(run > 570 && stats.commands_recovered > 60 && stats.late > 0, "{run}, {stats:?}");
        let received = on_client(player);
        assert_eq!(types(&received), Vec::from_iter(0..600));
        assert!(received.is_sorted_by_key(|message| message.update.acknowledged));
        assert!((580..=last).contains(&received[599].update.acknowledged));
    }
}

#[test]
fn accepting_a_command_starts_a_new_update() {
    let mut rig = rig(1, |_| {});
    rig[0].bridge_send(moved(7, 0)).unwrap();
    rig[0].flush();
    rig.server.bridge_broadcast(Outgoing::reliable(0, &[])).unwrap();
    while rig.server.poll().is_some() {}
    (0..2).for_each(|_| rig.server.bridge_broadcast(Outgoing::reliable(0, &[])).unwrap());
    rig.step();
    let updates =
        Vec::from_iter(on_client(&rig[0]).iter().map(|it| (it.update.number, it.update.acknowledged)));
    assert_eq!(updates, [(1, 0), (2, 7), (2, 7)]);
}

#[test]
fn waiting_ends_at_the_deadline_of_a_held_message() {
    for is_server in [true, false] {
        let mut rig = rig(1, |_| {});
        leave_gaps(&mut rig);
        let (start, mut events) = (rig.clock.now(), Vec::new());
        while events.is_empty() {
            if is_server {
                assert!(rig.server.wait(secs(1)));
                let polled: Vec<_> = std::iter::from_fn(|| rig.server.poll()).collect();
                events = pick!(polled, ServerEvent::Bridge(event) => event.clone());
            } else {
                assert!(rig[0].wait(secs(1)));
                let polled: Vec<_> = std::iter::from_fn(|| rig[0].poll()).collect();
                events = pick!(polled, ClientEvent::Bridge(event) => event.clone());
            }
        }
        let message = &bracketed(events.iter().collect())[0];
        assert_eq!((message.message_type, message.residence, rig.clock.now() - start), (2, ms(30), ms(30)));
    }
}

#[test]
fn a_fixed_window_is_rounded_and_releases_what_no_longer_fits() {
    let mut rig = rig(1, |_| {});
    leave_gaps(&mut rig);
    (3..=20).for_each(|number| rig.server.bridge_broadcast(Outgoing::unreliable(number, &[])).unwrap());
    rig.step();
    assert_eq!((on_client(&rig[0]).len(), rig[0].bridge_stats().unwrap().held), (0, 19));
    rig[0].set_bridge_window(Window::Fixed(23)).unwrap();
    let stats = rig[0].bridge_stats().unwrap();
    assert_eq!((stats.window, stats.automatic, stats.delivered, stats.missed), (16, false, 19, 1));
    rig.step();
    assert_eq!(types(&on_client(&rig[0])), Vec::from_iter(2..=20));
    assert_eq!(rig[0].stats().unwrap().lanes.iter().map(|lane| lane.lost).sum::<u64>(), 1);
}

#[test]
fn what_a_connection_left_waiting_comes_before_its_end_and_the_next_starts_afresh() {
    let mut rig = rig(1, |_| {});
    leave_gaps(&mut rig);
    rig[0].bridge_send(moved(500, 0)).unwrap();
    rig[0].close("");
    // No time passes, so that only the close can release them.
    for _ in 0..10 {
        rig.events.extend(std::iter::from_fn(|| rig.server.poll()));
        let player = &mut rig[0];
        player.events.extend(std::iter::from_fn(|| player.client.poll()));
    }
    assert!(matches!(rig.events.last(), Some(ServerEvent::Left(..))), "{:?}", rig.events);
    assert!(matches!(rig[0].events.last(), Some(ClientEvent::Disconnected(_))));
    assert_eq!((types(&on_server(&rig)), types(&on_client(&rig[0]))), (vec![2, 0], vec![2]));

    rig.events.clear();
    rig.join(clean());
    rig[1].bridge_send(moved(1, 0)).unwrap();
    rig.run(secs(1));
    let [message] = &on_server(&rig)[..] else { panic!("{:?}", rig.events) };
    assert_eq!((message.update.from, message.update.number, message.residence), (rig[1].id(), 1, ms(0)));
    assert_eq!(message.commands.unwrap().class, RangeClass::First);
    assert!(on_client(&rig[1]).is_empty());
}

#[test]
fn what_a_kicked_peer_left_waiting_is_dropped() {
    let mut rig = rig(1, |_| {});
    leave_gaps(&mut rig);
    let peer = rig[0].id();
    rig.server.kick(peer, "").unwrap();
    rig.run(secs(1));
    assert_eq!((on_server(&rig).len(), rig.departures().len()), (0, 1));
}

#[test]
fn a_malformed_envelope_closes_only_its_sender() {
    let mut rig = rig(1, |_| {});
    let one_lane = Schema::builder("engine").with(LaneDef::new("bridge_reliable", Delivery::Reliable));
    rig.join_as(Client::builder(one_lane.build().unwrap()), clean());
    assert!(matches!(rig[1].bridge_send(moved(1, 0)), Err(Error::NotInSchema { .. })));
    rig[1].send("bridge_reliable", [0x40, 0, 1]).unwrap();
    let end = rig.end_of(1);
    assert!(end.code == CloseCode::PROTOCOL && end.text.contains("version"), "{end}");
    assert!(rig[0].disconnect_reason().is_none() && on_server(&rig).is_empty());
}

#[test]
fn misuse_is_refused_at_the_call_and_a_full_queue_pushes_back() {
    let mut rig = rig(1, |config| config.queue_bytes = 1000);
    let (peer, large) = (rig[0].id(), vec![0; 64 << 10]);
    assert!(
        rig[0].bridge_send(Outgoing::reliable(0, &[0]).bits(9)).unwrap_err().to_string().contains("bits")
    );
    assert_eq!(limit_of(rig[0].bridge_send(Outgoing::unreliable(0, &large))), "max_unreliable_bytes");
    assert!(matches!(rig[0].send("bridge_normal", []), Err(Error::NotAllowed { .. })));
    assert!(matches!(rig.server.broadcast("bridge_reliable", []), Err(Error::NotAllowed { .. })));

    let message = Outgoing::reliable(0, &large[..900]);
    rig.server.bridge_send(peer, message).unwrap();
    assert!(matches!(rig.server.bridge_send(peer, message), Err(Error::WouldBlock { .. })));
    rig.until(|rig| matches!(rig.events.last(), Some(ServerEvent::Writable { .. })));
    (0..2).for_each(|_| rig.server.bridge_broadcast(message).unwrap());
    assert_eq!(rig.end_of(0).code, CloseCode::SLOW_CONSUMER);

    let mut plain = Rig::start(Transport::Memory, Schema::builder("engine").build().unwrap(), |_| {});
    plain.join_as(Client::builder(schema()), clean());
    assert!(matches!(plain[0].bridge_send(message), Err(Error::NotOnServer { .. })));
    assert!(matches!(plain.server.bridge_broadcast(message), Err(Error::NotInSchema { .. })));
}
