//! Runs a match with bots, and prints its join URL, its page's address and its scoreboard.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use arena::bots::{Bots, Route};
use arena::game::{Game, TICK_RATE};
use arena::lifetime::{Lifetime, Limits, seconds};
use arena::page::Page;
use arena::pilot::Switches;
use arena::protocol;
use clap::Parser;
use lanewire::{Certificate, Metrics, Pacer, Server};

const SCOREBOARD_PERIOD: Duration = Duration::from_secs(5);

/// A small top-down shooter's server, with bots and a page to play it in.
#[derive(Parser)]
#[command(allow_negative_numbers = true)]
struct Arguments {
    /// Where to listen; port 0 picks a port
    #[arg(long, value_name = "URL", default_value = "quic://127.0.0.1:0")]
    listen: String,
    /// How many bots join
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u8).range(..=100))]
    bots: u8,
    /// How long a round lasts before the map changes
    #[arg(long, value_name = "S", default_value = "60", value_parser = round_seconds)]
    round_seconds: Duration,
    /// Serve the built page in this directory on loopback; `cargo xtask demo` builds and passes it
    #[arg(long, value_name = "DIR")]
    page: Option<PathBuf>,
    /// Serve Prometheus metrics at this port of loopback, or at this IP address and port
    #[arg(long, value_name = "ADDR")]
    metrics: Option<String>,
    /// A certificate chain in PEM, in place of a self-signed certificate whose pin is in the join URL
    #[arg(long, value_name = "FILE", requires = "key")]
    certificate: Option<PathBuf>,
    /// The certificate's private key in PEM
    #[arg(long, value_name = "FILE", requires = "certificate")]
    key: Option<PathBuf>,
    /// The host to put in the join URL, such as the name on the certificate
    #[arg(long, value_name = "HOST")]
    advertised_host: Option<String>,
    /// Let only pages of this origin connect, such as https://game.example; may be repeated [default: any]
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<String>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    switches: Switches,
}

fn round_seconds(text: &str) -> Result<Duration> {
    let length = seconds(text)?;
    ensure!(length >= Duration::from_secs(1), "a round must last at least a second");
    Ok(length)
}

fn is_loopback(url: &str) -> bool {
    let address = url.strip_prefix("quic://").and_then(|address| address.parse::<SocketAddr>().ok());
    address.is_some_and(|address| address.ip().is_loopback())
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    ensure!(
        arguments.bots == 0 || arguments.limits.empty_seconds.is_none(),
        "bots never leave, so --empty-seconds needs --bots 0"
    );
    let mut lifetime = Lifetime::begin(arguments.limits)?;
    let page = arguments.page.as_deref().map(Page::open).transpose()?;
    let mut server = Server::builder(protocol::schema()).listen(&arguments.listen);
    if let (Some(chain), Some(key)) = (&arguments.certificate, &arguments.key) {
        server = server.certificate(Certificate::pem_files(chain, key));
    }
    if let Some(host) = &arguments.advertised_host {
        server = server.advertised_host(host);
    }
    for origin in &arguments.allow_origin {
        server = server.allow_origin(origin);
    }
    if let Some(origin) = page.as_ref().map(Page::origin) {
        server = server.allow_origin(origin).allow_origin(origin.replace("127.0.0.1", "localhost"));
        // The page's fallback is a plain WebSocket. That is safe only because it never leaves this machine:
        // a published game has a certificate instead.
        if is_loopback(&arguments.listen) {
            server = server.allow_insecure();
        }
    }
    let metrics = arguments.metrics.as_deref().map(Metrics::listen).transpose()?;
    if let Some(metrics) = &metrics {
        server = server.metrics(metrics, "arena");
    }
    let mut game = Game::start(server, arguments.round_seconds)?;
    let url = game.server.join_url();
    writeln!(io::stdout(), "join at {url}")?;
    if let Some(metrics) = metrics {
        writeln!(io::stdout(), "metrics at http://{}/metrics", metrics.address())?;
    }
    if let Some(page) = page {
        writeln!(io::stdout(), "play at {}", page.origin())?;
        page.serve(&url)?;
    }
    // A machine often cannot reach itself by its public name.
    let is_public = arguments.advertised_host.is_some() || arguments.certificate.is_some();
    let route = if is_public { Route::InProcess } else { Route::JoinUrl };
    let bots = Bots::join(&game.server, route, arguments.bots.into(), arguments.switches)?;
    let bots = thread::spawn(|| bots.run());

    let (start, mut pacer) = (Instant::now(), Pacer::new(TICK_RATE));
    let mut next_scoreboard = SCOREBOARD_PERIOD;
    let why = loop {
        if let Some(why) = lifetime.check(&game.server) {
            break why;
        }
        // Bots stop early only when they fail.
        if arguments.bots > 0 && bots.is_finished() {
            break "the server's bots failed";
        }
        if start.elapsed() >= next_scoreboard {
            print_scoreboard(&game, &format!("after {} s", start.elapsed().as_secs()))?;
            next_scoreboard = start.elapsed() + SCOREBOARD_PERIOD;
        }
        game.tick()?;
        pacer.wait();
    };
    game.server.close(why);
    print_scoreboard(&game, "final scores")?;
    // Polling sees the close through, and turns away any bot that was still connecting.
    while !bots.is_finished() {
        while game.server.poll().is_some() {}
        game.server.tick();
        pacer.wait();
    }
    // This waits until the players have the reason, and all that was sent before it.
    drop(game);
    lifetime.end()?;
    bots.join().expect("the bots do not panic")
}

fn print_scoreboard(game: &Game, title: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    writeln!(out, "\n{title}\nscore  health  player")?;
    for player in game.standings()? {
        // A name is a stranger's text, and must not steer the terminal.
        writeln!(out, "{:5}  {:6}  {}", player.score, player.health, player.name.escape_debug())?;
    }
    Ok(())
}
