//! Packs `lanewire-c-VERSION-PLATFORM.tar.gz`, and builds and plays the examples from it.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::compile::WARNINGS;
use crate::files::recreate;
use crate::gns;
use crate::native::Build;
use crate::process::{Run, command, root, target_directory};
use crate::provision::cmake::tool;
use crate::workspace::{Links, Profile};

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn name(build: &Build) -> String {
    let variant = if build.links == Links::All { "-gns" } else { "" };
    format!("lanewire-c{variant}-{VERSION}-{}", build.platform.name)
}

/// Writes the archive to `directory`, and returns its path.
pub(crate) fn pack(build: &Build, profile: Profile, directory: &Path) -> Result<PathBuf> {
    let (name, system, parent) = (name(build), &build.platform.system, target_directory().join("c/archive"));
    let stage = parent.join(&name);
    recreate(&parent)?;
    for folder in ["lib/pkgconfig", "lib/cmake/Lanewire"] {
        fs::create_dir_all(stage.join(folder))?;
    }
    command("cp", "-R bindings/c/include LICENSE-APACHE LICENSE-MIT").arg(&stage).run()?;
    fs::copy(root().join("docs/c.md"), stage.join("README.md"))?;
    build.copy_program(&stage.join("bin"))?;
    for file in system.libraries() {
        fs::copy(build.folder.join(file), stage.join("lib").join(file))?;
    }
    // In a folder of its own, protobuf does not hide the system's from other programs.
    build.copy_gns_files(&stage.join("lib/lanewire"), &stage)?;
    for (folder, file) in [
        ("lib/pkgconfig", "lanewire.pc"),
        ("lib/cmake/Lanewire", "LanewireConfig.cmake"),
        ("lib/cmake/Lanewire", "LanewireConfigVersion.cmake"),
    ] {
        let template = fs::read_to_string(root().join("bindings/c/package").join(file))?;
        fs::write(stage.join(folder).join(file), fill(template, build))?;
    }
    fs::create_dir_all(directory)?;
    let archive = directory.join(format!("{name}.tar.gz"));
    let gzip = if profile == Profile::Dev { "gzip -1" } else { "gzip -9" };
    let mut tar = command("tar", "--use-compress-program");
    tar.arg(gzip).arg("-cf").arg(&archive).arg("-C").arg(parent).arg(name).run()?;
    Ok(archive)
}

fn fill(template: String, build: &Build) -> String {
    let system = &build.platform.system;
    let needs = [if build.links == Links::All { &gns::STATIC_NEEDS[..] } else { &[] }, system.needs].concat();
    let flag = |need: &&str| if need.starts_with('-') { (*need).to_owned() } else { format!("-l{need}") };
    let values = [
        ("@VERSION@", VERSION),
        ("@SHARED@", system.shared.unwrap_or_default()),
        ("@IMPORT@", system.import.unwrap_or_default()),
        ("@STATIC@", system.archive),
        ("@PROGRAM@", system.program.unwrap_or_default()),
        ("@LINKED@", system.import.map_or("lanewire", |file| file.trim_end_matches(".lib"))),
        ("@SYSTEM_LIBRARIES@", &needs.join(";")),
        ("@SYSTEM_FLAGS@", &Vec::from_iter(needs.iter().map(flag)).join(" ")),
    ];
    values.into_iter().fold(template, |text, (key, value)| text.replace(key, value))
}

/// Packs and unpacks a platform's archive, and checks that its CMake file names each of its binaries and no others.
fn install(build: &Build, scratch: &Path) -> Result<PathBuf> {
    command("tar", "-xzf").arg(pack(build, Profile::Dev, scratch)?).arg("-C").arg(scratch).run()?;
    let prefix = scratch.join(name(build));
    let mut configure = command(tool("cmake")?, "-S bindings/c/tests/archive --log-level=WARNING -B");
    configure.arg(scratch.join(build.platform.rid)).env("CMAKE_PREFIX_PATH", &prefix).run()?;
    Ok(prefix)
}

/// Builds the examples outside the checkout, from the archive alone.
pub(crate) fn check() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let builds = Build::here_and_stand_ins(&scratch.path().join("provided"))?;
    let prefixes = builds.iter().map(|build| install(build, scratch.path())).collect::<Result<Vec<_>>>()?;
    let (prefix, c, cpp) = (&prefixes[0], scratch.path().join("c"), scratch.path().join("cpp"));
    command("cp", "-R examples/c examples/cpp").arg(scratch.path()).run()?;

    let flags = pkg_config(prefix, "")?;
    for program in ["server", "client"] {
        compile(prefix, &c.join(format!("{program}.c")), &flags, &c.join(program))?;
    }
    play(&c)?;
    play_over_gns(prefix, &scratch.path().join("gns"))?;

    let cmake = tool("cmake")?;
    let mut configure = command(&cmake, "-B build --log-level=WARNING");
    configure.env("CMAKE_PREFIX_PATH", prefix).env("CXXFLAGS", WARNINGS).current_dir(&cpp).run()?;
    command(&cmake, "--build build --parallel 2").current_dir(&cpp).run()?;
    play(&cpp.join("build"))
}

fn pkg_config(prefix: &Path, options: &str) -> Result<String> {
    let mut query = command(tool("pkg-config")?, &format!("--cflags --libs {options} lanewire"));
    query.env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig")).probe().context("pkg-config failed")
}

fn compile(prefix: &Path, source: &Path, flags: &str, program: &Path) -> Result<()> {
    let mut build = command("cc", &format!("-std=c99 {WARNINGS} -o"));
    build.args([program, source]).args(flags.split_whitespace());
    build.arg(format!("-Wl,-rpath,{}", prefix.join("lib").display())).run()
}

/// With each of the two libraries, and nothing of the system's protobuf or OpenSSL.
fn play_over_gns(prefix: &Path, program: &Path) -> Result<()> {
    ensure!(prefix.join(gns::NOTICES).is_file(), "the archive lacks {}", gns::NOTICES);
    let archive = pkg_config(prefix, "--static")?.replace("-llanewire", "-l:liblanewire.a");
    for flags in [pkg_config(prefix, "")?, archive] {
        compile(prefix, "bindings/c/tests/archive/gns.c".as_ref(), &flags, program)?;
        gns::require_self_contained(program, prefix)?;
        let said = command(program, "").env_remove("LD_LIBRARY_PATH").stderr(Stdio::inherit()).probe();
        ensure!(said.as_deref() == Some("gns"), "linked with {flags}, a client of gns:// said {said:?}");
    }
    Ok(())
}

/// Runs the `server` and the `client` in `directory`.
fn play(directory: &Path) -> Result<()> {
    let limited = |program| {
        let mut limited: Command = command("timeout", "60");
        limited.arg(directory.join(program)).current_dir(directory).env_remove("LD_LIBRARY_PATH");
        limited.stderr(Stdio::inherit());
        limited
    };
    let (mut server, mut url) = (limited("server").stdout(Stdio::piped()).spawn()?, String::new());
    BufReader::new(server.stdout.as_mut().context("the server has no output")?).read_line(&mut url)?;
    let (said, status) = (limited("client").arg(url.trim()).probe(), server.wait()?);
    ensure!(said.as_deref() == Some("health 120"), "the client in {} said {said:?}", directory.display());
    ensure!(status.success(), "the server in {} ended with {status}", directory.display());
    Ok(())
}
