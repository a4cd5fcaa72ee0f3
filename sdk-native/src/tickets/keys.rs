//! Reads the keys of tickets, and refuses weak or mistaken ones. No error quotes a key.

use std::collections::HashSet;

use jsonwebtoken::{Algorithm, DecodingKey};

/// RFC 7518, section 3.2: at least the size of the hash.
const MIN_SECRET_BYTES: usize = 32;
/// Catches placeholders. Even 32 random hexadecimal digits have more, in all but one case in ten million.
const MIN_DISTINCT_BYTES: usize = 8;

/// DER has one encoding of an Ed25519 `SubjectPublicKeyInfo` (RFC 8410): this, and then the key's 32 bytes.
pub(super) const PUBLIC_KEY_PREFIX: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00";

/// A key as the game gave it.
#[derive(Clone)]
pub(super) enum Source {
    Pem(Vec<u8>),
    Secret(Vec<u8>),
}

impl Source {
    /// Each key, with the only algorithm that it may be used for.
    pub(super) fn read(&self) -> Result<Vec<(Algorithm, DecodingKey)>, &'static str> {
        match self {
            Self::Secret(secret) => {
                check_secret(secret)?;
                let key = DecodingKey::from_secret(secret).expect("the secret is not empty");
                Ok(vec![(Algorithm::HS256, key)])
            }
            Self::Pem(text) => {
                let blocks = pem::parse_many(text).ok().filter(|blocks| !blocks.is_empty());
                let blocks = blocks.ok_or("it is not PEM; expected -----BEGIN PUBLIC KEY-----")?;
                blocks.iter().map(|block| Ok((Algorithm::EdDSA, public_key(block)?))).collect()
            }
        }
    }
}

fn public_key(block: &pem::Pem) -> Result<DecodingKey, &'static str> {
    if block.tag().ends_with("PRIVATE KEY") {
        return Err("it is a private key, which only the backend should have; give the public key");
    }
    let key = block.contents().strip_prefix(PUBLIC_KEY_PREFIX).filter(|key| key.len() == 32);
    key.map(DecodingKey::from_ed_der).ok_or("it is not an Ed25519 public key")
}

pub(super) fn check_secret(secret: &[u8]) -> Result<(), &'static str> {
    // Anyone who has a public key could sign with it, if it were taken as a secret.
    if secret.starts_with(PUBLIC_KEY_PREFIX) || secret.windows(10).any(|part| part == b"-----BEGIN") {
        Err("it is a key of another kind, not an HS256 secret")
    } else if secret.len() < MIN_SECRET_BYTES {
        Err("the HS256 secret is weak: it has fewer than 32 bytes")
    } else if secret.iter().collect::<HashSet<_>>().len() < MIN_DISTINCT_BYTES {
        Err("the HS256 secret is weak: it repeats a few bytes; use random ones")
    } else {
        Ok(())
    }
}
