//! Provides tshark, Wireshark's command line.

use anyhow::{Context, Result};

use super::apt;
use crate::process::{Run, command};

/// Makes sure that it is on `PATH`.
pub(crate) fn provide() -> Result<()> {
    let find = || command("tshark", "--version").probe().map(drop).context("it does not run");
    find().or_else(|_| apt::install("tshark").and_then(|()| find())).context(
        "tshark is missing. On Debian run `sudo apt-get install tshark`; elsewhere install Wireshark",
    )
}
