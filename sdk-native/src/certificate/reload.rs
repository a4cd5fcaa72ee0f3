//! Notices when a chain's and a key's files have changed, and reads them once they are at rest.

use std::path::PathBuf;
use std::time::SystemTime;

use super::identity::{Identity, read};
use crate::link_error::LinkError;

/// Contents are compared, since a link that is turned or a file that is restored may keep its date.
pub(super) struct PemFiles {
    paths: [PathBuf; 2],
    in_use: [Vec<u8>; 2],
    last_seen: [Vec<u8>; 2],
}

/// What a look at the files found.
pub(super) enum Found {
    Unchanged,
    /// They differ from the last look. A chain that is cut between two certificates is valid PEM, so they must rest.
    Changing,
    New(Identity),
}

impl PemFiles {
    pub(super) fn open(
        paths: [PathBuf; 2],
        pinned_at: Option<SystemTime>,
    ) -> Result<(Self, Identity), LinkError> {
        let texts = [read(&paths[0])?, read(&paths[1])?];
        let files = Self { paths, in_use: texts.clone(), last_seen: texts };
        files.parse(pinned_at).map(|identity| (files, identity))
    }

    pub(super) fn look(&mut self, pinned_at: Option<SystemTime>) -> Result<Found, LinkError> {
        let texts = [read(&self.paths[0])?, read(&self.paths[1])?];
        if texts != self.last_seen {
            self.last_seen = texts;
            return Ok(Found::Changing);
        }
        if texts == self.in_use {
            return Ok(Found::Unchanged);
        }
        let identity = self.parse(pinned_at)?;
        self.in_use = texts;
        Ok(Found::New(identity))
    }

    fn parse(&self, pinned_at: Option<SystemTime>) -> Result<Identity, LinkError> {
        let [chain, key] = [0, 1].map(|index| (&*self.last_seen[index], self.paths[index].display()));
        Identity::from_pem(chain, key, pinned_at)
    }
}
