//! The packages that UniFFI's generated sources go into, and their checks.

pub(crate) mod kotlin;
pub(crate) mod python;
pub(crate) mod swift;

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::files::recreate;
use crate::process::{Run, cargo, command, root, target_directory};
use crate::running::{self, Running};
use crate::stamp;
use crate::workspace::Profile;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Writes the wheel, the jar and the Swift sources to `dist`, and returns their paths.
pub(crate) fn pack(profile: Profile, dist: &Path) -> Result<Vec<PathBuf>> {
    let built = Built::new(profile)?;
    fs::create_dir_all(dist)?;
    [python::pack, kotlin::pack, swift::pack].iter().map(|pack| pack(&built, dist)).collect()
}

struct Built {
    /// The shared library, stripped.
    library: PathBuf,
    /// The directory of the generated sources.
    sources: PathBuf,
}

impl Built {
    fn new(profile: Profile) -> Result<Self> {
        let whole = crate::workspace::build(profile, "-p lanewire-uniffi")?.join(library_name());
        let stage = work(profile.folder());
        let (library, sources) = (stage.join(library_name()), stage.join("generated"));
        let config = root().join("bindings/uniffi/generators.toml");
        let inputs = [whole.clone(), config.clone(), root().join("tools/uniffi-step")];
        stamp::unless_current(&stage.with_extension("stamp"), &inputs, std::slice::from_ref(&stage), || {
            recreate(&stage)?;
            let mut generate = cargo("run --locked --quiet --profile tool -p uniffi-step --");
            generate.args([&whole, &config, &sources]).run()?;
            command("strip", "-S -x -o").args([&library, &whole]).run()
        })?;
        Ok(Self { library, sources })
    }
}

fn library_name() -> String {
    format!("{DLL_PREFIX}lanewire_uniffi{DLL_SUFFIX}")
}

/// A place for what is made on the way.
fn work(name: &str) -> PathBuf {
    target_directory().join("uniffi").join(name)
}

/// Runs an example's server and client to their end, and checks what the client prints.
fn play_example(server: &Command, client: &Command, scratch: &Path) -> Result<()> {
    let deadline = Instant::now() + Duration::from_secs(90);
    let mut server = Running::start("the example's server".into(), server, &[], scratch.join("server.txt"))?;
    let url = server.first_line(deadline)?;
    let client = Running::start("the example's client".into(), client, &[&url], scratch.join("client.txt"))?;
    let mut both = [client, server];
    running::finish(&mut both, deadline)?;
    let printed = both[0].output()?;
    ensure!(printed.trim() == "Ada has 30 points", "the example's client printed {printed:?}");
    eprint!("{printed}");
    Ok(())
}
