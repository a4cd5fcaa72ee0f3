//! What arrives over a full or lossy path is fresh, and no kind of traffic shuts out another.
//!
//! The core's part is held to exact bounds in virtual time. Over real QUIC a busy machine adds to any one
//! age, so those tests allow for how late threads wake, and wait for a stretch of play that is good.

use std::time::Duration;

use lanewire::LaneId;
use lanewire::internal::Congestion;
use lanewire::sim::Faults;
use lanewire_tests::trial::{Load, Outcome, Trial};

use crate::rig::{clean, ms};

pub(crate) const ONE_WAY: Duration = ms(50);
const ROUND_TRIP: Duration = ms(100);
const SHALLOW: Duration = ms(50);
pub(crate) const DEEP: Duration = ms(1000);

pub(crate) const STATE: Load = Load { state: true, messages: 0, burst: 0, calls: false, bulk: false };
const MESSAGES: Load = Load { state: false, messages: 1, ..STATE };

pub(crate) fn path() -> Faults {
    clean().delay(ONE_WAY)
}

/// Joins over a clean path, which then gets the faults.
pub(crate) fn quic(faults: Faults, buffer: Duration) -> Trial {
    let trial = Trial::over_quic(Congestion::default(), path(), buffer, 1);
    trial.set_faults(faults);
    trial
}

/// Lets the load take effect, and plays until three seconds of it are `good`.
#[track_caller]
pub(crate) fn settle(trial: &mut Trial, load: Load, good: impl Fn(&Outcome) -> bool) {
    trial.play(load, 2);
    let mut seen = Vec::new();
    while seen.last().is_none_or(|outcome| !good(outcome)) {
        assert!(seen.len() < 10, "no stretch was good: {seen:?}");
        seen.push(trial.play(load, 3));
    }
}

/// These trials mostly sleep, so they need not wait for each other.
fn side_by_side<T: Send>(cases: impl IntoIterator<Item = T>, run: impl Fn(T) + Sync) {
    std::thread::scope(|scope| cases.into_iter().for_each(|case| _ = scope.spawn(|| run(case))));
}

#[test]
fn at_twice_the_link_rate_what_arrives_stays_fresh_and_drops_are_counted() {
    for (load, rate) in [(STATE, 30_000), (MESSAGES, 30_000), (Load { messages: 8, ..MESSAGES }, 240_000)] {
        let mut trial = Trial::in_memory(path().bytes_per_second(rate), |_| {});
        trial.play(load, 1);
        let ages = [(); 3].map(|()| trial.play(load, 10));
        let ages = ages.map(|outcome| if load.state { outcome.snapshots } else { outcome.messages });
        for stretch in &ages {
            assert!(stretch.percentile(100) < ONE_WAY + ms(100), "{load:?}: {ages:?}");
            assert!((0.35..0.52).contains(&stretch.delivery()), "{load:?}: {ages:?}");
        }
        assert!(ages[2].percentile(50) < ages[0].percentile(50) + ms(10), "{load:?}: {ages:?}");

        trial.play(Load::default(), 1);
        let lane = trial.stats().lanes[LaneId::UNRELIABLE.index()];
        assert_eq!(lane.dropped + trial.messages_received(), lane.messages_sent);
    }
}

#[test]
fn a_burst_that_the_link_can_clear_is_not_dropped_even_after_an_overload() {
    let mut trial = Trial::in_memory(path().bytes_per_second(100_000), |_| {});
    trial.play(Load { messages: 4, ..MESSAGES }, 2);
    trial.play(Load::default(), 1);
    let outcome = trial.play(Load { burst: 10, ..Load::default() }, 5);
    assert_eq!(outcome.messages.count(), 50);
}

#[test]
fn calls_pass_a_saturated_unreliable_lane() {
    let mut trial = Trial::in_memory(path().bytes_per_second(100_000), |_| {});
    let Outcome { calls, messages, .. } = trial.play(Load { messages: 20, calls: true, ..STATE }, 10);
    assert!(messages.delivery() < 0.1 && messages.count() > 300, "{messages:?}");
    assert!(calls.delivery() > 0.97 && calls.percentile(99) < 3 * ROUND_TRIP, "{calls:?}");
}

#[test]
fn snapshots_and_calls_pass_a_saturated_bulk_lane() {
    let mut trial = Trial::in_memory(path().bytes_per_second(200_000), |_| {});
    let outcome = trial.play(Load { bulk: true, calls: true, ..STATE }, 10);
    let Outcome { snapshots, calls, bulk_bytes, .. } = &outcome;
    assert!(snapshots.delivery() > 0.98 && snapshots.percentile(100) < ONE_WAY + ms(50), "{outcome:?}");
    assert!(calls.percentile(99) < 3 * ROUND_TRIP && *bulk_bytes > 1_300_000, "{outcome:?}");
}

#[test]
fn quic_delivers_all_that_random_loss_spares_and_no_later() {
    let lossy = [0.0, 0.02, 0.05, 0.1].map(|loss| (loss, path().loss(loss)));
    let jittery = (0.05, path().loss(0.05).delay(ms(35)).jitter(ms(30)));
    side_by_side(lossy.into_iter().chain([jittery]), |(loss, faults)| {
        settle(&mut quic(faults, SHALLOW), Load { burst: 5, ..STATE }, |outcome| {
            outcome.snapshots.delivery() > 1.0 - loss - 0.03
                && outcome.is_within(&outcome.snapshots, 90, ONE_WAY + ms(25))
        });
    });
}

#[test]
fn quic_backs_off_at_a_bottleneck_and_takes_up_the_room_when_it_is_gone() {
    // Messages have no rate adaptation, so what backs off for them is the controller alone.
    side_by_side([STATE, Load { messages: 2, ..MESSAGES }], |load| {
        let ages =
            |outcome: &Outcome| if load.state { &outcome.snapshots } else { &outcome.messages }.clone();
        let mut trial = quic(path().bytes_per_second(if load.state { 32_000 } else { 64_000 }), SHALLOW);
        settle(&mut trial, load, |outcome| {
            let ages = ages(outcome);
            outcome.packet_loss < 0.1
                && ages.delivery() > 0.35
                && outcome.is_within(&ages, 50, ONE_WAY + ms(100))
        });
        assert!(load.state || trial.stats().lanes[LaneId::UNRELIABLE.index()].dropped > 100);
        trial.set_faults(path());
        settle(&mut trial, load, |outcome| ages(outcome).delivery() > 0.95);
    });
}

#[test]
fn quic_keeps_snapshots_and_calls_fresh_beside_a_saturated_lane_however_deep_the_buffer() {
    let (flood, download) =
        (Load { messages: 8, calls: true, ..STATE }, Load { bulk: true, calls: true, ..STATE });
    side_by_side(
        [(flood, SHALLOW), (flood, DEEP), (download, SHALLOW), (download, DEEP)],
        |(load, buffer)| {
            settle(&mut quic(path().bytes_per_second(250_000), buffer), load, |outcome| {
                let carried = outcome.bulk_bytes + 1000 * outcome.messages.count();
                carried > 3 * 100_000
                    && outcome.snapshots.delivery() > if load.bulk { 0.8 } else { 0.5 }
                    && outcome.is_within(&outcome.snapshots, 90, ONE_WAY + ms(150))
                    && outcome.calls.delivery() > 0.9
                    && outcome.is_within(&outcome.calls, 99, 3 * ROUND_TRIP)
            });
        },
    );
}

#[test]
fn quic_does_not_take_a_longer_route_for_a_queue() {
    let longer = path().delay(ms(100));
    side_by_side(
        [(longer.loss(0.05), MESSAGES), (longer, Load { messages: 4, ..MESSAGES })],
        |(faults, load)| {
            settle(&mut quic(faults, SHALLOW), load, |outcome| outcome.messages.delivery() > 0.9);
        },
    );
}
