//! The statistics of where a game's bytes go: by entity type, field and RPC.

use lanewire::{Dynamic, Error, Usage};

use crate::battle::battle;

const TYPES: [&str; 4] = ["Soldier", "Scout", "Hero", "Weather"];

/// Each client rounds its own bits to bytes.
#[track_caller]
fn assert_adds_up(server: Usage, clients: [Usage; 2]) {
    assert_eq!(server.count, clients[0].count + clients[1].count, "{server:?}, {clients:?}");
    assert!(server.bytes.abs_diff(clients[0].bytes + clients[1].bytes) <= 2, "{server:?}, {clients:?}");
}

#[test]
fn the_server_and_its_clients_agree_on_types_and_fields_and_those_add_up_to_the_state() {
    let mut rig = battle(2, |_| {});
    rig.crowd("Hero", 10);
    rig.crowd("Weather", 10);
    let own = rig.server.spawn_for(rig.players[0].id(), Dynamic::new("Soldier").with("ammo", 3)).unwrap();
    rig.stir_all(100);
    rig.server.set(own, "orders", "x".repeat(300)).unwrap();
    rig.converge();

    let mut total = 0;
    for def in rig.server.schema().entity_types() {
        let kind = def.name.as_str();
        let records = rig.server.type_usage(kind).unwrap();
        assert_adds_up(records, [0, 1].map(|index| rig[index].type_usage(kind).unwrap()));
        let mut values = 0;
        for field in def.fields.iter().map(|field| field.name.as_str()) {
            let usage = rig.server.field_usage(kind, field).unwrap();
            assert_adds_up(usage, [0, 1].map(|index| rig[index].field_usage(kind, field).unwrap()));
            values += usage.bytes;
        }
        assert!((records.bytes * 8 / 10..=records.bytes).contains(&values), "{kind}: {values}, {records:?}");
        total += records.bytes;
    }
    let payload = rig.stats(0).state.payload_bytes_sent + rig.stats(1).state.payload_bytes_sent;
    assert!(total.abs_diff(payload) < payload / 20, "{total} bytes by type, and {payload} of state");
    assert_eq!(rig.server.field_usage("Hero", "noise").unwrap().count, 2 * 10 * 100);
    assert_eq!(rig.server.type_usage("Scout").unwrap().count, 0);
    let orders = [0, 1].map(|index| rig[index].field_usage("Soldier", "orders").unwrap().bytes);
    assert!((300..310).contains(&orders[0]) && orders[1] == 0, "{orders:?}");
}

#[test]
fn a_record_too_big_for_a_datagram_is_counted_for_each_peer() {
    let mut rig = battle(2, |_| {});
    let id = rig.server.spawn(Dynamic::new("Soldier").with("orders", "x".repeat(50_000))).unwrap();
    rig.server.set_team(id, lanewire::TeamId(0)).unwrap();
    rig.server.set_peer_team(rig.players[0].id(), lanewire::TeamId(0)).unwrap();
    rig.converge();
    rig.server.set_peer_team(rig.players[1].id(), lanewire::TeamId(0)).unwrap();
    rig.converge();
    let usage = rig.server.field_usage("Soldier", "orders").unwrap();
    assert_adds_up(usage, [0, 1].map(|index| rig[index].field_usage("Soldier", "orders").unwrap()));
    assert!((100_000..100_020).contains(&usage.bytes), "{usage:?}");
}

#[test]
fn an_rpc_counts_its_calls_and_replies_both_ways() {
    let mut rig = battle(2, |_| {});
    let with_text = |rpc| Dynamic::new(rpc).with("text", "x".repeat(100));
    (0..3).for_each(|_| _ = rig.server.call(with_text("shout")).unwrap());
    rig[0].call(with_text("ask")).unwrap();
    rig.until(|rig| rig.calls().len() == 1);
    let call = rig.calls().remove(0);
    rig.server.reply(&call, "y".repeat(500)).unwrap();
    rig.until(|rig| rig[0].replies().len() == 1);
    for (rpc, count, bytes) in [("shout", 6, 600..700), ("ask", 1, 600..640)] {
        let usage = rig.server.rpc_usage(rpc).unwrap();
        assert!(usage.count == count && bytes.contains(&usage.bytes), "{rpc}: {usage:?}");
        assert_adds_up(usage, [0, 1].map(|index| rig[index].rpc_usage(rpc).unwrap()));
    }
}

#[test]
fn the_servers_figures_keep_what_a_departed_peer_was_sent() {
    let mut rig = battle(1, |_| {});
    rig.crowd("Hero", 10);
    rig.stir_all(10);
    let (peer, before) = (rig[0].id(), TYPES.map(|kind| rig.server.type_usage(kind).unwrap()));
    rig[0].close("goodbye");
    rig.until(|rig| rig.server.peer(peer).is_err());
    assert_eq!(TYPES.map(|kind| rig.server.type_usage(kind).unwrap()), before);
    assert_eq!(before[2].count, 110);
}

#[test]
fn the_usage_of_an_unknown_item_is_refused_by_name() {
    let rig = battle(1, |_| {});
    let (server, client) = (&rig.server, &rig[0]);
    for result in [
        server.type_usage("Ghost"),
        server.field_usage("Hero", "Ghost"),
        server.rpc_usage("Ghost"),
        client.type_usage("Ghost"),
        client.field_usage("Ghost", "noise"),
        client.rpc_usage("Ghost"),
    ] {
        assert!(
            matches!(&result, Err(Error::NotInSchema { item, .. }) if item.contains("Ghost")),
            "{result:?}"
        );
    }
}
