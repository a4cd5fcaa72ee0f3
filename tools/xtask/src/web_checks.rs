//! The checks of the npm package, and of all the repository's TypeScript and JavaScript.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::files::{files, recreate};
use crate::process::{Run, root};
use crate::provision::browsers;
use crate::provision::node::Node;
use crate::workspace::program;
use crate::{pack, web};

pub(crate) fn eslint() -> Result<()> {
    web::build()?.command("node_modules/eslint/bin/eslint.js --max-warnings 0 .").run()
}

/// Building the package checks its source. This adds every other file that has types.
pub(crate) fn types() -> Result<()> {
    web::build()?.tsc("-p .").run()
}

pub(crate) fn size() -> Result<()> {
    web::build()?.command("tests/packaging/size.mjs").run()
}

pub(crate) fn package() -> Result<()> {
    let (node, compiled) = (web::build()?, web::package().join("build"));
    recreate(&compiled)?;
    node.tsc("-p sdk-wasm/npm/test").run()?;
    node_tests(&node, &compiled)?.run()
}

pub(crate) fn packaging() -> Result<()> {
    let mut tests = node_tests(&Node::provide()?, &root().join("tests/packaging"))?;
    tests.env("LANEWIRE_TARBALL", pack::npm()?).env("LANEWIRE_CLI", program("lanewire")?);
    browsers::with_chromium(&mut tests)?.run()
}

pub(crate) fn browsers() -> Result<()> {
    let mut tests = node_tests(&web::build()?, &root().join("tests/browser"))?;
    tests.env("LANEWIRE_BROWSER_SERVER", program("browser-server")?);
    browsers::with_firefox(browsers::with_chromium(&mut tests)?)?.run()
}

/// Runs each `*.test.js` and `*.test.mjs` under `directory`, one at a time, since a browser fills a small machine.
fn node_tests(node: &Node, directory: &Path) -> Result<Command> {
    let mut files = files(directory)?;
    files.retain(|file| [".test.js", ".test.mjs"].iter().any(|end| file.to_string_lossy().ends_with(end)));
    ensure!(!files.is_empty(), "there are no tests in {}", directory.display());
    let mut tests = node.command("--test --test-concurrency=1 --test-timeout=900000 --test-reporter=spec");
    tests.args(files);
    Ok(tests)
}
