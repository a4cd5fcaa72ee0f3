//! `cargo xtask pack` and `release`: write every package to `dist`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::files::{copy, copy_licences, recreate};
use crate::native::Build;
use crate::process::{Run, cargo, root, target_directory};
use crate::web;
use crate::workspace::{Links, Profile};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(crate) fn all(builds: &[Build]) -> Result<()> {
    let (mut packages, dist) = (vec![npm()?], root().join("dist"));
    packages.extend(crate::uniffi::pack(Profile::Release, &dist)?);
    for build in builds {
        packages.push(crate::c::archive::pack(build, Profile::Release, &dist)?);
    }
    packages.extend(crate::csharp::pack::packages(builds, &dist)?);
    packages.iter().for_each(|package| println!("{}", package.display()));
    Ok(())
}

pub(crate) fn with_gns() -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the packages with GameNetworkingSockets are made only for Linux");
    let (build, dist) = (Build::here_with(Profile::Release, Links::All)?, root().join("dist"));
    println!("{}", crate::c::archive::pack(&build, Profile::Release, &dist)?.display());
    println!("{}", crate::csharp::pack::with_gns(&build, &dist)?.display());
    Ok(())
}

/// Every published crate can be packaged. Building them again from their archives would take minutes, and is left
/// to `cargo publish`.
pub(crate) fn check_crates() -> Result<()> {
    let crates = "lanewire-core lanewire-derive lanewire lanewire-mesh lanewire-flight lanewire-cli";
    cargo(&format!("package --locked --allow-dirty --no-verify -p {}", crates.replace(' ', " -p "))).run()
}

/// Returns the tarball's path.
pub(crate) fn npm() -> Result<PathBuf> {
    let node = web::build()?;
    // A copy gets the version and the licences, so that the checkout has each in one place.
    let (stage, dist) = (target_directory().join("web/package"), root().join("dist"));
    recreate(&stage)?;
    for name in ["dist", "package.json", "README.md"] {
        copy(&web::package().join(name), &stage.join(name))?;
    }
    copy_licences(&stage)?;
    fs::create_dir_all(&dist)?;
    node.npm(&format!("pkg set version={VERSION}")).current_dir(&stage).run()?;
    node.npm("pack --loglevel warn --pack-destination").arg(&dist).current_dir(&stage).run()?;
    Ok(dist.join(format!("lanewire-{VERSION}.tgz")))
}
