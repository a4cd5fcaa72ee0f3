//! How long a server has been empty.

use std::time::Duration;

use lanewire::sim::{Clock, Faults};
use lanewire::{Client, Server, ServerEvent};

use crate::game::*;
use crate::rig::*;

#[test]
fn a_server_is_empty_from_its_start_and_from_when_its_last_peer_is_gone_for_good() {
    let clock = Clock::manual();
    clock.advance(secs(100));
    let mut server = Server::builder(schema()).clock(&clock).start().unwrap();
    clock.advance(secs(7));
    let (mut client, link) =
        Client::builder(schema()).connect_simulated(&server, Faults::default(), 0).unwrap();
    assert_eq!(server.empty_for(), secs(7));

    let (mut joined, mut left) = (false, false);
    for _ in 0..1200 {
        assert!(!joined || server.empty_for() == Duration::ZERO);
        while let Some(event) = server.poll() {
            joined |= matches!(event, ServerEvent::Joined(_));
            left |= matches!(event, ServerEvent::Left(..));
        }
        if left {
            break;
        } else if joined {
            link.partition();
        }
        server.tick();
        while client.poll().is_some() {}
        clock.advance(Duration::from_millis(100));
    }
    clock.advance(secs(3));
    assert_eq!((joined, left, server.empty_for()), (true, true, secs(3)));
}
