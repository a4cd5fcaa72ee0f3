//! The listener's part in a handshake: everything before an inbound connection exists.

use std::collections::{BTreeMap, VecDeque};
use std::net::SocketAddr;
use std::time::Duration;

use super::entropy::Entropy;
use super::handshake::{FAST_SIGNING, Secrets, Terms, Version, header};
use super::timing::Timing;
use super::{Route, Signing};
use crate::wire::frame::{Frame, Header, SigningTerms};

pub(super) const MAX_HALF_OPEN: usize = 256;

/// The most times that CONNECTED is sent on a timer, since the address may be forged. A real connector goes on
/// sending, and each of its frames is answered.
const MAX_RETRIES: u32 = 3;

/// How many finished handshakes are remembered, so that late copies of their frames open nothing.
const MAX_SPENT: usize = 1024;

pub(super) const MAX_REPLIES: usize = 1024;

/// Frames to send that belong to no connection. Beyond its bound they are lost, as a datagram may be.
#[derive(Default)]
pub(super) struct Replies(VecDeque<(Route, Frame<'static>)>);

impl Replies {
    pub(super) fn push(&mut self, to: Route, frame: Frame<'static>) {
        if self.0.len() < MAX_REPLIES {
            self.0.push_back((to, frame));
        }
    }

    pub(super) fn pop(&mut self) -> Option<(Route, Frame<'static>)> {
        self.0.pop_front()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

pub(super) struct Listener {
    signing: Signing,
    timing: Timing,
    half_open: BTreeMap<SocketAddr, HalfOpen>,
    spent: VecDeque<(u32, SocketAddr)>,
}

/// An unsigned handshake that waits for the connector's confirmation.
struct HalfOpen {
    route: Route,
    terms: Terms,
    since: Duration,
    rsp_id: u8,
    sent: u32,
    /// When to answer again, or after the last retry when to give up.
    deadline: Duration,
}

impl HalfOpen {
    fn answer(&mut self, now: Duration, timing: Timing, replies: &mut Replies) {
        let header = Header { poll: true, rsp_id: self.rsp_id, ..header(now, self.terms.session, self.sent) };
        replies.push(self.route, Frame::Connected(header));
        self.sent = self.sent.saturating_add(1);
        self.deadline = if self.sent <= MAX_RETRIES {
            now + timing.handshake_retry(self.sent)
        } else {
            self.since + timing.handshake() + timing.timeout()
        };
    }
}

impl Listener {
    pub(super) fn new(signing: Signing, timing: Timing) -> Self {
        Self { signing, timing, half_open: BTreeMap::new(), spent: VecDeque::new() }
    }

    pub(super) fn signing(&self) -> Signing {
        self.signing
    }

    /// Takes a CONNECT, and returns whether it was answered.
    pub(super) fn handle_connect(
        &mut self,
        now: Duration,
        from: Route,
        connect: &Header,
        entropy: &Entropy,
        replies: &mut Replies,
    ) -> bool {
        let session = connect.session;
        let Some(version) = self.version_for(from.remote, connect) else { return false };
        if self.signing == Signing::Required {
            let cookie = entropy.cookie(from.remote, session, self.period(now));
            let header = Header { poll: true, rsp_id: connect.msg_id, ..header(now, session, 0) };
            let offer = SigningTerms { cookie, mode: FAST_SIGNING, ..SigningTerms::default() };
            replies.push(from, Frame::ConnectedSigned(header, offer));
            return true;
        }
        match self.half_open.get(&from.remote) {
            Some(known) if known.terms.session == session => {}
            // It may be a late copy from an earlier attempt. If it keeps coming, the connector has restarted.
            Some(known) if now < known.since + self.timing.idle() => return false,
            Some(_) => self.forget(from.remote),
            None => self.make_room(),
        }
        let terms = Terms { session, version, secrets: None };
        let fresh = HalfOpen { route: from, terms, since: now, rsp_id: 0, sent: 0, deadline: now };
        let half_open = self.half_open.entry(from.remote).or_insert(fresh);
        half_open.rsp_id = connect.msg_id;
        half_open.answer(now, self.timing, replies);
        true
    }

    /// Takes the connector's CONNECTED, or its CONNECTED_SIGNED with `signed`. If that completes a handshake,
    /// returns its terms and how many command frames we have sent.
    pub(super) fn handle_confirmation(
        &mut self,
        now: Duration,
        from: SocketAddr,
        header: &Header,
        signed: Option<&SigningTerms>,
        entropy: &Entropy,
    ) -> Option<(Terms, u32)> {
        let session = header.session;
        let version = self.version_for(from, header).filter(|_| !header.poll)?;
        let accepted = match (self.signing, signed) {
            (Signing::Optional, None) => {
                let known = self.half_open.get(&from).filter(|known| known.terms.session == session)?;
                (known.terms, known.sent)
            }
            (Signing::Required, Some(signed)) => {
                let periods = [self.period(now), self.period(now.saturating_sub(self.timing.handshake()))];
                let secrets = Secrets { ours: signed.receiver_secret, theirs: signed.sender_secret };
                let valid = signed.mode == FAST_SIGNING
                    && secrets.ours != 0
                    && secrets.theirs != 0
                    && periods.iter().any(|period| entropy.cookie(from, session, *period) == signed.cookie);
                valid.then_some((Terms { session, version, secrets: Some(secrets) }, 1))?
            }
            _ => return None,
        };
        self.forget(from);
        // Before 1.5 a connector may use the id 0 for every connection.
        if session != 0 {
            if self.spent.len() == MAX_SPENT {
                self.spent.pop_front();
            }
            self.spent.push_back((session, from));
        }
        Some(accepted)
    }

    /// Takes a data frame from an address with no connection. If it is half open, its confirmation was lost.
    pub(super) fn handle_data(&mut self, now: Duration, from: SocketAddr, replies: &mut Replies) {
        if let Some(half_open) = self.half_open.get_mut(&from) {
            half_open.answer(now, self.timing, replies);
        }
    }

    pub(super) fn handle_disconnect(&mut self, from: SocketAddr, header: &Header) {
        if self.half_open.get(&from).is_some_and(|known| known.terms.session == header.session) {
            self.forget(from);
        }
    }

    pub(super) fn forget(&mut self, address: SocketAddr) {
        self.half_open.remove(&address);
    }

    pub(super) fn handle_timeout(&mut self, now: Duration, replies: &mut Replies) {
        self.half_open.retain(|_, half_open| {
            if half_open.deadline <= now && half_open.sent <= MAX_RETRIES {
                half_open.answer(now, self.timing, replies);
            }
            half_open.deadline > now
        });
    }

    pub(super) fn deadline(&self) -> Option<Duration> {
        self.half_open.values().map(|half_open| half_open.deadline).min()
    }

    /// The version to speak, if a frame may be part of a new handshake.
    fn version_for(&self, from: SocketAddr, header: &Header) -> Option<Version> {
        let version = Version::agree(header)?;
        let fits = (header.session != 0 || !version.has_1_5())
            && (self.signing == Signing::Optional || version.can_sign())
            && !self.spent.contains(&(header.session, from));
        fits.then_some(version)
    }

    fn make_room(&mut self) {
        if self.half_open.len() >= MAX_HALF_OPEN
            && let Some((&oldest, _)) = self.half_open.iter().min_by_key(|(_, half_open)| half_open.since)
        {
            self.forget(oldest);
        }
    }

    /// The start of the period that `now` is in. A cookie is good in its own period and the next.
    fn period(&self, now: Duration) -> Duration {
        now - Duration::from_nanos((now.as_nanos() % self.timing.handshake().as_nanos()) as u64)
    }
}
