//! `cargo xtask test`: every check, each run even if an earlier one failed.

use std::ffi::OsString;
use std::fs::File;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, io, thread};

use anyhow::{Result, ensure};

use crate::process::{Run, cargo, root, target_directory};
use crate::provision::rust;
use crate::workspace::{GENERATORS, documentation, product};
use crate::{web, web_checks};

type Check = (&'static str, fn() -> Result<()>);

/// Many tests wait for real time and many tools use one core, so a full run does these two lists at once. They take about
/// equally long.
const RUST: &[Check] = &[
    ("format", format),
    ("clippy", || clippy(&format!("{} --all-targets", product()?))),
    ("clippy on the core without default features", || {
        clippy("--locked -p lanewire-core --no-default-features")
    }),
    ("clippy on each WebAssembly module", clippy_on_modules),
    ("default links", crate::gns::check_default_build),
    ("tests", tests),
    ("tshark on the mesh's packets", crate::dissector::check),
    ("crates", crate::pack::check_crates),
    ("workflows", crate::platforms::lint_workflows),
    ("browsers", web_checks::browsers),
];

/// Those that need no native build come first. They share staging directories, so they take turns.
const BINDINGS: &[Check] = &[
    ("the core for wasm32 with the oldest supported Rust", wasm),
    ("platforms", crate::platforms::type_check),
    ("clippy on the code generators", || {
        clippy(&format!("--locked --profile tool -p {}", GENERATORS.join(" -p ")))
    }),
    ("eslint", web_checks::eslint),
    ("types", web_checks::types),
    ("size of the npm package", web_checks::size),
    ("npm package in Node", web_checks::package),
    ("csharp imports and format", crate::csharp::lint),
    ("c header", crate::c::header::check),
    ("c tests", crate::c::checks::c),
    ("c++ tests", crate::c::checks::cpp),
    ("c++ engine on the bridge", crate::c::checks::engine),
    ("c archive", crate::c::archive::check),
    ("libenet client", crate::c::libenet::check),
    ("python", crate::uniffi::python::check),
    ("kotlin", crate::uniffi::kotlin::check),
    ("swift sources", crate::uniffi::swift::check),
    ("csharp on .NET and Mono", crate::csharp::test),
    ("csharp packages", crate::csharp::consume::test),
    ("manual", crate::manual::check),
    ("documentation", documentation),
    ("api", crate::surface::check),
    ("packaging", web_checks::packaging),
    ("match", crate::crossplay::test),
    ("the arena's page and generated TypeScript", crate::demo::test),
];

/// Runs the checks whose names start with one of `names`, or all if there are none.
pub(crate) fn run_named(names: &[OsString]) -> Result<()> {
    let (all, mut chosen) = ([RUST, BINDINGS].concat(), Vec::new());
    match names {
        [] => return run_all(),
        [name] if name == "--bindings" => return run(BINDINGS),
        _ => {}
    }
    for name in names {
        let before = chosen.len();
        chosen.extend(all.iter().filter(|check| check.0.starts_with(&*name.to_string_lossy())));
        let known: Vec<_> = all.iter().map(|check| check.0).collect();
        ensure!(chosen.len() > before, "no check's name starts with {name:?}; the checks are {known:?}");
    }
    run(&chosen)
}

/// The bindings' checks run in a second process, whose output is shown once the others have finished.
fn run_all() -> Result<()> {
    // Two rustups must not install at once.
    rust::require_component("rustfmt", "fmt")?;
    rust::require_component("clippy", "clippy")?;
    let path = target_directory().join("bindings.log");
    let log = File::create(&path)?;
    let mut second = Command::new(env::current_exe()?);
    let mut second = second.args(["test", "--bindings"]).stdout(log.try_clone()?).stderr(log).spawn()?;
    let (own, mut log) = (run(RUST), File::open(path)?);
    let status = loop {
        let status = second.try_wait()?;
        io::copy(&mut log, &mut io::stderr())?;
        match status {
            Some(status) => break status,
            None => thread::sleep(Duration::from_millis(200)),
        }
    };
    own?;
    ensure!(status.success(), "the bindings' checks failed, as shown above");
    Ok(())
}

fn run(checks: &[Check]) -> Result<()> {
    let mut failures = Vec::new();
    for (name, check) in checks {
        eprintln!("\n== {name}");
        let start = Instant::now();
        let result = check();
        let verdict = if result.is_ok() { "passed" } else { "FAILED" };
        eprintln!("== {name}: {verdict} in {:.1} s", start.elapsed().as_secs_f32());
        failures.extend(result.err().map(|error| format!("\n  {name}: {error:#}")));
    }
    ensure!(
        failures.is_empty(),
        "{} of {} checks failed:{}",
        failures.len(),
        checks.len(),
        failures.concat()
    );
    eprintln!("\nall {} checks passed", checks.len());
    Ok(())
}

fn format() -> Result<()> {
    rust::require_component("rustfmt", "fmt")?;
    cargo("fmt --all --check").run()?;
    // Not `--all`, which would download their dependencies to look for more packages.
    ["benches/peers", "fuzz"]
        .iter()
        .try_for_each(|other| cargo("fmt --check").current_dir(root().join(other)).run())
}

/// Most of the long tests wait for sockets, so more run at once than there are cores.
fn tests() -> Result<()> {
    let threads = 2 * thread::available_parallelism()?.get();
    cargo(&format!("test {} --no-fail-fast", product()?)).env("RUST_TEST_THREADS", threads.to_string()).run()
}

fn clippy(selection: &str) -> Result<()> {
    rust::require_component("clippy", "clippy")?;
    cargo(&format!("clippy {selection} -- -D warnings")).run()
}

fn clippy_on_modules() -> Result<()> {
    web::MODULES
        .iter()
        .try_for_each(|module| clippy(&format!("--locked -p lanewire-wasm {}", module.features)))
}

fn wasm() -> Result<()> {
    let toolchain = rust::WasmToolchain::provide()?;
    let build = format!("build --locked -p lanewire-core --target {}", rust::WASM_TARGET);
    toolchain.cargo(&build).run()?;
    toolchain.cargo(&build).arg("--no-default-features").run()
}

#[cfg(test)]
mod tests {
    use anyhow::bail;

    use super::*;

    #[test]
    fn every_failed_check_is_reported_and_fails_the_task() {
        let checks: [Check; 3] = [("a", || bail!("no tool")), ("b", || Ok(())), ("c", || bail!("broken"))];
        assert_eq!(run(&checks).unwrap_err().to_string(), "2 of 3 checks failed:\n  a: no tool\n  c: broken");
    }
}
