//! Uses the packages as a game would: the NuGet one from fresh projects, and Unity's as far as its files go.

use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::pack::{VERSION, packages, with_gns};
use super::{cards, chat};
use crate::files::{copy, files, recreate};
use crate::gns;
use crate::native::{Build, host};
use crate::process::{Run, command, root};
use crate::provision::dotnet::Dotnet;

pub(crate) fn test() -> Result<()> {
    let fresh = env::temp_dir().join(format!("lanewire-csharp-{}", std::process::id()));
    recreate(&fresh)?;
    let result = test_in(&fresh);
    fs::remove_dir_all(fresh)?;
    result
}

fn test_in(fresh: &Path) -> Result<()> {
    let builds = Build::here_and_stand_ins(&fresh.join("provided"))?;
    let packed = packages(&builds, &fresh.join("feed"))?;
    play(fresh)?;
    cards::play(fresh)?;
    build(fresh, &fresh.join("game"), "chat")?;
    chat::with_the_program(&fresh.join("game/out/chat/chat.dll"))?;
    with_gns(&builds[0], &fresh.join("feed"))?;
    play_over_gns(fresh)?;
    let installed = fresh.join(format!("installed/lanewire/{VERSION}"));
    let expected = "lib/net8.0/Lanewire.dll lib/net8.0/Lanewire.xml lib/netstandard2.1/Lanewire.dll README.md \
        LICENSE-MIT runtimes/win-x64/native/lanewire_c.dll runtimes/osx-arm64/native/liblanewire_c.dylib \
        runtimes/android-arm64/native/liblanewire_c.so tools/win-x64/lanewire.exe tools/osx-arm64/lanewire";
    for file in expected.split(' ') {
        ensure!(installed.join(file).is_file(), "the NuGet package lacks {file}");
    }
    command("tar", "-xzf").arg(&packed[1]).current_dir(fresh).run()?;
    let program = fresh.join("package/Tools~").join(host()?.rid).join("lanewire");
    let types = command(program, "gen game.toml --lang csharp").current_dir(fresh.join("game")).probe();
    ensure!(
        types.is_some_and(|it| it.contains("struct Player")),
        "the Unity package's program wrote no types"
    );
    inspect_unity(&fresh.join("package"))
}

/// Builds a project in `directory` from the packages in the feed alone.
pub(super) fn build(fresh: &Path, directory: &Path, project: &str) -> Result<()> {
    let mut build = Dotnet::provide()?
        .command(&format!("build {project} --verbosity quiet --output out/{project} --source"));
    build.arg(fresh.join("feed")).env("NUGET_PACKAGES", fresh.join("installed")).current_dir(directory).run()
}

/// With nothing of the system's protobuf or OpenSSL. It takes its schema from the examples.
fn play_over_gns(fresh: &Path) -> Result<()> {
    copy(&root().join("tests/packaging/gns"), &fresh.join("gns"))?;
    build(fresh, fresh, "gns")?;
    let (notices, out) =
        (fresh.join(format!("installed/lanewire.gns/{VERSION}/{}", gns::NOTICES)), fresh.join("out/gns"));
    ensure!(notices.is_file(), "the NuGet package with GNS lacks {}", gns::NOTICES);
    gns::require_self_contained(
        &out.join(format!("runtimes/{}/native/liblanewire_c.so", host()?.rid)),
        &out,
    )?;
    let said = Dotnet::provide()?.command("Gns.dll").current_dir(out).stderr(Stdio::inherit()).probe();
    ensure!(said.as_deref() == Some("gns"), "a client of gns:// said {said:?}");
    Ok(())
}

/// The examples' types come from the installed package's own program.
fn play(fresh: &Path) -> Result<()> {
    let (dotnet, game) = (Dotnet::provide()?, fresh.join("game"));
    copy(&root().join("examples/csharp"), &game)?;
    for project in ["server", "client"] {
        build(fresh, &game, project)?;
    }
    let mut server =
        dotnet.command("out/server/server.dll").current_dir(&game).stdout(Stdio::piped()).spawn()?;
    // The server ends by itself within a minute, and the client with it, so neither can hang the check.
    let mut lines = BufReader::new(server.stdout.take().context("the server has no output")?).lines();
    let url = lines.next().and_then(Result::ok).unwrap_or_default();
    let output = dotnet.command("out/client/client.dll").arg(url).current_dir(&game).output();
    let (ended, output) = (server.wait()?, output?);
    let said = String::from_utf8_lossy(&output.stdout);
    ensure!(
        output.status.success() && said.contains("hit: True\nhealth: 90"),
        "the example client gave {output:?}"
    );
    ensure!(ended.success(), "the example server failed ({ended})");
    Ok(())
}

fn inspect_unity(package: &Path) -> Result<()> {
    let mut guids = HashSet::new();
    for file in files(package)?.iter().filter(|file| file.extension() != Some("meta".as_ref())) {
        let meta = fs::read_to_string(format!("{}.meta", file.display()));
        let guid = meta.ok().and_then(|meta| Some(meta.lines().nth(1)?.to_owned()));
        ensure!(guid.is_some_and(|guid| guids.insert(guid)), "{} has no GUID of its own", file.display());
    }
    let expected = [
        ("package.json", &*format!("\"version\": \"{VERSION}\"")),
        ("Runtime.meta", "folderAsset: yes"),
        ("Runtime/Client.cs.meta", "guid: a359100d688d22eded16028c3ff225fc"),
        ("Runtime/Lanewire.asmdef", "\"allowUnsafeCode\": true"),
        ("Runtime/Shutdown.cs", "beforeAssemblyReload += Library.DestroyAll"),
        ("Runtime/Interop/Native.g.cs", "\"__Internal\""),
        ("Samples~/Join/Join.cs", "MonoBehaviour"),
        ("Plugins/ios-arm64/liblanewire_c.a.meta", "iPhone: iOS\n    second:\n      enabled: 1"),
        ("Plugins/win-x64/lanewire_c.dll.meta", "OS: Windows"),
        ("Plugins/linux-x64/liblanewire_c.so.meta", "Editor: Editor\n    second:\n      enabled: 1"),
        ("Tools~/win-x64/lanewire.exe", "win-x64/lanewire.exe"),
    ];
    for (file, text) in expected {
        let found = fs::read_to_string(package.join(file))
            .with_context(|| format!("the Unity package lacks {file}"))?;
        ensure!(found.contains(text), "{file} of the Unity package lacks {text:?}");
    }
    Ok(())
}
