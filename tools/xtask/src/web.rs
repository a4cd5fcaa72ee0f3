//! `cargo xtask web`: builds the npm package into `sdk-wasm/npm/dist`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::files::{files, recreate};
use crate::process::{Run, cargo, root, target_directory};
use crate::provision::node::Node;
use crate::provision::rust::{WASM_TARGET, WasmToolchain};
use crate::stamp::unless_current;

/// One of the package's WebAssembly modules. Each has a build of its own, so that features do not unify.
pub(crate) struct Module {
    name: &'static str,
    pub(crate) features: &'static str,
    /// Source that only the other module is built from.
    unused: &'static str,
}

pub(crate) const MODULES: [Module; 2] = [
    Module { name: "client", features: "", unused: "sdk-wasm/src/server" },
    Module {
        name: "server",
        features: "--no-default-features --features server",
        unused: "sdk-wasm/src/link",
    },
];

/// With these a panic is a bare trap, and the texts and paths that a page would never be shown are left out,
/// which saves a tenth of the download. They are unstable, and can be relied on because the compiler is pinned.
const SMALL_STD: [&str; 2] = ["-Zbuild-std=std,panic_abort", "-Zbuild-std-features=optimize_for_size"];
const SMALL_CODE: [&str; 2] = ["-Zunstable-options", "-Cpanic=immediate-abort"];

const RUST_INPUTS: &str = "Cargo.toml Cargo.lock sdk-core/Cargo.toml sdk-core/src sdk-wasm/Cargo.toml \
    sdk-wasm/src tools/bindgen tools/xtask/src/web.rs";

/// The package's directory.
pub(crate) fn package() -> PathBuf {
    root().join("sdk-wasm/npm")
}

/// Brings the package up to date, and returns the Node that built it.
pub(crate) fn build() -> Result<Node> {
    let node = Node::provide()?;
    let (scratch, dist) = (target_directory().join("web"), package().join("dist"));
    let mut inputs = ["src", "tsconfig.json"].map(|name| package().join(name)).to_vec();
    inputs.push(root().join("package-lock.json"));
    for module in &MODULES {
        inputs.push(module.build(&node, &scratch)?);
    }
    unless_current(&scratch.join("dist.stamp"), &inputs, std::slice::from_ref(&dist), || {
        recreate(&dist)?;
        fs::create_dir(dist.join("wasm"))?;
        for module in &MODULES {
            for file in files(&scratch.join(module.name))? {
                fs::copy(&file, dist.join("wasm").join(file.file_name().context("a file has no name")?))?;
            }
        }
        // The comments are the manual that editors show. Pages need not download them.
        node.tsc("-p sdk-wasm/npm --emitDeclarationOnly").run()?;
        node.tsc("-p sdk-wasm/npm --noCheck --declaration false --removeComments").run()?;
        files(&dist)?.iter().try_for_each(|file| refuse_local_paths(file))
    })?;
    Ok(node)
}

impl Module {
    /// Returns the directory of the files to ship. `NAME-named` beside it keeps the functions' names, for
    /// finding out what is large.
    fn build(&self, node: &Node, scratch: &Path) -> Result<PathBuf> {
        let Self { name, features, unused } = self;
        let (shipped, named) = (scratch.join(name), scratch.join(format!("{name}-named")));
        let mut inputs = Vec::new();
        for input in RUST_INPUTS.split_whitespace() {
            inputs.extend(files(&root().join(input))?);
        }
        inputs.retain(|file| !file.starts_with(root().join(unused)));
        unless_current(&shipped.with_extension("stamp"), &inputs, std::slice::from_ref(&shipped), || {
            let toolchain = WasmToolchain::provide()?;
            let build =
                format!("build --locked -p lanewire-wasm --profile wasm --target {WASM_TARGET} {features}");
            let mut compile = toolchain.cargo(&build);
            compile
                .args(SMALL_STD)
                .env("RUSTC_BOOTSTRAP", "1")
                .env("CARGO_ENCODED_RUSTFLAGS", SMALL_CODE.join("\x1f"))
                .run()?;
            let built = toolchain.target_directory().join(WASM_TARGET).join("wasm/lanewire_wasm.wasm");
            let mut bindgen = cargo("run --locked --quiet --profile tool -p bindgen-step --");
            bindgen.arg(built).arg(name).arg(&named).run()?;

            recreate(&shipped)?;
            for file in [format!("{name}.js"), format!("{name}.d.ts")] {
                fs::copy(named.join(&file), shipped.join(&file))?;
            }
            let wasm = format!("{name}_bg.wasm");
            // Small functions, with their kin beside them, compress better than a few large or merged ones. The lowest
            // memory is the far end of the stack.
            let passes = "-Oz -Oz --one-caller-inline-max-function-size 40 --skip-pass=merge-similar-functions \
                --low-memory-unused --zero-filled-memory --strip-debug --strip-producers";
            let optimize = |passes: &str, from: &Path| {
                let mut command = node.command(&format!("node_modules/binaryen/bin/wasm-opt {passes}"));
                command.arg(from.join(&wasm)).arg("-o").arg(shipped.join(&wasm)).run()
            };
            optimize(passes, &named)?;
            let glue = shipped.join(format!("{name}.js"));
            node.command("tools/bindgen/compact.mjs").arg(shipped.join(&wasm)).arg(glue).run()?;
            optimize("--reorder-functions-by-name --strip-debug --strip-target-features", &shipped)?;
            let text = BASE64_STANDARD.encode(fs::read(shipped.join(&wasm))?);
            fs::write(shipped.join(format!("{name}-embedded.js")), format!("export default \"{text}\";\n"))?;
            let types = "declare const base64: string;\nexport default base64;\n";
            Ok(fs::write(shipped.join(format!("{name}-embedded.d.ts")), types)?)
        })?;
        Ok(shipped)
    }
}

fn cargo_home() -> PathBuf {
    let chosen = env::var_os("CARGO_HOME").map(PathBuf::from);
    chosen.unwrap_or_else(|| dirs::home_dir().unwrap_or_default().join(".cargo"))
}

fn refuse_local_paths(file: &Path) -> Result<()> {
    let contents = fs::read(file)?;
    let contents = String::from_utf8_lossy(&contents);
    for directory in [root().join("sdk-"), cargo_home(), ".rustup".into()] {
        let directory = directory.to_string_lossy();
        ensure!(!contents.contains(&*directory), "{} names this machine's {directory}", file.display());
    }
    Ok(())
}
