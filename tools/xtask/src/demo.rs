//! `cargo xtask demo`: builds the arena's page and runs the arena. Also the tests of that page, and of the
//! code that `lanewire gen` writes.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;

use crate::files::{copy, recreate};
use crate::process::{Run, cargo, root, target_directory};
use crate::provision::browsers::with_chromium;
use crate::provision::node::Node;
use crate::stamp::unless_current;
use crate::web;
use crate::workspace::program;

pub(crate) fn run(args: &[OsString]) -> Result<()> {
    let page = build_page(&web::build()?)?;
    cargo("run -p arena -- --page").arg(page).args(args).run()
}

pub(crate) fn test() -> Result<()> {
    let node = web::build()?;
    let page = build_page(&node)?;
    let mut tests = node.command(
        "--test --test-concurrency=1 examples/arena/tests/page.test.mjs tools/cli/tests/gen/ts.test.mjs",
    );
    with_chromium(&mut tests)?
        .env("LANEWIRE_ARENA", program("arena")?)
        .env("LANEWIRE_ARENA_PAGE", page)
        .env("LANEWIRE_CLI", program("lanewire")?)
        .env("LANEWIRE_ONE_OF_EACH", program("examples/one_of_each")?)
        .run()
}

/// Returns a directory with the page's own files, its compiled scripts and the package.
pub(crate) fn build_page(node: &Node) -> Result<PathBuf> {
    let (source, package) = (root().join("examples/arena/web"), web::package().join("dist"));
    let page = target_directory().join("web/arena");
    let inputs = [source.clone(), package.clone()];
    unless_current(&page.with_extension("stamp"), &inputs, std::slice::from_ref(&page), || {
        recreate(&page)?;
        copy(&source.join("public"), &page)?;
        copy(&package, &page.join("lanewire"))?;
        node.tsc("-p examples/arena/web --noEmit false --outDir").arg(&page).run()
    })?;
    Ok(page)
}
