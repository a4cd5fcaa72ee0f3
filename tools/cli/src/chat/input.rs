//! Turns the lines of standard input into messages, no faster than the session takes them.

use std::io::{self, BufRead, Read};
use std::sync::mpsc::{self, Receiver, SyncSender, TryRecvError};
use std::thread;

use lanewire_mesh::{Error, Peer, SendFlags, Target};

use super::BATCH;
use crate::output::complain;

/// The largest message of a session, in bytes.
const LONGEST_LINE: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    /// Lines went out, and more may be ready.
    Sending,
    /// There is no line yet, or no room for it.
    Waiting,
    /// The input has ended, and the peer has every line.
    Ended,
}

pub(super) struct Input {
    lines: Receiver<String>,
    /// A line that the peer could not take yet.
    held: Option<String>,
}

impl Input {
    /// The thread is never joined, since nothing portable interrupts a read of standard input.
    pub(super) fn start() -> io::Result<Self> {
        let (sender, lines) = mpsc::sync_channel(BATCH);
        thread::Builder::new().name("input".into()).spawn(move || {
            if let Err(error) = read_lines(io::stdin().lock(), &sender) {
                complain(format_args!("warning: cannot read standard input: {error}"));
            }
        })?;
        Ok(Self { lines, held: None })
    }

    pub(super) fn send_to(&mut self, peer: &Peer) -> Progress {
        let mut progress = Progress::Waiting;
        for _ in 0..BATCH {
            let line = match self.held.take().map_or_else(|| self.lines.try_recv(), Ok) {
                Ok(line) => line,
                Err(TryRecvError::Empty) => break,
                Err(TryRecvError::Disconnected) => return Progress::Ended,
            };
            match peer.send(Target::All, line.as_bytes(), SendFlags::GUARANTEED | SendFlags::NO_LOOPBACK) {
                Ok(_) => progress = Progress::Sending,
                // Room will come, or the event that says why the session ended.
                Err(Error::QueueFull { .. } | Error::TooMany { .. } | Error::NotConnected) => {
                    self.held = Some(line);
                    return Progress::Waiting;
                }
                Err(error) => complain(format_args!("warning: a line was not sent: {error}")),
            }
        }
        progress
    }
}

fn read_lines(mut input: impl BufRead, lines: &SyncSender<String>) -> io::Result<()> {
    let most = (LONGEST_LINE + "\r\n".len()) as u64;
    let mut bytes = Vec::new();
    while input.by_ref().take(most).read_until(b'\n', &mut bytes)? > 0 {
        let line = bytes.strip_suffix(b"\n").unwrap_or(&bytes);
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        if line.len() > LONGEST_LINE {
            complain(format_args!("warning: a line was not sent: it has more than {LONGEST_LINE} bytes"));
            if !bytes.ends_with(b"\n") {
                input.skip_until(b'\n')?;
            }
        } else if !line.is_empty() && lines.send(String::from_utf8_lossy(line).into_owned()).is_err() {
            break;
        }
        bytes.clear();
    }
    Ok(())
}
