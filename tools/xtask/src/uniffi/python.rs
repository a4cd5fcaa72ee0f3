//! The Python wheel, and its check.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::{Built, VERSION, library_name, play_example, work};
use crate::files::{copy, copy_licences, recreate};
use crate::process::{Run, command, root};
use crate::provision::python;
use crate::workspace::Profile;
use crate::{manual, stamp};

/// The library is loaded through ctypes, so it suits any Python 3, but only this platform.
fn tag() -> Result<String> {
    let platform = match (OS, ARCH) {
        ("linux", "x86_64" | "aarch64") => {
            let found = command("getconf", "GNU_LIBC_VERSION").probe().context("this Linux has no glibc")?;
            format!("manylinux_{}_{ARCH}", found.trim_start_matches("glibc ").replace('.', "_"))
        }
        ("macos", "aarch64") => "macosx_11_0_arm64".into(),
        ("macos", "x86_64") => "macosx_10_12_x86_64".into(),
        ("windows", "x86_64") => "win_amd64".into(),
        _ => bail!("no wheel's tag is known for {OS} on {ARCH}"),
    };
    Ok(format!("py3-none-{platform}"))
}

pub(super) fn pack(built: &Built, dist: &Path) -> Result<PathBuf> {
    let (stage, tag) = (work("wheel"), tag()?);
    let (package, info) = (stage.join("lanewire"), stage.join(format!("lanewire-{VERSION}.dist-info")));
    recreate(&stage)?;
    copy(&root().join("bindings/uniffi/python/lanewire"), &package)?;
    copy(&built.sources.join("lanewire.py"), &package.join("_native.py"))?;
    copy(&built.library, &package.join(library_name()))?;
    copy_licences(&info.join("licenses"))?;
    let metadata = format!(
        "Metadata-Version: 2.4\nName: lanewire\nVersion: {VERSION}\n\
         Summary: Multiplayer networking for games: sessions, lanes, replicated state and RPC.\n\
         License-Expression: MIT OR Apache-2.0\nLicense-File: LICENSE-APACHE\nLicense-File: LICENSE-MIT\n\
         Requires-Python: >=3.11\n"
    );
    fs::write(info.join("METADATA"), metadata)?;
    let wheel = format!("Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false\nTag: {tag}\n");
    fs::write(info.join("WHEEL"), wheel)?;
    command(python::tools()?, "-m wheel pack --dest-dir").args([dist, &stage]).run()?;
    Ok(dist.join(format!("lanewire-{VERSION}-{tag}.whl")))
}

/// Makes a virtual environment in `directory` that has only the wheel, and returns its interpreter.
fn install(directory: &Path) -> Result<PathBuf> {
    let python = python::environment(&directory.join("environment"), "--without-pip")?;
    let wheel = pack(&Built::new(Profile::Dev)?, directory)?;
    let mut pip = command(python::tools()?, "-m pip --disable-pip-version-check --python");
    pip.arg(&python).args(["install", "--quiet", "--no-index"]).arg(wheel).run()?;
    Ok(python)
}

pub(crate) fn check() -> Result<()> {
    let tools = python::tools()?;
    command(&tools, "-m ruff check --no-cache").run()?;
    command(&tools, "-m ruff format --no-cache --check --exclude *.md").run()?;

    let scratch = tempfile::tempdir()?;
    let python = install(scratch.path())?;
    let (tests, example) = (scratch.path().join("tests"), scratch.path().join("example"));
    copy(&root().join("bindings/uniffi/python/tests"), &tests)?;
    copy(&root().join("examples/python"), &example)?;
    command(&python, "-W error -m unittest").current_dir(&tests).run()?;
    let program = |name| {
        let mut program = command(&python, name);
        program.current_dir(&example);
        program
    };
    play_example(&program("server.py"), &program("client.py"), scratch.path())?;

    let manual = work("manual.py");
    stamp::write_if_changed(&manual, &manual::python()?)?;
    let mut mypy = command(&tools, "-m mypy --config-file bindings/uniffi/python/mypy.ini --cache-dir");
    mypy.arg(work("mypy")).arg(work("wheel/lanewire")).arg(manual);
    mypy.args(["bindings/uniffi/python/tests", "examples/python", "tests/match/python/player.py"]).run()
}

/// The client of the cross-language match.
pub(crate) fn match_client() -> Result<Command> {
    recreate(&work("python-match"))?;
    Ok(command(install(&work("python-match"))?, "tests/match/python/player.py"))
}
