//! The game's view of the name table, as snapshots and as events.
//!
//! The game sees a player only once it can send to it, so the view may lack a player that the table has.

use super::context::Context;
use super::member::Member;
use super::table::{Effect, GroupEntry};
use crate::wire::message::{Description, Entry};
use crate::{Departure, Event, Group, GroupId, GroupLifetime, Player, PlayerId, Session};

impl From<&Description> for Session {
    fn from(description: &Description) -> Self {
        Self {
            application: description.application,
            instance: description.instance,
            name: description.name.clone(),
            data: description.application_reserved.clone(),
            player_count: description.current_players,
            max_players: Some(description.max_players).filter(|limit| *limit > 0),
            password_required: description.has(Description::REQUIRE_PASSWORD),
            host_migration: description.has(Description::MIGRATE_HOST),
            is_signed: description.has(Description::FAST_SIGNED | Description::FULL_SIGNED),
        }
    }
}

fn group_of(entry: &Entry, members: Vec<PlayerId>) -> Group {
    let lifetime =
        if entry.has(Entry::AUTO_DESTRUCT) { GroupLifetime::UntilEmpty } else { GroupLifetime::Session };
    Group { id: GroupId(entry.dpnid), name: entry.name.clone(), data: entry.data.clone(), members, lifetime }
}

impl Member {
    pub(super) fn current_description(&self) -> Description {
        Description { current_players: self.table.players().len() as u32, ..self.description.clone() }
    }

    pub(super) fn is_announced(&self, player: PlayerId) -> bool {
        self.links
            .contacts
            .get(&player)
            .map_or(player == self.me && self.is_connected(), |it| it.is_announced)
    }

    pub(super) fn player_of(&self, entry: &Entry) -> Player {
        let id = PlayerId(entry.dpnid);
        Player {
            id,
            name: entry.name.clone(),
            data: entry.data.clone(),
            address: self.links.contacts.get(&id).and_then(|contact| contact.address),
            is_host: entry.has(Entry::HOST),
            is_local: id == self.me,
        }
    }

    pub(super) fn player(&self, id: PlayerId) -> Option<Player> {
        self.table.player(id).filter(|_| self.is_announced(id)).map(|entry| self.player_of(entry))
    }

    pub(super) fn players(&self) -> Vec<Player> {
        self.table.player_ids().filter_map(|id| self.player(id)).collect()
    }

    pub(super) fn members(&self, group: &GroupEntry) -> Vec<PlayerId> {
        group.members.keys().copied().filter(|player| self.is_announced(*player)).collect()
    }

    pub(super) fn groups(&self) -> Vec<Group> {
        self.table.groups().iter().map(|group| group_of(&group.entry, self.members(group))).collect()
    }

    /// Tells the game that it is in, and of all that is there.
    pub(super) fn report_start(&mut self, cx: &mut Context, reply: Vec<u8>) {
        cx.events.push(Event::Connected { player: self.me, reply });
        for contact in self.links.contacts.values_mut() {
            contact.is_announced = contact.address.is_some();
        }
        let players = self.players();
        players.iter().for_each(|player| cx.events.push(Event::PlayerCreated(player.clone())));
        for mut group in self.groups() {
            let (id, members) = (group.id, std::mem::take(&mut group.members));
            cx.events.push(Event::GroupCreated(group));
            members.into_iter().for_each(|player| cx.events.push(Event::MemberAdded { group: id, player }));
        }
        players.iter().for_each(|player| cx.events.release(player.id));
    }

    /// Tells the game of a player that it can now send to.
    pub(super) fn announce(&mut self, cx: &mut Context, player: PlayerId) {
        if !self.is_connected() {
            return;
        }
        self.links.contacts.entry(player).and_modify(|contact| contact.is_announced = true);
        self.player(player).into_iter().for_each(|player| cx.events.push(Event::PlayerCreated(player)));
        for group in self.table.groups().iter().filter(|group| group.members.contains_key(&player)) {
            cx.events.push(Event::MemberAdded { group: GroupId(group.entry.dpnid), player });
        }
        cx.events.release(player);
    }

    /// Tells the game of a change to a group or to a player's information.
    pub(super) fn report(&self, cx: &mut Context, effect: Effect) {
        let group = |id| self.table.group(id).map(|group| group_of(&group.entry, self.members(group)));
        let event = match effect {
            _ if !self.is_connected() => None,
            Effect::PlayerChanged(id) => self.player(id).map(Event::PlayerUpdated),
            Effect::GroupAdded(id) => group(id).map(Event::GroupCreated),
            Effect::GroupChanged(id) => group(id).map(Event::GroupUpdated),
            Effect::GroupRemoved(entry) => Some(Event::GroupDestroyed(group_of(&entry, Vec::new()))),
            Effect::MemberAdded(group, player) if self.is_announced(player) => {
                Some(Event::MemberAdded { group, player })
            }
            Effect::MemberRemoved(group, player) if self.is_announced(player) => {
                Some(Event::MemberRemoved { group, player })
            }
            _ => None,
        };
        event.into_iter().for_each(|event| cx.events.push(event));
    }

    /// Takes back every group and player that the game was told of.
    pub(super) fn report_end(&mut self, cx: &mut Context) {
        self.table.player_ids().for_each(|player| cx.events.discard_held(player));
        if !self.is_connected() {
            return;
        }
        for mut group in self.groups() {
            for player in std::mem::take(&mut group.members) {
                cx.events.push(Event::MemberRemoved { group: group.id, player });
            }
            cx.events.push(Event::GroupDestroyed(group));
        }
        for player in self.links.take_leavers(|_| true).into_iter().chain(self.players()) {
            cx.events.push(Event::PlayerDestroyed { player, reason: Departure::SessionEnded });
        }
    }
}
