//! The arena's process, and players of it.

use std::io::{BufRead, BufReader, read_to_string};
use std::process::{Child, ChildStdout, Command, Stdio};

use arena::protocol;
use lanewire::{Client, ClientBuilder, ClientEvent, Disconnect};

use crate::eventually;

/// Never in a pod's environment, even if the tests are.
pub(crate) fn arena(flags: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_arena"));
    command.args(flags.split_whitespace()).env_remove("AGONES_SDK_HTTP_PORT");
    command
}

/// What a command that must fail says.
pub(crate) fn complaint(command: &mut Command) -> String {
    let output = command.args(["--seconds", "1"]).output().unwrap();
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

pub(crate) struct Running {
    process: Child,
    printed: BufReader<ChildStdout>,
    pub(crate) url: String,
}

impl Running {
    pub(crate) fn start(command: &mut Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut printed = BufReader::new(process.stdout.take().unwrap());
        let line = (&mut printed).lines().next().unwrap().unwrap();
        Self { process, printed, url: line.replace("join at ", "") }
    }

    pub(crate) fn join(&self, client: ClientBuilder) -> Client {
        let mut client = client.connect(&self.url).unwrap();
        eventually(|| {
            let has_map =
                std::iter::from_fn(|| client.poll()).any(|it| matches!(it, ClientEvent::MapChanged { .. }));
            assert_eq!(client.disconnect_reason(), None);
            has_map.then_some(())
        });
        client
    }

    #[cfg(unix)]
    pub(crate) fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.process.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub(crate) fn is_running(&mut self) -> bool {
        self.process.try_wait().unwrap().is_none()
    }

    /// Waits for it to succeed, and returns the rest of what it printed.
    pub(crate) fn finish(mut self) -> String {
        assert_eq!(eventually(|| self.process.try_wait().unwrap()).code(), Some(0));
        read_to_string(&mut self.printed).unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

pub(crate) fn player(name: &str) -> ClientBuilder {
    Client::builder(protocol::schema()).join_data(name)
}

pub(crate) fn farewell(client: &mut Client) -> Disconnect {
    eventually(|| {
        while client.poll().is_some() {}
        client.disconnect_reason().cloned()
    })
}
