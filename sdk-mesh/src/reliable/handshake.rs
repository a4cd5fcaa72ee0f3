//! What two sides agree on in a handshake, and the connector's part in it.

use std::time::Duration;

use super::Signing;
use super::entropy::Entropy;
use super::timing::{Alarm, Timing, timestamp};
use crate::wire::frame::{Frame, Header, SigningTerms, VERSION};

pub(super) const FAST_SIGNING: u32 = 1;
const FULL_SIGNING: u32 = 2;

/// The protocol version of a connection: the lower of the two sides'.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Version(u32);

impl Version {
    pub(super) const OURS: Self = Self(VERSION);

    /// What we speak with the sender of a handshake frame, if anything.
    pub(super) fn agree(header: &Header) -> Option<Self> {
        (header.version >> 16 == VERSION >> 16).then(|| Self(header.version.min(VERSION)))
    }

    /// Whether frames may be coalesced, and keep-alives are marked and carry the session id.
    pub(super) fn has_1_5(self) -> bool {
        self.0 >= 0x0001_0005
    }

    pub(super) fn can_sign(self) -> bool {
        self.0 >= 0x0001_0006
    }
}

/// The fixed facts of a connection.
#[derive(Clone, Copy, Debug)]
pub(super) struct Terms {
    pub(super) session: u32,
    pub(super) version: Version,
    pub(super) secrets: Option<Secrets>,
}

/// With fast signing, each side's signature.
#[derive(Clone, Copy, Debug)]
pub(super) struct Secrets {
    pub(super) ours: u64,
    pub(super) theirs: u64,
}

impl Terms {
    pub(super) fn signature(&self) -> Option<u64> {
        self.secrets.map(|secrets| secrets.ours)
    }

    pub(super) fn verifies(&self, signature: Option<u64>) -> bool {
        self.secrets.map(|secrets| secrets.theirs) == signature
    }
}

/// The header of the command frame that has `sent` others before it.
pub(super) fn header(now: Duration, session: u32, sent: u32) -> Header {
    Header { msg_id: sent as u8, version: VERSION, session, timestamp: timestamp(now), ..Header::default() }
}

/// What a listener's frame means for the connector.
pub(super) enum Verdict {
    Agreed(Terms),
    /// The two sides want different signing.
    Refused,
}

/// The side that dials. It sends CONNECT until the listener answers, and then its confirmation until the listener
/// shows that it has it: one that signs keeps no state, and would never ask again.
pub(super) struct Connector {
    session: u32,
    signing: Signing,
    secrets: Secrets,
    step: Step,
    sent: u32,
    again: Alarm,
}

#[derive(Clone, Copy)]
enum Step {
    Asking,
    Confirming { rsp_id: u8, signed: Option<SigningTerms> },
}

impl Connector {
    pub(super) fn new(signing: Signing, entropy: &mut Entropy) -> Self {
        let session = entropy.draw() as u32;
        let secrets = Secrets { ours: entropy.draw(), theirs: entropy.draw() };
        Self { session, signing, secrets, step: Step::Asking, sent: 0, again: Alarm::Due }
    }

    pub(super) fn session(&self) -> u32 {
        self.session
    }

    pub(super) fn sent(&self) -> u32 {
        self.sent
    }

    /// Takes CONNECTED, or CONNECTED_SIGNED with its `offer`. Only the first one that fits has a verdict.
    pub(super) fn handle(&mut self, header: &Header, offer: Option<&SigningTerms>) -> Option<Verdict> {
        let version = Version::agree(header).filter(|_| header.poll && header.session == self.session)?;
        let mode = offer.map(|offer| offer.mode & (FAST_SIGNING | FULL_SIGNING));
        let verdict = match (self.step, mode) {
            (Step::Asking, None) if self.signing == Signing::Required => return Some(Verdict::Refused),
            (Step::Asking, Some(FULL_SIGNING)) => return Some(Verdict::Refused),
            (Step::Asking, None | Some(FAST_SIGNING)) => {
                let secrets = offer.map(|_| self.secrets);
                Some(Verdict::Agreed(Terms { session: self.session, version, secrets }))
            }
            (Step::Confirming { signed, .. }, _) if signed.map(|signed| signed.mode) == mode => None,
            _ => return None,
        };
        let signed = offer.map(|offer| SigningTerms {
            cookie: offer.cookie,
            sender_secret: self.secrets.ours,
            receiver_secret: self.secrets.theirs,
            mode: FAST_SIGNING,
            echo_timestamp: header.timestamp,
        });
        self.step = Step::Confirming { rsp_id: header.msg_id, signed };
        self.again = Alarm::Due;
        verdict
    }

    /// The listener has sent a frame of the established connection.
    pub(super) fn confirmed(&mut self) {
        self.again = Alarm::Off;
    }

    pub(super) fn handle_timeout(&mut self, now: Duration) {
        self.again.advance(now);
    }

    pub(super) fn deadline(&self) -> Option<Duration> {
        self.again.deadline()
    }

    pub(super) fn transmit(&mut self, now: Duration, timing: Timing) -> Option<Frame<'static>> {
        if !self.again.is_due() {
            return None;
        }
        let header = header(now, self.session, self.sent);
        self.sent = self.sent.wrapping_add(1);
        self.again = Alarm::At(now + timing.handshake_retry(self.sent));
        Some(match self.step {
            Step::Asking => Frame::Connect(Header { poll: true, ..header }),
            Step::Confirming { rsp_id, signed: None } => Frame::Connected(Header { rsp_id, ..header }),
            Step::Confirming { rsp_id, signed: Some(terms) } => {
                Frame::ConnectedSigned(Header { rsp_id, ..header }, terms)
            }
        })
    }
}
