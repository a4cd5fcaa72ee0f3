//! `lanewire serve`: runs a scene on a test server.

use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use lanewire::{Certificate, Metrics, Pacer, Server, ServerEvent};
use serde::Serialize;

use crate::interrupt::Interrupt;
use crate::numbers;
use crate::output::Output;
use crate::scenes::{Scene, SceneName};
use crate::tickets::Required;

/// Run a test server
#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Serve {
    /// The world to run
    #[arg(long, value_name = "NAME")]
    scene: SceneName,
    /// Where to listen, such as quic://127.0.0.1:7777; port 0 picks a port; may be repeated
    #[arg(long, value_name = "URL", required = true)]
    listen: Vec<String>,
    /// How many entities the world starts with [default: 1000 for drift, 64 for flight]
    #[arg(long, value_name = "N", value_parser = numbers::count::<0, 1_000_000>)]
    entities: Option<usize>,
    /// Hold the world still after this many seconds [default: never]
    #[arg(long, value_name = "S", value_parser = numbers::seconds_or_zero)]
    move_seconds: Option<Duration>,
    /// Close after this many seconds [default: run until SIGTERM or Ctrl-C]
    #[arg(long, value_name = "S", value_parser = numbers::seconds)]
    seconds: Option<Duration>,
    /// Close once there has been no client for this many seconds [default: never]
    #[arg(long, value_name = "S", value_parser = numbers::seconds)]
    empty_seconds: Option<Duration>,
    /// The seed of the scene's random choices
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// The most clients admitted at once
    #[arg(long, value_name = "N", default_value = "1024", value_parser = numbers::count::<1, 1_000_000>)]
    max_peers: usize,
    /// A certificate chain in PEM, in place of a self-signed certificate whose pin is in the join URL
    #[arg(long, value_name = "FILE", requires = "key")]
    certificate: Option<PathBuf>,
    /// The certificate's private key in PEM
    #[arg(long, value_name = "FILE", requires = "certificate")]
    key: Option<PathBuf>,
    /// Keep the self-signed certificate in this file, made if missing, so that join URLs outlive a restart
    #[arg(long, value_name = "FILE", conflicts_with_all = ["certificate", "key"])]
    stored_certificate: Option<PathBuf>,
    /// The host to put in the join URLs, where clients do not reach the server at the address it listens on
    #[arg(long, value_name = "HOST")]
    advertised_host: Option<String>,
    /// Allow ws://, gns://, enet:// and a self-signed quic://'s fallback; anyone on the path can read and change them
    #[arg(long)]
    allow_insecure: bool,
    /// Let only pages of this origin connect, such as https://game.example; may be repeated [default: any]
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<String>,
    /// Serve Prometheus metrics at this port of loopback, or at this IP address and port
    #[arg(long, value_name = "ADDR")]
    metrics: Option<String>,
    #[command(flatten)]
    tickets: Required,
}

impl Serve {
    pub(super) fn run(self, output: Output) -> Result<()> {
        let interrupt = Interrupt::catch().context("cannot handle signals")?;
        let mut scene = self.scene.create(self.seed);
        let metrics = self.metrics.as_deref().map(Metrics::listen).transpose()?;
        let mut server = self.start(&*scene, metrics.as_ref())?;
        scene.populate(&mut server, self.entities)?;
        let metrics = metrics.map(|metrics| format!("http://{}/metrics", metrics.address()));
        let mut join = server.join_urls();
        output.report(&Listening { join: &join, metrics })?;

        let (start, mut pacer) = (Instant::now(), Pacer::new(server.config().tick_rate));
        let within = |limit: Option<Duration>| limit.is_none_or(|limit| start.elapsed() < limit);
        let mut totals = Totals::default();
        let why = loop {
            if interrupt.came() {
                break "the test server was told to stop";
            } else if !within(self.seconds) {
                break "the test server reached the end of its --seconds";
            } else if self.empty_seconds.is_some_and(|limit| server.empty_for() >= limit) {
                break "the test server was empty for its --empty-seconds";
            }
            while let Some(event) = server.poll() {
                totals.joined += u64::from(matches!(event, ServerEvent::Joined(_)));
                scene.handle(&mut server, &event)?;
            }
            if within(self.move_seconds) {
                scene.step(&mut server)?;
            }
            server.tick();
            totals.ticks += 1;
            // The pins change when the certificate rotates.
            if totals.ticks.is_multiple_of(1024) && server.join_urls() != join {
                join = server.join_urls();
                output.report(&Listening { join: &join, metrics: None })?;
            }
            totals.skipped_ticks += pacer.wait();
        };
        // Dropping the server waits until the clients have this, and all that was sent before it.
        server.close(why);
        output.report(&totals)
    }

    fn start(&self, scene: &dyn Scene, metrics: Option<&Metrics>) -> Result<Server> {
        // Each WebSocket client takes a file descriptor. Past the limit, those wait and QUIC is unaffected.
        _ = rlimit::increase_nofile_limit(u64::MAX);
        let mut builder = Server::builder(scene.schema()?).config(|config| {
            scene.configure(config);
            config.max_peers = self.max_peers;
            // A swarm comes from one address.
            config.handshakes_per_second = config.handshakes_per_second.max(self.max_peers as u64);
        });
        for url in &self.listen {
            builder = builder.listen(url);
        }
        if let (Some(chain), Some(key)) = (&self.certificate, &self.key) {
            builder = builder.certificate(Certificate::pem_files(chain, key));
        }
        if let Some(file) = &self.stored_certificate {
            builder = builder.certificate(Certificate::stored(file));
        }
        if let Some(host) = &self.advertised_host {
            builder = builder.advertised_host(host);
        }
        if self.allow_insecure {
            builder = builder.allow_insecure();
        }
        for origin in &self.allow_origin {
            builder = builder.allow_origin(origin);
        }
        if let Some(metrics) = metrics {
            builder = builder.metrics(metrics, "serve");
        }
        Ok(self.tickets.apply(builder)?.start()?)
    }
}

#[derive(Serialize)]
struct Listening<'a> {
    join: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    metrics: Option<String>,
}

impl fmt::Display for Listening<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "join at {}", self.join.join("\njoin at "))?;
        self.metrics.iter().try_for_each(|url| write!(f, "\nmetrics at {url}"))
    }
}

#[derive(Default, Serialize)]
struct Totals {
    ticks: u64,
    skipped_ticks: u64,
    joined: u64,
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { ticks, skipped_ticks, joined } = self;
        write!(f, "closed; ticks run: {ticks}, ticks skipped: {skipped_ticks}, clients joined: {joined}")
    }
}
