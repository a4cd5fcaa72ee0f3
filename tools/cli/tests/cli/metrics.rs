//! `lanewire serve --metrics`.

use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::servers::{Served, serve_command};
use crate::{assert_says, failure};

#[test]
fn a_port_alone_is_on_loopback_and_serves_the_scene() {
    let mut child = serve_command("--entities 7 --metrics 0").stdout(Stdio::piped()).spawn().unwrap();
    let stdout = BufReader::new(child.stdout.take().unwrap());
    let mut server = Served { child, stdout, urls: Vec::new() };
    let url = server.next_object()["metrics"].take();
    let address = url.as_str().unwrap().strip_prefix("http://").unwrap().strip_suffix("/metrics").unwrap();
    assert!(address.starts_with("127.0.0.1:"), "{address}");

    let deadline = Instant::now() + Duration::from_secs(60);
    let has_entities = || -> io::Result<bool> {
        let mut socket = TcpStream::connect(address)?;
        socket.write_all(b"GET /metrics HTTP/1.1\r\n\r\n")?;
        let lines: Vec<_> = BufReader::new(socket).lines().collect::<io::Result<_>>()?;
        Ok(lines.iter().any(|line| line == r#"lanewire_entities{match="serve"} 7"#))
    };
    while !has_entities().unwrap() {
        assert!(Instant::now() < deadline, "the entities were never reported");
        std::thread::sleep(Duration::from_millis(20));
    }

    for (address, cause) in [(address, "cannot listen on"), ("nowhere", "neither a port nor")] {
        assert_says(&failure(&mut serve_command(&format!("--seconds 1 --metrics {address}")), 1), cause);
    }
}
