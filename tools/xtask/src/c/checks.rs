//! Runs the C and C++ tests under AddressSanitizer, with leak detection.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::compile::{SANITIZERS, compile, generate};
use super::{header, libraries};
use crate::files::files;
use crate::process::{Run, command, root};
use crate::workspace::Profile;

const TESTS: &str = "bindings/c/tests";

fn sanitized(program: &Path) -> Command {
    let mut test = command(program, "");
    test.env("ASAN_OPTIONS", "detect_leaks=1");
    test
}

/// Fails unless the files in `directory` with this extension name every function but `excused`.
fn require_every_function(directory: &str, extension: &str, excused: &[&str]) -> Result<()> {
    let mut files = files(&root().join(directory))?;
    files.retain(|file| file.extension().is_some_and(|found| found == extension));
    let text = files.iter().map(fs::read_to_string).collect::<Result<String, _>>()?;
    let words = Vec::from_iter(text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
    let mut missing = header::functions()?;
    missing.retain(|name| !words.contains(&&**name) && !excused.contains(&&**name));
    ensure!(missing.is_empty(), "no .{extension} file in {directory} uses {missing:?}");
    Ok(())
}

pub(crate) fn c() -> Result<()> {
    require_every_function(TESTS, "c", &[])?;
    let library = libraries(Profile::Dev)?;
    let names = "main schema entities interest worlds prediction sessions public bridge mesh bad_input";
    let sources = Vec::from_iter(names.split(' ').map(|name| format!("{TESTS}/{name}.c"))).join(" ");
    sanitized(&compile("tests", &format!("{SANITIZERS} -pthread {sources}"), Some(&library))?).run()?;
    let reload = compile("reload", &format!("{SANITIZERS} {TESTS}/reload.c"), None)?;
    sanitized(&reload).arg(without_gns(&library)?).arg("quic").run()?;
    sanitized(&reload).arg(library.join("liblanewire.so")).arg("gns").run()
}

/// Links a shared library in which GameNetworkingSockets' functions abort. Like a default build, and unlike one
/// with protobuf, it can be unloaded, and it takes seconds where compiling a default build would take minutes.
fn without_gns(library: &Path) -> Result<PathBuf> {
    let archive = library.join("liblanewire.a");
    let symbols = command("nm", "--undefined-only").arg(&archive).probe().context("nm failed")?;
    let is_of_gns = |name: &&str| {
        ["SteamAPI_", "SteamNetworkingSockets_", "GameNetworkingSockets_"]
            .iter()
            .any(|it| name.starts_with(it))
    };
    let absent = BTreeSet::from_iter(symbols.split_whitespace().filter(is_of_gns));
    let [stubs, exports] = ["no-gns.c", "no-gns.map"].map(|name| library.join(name));
    fs::write(
        &stubs,
        String::from_iter(absent.iter().map(|name| format!("void {name}(void) {{ __builtin_abort(); }}\n"))),
    )?;
    fs::write(&exports, "{ global: lw_*; local: *; };")?;
    let shared = library.join("no-gns.so");
    let mut link =
        command("cc", "-shared -fPIC -Wl,--gc-sections,-z,defs -Xlinker --version-script -Xlinker");
    link.args([&exports, &stubs, &archive]).args(header::functions()?.iter().map(|name| format!("-u{name}")));
    link.args(["-pthread", "-ldl", "-lm", "-o"]).arg(&shared);
    ensure!(link.status()?.success(), "{} could not be linked", shared.display());
    Ok(shared)
}

pub(crate) fn cpp() -> Result<()> {
    // These two take no handle and give nothing to own, so C++ calls them as they are.
    require_every_function("bindings/c/include", "hpp", &["lw_destroy_all", "lw_version"])?;
    let library = libraries(Profile::Dev)?;
    let [world, race, keywords] = ["world", "race", "keywords"].map(|name| format!("{TESTS}/{name}.toml"));
    generate(&[&world, &race, &keywords, "tools/cli/tests/gen/awkward.toml"])?;
    sanitized(&compile("wrapper", &format!("-g1 -fsanitize=address {TESTS}/wrapper.cpp"), Some(&library))?)
        .run()?;

    let flags = format!("-fno-exceptions -fno-rtti -Wconversion {TESTS}/no_exceptions.cpp");
    // A core dump would be left in the working directory.
    let mut aborting = command("sh", "-c");
    aborting.arg("ulimit -c 0 && exec \"$0\"").arg(compile("no-exceptions", &flags, Some(&library))?);
    let output = aborting.output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    let aborted = output.status.code().is_none() && said.starts_with("health 100\nLanewire error 8: ");
    ensure!(aborted, "without exceptions, a stale entity gave {} and {said:?}", output.status);
    Ok(())
}

/// The example checks its own match, and that the link is the one asked for.
pub(crate) fn engine() -> Result<()> {
    let flags = format!("{SANITIZERS} -Wconversion examples/engine/main.cpp");
    let walkers = compile("walkers", &flags, Some(&libraries(Profile::Dev)?))?;
    ["quic", "ws", "gns", "enet"].iter().try_for_each(|link| sanitized(&walkers).arg(link).run())
}
