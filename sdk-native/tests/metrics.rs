//! Prometheus metrics, scraped from a real socket.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::{Duration, Instant};

use lanewire::{
    Admission, Client, ClientStatus, CloseCode, Dynamic, Metrics, Reason, Schema, Server, ServerBuilder,
    Tickets,
};

const SCHEMA: &str = "name = 'test'
    [entity.Rock]
    size = 'u8'
    [rpc.knock]
    to = 'server'
    rate = '1/s'
    [lane.chat]
    delivery = 'reliable'
    [lane.voice]
    delivery = 'unreliable'";

fn schema() -> Schema {
    Schema::from_toml(SCHEMA).unwrap()
}

fn ask(metrics: &Metrics, request: &str) -> String {
    let (mut socket, mut answer) = (TcpStream::connect(metrics.address()).unwrap(), String::new());
    socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    socket.write_all(request.as_bytes()).unwrap();
    socket.read_to_string(&mut answer).unwrap();
    answer
}

/// Each series as it is written, and its value. A series must follow the `TYPE` of its family, once.
fn scrape(metrics: &Metrics) -> BTreeMap<String, f64> {
    let answer = ask(metrics, "GET /metrics HTTP/1.1\r\nHost: game\r\n\r\n");
    let (head, body) = answer.split_once("\r\n\r\n").unwrap();
    assert!(head.starts_with("HTTP/1.1 200 OK\r\nContent-Type: application/openmetrics-text;"), "{head}");
    assert!(head.contains(&format!("Content-Length: {}\r\n", body.len())), "{head}");
    let (mut all, mut names) = (BTreeMap::new(), Vec::new());
    for line in body.strip_suffix("# EOF\n").unwrap().lines().filter(|line| !line.starts_with("# HELP ")) {
        let (series, value) = line.rsplit_once(' ').unwrap();
        if let Some(family) = series.strip_prefix("# TYPE ") {
            let suffixes: &[&str] = match value {
                "gauge" => &[""],
                "counter" => &["_total"],
                "histogram" => &["_sum", "_count", "_bucket"],
                _ => panic!("{line}"),
            };
            names = suffixes.iter().map(|suffix| format!("{family}{suffix}{{")).collect();
        } else {
            assert!(names.iter().any(|name| series.starts_with(name)) && series.ends_with('}'), "{line}");
            assert_eq!(all.insert(series.to_owned(), value.parse().unwrap()), None, "{line}");
        }
    }
    all
}

struct Match {
    metrics: Metrics,
    clients: Vec<Client>,
    server: Server,
    page: BTreeMap<String, f64>,
}

impl Match {
    fn new(change: impl FnOnce(ServerBuilder) -> ServerBuilder) -> Self {
        let metrics = Metrics::listen("0").unwrap();
        let server = Server::builder(schema()).listen("quic://127.0.0.1:0").metrics(&metrics, "m");
        Self { server: change(server).start().unwrap(), metrics, clients: Vec::new(), page: BTreeMap::new() }
    }

    fn connect(&mut self) {
        self.clients.push(Client::connect(&self.server.join_url(), schema()).unwrap());
    }

    /// `name`, or `name reason`.
    fn read(&self, series: &str) -> f64 {
        let key = match series.split_once(' ') {
            Some((name, reason)) => format!(r#"lanewire_{name}{{match="m",reason="{reason}"}}"#),
            None => format!(r#"lanewire_{series}{{match="m"}}"#),
        };
        self.page.get(&key).copied().unwrap_or_default()
    }

    /// Plays and scrapes until `done`. No counter may fall on the way.
    #[track_caller]
    fn until(&mut self, done: impl Fn(&Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !done(self) {
            assert!(Instant::now() < deadline, "{:#?}", self.page);
            self.server.wait(Duration::from_millis(5));
            while self.server.poll().is_some() {}
            self.server.tick();
            self.clients.iter_mut().for_each(|client| while client.poll().is_some() {});
            let before = std::mem::replace(&mut self.page, scrape(&self.metrics));
            for (series, value) in before.iter().filter(|(series, _)| series.contains("_total{")) {
                assert!(self.page[series] >= *value, "{series} fell from {value}");
            }
        }
    }

    #[track_caller]
    fn reaches(&mut self, series: &str, value: f64) {
        self.until(|it| it.read(series) == value);
    }
}

#[test]
fn peers_are_counted_and_their_traffic_outlives_them() {
    let mut game = Match::new(|server| server);
    game.server.spawn(Dynamic::new("Rock")).unwrap();
    (0..3).for_each(|_| game.connect());
    game.reaches("peers", 3.0);
    assert_eq!(["entities", "joins_total", "peers_away"].map(|name| game.read(name)), [1.0, 3.0, 0.0]);

    for (client, code) in game.clients.iter_mut().zip([CloseCode::CLOSED, CloseCode::game(7)]) {
        client.send("chat", [7; 50_000]).unwrap();
        client.close_with(Reason::new(code, "bye"));
    }
    game.reaches("peers", 1.0);
    game.server.broadcast("chat", [7; 70_000]).unwrap();
    game.until(|it| it.read("sent_bytes_total") > 70_000.0 && it.read("packets_sent_total") > 40.0);
    let last = game.server.peers().next().unwrap();
    game.server.kick(last, "out").unwrap();
    game.reaches("closes_total kicked", 1.0);
    game.reaches("peers", 0.0);
    let expected =
        [("closes_total closed", 1.0), ("closes_total game", 1.0), ("messages_received_total", 2.0)];
    assert_eq!(expected.map(|(name, _)| (name, game.read(name))), expected);
}

#[test]
fn a_peer_that_is_away_and_then_taken_over_counts_on() {
    let mut game = Match::new(|server| server);
    game.connect();
    game.reaches("peers", 1.0);
    game.clients[0].send("chat", [7; 100_000]).unwrap();
    game.until(|it| it.read("received_bytes_total") > 100_000.0);

    // Its first hello moves the seat, and it is away until it has been polled again.
    let token = game.clients[0].resume_token().unwrap();
    let mut heir = Client::builder(schema()).resume_token(token).connect_local(&game.server).unwrap();
    while heir.poll().is_some() {}
    heir.flush();
    game.reaches("peers_away", 1.0);
    game.clients.push(heir);
    game.reaches("resumes_total", 1.0);
    game.clients[1].send("chat", "one").unwrap();
    game.reaches("messages_received_total", 2.0);
    assert_eq!(["peers", "peers_away", "joins_total"].map(|name| game.read(name)), [1.0, 0.0, 1.0]);
}

#[test]
fn clients_that_wait_or_are_turned_away_are_counted() {
    let mut game = Match::new(|server| server.admission(Admission::Ask));
    game.connect();
    game.reaches("peers_joining", 1.0);

    let tickets = Tickets::new("m").secret("a secret for tests, of over 32 bytes");
    let mut game = Match::new(|server| server.tickets(tickets).config(|it| it.handshakes_per_second = 1));
    (0..16).for_each(|_| game.connect());
    game.until(|it| it.clients.iter().all(|client| client.status() == ClientStatus::Disconnected));
    let ended = |code| game.clients.iter().filter(|it| it.disconnect_reason().unwrap().code == code).count();
    let (tickets, handshakes) = (ended(CloseCode::TICKET) as f64, ended(CloseCode::UNREACHABLE) as f64);
    assert!(tickets > 0.0 && handshakes > 0.0);
    game.reaches("joins_failed_total ticket_refused", tickets);
    let series = format!(r#"lanewire_handshakes_refused_total{{listener="{}"}}"#, game.server.addresses()[0]);
    assert!(scrape(&game.metrics)[&series] >= handshakes);
}

#[test]
fn refused_calls_and_dropped_messages_are_counted() {
    let mut game = Match::new(|server| server.config(|config| config.bytes_per_second = 10_000));
    game.connect();
    game.reaches("peers", 1.0);
    for _ in 0..100 {
        game.clients[0].call(Dynamic::new("knock")).unwrap();
        game.server.broadcast("voice", [7; 1000]).unwrap();
    }
    game.until(|it| it.read("calls_refused_total rate_limited") > 50.0);
    game.until(|it| it.read("messages_dropped_total") > 50.0);
}

#[test]
fn each_match_has_its_own_series_until_it_is_dropped() {
    let metrics = Metrics::listen("0").unwrap();
    let start = |name| Server::builder(schema()).metrics(&metrics, name).start();
    let (mut plain, mut odd) = (start("plain").unwrap(), start("a\"b\\\n").unwrap());
    assert!(start("plain").unwrap_err().to_string().contains("already reports as \"plain\""));
    (0..3).for_each(|_| plain.tick());
    odd.spawn(Dynamic::new("Rock")).unwrap();
    odd.idle();

    let page = scrape(&metrics);
    assert_eq!(page[r#"lanewire_tick_seconds_count{match="plain"}"#], 3.0);
    assert_eq!(page[r#"lanewire_tick_seconds_bucket{le="+Inf",match="plain"}"#], 3.0);
    assert!(page[r#"lanewire_tick_seconds_sum{match="plain"}"#] > 0.0);
    assert_eq!(page[r#"lanewire_entities{match="plain"}"#], 0.0);
    assert_eq!(page[r#"lanewire_entities{match="a\"b\\\n"}"#], 1.0);

    drop(plain);
    let rest = scrape(&metrics);
    assert!(rest.len() == page.len() / 2 && !rest.keys().any(|series| series.contains("plain")));
    start("plain").expect("the name is free again");
}

#[test]
fn the_endpoint_is_on_loopback_and_serves_nothing_else() {
    let metrics = Metrics::listen("0").unwrap();
    assert_eq!(metrics.address().ip(), Ipv4Addr::LOCALHOST);
    let endless = format!("{:a<8192}", "GET /metrics HTTP/1.1\r\nLong: ");
    let cases = [
        ("GET /metrics?x=1 HTTP/1.0\r\n\r\n", "200"),
        ("GET / HTTP/1.1\r\n\r\n", "404"),
        ("POST /metrics HTTP/1.1\r\n\r\n", "405"),
        ("\0\r\n\r\n", "400"),
        (&endless, "431"),
    ];
    for (request, status) in cases {
        assert_eq!(ask(&metrics, request).split(' ').nth(1), Some(status));
    }
}
