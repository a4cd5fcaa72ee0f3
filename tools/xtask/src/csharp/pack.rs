//! Packs the NuGet package and the Unity package, with each given platform's library and `lanewire` program.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{msbuild, scratch, unity};
use crate::files::{copy, recreate};
use crate::native::Build;
use crate::process::Run;
use crate::workspace::Links;

pub(super) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A library's name as the assembly imports it.
pub(super) fn imported_name(library: &str) -> String {
    library.replace("lanewire.", "lanewire_c.")
}

/// Writes the two packages to `out`, and returns their paths.
pub(crate) fn packages(builds: &[Build], out: &Path) -> Result<Vec<PathBuf>> {
    Ok(vec![nuget(builds, Links::Default, out)?, unity::pack(builds, out)?])
}

/// Writes `Lanewire.Gns`, which a project takes in place of `Lanewire`, and returns its path.
pub(crate) fn with_gns(build: &Build, out: &Path) -> Result<PathBuf> {
    nuget(std::slice::from_ref(build), Links::All, out)
}

fn nuget(builds: &[Build], links: Links, out: &Path) -> Result<PathBuf> {
    let stage = scratch().join("nuget");
    recreate(&stage)?;
    for build @ Build { platform, folder, .. } in builds {
        build.copy_program(&stage.join("tools").join(platform.rid))?;
        // Only Unity's build of the sources imports from a library that is linked in.
        if let Some(library) = platform.system.shared {
            let native = stage.join("runtimes").join(platform.rid).join("native");
            copy(&folder.join(library), &native.join(imported_name(library)))?;
            if links == Links::All {
                build.copy_gns_files(&native, &stage)?;
            }
        }
    }
    let id = if links == Links::All { "Lanewire.Gns" } else { "Lanewire" };
    let properties = format!("-p:Version={VERSION} -p:PackageId={id}");
    let mut pack = msbuild(&format!("pack bindings/csharp/src --verbosity quiet {properties} --output"))?;
    pack.arg(out).env("NativeFiles", stage).run()?;
    Ok(out.join(format!("{id}.{VERSION}.nupkg")))
}
