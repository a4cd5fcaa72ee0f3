//! A peer whose path is in trouble gets fewer, fresher snapshots, and all of them again afterwards.

use lanewire::sim::Faults;
use lanewire_tests::trial::{Load, Outcome, Trial};

use crate::congestion::{DEEP, ONE_WAY, STATE, path, quic, settle};
use crate::rig::{clean, ms};

/// Plays three seconds to adapt and five to measure. Returns those, and the snapshots sent in each second.
fn adapted(trial: &mut Trial, load: Load) -> (Outcome, u64) {
    trial.play(load, 3);
    let before = trial.stats().state.messages_sent;
    let outcome = trial.play(load, 5);
    (outcome, (trial.stats().state.messages_sent - before) / 5)
}

/// What a path that turns bad does to a peer, once it is known that the peer recovers.
fn through_trouble(faults: Faults, min_snapshot_rate: u32) -> (Outcome, u64) {
    let mut trial = Trial::in_memory(path(), |config| config.min_snapshot_rate = min_snapshot_rate);
    trial.play(STATE, 1);
    trial.set_faults(faults);
    let troubled = adapted(&mut trial, STATE);
    trial.set_faults(path());
    let (healed, rate) = adapted(&mut trial, STATE);
    assert_eq!((rate, trial.stats().snapshot_rate), (60, 60.0));
    assert_eq!(healed.snapshots.percentile(100), ONE_WAY);
    troubled
}

#[test]
fn heavy_loss_halves_the_rate_and_nothing_old_is_sent_again() {
    let (outcome, rate) = through_trouble(path().loss(0.35), 10);
    assert!((29..=33).contains(&rate), "{rate}");
    assert_eq!(outcome.snapshots.percentile(100), ONE_WAY);
}

#[test]
fn added_delay_lowers_the_rate_to_its_least_and_adds_no_age_of_its_own() {
    for least in [10, 20, 60] {
        let (outcome, rate) = through_trouble(path().delay(ms(100)), least);
        assert!(rate.abs_diff(least.into()) <= 1, "{rate}");
        assert_eq!(outcome.snapshots.percentile(100), ms(100));
    }
}

#[test]
fn under_a_backlog_snapshots_are_fewer_and_adaptation_makes_them_fresher() {
    // The budget alone keeps the backlog under two packets, so a packet's time is the most there is to gain.
    for (bandwidth, gain) in [(15_000, ms(20)), (30_000, ms(2)), (45_000, ms(20))] {
        let [(adapting, rate), (fixed, most)] =
            [10, 60].map(|least| through_trouble(path().bytes_per_second(bandwidth), least));
        assert!((most * 3 / 4..=most).contains(&rate) && most <= bandwidth / 1000, "{rate} of {most}");
        let [fresh, stale] = [&adapting, &fixed].map(|outcome| outcome.snapshots.percentile(50));
        assert!(fresh + gain < stale, "{bandwidth}: {adapting:?} against {fixed:?}");
    }
}

#[test]
fn a_long_round_trip_moderate_loss_and_jitter_slow_nothing() {
    for faults in [clean().delay(ms(300)), path().loss(0.05), path().loss(0.1), path().jitter(ms(60))] {
        let mut trial = Trial::in_memory(faults, |_| {});
        let before = trial.stats().state.messages_sent;
        trial.play(STATE, 70);
        assert_eq!(trial.stats().state.messages_sent - before, 70 * 60, "{faults:?}");
    }
}

#[test]
fn a_route_that_stays_longer_becomes_normal() {
    let mut trial = Trial::in_memory(path(), |_| {});
    trial.set_faults(path().delay(ms(100)));
    assert!(adapted(&mut trial, STATE).1 <= 30);
    trial.play(STATE, 52);
    assert_eq!(adapted(&mut trial, STATE).1, 60);
}

#[test]
fn state_is_not_thinned_to_make_room_for_a_lane_of_lower_priority() {
    let mut trial = Trial::in_memory(path().bytes_per_second(80_000), |_| {});
    let (outcome, rate) = adapted(&mut trial, Load { bulk: true, ..STATE });
    assert!(rate >= 58 && outcome.bulk_bytes > 5 * 15_000, "{rate}: {outcome:?}");
}

#[test]
fn loss_with_added_delay_takes_the_rate_to_30_or_less_and_it_returns_to_55_or_more() {
    let mut trial = Trial::in_memory(clean(), |_| {});
    trial.play(STATE, 25);
    trial.set_faults(clean().loss(0.05).delay(ms(100)));
    for _ in 0..3 {
        assert!((9..=30).contains(&adapted(&mut trial, STATE).1));
    }
    trial.play(STATE, 6);
    trial.set_faults(clean());
    assert!(adapted(&mut trial, STATE).1 >= 55);
}

#[test]
fn over_quic_too_loss_with_added_delay_lowers_the_rate_and_it_returns() {
    let mut trial = quic(path().loss(0.05).delay(ONE_WAY + ms(100)), DEEP);
    settle(&mut trial, STATE, |outcome| (3 * 5..=3 * 28).contains(&outcome.snapshots.count()));
    assert!(trial.stats().snapshot_rate <= 30.0);
    trial.set_faults(path());
    settle(&mut trial, STATE, |outcome| outcome.snapshots.count() >= 3 * 55);
}

#[test]
fn over_quic_snapshots_do_not_pile_up_in_a_deep_buffer() {
    settle(&mut quic(path().bytes_per_second(32_000), DEEP), STATE, |outcome| {
        outcome.snapshots.delivery() > 0.3 && outcome.is_within(&outcome.snapshots, 50, ONE_WAY + ms(100))
    });
}
