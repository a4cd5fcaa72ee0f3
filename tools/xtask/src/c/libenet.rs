//! Checks that a C program made of libenet and the wire specification can play with our server.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::compile::{SANITIZERS, WARNINGS, scratch};
use crate::process::{Run, command};
use crate::running::{Running, finish};
use crate::{provision, workspace};

pub(crate) fn check() -> Result<()> {
    let (libenet, client) = (provision::libenet::flags()?, scratch()?.join("libenet-client"));
    command("cc", &format!("-std=gnu99 {WARNINGS} {SANITIZERS} tests/enet/client.c {libenet} -o"))
        .arg(&client)
        .run()?;
    let server = command(workspace::program("echo-server")?, "");
    for url in ["enet://127.0.0.1:0", "enet://127.0.0.1:0?compress=range"] {
        let deadline = Instant::now() + Duration::from_secs(120);
        let output = scratch()?.join("echo-server.txt");
        let mut running = Running::start("the echo server".into(), &server, &[url], output)?;
        command(&client, &running.first_line(deadline)?).run()?;
        finish(&mut [running], deadline)?;
    }
    Ok(())
}
