//! `lanewire ticket`: makes the keys of join tickets, and signs tickets as a backend would.

use std::fmt;
use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow, bail};
use clap::builder::NonEmptyStringValueParser;
use lanewire::internal::TicketSigner;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::output::Output;
use crate::{numbers, tickets};

/// The claims that `sign` sets itself.
const OWN_CLAIMS: [&str; 5] = ["sub", "aud", "iat", "exp", "jti"];

/// Make join tickets and their keys
#[derive(clap::Subcommand)]
pub(crate) enum Ticket {
    Keygen(Keygen),
    Sign(Sign),
}

impl Ticket {
    pub(super) fn run(self, output: Output) -> Result<()> {
        match self {
            Self::Keygen(command) => command.run(output),
            Self::Sign(command) => command.run(output),
        }
    }
}

/// Make an Ed25519 key pair, or an HS256 secret
#[derive(clap::Args)]
pub(crate) struct Keygen {
    /// Where to put the private key or the secret; the public key goes to FILE.pub
    file: PathBuf,
    /// Make an HS256 secret, which the backend and the servers share
    #[arg(long)]
    hs256: bool,
}

impl Keygen {
    fn run(self, output: Output) -> Result<()> {
        if self.hs256 {
            create(&self.file, &TicketSigner::random_text()?, 0o600)?;
            return output.report(&Keys::Secret { secret: self.file.display().to_string() });
        }
        let (private, public) = TicketSigner::new_key_pair()?;
        let public_file = self.file.with_added_extension("pub");
        create(&self.file, &private, 0o600)?;
        create(&public_file, &public, 0o644).inspect_err(|_| _ = fs::remove_file(&self.file))?;
        let [private_key, public_key] = [&self.file, &public_file].map(|path| path.display().to_string());
        output.report(&Keys::Pair { private_key, public_key })
    }
}

/// Writes a new file whole or not at all. Without Unix's modes, it has its folder's permissions.
fn create(path: &Path, text: &str, #[cfg_attr(not(unix), expect(unused))] mode: u32) -> Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
    let written = match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            bail!("{} exists, and a key is never overwritten; choose another name", path.display())
        }
        Err(error) => Err(error),
        Ok(mut file) => {
            let written = file.write_all(text.as_bytes()).and_then(|()| file.sync_all());
            written.inspect_err(|_| _ = fs::remove_file(path))
        }
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}

#[derive(Serialize)]
#[serde(untagged)]
enum Keys {
    Pair { private_key: String, public_key: String },
    Secret { secret: String },
}

impl fmt::Display for Keys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pair { private_key, public_key } => {
                write!(
                    f,
                    "private key, for the backend: {private_key}\npublic key, for servers: {public_key}"
                )
            }
            Self::Secret { secret } => write!(f, "secret, for the backend and servers: {secret}"),
        }
    }
}

/// Print a join ticket
#[derive(clap::Args)]
#[command(allow_negative_numbers = true, group(clap::ArgGroup::new("signer").required(true)))]
pub(crate) struct Sign {
    /// Sign with the Ed25519 private key in this PEM file
    #[arg(long, value_name = "FILE", group = "signer")]
    key: Option<PathBuf>,
    /// Sign with the HS256 secret in this file
    #[arg(long, value_name = "FILE", group = "signer")]
    secret: Option<PathBuf>,
    /// Who the ticket is for: its `sub`
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    player: String,
    /// The name of the server that it opens: its `aud`
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    audience: String,
    /// How long it lasts; servers refuse more than an hour unless told otherwise
    #[arg(long, value_name = "S", default_value = "300", value_parser = numbers::seconds)]
    seconds: Duration,
    /// More claims for the game to read, as a JSON object
    #[arg(long, value_name = "JSON", default_value = "{}", value_parser = claims)]
    claims: Map<String, Value>,
    /// How many different tickets to print, such as for a swarm
    #[arg(long, value_name = "N", default_value = "1", value_parser = numbers::count::<1, 60_000>)]
    count: usize,
}

fn claims(text: &str) -> Result<Map<String, Value>, String> {
    let claims: Map<_, _> =
        serde_json::from_str(text).map_err(|error| format!("expected a JSON object: {error}"))?;
    match OWN_CLAIMS.iter().find(|name| claims.contains_key(**name)) {
        Some(name) => Err(format!("the command sets `{name}` itself")),
        None => Ok(claims),
    }
}

impl Sign {
    fn run(self, output: Output) -> Result<()> {
        let signer = match (&self.key, &self.secret) {
            (Some(path), _) => TicketSigner::private_key(&tickets::read(path, "--key")?),
            (None, Some(path)) => TicketSigner::secret(&tickets::read(path, "--secret")?),
            (None, None) => unreachable!("the command line requires one"),
        };
        let signer = signer.map_err(|fault| anyhow!("cannot sign with that file: {fault}"))?;
        let now = SystemTime::UNIX_EPOCH.elapsed().context("the system's clock is before 1970")?.as_secs();
        let expires = now + self.seconds.as_secs_f64().ceil() as u64;
        let mut claims = Value::Object(self.claims);
        for _ in 0..self.count {
            let id = TicketSigner::random_text()?;
            let values =
                [json!(self.player), json!(self.audience), json!(now), json!(expires), json!(id[..32])];
            OWN_CLAIMS.into_iter().zip(values).for_each(|(name, value)| claims[name] = value);
            output.report(&Signed { ticket: signer.sign(&claims)?, expires })?;
        }
        Ok(())
    }
}

#[derive(Serialize)]
struct Signed {
    ticket: String,
    expires: u64,
}

impl fmt::Display for Signed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.ticket)
    }
}
