//! The listings in `api/`: all that programs may rely on, a line for each item. A line may be added, and never removed.

mod c;
mod rust;

use std::collections::BTreeSet;
use std::fs;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

use crate::process::root;
use crate::{csharp, web};

type Listing = (&'static str, fn() -> Result<Vec<String>>);

const LISTINGS: [Listing; 4] = [
    ("api/rust.txt", rust::list),
    ("api/c.txt", c::list),
    ("api/csharp.txt", || printed(&mut csharp::surface()?)),
    ("api/typescript.txt", || printed(&mut web::build()?.command("tests/packaging/surface.mjs"))),
];

fn printed(program: &mut Command) -> Result<Vec<String>> {
    let output = program.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the listing could not be made ({})", output.status);
    Ok(String::from_utf8(output.stdout)?.lines().map(str::to_owned).collect())
}

pub(crate) fn check() -> Result<()> {
    for (file, list) in LISTINGS {
        let added = additions(file, &fs::read_to_string(root().join(file))?, &list()?)?;
        ensure!(
            added.is_empty(),
            "{file} lacks these; if they are to stay for good, run `cargo xtask api`:{added}"
        );
    }
    Ok(())
}

/// `cargo xtask api`: adds what is new.
pub(crate) fn write() -> Result<()> {
    for (file, list) in LISTINGS {
        let (path, current) = (root().join(file), list()?);
        additions(file, &fs::read_to_string(&path)?, &current)?;
        fs::write(
            path,
            BTreeSet::from_iter(current).into_iter().map(|line| line + "\n").collect::<String>(),
        )?;
    }
    Ok(())
}

/// Fails if a line has gone.
fn additions(file: &str, committed: &str, current: &[String]) -> Result<String> {
    let (old, new) =
        (BTreeSet::from_iter(committed.lines()), BTreeSet::from_iter(current.iter().map(String::as_str)));
    let lacking = |all: &BTreeSet<&str>, from| {
        String::from_iter(all.difference(from).map(|line| format!("\n    {line}")))
    };
    let gone = lacking(&old, &new);
    ensure!(gone.is_empty(), "these items of {file} were removed or changed, which breaks programs:{gone}");
    Ok(lacking(&new, &old))
}

#[cfg(test)]
mod tests {
    use super::additions;

    #[test]
    fn a_changed_item_is_a_break_and_a_new_one_is_not() {
        let now = ["a(u8)", "b"].map(String::from);
        assert_eq!(additions("f", "a(u8)\n", &now).unwrap(), "\n    b");
        assert!(additions("f", "a(u16)\nb\n", &now).unwrap_err().to_string().ends_with(":\n    a(u16)"));
    }
}
