//! The self-signed certificate of today and the one that follows it.
//!
//! Which one is due is a function of the date, so nothing is lost by a late look, a suspended machine or a restart.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use lanewire_core::link::Pin;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};

use super::identity::{Identity, pin_of};
use super::pinning;
use crate::link_error::LinkError;

const HOUR: Duration = Duration::from_secs(3600);

/// Browsers pin only certificates that are valid for 14 days at most.
const VALIDITY: Duration = HOUR.saturating_mul(14 * 24 - 1);

/// How slow a client's clock may be.
const BACK_DATING: Duration = HOUR.saturating_mul(2);

/// How long each certificate is presented. What is left of its validity is how fast a client's clock may be.
const TERM: Duration = HOUR.saturating_mul(13 * 24);

pub(super) struct Issued {
    pub(super) identity: Identity,
    pub(super) key: PrivatePkcs8KeyDer<'static>,
    not_before: SystemTime,
}

impl Issued {
    pub(super) fn new(
        certificate: CertificateDer<'static>,
        key: PrivatePkcs8KeyDer<'static>,
    ) -> Result<Self, LinkError> {
        let (not_before, _) = pinning::dates(&certificate).map_err(|rule| {
            LinkError::Certificate(format!("browsers would refuse the pin of a certificate: {rule}"))
        })?;
        let pin = Some(pin_of(&certificate));
        let identity = Identity::new(vec![certificate], key.clone_key().into(), pin)?;
        Ok(Self { identity, key, not_before: UNIX_EPOCH + not_before.to_unix_duration() })
    }

    fn generate(host: &str, not_before: SystemTime) -> Result<Self, LinkError> {
        let make = || -> Result<_, rcgen::Error> {
            let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?;
            let mut params = rcgen::CertificateParams::new([host.to_owned()])?;
            params.distinguished_name.push(rcgen::DnType::CommonName, "Lanewire self-signed");
            params.not_before = not_before.into();
            params.not_after = (not_before + VALIDITY).into();
            Ok((params.self_signed(&key)?.der().clone(), key.serialize_der().into()))
        };
        let failed = |error| LinkError::Certificate(format!("cannot make a certificate: {error}"));
        let (certificate, key) = make().map_err(failed)?;
        Self::new(certificate, key)
    }

    pub(super) fn certificate(&self) -> &[u8] {
        &self.identity.signer.cert[0]
    }
}

pub(super) struct Rotation {
    pub(super) current: Issued,
    pub(super) next: Issued,
}

impl Rotation {
    pub(super) fn new(host: &str, now: SystemTime) -> Result<Self, LinkError> {
        // A machine with no clock of its own starts in 1970, and no certificate is dated before that.
        let from = now.max(UNIX_EPOCH + BACK_DATING) - BACK_DATING;
        Ok(Self { current: Issued::generate(host, from)?, next: Issued::generate(host, from + TERM)? })
    }

    /// Moves on to the certificate that is due, and returns whether that is another one.
    pub(super) fn advance(&mut self, host: &str, now: SystemTime) -> Result<bool, LinkError> {
        let due = self.next.not_before + BACK_DATING;
        if now.max(UNIX_EPOCH) < self.current.not_before || now >= due + TERM {
            *self = Self::new(host, now)?;
        } else if now >= due {
            let after = Issued::generate(host, self.next.not_before + TERM)?;
            self.current = std::mem::replace(&mut self.next, after);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    pub(super) fn pins(&self) -> Vec<Pin> {
        self.current.identity.pin.into_iter().chain(self.next.identity.pin).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_self_signed_certificate_meets_the_rules_of_browsers() {
        let now = rcgen::date_time_ymd(2030, 1, 2).into();
        let rotation = Rotation::new("localhost", now).unwrap();
        let certificate = rotation.current.certificate();
        let at = |time| pinning::check(certificate, time);
        assert!(at(now - HOUR).is_ok() && at(now).is_ok() && at(now + TERM + 20 * HOUR).is_ok());
        assert!(matches!(at(now + 14 * 24 * HOUR), Err(pinning::BrokenRule::Expired(_))));
        let has = |bytes: &[u8]| certificate.windows(bytes.len()).any(|window| window == bytes);
        assert!(has(b"\x17\x0d300101220000Z\x17\x0d300115210000Z"), "from two hours ago, for under 14 days");
        assert!(has(b"\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07"), "the object identifier of P-256");
    }

    #[test]
    fn a_clock_that_jumps_either_way_gets_a_certificate_that_is_valid_then() {
        let start = SystemTime::from(rcgen::date_time_ymd(2030, 1, 2));
        let mut rotation = Rotation::new("localhost", UNIX_EPOCH).unwrap();
        assert!(!rotation.advance("localhost", UNIX_EPOCH).unwrap());
        for now in [start, start + 2 * TERM, start + 3 * TERM, start - 100 * TERM] {
            assert!(rotation.advance("localhost", now).unwrap());
            pinning::check(rotation.current.certificate(), now - HOUR).unwrap();
            assert!(!rotation.advance("localhost", now - HOUR).unwrap(), "a small step back changes nothing");
        }
    }
}
