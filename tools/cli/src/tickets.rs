//! The flags by which a server requires join tickets and a client presents one.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use lanewire::{ServerBuilder, Tickets};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("ticket_keys").multiple(true).requires("ticket_audience")))]
pub(crate) struct Required {
    /// Admit only clients with a join ticket for this name
    #[arg(long, value_name = "NAME", requires = "ticket_keys")]
    ticket_audience: Option<String>,
    /// Accept tickets that the Ed25519 public key in this PEM file proves; may be repeated
    #[arg(long, value_name = "FILE", group = "ticket_keys")]
    ticket_key: Vec<PathBuf>,
    /// Accept tickets signed with the HS256 secret in this file; may be repeated
    #[arg(long, value_name = "FILE", group = "ticket_keys")]
    ticket_secret: Vec<PathBuf>,
}

impl Required {
    pub(crate) fn apply(&self, server: ServerBuilder) -> Result<ServerBuilder> {
        let Some(audience) = &self.ticket_audience else { return Ok(server) };
        let mut tickets = Tickets::new(audience);
        for path in &self.ticket_key {
            tickets = tickets.public_key(read(path, "--ticket-key")?);
        }
        for path in &self.ticket_secret {
            tickets = tickets.secret(read(path, "--ticket-secret")?);
        }
        Ok(server.tickets(tickets))
    }
}

#[derive(clap::Args)]
pub(crate) struct Presented {
    /// Present this join ticket; other users of this machine can read a command line
    #[arg(long, value_name = "JWT", conflicts_with = "ticket_file")]
    ticket: Option<String>,
    /// Present the join tickets in this file, a line for each client
    #[arg(long, value_name = "FILE")]
    ticket_file: Option<PathBuf>,
}

impl Presented {
    /// None, or at least one for each client.
    pub(crate) fn read(&self, clients: usize) -> Result<Vec<String>> {
        let text = match (&self.ticket, &self.ticket_file) {
            (Some(ticket), _) => ticket.clone(),
            (None, Some(path)) => String::from_utf8_lossy(&read(path, "--ticket-file")?).into_owned(),
            (None, None) => return Ok(Vec::new()),
        };
        let tickets: Vec<_> = text.split_whitespace().map(str::to_owned).collect();
        let count = tickets.len();
        ensure!(count >= clients, "each client needs its own ticket (clients: {clients}, tickets: {count})");
        Ok(tickets)
    }
}

/// A file's bytes without one line ending at the end.
///
/// An error names the flag and not the path, which may be a secret that was given in its file's place.
pub(crate) fn read(path: &Path, flag: &str) -> Result<Vec<u8>> {
    let bytes = fs::read(path).with_context(|| format!("cannot read the file of {flag}"))?;
    Ok(bytes.strip_suffix(b"\r\n").or(bytes.strip_suffix(b"\n")).unwrap_or(&bytes).to_vec())
}
