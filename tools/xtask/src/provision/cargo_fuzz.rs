//! Provides cargo-fuzz.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::cache::Cache;
use crate::process::{Run, cargo, command};

/// Unoptimized, since all it does is start other programs.
const RECIPE: &str = "install --locked --debug cargo-fuzz@0.13.2";

/// `cargo fuzz` with `args`.
pub(crate) fn provide(args: &str) -> Result<Command> {
    let install = |directory: &Path| cargo(RECIPE).arg("--root").arg(directory).run();
    let directory =
        Cache::locate()?.provide("cargo-fuzz", RECIPE, install).context("cargo-fuzz is missing")?;
    Ok(command(directory.join("bin/cargo-fuzz"), args))
}
