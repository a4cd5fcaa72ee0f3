//! The name table: a session's players and groups, as the result of the host's numbered operations.
//!
//! Equal operations give equal tables, so every rule here is a function of the table and the operation alone.

use std::collections::{BTreeMap, VecDeque};

use crate::limits::{MAX_GROUPS, MAX_LOG, MAX_PLAYERS, MAX_URL, check_info};
use crate::wire::message::{Change, Entry, Info, Membership, Message, Op};
use crate::{GroupId, Guid, PlayerId};

/// Slot 1 is DirectPlay's group of all players, which is never listed.
const FIRST_SLOT: u32 = 2;

/// What an operation costs in an `AckNameTableOp`, beyond its own bytes.
const DESCRIPTOR_BYTES: usize = 12;

/// An operation or a table that is out of order, repeats an id, or is over a limit. Nothing was changed.
#[derive(Debug)]
pub(super) struct Inconsistent;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct GroupEntry {
    pub(super) entry: Entry,
    /// Each with the version that added it.
    pub(super) members: BTreeMap<PlayerId, u32>,
}

/// What an operation did.
pub(super) enum Effect {
    PlayerAdded(PlayerId),
    Instructed(PlayerId),
    PlayerChanged(PlayerId),
    PlayerRemoved { entry: Entry, reason: u32 },
    GroupAdded(GroupId),
    GroupChanged(GroupId),
    GroupRemoved(Entry),
    MemberAdded(GroupId, PlayerId),
    MemberRemoved(GroupId, PlayerId),
}

pub(super) struct NameTable {
    version: u32,
    /// Oldest first, as are the groups.
    players: Vec<Entry>,
    groups: Vec<GroupEntry>,
    /// The latest operations, up to `version`, each with its size.
    log: VecDeque<(Op, usize)>,
    log_bytes: usize,
}

impl NameTable {
    /// A table as it is before its host is added.
    pub(super) fn new() -> Self {
        Self { version: 1, players: Vec::new(), groups: Vec::new(), log: VecDeque::new(), log_bytes: 0 }
    }

    /// The table that a host listed for a joiner.
    pub(super) fn load(
        version: u32,
        mut entries: Vec<Entry>,
        memberships: &[Membership],
    ) -> Result<Self, Inconsistent> {
        let mut table = Self { version, ..Self::new() };
        entries.sort_by_key(|entry| entry.version);
        for entry in entries.into_iter().filter(|entry| !entry.has(Entry::ALL_PLAYERS)) {
            require(entry.version <= version)?;
            table.insert(entry)?;
        }
        for Membership { player, group, version } in memberships {
            if table.player(*player).is_some()
                && let Some(group) = table.group_mut(*group)
            {
                group.members.insert(*player, *version);
            }
        }
        require(table.players.iter().filter(|entry| entry.has(Entry::HOST)).count() == 1).map(|()| table)
    }

    /// The inverse of [`load`](Self::load).
    pub(super) fn list(&self) -> (Vec<Entry>, Vec<Membership>) {
        let memberships = self.groups.iter().flat_map(|GroupEntry { entry, members }| {
            let group = GroupId(entry.dpnid);
            members.iter().map(move |(&player, &version)| Membership { player, group, version })
        });
        (self.entries().cloned().collect(), memberships.collect())
    }

    pub(super) fn version(&self) -> u32 {
        self.version
    }

    pub(super) fn players(&self) -> &[Entry] {
        &self.players
    }

    pub(super) fn player_ids(&self) -> impl Iterator<Item = PlayerId> {
        self.players.iter().map(|entry| PlayerId(entry.dpnid))
    }

    /// The players that joined before this one, oldest first.
    pub(super) fn elders_of(&self, player: PlayerId) -> impl Iterator<Item = PlayerId> {
        self.player_ids().take_while(move |other| *other != player)
    }

    pub(super) fn is_older(&self, elder: PlayerId, than: PlayerId) -> bool {
        self.player(than).is_some() && self.elders_of(than).any(|other| other == elder)
    }

    pub(super) fn player(&self, id: PlayerId) -> Option<&Entry> {
        self.players.iter().find(|entry| entry.dpnid == id.0)
    }

    pub(super) fn groups(&self) -> &[GroupEntry] {
        &self.groups
    }

    pub(super) fn group(&self, id: GroupId) -> Option<&GroupEntry> {
        self.groups.iter().find(|group| group.entry.dpnid == id.0)
    }

    /// There is none between the old host's removal and the end of a migration.
    pub(super) fn host(&self) -> Option<PlayerId> {
        self.players.iter().find(|entry| entry.has(Entry::HOST)).map(|entry| PlayerId(entry.dpnid))
    }

    pub(super) fn set_host(&mut self, host: PlayerId) {
        for entry in &mut self.players {
            entry.flags = entry.flags & !Entry::HOST | if entry.dpnid == host.0 { Entry::HOST } else { 0 };
        }
    }

    /// The version and the id of the entry that the next operation would create.
    pub(super) fn next_entry(&self, instance: Guid) -> (u32, u32) {
        let version = self.version.wrapping_add(1);
        let is_free = |slot: &u32| self.entries().all(|entry| instance.index_of(entry.dpnid) != *slot);
        let ids = (FIRST_SLOT..).filter(is_free).map(|slot| instance.dpnid(version, slot));
        (version, { ids }.find(|id| *id != 0).expect("a table has far fewer entries than slots"))
    }

    /// The version that the log starts from.
    pub(super) fn floor(&self) -> u32 {
        self.version - self.log.len() as u32
    }

    /// The logged operations after `version`.
    pub(super) fn ops_after(&self, version: u32) -> impl Iterator<Item = &Op> {
        self.log.iter().skip(version.saturating_sub(self.floor()) as usize).map(|(op, _)| op)
    }

    /// Forgets the operations up to `version`, which every player has.
    pub(super) fn trim(&mut self, version: u32) {
        while (self.floor() < version || self.log_bytes > MAX_LOG)
            && let Some((_, bytes)) = self.log.pop_front()
        {
            self.log_bytes -= bytes;
        }
    }

    /// Applies the next operation. One that names something absent, or changes nothing, only counts.
    pub(super) fn apply(&mut self, op: &Op) -> Result<Vec<Effect>, Inconsistent> {
        require(self.version.checked_add(1) == Some(op.version))?;
        let mut effects = Vec::new();
        match &op.change {
            Change::AddPlayer(entry) => {
                require(!entry.has(Entry::GROUP) && (!entry.has(Entry::HOST) || self.players.is_empty()))?;
                self.insert(entry.clone())?;
                effects.push(Effect::PlayerAdded(PlayerId(entry.dpnid)));
            }
            Change::InstructConnect { joiner } => {
                effects.extend(self.player(*joiner).map(|_| Effect::Instructed(*joiner)))
            }
            Change::DestroyPlayer { player, reason } => self.remove_player(*player, *reason, &mut effects),
            Change::CreateGroup { entry, .. } => {
                require(entry.has(Entry::GROUP) && !entry.has(Entry::ALL_PLAYERS))?;
                self.insert(entry.clone())?;
                effects.push(Effect::GroupAdded(GroupId(entry.dpnid)));
            }
            Change::DestroyGroup { group, .. } => self.remove_group(*group, &mut effects),
            Change::AddPlayerToGroup { group, player, .. } => {
                if self.player(*player).is_some()
                    && let Some(found) =
                        self.group_mut(*group).filter(|found| !found.members.contains_key(player))
                {
                    found.members.insert(*player, op.version);
                    effects.push(Effect::MemberAdded(*group, *player));
                }
            }
            Change::DeletePlayerFromGroup { group, player, .. } => {
                self.remove_member(*group, *player, &mut effects)
            }
            Change::UpdateInfo { dpnid, info, .. } => effects.extend(self.update(*dpnid, info)?),
        }
        let bytes = Message::Op(op.clone()).encode().len() + DESCRIPTOR_BYTES;
        self.version = op.version;
        self.log.push_back((op.clone(), bytes));
        self.log_bytes += bytes;
        self.trim(0);
        Ok(effects)
    }

    fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.players.iter().chain(self.groups.iter().map(|group| &group.entry))
    }

    fn group_mut(&mut self, id: GroupId) -> Option<&mut GroupEntry> {
        self.groups.iter_mut().find(|group| group.entry.dpnid == id.0)
    }

    fn insert(&mut self, entry: Entry) -> Result<(), Inconsistent> {
        require(entry.dpnid != 0 && self.entries().all(|other| other.dpnid != entry.dpnid))?;
        require(check_info(&entry.name, &entry.data).is_ok() && entry.url.len() <= MAX_URL)?;
        if entry.has(Entry::GROUP) {
            require(self.groups.len() < MAX_GROUPS)?;
            self.groups.push(GroupEntry { entry, members: BTreeMap::new() });
        } else {
            require(self.players.len() < MAX_PLAYERS)?;
            self.players.push(entry);
        }
        Ok(())
    }

    fn update(&mut self, dpnid: u32, info: &Info) -> Result<Option<Effect>, Inconsistent> {
        require(fits(info))?;
        let groups = self.groups.iter_mut().map(|group| &mut group.entry);
        let Some(entry) = self.players.iter_mut().chain(groups).find(|entry| entry.dpnid == dpnid) else {
            return Ok(None);
        };
        info.name.iter().for_each(|name| entry.name.clone_from(name));
        info.data.iter().for_each(|data| entry.data.clone_from(data));
        Ok(Some(match entry.has(Entry::GROUP) {
            true => Effect::GroupChanged(GroupId(dpnid)),
            false => Effect::PlayerChanged(PlayerId(dpnid)),
        }))
    }

    fn remove_player(&mut self, player: PlayerId, reason: u32, effects: &mut Vec<Effect>) {
        let groups: Vec<_> = self.groups.iter().map(|group| GroupId(group.entry.dpnid)).collect();
        groups.into_iter().for_each(|group| self.remove_member(group, player, effects));
        let removed = self.players.extract_if(.., |entry| entry.dpnid == player.0);
        effects.extend(removed.map(|entry| Effect::PlayerRemoved { entry, reason }));
    }

    /// An emptied auto-destruct group ends in the same operation, so that no change of host can come between.
    fn remove_member(&mut self, group: GroupId, player: PlayerId, effects: &mut Vec<Effect>) {
        if let Some(found) = self.group_mut(group)
            && found.members.remove(&player).is_some()
        {
            effects.push(Effect::MemberRemoved(group, player));
            if found.members.is_empty() && found.entry.has(Entry::AUTO_DESTRUCT) {
                self.remove_group(group, effects);
            }
        }
    }

    fn remove_group(&mut self, group: GroupId, effects: &mut Vec<Effect>) {
        for GroupEntry { entry, members } in self.groups.extract_if(.., |found| found.entry.dpnid == group.0)
        {
            effects.extend(members.into_keys().map(|player| Effect::MemberRemoved(group, player)));
            effects.push(Effect::GroupRemoved(entry));
        }
    }
}

/// Whether a name and data are within the limits.
pub(super) fn fits(info: &Info) -> bool {
    check_info(info.name.as_deref().unwrap_or_default(), info.data.as_deref().unwrap_or_default()).is_ok()
}

fn require(holds: bool) -> Result<(), Inconsistent> {
    if holds { Ok(()) } else { Err(Inconsistent) }
}
