//! One certificate chain with its key, and how it is read from PEM.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use lanewire_core::link::Pin;
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;

use super::pinning;
use crate::link_error::LinkError;

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but is the easier to cross-compile")]
pub(crate) fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Clone)]
pub(super) struct Identity {
    pub(super) signer: Arc<CertifiedKey>,
    /// Set when no root vouches for the certificate.
    pub(super) pin: Option<Pin>,
}

impl Identity {
    /// Checks that the key is that of the chain's first certificate.
    pub(super) fn new(
        chain: Vec<CertificateDer<'static>>,
        key: PrivateKeyDer<'static>,
        pin: Option<Pin>,
    ) -> Result<Self, LinkError> {
        let signer = CertifiedKey::from_der(chain, key, &provider()).map_err(|error| {
            LinkError::Certificate(match error {
                rustls::Error::InconsistentKeys(_) => {
                    "the private key is not that of the chain's first certificate".into()
                }
                error => format!("the certificate or its key is unusable: {error}"),
            })
        })?;
        Ok(Self { signer: Arc::new(signer), pin })
    }

    /// Reads two texts, each with the name of where it is from. With `pinned_at`, browsers must accept its pin then.
    pub(super) fn from_pem(
        (chain, chain_name): (&[u8], impl Display),
        (key, key_name): (&[u8], impl Display),
        pinned_at: Option<SystemTime>,
    ) -> Result<Self, LinkError> {
        let chain = certificates(chain, chain_name)?;
        let key = PrivateKeyDer::from_pem_slice(key)
            .map_err(|error| pem_error(&error, key_name, "unencrypted PRIVATE KEY"))?;
        if let Some(now) = pinned_at {
            pinning::check(&chain[0], now).map_err(|rule| {
                LinkError::Certificate(format!("browsers would refuse this pinned certificate: {rule}"))
            })?;
        }
        let pin = pinned_at.map(|_| pin_of(&chain[0]));
        Self::new(chain, key, pin)
    }
}

pub(super) fn read(path: &Path) -> Result<Vec<u8>, LinkError> {
    let mut text = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut text)) {
        Ok(len) if len as u64 <= MAX_FILE_BYTES => Ok(text),
        Ok(_) => Err(io::Error::other("it is over 1 MiB, which no certificate or key is")),
        Err(cause) => Err(cause),
    }
    .map_err(|cause| LinkError::File { path: path.into(), cause })
}

pub(crate) fn pin_of(certificate: &[u8]) -> Pin {
    let mut pin = [0; 32];
    pin.copy_from_slice(ring::digest::digest(&ring::digest::SHA256, certificate).as_ref());
    Pin(pin)
}

/// The certificates in `text`, at least one. `name` says where the text is from.
pub(crate) fn certificates(
    text: &[u8],
    name: impl Display,
) -> Result<Vec<CertificateDer<'static>>, LinkError> {
    let found = CertificateDer::pem_slice_iter(text).collect::<Result<Vec<_>, _>>();
    found
        .and_then(|found| if found.is_empty() { Err(pem::Error::NoItemsFound) } else { Ok(found) })
        .map_err(|error| pem_error(&error, name, "CERTIFICATE"))
}

/// The library's own message may quote a line, and that could be part of a key.
pub(super) fn pem_error(error: &pem::Error, name: impl Display, section: &str) -> LinkError {
    LinkError::Certificate(match error {
        pem::Error::NoItemsFound => format!("{name} has no {section} section in PEM form"),
        pem::Error::MissingSectionEnd { .. } => format!("{name} is cut short: a PEM section has no END line"),
        _ => format!("{name} is not valid PEM"),
    })
}
