//! What a game knows from events alone. It fails the test at any event that is out of place.

use std::collections::BTreeMap;

use crate::{Departure, Event, Failure, Group, GroupId, Player, PlayerId, RequestId, Termination};

#[derive(Default)]
pub(super) struct Mirror {
    pub(super) me: Option<PlayerId>,
    pub(super) reply: Vec<u8>,
    pub(super) players: BTreeMap<PlayerId, Player>,
    pub(super) groups: BTreeMap<GroupId, Group>,
    pub(super) departed: BTreeMap<PlayerId, Departure>,
    pub(super) data: BTreeMap<PlayerId, Vec<Vec<u8>>>,
    pub(super) completed: BTreeMap<RequestId, Result<Option<GroupId>, Failure>>,
    pub(super) questions: Vec<Event>,
    pub(super) migrations: usize,
    pub(super) ended: Option<Termination>,
}

impl Mirror {
    pub(super) fn take(&mut self, event: Event) {
        assert_eq!(self.ended, None, "{event:?} came after the end");
        match event {
            Event::Connected { player, reply } => {
                assert_eq!(self.me.replace(player), None);
                self.reply = reply;
            }
            Event::PlayerCreated(player) => {
                assert!(self.me.is_some() && !self.departed.contains_key(&player.id));
                assert_eq!(self.players.insert(player.id, player), None);
            }
            Event::PlayerUpdated(player) => assert!(self.players.insert(player.id, player).is_some()),
            Event::PlayerDestroyed { player, reason } => {
                assert!(self.groups.values().all(|group| !group.members.contains(&player.id)));
                assert_eq!(self.players.remove(&player.id).map(|last| last.name), Some(player.name));
                self.departed.insert(player.id, reason);
            }
            Event::Data { from, data: bytes } => {
                assert!(self.players.contains_key(&from), "data from {from}, which is not there");
                self.data.entry(from).or_default().push(bytes);
            }
            Event::GroupCreated(group) => {
                assert_eq!(group.members, []);
                assert_eq!(self.groups.insert(group.id, group), None);
            }
            Event::GroupUpdated(group) => {
                assert_eq!(self.groups[&group.id].members, group.members);
                self.groups.insert(group.id, group);
            }
            Event::GroupDestroyed(group) => assert_eq!(self.groups.remove(&group.id), Some(group)),
            Event::MemberAdded { group, player } => {
                assert!(self.players.contains_key(&player));
                let members = &mut self.groups.get_mut(&group).unwrap().members;
                members.insert(members.binary_search(&player).unwrap_err(), player);
            }
            Event::MemberRemoved { group, player } => {
                let members = &mut self.groups.get_mut(&group).unwrap().members;
                members.remove(members.binary_search(&player).unwrap());
            }
            Event::Completed { request, result } => assert_eq!(self.completed.insert(request, result), None),
            Event::JoinRequest { .. } | Event::AddressProposed { .. } => self.questions.push(event),
            Event::HostMigrated(host) => {
                assert!(host.is_host && self.players.values().all(|player| !player.is_host));
                assert!(self.players.insert(host.id, host).is_some());
                self.migrations += 1;
            }
            Event::Terminated(why) => {
                assert!(self.players.is_empty() && self.groups.is_empty());
                self.ended = Some(why);
            }
        }
    }

    pub(super) fn data_from(&self, sender: PlayerId) -> &[Vec<u8>] {
        self.data.get(&sender).map_or(&[], Vec::as_slice)
    }
}
