//! Skips a step whose inputs are what they were when it last succeeded.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::files::files;

/// Runs `step`, unless `stamp` says that it made `outputs` from these `inputs`. Contents are compared and
/// not times, since a rebase touches files that it does not change.
pub(crate) fn unless_current(
    stamp: &Path,
    inputs: &[PathBuf],
    outputs: &[PathBuf],
    step: impl FnOnce() -> Result<()>,
) -> Result<()> {
    fs::create_dir_all(stamp.parent().context("a stamp has no directory")?)?;
    let lock = File::create(stamp.with_extension("lock"))?;
    lock.lock()?;
    let before = digest(inputs)?;
    let record = || digest(outputs).map(|made| format!("{before:x} {made:x}"));
    if fs::read_to_string(stamp).is_ok_and(|found| record().is_ok_and(|record| record == found)) {
        return Ok(());
    }
    step()?;
    Ok(fs::write(stamp, record()?)?)
}

fn digest(paths: &[PathBuf]) -> Result<u64> {
    let mut hasher = DefaultHasher::new();
    for path in paths {
        for file in files(path)? {
            let contents = fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
            (file, contents).hash(&mut hasher);
        }
    }
    Ok(hasher.finish())
}

/// Leaves a file that has this text untouched, so that what is built from it stays current.
pub(crate) fn write_if_changed(file: &Path, text: &str) -> Result<()> {
    if fs::read_to_string(file).ok().as_deref() != Some(text) {
        file.parent().map(fs::create_dir_all).transpose()?;
        fs::write(file, text)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use anyhow::bail;

    use super::*;

    #[test]
    fn a_step_runs_again_when_an_input_or_an_output_differs_or_it_failed() {
        let scratch = tempfile::tempdir().unwrap();
        let [stamp, input, output] = ["stamp", "in", "out"].map(|name| scratch.path().join(name));
        let (inputs, outputs) = ([input.clone()], [output.clone()]);
        let runs = || {
            let mut ran = false;
            let step = || {
                ran = true;
                Ok(fs::write(&output, "made")?)
            };
            unless_current(&stamp, &inputs, &outputs, step).unwrap();
            ran
        };
        fs::write(&input, "one").unwrap();
        assert!(runs() && !runs());
        fs::write(&input, "two").unwrap();
        unless_current(&stamp, &inputs, &outputs, || bail!("broken")).unwrap_err();
        assert!(runs() && !runs());
        fs::remove_file(&output).unwrap();
        assert!(runs());
    }
}
