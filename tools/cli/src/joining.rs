//! The flags that say how to join a server, which every command with a client shares.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use lanewire::{Client, IoThread, LinkError};

use crate::numbers;
use crate::tickets::Presented;

#[derive(clap::Args)]
pub(crate) struct Joining {
    /// The server's join URL
    url: String,
    /// What the server's admission step is shown, such as a name or a token
    #[arg(long, value_name = "TEXT")]
    join_data: Option<String>,
    /// Trust the certificates in this PEM file as roots, for a URL with no pin; may be repeated
    #[arg(long, value_name = "FILE")]
    root_certificate: Vec<PathBuf>,
    /// Allow ws://, gns://, enet:// and any certificate for a URL with no pin; anyone on the path can pose as the server
    #[arg(long)]
    allow_insecure: bool,
    /// Give up on a server that sends nothing for this many seconds
    #[arg(long, value_name = "S", default_value = "10", value_parser = numbers::seconds)]
    timeout: Duration,
    #[command(flatten)]
    tickets: Presented,
}

impl Joining {
    pub(crate) fn prepare(self, clients: usize) -> Result<Dialer> {
        let read = |path: &PathBuf| fs::read(path).with_context(|| format!("cannot read {}", path.display()));
        let roots = self.root_certificate.iter().map(read).collect::<Result<_>>()?;
        let tickets = self.tickets.read(clients)?.into_iter();
        Ok(Dialer { flags: self, roots, tickets, io: IoThread::new()? })
    }
}

/// Starts clients that have no schema. Each has its own socket, and all share one I/O thread.
pub(crate) struct Dialer {
    flags: Joining,
    roots: Vec<Vec<u8>>,
    tickets: std::vec::IntoIter<String>,
    io: IoThread,
}

impl Dialer {
    pub(crate) fn dial(&mut self) -> Result<Client, LinkError> {
        let Self { flags, roots, tickets, io } = self;
        let mut builder = Client::builder(None)
            .io_thread(io)
            .ticket(tickets.next().unwrap_or_default())
            .join_data(flags.join_data.as_deref().unwrap_or_default())
            .config(|config| config.timeout = flags.timeout);
        for pem in roots {
            builder = builder.root_certificates(pem.as_slice());
        }
        if flags.allow_insecure {
            builder = builder.allow_insecure();
        }
        builder.connect(&flags.url)
    }
}
