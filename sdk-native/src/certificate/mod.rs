//! The certificate that a server presents: made on the spot or read from PEM, and renewed while it runs.

#[cfg(any(test, feature = "fuzz"))]
pub(crate) mod fuzz;
mod identity;
mod keeper;
mod pinning;
mod reload;
mod rotation;
mod store;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

pub(crate) use identity::{certificates, pin_of, provider};
pub(crate) use keeper::{Credentials, Keeper};

/// What a server proves its identity with. The default is [`self_signed`](Self::self_signed).
#[derive(Clone, Default)]
pub struct Certificate {
    source: Source,
    pinned: bool,
    calendar: Calendar,
}

#[derive(Clone, Default)]
enum Source {
    #[default]
    SelfSigned,
    Stored(PathBuf),
    Files {
        chain: PathBuf,
        key: PathBuf,
    },
    Text {
        chain: Vec<u8>,
        key: Vec<u8>,
    },
}

/// Tells the date: the system's, unless a test has its own.
#[derive(Clone, Default)]
struct Calendar(Option<Arc<dyn Fn() -> SystemTime + Send + Sync>>);

impl Calendar {
    fn now(&self) -> SystemTime {
        self.0.as_ref().map_or_else(SystemTime::now, |now| now())
    }
}

/// Makes a certificate take the date from `now`, so that a test can live through weeks.
pub fn with_calendar(
    certificate: Certificate,
    now: impl Fn() -> SystemTime + Send + Sync + 'static,
) -> Certificate {
    Certificate { calendar: Calendar(Some(Arc::new(now))), ..certificate }
}

impl Certificate {
    /// A new certificate each time that the server starts, and another every 13 days. The join URL has the
    /// pins of the current one and the next, so it works for at least 13 days while the server runs.
    pub fn self_signed() -> Self {
        Self::default()
    }

    /// Like [`self_signed`](Self::self_signed), and kept in `file` so that join URLs outlive a restart.
    ///
    /// The file holds private keys. It is made if it is missing, and on Unix only its owner may read it. If it is
    /// damaged it is left alone, and the server does not start.
    pub fn stored(file: impl Into<PathBuf>) -> Self {
        Self { source: Source::Stored(file.into()), ..Self::default() }
    }

    /// A chain, with the server's own certificate first, and its private key. Clients check the chain against
    /// their roots, and the join URL has no pin.
    ///
    /// The files are read again a few seconds after they change. While they are unusable, the last good pair stays.
    pub fn pem_files(chain: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Self {
        Self { source: Source::Files { chain: chain.into(), key: key.into() }, ..Self::default() }
    }

    /// Like [`pem_files`](Self::pem_files), from the text of the two files.
    pub fn pem(chain: impl Into<Vec<u8>>, key: impl Into<Vec<u8>>) -> Self {
        Self { source: Source::Text { chain: chain.into(), key: key.into() }, ..Self::default() }
    }

    /// Puts the pin of a PEM certificate in the join URL, so that it needs no root and the URL outlives a
    /// restart. The server starts only if browsers would accept it: it must be ECDSA P-256, valid now, and
    /// valid for at most 14 days in all.
    #[must_use]
    pub fn pinned(self) -> Self {
        Self { pinned: true, ..self }
    }

    pub(crate) fn is_pinned(&self) -> bool {
        self.pinned || matches!(self.source, Source::SelfSigned | Source::Stored(_))
    }

    pub(crate) fn is_default(&self) -> bool {
        matches!(self.source, Source::SelfSigned)
    }
}

/// Never shows a key.
impl fmt::Debug for Certificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.source {
            Source::SelfSigned => f.write_str("Certificate::self_signed()"),
            Source::Stored(file) => write!(f, "Certificate::stored({file:?})"),
            Source::Files { chain, key } => write!(f, "Certificate::pem_files({chain:?}, {key:?})"),
            Source::Text { .. } => f.write_str("Certificate::pem(..)"),
        }?;
        f.write_str(if self.pinned { ".pinned()" } else { "" })
    }
}
