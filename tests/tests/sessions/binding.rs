//! Two schemas play together by name across additive changes, and a conflict is refused by name (G13).

use lanewire::schema::{EntityDef, Field, MAX_FIELDS, Type};
use lanewire::{CallError, Client, CloseCode, Data, Dynamic, Entity, Error, Schema, Transport};

use crate::game::schema;
use crate::rig::*;

const OLD: &str = r#"
name = "versions"
[entity.Ship]
hull = "u8"
speed = "u16"
[rpc.steer]
to = "server"
args = { turn = "i8", boost = "bool" }
"#;

const NEW: &str = r#"
name = "versions"
[rpc.steer]
to = "server"
args = { drift = { type = "u8", default = 9 }, boost = "bool", turn = "i8" }
[rpc.dock]
to = "server"
[rpc.ask]
to = "peer"
returns = "u8"
[entity.Mine]
power = "u8"
[entity.Ship]
speed = "u16"
cargo = "optional<u32>"
crew = { type = "u8", default = 3 }
hull = "u8"
[lane.chat]
delivery = "reliable"
"#;

fn pair(server: Schema, client: impl Into<Option<Schema>>) -> Rig {
    let mut rig = Rig::start(Transport::Memory, server, |_| {});
    rig.dial(Client::builder(client), clean());
    rig.until(|rig| rig[0].is_synced() || !rig.departures().is_empty());
    rig
}

fn toml(text: &str) -> Schema {
    Schema::from_toml(text).unwrap()
}

#[test]
fn a_changed_type_or_signature_is_refused_on_both_ends_by_name() {
    for (from, to, item) in [
        (r#"hull = "u8""#, r#"hull = "f32""#, "Ship.hull"),
        (r#"turn = "i8""#, r#"turn = "string""#, "steer.args.turn"),
        ("args =", "returns = \"bool\"\nargs =", "steer.returns"),
    ] {
        let mut rig = pair(toml(OLD), toml(&OLD.replace(from, to)));
        for end in [rig.end_of(0), rig.departures().remove(0)] {
            assert!(end.code == CloseCode::SCHEMA && end.text.contains(item), "{end}");
        }
    }
}

#[test]
fn an_old_client_skips_what_a_new_server_added() {
    let mut rig = pair(toml(NEW), toml(OLD));
    let peer = rig[0].id();
    rig.server.spawn(Dynamic::new("Mine").with("power", 1)).unwrap();
    let ship =
        rig.server.spawn(Dynamic::new("Ship").with("cargo", 5).with("hull", 6).with("speed", 7)).unwrap();
    rig.server.call_peer(peer, Dynamic::new("ask")).unwrap();
    rig.server.broadcast("chat", "skipped").unwrap();
    rig[0].call(Dynamic::new("steer").with("turn", -2).with("boost", true)).unwrap();
    rig.run(secs(1));
    assert_eq!((rig[0].entities().collect::<Vec<_>>(), rig[0].messages().len()), (vec![ship], 0));
    assert_eq!((rig[0].get(ship, "hull"), rig[0].get(ship, "speed")), (Ok(6), Ok(7)));
    assert_eq!(rig.replies()[0].result::<u8>(), Err(CallError::UnknownRpc));
    let call = &rig.calls()[0];
    assert_eq!((call.arg("turn"), call.arg("boost"), call.arg("drift")), (Ok(-2), Ok(true), Ok(9)));
}

#[test]
fn a_new_client_on_an_old_server_gets_defaults_and_clear_errors() {
    let mut rig = pair(toml(OLD), toml(NEW));
    let ship = rig.server.spawn(Dynamic::new("Ship").with("hull", 6)).unwrap();
    rig.until(|rig| rig[0].contains(ship));
    assert_eq!((rig[0].get(ship, "hull"), rig[0].get(ship, "crew")), (Ok(6), Ok(3)));
    assert_eq!(rig[0].get(ship, "cargo"), Ok(None::<u32>));
    assert!(
        matches!(rig[0].call(Dynamic::new("dock")), Err(Error::NotOnServer { item, .. }) if item.contains("dock"))
    );
    assert!(matches!(rig[0].send("chat", ""), Err(Error::NotOnServer { .. })));
}

#[test]
fn every_field_count_up_to_the_limit_replicates_and_one_more_is_refused() {
    let wide = |count: usize| {
        let fields = (0..count).map(|n| Field::new(format!("f{n}"), Type::U16));
        Schema::builder("wide").with(fields.fold(EntityDef::new("Wide"), EntityDef::field)).build()
    };
    for count in [31, 32, 33, 63, 64, 65, MAX_FIELDS] {
        let mut rig = pair(wide(count).unwrap(), wide(count).unwrap());
        let id = rig.server.spawn(Dynamic::new("Wide")).unwrap();
        for n in [0, count / 2, count - 1] {
            rig.converge();
            rig.server.set(id, &format!("f{n}"), 7).unwrap();
        }
        rig.converge();
        assert_eq!(rig[0].mirror, crate::view::of_server(&rig.server, rig[0].id()));
    }
    assert!(wide(MAX_FIELDS + 1).unwrap_err().to_string().contains("256"));
}

#[test]
fn nested_structs_and_variants_bind_by_name_between_a_file_and_derives() {
    #[derive(Data, Clone, Debug, PartialEq)]
    struct Item {
        weight: u8,
        label: String,
    }
    #[derive(Data, Clone, Debug, PartialEq)]
    enum Order {
        Wait,
        Give(Item),
        Dance,
    }
    #[derive(Entity)]
    struct Bot {
        plan: Vec<Order>,
        #[lanewire(writer = "owner")]
        now: Order,
    }
    let file = r#"
        name = "nested"
        [entity.Bot]
        now = { type = "Order", writer = "owner" }
        plan = "list<Order>"
        [struct.Item]
        label = "string"
        price = "u32"
        weight = "u8"
        [union.Order]
        Flee = "none"
        Give = "Item"
        Wait = "none"
    "#;
    let mut rig = pair(toml(file), Schema::builder("nested").entity::<Bot>().build().unwrap());
    let give = Order::Give(Item { weight: 3, label: "rope".into() });
    let owner = rig[0].id();
    let id = rig.server.spawn_for(owner, Bot { plan: vec![give.clone()], now: Order::Wait }).unwrap();
    rig.server.push_item(id, "plan", "Flee").unwrap();
    rig.until(|rig| rig[0].contains(id));
    assert_eq!(
        rig[0].get(id, "plan"),
        Ok(vec![give.clone(), Order::Wait]),
        "an unknown variant is the first"
    );
    assert_eq!(rig[0].item(id, "plan", 0), Ok(Some(give.clone())));
    assert!(rig[0].set(id, "now", Order::Dance).unwrap_err().to_string().contains("Dance"));
    rig[0].set(id, "now", give.clone()).unwrap();
    rig.until(|rig| rig.server.get(id, "now").as_ref() == Ok(&give));
}

#[test]
fn a_client_with_no_schema_reads_and_calls_by_name() {
    let mut rig = pair(schema(), None);
    let id = rig.server.spawn(crate::game::unit(5)).unwrap();
    rig.converge();
    assert_eq!(rig[0].get(id, "health"), Ok(5));
    rig[0].call(Dynamic::new(<crate::game::Wave as lanewire::Rpc>::NAME).with("n", 2)).unwrap();
    rig.until(|rig| rig.calls().first().is_some_and(|call| call.arg("n") == Ok(2)));
}
