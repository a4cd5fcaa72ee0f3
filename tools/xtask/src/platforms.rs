//! What can be checked here of the platforms that cannot be run here.

use std::fs;

use anyhow::{Context, Result};

use crate::files::files;
use crate::process::{Run, root};
use crate::provision::actionlint;
use crate::provision::rust::WasmToolchain;

/// One of each family that the sockets' code tells apart. iOS shares macOS's.
const TARGETS: [&str; 3] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin", "aarch64-linux-android"];

/// Type-checks the C binding and all the Rust under it, with the oldest supported compiler. Nothing is linked.
pub(crate) fn type_check() -> Result<()> {
    let toolchain = WasmToolchain::provide()?;
    let flags = format!("-Dwarnings\x1f--sysroot={}", toolchain.libraries(&TARGETS)?.display());
    let mut check = toolchain.cargo("check --locked --keep-going --profile tool -p lanewire -p lanewire-c");
    let ring = ring_links()?;
    for target in TARGETS {
        check.args(["--target", target]);
        // The build scripts of ring and zstd-sys compile C and assembly, which needs the target's SDK and matters
        // only to a linker. Cargo skips the script of a library that its configuration describes.
        for library in [ring.as_str(), "zstd"] {
            check.args(["--config", &format!("target.{target}.{library}.rustc-link-lib=[]")]);
        }
    }
    check.env("CARGO_ENCODED_RUSTFLAGS", flags).run()
}

/// The `links` key of ring's manifest, which holds its version.
fn ring_links() -> Result<String> {
    let lock = fs::read_to_string(root().join("Cargo.lock"))?;
    let line = lock.lines().skip_while(|line| *line != r#"name = "ring""#).nth(1);
    let version =
        line.and_then(|line| line.split('"').nth(1)).context("Cargo.lock has no version of ring")?;
    Ok(format!("ring_core_{}_", version.replace('.', "_")))
}

pub(crate) fn lint_workflows() -> Result<()> {
    actionlint::provide()?.args(files(&root().join(".github/workflows"))?).run()
}
