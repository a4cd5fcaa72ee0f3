//! The C# binding: builds its programs, and runs its tests on .NET and on Mono.

mod cards;
mod chat;
pub(crate) mod consume;
pub(crate) mod pack;
mod unity;

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};

use crate::c;
use crate::files::{copy, files, recreate};
use crate::process::{Run, cargo, command, root, target_directory};
use crate::provision::dotnet::{Dotnet, mono};
use crate::workspace::Profile;
use crate::{manual, stamp};

const IMPORTS: &str = "bindings/csharp/src/Interop/Native.g.cs";
const TESTS: &str = "Lanewire.Tests";

#[derive(Clone, Copy)]
pub(crate) enum Runtime {
    Dotnet,
    /// It runs the build for netstandard2.1, as Unity does.
    Mono,
}

impl Runtime {
    fn output(self, project: &str) -> PathBuf {
        let framework = if matches!(self, Self::Mono) { "netstandard2.1" } else { "net8.0" };
        scratch().join(format!("bin/{project}/debug_{framework}"))
    }

    /// Starts a built program, with no native library in its way.
    fn start(self, directory: &Path, project: &str) -> Result<Command> {
        let mut program = if matches!(self, Self::Mono) { mono("")? } else { Dotnet::provide()?.command("") };
        program.arg(directory.join(format!("{project}.dll")));
        Ok(program)
    }
}

fn scratch() -> PathBuf {
    target_directory().join("csharp")
}

/// A directory with the native library under the name that the assembly imports.
fn native() -> Result<PathBuf> {
    let (built, directory) = (c::libraries(Profile::Dev)?, scratch().join("native"));
    let name = |stem| format!("{DLL_PREFIX}{stem}{DLL_SUFFIX}");
    recreate(&directory)?;
    copy(&built.join(name("lanewire")), &directory.join(name("lanewire_c")))?;
    Ok(directory)
}

/// Writes the C# types of each schema file to its path.
fn generate(files: &[(&str, PathBuf)]) -> Result<()> {
    let cli = crate::workspace::program("lanewire")?;
    files.iter().try_for_each(|(schema, out)| {
        let types = command(&cli, &format!("gen {schema} --lang csharp")).stderr(Stdio::inherit()).probe();
        stamp::write_if_changed(out, &types.with_context(|| format!("{schema} gave no types"))?)
    })
}

fn msbuild(args: &str) -> Result<Command> {
    let mut dotnet = Dotnet::provide()?.command(args);
    dotnet.env("ArtifactsPath", scratch());
    Ok(dotnet)
}

fn build(project: &str) -> Result<()> {
    let generated = |name| scratch().join(format!("generated/{name}.cs"));
    generate(&[
        ("tests/match/match.toml", generated("Match")),
        ("tools/cli/tests/gen/awkward.toml", generated("Awkward")),
        ("bindings/csharp/tests/clashes.toml", generated("Clashes")),
        (manual::SCHEMA, generated("Game")),
    ])?;
    stamp::write_if_changed(&generated("Manual"), &manual::csharp()?)?;
    msbuild(&format!("build --verbosity quiet {project}"))?.run()
}

/// The match's `role`, which is "client" or "server".
pub(crate) fn match_program(runtime: Runtime, role: &str) -> Result<Command> {
    static BUILT: AtomicBool = AtomicBool::new(false);
    if !BUILT.load(Ordering::Relaxed) {
        build("tests/match/csharp")?;
        BUILT.store(true, Ordering::Relaxed);
    }
    let mut program = runtime.start(&runtime.output("Lanewire.Match"), "Lanewire.Match")?;
    program.arg(role).env("LD_LIBRARY_PATH", native()?);
    Ok(program)
}

/// Returns the file.
fn current_imports() -> Result<PathBuf> {
    let current = scratch().join("Native.g.cs");
    fs::create_dir_all(scratch())?;
    let mut imports = cargo("run --locked --profile tool -p lanewire-csharp-imports --");
    imports.arg(&current).args(files(&root().join("bindings/c/src"))?).run()?;
    Ok(current)
}

pub(crate) fn write_imports() -> Result<()> {
    copy(&current_imports()?, &root().join(IMPORTS))
}

/// The program that lists the assembly's public surface.
pub(crate) fn surface() -> Result<Command> {
    build("bindings/csharp/tests")?;
    let mut program = Runtime::Dotnet.start(&Runtime::Dotnet.output(TESTS), TESTS)?;
    program.arg("--surface");
    Ok(program)
}

pub(crate) fn lint() -> Result<()> {
    let current = current_imports()?;
    // The imports are internal, so a reworded comment in the ABI is no drift.
    let code = |path: &Path| -> Result<String> {
        Ok(fs::read_to_string(path)?.lines().filter(|line| !line.trim_start().starts_with("///")).collect())
    };
    ensure!(
        code(&current)? == code(&root().join(IMPORTS))?,
        "{IMPORTS} is out of date; run `cargo xtask header`"
    );
    let folders =
        "benches/ bindings/csharp/ examples/cards/ examples/csharp/ tests/match/csharp/ tests/packaging/gns/";
    msbuild(&format!("format whitespace . --folder --verify-no-changes --include {folders}"))?.run()?;
    msbuild("format bindings/csharp/src/Lanewire.csproj --verify-no-changes")?.run()
}

pub(crate) fn test() -> Result<()> {
    let native = native()?;
    build("bindings/csharp/tests")?;
    for runtime in [Runtime::Dotnet, Runtime::Mono] {
        runtime.start(&runtime.output(TESTS), TESTS)?.arg("--without-library").run()?;
        runtime.start(&runtime.output(TESTS), TESTS)?.env("LD_LIBRARY_PATH", &native).run()?;
    }
    // Mono loads the machine code that it finds beside an assembly, so a copy is compiled.
    let compiled = scratch().join("aot");
    recreate(&compiled)?;
    copy(&Runtime::Mono.output(TESTS), &compiled)?;
    mono("--aot Lanewire.dll Lanewire.Tests.dll")?.current_dir(&compiled).run()?;
    Runtime::Mono.start(&compiled, TESTS)?.env("LD_LIBRARY_PATH", &native).run()
}
