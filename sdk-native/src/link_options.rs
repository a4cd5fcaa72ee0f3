//! The options that every transport listens and connects with.

use lanewire_core::link::LinkLimits;

use crate::certificate::Certificate;
use crate::driver::Newcomers;
use crate::origins::Origins;

/// How to listen.
#[derive(Clone, Debug, Default)]
pub struct ListenOptions {
    /// The bounds of each connection.
    pub limits: LinkLimits,
    /// What the server presents.
    pub certificate: Certificate,
    /// The host for the join URL, where that is not the one listened on.
    pub advertised_host: Option<String>,
    /// The web pages that may connect.
    pub origins: Origins,
    /// Allows `ws://`, `gns://` and `enet://`, and a `ws://` fallback where browsers trust no certificate.
    pub allow_insecure: bool,
    /// The limits on each address's handshakes.
    pub newcomers: Newcomers,
    /// What QUIC connections control their rate with.
    pub congestion: Congestion,
}

/// How to connect.
#[derive(Clone, Debug, Default)]
pub struct ConnectOptions {
    /// The bounds of the connection.
    pub limits: LinkLimits,
    /// Roots to trust beside the system's. Each entry is PEM text with one or more certificates.
    pub roots_pem: Vec<Vec<u8>>,
    /// Reaches a `quic://` URL over WebTransport, as a page of this origin would.
    pub webtransport_origin: Option<String>,
    /// Allows `ws://`, `gns://` and `enet://`, and accepts any certificate when the URL has no pin.
    pub allow_insecure: bool,
}

/// Which controller a listener's QUIC connections run. The others are there to measure ours against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Congestion {
    /// Lanewire's.
    #[default]
    BoundedCubic,
    /// quinn's NewReno.
    NewReno,
    /// quinn's CUBIC.
    Cubic,
    /// quinn's BBR.
    Bbr,
}
