//! Prometheus metrics. A server adds to atomic counters, and a thread of the endpoint's own reads them.

mod exposition;
mod figures;
mod http;
mod recorder;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};

use figures::Figures;
pub(crate) use recorder::Recorder;

use crate::LinkError;
use crate::driver::lock;

/// The servers that report, by name. The lock is held only to add, remove or list them.
type Servers = Arc<Mutex<BTreeMap<String, Arc<Figures>>>>;

/// An HTTP endpoint that serves the figures of any number of servers to Prometheus, at `/metrics`.
///
/// Pass it to [`ServerBuilder::metrics`](crate::ServerBuilder::metrics). Clones are the same endpoint. It
/// stops when they and its servers have all been dropped.
#[derive(Clone, Debug)]
pub struct Metrics {
    servers: Servers,
    http: Arc<http::Service>,
}

impl Metrics {
    /// Listens at a port of loopback, such as `9464`, or at an address, such as `10.0.0.5:9464`. Port 0 picks
    /// a free port.
    ///
    /// Anyone who can reach the address can read the figures and the servers' names.
    pub fn listen(address: &str) -> Result<Self, LinkError> {
        let loopback = address.parse().map(|port: u16| SocketAddr::from((Ipv4Addr::LOCALHOST, port)));
        let address = loopback.or_else(|_| address.parse()).map_err(|_| {
            LinkError::Metrics(format!("{address:?} is neither a port nor an IP address and a port"))
        })?;
        let servers = Servers::default();
        let registry = exposition::registry(servers.clone());
        let http = http::Service::start(address, http::DEADLINE, move || exposition::page(&registry))?;
        Ok(Self { servers, http: Arc::new(http) })
    }

    /// The address really bound.
    pub fn address(&self) -> SocketAddr {
        self.http.address
    }

    fn add(&self, name: &str, figures: Arc<Figures>) -> Result<(), LinkError> {
        let mut servers = lock(&self.servers);
        let Entry::Vacant(entry) = servers.entry(name.to_owned()) else {
            return Err(LinkError::Metrics(format!("another server already reports as {name:?}")));
        };
        entry.insert(figures);
        Ok(())
    }

    fn remove(&self, name: &str) {
        lock(&self.servers).remove(name);
    }
}
