//! The settings of TLS 1.3, which QUIC and WebSocket share.

mod trust;

use std::sync::Arc;

use lanewire_core::link::{CloseCode, Reason};
use rustls::version::TLS13;

pub(crate) use self::trust::Trust;
use crate::certificate::{Credentials, provider};

pub(crate) fn server_tls(credentials: Arc<Credentials>) -> rustls::ServerConfig {
    let mut tls = rustls::ServerConfig::builder_with_provider(provider())
        .with_protocol_versions(&[&TLS13])
        .expect("ring has the cipher suites of TLS 1.3")
        .with_no_client_auth()
        .with_cert_resolver(credentials);
    tls.send_tls13_tickets = 0;
    tls
}

/// It blocks if [`Trust::blocks`].
pub(crate) fn client_tls(trust: Trust) -> Result<rustls::ClientConfig, Reason> {
    let provider = provider();
    let verifier = trust.verifier(&provider)?;
    let mut tls = rustls::ClientConfig::builder_with_provider(provider)
        .with_protocol_versions(&[&TLS13])
        .map_err(|error| Reason::new(CloseCode::LINK, error.to_string()))?
        .dangerous()
        .with_custom_certificate_verifier(verifier)
        .with_no_client_auth();
    tls.resumption = rustls::client::Resumption::disabled();
    Ok(tls)
}
