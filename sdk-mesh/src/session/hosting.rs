//! A host's care of its players: their joins, their versions, and the links between them.

use std::collections::BTreeMap;
use std::time::Duration;

use super::context::Context;
use super::joining::JOIN_TIMEOUTS;
use super::member::{Member, Outcome, Role};
use super::operations::DISMISSAL;
use crate::wire::message::{Cause, Change, Message};
use crate::{Departure, PlayerId};

/// The timeouts in which a player whose link is alive must answer its host.
const ANSWER_TIMEOUTS: u32 = 2;

#[derive(Default)]
pub(super) struct Hosting {
    /// The latest version that each player is known to have.
    pub(super) versions: BTreeMap<PlayerId, u32>,
    /// The version of the latest `ResyncVersion`.
    resynced: u32,
    /// The joiners that have yet to acknowledge the table, each with its deadline.
    offers: BTreeMap<PlayerId, Duration>,
    /// Until when each joiner is the one to go if an elder cannot reach it.
    probation: BTreeMap<PlayerId, Duration>,
    /// The deadline of each integrity check, by suspect and requester.
    checks: BTreeMap<(PlayerId, PlayerId), Duration>,
}

impl Hosting {
    pub(super) fn offer(&mut self, cx: &Context, joiner: PlayerId, version: u32) {
        self.versions.insert(joiner, version);
        self.offers.insert(joiner, cx.after(ANSWER_TIMEOUTS));
    }

    /// Each answer that a player owes, and by when.
    fn debts(&self) -> impl Iterator<Item = (PlayerId, Duration)> {
        let checks = self.checks.iter().map(|((suspect, _), deadline)| (*suspect, *deadline));
        self.offers.iter().map(|(joiner, deadline)| (*joiner, *deadline)).chain(checks)
    }

    pub(super) fn next_timer(&self) -> Option<Duration> {
        self.debts().map(|(_, deadline)| deadline).min()
    }
}

impl Member {
    pub(super) fn hear_as_host(&mut self, cx: &mut Context, from: PlayerId, message: Message) -> Outcome {
        let Role::Hosting(hosting) = &mut self.role else { return Ok(()) };
        match message {
            Message::AckConnectInfo if hosting.offers.remove(&from).is_some() => {
                hosting.probation.insert(from, cx.after(JOIN_TIMEOUTS));
                self.issue(cx, Change::InstructConnect { joiner: from })?;
                self.announce(cx, from);
            }
            Message::NameTableVersion { version } => {
                hosting.versions.insert(from, version.min(self.table.version()));
                self.resync(cx);
            }
            _ if hosting.offers.contains_key(&from) && matches!(message, Message::Request { .. }) => {}
            Message::Request { context, request } => {
                self.serve(cx, Cause { requester: from, context }, request)?
            }
            Message::InstructedConnectFailed { joiner }
                if self.table.is_older(from, joiner)
                    && hosting.probation.get(&joiner).is_some_and(|until| cx.now < *until) =>
            {
                self.expel(cx, joiner, &Message::ConnectAttemptFailed { player: from }, Departure::Lost)?;
            }
            Message::InstructedConnectFailed { joiner: suspect }
            | Message::ReqIntegrityCheck { suspect, .. }
                if suspect != from
                    && self.links.contacts.contains_key(&suspect)
                    && !hosting.checks.contains_key(&(suspect, from)) =>
            {
                hosting.checks.insert((suspect, from), cx.after(ANSWER_TIMEOUTS));
                self.links.tell(cx, suspect, &Message::IntegrityCheck { requester: from });
            }
            // The suspect is alive, so the one that cannot reach it goes.
            Message::IntegrityCheckResponse { requester }
                if hosting.checks.contains_key(&(from, requester)) =>
            {
                self.expel(cx, requester, &DISMISSAL, Departure::Lost)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Removes a player after a last message to it.
    pub(super) fn expel(
        &mut self,
        cx: &mut Context,
        player: PlayerId,
        farewell: &Message,
        reason: Departure,
    ) -> Outcome {
        self.links.sever(cx, player, farewell);
        self.destroy(cx, player, reason)
    }

    pub(super) fn remove_overdue(&mut self, cx: &mut Context) -> Outcome {
        while let Role::Hosting(hosting) = &self.role
            && let Some((player, _)) = { hosting.debts().find(|(_, deadline)| *deadline <= cx.now) }
        {
            self.expel(cx, player, &DISMISSAL, Departure::Lost)?;
        }
        Ok(())
    }

    /// Lets everyone forget the operations that everyone has.
    pub(super) fn resync(&mut self, cx: &mut Context) {
        let Role::Hosting(hosting) = &mut self.role else { return };
        let known =
            self.links.contacts.keys().map(|player| hosting.versions.get(player).copied().unwrap_or(0));
        let version = known.min().unwrap_or(self.table.version());
        if version > hosting.resynced {
            hosting.resynced = version;
            self.table.trim(version);
            self.links.tell_all(cx, &Message::ResyncVersion { version });
        }
    }

    pub(super) fn forget_as_host(&mut self, player: PlayerId) {
        if let Role::Hosting(hosting) = &mut self.role {
            hosting.versions.remove(&player);
            hosting.offers.remove(&player);
            hosting.probation.remove(&player);
            hosting.checks.retain(|(suspect, requester), _| ![*suspect, *requester].contains(&player));
        }
    }
}
