//! The directory outside the checkout where tools are installed, each once and either whole or not at all.

use std::env;
use std::fs::{self, File};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};

/// Written last, and holds the recipe. Tools are installed in place rather than renamed into it, because
/// conda writes an environment's path into its files.
const COMPLETE: &str = ".lanewire-complete";

pub(super) struct Cache(PathBuf);

impl Cache {
    pub(super) fn locate() -> Result<Self> {
        let chosen = env::var_os("LANEWIRE_CACHE").filter(|path| !path.is_empty()).map(PathBuf::from);
        let path = chosen.or_else(|| Some(dirs::cache_dir()?.join("lanewire")));
        Ok(Self(path::absolute(path.context("this user has no cache directory; set LANEWIRE_CACHE")?)?))
    }

    /// The directory of the tool `name`, if `recipe` has been installed there to the end.
    pub(super) fn find(&self, name: &str, recipe: &str) -> Option<PathBuf> {
        let directory = self.0.join(name);
        fs::read_to_string(directory.join(COMPLETE)).is_ok_and(|found| found == recipe).then_some(directory)
    }

    fn unwritable(&self) -> String {
        format!("cannot write to {}; set LANEWIRE_CACHE to another directory", self.0.display())
    }

    /// Waits until no other process installs `name`. The system drops the lock if this one is killed.
    pub(super) fn lock(&self, name: &str) -> Result<File> {
        let lock =
            fs::create_dir_all(&self.0).and_then(|()| File::create(self.0.join(format!("{name}.lock"))));
        lock.and_then(|lock| lock.lock().map(|()| lock)).with_context(|| self.unwritable())
    }

    /// The directory of the tool `name`. If need be, `install` is called to create and fill it.
    pub(super) fn provide(
        &self,
        name: &str,
        recipe: &str,
        install: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let (_lock, unwritable) = (self.lock(name)?, || self.unwritable());
        if let Some(directory) = self.find(name, recipe) {
            return Ok(directory);
        }
        let directory = self.0.join(name);
        let marker = directory.join(COMPLETE);
        if marker.exists() {
            fs::remove_file(&marker).with_context(unwritable)?;
        }
        if directory.exists() {
            fs::remove_dir_all(&directory).with_context(unwritable)?;
        }
        install(&directory)?;
        fs::write(marker, recipe).with_context(unwritable)?;
        Ok(directory)
    }
}

#[cfg(test)]
mod tests {
    use anyhow::bail;

    use super::*;

    fn write(directory: &Path, file: &str) -> Result<()> {
        fs::create_dir(directory)?;
        Ok(fs::write(directory.join(file), "")?)
    }

    #[test]
    fn an_unfinished_install_is_not_found_and_is_started_afresh() {
        let scratch = tempfile::tempdir().unwrap();
        let cache = Cache(scratch.path().join("cache"));
        cache
            .provide("tool", "v1", |directory| write(directory, "half").and_then(|()| bail!("cut")))
            .unwrap_err();
        assert_eq!(cache.find("tool", "v1"), None);
        let directory = cache.provide("tool", "v1", |directory| write(directory, "whole")).unwrap();
        assert!(directory.join("whole").exists() && !directory.join("half").exists());
    }

    #[test]
    fn a_tool_is_installed_again_only_when_its_recipe_changes() {
        let scratch = tempfile::tempdir().unwrap();
        let cache = Cache(scratch.path().to_owned());
        let directory = cache.provide("tool", "v1", |directory| write(directory, "one")).unwrap();
        assert_eq!(cache.provide("tool", "v1", |_| bail!("installed twice")).unwrap(), directory);
        cache.provide("tool", "v2", |directory| write(directory, "two")).unwrap();
        assert!(directory.join("two").exists() && !directory.join("one").exists());
    }
}
