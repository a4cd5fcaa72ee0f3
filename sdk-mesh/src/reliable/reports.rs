//! What an endpoint has yet to tell its caller.

use std::collections::VecDeque;

use super::{Event, Outgoing};

#[derive(Default)]
pub(super) struct Reports {
    pub(super) events: VecDeque<Event>,
    /// How many of the application's reliable messages were dropped unacknowledged.
    pub(super) undelivered: u64,
}

impl Reports {
    pub(super) fn push(&mut self, event: Event) {
        self.events.push_back(event);
    }

    pub(super) fn delivered(&mut self, message: &Outgoing) {
        self.events.extend(message.receipt.map(|receipt| Event::Settled { receipt, delivered: true }));
    }

    pub(super) fn dropped(&mut self, message: &Outgoing) {
        self.undelivered += u64::from(message.reliable && !message.core);
        self.events.extend(message.receipt.map(|receipt| Event::Settled { receipt, delivered: false }));
    }
}
