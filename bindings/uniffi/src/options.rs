//! The options of servers and clients.

use std::time::Duration;

use lanewire::{Admission, ClientBuilder, ServerBuilder, Tick, schema};

use crate::choices::Interpolation;
use crate::listener::{Certificate, set_up_listening};
use crate::tickets::Tickets;
use crate::value::size;

/// How often a client may call.
#[derive(Clone, Copy, uniffi::Record)]
pub struct Rate {
    pub calls: u32,
    pub period: Duration,
    /// A client that passes it is removed. Otherwise only the call is refused.
    #[uniffi(default = false)]
    pub kick: bool,
}

impl From<Rate> for schema::Rate {
    fn from(rate: Rate) -> Self {
        let made = Self::new(rate.calls, rate.period);
        if rate.kick { made.or_kick() } else { made }
    }
}

/// Copies the options that are set.
macro_rules! copy {
    ($from:ident to $to:ident: $($plain:ident)*; sizes: $($size:ident)*) => {
        $($to.$plain = $from.$plain.unwrap_or($to.$plain);)*
        $($to.$size = $from.$size.map_or($to.$size, size);)*
    };
}

/// A server's options. One that is not set has the default that `docs/limits.md` lists.
#[derive(uniffi::Record)]
pub struct ServerOptions {
    /// Each client gives a `JoinRequest` event, and waits to be accepted or refused.
    #[uniffi(default = false)]
    pub ask_admission: bool,
    /// The join tickets that every client needs one of, local ones too.
    #[uniffi(default = None)]
    pub tickets: Option<Tickets>,
    /// What to present, in place of a new self-signed certificate.
    #[uniffi(default = None)]
    pub certificate: Option<Certificate>,
    /// The host to put in the join URLs.
    #[uniffi(default = None)]
    pub advertised_host: Option<String>,
    /// The origins whose pages may connect. With none, any page may.
    #[uniffi(default = [])]
    pub allowed_origins: Vec<String>,
    /// Allows WebSocket with no encryption.
    #[uniffi(default = false)]
    pub allow_insecure: bool,
    #[uniffi(default = None)]
    pub tick_rate: Option<u32>,
    #[uniffi(default = None)]
    pub first_tick: Option<u64>,
    #[uniffi(default = None)]
    pub history_ticks: Option<u16>,
    #[uniffi(default = None)]
    pub bytes_per_second: Option<u64>,
    #[uniffi(default = None)]
    pub call_rate: Option<Rate>,
    #[uniffi(default = None)]
    pub max_peers: Option<u64>,
    #[uniffi(default = None)]
    pub max_joining: Option<u64>,
    #[uniffi(default = None)]
    pub handshakes_per_second: Option<u64>,
    #[uniffi(default = None)]
    pub max_entities: Option<u64>,
    #[uniffi(default = None)]
    pub max_entity_bytes: Option<u64>,
    #[uniffi(default = None)]
    pub max_server_message_bytes: Option<u64>,
    #[uniffi(default = None)]
    pub max_client_message_bytes: Option<u64>,
    #[uniffi(default = None)]
    pub max_unreliable_bytes: Option<u64>,
    #[uniffi(default = None)]
    pub queue_bytes: Option<u64>,
    #[uniffi(default = None)]
    pub total_queue_bytes: Option<u64>,
    #[uniffi(default = None)]
    pub max_requests: Option<u64>,
    #[uniffi(default = None)]
    pub request_timeout: Option<Duration>,
    #[uniffi(default = None)]
    pub timeout: Option<Duration>,
    #[uniffi(default = None)]
    pub join_timeout: Option<Duration>,
    #[uniffi(default = None)]
    pub stall_timeout: Option<Duration>,
    #[uniffi(default = None)]
    pub linger: Option<Duration>,
    /// The state that one peer is sent in a tick. Unless it is set, one packet.
    #[uniffi(default = None)]
    pub snapshot_bytes: Option<u64>,
    #[uniffi(default = None)]
    pub joining_snapshot_bytes: Option<u64>,
    #[uniffi(default = None)]
    pub min_snapshot_rate: Option<u32>,
    #[uniffi(default = None)]
    pub grid_cell_size: Option<f32>,
    #[uniffi(default = None)]
    pub view_margin: Option<f32>,
    #[uniffi(default = None)]
    pub max_group_size: Option<u64>,
    #[uniffi(default = None)]
    pub write_bytes_per_second: Option<u64>,
    #[uniffi(default = None)]
    pub resume_grace: Option<Duration>,
    #[uniffi(default = None)]
    pub max_peers_per_address: Option<u64>,
    #[uniffi(default = None)]
    pub inbound_bytes_per_second: Option<u64>,
    #[uniffi(default = None)]
    pub inbound_messages_per_second: Option<u64>,
    #[uniffi(default = None)]
    pub inbound_decoded_bytes_per_second: Option<u64>,
    #[uniffi(default = None)]
    pub max_rewind: Option<Duration>,
}

impl ServerOptions {
    pub(crate) fn apply(self, mut builder: ServerBuilder) -> ServerBuilder {
        builder = builder.config(|config| {
            config.admission = if self.ask_admission { Admission::Ask } else { Admission::Open };
            config.first_tick = self.first_tick.map_or(config.first_tick, Tick);
            config.call_rate = self.call_rate.map(Into::into).or(config.call_rate);
            config.snapshot_bytes = self.snapshot_bytes.map(size).or(config.snapshot_bytes);
            copy!(self to config: tick_rate history_ticks bytes_per_second request_timeout timeout
                join_timeout stall_timeout linger min_snapshot_rate grid_cell_size view_margin handshakes_per_second
                write_bytes_per_second resume_grace inbound_bytes_per_second inbound_messages_per_second
                inbound_decoded_bytes_per_second max_rewind;
                sizes: max_peers max_joining max_entities max_entity_bytes max_server_message_bytes
                max_client_message_bytes max_unreliable_bytes queue_bytes total_queue_bytes max_requests
                joining_snapshot_bytes max_group_size max_peers_per_address);
        });
        builder = self.tickets.map(Into::into).into_iter().fold(builder, ServerBuilder::tickets);
        set_up_listening!(self, builder)
    }
}

/// A client's options. One that is not set has the default that `docs/limits.md` lists.
#[derive(uniffi::Record)]
pub struct ClientOptions {
    /// What the server's admission step is shown, such as a name.
    #[uniffi(default = None)]
    pub join_data: Option<Vec<u8>>,
    /// The join ticket, for a server that requires one.
    #[uniffi(default = None)]
    pub ticket: Option<String>,
    /// The token of a session to take over, in place of joining afresh.
    #[uniffi(default = None)]
    pub resume_token: Option<String>,
    /// Whether the session outlives its link, if the server allows that.
    #[uniffi(default = true)]
    pub resume: bool,
    /// Certificates to trust as roots, beside the system's, for a URL with no pin.
    #[uniffi(default = None)]
    pub root_certificates: Option<String>,
    /// Allows a `ws://` URL, and accepts any certificate for a URL with no pin.
    #[uniffi(default = false)]
    pub allow_insecure: bool,
    #[uniffi(default = None)]
    pub bytes_per_second: Option<u64>,
    #[uniffi(default = None)]
    pub queue_bytes: Option<u64>,
    #[uniffi(default = None)]
    pub max_entities: Option<u64>,
    #[uniffi(default = None)]
    pub max_requests: Option<u64>,
    #[uniffi(default = None)]
    pub request_timeout: Option<Duration>,
    #[uniffi(default = None)]
    pub timeout: Option<Duration>,
    #[uniffi(default = None)]
    pub join_timeout: Option<Duration>,
    #[uniffi(default = None)]
    pub stall_timeout: Option<Duration>,
    #[uniffi(default = None)]
    pub linger: Option<Duration>,
    /// Starts the clock at once. Inputs, interpolation and prediction start it too.
    #[uniffi(default = false)]
    pub clock: bool,
    #[uniffi(default = None)]
    pub interpolation: Option<Interpolation>,
    #[uniffi(default = None)]
    pub max_extrapolation: Option<Duration>,
}

impl ClientOptions {
    pub(crate) fn apply(self, mut builder: ClientBuilder) -> ClientBuilder {
        builder = builder.config(|config| {
            copy!(self to config: bytes_per_second request_timeout timeout join_timeout stall_timeout linger
                max_extrapolation;
                sizes: queue_bytes max_entities max_requests);
            (config.resume, config.clock) = (self.resume, self.clock);
            config.interpolation = self.interpolation.map_or(config.interpolation, Into::into);
        });
        builder = self.ticket.into_iter().fold(builder, ClientBuilder::ticket);
        builder = self.resume_token.into_iter().fold(builder, ClientBuilder::resume_token);
        builder = self.join_data.into_iter().fold(builder, ClientBuilder::join_data);
        builder = self.root_certificates.into_iter().fold(builder, ClientBuilder::root_certificates);
        if self.allow_insecure { builder.allow_insecure() } else { builder }
    }
}
