//! The parts of a GameServer that matter here, and the join URL that leads to it from outside the cluster.

use std::collections::BTreeMap;
use std::net::IpAddr;

use lanewire_core::link::{JoinUrl, Scheme};
use serde::{Deserialize, Deserializer};

use super::AgonesError;

#[derive(Debug, Deserialize)]
pub(super) struct GameServer {
    pub(super) object_meta: Metadata,
    pub(super) status: Status,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Metadata {
    pub(super) name: String,
    pub(super) labels: BTreeMap<String, String>,
    pub(super) annotations: BTreeMap<String, String>,
    #[serde(deserialize_with = "quoted_number")]
    deletion_timestamp: u64,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Status {
    pub(super) state: String,
    address: String,
    ports: Vec<Port>,
    pub(super) counters: BTreeMap<String, Counter>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Port {
    name: String,
    port: u16,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Counter {
    #[serde(deserialize_with = "quoted_number")]
    pub(super) count: u64,
    #[serde(deserialize_with = "quoted_number")]
    pub(super) capacity: u64,
}

/// Protobuf's JSON has 64-bit numbers as strings.
fn quoted_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
}

impl GameServer {
    /// What tells this allocation from the one before, while it is allocated.
    pub(super) fn allocation(&self) -> Option<&str> {
        let stamp = self.object_meta.annotations.get("agones.dev/last-allocated");
        (self.status.state == "Allocated").then(|| stamp.map_or("", String::as_str))
    }

    /// Whether its state will never change again at the game's request.
    pub(super) fn is_ending(&self) -> bool {
        self.object_meta.deletion_timestamp != 0 || matches!(&*self.status.state, "Shutdown" | "Unhealthy")
    }

    /// `url` with the node's address and port, or `None` until the pod is on a node.
    pub(super) fn public_url(
        &self,
        url: &str,
        port_name: Option<&str>,
    ) -> Result<Option<String>, AgonesError> {
        if self.status.address.is_empty() {
            return Ok(None);
        }
        let url: JoinUrl = url.parse().map_err(unpublishable)?;
        let fallback = url.fallback().map(|url| self.outside(url.clone(), port_name)).transpose()?;
        Ok(Some(self.outside(url, port_name)?.with_fallback(fallback).to_string()))
    }

    fn outside(&self, url: JoinUrl, port_name: Option<&str>) -> Result<JoinUrl, AgonesError> {
        let port = self.port(port_name, url.scheme())?;
        // A name was the game's own choice, and a CA's certificate is valid for no other.
        let is_named = url.host().parse::<IpAddr>().is_err() && url.host() != "localhost";
        let url = if is_named { url } else { url.with_host(&self.status.address).map_err(unpublishable)? };
        Ok(url.with_port(port))
    }

    fn port(&self, name: Option<&str>, scheme: Scheme) -> Result<u16, AgonesError> {
        let ports = &self.status.ports;
        // Agones splits a `TCPUDP` port in two, and adds these to its name.
        let suffix = if matches!(scheme, Scheme::Ws | Scheme::Wss) { "-tcp" } else { "-udp" };
        let is_it = |port: &&Port| {
            name.is_none_or(|name| port.name == name || port.name.strip_suffix(suffix) == Some(name))
        };
        ports.iter().find(is_it).map(|port| port.port).ok_or_else(|| {
            let names: Vec<_> = ports.iter().map(|port| &port.name).collect();
            unpublishable(match name {
                Some(name) => format!("the GameServer has no port named {name:?}, only {names:?}"),
                None => "the GameServer has no port; declare one in its `spec.ports`".into(),
            })
        })
    }
}

fn unpublishable(cause: impl std::fmt::Display) -> AgonesError {
    AgonesError::GameServer(format!("cannot publish the join URL: {cause}"))
}
