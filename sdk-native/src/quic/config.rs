//! The settings of QUIC, chosen for games.

use std::sync::Arc;
use std::time::Duration;

use lanewire_core::link::{LinkLimits, Reason, STREAMS};
use quinn_proto::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use quinn_proto::{AckFrequencyConfig, ClientConfig, ServerConfig, TransportConfig, VarInt};

use crate::certificate::Credentials;
use crate::driver::FOREVER;
use crate::link_options::Congestion;
use crate::tls::{Trust, client_tls, server_tls};
use crate::webtransport;

pub(super) const ALPN: &[u8] = b"lanewire/1";

/// It fits QUIC's smallest packet of 1,200 bytes with room for an acknowledgement beside it.
pub(super) const MAX_DATAGRAM: usize = 1100;

/// Longer than a tick at 60 Hz, so that an acknowledgement leaves with the next tick's packet.
pub(super) const ACK_DELAY: Duration = Duration::from_millis(25);

pub(super) fn server(
    credentials: Arc<Credentials>,
    limits: &LinkLimits,
    congestion: Congestion,
) -> ServerConfig {
    let mut tls = server_tls(credentials);
    tls.alpn_protocols = vec![ALPN.into(), webtransport::ALPN.into()];
    let crypto = QuicServerConfig::try_from(tls).expect("ring has QUIC's initial cipher suite");
    let mut config = ServerConfig::with_crypto(Arc::new(crypto));
    // The one two-way stream is for WebTransport's request.
    config.transport_config(transport(limits, 1, congestion));
    config
}

/// It blocks if [`Trust::blocks`].
pub(super) fn client(trust: Trust, alpn: &[u8], limits: &LinkLimits) -> Result<ClientConfig, Reason> {
    let mut tls = client_tls(trust)?;
    tls.alpn_protocols = vec![alpn.into()];
    let crypto = QuicClientConfig::try_from(tls).expect("ring has QUIC's initial cipher suite");
    let mut config = ClientConfig::new(Arc::new(crypto));
    config.transport_config(transport(limits, 0, Congestion::default()));
    Ok(config)
}

fn transport(limits: &LinkLimits, two_way_streams: u32, congestion: Congestion) -> Arc<TransportConfig> {
    let timeout = limits.timeout.clamp(Duration::from_millis(10), FOREVER);
    // quinn ends a connection whose stream has over 1,024 gaps, which loss can cause in a larger window.
    let window = VarInt::from_u32(limits.inbox_bytes.clamp(16 << 10, 2 << 20) as u32);
    let mut acks = AckFrequencyConfig::default();
    acks.ack_eliciting_threshold(VarInt::from_u32(4)).max_ack_delay(Some(ACK_DELAY));
    let mut config = TransportConfig::default();
    config
        .max_concurrent_bidi_streams(two_way_streams.into())
        .max_concurrent_uni_streams(VarInt::from_u32(STREAMS as u32 + 8))
        .max_idle_timeout(timeout.try_into().ok())
        .keep_alive_interval(Some((timeout / 8).min(Duration::from_secs(1))))
        .initial_rtt(Duration::from_millis(100))
        .stream_receive_window(window)
        .receive_window(window)
        // A game's packets never need more than the smallest size, and a fixed size cannot shrink.
        .mtu_discovery_config(None)
        .ack_frequency_config(Some(acks))
        .congestion_controller_factory(congestion.factory());
    Arc::new(config)
}
