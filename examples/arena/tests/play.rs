//! Runs the arena's program, and joins it over QUIC as a spectator or a player.

use std::collections::{HashMap, HashSet};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use arena::protocol::{self, Chat, FULL_AMMO, FULL_HEALTH, Fire, Fired, Flag, Killed, Player, Said, Shot};
use lanewire::{CallError, Client, ClientEvent, CloseCode, EntityId};

struct Arena {
    child: Child,
    stdout: BufReader<ChildStdout>,
    url: String,
}

impl Arena {
    fn start(flags: &str) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_arena"));
        let mut child = command.args(flags.split(' ')).stdout(Stdio::piped()).spawn().unwrap();
        let (mut stdout, mut line) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        stdout.read_line(&mut line).unwrap();
        Self { child, stdout, url: line.trim().trim_start_matches("join at ").to_owned() }
    }

    fn connect(&self, name: impl Into<Vec<u8>>) -> Client {
        Client::builder(protocol::schema()).join_data(name).connect(&self.url).unwrap()
    }

    fn play(&self, name: &str) -> (Client, EntityId) {
        let mut client = self.connect(name);
        let me = until(&mut client, |client, event| match event {
            ClientEvent::Spawned { entity, .. } => client.owns(entity).then_some(entity),
            _ => None,
        });
        (client, me)
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[track_caller]
fn until<T>(client: &mut Client, mut found: impl FnMut(&Client, ClientEvent) -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        while let Some(event) = client.poll() {
            if let ClientEvent::MapChanged { map, .. } = event {
                client.loaded(map).unwrap();
            }
            if let Some(result) = found(client, event) {
                return result;
            }
        }
        assert_eq!(client.disconnect_reason(), None);
        assert!(start.elapsed() < Duration::from_secs(90), "it never happened");
        client.flush();
        client.wait(Duration::from_millis(50));
    }
}

fn fire(client: &mut Client, me: EntityId, target: [f32; 2]) -> Result<Shot, CallError> {
    client.call_on(me, Fire { target, rewind: true }).unwrap();
    until(client, |_, event| if let ClientEvent::Reply(reply) = event { Some(reply.result()) } else { None })
}

#[test]
fn bots_join_move_score_respawn_and_carry_the_flag() {
    let arena = Arena::start("--bots 8 --seconds 120");
    let (mut starts, mut moved, mut died) = (HashMap::new(), HashSet::new(), HashSet::new());
    let (mut announced, mut scored, mut respawned, mut carried) = (false, false, false, false);
    until(&mut arena.connect(""), |client, event| {
        match event {
            ClientEvent::Call(call) => announced |= call.get::<Killed>().is_some(),
            ClientEvent::ParentChanged { .. } => carried = true,
            ClientEvent::Changed { entity, .. } => {
                let player: Player = client.read(entity).ok()?;
                assert_eq!(player.ammo, FULL_AMMO, "only its owner is sent a player's ammo");
                if *starts.entry(entity).or_insert(player.position) != player.position {
                    moved.insert(entity);
                }
                if player.health == 0 {
                    died.insert(entity);
                }
                scored |= player.score > 0;
                respawned |= player.health == FULL_HEALTH && died.contains(&entity);
            }
            _ => {}
        }
        (moved.len() == 8 && announced && scored && respawned && carried).then_some(())
    });
}

#[test]
fn rounds_change_the_map_and_bots_play_on() {
    let arena = Arena::start("--bots 2 --seconds 120 --round-seconds 1");
    // A bot aims only once it has loaded, so each turn is a sign that it has.
    let mut turned = HashSet::new();
    until(&mut arena.connect(""), |client, event| {
        if let ClientEvent::Changed { entity, fields, .. } = event
            && fields.contains(client.schema()?.field("Player", "aim").ok()?)
        {
            turned.insert((client.map_name().to_owned(), entity));
        }
        (turned.len() == 4).then_some(())
    });
}

#[test]
fn bots_move_and_hit_with_every_switch_off() {
    let off = "--no-clock --no-inputs --no-interpolation --no-prediction --no-lag-compensation";
    let arena = Arena::start(&format!("--bots 8 --seconds 120 {off}"));
    let (mut hit, mut carried) = (false, false);
    until(&mut arena.connect(""), |client, event| {
        hit |= matches!(event, ClientEvent::Call(call) if call.get().is_some_and(|shot: Fired| shot.hit));
        // Nobody starts within reach of the flag.
        carried |= client.entities_of::<Flag>().any(|flag| client.parent(flag).unwrap().is_some());
        (hit && carried).then_some(())
    });
}

#[test]
fn a_bad_name_is_refused_with_the_reason() {
    let arena = Arena::start("--bots 0 --seconds 120");
    for (name, cause) in
        [(&[b'x'; 25][..], "1 to 24"), (b"  ", "1 to 24"), (b"\xff", "UTF-8"), (b"a\x1b[2J", "control")]
    {
        let why = until(&mut arena.connect(name), |_, event| match event {
            ClientEvent::Disconnected(why) => Some(why),
            _ => None,
        });
        assert!(why.code == CloseCode::REFUSED && why.text.contains(cause), "{why}");
    }
}

#[test]
fn a_player_fires_within_the_rules_and_is_heard() {
    let arena = Arena::start("--bots 0 --seconds 120");
    let (mut client, me) = arena.play("Zoë");
    assert!(matches!(fire(&mut client, me, [f32::NAN, 0.0]), Err(CallError::Failed(_))));
    assert_eq!(fire(&mut client, me, [99.0, 0.0]), Ok(Shot::Missed));

    client.call_on(me, Chat { text: "<b>hi</b>".into() }).unwrap();
    let said: Said =
        until(&mut client, |_, event| if let ClientEvent::Call(call) = event { call.get() } else { None });
    assert_eq!((said.name.as_str(), said.text.as_str()), ("Zoë", "<b>hi</b>"));

    for _ in 0..15 {
        client.call_on(me, Fire { target: [99.0, 0.0], rewind: true }).unwrap();
    }
    until(&mut client, |_, event| match event {
        ClientEvent::Reply(reply) => (reply.result::<Shot>() == Err(CallError::RateLimited)).then_some(()),
        _ => None,
    });
}

#[test]
fn the_match_ends_with_a_reason_and_an_escaped_scoreboard() {
    let mut arena = Arena::start("--bots 2 --seconds 4");
    let (mut client, _) = arena.play("a\u{202e}b");
    let why = until(
        &mut client,
        |_, event| if let ClientEvent::Disconnected(why) = event { Some(why) } else { None },
    );
    assert_eq!(why.text, "the match is over");
    let mut text = String::new();
    arena.stdout.read_to_string(&mut text).unwrap();
    assert!(
        text.contains("final scores") && text.contains("Birch 2") && text.contains(r"a\u{202e}b"),
        "{text}"
    );
    assert!(arena.child.wait().unwrap().success());
}

#[test]
fn the_metrics_count_a_player() {
    let mut arena = Arena::start("--bots 0 --seconds 120 --metrics 0");
    let mut line = String::new();
    arena.stdout.read_line(&mut line).unwrap();
    let address = line.strip_prefix("metrics at http://").unwrap().strip_suffix("/metrics\n").unwrap();
    let _player = arena.play("Ann");
    let (mut socket, mut page) = (TcpStream::connect(address).unwrap(), String::new());
    socket.write_all(b"GET /metrics HTTP/1.1\r\n\r\n").unwrap();
    socket.read_to_string(&mut page).unwrap();
    assert!(page.contains("\nlanewire_joins_total{match=\"arena\"} 1\n"), "{page}");
}
