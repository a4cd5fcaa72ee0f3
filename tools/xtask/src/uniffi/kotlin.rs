//! The Kotlin jar, and its check.

use std::env;
use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::slice;

use anyhow::Result;

use super::{Built, VERSION, library_name, play_example, work};
use crate::files::{copy, copy_licences, recreate};
use crate::process::{Run, command, root};
use crate::provision::kotlin::Kotlin;
use crate::stamp;
use crate::workspace::Profile;

const PROGRAMS: [&str; 4] = [
    "bindings/uniffi/kotlin/Tests.kt",
    "examples/kotlin/Server.kt",
    "examples/kotlin/Client.kt",
    "tests/match/kotlin/Match.kt",
];

/// Where on the class path JNA looks for this platform's libraries.
fn resource_directory() -> String {
    let os = match OS {
        "macos" => "darwin",
        "windows" => "win32",
        other => other,
    };
    format!("{os}-{}", ARCH.replace('_', "-"))
}

pub(super) fn pack(built: &Built, dist: &Path) -> Result<PathBuf> {
    let kotlin = Kotlin::provide()?;
    let (source, classes) = (work("lanewire.kt"), work("classes"));
    // Both profiles generate the same source, so one compilation serves them.
    copy(&built.sources.join("lanewire/lanewire.kt"), &source)?;
    stamp::unless_current(
        &work("classes.stamp"),
        slice::from_ref(&source),
        slice::from_ref(&classes),
        || {
            recreate(&classes)?;
            let mut compiler = kotlin.compiler("-nowarn -module-name lanewire -classpath");
            compiler.arg(env::join_paths(&kotlin.runtime)?).arg("-d").args([&classes, &source]).run()
        },
    )?;
    let (stage, jar) = (work("jar"), dist.join(format!("lanewire-{VERSION}-{}.jar", resource_directory())));
    recreate(&stage)?;
    copy(&classes, &stage)?;
    copy(&built.library, &stage.join(resource_directory()).join(library_name()))?;
    copy_licences(&stage.join("META-INF"))?;
    command("jar", "--create --file").arg(&jar).arg("-C").arg(&stage).arg(".").run()?;
    Ok(jar)
}

/// Packs the jar into `directory`, builds all programs there in one run of the compiler, which is slow to
/// start, and returns the `java` that runs them.
fn install(directory: &Path) -> Result<impl Fn(&str) -> Command + use<>> {
    let kotlin = Kotlin::provide()?;
    let mut jars = vec![pack(&Built::new(Profile::Dev)?, directory)?];
    jars.extend(kotlin.runtime.clone());
    let (programs, sources) = (work("programs.jar"), PROGRAMS.map(|path| root().join(path)));
    let inputs = [&sources[..], &[work("classes")]].concat();
    stamp::unless_current(&work("programs.stamp"), &inputs, slice::from_ref(&programs), || {
        let outside = tempfile::tempdir()?;
        PROGRAMS.iter().try_for_each(|path| copy(&root().join(path), &outside.path().join(path)))?;
        let mut compiler = kotlin.compiler("-Werror -classpath");
        compiler.arg(env::join_paths(&jars)?).arg("-d").arg(&programs).args(PROGRAMS);
        compiler.current_dir(&outside).run()
    })?;
    jars.push(directory.join("programs.jar"));
    copy(&programs, &directory.join("programs.jar"))?;
    let class_path = env::join_paths(jars)?;
    Ok(move |class: &str| {
        let mut java = command("java", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -classpath");
        java.arg(&class_path).arg(class);
        java
    })
}

pub(crate) fn check() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let java = install(scratch.path())?;
    java("TestsKt").current_dir(&scratch).run()?;
    copy(&root().join("examples/kotlin/game.toml"), &scratch.path().join("game.toml"))?;
    play_example(
        java("ServerKt").current_dir(&scratch),
        java("ClientKt").current_dir(&scratch),
        scratch.path(),
    )
}

/// The client of the cross-language match.
pub(crate) fn match_client() -> Result<Command> {
    recreate(&work("kotlin-match"))?;
    Ok(install(&work("kotlin-match"))?("MatchKt"))
}
