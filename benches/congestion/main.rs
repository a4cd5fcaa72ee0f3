//! The age of snapshots over real QUIC, for each congestion controller on each path, side by side.
//!
//! It is given the seconds to settle and the seconds to measure, and prints `PATH/CONTROLLER/FIGURE NUMBER`.
//! Further arguments name the only paths to run.

use std::time::Duration;

use bench_kit::report;
use lanewire::internal::Congestion;
use lanewire::sim::Faults;
use lanewire_tests::trial::{Load, Outcome, Trial};

const CONTROLLERS: [(&str, Congestion); 4] = [
    ("ours", Congestion::BoundedCubic),
    ("NewReno", Congestion::NewReno),
    ("CUBIC", Congestion::Cubic),
    ("BBR", Congestion::Bbr),
];

#[derive(Clone, Copy)]
struct Case {
    name: &'static str,
    /// What the path becomes once the client has joined over a clean one.
    faults: Faults,
    buffer: Duration,
    load: Load,
}

fn clean() -> Faults {
    Faults::default().delay(Duration::from_millis(50))
}

fn cases() -> [Case; 10] {
    let (ms, path) = (Duration::from_millis, clean());
    let game = Load { state: true, burst: 5, ..Load::default() };
    let download = Load { bulk: true, ..game };
    let case = |name, faults, buffer, load| Case { name, faults, buffer: ms(buffer), load };
    [
        case("loss-0", path, 0, game),
        case("loss-2", path.loss(0.02), 0, game),
        case("loss-5", path.loss(0.05), 0, game),
        case("loss-10", path.loss(0.1), 0, game),
        case("jitter", path.loss(0.05).delay(ms(35)).jitter(ms(30)), 0, game),
        case("reroute", path.loss(0.05).delay(ms(65)), 0, game),
        case("bottleneck", path.bytes_per_second(32_000), 50, game),
        case("bloat", path.bytes_per_second(32_000), 1000, game),
        case("download", path.bytes_per_second(500_000), 50, download),
        case("download-bloat", path.bytes_per_second(500_000), 1000, download),
    ]
}

fn measure(case: Case, congestion: Congestion, [settle, seconds]: [u32; 2]) -> Outcome {
    let mut trial = Trial::over_quic(congestion, clean(), case.buffer, 1);
    trial.set_faults(case.faults);
    trial.play(case.load, settle);
    trial.play(case.load, seconds)
}

fn main() {
    let times = [1, 2].map(|index| {
        let seconds = std::env::args().nth(index).and_then(|arg| arg.parse().ok());
        seconds.expect("expected the seconds to settle and the seconds to measure")
    });
    let mut runs = Vec::new();
    let named: Vec<_> = std::env::args().skip(3).collect();
    let chosen = |case: &Case| named.is_empty() || named.iter().any(|name| name == case.name);
    assert!(
        named.iter().all(|name| cases().iter().any(|case| case.name == name)),
        "no such path in {named:?}"
    );
    for case in cases().into_iter().filter(chosen) {
        for (controller, congestion) in CONTROLLERS {
            runs.push((case, controller, std::thread::spawn(move || measure(case, congestion, times))));
            // Handshakes, and ticks after them, would otherwise all want the processor at once.
            std::thread::sleep(Duration::from_millis(23));
        }
    }
    for (case, controller, run) in runs {
        let outcome = run.join().expect("a trial failed");
        let figure = |name: &str, value: f64| report(&format!("{}/{controller}/{name}", case.name), value);
        assert!(outcome.snapshots.count() > 0, "no snapshot arrived with {controller} in {}", case.name);
        figure("delivered", 100.0 * outcome.snapshots.delivery());
        figure("p50", outcome.snapshots.percentile(50).as_secs_f64() * 1e3);
        figure("p99", outcome.snapshots.percentile(99).as_secs_f64() * 1e3);
        figure("lost", 100.0 * outcome.packet_loss);
        figure("bulk", outcome.bulk_bytes as f64 / 1e3 / outcome.elapsed.as_secs_f64());
    }
}
