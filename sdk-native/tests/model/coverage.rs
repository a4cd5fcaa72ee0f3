//! Counts the paths that the games reach, so that a generator that stops reaching one fails the test.

use std::cell::RefCell;
use std::collections::BTreeMap;

const REQUIRED: &[&str] = &[
    "a big value was checked on a client",
    "a call came with the spawn of its entity",
    "a call outlived its entity",
    "a call outlived its entity's parent",
    "a call ran just before a change of map",
    "a call was refused: entity gone",
    "a call was refused: map changed",
    "a call was refused: not the owner",
    "a child outlived its parent",
    "a child was hidden with its parent",
    "a child was seen whatever its distance",
    "a child went with its parent",
    "a client had a grandchild",
    "a client joined a later map",
    "a client left",
    "a client read its pending write",
    "a client stalled",
    "a client synced again",
    "a client was kicked",
    "a client was slow to load",
    "a client woke to a slot's next occupant",
    "a client's big write landed",
    "a client's last write stood",
    "a client's request ended: map changed",
    "a client's write was overruled",
    "a close delivered everything",
    "a cycle was refused",
    "a delay spiked",
    "a descendant was kept for a new map",
    "a forbidden call was refused at the client",
    "a forbidden write was refused at the client",
    "a former holder's write was void",
    "a full group was refused",
    "a group changed on a client",
    "a group had a member that a peer could not see",
    "a group was joined and left in one tick",
    "a group's small records were too many for a datagram",
    "a hidden marker was searched for",
    "a holder left",
    "a holder lost sight of its entity",
    "a holder was refused a private field",
    "a holder was refused an owner's call",
    "a holder's bytes were searched for a private marker",
    "a holder's write landed",
    "a joiner was sent more than its steady budget",
    "a large budget took several packets",
    "a late joiner synced",
    "a link timed out",
    "a loan outlasted an owner",
    "a map outgrew its tombstones",
    "a map was removed",
    "a member despawned with its group",
    "a member spawned with its group",
    "a move overtook a load",
    "a client lost its link while it resumed",
    "a client resumed",
    "a one-way partition",
    "a parent changed on a client",
    "a peer had several viewpoints",
    "a peer kept an entity and left its team",
    "a peer saw into one of its rooms",
    "a peer was moved twice in one tick",
    "a private marker reached its owner",
    "a record overdrew a tiny budget",
    "a reliable call ran on a client",
    "a reliable call ran on the server",
    "a reliable message arrived",
    "a reply named an entity",
    "a request ended: disconnected",
    "a request ended: failed",
    "a request ended: refused",
    "a request ended: result",
    "a request ended: timeout",
    "a room hid an entity from its owner",
    "a sequenced message arrived",
    "a stale handle was refused",
    "a team's marker reached a mate",
    "a team's marker was searched for",
    "a two-way partition",
    "a value went A, B, A",
    "a viewpoint followed its entity",
    "a viewpoint outlived its entity",
    "a write was clamped",
    "a write was rejected",
    "a write was void since the server's crossed it",
    "an ancestor became a child",
    "an authority changed on a client",
    "an entity came back after a change of map",
    "an entity came back into view",
    "an entity jumped into range",
    "an entity jumped out of range",
    "an entity stayed seen in the band",
    "an entity stayed unseen in the band",
    "an entity was seen by its own team",
    "an entity was seen by its owner's team",
    "an entity was shown by hand outside its room",
    "an entity with an update rate changed",
    "an owner changed on a client",
    "an owner's entity was released",
    "an owner's write landed",
    "an unreliable call ran on a client",
    "an unreliable call ran on the server",
    "an unreliable message arrived",
    "an unreliable message was lost",
    "entities waited for the budget",
    "markers were found at all 8 bit offsets",
    "members changed together",
    "one packet was not enough",
    "the server flushed between ticks",
    "the server stalled",
    "the server's request ended: map changed",
];

thread_local! {
    static COUNTS: RefCell<BTreeMap<&'static str, u64>> = const { RefCell::new(BTreeMap::new()) };
}

pub(crate) fn reached(path: &'static str) {
    COUNTS.with_borrow_mut(|counts| *counts.entry(path).or_default() += 1);
}

pub(crate) fn reached_if(condition: bool, path: &'static str) {
    if condition {
        reached(path);
    }
}

pub(crate) fn print() {
    COUNTS.with_borrow(|counts| counts.iter().for_each(|(path, count)| println!("{count:>8}  {path}")));
}

pub(crate) fn check() {
    let reached: Vec<_> = COUNTS.with_borrow(|counts| counts.keys().copied().collect());
    let missed: Vec<_> = REQUIRED.iter().filter(|path| !reached.contains(path)).collect();
    assert!(missed.is_empty(), "no game reached {missed:?}");
    let unlisted: Vec<_> = reached.iter().filter(|path| !REQUIRED.contains(path)).collect();
    assert!(unlisted.is_empty(), "add {unlisted:?} to REQUIRED");
}
