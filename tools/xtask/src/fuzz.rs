//! `cargo xtask fuzz`: runs the libFuzzer targets of `fuzz/`, each even if an earlier one found something.

use std::ffi::OsString;
use std::fs;

use anyhow::{Context, Result, ensure};

use crate::process::{Run, root};
use crate::provision::cargo_fuzz;

/// The decoders are safe Rust, and a sanitizer would need a nightly compiler. Under `cfg(fuzzing)` some
/// dependencies are not what we ship.
const BUILD: &str = "--sanitizer none --no-cfg-fuzzing --debug-assertions --codegen-units 16";

const LIMITS: &str = "-timeout=10 -malloc_limit_mb=64 -rss_limit_mb=1024";

pub(crate) fn run(args: &[OsString]) -> Result<()> {
    let manifest = fs::read_to_string(root().join("fuzz/Cargo.toml"))?;
    let (targets, seconds) = parse(args, &targets_in(&manifest))?;
    // Cargo adds what is missing, and keeps the versions that we ship.
    fs::copy(root().join("Cargo.lock"), root().join("fuzz/Cargo.lock"))?;
    let mut failed = Vec::new();
    for target in targets {
        cargo_fuzz::provide(&format!("build {BUILD} {target}"))?.run()?;
        let run = format!(
            "run {BUILD} {target} -- {LIMITS} -max_total_time={seconds} -verbosity=0 -print_final_stats=1"
        );
        if cargo_fuzz::provide(&run)?.run().is_err() {
            failed.push(target);
        }
    }
    ensure!(failed.is_empty(), "{} failed; the inputs are in fuzz/artifacts", failed.join(", "));
    Ok(())
}

fn targets_in(manifest: &str) -> Vec<&str> {
    manifest.split("[[bin]]").skip(1).filter_map(|table| table.split('"').nth(1)).collect()
}

/// The targets to run, and the seconds for each.
fn parse<'a>(args: &[OsString], known: &[&'a str]) -> Result<(Vec<&'a str>, u32)> {
    let (mut targets, mut seconds, mut args) = (Vec::new(), 60, args.iter());
    while let Some(arg) = args.next() {
        if arg == "--seconds" {
            // To libFuzzer, 0 is for ever.
            let value = args.next().and_then(|value| value.to_str()?.parse().ok()).filter(|value| *value > 0);
            seconds = value.context("--seconds takes a whole number above 0")?;
        } else {
            let target = known.iter().find(|target| arg == **target);
            targets.push(*target.with_context(|| format!("no target is named {arg:?}; they are {known:?}"))?);
        }
    }
    Ok((if targets.is_empty() { known.to_vec() } else { targets }, seconds))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_choose_targets_and_seconds_or_say_what_is_wrong() {
        let parse = |line: &str| {
            let args: Vec<_> = line.split_whitespace().map(OsString::from).collect();
            parse(&args, &["a", "b"]).map_err(|error| error.to_string())
        };
        assert_eq!(parse(""), Ok((vec!["a", "b"], 60)));
        assert_eq!(parse("--seconds 5 b"), Ok((vec!["b"], 5)));
        assert_eq!(parse("c").unwrap_err(), r#"no target is named "c"; they are ["a", "b"]"#);
        for line in ["--seconds", "--seconds 0", "--seconds soon"] {
            assert_eq!(parse(line).unwrap_err(), "--seconds takes a whole number above 0");
        }
    }

    #[test]
    fn every_file_of_targets_is_a_target_and_is_documented() {
        let read = |file: &str| fs::read_to_string(root().join("fuzz").join(file)).unwrap();
        let (manifest, readme) = (read("Cargo.toml"), read("README.md"));
        let targets = targets_in(&manifest);
        assert_eq!(targets.len(), fs::read_dir(root().join("fuzz/targets")).unwrap().count());
        for target in targets {
            assert!(read(&format!("targets/{}.rs", target.replace('-', "_"))).contains("target!"));
            assert!(readme.contains(&format!("| `{target}` |")), "fuzz/README.md has no row for {target}");
        }
    }
}
