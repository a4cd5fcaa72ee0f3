//! `cargo xtask test`: every check, each run even if an earlier one failed.

use std::ffi::OsString;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::process::{Run, cargo, root};
use crate::provision::rust;
use crate::workspace::{GENERATORS, product};
use crate::{web, web_checks};

type Check = (&'static str, fn() -> Result<()>);

const CHECKS: &[Check] = &[
    ("format", format),
    ("clippy", || clippy(&format!("{} --all-targets", product()?))),
    ("clippy on the code generators", || {
        clippy(&format!("--locked --profile tool -p {}", GENERATORS.join(" -p ")))
    }),
    ("clippy on the core without default features", || {
        clippy("--locked -p lanewire-core --no-default-features")
    }),
    ("clippy on each WebAssembly module", clippy_on_modules),
    ("documentation", documentation),
    ("the core for wasm32 with the oldest supported Rust", wasm),
    ("default links", crate::gns::check_default_build),
    ("platforms", crate::platforms::type_check),
    ("workflows", crate::platforms::lint_workflows),
    ("tests", || cargo(&format!("test {} --no-fail-fast", product()?)).run()),
    ("tshark on the mesh's packets", crate::dissector::check),
    ("the arena's page and generated TypeScript", crate::demo::test),
    ("c header", crate::c::header::check),
    ("c tests", crate::c::checks::c),
    ("c++ tests", crate::c::checks::cpp),
    ("c++ engine on the bridge", crate::c::checks::engine),
    ("c archive", crate::c::archive::check),
    ("libenet client", crate::c::libenet::check),
    ("python", crate::uniffi::python::check),
    ("kotlin", crate::uniffi::kotlin::check),
    ("swift sources", crate::uniffi::swift::check),
    ("eslint", web_checks::eslint),
    ("types", web_checks::types),
    ("size of the npm package", web_checks::size),
    ("npm package in Node", web_checks::package),
    ("packaging", web_checks::packaging),
    ("browsers", web_checks::browsers),
    ("match", crate::crossplay::test),
    ("csharp imports and format", crate::csharp::lint),
    ("csharp on .NET and Mono", crate::csharp::test),
    ("csharp packages", crate::csharp::consume::test),
    ("manual", crate::manual::check),
    ("api", crate::surface::check),
    ("crates", crate::pack::check_crates),
];

/// Runs the checks whose names start with one of `names`, or all if there are none.
pub(crate) fn run_named(names: &[OsString]) -> Result<()> {
    let mut chosen = Vec::new();
    for name in names {
        let before = chosen.len();
        chosen.extend(CHECKS.iter().filter(|check| check.0.starts_with(&*name.to_string_lossy())));
        let known: Vec<_> = CHECKS.iter().map(|check| check.0).collect();
        ensure!(chosen.len() > before, "no check's name starts with {name:?}; the checks are {known:?}");
    }
    run(if names.is_empty() { CHECKS } else { &chosen })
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

fn clippy(selection: &str) -> Result<()> {
    rust::require_component("clippy", "clippy")?;
    cargo(&format!("clippy {selection} -- -D warnings")).run()
}

fn clippy_on_modules() -> Result<()> {
    web::MODULES
        .iter()
        .try_for_each(|module| clippy(&format!("--locked -p lanewire-wasm {}", module.features)))
}

pub(crate) fn documentation() -> Result<()> {
    // Naming the examples turns on the same features as the tests do, so no dependency is built again.
    cargo(&format!("doc {} --no-deps --lib --examples", product()?)).env("RUSTDOCFLAGS", "-D warnings").run()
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
