//! Host migration: who takes over, and how all come to one name table first.
//!
//! Three rules keep the tables equal, however many hosts die in a row:
//!
//! - A peer follows a claimant only once it has itself lost the host and every player older than the claimant.
//! - A claimant issues nothing of its own until it has the operations of everyone that it is linked to.
//! - It compares their logs with its own, and removes a player that followed another history.

use std::collections::BTreeMap;
use std::time::Duration;

use super::context::Context;
use super::hosting::Hosting;
use super::links::Link;
use super::member::{Member, Outcome, Role};
use super::operations::DISMISSAL;
use crate::wire::message::{Description, Message, Op};
use crate::{Departure, Event, PlayerId, Termination};

/// The timeouts that a claimant waits for answers. The others may notice the host's loss one timeout later.
const TAKEOVER_TIMEOUTS: u32 = 2;

/// The timeouts that a peer waits for a claim, and then for the claimant to finish.
const PATIENCE_TIMEOUTS: u32 = TAKEOVER_TIMEOUTS + 1;

pub(super) struct Takeover {
    pub(super) claim: Message,
    pub(super) deadline: Duration,
    answers: BTreeMap<PlayerId, Answer>,
}

#[derive(Clone, Copy)]
enum Answer {
    /// It has this version, and was asked for its log.
    Version(u32),
    /// Its log, up to this version, is part of ours.
    Agrees(u32),
    Disagrees,
}

impl Member {
    pub(super) fn lose_host(&mut self, cx: &Context) -> Outcome {
        if !self.is_connected() || !self.description.has(Description::MIGRATE_HOST) {
            return Err(Termination::HostLost);
        }
        self.role = Role::Orphaned { heir: None, deadline: cx.after(PATIENCE_TIMEOUTS) };
        Ok(())
    }

    /// Takes each step of a migration that can be taken.
    pub(super) fn migrate(&mut self, cx: &mut Context) -> Outcome {
        // The others still have a host, or have found one, and it has removed this peer.
        if self.links.contacts.values().any(|contact| contact.disowns) {
            return Err(Termination::HostLost);
        }
        if let Role::Orphaned { heir: awaited, .. } = self.role {
            let deadline = cx.after(PATIENCE_TIMEOUTS);
            let heir = self.table.elders_of(self.me).find(|elder| self.links.open_conn(*elder).is_some());
            match heir {
                None => self.claim(cx),
                Some(leader) if self.links.contacts[&leader].claims => {
                    self.role = Role::Migrating { leader, deadline };
                    self.tell_leader(cx, &Message::NameTableVersion { version: self.table.version() });
                }
                Some(_) if heir != awaited => self.role = Role::Orphaned { heir, deadline },
                Some(_) => {}
            }
        }
        if let Role::TakingOver(Takeover { deadline, answers, .. }) = &mut self.role {
            let has_answered = |player: &PlayerId| {
                matches!(answers.get(player), Some(Answer::Agrees(_) | Answer::Disagrees))
            };
            let is_awaited =
                |player: &PlayerId| self.links.open_conn(*player).is_some() && !has_answered(player);
            if *deadline <= cx.now || !self.links.contacts.keys().any(is_awaited) {
                let answers = std::mem::take(answers);
                return self.take_over(cx, &answers);
            }
        }
        Ok(())
    }

    fn claim(&mut self, cx: &mut Context) {
        let claim = Message::HostMigrate { old: self.table.host().unwrap_or(PlayerId(0)), new: self.me };
        self.links.tell_all(cx, &claim);
        let deadline = cx.after(TAKEOVER_TIMEOUTS);
        self.role = Role::TakingOver(Takeover { claim, deadline, answers: BTreeMap::new() });
    }

    pub(super) fn hear_as_heir(&mut self, cx: &mut Context, from: PlayerId, message: Message) -> Outcome {
        let Role::TakingOver(takeover) = &self.role else { return Ok(()) };
        let answer =
            match (takeover.answers.get(&from), message) {
                (None, Message::NameTableVersion { version }) => {
                    self.links.tell(cx, from, &Message::ReqNameTableOp { version: self.table.floor() });
                    Answer::Version(version)
                }
                (Some(&Answer::Version(version)), Message::AckNameTableOp { ops }) => {
                    if self.adopt(cx, ops)? { Answer::Agrees(version) } else { Answer::Disagrees }
                }
                _ => return Ok(()),
            };
        if let Role::TakingOver(takeover) = &mut self.role {
            takeover.answers.insert(from, answer);
        }
        Ok(())
    }

    /// Applies the operations of another's log that are new here. Returns whether the rest were ours too.
    fn adopt(&mut self, cx: &mut Context, mut ops: Vec<Op>) -> Result<bool, Termination> {
        ops.sort_by_key(|op| op.version);
        for op in ops.iter().filter(|op| op.version > 0) {
            let agrees = match op.version {
                version if version <= self.table.floor() => true,
                version if version <= self.table.version() => {
                    self.table.ops_after(version - 1).next() == Some(op)
                }
                _ => match self.apply(cx, op) {
                    Err(Termination::Protocol) => false,
                    outcome => outcome.map(|()| true)?,
                },
            };
            if !agrees {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn take_over(&mut self, cx: &mut Context, answers: &BTreeMap<PlayerId, Answer>) -> Outcome {
        let (mut hosting, mut gone) = (Hosting::default(), Vec::new());
        let logged = self.table.floor()..=self.table.version();
        for player in self.table.player_ids().filter(|player| *player != self.me) {
            match (self.links.link(player), answers.get(&player)) {
                (Some(Link::Open(conn)), Some(Answer::Version(version) | Answer::Agrees(version)))
                    if logged.contains(version) =>
                {
                    self.table.ops_after(*version).for_each(|op| cx.tell(conn, &Message::Op(op.clone())));
                    hosting.versions.insert(player, *version);
                }
                (Some(Link::Lost(reason)), _) => gone.push((player, reason)),
                _ => {
                    self.links.sever(cx, player, &DISMISSAL);
                    gone.push((player, Departure::Lost));
                }
            }
        }
        self.role = Role::Hosting(hosting);
        gone.into_iter().try_for_each(|(player, reason)| self.destroy(cx, player, reason))?;
        self.links.tell_all(cx, &Message::HostMigrateComplete);
        self.crown(cx, self.me)
    }

    /// The new host has sent all that this peer lacked.
    pub(super) fn settle_under(&mut self, cx: &mut Context, host: PlayerId) -> Outcome {
        self.role = Role::Following;
        self.crown(cx, host)?;
        // Any complaint to the old host went unheard.
        for (player, _) in
            self.links.contacts.iter().filter(|(_, contact)| matches!(contact.link, Link::Lost(_)))
        {
            self.complain_of(cx, *player);
        }
        Ok(())
    }

    fn crown(&mut self, cx: &mut Context, host: PlayerId) -> Outcome {
        self.table.set_host(host);
        self.player(host).into_iter().for_each(|host| cx.events.push(Event::HostMigrated(host)));
        self.repeat_requests(cx)
    }
}
