//! Writes a command's reports to standard output, for people or for scripts, and its complaints to
//! standard error.

use std::fmt::{self, Display};
use std::io::{self, Write};

use anyhow::{Context, Result};
use serde::Serialize;

#[derive(Clone, Copy)]
pub(crate) enum Output {
    Text,
    Json,
}

impl Output {
    /// Prints a report at once, since a script may be waiting for it.
    pub(crate) fn report(self, report: &(impl Display + Serialize)) -> Result<()> {
        let text = match self {
            Self::Text => report.to_string(),
            Self::Json => serde_json::to_string(report)?,
        };
        let mut stdout = io::stdout().lock();
        match writeln!(stdout, "{}", printable(&text)).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(ReaderGone.into()),
            result => result.context("cannot write to standard output"),
        }
    }
}

/// Prints a line on standard error. If that is closed, the exit code is all that is left to speak with.
pub(crate) fn complain(line: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable(&line.to_string()));
}

/// Escapes, in JSON's way, what could steer a terminal or reorder a line. JSON itself lets DEL, the C1
/// controls and the direction marks through. Line feeds stay: those in a server's text are already escaped.
pub(crate) fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (c.is_control() && c != '\n') {
            safe.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            safe.push(c);
        }
    }
    safe
}

/// Escapes the line feeds that [`printable`] lets through, so that another's text cannot forge a line.
pub(crate) fn one_line(text: &str) -> String {
    text.replace('\n', "\\u000a")
}

/// Ends a command whose reader, such as `head`, has all that it wants. It is not a failure.
#[derive(Debug)]
pub(crate) struct ReaderGone;

impl Display for ReaderGone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("standard output is closed")
    }
}

impl std::error::Error for ReaderGone {}
