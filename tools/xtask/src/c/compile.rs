//! Compiles C and C++ programs against the checkout's headers and the dev library.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::libraries;
use crate::process::{Run, command, target_directory};
use crate::workspace;
use crate::workspace::Profile;

pub(super) const WARNINGS: &str = "-Wall -Wextra -Wshadow -Werror -pedantic-errors";
pub(super) const SANITIZERS: &str = "-g1 -fsanitize=address,undefined -fno-sanitize-recover=all";

pub(crate) fn scratch() -> Result<PathBuf> {
    let directory = target_directory().join("c/programs");
    fs::create_dir_all(&directory)?;
    Ok(directory)
}

/// Writes the C++ header of each schema file to where [`compile`] finds it, under the file's stem.
pub(crate) fn generate(schemas: &[&str]) -> Result<()> {
    let cli = workspace::program("lanewire")?;
    schemas.iter().try_for_each(|schema| {
        let out = scratch()?.join(Path::new(schema).with_extension("hpp").file_name().context("no file")?);
        command(&cli, &format!("gen {schema} --lang cpp --out")).arg(out).run()
    })
}

/// Returns the program. `args` has its sources and ends with one. With `library`, it is linked to the one there.
pub(crate) fn compile(name: &str, args: &str, library: Option<&Path>) -> Result<PathBuf> {
    let (compiler, standard) = if args.ends_with(".c") { ("cc", "c99") } else { ("c++", "c++17") };
    let program = scratch()?.join(name);
    let mut build = command(compiler, &format!("-std={standard} {WARNINGS} -Ibindings/c/include {args}"));
    build.arg("-I").arg(scratch()?).arg("-o").arg(&program);
    match library {
        Some(path) => {
            build.arg("-L").arg(path).args(["-llanewire", "-Xlinker", "-rpath", "-Xlinker"]).arg(path)
        }
        None => build.args(["-ldl", "-pthread"]),
    }
    .run()?;
    Ok(program)
}

/// Builds a program of the cross-language match from `source`, which is under `tests/match`.
pub(crate) fn match_program(source: &str) -> Result<Command> {
    if source.ends_with(".cpp") {
        generate(&["tests/match/match.toml"])?;
    }
    let (name, library) = (format!("match-{}", source.replace(['/', '.'], "-")), libraries(Profile::Dev)?);
    Ok(command(compile(&name, &format!("tests/match/{source}"), Some(&library))?, ""))
}
