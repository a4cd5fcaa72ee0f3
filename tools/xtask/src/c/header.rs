//! Writes `lanewire.h`, and checks the committed one.

use std::fs;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};

use super::libraries;
use crate::process::{Run, cargo, command, root};
use crate::workspace::Profile;

pub(crate) const HEADER: &str = "bindings/c/include/lanewire.h";

fn generate() -> Result<Vec<u8>> {
    let mut step = cargo("run --locked --quiet --profile tool -p header-step bindings/c");
    let output = step.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the header could not be generated");
    Ok(output.stdout)
}

pub(crate) fn write() -> Result<()> {
    Ok(fs::write(root().join(HEADER), generate()?)?)
}

/// The names of the functions in the committed header.
pub(super) fn functions() -> Result<Vec<String>> {
    let header = fs::read_to_string(root().join(HEADER))?;
    let code = header.lines().filter(|line| !line.trim_start().starts_with(['/', '#']));
    Ok(code.filter_map(|line| line.split_once('(')?.0.rsplit([' ', '*']).next()).map(str::to_owned).collect())
}

/// The header is current, is valid in both languages, and declares exactly what the library exports.
pub(crate) fn check() -> Result<()> {
    let header = fs::read_to_string(root().join(HEADER))?;
    ensure!(header.as_bytes() == generate()?, "{HEADER} is out of date; run `cargo xtask header`");
    for (compiler, language) in [("cc", "-x c -std=c99"), ("c++", "-x c++ -std=c++11")] {
        let flags = "-fsyntax-only -Wall -Wextra -Werror -pedantic-errors";
        command(compiler, &format!("{language} {flags} {HEADER}")).run()?;
    }
    let mut declared = functions()?;
    let library = libraries(Profile::Dev)?.join("liblanewire.so");
    let symbols = command("nm", "--dynamic --defined-only").arg(library).probe().context("nm failed")?;
    let mut exported: Vec<_> = symbols.lines().filter_map(|line| line.rsplit(' ').next()).collect();
    declared.sort_unstable();
    exported.sort_unstable();
    ensure!(declared == exported, "the header declares {declared:?}, but the library exports {exported:?}");
    Ok(())
}
