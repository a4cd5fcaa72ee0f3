//! Ports that many matches share, and the certificate that is presented there.

use std::sync::Arc;
use std::time::Duration;

use lanewire::ListenerBuilder;

use crate::endpoint::Slot;
use crate::error::Result;

/// What a server proves its identity with. A `pinned` one is named in the join URL, so that clients need no root for it.
#[derive(uniffi::Enum)]
pub enum Certificate {
    /// Self-signed, and kept in this file so that join URLs outlive a restart.
    Stored { file: String },
    /// A chain and its private key, as PEM text.
    Pem { chain: String, key: String, pinned: bool },
    /// The same from files, which are read again when they change.
    Files { chain: String, key: String, pinned: bool },
}

impl From<Certificate> for lanewire::Certificate {
    fn from(given: Certificate) -> Self {
        let (certificate, pinned) = match given {
            Certificate::Stored { file } => (Self::stored(file), false),
            Certificate::Pem { chain, key, pinned } => (Self::pem(chain, key), pinned),
            Certificate::Files { chain, key, pinned } => (Self::pem_files(chain, key), pinned),
        };
        if pinned { certificate.pinned() } else { certificate }
    }
}

/// Passes on the options that a server and a listener both have, to builders whose methods have the same names.
macro_rules! set_up_listening {
    ($options:ident, $builder:ident) => {{
        let builder = $builder.certificate($options.certificate.map(Into::into).unwrap_or_default());
        let builder = $options.advertised_host.into_iter().fold(builder, |it, host| it.advertised_host(host));
        let builder =
            $options.allowed_origins.into_iter().fold(builder, |it, origin| it.allow_origin(origin));
        if $options.allow_insecure { builder.allow_insecure() } else { builder }
    }};
}
pub(crate) use set_up_listening;

/// A listener's options, which hold for all its matches. They mean what a server's do.
#[derive(uniffi::Record)]
pub struct ListenerOptions {
    #[uniffi(default = None)]
    pub certificate: Option<Certificate>,
    #[uniffi(default = None)]
    pub advertised_host: Option<String>,
    #[uniffi(default = [])]
    pub allowed_origins: Vec<String>,
    #[uniffi(default = false)]
    pub allow_insecure: bool,
    #[uniffi(default = None)]
    pub timeout: Option<Duration>,
    #[uniffi(default = None)]
    pub join_timeout: Option<Duration>,
    #[uniffi(default = None)]
    pub handshakes_per_second: Option<u64>,
}

impl ListenerOptions {
    fn apply(self, mut builder: ListenerBuilder) -> ListenerBuilder {
        builder = self.timeout.into_iter().fold(builder, ListenerBuilder::timeout);
        builder = self.join_timeout.into_iter().fold(builder, ListenerBuilder::join_timeout);
        builder =
            self.handshakes_per_second.into_iter().fold(builder, ListenerBuilder::handshakes_per_second);
        set_up_listening!(self, builder)
    }
}

/// The ports, the certificate and the I/O thread of many matches. Nobody polls it.
#[derive(uniffi::Object)]
pub struct Listener(pub(crate) Slot<lanewire::Listener>);

#[uniffi::export]
impl Listener {
    /// Listens at each URL, such as `quic://0.0.0.0:7777`. They have no path.
    #[uniffi::constructor(default(options = None))]
    pub fn listen(urls: Vec<String>, options: Option<ListenerOptions>) -> Result<Arc<Self>> {
        let builder = urls.into_iter().fold(lanewire::Listener::builder(), ListenerBuilder::listen);
        let builder = options.into_iter().fold(builder, |builder, options| options.apply(builder));
        Ok(Arc::new(Self(Slot::new(builder.start()?))))
    }

    /// Each address and port really bound.
    pub fn addresses(&self) -> Result<Vec<String>> {
        self.0.with(|listener| Ok(listener.addresses().iter().map(ToString::to_string).collect()))
    }

    /// Takes no more matches. The ports are free once the last one has been shut down too.
    pub fn shutdown(&self) {
        self.0.empty();
    }
}
