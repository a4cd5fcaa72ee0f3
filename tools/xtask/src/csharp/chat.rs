//! Has the C# chat example talk with `lanewire mesh`: first as its guest, and then, when it leaves, as its host.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::process::command;
use crate::provision::dotnet::Dotnet;
use crate::workspace;

const APPLICATION: &str = "61ef80da-691b-4247-9add-1c7bed2bc13e";
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) fn with_the_program(example: &Path) -> Result<()> {
    let program = workspace::program("lanewire")?;
    let lanewire =
        |args: &str| Chatter::start(&mut command(&program, &format!("mesh {args} --app {APPLICATION}")));

    let mut ada = lanewire("host --listen 127.0.0.1:0 --name Ada")?;
    let host = ada.loopback_address_in("is the host")?;
    let mut bo =
        Chatter::start(Dotnet::provide()?.command("").arg(example).args(["join", &host, APPLICATION, "Bö"]))?;
    let heir = bo.loopback_address_in("listening on")?;
    ada.hears("Bö is here")?;
    ada.says("grüß \x1b[2J\u{9b}\u{202e}dich")?;
    bo.hears("<Ada> grüß \u{fffd}[2J\u{fffd}\u{fffd}dich")?;
    bo.says("hallo 🎲")?;
    ada.hears("<Bö> hallo 🎲")?;
    ada.leaves()?;
    bo.hears("* Bö is now the host")?;

    let cy = lanewire(&format!("join {heir} --name C\x07y"))?;
    bo.hears("* C\u{fffd}y is here")?;
    bo.says("last words")?;
    bo.leaves()?;
    cy.hears("<Bö> last words")?;
    cy.leaves()
}

struct Chatter {
    child: Child,
    lines: Receiver<String>,
}

impl Chatter {
    fn start(program: &mut Command) -> Result<Self> {
        let mut child = program.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (output, (sender, lines)) = (child.stdout.take().context("no output")?, mpsc::channel());
        thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        Ok(Self { child, lines })
    }

    fn says(&mut self, line: &str) -> Result<()> {
        Ok(writeln!(self.child.stdin.as_ref().context("no input")?, "{line}")?)
    }

    /// The next line that has `words`.
    fn hears(&self, words: &str) -> Result<String> {
        let mut others = Vec::new();
        loop {
            let line = self
                .lines
                .recv_timeout(PATIENCE)
                .with_context(|| format!("no {words:?} after {others:?}"))?;
            if line.contains(words) {
                return Ok(line);
            }
            others.push(line);
        }
    }

    /// The port is at the end of the next line that has `words`.
    fn loopback_address_in(&self, words: &str) -> Result<String> {
        let line = self.hears(words)?;
        let port = line.rsplit(':').next().and_then(|port| port.parse::<u16>().ok());
        Ok(format!("127.0.0.1:{}", port.with_context(|| format!("{line:?} has no port"))?))
    }

    fn leaves(mut self) -> Result<()> {
        self.child.stdin = None;
        let ending = loop {
            if let Err(ending) = self.lines.recv_timeout(PATIENCE) {
                break ending;
            }
        };
        ensure!(ending == RecvTimeoutError::Disconnected, "a chat went on after its input ended");
        let status = self.child.wait()?;
        ensure!(status.success(), "a chat failed ({status})");
        Ok(())
    }
}

impl Drop for Chatter {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
