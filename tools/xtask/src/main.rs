//! The repository's own tasks, run as `cargo xtask TASK`.

mod bench;
mod c;
mod checks;
mod crossplay;
mod csharp;
mod demo;
mod dissector;
mod files;
mod fuzz;
mod gns;
mod manual;
mod native;
mod pack;
mod platforms;
mod process;
mod provision;
mod running;
mod stamp;
mod surface;
mod uniffi;
mod web;
mod web_checks;
mod workspace;

use std::env;
use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, bail};

const USAGE: &str = "usage: cargo xtask TASK

  test         run every test and check, installing the tools that they lack
  test NAME..  run only the checks whose names start with these, as in `test eslint size`
  pack         write every package to dist/, for this machine
  pack --gns   write the C archive and the NuGet package that have GameNetworkingSockets, on Linux
  release DIR  the same for every platform, from the files that the release workflow gathers in DIR
  header       write bindings/c/include/lanewire.h, and C#'s imports
  api          add new public items to the listings in api/
  web          build the npm package in sdk-wasm/npm
  bench NAME.. run these benchmarks, or all, as in `bench world-1 crowd`; `--json` prints a line for each
               figure, `--docs` rewrites those of docs/performance.md, and `--dev` runs small and unoptimized
  fuzz NAME..  run these libFuzzer targets, or all, for a minute each or as in `fuzz mesh-frames --seconds 300`
  page         build the arena's page in target/web/arena
  demo [ARGS]  run the arena and serve its page, as in `demo --bots 12 --seconds 30`

Tools are installed in $LANEWIRE_CACHE, or else in `lanewire` in the user's cache directory.";

fn main() -> ExitCode {
    match run(&env::args_os().skip(1).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(args: &[OsString]) -> Result<()> {
    match args {
        [task, names @ ..] if task == "test" => checks::run_named(names),
        [task] if task == "pack" => pack::all(&[native::Build::here(workspace::Profile::Release)?]),
        [task, option] if task == "pack" && option == "--gns" => pack::with_gns(),
        [task, directory] if task == "release" => pack::all(&native::Build::provided(directory.as_ref())?),
        [task] if task == "header" => c::header::write().and_then(|()| csharp::write_imports()),
        [task] if task == "api" => surface::write(),
        [task] if task == "web" => web::build().map(drop),
        [task, rest @ ..] if task == "bench" => bench::run(rest),
        [task, rest @ ..] if task == "fuzz" => fuzz::run(rest),
        [task] if task == "page" => demo::build_page(&web::build()?).map(drop),
        [task, rest @ ..] if task == "demo" => demo::run(rest),
        [task] if task == "help" || task == "--help" || task == "-h" => {
            println!("{USAGE}");
            Ok(())
        }
        _ => bail!("expected a task, found {args:?}\n\n{USAGE}"),
    }
}
