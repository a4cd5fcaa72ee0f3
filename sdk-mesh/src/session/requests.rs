//! Changes to groups and to player information: a peer asks, and the host's operation is the answer.

use std::time::Duration;

use super::admission::blank_entry;
use super::context::Context;
use super::member::{Member, Outcome, Role};
use super::table::{NameTable, fits};
use crate::limits::{MAX_GROUPS, MAX_PENDING};
use crate::wire::message::{Cause, Change, Entry, Message, Request};
use crate::{Error, Failure, GroupId, PlayerId, RequestId};

/// The timeouts that a request may take, which is enough for a change of host.
const REQUEST_TIMEOUTS: u32 = 4;

pub(super) struct Pending {
    id: RequestId,
    request: Request,
    pub(super) deadline: Duration,
}

/// Checks that what a request names is in the table, and that the requester may change it.
fn check_names(table: &NameTable, requester: PlayerId, request: &Request) -> Result<(), Error> {
    let (group, player) = match *request {
        Request::CreateGroup { .. } => return Ok(()),
        Request::UpdateInfo { dpnid, .. } if dpnid == requester.0 => return Ok(()),
        Request::UpdateInfo { dpnid, .. } => (GroupId(dpnid), requester),
        Request::DestroyGroup { group } => (group, requester),
        Request::AddPlayerToGroup { group, player } | Request::DeletePlayerFromGroup { group, player } => {
            (group, player)
        }
    };
    table.group(group).ok_or(Error::UnknownGroup(group))?;
    table.player(player).map(|_| ()).ok_or(Error::UnknownPlayer(player))
}

impl Member {
    pub(super) fn check_request(&self, request: &Request) -> Result<(), Error> {
        let is_creation = |request: &Request| matches!(request, Request::CreateGroup { .. });
        let creations = || self.requests.iter().filter(|pending| is_creation(&pending.request)).count();
        if self.requests.len() >= MAX_PENDING {
            Err(Error::TooMany { what: "requests waiting for the host", limit: MAX_PENDING })
        } else if is_creation(request) && self.table.groups().len() + creations() >= MAX_GROUPS {
            Err(Error::TooMany { what: "groups", limit: MAX_GROUPS })
        } else {
            check_names(&self.table, self.me, request)
        }
    }

    pub(super) fn request(&mut self, cx: &mut Context, id: RequestId, request: Request) -> Outcome {
        self.requests.push_back(Pending {
            id,
            request: request.clone(),
            deadline: cx.after(REQUEST_TIMEOUTS),
        });
        self.submit(cx, id, request)
    }

    /// Puts the open requests to a new host. Had the old one granted any, its operation would be here by now.
    pub(super) fn repeat_requests(&mut self, cx: &mut Context) -> Outcome {
        let open: Vec<_> =
            self.requests.iter().map(|pending| (pending.id, pending.request.clone())).collect();
        open.into_iter().try_for_each(|(id, request)| self.submit(cx, id, request))
    }

    fn submit(&mut self, cx: &mut Context, id: RequestId, request: Request) -> Outcome {
        match self.role {
            Role::Hosting(_) => return self.serve(cx, Cause { requester: self.me, context: id.0 }, request),
            Role::Following => self.tell_leader(cx, &Message::Request { context: id.0, request }),
            _ => {}
        }
        Ok(())
    }

    /// As the host, grants a request if it can. The protocol has no refusal.
    pub(super) fn serve(&mut self, cx: &mut Context, cause: Cause, request: Request) -> Outcome {
        if check_names(&self.table, cause.requester, &request).is_err() {
            return Ok(());
        }
        let change = match request {
            Request::CreateGroup { flags, info } if fits(&info) && self.table.groups().len() < MAX_GROUPS => {
                let lifetime = if flags & Request::AUTO_DESTRUCT == 0 { 0 } else { Entry::AUTO_DESTRUCT };
                let entry = Entry {
                    owner: cause.requester.0,
                    flags: Entry::GROUP | lifetime,
                    name: info.name.unwrap_or_default(),
                    data: info.data.unwrap_or_default(),
                    ..blank_entry(&self.table, self.description.instance)
                };
                Change::CreateGroup { entry, cause }
            }
            Request::UpdateInfo { dpnid, info } if fits(&info) => Change::UpdateInfo { dpnid, info, cause },
            Request::CreateGroup { .. } | Request::UpdateInfo { .. } => return Ok(()),
            Request::AddPlayerToGroup { group, player } => Change::AddPlayerToGroup { group, player, cause },
            Request::DeletePlayerFromGroup { group, player } => {
                Change::DeletePlayerFromGroup { group, player, cause }
            }
            Request::DestroyGroup { group } => Change::DestroyGroup { group, cause },
        };
        self.issue(cx, change)
    }

    /// Completes the request that a change answers, and fails those that it made pointless.
    pub(super) fn settle_requests(&mut self, cx: &mut Context, change: &Change) {
        let (cause, created) = match change {
            Change::InstructConnect { .. } | Change::AddPlayer(_) => return,
            Change::DestroyPlayer { .. } => (None, None),
            Change::CreateGroup { entry, cause } => (Some(cause), Some(GroupId(entry.dpnid))),
            Change::DestroyGroup { cause, .. }
            | Change::AddPlayerToGroup { cause, .. }
            | Change::DeletePlayerFromGroup { cause, .. }
            | Change::UpdateInfo { cause, .. } => (Some(cause), None),
        };
        let answered = cause.filter(|cause| cause.requester == self.me).map(|cause| RequestId(cause.context));
        self.requests.retain(|pending| {
            let result = match check_names(&self.table, self.me, &pending.request) {
                _ if answered == Some(pending.id) => Ok(created),
                Ok(()) => return true,
                Err(_) => Err(Failure::Gone),
            };
            cx.complete(pending.id, result);
            false
        });
    }

    pub(super) fn lapse_requests(&mut self, cx: &mut Context) {
        while let Some(pending) = self.requests.pop_front_if(|pending| pending.deadline <= cx.now) {
            cx.complete(pending.id, Err(Failure::TimedOut));
        }
    }

    pub(super) fn fail_requests(&mut self, cx: &mut Context) {
        self.requests.drain(..).for_each(|pending| cx.complete(pending.id, Err(Failure::Ended)));
    }
}
