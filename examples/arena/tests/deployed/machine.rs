//! The arena alone on a machine.

use std::fs;

use lanewire::CloseCode;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use crate::program::{Running, arena, complaint, farewell, player};

#[cfg(unix)]
#[test]
fn on_a_signal_players_are_told_why_and_the_scores_are_printed() {
    for signal in ["TERM", "INT"] {
        let running = Running::start(&mut arena("--bots 1 --seconds 120"));
        let mut client = running.join(player("Ada"));
        running.signal(signal);
        let why = farewell(&mut client);
        assert_eq!((why.code, &*why.text), (CloseCode::CLOSED, "the server was told to stop"));
        let printed = running.finish();
        assert!(printed.split_once("final scores").unwrap().1.contains("Ada"), "{printed}");
    }
}

#[test]
fn an_empty_arena_ends_if_asked_to() {
    assert!(Running::start(&mut arena("--bots 0 --empty-seconds 0.1")).finish().contains("final scores"));
    assert!(complaint(&mut arena("--empty-seconds 1")).contains("needs --bots 0"));
}

#[test]
fn with_a_cas_certificate_those_who_trust_the_ca_join_by_name_and_bots_need_not() {
    let mut root = CertificateParams::default();
    root.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    root.distinguished_name.push(DnType::CommonName, "Test CA");
    let root = CertifiedIssuer::self_signed(root, KeyPair::generate().unwrap()).unwrap();
    let (key, folder) = (KeyPair::generate().unwrap(), tempfile::tempdir().unwrap());
    let leaf = CertificateParams::new(["localhost".to_owned()]).unwrap().signed_by(&key, &root).unwrap();
    fs::write(folder.path().join("chain.pem"), leaf.pem()).unwrap();
    fs::write(folder.path().join("key.pem"), key.serialize_pem()).unwrap();

    let flags = "--bots 1 --seconds 120 --certificate chain.pem --key key.pem --advertised-host localhost";
    let mut running = Running::start(arena(flags).current_dir(&folder));
    let url = &running.url;
    assert!(url.starts_with("quic://localhost:") && url.contains("?fallback=wss://localhost:"), "{url}");
    assert_eq!(farewell(&mut player("Eve").connect(url).unwrap()).code, CloseCode::CERTIFICATE);
    let mut client = running.join(player("Ada").root_certificates(root.pem()));
    let map = client.map();
    client.loaded(map).unwrap();
    crate::eventually(|| {
        while client.poll().is_some() {}
        client.flush();
        (client.entities_of::<arena::protocol::Player>().count() == 2).then_some(())
    });
    assert!(running.is_running());
}
