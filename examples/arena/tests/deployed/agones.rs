//! `lanewire::agones` against the stand-in.

use lanewire::agones::{Agones, AgonesBuilder, AgonesError, AgonesEvent, Allocation};
use serde_json::json;

use crate::eventually;
use crate::sidecar::{Mood, PUBLIC, Sidecar};

const COUNTER: &str = "/v1beta1/counters/players";

/// A game's loop, with what it would learn from its server.
struct Game<'a> {
    sidecar: &'a Sidecar,
    agones: Agones,
    url: String,
    players: usize,
    allocations: Vec<Allocation>,
    troubles: Vec<String>,
}

fn url(address: &str, pins: &str) -> String {
    let pins: Vec<_> = pins.chars().map(|digit| format!("pin={}", digit.to_string().repeat(64))).collect();
    format!("quic://{address}/duel?{}", pins.join("&"))
}

impl<'a> Game<'a> {
    fn with(builder: AgonesBuilder, sidecar: &'a Sidecar) -> Self {
        let mut agones = builder.sidecar_port(sidecar.port).start().unwrap();
        agones.ready();
        let url = url("10.0.0.5:7777", "ab");
        Self { sidecar, agones, url, players: 0, allocations: vec![], troubles: vec![] }
    }

    fn start(sidecar: &'a Sidecar) -> Self {
        Self::with(Agones::builder(), sidecar)
    }

    fn ready(sidecar: &'a Sidecar) -> Self {
        let mut game = Self::start(sidecar);
        game.until(|_| sidecar.is("Ready"));
        game
    }

    #[track_caller]
    fn until(&mut self, done: impl Fn(&Self) -> bool) {
        eventually(|| {
            self.agones.update_with(&self.url, self.players);
            while let Some(event) = self.agones.poll() {
                match event {
                    AgonesEvent::Allocated(allocation) => self.allocations.push(allocation),
                    AgonesEvent::Trouble(error) => self.troubles.push(error.to_string()),
                    other => panic!("{other:?}"),
                }
            }
            done(self).then_some(())
        });
    }

    #[track_caller]
    fn until_trouble(&mut self, cause: &str) {
        self.until(|game| game.troubles.iter().any(|trouble| trouble.contains(cause)));
    }

    /// Long enough for the thread to do whatever it is going to.
    fn settle(&mut self) {
        let enough = self.sidecar.calls("/gameserver") + 4;
        self.until(|game| game.sidecar.calls("/gameserver") >= enough);
    }

    /// Lets the thread go round while the game's loop does not.
    fn stall(&self, rounds: usize) {
        let enough = self.sidecar.calls("/gameserver") + rounds;
        eventually(|| (self.sidecar.calls("/gameserver") >= enough).then_some(()));
    }
}

#[test]
fn it_is_ready_only_once_its_public_url_shows_and_a_new_url_is_published() {
    let sidecar = Sidecar::start();
    let address = std::mem::replace(&mut sidecar.state().game_server["status"]["address"], json!(""));
    let mut game = Game::start(&sidecar);
    game.settle();
    assert_eq!((sidecar.calls("/metadata/annotation"), sidecar.calls("/ready")), (0, 0));

    sidecar.state().game_server["status"]["address"] = address;
    game.until(|_| sidecar.is("Ready"));
    assert_eq!(sidecar.join_url(), Some(url(PUBLIC, "ab")));
    game.url = url("10.0.0.5:7777", "bc");
    game.until(|_| sidecar.join_url() == Some(url(PUBLIC, "bc")));
    game.settle();
    assert_eq!((sidecar.calls("/metadata/annotation"), sidecar.calls("/ready")), (2, 1));
    assert_eq!(game.troubles, [""; 0]);
}

#[test]
fn the_public_url_has_the_named_port_of_each_protocol_and_keeps_a_host_name() {
    let sidecar = Sidecar::start();
    sidecar.state().game_server["status"]["address"] = json!("2001:db8::7");
    sidecar.state().game_server["status"]["ports"] = json!([
        { "name": "admin", "port": 7001 }, { "name": "play-tcp", "port": 7002 }, { "name": "play-udp", "port": 7003 },
    ]);
    let mut game = Game::with(Agones::builder().port_name("play"), &sidecar);
    for (inside, outside) in [
        ("quic://localhost:1?fallback=ws://localhost:1", "quic://[2001:db8::7]:7003 ws://[2001:db8::7]:7002"),
        ("quic://eu.example:1?fallback=wss://eu.example:1", "quic://eu.example:7003 wss://eu.example:7002"),
    ] {
        let before = sidecar.join_url();
        game.url = inside.into();
        game.until(|_| sidecar.join_url() != before);
        let plain = sidecar.join_url().unwrap().replace("%5B", "[").replace("%5D", "]");
        assert_eq!(plain.replace("?fallback=", " "), outside);
    }
}

#[test]
fn a_missing_port_keeps_it_from_being_ready_and_a_missing_counter_does_not() {
    let sidecar = Sidecar::start();
    let mut game = Game::with(Agones::builder().port_name("play").player_counter("seats"), &sidecar);
    game.until_trouble(r#"no port named "play", only ["game"]"#);
    game.until_trouble(r#"no counter "seats""#);
    game.settle();
    assert!(sidecar.is("Scheduled"));
    sidecar.state().game_server["status"]["ports"][0]["name"] = json!("play");
    game.until(|_| sidecar.is("Ready"));
    assert_eq!(game.troubles.len(), 2, "{:?}", game.troubles);
}

#[test]
fn pings_stop_while_the_loop_is_stalled() {
    let sidecar = Sidecar::start();
    let mut game = Game::start(&sidecar);
    game.stall(3);
    assert_eq!((sidecar.calls("/health"), sidecar.calls("/ready")), (0, 0));
    game.until(|_| sidecar.calls("/health") >= 2);
    game.stall(5);
    let pings = sidecar.calls("/health");
    game.stall(8);
    assert_eq!(sidecar.calls("/health"), pings);
    game.until(|_| sidecar.calls("/health") > pings);
}

#[test]
fn the_game_hears_of_each_allocation_once_and_can_be_reused_or_allocate_itself() {
    let sidecar = Sidecar::start();
    let mut game = Game::ready(&sidecar);
    for (count, map) in [(1, "docks"), (2, "yard")] {
        sidecar.allocate(map);
        game.until(|game| game.allocations.len() == count);
        let Allocation { name, labels, annotations, .. } = &game.allocations[count - 1];
        assert_eq!([name, &labels["map"], &annotations["party"]], ["arena-x7", map, "Ada, Bö"]);
    }
    game.agones.ready();
    game.until(|_| sidecar.is("Ready"));
    game.agones.allocate();
    game.until(|game| game.allocations.len() == 3);
    game.settle();
    assert!(sidecar.is("Allocated"));
    assert_eq!((game.allocations.len(), sidecar.calls("/ready"), sidecar.calls("/allocate")), (3, 2, 1));
}

#[test]
fn ready_does_not_undo_an_allocation_that_the_game_has_not_heard_of() {
    let sidecar = Sidecar::start();
    let mut game = Game::ready(&sidecar);
    sidecar.allocate("docks");
    game.agones.ready();
    game.settle();
    assert!(sidecar.is("Allocated") && game.allocations.len() == 1);
}

#[test]
fn players_are_counted_up_to_the_capacity() {
    let sidecar = Sidecar::start();
    let mut game = Game::ready(&sidecar);
    for (players, count) in [(1, 1), (5, 2), (0, 0)] {
        game.players = players;
        game.until(|_| sidecar.counts(count));
    }
    game.settle();
    assert_eq!(sidecar.calls(COUNTER), 4);
}

#[test]
fn a_late_sidecar_gets_everything() {
    let sidecar = Sidecar::late();
    let mut game = Game::start(&sidecar);
    game.players = 1;
    game.until_trouble(&format!("sidecar at 127.0.0.1:{} does not answer", sidecar.port));
    sidecar.listen();
    game.until(|_| sidecar.is("Ready") && sidecar.counts(1) && sidecar.calls("/health") > 0);
    assert_eq!((sidecar.join_url(), game.troubles.len()), (Some(url(PUBLIC, "ab")), 1));
}

#[test]
fn what_a_restart_loses_is_sent_again_but_a_running_match_is_left_alone() {
    let sidecar = Sidecar::start();
    let restart = |game: &mut Game| {
        game.troubles.clear();
        sidecar.state().mood = Mood::Down;
        game.until_trouble("does not answer");
        sidecar.state().mood = Mood::Well;
    };
    sidecar.state().mood = Mood::Slow;
    let mut game = Game::start(&sidecar);
    game.players = 1;
    game.until(|_| sidecar.calls("/metadata/annotation") == 1 && sidecar.calls(COUNTER) == 1);
    game.settle();
    assert_eq!(sidecar.calls("/ready"), 0, "the URL does not show yet");
    restart(&mut game);
    game.until(|_| sidecar.is("Ready") && sidecar.counts(1));

    sidecar.allocate("docks");
    game.until(|game| game.allocations.len() == 1);
    restart(&mut game);
    game.settle();
    assert!(sidecar.is("Allocated") && game.allocations.len() == 1);

    sidecar.state().mood = Mood::Slow;
    game.agones.ready();
    game.settle();
    assert!(sidecar.is("Allocated") && sidecar.calls("/ready") == 2);
    restart(&mut game);
    game.until(|_| sidecar.is("Ready"));
}

#[test]
fn the_loop_runs_on_while_a_call_hangs() {
    let sidecar = Sidecar::start();
    sidecar.state().mood = Mood::Hung;
    let mut game = Game::start(&sidecar);
    let calls = || sidecar.calls("/gameserver") + sidecar.calls("/health");
    eventually(|| (calls() == 1).then_some(()));
    // Had any of these waited for the call to end, the call would have timed out and been reported.
    game.agones.ready();
    for _ in 0..100 {
        game.until(|_| true);
    }
    assert_eq!((calls(), game.troubles.len()), (1, 0));
    game.until_trouble("timeout");
    sidecar.state().mood = Mood::Well;
    game.until(|_| sidecar.is("Ready"));
}

#[test]
fn bad_answers_are_named_and_survived() {
    let sidecar = Sidecar::start();
    sidecar.state().mood = Mood::Broken(500, r#"{"code": 2, "message": "no cache\n"}"#);
    let mut game = Game::start(&sidecar);
    game.until_trouble(r"GET /gameserver: status 500: no cache\n");
    game.until_trouble("POST /health: status 500");
    game.settle();
    game.settle();
    assert_eq!(game.troubles.len(), 2, "{:?}", game.troubles);
    sidecar.state().mood = Mood::Broken(200, "<html>");
    game.until_trouble("not a GameServer");
    sidecar.state().mood = Mood::Well;
    game.until(|_| sidecar.is("Ready"));
}

#[test]
fn shutdown_waits_for_the_sidecar_and_dropping_sends_none() {
    let sidecar = Sidecar::start();
    drop(Game::ready(&sidecar));
    assert_eq!(sidecar.calls("/shutdown"), 0);

    let Game { agones, .. } = Game::start(&sidecar);
    sidecar.state().mood = Mood::Down;
    let ending = std::thread::spawn(|| agones.shutdown());
    for (calls, mood) in [(1, Mood::Slow), (2, Mood::Well)] {
        eventually(|| (sidecar.calls("/shutdown") >= calls).then_some(()));
        sidecar.state().mood = mood;
    }
    assert_eq!(ending.join().unwrap(), Ok(()));
    assert!(sidecar.is("Shutdown"));
}

#[test]
fn shutdown_gives_up_on_a_sidecar_that_never_came() {
    let sidecar = Sidecar::late();
    assert!(matches!(Game::start(&sidecar).agones.shutdown(), Err(AgonesError::Unreachable { .. })));
}

#[test]
fn a_counter_whose_name_is_no_path_segment_is_refused() {
    let sidecar = Sidecar::late();
    for name in ["", "..", "a/b", "a b"] {
        let error = Agones::builder().sidecar_port(sidecar.port).player_counter(name).start().unwrap_err();
        assert!(error.to_string().contains(&format!("name {name:?} must be")), "{error}");
    }
}
