//! `lanewire serve`, as `inspect` sees it.

use std::fs;

use crate::inspect::inspect;
use crate::servers::{ANY_PORT, Served, serve_command};
use crate::{assert_says, failure, lanewire, object, success};

#[test]
fn a_world_that_has_stopped_looks_the_same_early_and_late_through_each_listener() {
    let server = Served::drift(&format!("--listen {ANY_PORT} --entities 50 --move-seconds 1"));
    let [first, second] = &server.urls[..] else { panic!("{:?}", server.urls) };
    assert!(first != second && first.starts_with("quic://127.0.0.1:"), "{first} {second}");
    let early = object(&mut inspect(first, "4"));
    assert_eq!(early, object(&mut inspect(second, "2")));
    assert_eq!(early["transport"], "quic");
    let entities = early["entities"].as_array().unwrap();
    assert_eq!(entities.len(), 50);
    assert!(entities.is_sorted_by_key(|entity| entity["id"].as_u64().unwrap()));
}

#[test]
fn the_seed_decides_the_world_and_it_moves_unless_told_to_stop() {
    let world = |flags: &str| {
        let server = Served::drift(&format!("--entities 20 {flags}"));
        success(&mut inspect(&server.urls[0], "2"))
    };
    let [still, again, reseeded, moving] = std::thread::scope(|scope| {
        ["--move-seconds 0", "--move-seconds 0", "--move-seconds 0 --seed 1", ""]
            .map(|flags| scope.spawn(move || world(flags)))
            .map(|thread| thread.join().unwrap())
    });
    assert_says(&still, "20 entities over quic\nMote ");
    assert_eq!(still, again);
    assert_ne!(still, reseeded);
    assert_ne!(still, moving);
}

#[test]
fn at_the_end_clients_are_told_why_and_the_totals_are_printed() {
    let mut server = Served::drift("--entities 0 --seconds 3");
    let message = failure(&mut inspect(&server.urls[0], "60"), 1);
    assert_says(&message, "ended early: closed: the test server reached the end of its --seconds");
    assert_eq!(server.next_object()["joined"], 1);
    assert!(server.child.wait().unwrap().success());
}

#[cfg(unix)]
#[test]
fn on_a_signal_clients_are_told_why_and_the_totals_are_printed() {
    use lanewire::{Client, CloseCode};

    for signal in ["TERM", "INT"] {
        let mut server = Served::drift("--entities 1 --seconds 60");
        let mut client = Client::connect(&server.urls[0], None).unwrap();
        let mut kill = Some(format!("kill -{signal} {}", server.child.id()));
        // The server's --seconds is the deadline.
        while client.disconnect_reason().is_none() {
            client.wait(std::time::Duration::from_millis(50));
            while client.poll().is_some() {}
            if let Some(kill) = kill.take_if(|_| client.is_synced()) {
                success(std::process::Command::new("sh").args(["-c", &kill]));
            }
        }
        let why = client.disconnect_reason().unwrap();
        assert_eq!((why.code, &*why.text), (CloseCode::CLOSED, "the test server was told to stop"));
        assert_eq!(server.next_object()["joined"], 1);
        assert_eq!(server.child.wait().unwrap().code(), Some(0));
    }
}

#[test]
fn an_empty_server_closes_if_asked_to_but_not_under_a_client() {
    let mut server = Served::drift("--entities 0 --empty-seconds 3 --seconds 60");
    success(&mut inspect(&server.urls[0], "4"));
    let totals = server.next_object();
    let ticks = totals["ticks"].as_u64().unwrap() + totals["skipped_ticks"].as_u64().unwrap();
    assert!((6 * 60..59 * 60).contains(&ticks), "{totals}");
    assert!(server.child.wait().unwrap().success());
}

#[test]
fn the_readable_output_has_the_advertised_host() {
    let flags = format!("serve --scene drift --listen {ANY_PORT} --advertised-host localhost --seconds 0.05");
    let text = success(lanewire().args(flags.split(' ')));
    assert!(text.starts_with("join at quic://localhost:"), "{text}");
}

#[test]
fn a_pem_certificate_is_accepted_only_with_its_root_or_by_choice() {
    let directory = tempfile::tempdir().unwrap();
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let chain = directory.path().join("chain.pem");
    fs::write(&chain, made.cert.pem()).unwrap();
    fs::write(directory.path().join("key.pem"), made.signing_key.serialize_pem()).unwrap();
    let flags = "--entities 1 --certificate chain.pem --key key.pem";
    let server = Served::start(serve_command(flags).current_dir(&directory));
    let url = &server.urls[0];

    assert_says(&failure(&mut inspect(url, "2"), 1), "certificate rejected");
    assert_says(&success(inspect(url, "2").arg("--root-certificate").arg(&chain)), "1 entity");
    assert_says(&success(inspect(url, "2").arg("--allow-insecure")), "1 entity");
    assert_says(&failure(inspect(url, "2").args(["--root-certificate", "absent.pem"]), 1), "absent.pem");
}

#[test]
fn a_stored_certificate_keeps_its_pins_across_a_restart() {
    let directory = tempfile::tempdir().unwrap();
    let pins = || {
        let flags = "--entities 0 --stored-certificate stored.pem";
        let server = Served::start(serve_command(flags).current_dir(&directory));
        server.urls[0].split_once("?pin=").unwrap().1.to_owned()
    };
    assert_eq!(pins(), pins());
}

#[test]
fn a_server_that_cannot_start_says_why() {
    let running = Served::drift("--entities 0");
    let taken = running.urls[0].split('?').next().unwrap();
    let cases = [
        (format!("--listen {taken}"), 1, "cannot listen on 127.0.0.1:"),
        ("--listen 127.0.0.1:0".to_owned(), 1, "no scheme"),
        ("--certificate absent.pem --key absent.key".to_owned(), 1, "absent.pem: No such file"),
        ("--certificate absent.pem".to_owned(), 2, "--key"),
    ];
    for (flags, code, cause) in cases {
        assert_says(&failure(&mut serve_command(&format!("--seconds 1 {flags}")), code), cause);
    }
    assert_says(&failure(lanewire().args(["serve", "--scene", "nope", "--listen", ANY_PORT]), 2), "drift");
}
