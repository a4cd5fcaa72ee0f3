//! A whole session over a TCP path that carries a small part of what changes.

use std::time::Duration;

use lanewire::internal::Clock;
use lanewire::{Client, Entity, Schema, Server};
use lanewire_core::link::Faults;
use lanewire_tests::{TcpRelay, wait_until};

#[derive(Entity)]
struct Mote {
    tick: u32,
    noise: u64,
}

/// About 150 kB/s change, and the path carries 20. A queue would put the client further behind in each tick.
#[test]
fn a_slow_client_gets_fewer_but_fresh_snapshots_and_converges() {
    const TICKS: u32 = 360;
    let (schema, clock) = (Schema::builder("slow").entity::<Mote>().build().unwrap(), Clock::real());
    let mut server = Server::builder(schema.clone()).listen("wss://127.0.0.1:0").start().unwrap();
    let relay = TcpRelay::start(server.addresses()[0]);
    let mut client = Client::connect(&relay.url(&server.join_url().parse().unwrap()), schema).unwrap();
    let motes: Vec<_> = (0..200).map(|_| server.spawn(Mote { tick: 0, noise: 0 }).unwrap()).collect();
    let step = |server: &mut Server, client: &mut Client| {
        while server.poll().is_some() {}
        server.tick();
        clock.advance(Duration::from_millis(16));
        while client.poll().is_some() {}
        client.flush();
        assert_eq!(client.disconnect_reason(), None);
    };
    wait_until(&clock, "the world", || {
        step(&mut server, &mut client);
        client.is_synced()
    });

    relay.set_faults(Faults::default().bytes_per_second(20_000).delay(Duration::from_millis(10)));
    let (mut rng, mut ages, mut fresh) = (fastrand::Rng::with_seed(1), Vec::new(), Vec::new());
    for tick in 1..=TICKS {
        for mote in &motes {
            server.edit(*mote, |mote: &mut Mote| *mote = Mote { tick, noise: rng.u64(..) }).unwrap();
        }
        step(&mut server, &mut client);
        let ticks = motes.iter().map(|mote| client.read::<Mote>(*mote).unwrap().tick);
        ages.extend(ticks.max().filter(|_| tick > TICKS / 2).map(|newest| tick - newest));
        fresh.push(client.read::<Mote>(motes[0]).unwrap().tick);
    }
    ages.sort_unstable();
    fresh.dedup();
    let age = ages[ages.len() / 2];
    println!("median age {age} ticks; one mote was seen at {} of {TICKS} ticks", fresh.len());
    assert!(age < TICKS / 6, "the newest state was {age} ticks old");
    assert!((5..TICKS as usize / 2).contains(&fresh.len()), "{fresh:?}");
    wait_until(&clock, "the client to converge", || {
        step(&mut server, &mut client);
        motes
            .iter()
            .all(|id| client.read::<Mote>(*id).unwrap().noise == server.read::<Mote>(*id).unwrap().noise)
    });
    relay.set_faults(Faults::default());
}
