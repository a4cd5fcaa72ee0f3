//! A program of the match while it runs. It prints to a file, so it never waits for the runner to read.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::process::root;

const POLL: Duration = Duration::from_millis(25);

pub(crate) struct Running {
    name: String,
    child: Child,
    output: PathBuf,
}

impl Running {
    /// Starts a copy of `model`, with `args` after its own.
    pub(crate) fn start(name: String, model: &Command, args: &[&str], output: PathBuf) -> Result<Self> {
        let mut command = Command::new(model.get_program());
        command.current_dir(model.get_current_dir().unwrap_or(&root())).args(model.get_args()).args(args);
        command.envs(model.get_envs().filter_map(|(variable, value)| Some((variable, value?))));
        command.stdin(Stdio::null()).stdout(File::create(&output)?);
        let child = command.spawn().with_context(|| format!("cannot start {name}: {command:?}"))?;
        Ok(Self { name, child, output })
    }

    pub(crate) fn output(&self) -> Result<String> {
        fs::read_to_string(&self.output).with_context(|| format!("cannot read what {} printed", self.name))
    }

    pub(crate) fn first_line(&mut self, deadline: Instant) -> Result<String> {
        loop {
            if let Some((line, _)) = String::from_utf8_lossy(&fs::read(&self.output)?).split_once('\n') {
                return Ok(line.trim().to_owned());
            }
            ensure!(!self.has_finished()? && Instant::now() < deadline, "{} printed no line", self.name);
            sleep(POLL);
        }
    }

    fn has_finished(&mut self) -> Result<bool> {
        let Some(status) = self.child.try_wait()? else { return Ok(false) };
        ensure!(status.success(), "{} failed ({status})", self.name);
        Ok(true)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// Waits for all to succeed. The first failure ends the wait, since the others would wait for that program.
pub(crate) fn finish(all: &mut [Running], deadline: Instant) -> Result<()> {
    loop {
        let mut running = Vec::new();
        for program in &mut *all {
            if !program.has_finished()? {
                running.push(&*program.name);
            }
        }
        if running.is_empty() {
            return Ok(());
        }
        ensure!(Instant::now() < deadline, "still running at the deadline: {}", running.join(", "));
        sleep(POLL);
    }
}
