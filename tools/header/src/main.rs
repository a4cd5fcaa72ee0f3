//! Prints `lanewire.h`, given the directory of the C ABI's crate.
//!
//! cbindgen writes all constants, then all types, then all functions. The header is the manual, so its
//! declarations are put back in the order of the source, a section for each file.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};

/// A type is declared before the sections that use it.
const SECTIONS: &str = "result handles value schema/mod services endpoint tickets listener server client bridge \
    events messages entities interest kin authority maps columns prediction scene smoother calls stats \
    schema/definitions schema/builder schema/catalog mesh/mod mesh/options mesh/calls mesh/lists mesh/events";

fn main() -> Result<()> {
    let directory = PathBuf::from(env::args_os().nth(1).context("usage: header-step DIRECTORY")?);
    let config =
        cbindgen::Config::from_file(directory.join("cbindgen.toml")).map_err(|text| anyhow!(text))?;
    let mut generated = Vec::new();
    let builder = cbindgen::Builder::new().with_config(config).with_src(directory.join("src/lib.rs"));
    builder.generate()?.write(&mut generated);
    let generated = String::from_utf8(generated)?;
    let mut blocks: Vec<_> = generated.split("\n\n").map(str::trim).filter(|it| !it.is_empty()).collect();

    let mut body = String::new();
    for section in SECTIONS.split(' ') {
        let source = fs::read_to_string(directory.join(format!("src/{section}.rs")))?;
        let title = source.lines().next().unwrap_or_default().trim_start_matches("//! ");
        body += &format!("// {rule}\n// {title}\n// {rule}\n\n", rule = "=".repeat(100));
        let mut after_constant = false;
        for name in source.lines().filter_map(declared_in_rust) {
            let place = blocks.iter().position(|block| declared_in_c(block) == Some(name));
            let block = blocks.remove(place.with_context(|| format!("cbindgen left out `{name}`"))?);
            let is_constant = name.starts_with("LW_");
            if is_constant && after_constant {
                body.pop();
            }
            body += &format!("{block}\n\n");
            after_constant = is_constant;
        }
    }
    ensure!(blocks.is_empty(), "these are in no file of SECTIONS: {blocks:#?}");
    let frame = fs::read_to_string(directory.join("lanewire.h.in"))?;
    print!("{}", frame.replace("@DECLARATIONS@", body.trim_end()));
    Ok(())
}

fn names(line: &str) -> impl DoubleEndedIterator<Item = &str> {
    let words = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.filter(|word| word.starts_with("lw_") || word.starts_with("LW_"))
}

fn declared_in_rust(line: &str) -> Option<&str> {
    names(line.strip_prefix("pub ")?).next()
}

fn declared_in_c(block: &str) -> Option<&str> {
    let line = block.lines().find(|line| !line.starts_with("//"))?;
    if line.starts_with("#define") { names(line).next() } else { names(line.split('(').next()?).next_back() }
}
