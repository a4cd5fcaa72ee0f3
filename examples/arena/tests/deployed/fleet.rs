//! The arena's program as a GameServer.

use std::time::{Duration, Instant};

use crate::eventually;
use crate::program::{Running, arena, complaint, player};
use crate::sidecar::{PUBLIC, Sidecar};

fn in_a_pod(sidecar: &Sidecar, flags: &str) -> Running {
    let mut command = arena(&format!("--agones --bots 0 {flags}"));
    Running::start(command.env("AGONES_SDK_HTTP_PORT", sidecar.port.to_string()))
}

#[test]
fn it_waits_in_reserve_is_allocated_counts_its_player_and_shuts_down_when_empty() {
    let (sidecar, limit) = (Sidecar::late(), Duration::from_secs(1));
    let mut running = in_a_pod(&sidecar, "--empty-seconds 1");
    sidecar.listen();
    let outlast_the_limit = || {
        let (start, pings) = (Instant::now(), sidecar.calls("/health"));
        eventually(|| (start.elapsed() > limit && sidecar.calls("/health") > pings + 3).then_some(()));
    };
    outlast_the_limit();
    assert!(sidecar.is("Ready") && running.is_running());
    let (_, pins) = running.url.split_once('?').unwrap();
    assert_eq!(sidecar.join_url(), Some(format!("quic://{PUBLIC}?{pins}")));

    let client = running.join(player("Ada"));
    sidecar.allocate("docks");
    outlast_the_limit();
    assert!(sidecar.counts(1) && sidecar.is("Allocated"));
    drop(client);
    running.finish();
    assert!(sidecar.is("Shutdown"));
}

#[cfg(unix)]
#[test]
fn when_its_pod_is_deleted_the_players_and_agones_are_told() {
    let sidecar = Sidecar::start();
    let running = in_a_pod(&sidecar, "");
    let mut client = running.join(player("Ada"));
    sidecar.state().game_server["object_meta"]["deletion_timestamp"] = "1767225600".into();
    running.signal("TERM");
    assert_eq!(crate::program::farewell(&mut client).text, "the server was told to stop");
    running.finish();
    assert_eq!(sidecar.calls("/shutdown"), 1);
}

#[test]
fn outside_a_pod_it_says_what_is_missing() {
    assert!(complaint(&mut arena("--agones")).contains("AGONES_SDK_HTTP_PORT is not set"));
    let said = complaint(arena("--agones").env("AGONES_SDK_HTTP_PORT", "http"));
    assert!(said.contains(r#"AGONES_SDK_HTTP_PORT is "http", not a port"#), "{said}");
}
