//! The events that wait for the game, and the bytes that they take.

use std::collections::{BTreeMap, VecDeque};

use crate::limits::{MAX_QUEUE, MAX_UNPOLLED};
use crate::{Event, Group, Player, PlayerId};

pub(super) struct Queued {
    pub(super) event: Event,
    /// The context to confirm to the sender once the game has the data.
    pub(super) confirm: Option<u32>,
}

impl Queued {
    fn weight(&self) -> usize {
        let payload = match &self.event {
            Event::Data { data: bytes, .. } => bytes.len(),
            Event::JoinRequest { name, data, join_data, .. } => name.len() + data.len() + join_data.len(),
            Event::PlayerCreated(Player { name, data, .. })
            | Event::PlayerUpdated(Player { name, data, .. })
            | Event::PlayerDestroyed { player: Player { name, data, .. }, .. }
            | Event::GroupCreated(Group { name, data, .. })
            | Event::GroupUpdated(Group { name, data, .. })
            | Event::GroupDestroyed(Group { name, data, .. }) => name.len() + data.len(),
            _ => 0,
        };
        size_of::<Self>() + payload
    }

    pub(super) fn sender(&self) -> Option<PlayerId> {
        if let Event::Data { from, .. } = self.event { Some(from) } else { None }
    }
}

#[derive(Default)]
pub(super) struct Events {
    ready: VecDeque<Queued>,
    /// Data from players that the game has not heard of yet.
    held: BTreeMap<PlayerId, Vec<Queued>>,
    /// The weight of each sender's data, ready or held.
    unread: BTreeMap<PlayerId, usize>,
    weight: usize,
}

impl Events {
    pub(super) fn push(&mut self, event: Event) {
        self.push_queued(Queued { event, confirm: None });
    }

    pub(super) fn push_queued(&mut self, queued: Queued) {
        self.charge(&queued);
        self.ready.push_back(queued);
    }

    pub(super) fn hold(&mut self, from: PlayerId, queued: Queued) {
        self.charge(&queued);
        self.held.entry(from).or_default().push(queued);
    }

    pub(super) fn release(&mut self, from: PlayerId) {
        self.ready.extend(self.held.remove(&from).unwrap_or_default());
    }

    pub(super) fn discard_held(&mut self, from: PlayerId) {
        self.held.remove(&from).unwrap_or_default().iter().for_each(|queued| self.refund(queued));
    }

    pub(super) fn pop(&mut self) -> Option<Queued> {
        self.ready.pop_front().inspect(|queued| self.refund(queued))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.ready.is_empty()
    }

    /// Whether a sender has used up its share.
    pub(super) fn is_full_of(&self, from: PlayerId) -> bool {
        self.unread.get(&from).is_some_and(|weight| *weight >= MAX_QUEUE)
    }

    pub(super) fn overflows(&self) -> bool {
        self.weight > MAX_UNPOLLED
    }

    fn charge(&mut self, queued: &Queued) {
        self.weight += queued.weight();
        if let Some(from) = queued.sender() {
            *self.unread.entry(from).or_default() += queued.weight();
        }
    }

    fn refund(&mut self, queued: &Queued) {
        self.weight -= queued.weight();
        if let Some(from) = queued.sender()
            && let Some(left) = self.unread.remove(&from).map(|weight| weight - queued.weight())
            && left > 0
        {
            self.unread.insert(from, left);
        }
    }
}
