//! How a connection ends: the close handshake, aborts, and the last word in QUIC or WebTransport.

use std::time::{Duration, Instant};

use bytes::Bytes;
use lanewire_core::link::framing::{Ending, FramingError, StreamKind};
use lanewire_core::link::{CloseCode, Disconnect, Origin, Reason};

use super::{Change, Connection, State};
use crate::driver::Exchange;
use crate::quic::failure::Loss;
use crate::webtransport::{End, NO_ERROR};

/// How long a confirmation is resent, beyond a few round trips.
const CONFIRM_LINGER: Duration = Duration::from_secs(2);

/// How long WebTransport's close capsule is given to arrive, beyond a few round trips.
const CAPSULE_LINGER: Duration = Duration::from_secs(1);

/// How long a page is left to hang up by itself once it has the confirmation. Chromium 156 can crash a page whose
/// session is closed just as a new stream reaches it.
const PAGE_PAUSE: Duration = Duration::from_millis(100);

impl Connection {
    /// Takes the steps of the close handshake that the other side's streams call for.
    pub(super) fn follow_close(&mut self, now: Instant, exchange: &Exchange) {
        if let Some(reason) = self.receiver.tracker.closed()
            && !self.confirming
            && matches!(self.state, State::Open(_) | State::Closing { .. })
        {
            // When both sides close at once, each still waits for its own confirmation.
            if let State::Open(id) = self.state {
                exchange.close(id, Disconnect::clean(Origin::Remote, reason.clone()));
                self.enter(State::Confirming { deadline: self.after(now, CONFIRM_LINGER) });
            }
            self.confirming = true;
            self.sender.push_stream(StreamKind::Confirm, &[]);
        }
        if let State::Closing { id, reason, .. } = &self.state
            && self.receiver.tracker.confirmed()
        {
            exchange.close(*id, Disconnect::clean(Origin::Local, reason.clone()));
            self.hang_up(now, if self.confirming { Ending::Confirmed } else { Ending::Done }, "");
        }
    }

    /// The other side has acknowledged the confirmation of its close.
    pub(super) fn confirmation_arrived(&mut self, now: Instant) {
        match self.web {
            Some(_) => self.enter(State::Confirming { deadline: now + PAGE_PAUSE }),
            None => self.hang_up(now, Ending::Confirmed, ""),
        }
    }

    pub(super) fn session_ended(&mut self, now: Instant, exchange: &Exchange, end: End) {
        match end {
            _ if self.is_over() => {}
            // Chromium answers a capsule at once, but tells the page in a later task. If it reads QUIC's close
            // between the two, the page gets a lost connection in place of the code.
            End::Finished if matches!(self.state, State::HangingUp { is_news: true, .. }) => {}
            End::Finished => self.session_ended(now, exchange, End::Closed(Ending::Done, String::new())),
            End::Closed(ending, text) => {
                self.report_loss(exchange, Loss::HungUp(ending, text));
                self.close_quic(now, NO_ERROR, "");
            }
            End::Refusing(reason) => {
                self.report_loss(exchange, Loss::Failed(reason));
                self.enter(State::HangingUp { deadline: self.after(now, CAPSULE_LINGER), is_news: true });
            }
            End::Refused(reason) => self.abort(now, exchange, reason),
            End::Broken(fault) => {
                let text = fault.to_string();
                self.report_loss(exchange, Loss::Failed(Reason::new(CloseCode::PROTOCOL, &text)));
                self.close_quic(now, fault.code(), &text);
            }
        }
    }

    pub(super) fn expire(&mut self, now: Instant, exchange: &Exchange) {
        let reason = match &self.state {
            State::Closing { reason, .. } => reason.clone(),
            State::Confirming { .. } => return self.hang_up(now, Ending::Confirmed, ""),
            State::HangingUp { .. } | State::Over => return self.close_quic(now, NO_ERROR, ""),
            State::Open(_) => Reason::new(CloseCode::PROTOCOL, FramingError::StreamCancelled.to_string()),
            State::Handshaking { .. } => {
                Reason::new(CloseCode::TIMEOUT, "the handshake did not finish in time")
            }
        };
        self.abort(now, exchange, reason);
    }

    pub(super) fn violated(&mut self, now: Instant, exchange: &Exchange, error: FramingError) {
        // A browser cancels every stream as it closes a session, and that may overtake the capsule.
        if self.web.is_some() && error == FramingError::StreamCancelled {
            self.cancel_deadline = self.cancel_deadline.or(Some(self.after(now, CAPSULE_LINGER)));
        } else {
            self.abort(now, exchange, Reason::new(CloseCode::PROTOCOL, error.to_string()));
        }
    }

    /// Ends the connection at once. The other side may not hear why.
    pub(super) fn abort(&mut self, now: Instant, exchange: &Exchange, reason: Reason) {
        self.report_loss(exchange, Loss::Failed(reason.clone()));
        self.hang_up(now, Ending::Aborted(reason.code()), reason.text());
    }

    /// Tells whoever has not been told of the end. A side that was closing keeps its own reason.
    pub(super) fn report_loss(&mut self, exchange: &Exchange, loss: Loss) {
        match (&self.state, loss) {
            (State::Handshaking { .. }, loss) => self.change = Some(Change::Failed(loss.into_disconnect())),
            (State::Open(id), loss) => exchange.close(*id, loss.into_disconnect()),
            (State::Closing { id, reason, .. }, Loss::HungUp(Ending::Confirmed, _)) => {
                exchange.close(*id, Disconnect::clean(Origin::Local, reason.clone()))
            }
            (State::Closing { id, reason, .. }, _) => {
                exchange.close(*id, Disconnect::abrupt(Origin::Local, reason.clone()))
            }
            (State::Confirming { .. } | State::HangingUp { .. } | State::Over, _) => {}
        }
    }

    /// Says the last word: in a capsule where there is a session, and otherwise in QUIC's own close.
    pub(super) fn hang_up(&mut self, now: Instant, ending: Ending, text: &str) {
        if matches!(self.state, State::HangingUp { .. } | State::Over) {
            return;
        }
        match self.web.as_mut().map(|web| web.close(&mut self.quic, ending, text)) {
            Some(true) => self.enter(State::HangingUp {
                deadline: self.after(now, CAPSULE_LINGER),
                is_news: ending != Ending::Done,
            }),
            Some(false) => self.close_quic(now, NO_ERROR, text),
            None => self.close_quic(now, ending.number(), text),
        }
    }

    fn close_quic(&mut self, now: Instant, code: u32, text: &str) {
        self.quic.close(now, code.into(), Bytes::copy_from_slice(text.as_bytes()));
        self.enter(State::Over);
    }

    /// Moves to a state in which the game's unsent data is of no more use.
    pub(super) fn enter(&mut self, state: State) {
        self.state = state;
        self.sender.clear();
    }

    fn after(&self, now: Instant, linger: Duration) -> Instant {
        now + linger + 4 * self.quic.rtt()
    }
}
