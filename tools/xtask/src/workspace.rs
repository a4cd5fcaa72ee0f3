//! Builds the workspace's libraries and programs.

use std::path::PathBuf;

use anyhow::Result;

use crate::process::{Run, cargo, target_directory};
use crate::provision::gns;

/// The code generators' wrappers. They have no tests or documentation of their own, the checks that use them
/// run them, and their libraries take minutes to build, so they are built once, under the `tool` profile.
pub(crate) const GENERATORS: [&str; 4] =
    ["bindgen-step", "header-step", "uniffi-step", "lanewire-csharp-imports"];

/// Cargo's arguments for the links that are optional.
pub(crate) const ALL_LINKS: &str = "--features lanewire-c/gns,lanewire-c/enet";

/// Which links a build has.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Links {
    Default,
    All,
}

impl Links {
    /// Installs what they are built with, and returns Cargo's arguments for a selection that has the C ABI.
    pub(crate) fn provide(self) -> Result<&'static str> {
        match self {
            Self::Default => Ok(""),
            Self::All => gns::provide_build_tools().map(|()| ALL_LINKS),
        }
    }
}

/// Cargo's arguments for all packages but the generators, with every link. It installs what those need.
pub(crate) fn product() -> Result<String> {
    Ok(format!("--locked --workspace {} --exclude {}", Links::All.provide()?, GENERATORS.join(" --exclude ")))
}

/// `cargo xtask pack` uses `Release`, and checks use `Dev`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Profile {
    Dev,
    Release,
}

impl Profile {
    /// The folder that Cargo builds in.
    pub(crate) fn folder(self) -> &'static str {
        if self == Self::Dev { "debug" } else { "release" }
    }

    /// The links that it has unless told otherwise.
    pub(crate) fn links(self) -> Links {
        if self == Self::Dev { Links::All } else { Links::Default }
    }
}

/// Builds at least what Cargo's arguments `selection` name, and returns the directory of the results.
///
/// Each selection of packages turns on other features of their dependencies, which are then all compiled again.
/// So checks share one selection, the same as the tests'.
pub(crate) fn build(profile: Profile, selection: &str) -> Result<PathBuf> {
    match profile {
        Profile::Dev => cargo(&format!("build {} --lib --bins --examples", product()?)).run()?,
        Profile::Release => cargo(&format!("build --locked --release {selection}")).run()?,
    }
    Ok(target_directory().join(profile.folder()))
}

/// Builds one of the workspace's programs for a check, and returns its path.
pub(crate) fn program(name: &str) -> Result<PathBuf> {
    Ok(build(Profile::Dev, "")?.join(format!("{name}{}", std::env::consts::EXE_SUFFIX)))
}

/// Builds the documentation, and fails on a warning.
pub(crate) fn documentation() -> Result<()> {
    // Naming the examples turns on the same features as the tests do, so no dependency is built again.
    cargo(&format!("doc {} --no-deps --lib --examples", product()?)).env("RUSTDOCFLAGS", "-D warnings").run()
}
