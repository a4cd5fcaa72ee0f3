//! Runs the mesh's tests that need tshark, which a plain `cargo test` lists as ignored.

use std::process::Stdio;

use anyhow::{Result, ensure};

use crate::process::cargo;
use crate::{provision, workspace};

const TESTS: &str = "wire::tests::dissector::";

pub(crate) fn check() -> Result<()> {
    provision::tshark::provide()?;
    let mut test = cargo(&format!("test {} --lib -- --ignored {TESTS}", workspace::product()?));
    let output = test.stderr(Stdio::inherit()).output()?;
    let report = String::from_utf8_lossy(&output.stdout);
    ensure!(output.status.success(), "the tests failed ({}):\n{report}", output.status);
    let ran: Vec<_> = report.lines().filter(|line| line.contains(TESTS)).collect();
    ensure!(!ran.is_empty(), "no ignored test's name has `{TESTS}`");
    eprintln!("{}", ran.join("\n"));
    Ok(())
}
