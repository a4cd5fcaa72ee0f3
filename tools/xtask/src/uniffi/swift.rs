//! The archive of the Swift package. No Swift compiler is used, so its check sees only that it is whole.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Built, VERSION, work};
use crate::files::{copy, copy_licences, recreate};
use crate::process::{Run, command, root};
use crate::workspace::Profile;

pub(super) fn pack(built: &Built, dist: &Path) -> Result<PathBuf> {
    let name = format!("lanewire-swift-{VERSION}");
    let (stage, archive) = (work(&name), dist.join(format!("{name}.tar.gz")));
    recreate(&stage)?;
    copy(&root().join("bindings/uniffi/swift"), &stage)?;
    copy(&built.sources.join("Lanewire.swift"), &stage.join("Sources/Lanewire/Lanewire.swift"))?;
    copy(&built.sources.join("LanewireFFI.h"), &stage.join("Sources/LanewireFFI/LanewireFFI.h"))?;
    copy_licences(&stage)?;
    command("tar", "-czf").arg(&archive).arg("-C").arg(work("")).arg(name).run()?;
    Ok(archive)
}

/// The archive's header must declare every function that its Swift source calls.
pub(crate) fn check() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let archive = pack(&Built::new(Profile::Dev)?, scratch.path())?;
    command("tar", "--strip-components=1 -xzf").arg(archive).current_dir(&scratch).run()?;
    let read = |path: &str| {
        fs::read_to_string(scratch.path().join(path)).with_context(|| format!("the archive has no {path}"))
    };
    let (source, header) =
        (read("Sources/Lanewire/Lanewire.swift")?, read("Sources/LanewireFFI/LanewireFFI.h")?);
    read("Package.swift")?;
    ensure!(source.contains("import LanewireFFI"), "the source does not import the package's C module");
    let words = source.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    let called: Vec<_> = words.filter(|word| word.starts_with("uniffi_lanewire_uniffi_fn_")).collect();
    ensure!(!called.is_empty(), "the source calls nothing in the library");
    for function in called {
        ensure!(header.contains(&format!("{function}(")), "the header does not declare {function}");
    }
    Ok(())
}
