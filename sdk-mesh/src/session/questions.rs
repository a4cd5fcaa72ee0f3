//! What waits for the game's yes or no: a join at the host, or an address that the host named.

use std::net::SocketAddr;
use std::time::Duration;

use super::context::Context;
use super::joining::JOIN_TIMEOUTS;
use super::member::{Member, Outcome};
use crate::reliable::ConnId;
use crate::wire::message::PlayerConnectInfo;
use crate::{Event, PlayerId, Refusal};

pub(super) struct Question {
    pub(super) subject: Subject,
    pub(super) deadline: Duration,
}

pub(super) enum Subject {
    Join { conn: ConnId, address: SocketAddr, info: Box<PlayerConnectInfo> },
    Address { player: PlayerId, address: SocketAddr },
}

impl Question {
    pub(super) fn is_from(&self, applicant: ConnId) -> bool {
        matches!(self.subject, Subject::Join { conn, .. } if conn == applicant)
    }

    pub(super) fn is_about(&self, id: PlayerId) -> bool {
        matches!(self.subject, Subject::Address { player, .. } if player == id)
    }
}

impl Member {
    pub(super) fn ask(&mut self, cx: &mut Context, subject: Subject) {
        if matches!(subject, Subject::Address { player, .. } if self.questions.values().any(|it| it.is_about(player)))
        {
            return;
        }
        let request = cx.next_request();
        cx.events.push(match subject {
            Subject::Join { address, ref info, .. } => Event::JoinRequest {
                request,
                address,
                name: info.name.clone(),
                data: info.data.clone(),
                join_data: info.connect_data.clone(),
            },
            Subject::Address { player, address } => Event::AddressProposed { request, player, address },
        });
        // Before the joiner gives up, so that it hears a refusal and does not just time out.
        self.questions.insert(request, Question { subject, deadline: cx.after(JOIN_TIMEOUTS - 1) });
    }

    pub(super) fn say_yes(&mut self, cx: &mut Context, subject: Subject, reply: &[u8]) -> Outcome {
        match subject {
            Subject::Join { conn, address, info } => return self.admit(cx, conn, address, *info, reply),
            Subject::Address { player, address } => self.approach(cx, player, address),
        }
        Ok(())
    }

    pub(super) fn say_no(&mut self, cx: &mut Context, subject: &Subject, reply: &[u8]) {
        match *subject {
            Subject::Join { conn, .. } => self.refuse(cx, conn, Refusal::Application, reply),
            Subject::Address { player, .. } if self.table.is_older(self.me, player) => {
                self.cannot_reach(cx, player)
            }
            Subject::Address { .. } => {}
        }
    }

    pub(super) fn lapse_questions(&mut self, cx: &mut Context) {
        let lapsed: Vec<_> =
            self.questions.extract_if(.., |_, question| question.deadline <= cx.now).collect();
        lapsed.iter().for_each(|(_, question)| self.say_no(cx, &question.subject, &[]));
    }
}
