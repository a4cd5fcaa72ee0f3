//! Host enumeration, from the side that answers.

use std::net::SocketAddr;
use std::time::Duration;

use super::context::Context;
use super::member::{Member, Role};
use crate::wire::connectionless::Connectionless;
use crate::wire::message::Description;

/// An answer is far larger than its query, whose source can be forged. This bounds what a host can be made to send.
const ANSWERS_PER_SECOND: u32 = 50;

#[derive(Default)]
pub(super) struct Responder {
    second: Duration,
    answers: u32,
}

impl Responder {
    pub(super) fn handle(&mut self, cx: &mut Context, member: &Member, from: SocketAddr, bytes: &[u8]) {
        if cx.now >= self.second + Duration::from_secs(1) {
            *self = Self { second: cx.now, answers: 0 };
        }
        if self.answers < ANSWERS_PER_SECOND
            && member.is_listed()
            && let Some(Connectionless::Query { token, application, .. }) = Connectionless::decode(bytes)
            && application.is_none_or(|wanted| wanted == member.description.application)
        {
            self.answers += 1;
            let description = member.current_description();
            cx.send_packet(from, &Connectionless::Response { token, data: Vec::new(), description });
        }
    }
}

impl Member {
    /// Whether this peer answers searches.
    pub(super) fn is_listed(&self) -> bool {
        matches!(self.role, Role::Hosting(_)) && !self.description.has(Description::NO_ENUMS)
    }
}
