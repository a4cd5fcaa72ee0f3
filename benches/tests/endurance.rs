//! The endurance programs' own checks hold in a short run: nobody honest is lost, miscounts or diverges.

use std::process::Command;

/// Returns one of the run's figures.
fn run(args: &[&str], key: &str) -> f64 {
    let output = Command::new(env!("CARGO_BIN_EXE_bench-endurance")).args(args).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    text.lines().find_map(|line| line.strip_prefix(key)?.trim().parse().ok()).unwrap()
}

#[test]
fn honest_clients_converge_beside_abusers_and_through_churn() {
    assert!(run(&["abuse", "4"], "ejected ") > 0.0);
    assert!(run(&["soak", "4", "16"], "changes ") >= 4.0);
}
