//! Makes keys and signs tickets, for `lanewire ticket`. A backend uses the JWT library of its own language.

use jsonwebtoken::{Algorithm, EncodingKey, Header};
use pem::{EncodeConfig, LineEnding, Pem};
use ring::rand::{SystemRandom, generate};
use ring::signature::{Ed25519KeyPair, KeyPair};

use super::keys::{PUBLIC_KEY_PREFIX, check_secret};
use super::provider;
use crate::LinkError;

/// Version 1 of PKCS #8 (RFC 8410), up to the seed. `ring` writes version 2, which OpenSSL 3.0 cannot read.
const PRIVATE_KEY_PREFIX: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";

/// Signs tickets with one key.
pub struct TicketSigner(Algorithm, EncodingKey);

impl TicketSigner {
    /// A new Ed25519 private key and its public key, in PEM.
    pub fn new_key_pair() -> Result<(String, String), LinkError> {
        let seed = random()?;
        let pair = Ed25519KeyPair::from_seed_unchecked(&seed).expect("any 32 bytes are a seed");
        let encode = |tag: &str, parts: [&[u8]; 2]| {
            let config = EncodeConfig::new().set_line_ending(LineEnding::LF);
            pem::encode_config(&Pem::new(tag, parts.concat()), config)
        };
        let public = encode("PUBLIC KEY", [PUBLIC_KEY_PREFIX, pair.public_key().as_ref()]);
        Ok((encode("PRIVATE KEY", [PRIVATE_KEY_PREFIX, &seed]), public))
    }

    /// 32 random bytes in hexadecimal, for an HS256 secret or a `jti`.
    pub fn random_text() -> Result<String, LinkError> {
        Ok(random()?.iter().map(|byte| format!("{byte:02x}")).collect())
    }

    /// Signs with EdDSA.
    pub fn private_key(pem: &[u8]) -> Result<Self, &'static str> {
        let block = pem::parse(pem).ok();
        let block = block.filter(|it| Ed25519KeyPair::from_pkcs8_maybe_unchecked(it.contents()).is_ok());
        let block = block.ok_or("it is not an unencrypted Ed25519 private key in PEM")?;
        Ok(Self(Algorithm::EdDSA, EncodingKey::from_ed_der(block.contents())))
    }

    /// Signs with HS256.
    pub fn secret(secret: &[u8]) -> Result<Self, &'static str> {
        check_secret(secret)?;
        Ok(Self(Algorithm::HS256, EncodingKey::from_secret(secret).expect("the secret is not empty")))
    }

    /// A ticket with exactly these claims.
    pub fn sign(&self, claims: &serde_json::Value) -> Result<String, LinkError> {
        provider::ensure();
        jsonwebtoken::encode(&Header::new(self.0), claims, &self.1)
            .map_err(|error| LinkError::Tickets(format!("signing failed: {error}")))
    }
}

fn random() -> Result<[u8; 32], LinkError> {
    let bytes = generate(&SystemRandom::new());
    Ok(bytes.map_err(|_| LinkError::Tickets("the system gave no random numbers".into()))?.expose())
}
