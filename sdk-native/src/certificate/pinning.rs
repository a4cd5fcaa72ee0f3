//! The rules that browsers set for a certificate that is trusted by its pin.
//!
//! A browser gives one error for all of them, so the server names the broken rule when it starts.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use x509_cert::der::Decode;
use x509_cert::der::oid::ObjectIdentifier;
use x509_cert::time::Time;
use x509_cert::{Certificate, Version};

const MAX_VALIDITY: Duration = Duration::from_secs(14 * 86_400);

const RSA: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.1.1");
const P256: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.3.1.7");

#[derive(Debug, thiserror::Error)]
pub(super) enum BrokenRule {
    #[error("it must be an X.509 version 3 certificate")]
    Format,
    #[error("its key must be ECDSA P-256, but is {0}")]
    Key(&'static str),
    #[error("it must be valid for at most 14 days, but is valid from {0} to {1}")]
    TooLong(Time, Time),
    #[error("it must be valid now, but expired at {0}")]
    Expired(Time),
    #[error("it must be valid now, but is not valid before {0}")]
    NotYetValid(Time),
}

/// Checks the rules that do not depend on the time, and returns from when and to when the certificate is valid.
pub(super) fn dates(der: &[u8]) -> Result<(Time, Time), BrokenRule> {
    let certificate = Certificate::from_der(der).map_err(|_| BrokenRule::Format)?;
    let fields = certificate.tbs_certificate();
    if fields.version() != Version::V3 {
        return Err(BrokenRule::Format);
    }
    let key = &fields.subject_public_key_info().algorithm;
    if key.parameters.as_ref().and_then(|curve| curve.decode_as().ok()) != Some(P256) {
        return Err(BrokenRule::Key(if key.oid == RSA { "RSA" } else { "of another kind" }));
    }
    let (from, to) = (fields.validity().not_before, fields.validity().not_after);
    if to.to_unix_duration() > from.to_unix_duration() + MAX_VALIDITY {
        return Err(BrokenRule::TooLong(from, to));
    }
    Ok((from, to))
}

pub(super) fn check(der: &[u8], now: SystemTime) -> Result<(), BrokenRule> {
    let (from, to) = dates(der)?;
    if now > UNIX_EPOCH + to.to_unix_duration() {
        Err(BrokenRule::Expired(to))
    } else if now < UNIX_EPOCH + from.to_unix_duration() {
        Err(BrokenRule::NotYetValid(from))
    } else {
        Ok(())
    }
}
