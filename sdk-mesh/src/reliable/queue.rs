//! Messages that wait to be sent, and how they are cut and packed into frames.

use std::collections::VecDeque;
use std::time::Duration;

use super::Outgoing;
use super::handshake::Terms;
use super::reports::Reports;
use crate::wire::coalesce::{self, MAX_PARTS, Part};
use crate::wire::frame::command::{END_MSG, NEW_MSG, RELIABLE, SEQUENTIAL, USER_1};
use crate::wire::frame::control::{COALESCE, END_STREAM, KEEPALIVE};

/// With the header, both masks and a signature this fits the 1,232 bytes that every IPv6 path carries.
pub(super) const MAX_PAYLOAD: usize = 1200;

/// What a message adds to the backlog beyond its bytes, so that empty ones count too.
pub(super) const OVERHEAD: usize = 64;

/// An unreliable message that has waited this long is of no more use to a game.
const STALE_AFTER: Duration = Duration::from_secs(1);

/// What one sequence number carries.
pub(super) enum Cargo {
    KeepAlive,
    EndStream,
    /// Whole messages, coalesced if there are several.
    Messages(Vec<Outgoing>),
    /// [`MAX_PAYLOAD`] bytes of a large message, or its rest. It is sent reliably even if the message is not,
    /// because one lost frame would waste all the others.
    Fragment {
        message: Outgoing,
        offset: usize,
    },
}

impl Cargo {
    /// Its bits of a frame's command and control bytes.
    pub(super) fn bits(&self, terms: &Terms) -> (u8, u8) {
        const WHOLE: u8 = NEW_MSG | END_MSG;
        match self {
            Self::KeepAlive => (WHOLE | RELIABLE | SEQUENTIAL, bit(terms.version.has_1_5(), KEEPALIVE)),
            Self::EndStream => (WHOLE | RELIABLE | SEQUENTIAL, END_STREAM),
            Self::Messages(messages) => {
                let any = messages.iter().fold(WHOLE, |any, message| any | flags(message));
                if messages.len() == 1 { (any, 0) } else { (any & !USER_1, COALESCE) }
            }
            Self::Fragment { message, offset } => {
                let ends = bit(*offset == 0, NEW_MSG) | bit(is_last(message, *offset), END_MSG);
                (flags(message) | RELIABLE | ends, 0)
            }
        }
    }

    pub(super) fn write(&self, terms: &Terms, out: &mut Vec<u8>) {
        match self {
            Self::KeepAlive if terms.version.has_1_5() => out.extend(terms.session.to_le_bytes()),
            Self::KeepAlive | Self::EndStream => {}
            Self::Messages(messages) if messages.len() == 1 => out.extend_from_slice(&messages[0].bytes),
            Self::Messages(messages) => {
                let parts =
                    messages.iter().map(|message| Part { flags: flags(message), bytes: &message.bytes });
                coalesce::encode(&parts.collect::<Vec<_>>(), out);
            }
            Self::Fragment { message, offset } => {
                let rest = &message.bytes[*offset..];
                out.extend_from_slice(&rest[..rest.len().min(MAX_PAYLOAD)]);
            }
        }
    }

    pub(super) fn is_reliable(&self) -> bool {
        match self {
            Self::Messages(messages) => messages.iter().any(|message| message.reliable),
            _ => true,
        }
    }

    /// The messages that end in it.
    pub(super) fn completes(&self) -> &[Outgoing] {
        match self {
            Self::Messages(messages) => messages,
            Self::Fragment { message, offset } if is_last(message, *offset) => std::slice::from_ref(message),
            _ => &[],
        }
    }
}

fn bit(set: bool, bit: u8) -> u8 {
    if set { bit } else { 0 }
}

fn flags(message: &Outgoing) -> u8 {
    bit(message.reliable, RELIABLE) | bit(message.sequential, SEQUENTIAL) | bit(message.core, USER_1)
}

fn is_last(message: &Outgoing, offset: usize) -> bool {
    message.bytes.len() - offset <= MAX_PAYLOAD
}

/// The messages that have no sequence number yet, and the account of all that are not settled.
#[derive(Default)]
pub(super) struct Queue {
    waiting: VecDeque<(Duration, Outgoing)>,
    /// How much of the first message has gone out in fragments.
    offset: usize,
    backlog: usize,
}

impl Queue {
    pub(super) fn push(&mut self, now: Duration, message: Outgoing) {
        self.backlog += cost(&message);
        self.waiting.push_back((now, message));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Whether the next frame must be a fragment.
    pub(super) fn is_within_message(&self) -> bool {
        self.offset > 0
    }

    pub(super) fn backlog(&self) -> usize {
        self.backlog
    }

    /// Takes what fits in one frame.
    pub(super) fn take(&mut self, now: Duration, terms: &Terms) -> Option<Cargo> {
        let first = self.first_fresh(now)?;
        if first.bytes.len() > MAX_PAYLOAD {
            let (message, offset) = (first.clone(), self.offset);
            self.offset += MAX_PAYLOAD;
            if is_last(&message, offset) {
                self.offset = 0;
                self.waiting.pop_front();
            }
            return Some(Cargo::Fragment { message, offset });
        }
        let most = if terms.version.has_1_5() { MAX_PARTS } else { 1 };
        let (mut messages, mut padded) = (Vec::new(), 0);
        while messages.len() < most
            && let Some(size) = self.first_fresh(now).map(|next| next.bytes.len())
        {
            let headers = (2 * messages.len() + 2).next_multiple_of(4);
            if !messages.is_empty() && headers + padded + size > MAX_PAYLOAD {
                break;
            }
            padded += size.next_multiple_of(4);
            messages.extend(self.waiting.pop_front().map(|(_, message)| message));
        }
        Some(Cargo::Messages(messages))
    }

    /// Drops stale messages from the front. One with a receipt stays, so that transmitting causes no event.
    fn first_fresh(&mut self, now: Duration) -> Option<&Outgoing> {
        while let Some((since, message)) = self.waiting.front()
            && !(message.reliable || message.receipt.is_some() || self.offset > 0)
            && *since + STALE_AFTER < now
        {
            self.backlog -= cost(message);
            self.waiting.pop_front();
        }
        self.waiting.front().map(|(_, message)| message)
    }

    /// A message that was taken needs no more sending.
    pub(super) fn release(&mut self, message: &Outgoing) {
        self.backlog -= cost(message);
    }

    /// Drops everything, and closes the account of what was taken too.
    pub(super) fn abandon(&mut self, reports: &mut Reports) {
        for (_, message) in std::mem::take(self).waiting {
            reports.dropped(&message);
        }
    }
}

fn cost(message: &Outgoing) -> usize {
    message.bytes.len() + OVERHEAD
}
