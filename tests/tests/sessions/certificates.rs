//! Certificates that change under a running server: rotation, the stored file, and PEM files that are renewed.

use std::fs;
use std::net::TcpStream;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use lanewire::internal::{with_calendar, with_webtransport};
use lanewire::{Certificate, Client, ClientBuilder, CloseCode, Listener, Server};
use lanewire_core::link::{JoinUrl, Pin};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, UnixTime};

use crate::game::*;
use crate::rig::*;

const HOUR: Duration = secs(3600);
const DAY: Duration = secs(86_400);

/// A date that moves only when it is set.
#[derive(Clone)]
struct Date(SystemTime, Arc<Mutex<Duration>>);

impl Date {
    fn new() -> Self {
        Self(SystemTime::now(), Arc::default())
    }

    fn set(&self, since_start: Duration) {
        *self.1.lock().unwrap() = since_start;
    }

    fn now(&self) -> SystemTime {
        self.0 + *self.1.lock().unwrap()
    }

    fn of(&self, certificate: Certificate) -> Certificate {
        let date = self.clone();
        with_calendar(certificate, move || date.now())
    }
}

#[derive(Debug)]
struct StoppedClock(SystemTime);

impl rustls::time_provider::TimeProvider for StoppedClock {
    fn current_time(&self) -> Option<UnixTime> {
        Some(UnixTime::since_unix_epoch(self.0.duration_since(UNIX_EPOCH).unwrap()))
    }
}

fn host(certificate: Certificate) -> Rig {
    let builder = Server::builder(schema()).listen("quic://127.0.0.1:0").listen("wss://127.0.0.1:0");
    Rig::around(builder.certificate(certificate))
}

fn pins(server: &Server) -> Vec<Pin> {
    server.join_url().parse::<JoinUrl>().unwrap().pins().to_vec()
}

/// Whether a client that trusts only `pins` joins, which must be the same over QUIC, WebTransport and `wss://`.
#[track_caller]
fn admits(rig: &mut Rig, pins: &[Pin]) -> bool {
    let urls = rig.server.join_urls();
    let native = || Client::builder(schema());
    let tries = [(native(), 0), (with_webtransport(native(), "https://game.example"), 0), (native(), 1)];
    let joined = tries.map(|(builder, index)| {
        let url = urls[index].parse::<JoinUrl>().unwrap().with_pins(pins.iter().copied());
        joins(rig, builder, &url.to_string())
    });
    assert_eq!(joined, [joined[0]; 3]);
    joined[0]
}

#[track_caller]
fn joins(rig: &mut Rig, builder: ClientBuilder, url: &str) -> bool {
    let index = rig.add(builder.connect(url).unwrap());
    rig.until(|rig| rig[index].is_synced() || rig[index].disconnect_reason().is_some());
    let end = rig.players.pop().unwrap().disconnect_reason().cloned();
    assert!(end.as_ref().is_none_or(|end| end.code == CloseCode::CERTIFICATE), "{end:?}");
    end.is_none()
}

/// Whether a client with this clock finds the server's certificate in `file` and within its dates. Lanewire's native
/// client does not check a pinned certificate's dates, so this stands in for a browser.
#[expect(deprecated, reason = "ring is the provider that the workspace builds")]
fn in_date(server: &Server, file: &Path, clock: SystemTime) -> bool {
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(CertificateDer::pem_file_iter(file).unwrap().map(Result::unwrap));
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = rustls::ClientConfig::builder_with_details(provider, Arc::new(StoppedClock(clock)));
    let config = config.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
    let name = "127.0.0.1".try_into().unwrap();
    let mut tls = rustls::ClientConnection::new(Arc::new(config.with_no_client_auth()), name).unwrap();
    let mut tcp = TcpStream::connect(server.addresses()[1]).unwrap();
    tcp.set_read_timeout(Some(secs(60))).unwrap();
    tls.complete_io(&mut tcp).is_ok()
}

#[track_caller]
fn assert_still_plays(rig: &mut Rig) {
    rig.server.spawn(unit(1)).unwrap();
    rig.converge();
    assert!(!rig.players.is_empty() && rig.players.iter().all(|player| player.is_synced()));
    assert_eq!(rig.players.iter().find_map(|player| player.disconnect_reason()), None);
}

fn join_on_both(rig: &mut Rig, builder: impl Fn() -> ClientBuilder) {
    for url in rig.server.join_urls() {
        let index = rig.add(builder().connect(&url).unwrap());
        rig.until(|rig| rig[index].is_synced());
    }
}

#[test]
fn thirty_days_with_a_restart_drop_nobody_and_suit_clients_that_are_an_hour_slow() {
    let (directory, date) = (tempfile::tempdir().unwrap(), Date::new());
    let file = directory.path().join("stored.pem");
    let start = || {
        let mut rig = host(date.of(Certificate::stored(&file)));
        join_on_both(&mut rig, || Client::builder(schema()));
        rig
    };
    let mut rig = start();
    assert!(!in_date(&rig.server, &file, date.now() - 3 * HOUR), "the stand-in for a browser reads dates");
    let mut issued = vec![pins(&rig.server)];
    for day in 0..=30 {
        date.set(day * DAY);
        if day == 16 {
            drop(rig);
            rig = start();
        }
        for clock in [date.now() - HOUR, date.now() + HOUR] {
            assert!(in_date(&rig.server, &file, clock), "day {day}");
        }
        let today = pins(&rig.server);
        if today != issued[issued.len() - 1] {
            issued.push(today);
        }
        assert_eq!(issued.len() as u32, 1 + day / 13, "day {day}");
        if [0, 12, 13, 16, 25, 26, 30].contains(&day) {
            for (age, pins) in issued.iter().rev().enumerate() {
                assert_eq!(admits(&mut rig, pins), age < 2, "day {day}, a URL from {age} rotations ago");
            }
        }
        assert_still_plays(&mut rig);
    }
    assert!(issued.windows(2).all(|pair| pair[0].len() == 2 && pair[0][1] == pair[1][0]));
}

#[test]
fn a_certificate_rotates_with_no_call_from_the_game_and_every_match_gives_the_new_pins() {
    let date = Date::new();
    let listener = Listener::builder().listen("quic://127.0.0.1:0").listen("wss://127.0.0.1:0");
    let listener = listener.certificate(date.of(Certificate::self_signed())).start().unwrap();
    let [mut rig, other] =
        ["/a", "/b"].map(|path| Rig::around(Server::builder(schema()).listen_on(&listener, path)));
    let url: JoinUrl = rig.server.join_url().parse().unwrap();
    let [first, second] = [0, 1].map(|index| url.clone().with_pins([url.pins()[index]]).to_string());
    let mut accepted = || [&first, &second].map(|url| joins(&mut rig, Client::builder(schema()), url));
    assert_eq!(accepted(), [true, false]);
    date.set(13 * DAY);
    assert_eq!(accepted(), [false, true]);
    assert_eq!((pins(&other.server)[0], pins(&other.server)), (url.pins()[1], pins(&rig.server)));
}

#[test]
fn the_stored_file_is_private_and_follows_a_rotation_by_itself() {
    let (directory, date) = (tempfile::tempdir().unwrap(), Date::new());
    let file = directory.path().join("stored.pem");
    let assert_private = || {
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o777, 0o600);
        assert_eq!(directory.path().read_dir().unwrap().count(), 1, "no draft is left");
    };
    let mut rig = host(date.of(Certificate::stored(&file)));
    assert_private();
    let before = fs::read(&file).unwrap();
    date.set(13 * DAY);
    rig.until(|_| fs::read(&file).unwrap() != before);
    assert_private();

    // A later version has added to it, and a copy has loosened it.
    let grown = fs::read_to_string(&file).unwrap() + "note\n-----BEGIN NEW-----\nAAAA\n-----END NEW-----\n";
    fs::write(&file, grown.replace('\n', "\r\n")).unwrap();
    #[cfg(unix)]
    fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(0o644)).unwrap();
    assert_eq!(pins(&host(date.of(Certificate::stored(&file))).server), pins(&rig.server));
    assert_private();

    drop(rig);
    date.set(100 * DAY);
    assert!(
        in_date(&host(date.of(Certificate::stored(&file))).server, &file, date.now()),
        "after a long stop"
    );
}

#[test]
fn a_damaged_stored_file_is_named_and_left_alone() {
    let directory = tempfile::tempdir().unwrap();
    let start = |file: &Path| {
        Server::builder(schema()).listen("quic://127.0.0.1:0").certificate(Certificate::stored(file)).start()
    };
    let file = directory.path().join("stored.pem");
    start(&file).unwrap();
    let good = fs::read_to_string(&file).unwrap();
    let sections: Vec<_> = good.split("-----BEGIN").skip(1).map(|rest| format!("-----BEGIN{rest}")).collect();
    let foreign = rcgen::generate_simple_self_signed(["a".to_owned()]).unwrap();
    for (text, cause) in [
        (String::new(), "no CERTIFICATE"),
        (good[..good.len() - 60].into(), "cut short"),
        (sections[..2].concat(), "two certificates"),
        ([0, 3, 2, 1].map(|index| &*sections[index]).concat(), "private key is not that of"),
        (foreign.cert.pem() + &foreign.signing_key.serialize_pem(), "browsers would refuse"),
    ] {
        fs::write(&file, &text).unwrap();
        let error = start(&file).unwrap_err().to_string();
        assert!(error.contains("stored.pem is damaged") && error.contains(cause), "{error}");
        assert_eq!(fs::read_to_string(&file).unwrap(), text);
    }
    let error = start(&directory.path().join("missing/stored.pem")).unwrap_err().to_string();
    assert!(error.contains("cannot store the certificate in") && error.contains("missing"), "{error}");
}

#[test]
fn renewed_pem_files_reach_new_connections_on_quic_and_wss_and_drop_nobody() {
    let directory = tempfile::tempdir().unwrap();
    let [chain, key] = ["chain.pem", "key.pem"].map(|name| directory.path().join(name));
    let renew = || {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        fs::write(&chain, made.cert.pem()).unwrap();
        fs::write(&key, made.signing_key.serialize_pem()).unwrap();
        move || Client::builder(schema()).root_certificates(made.cert.pem())
    };
    let trusts_old = renew();
    let mut rig = host(Certificate::pem_files(&chain, &key));
    join_on_both(&mut rig, &trusts_old);
    let (trusts_new, urls) = (renew(), rig.server.join_urls());
    rig.until(|rig| {
        rig.run(ms(200));
        joins(rig, trusts_new(), &urls[0])
    });
    let fallback = urls[0].parse::<JoinUrl>().unwrap().fallback().unwrap().to_string();
    for url in [&urls[0], &urls[1], &fallback] {
        assert!(joins(&mut rig, trusts_new(), url) && !joins(&mut rig, trusts_old(), url), "{url}");
    }
    assert_still_plays(&mut rig);
}
