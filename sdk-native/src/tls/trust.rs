//! How a client decides that it has reached the right server.

use std::sync::Arc;

use lanewire_core::link::{CloseCode, JoinUrl, Pin, Reason};
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use crate::certificate::{certificates, pin_of};
use crate::link_error::LinkError;
use crate::link_options::ConnectOptions;

pub(crate) enum Trust {
    Pins(Vec<Pin>),
    /// These roots and the system's.
    Roots(RootCertStore),
    Anyone,
}

impl Trust {
    pub(crate) fn new(url: &JoinUrl, options: &ConnectOptions) -> Result<Self, LinkError> {
        let mut roots = RootCertStore::empty();
        for text in &options.roots_pem {
            for root in certificates(text, "the given root")? {
                let bad =
                    |error| LinkError::Certificate(format!("the given root is not a certificate: {error}"));
                roots.add(root).map_err(bad)?;
            }
        }
        Ok(match url.pins() {
            [] if options.allow_insecure => Self::Anyone,
            [] => Self::Roots(roots),
            pins => Self::Pins(pins.to_vec()),
        })
    }

    /// Whether [`verifier`](Self::verifier) reads the disk.
    pub(crate) fn blocks(&self) -> bool {
        matches!(self, Self::Roots(_))
    }

    pub(super) fn verifier(
        self,
        provider: &Arc<CryptoProvider>,
    ) -> Result<Arc<dyn ServerCertVerifier>, Reason> {
        let algorithms = provider.signature_verification_algorithms;
        match self {
            Self::Pins(pins) => Ok(Arc::new(PinVerifier { pins: Some(pins), algorithms })),
            Self::Anyone => Ok(Arc::new(PinVerifier { pins: None, algorithms })),
            Self::Roots(mut roots) => {
                roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
                match WebPkiServerVerifier::builder_with_provider(Arc::new(roots), provider.clone()).build() {
                    Ok(verifier) => Ok(verifier),
                    Err(_) => Err(Reason::new(
                        CloseCode::CERTIFICATE,
                        "this system has no root certificates; use a join URL with a pin, or give roots",
                    )),
                }
            }
        }
    }
}

/// Checks that the server holds the key of a pinned certificate or, with `None`, of any certificate.
///
/// A pin names one exact certificate, so its names and dates add nothing and are not checked.
#[derive(Debug)]
struct PinVerifier {
    pins: Option<Vec<Pin>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for PinVerifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.pins.as_ref().is_none_or(|pins| pins.contains(&pin_of(certificate))) {
            true => Ok(ServerCertVerified::assertion()),
            false => Err(CertificateError::ApplicationVerificationFailure.into()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        rustls::crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        rustls::crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
