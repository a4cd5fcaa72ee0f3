//! A server in a process of its own, under abuse or over a long time, with its memory watched from outside.
//!
//! `abuse SECONDS` and `soak SECONDS CLIENTS` measure. They start this program again as `server RATE`.

mod abuse;
mod abusers;
mod game;
mod host;
mod player;
mod server;
mod soak;

use std::time::Duration;

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["server", rate] => server::run(rate.parse()?),
        ["abuse", seconds] => abuse::run(Duration::from_secs(seconds.parse()?)),
        ["soak", seconds, clients] => soak::run(Duration::from_secs(seconds.parse()?), clients.parse()?),
        _ => bail!("expected `abuse SECONDS` or `soak SECONDS CLIENTS`"),
    }
}
