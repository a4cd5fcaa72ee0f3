//! Installs Debian's packages.

use anyhow::{Result, ensure};

use super::cache::Cache;
use crate::process::{Run, command};

/// Installs `packages`, which are split at spaces.
pub(super) fn install(packages: &str) -> Result<()> {
    ensure!(command("id", "-u").probe().as_deref() == Some("0"), "only root can install it");
    let _lock = Cache::locate()?.lock("apt")?;
    let apt = |args: &str| command("apt-get", args).env("DEBIAN_FRONTEND", "noninteractive").run();
    apt("update --quiet")?;
    apt(&format!("install --quiet --yes --no-install-recommends {packages}"))
}
