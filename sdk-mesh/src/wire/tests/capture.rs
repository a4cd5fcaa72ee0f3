//! A loopback relay that records what real peers send, and tshark's reading of that record.

use std::collections::BTreeMap;
use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use bytes::BufMut;

/// The relay records a datagram that ends with this, and does not forward it.
pub(super) const LOST: &[u8] = b"lose this";

/// Forwards between a host and whoever else sent last.
pub(super) struct Recorder {
    address: SocketAddr,
    host: SocketAddr,
    stopping: Arc<AtomicBool>,
    thread: Option<JoinHandle<Vec<Packet>>>,
}

pub(super) struct Packet {
    pub(super) from_host: bool,
    pub(super) bytes: Vec<u8>,
    /// The port of the end that is not the host.
    port: u16,
    fields: BTreeMap<&'static str, String>,
}

impl Recorder {
    pub(super) fn start(host: SocketAddr) -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.set_read_timeout(Some(Duration::from_millis(20))).unwrap();
        let (address, stopping) = (socket.local_addr().unwrap(), Arc::new(AtomicBool::new(false)));
        let stop = stopping.clone();
        let thread = thread::spawn(move || {
            let (mut packets, mut other, mut buffer) = (Vec::new(), None, [0; 2048]);
            while !stop.load(Ordering::Relaxed) {
                let Ok((len, from)) = socket.recv_from(&mut buffer) else { continue };
                let (from_host, bytes) = (from == host, buffer[..len].to_vec());
                other = if from_host { other } else { Some(from) };
                let other = other.expect("a host only answers");
                if !bytes.ends_with(LOST) {
                    _ = socket.send_to(&bytes, if from_host { other } else { host });
                }
                packets.push(Packet { from_host, bytes, port: other.port(), fields: BTreeMap::new() });
            }
            packets
        });
        Self { address, host, stopping, thread: Some(thread) }
    }

    pub(super) fn address(&self) -> String {
        self.address.to_string()
    }

    /// Stops, and returns the datagrams with what tshark makes of the `dpnet` fields that `names` lists.
    pub(super) fn dissect(mut self, names: &'static str) -> Vec<Packet> {
        self.stopping.store(true, Ordering::Relaxed);
        let mut packets = self.thread.take().unwrap().join().unwrap();
        let port = self.host.port();
        let fields: String = names.split_whitespace().map(|name| format!(" -e dpnet.{name}")).collect();
        let options =
            format!("-n -r - -d udp.port=={port},dpnet -T fields -e _ws.col.Protocol -e _ws.malformed");
        let table = tshark(&(options + &fields), &pcap(&packets, port));
        assert_eq!(table.lines().count(), packets.len());
        for (packet, line) in packets.iter_mut().zip(table.lines()) {
            let values = line.strip_prefix("DPNET\t\t");
            let values = values.unwrap_or_else(|| panic!("tshark reads {:02x?} as {line}", packet.bytes));
            packet.fields = names.split_whitespace().zip(values.split('\t').map(String::from)).collect();
        }
        packets
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.stopping.store(true, Ordering::Relaxed);
    }
}

impl Packet {
    /// Empty if the packet has no such field.
    pub(super) fn text(&self, name: &str) -> &str {
        &self.fields[name]
    }

    pub(super) fn number(&self, name: &str) -> Option<u64> {
        let text = Some(self.text(name)).filter(|text| !text.is_empty())?;
        Some(
            text.strip_prefix("0x")
                .map_or_else(|| text.parse(), |hex| u64::from_str_radix(hex, 16))
                .expect(text),
        )
    }
}

fn tshark(options: &str, capture: &[u8]) -> String {
    let mut command = Command::new("tshark");
    command.args(options.split(' ')).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().expect("tshark is missing; `cargo xtask test tshark` installs it");
    let mut input = child.stdin.take().unwrap();
    let output = thread::scope(|scope| {
        scope.spawn(move || input.write_all(capture));
        child.wait_with_output().unwrap()
    });
    assert!(output.status.success(), "tshark failed: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// A big-endian capture file of bare IPv4 packets, without times or checksums.
fn pcap(packets: &[Packet], host_port: u16) -> Vec<u8> {
    const MAGIC: u32 = 0xa1b2_c3d4;
    const VERSION: u32 = 0x0002_0004;
    const LINK_RAW: u32 = 101;
    const UDP: u8 = 17;
    let mut file: Vec<_> =
        [MAGIC, VERSION, 0, 0, 0xffff, LINK_RAW].into_iter().flat_map(u32::to_be_bytes).collect();
    for packet in packets {
        let udp_len = 8 + packet.bytes.len() as u16;
        let ip_len = 20 + udp_len;
        file.extend([0, 0, ip_len.into(), ip_len.into()].into_iter().flat_map(u32::to_be_bytes));
        file.put_slice(&[0x45, 0]);
        file.put_u16(ip_len);
        file.put_slice(&[0, 0, 0, 0, 64, UDP, 0, 0]);
        file.put_slice(&Ipv4Addr::LOCALHOST.octets().repeat(2));
        let (from, to) = if packet.from_host { (host_port, packet.port) } else { (packet.port, host_port) };
        file.extend([from, to, udp_len, 0].into_iter().flat_map(u16::to_be_bytes));
        file.put_slice(&packet.bytes);
    }
    file
}
