"""The server, and the pacer for its loop."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Self, Unpack

from . import _native
from ._endpoint import Endpoint
from ._errors import translated
from ._events import ServerEvent
from ._listener import Listener, places
from ._native import InputStats, Interest, PeerInfo, PeerStats, Visibility
from ._options import ServerOptions, lower_options
from ._scene import Input, Rewound
from ._schema import Schema
from ._values import Value, lift, lower, lower_fields
from ._viewpoint import Viewpoint


class Server(Endpoint[_native.Server, ServerEvent]):
    """An authoritative server. In each step, handle its `events`, change the world, and `tick`."""

    @classmethod
    @translated
    def listen(cls, urls: str | Sequence[str], schema: Schema, **options: Unpack[ServerOptions]) -> Self:
        """Listens at URLs such as `quic://0.0.0.0:7777`. With none, it has only local clients."""
        settings = _native.ServerOptions(**lower_options(options))
        return cls(_native.Server.listen(places(urls), schema._native, settings))

    @classmethod
    @translated
    def listen_on(
        cls, listener: Listener, path: str, schema: Schema, **options: Unpack[ServerOptions]
    ) -> Self:
        """Starts the match at a path such as `/eu/42` on a listener, whose own options hold there."""
        settings = _native.ServerOptions(**lower_options(options))
        return cls(_native.Server.listen_on(listener._native, path, schema._native, settings))

    @property
    @translated
    def empty_for(self) -> float:
        """The seconds since the last peer left, or since the start. It is 0 while any is here or away."""
        return self._native.empty_for().total_seconds()

    @property
    @translated
    def join_url(self) -> str:
        """What players connect to."""
        return self._native.join_url()

    @property
    @translated
    def join_urls(self) -> list[str]:
        """A URL for each place that the server listens at."""
        return self._native.join_urls()

    @property
    @translated
    def current_tick(self) -> int:
        """The number of the tick in progress."""
        return self._native.current_tick()

    @translated
    def tick(self) -> None:
        """Ends the tick, and sends its state, calls and messages."""
        self._native.tick()

    @translated
    def accept(self, peer: int) -> None:
        """Admits a client after its `JoinRequest`."""
        self._native.accept(peer)

    @translated
    def refuse(self, peer: int, text: str) -> None:
        """Turns a client away after its `JoinRequest`."""
        self._native.refuse(peer, text)

    @translated
    def kick(self, peer: int, text: str, game_code: int | None = None) -> None:
        """Removes a peer."""
        self._native.kick(peer, text, game_code)

    @translated
    def peers(self) -> list[int]:
        """The peers that have joined."""
        return self._native.peers()

    @translated
    def peer(self, peer: int) -> PeerInfo:
        """Who a peer is."""
        return self._native.peer(peer)

    @translated
    def is_away(self, peer: int) -> bool:
        """Whether a peer is between its `Away` and its `Back`."""
        return self._native.is_away(peer)

    @translated
    def stats(self, peer: int) -> PeerStats:
        """The figures of a peer's session."""
        return self._native.stats(peer)

    @translated
    def send(self, peer: int, lane: str, data: bytes) -> None:
        """Sends a message to one peer."""
        self._native.send(peer, lane, data)

    @translated
    def broadcast(self, lane: str, data: bytes) -> None:
        """Sends a message to every peer."""
        self._native.broadcast(lane, data)

    @translated
    def call(
        self,
        rpc: str,
        args: Mapping[str, Value] | None = None,
        *,
        entity: int | None = None,
        peer: int | None = None,
    ) -> int:
        """Calls an RPC, and returns the id that a request's `Reply` carries."""
        return self._native.call(rpc, lower_fields(args), entity, peer)

    @translated
    def spawn(
        self, entity_type: str, fields: Mapping[str, Value] | None = None, *, owner: int | None = None
    ) -> int:
        """Spawns an entity. Fields that are left out have their defaults."""
        return self._native.spawn(entity_type, lower_fields(fields), owner)

    @translated
    def despawn(self, entity: int) -> None:
        """Removes an entity, and despawns or detaches its children as their types declare."""
        self._native.despawn(entity)

    @translated
    def set_item(self, entity: int, field: str, key: Value, value: Value) -> None:
        """Writes one element of a list or a map."""
        self._native.set_item(entity, field, lower(key), lower(value))

    @translated
    def push_item(self, entity: int, field: str, value: Value) -> None:
        """Appends to a list."""
        self._native.push_item(entity, field, lower(value))

    @translated
    def remove_item(self, entity: int, field: str, key: Value) -> None:
        """Removes one entry of a map, or one element of a list."""
        self._native.remove_item(entity, field, lower(key))

    @translated
    def owned_by(self, peer: int) -> list[int]:
        """The entities that a peer owns."""
        return self._native.owned_by(peer)

    @translated
    def set_owner(self, entity: int, owner: int | None) -> None:
        """Gives an entity to a peer, or with None to the server. Its authority goes along, unless lent."""
        self._native.set_owner(entity, owner)

    @translated
    def set_parent(self, entity: int, parent: int | None) -> None:
        """Puts an entity under a parent, or under none. A peer sees it only while it sees the parent."""
        self._native.set_parent(entity, parent)

    @translated
    def set_group(self, entity: int, group: int | None) -> None:
        """Puts an entity in a group, or in none. A client has a group's members as of one tick."""
        self._native.set_group(entity, group)

    @translated
    def set_authority(self, entity: int, peer: int | None) -> None:
        """Lets one peer write an entity's client-written fields, or none. Earlier writes become void."""
        self._native.set_authority(entity, peer)

    @translated
    def previous(self, entity: int, field: str) -> Value:
        """One field as it was before a client wrote it in this tick, or as it is if none has."""
        return lift(self._native.previous(entity, field))

    @translated
    def reject_writes(self, entity: int) -> None:
        """Sets every field that a client wrote in this tick back to its previous value."""
        self._native.reject_writes(entity)

    @translated
    def change_map(self, name: str, keep: Iterable[int] = ()) -> int:
        """Replaces all maps with a new main one, which has every peer, `keep` and their descendants."""
        return self._native.change_map(name, list(keep))

    @translated
    def create_map(self, name: str) -> int:
        """Adds an empty map beside the others."""
        return self._native.create_map(name)

    @translated
    def remove_map(self, map: int) -> None:
        """Removes a map that has no peer and is not the main one, and despawns its entities."""
        self._native.remove_map(map)

    @property
    @translated
    def main_map(self) -> int:
        """The map that peers join, and in which entities with no owner spawn."""
        return self._native.main_map()

    @translated
    def map_name(self, map: int) -> str:
        """The name that a map was made with."""
        return self._native.map_name(map)

    @translated
    def map(self, entity: int) -> int:
        """The map that an entity is in."""
        return self._native.map(entity)

    @translated
    def set_map(self, entity: int, map: int) -> None:
        """Moves an entity and its descendants to a map. If it has a parent in another, it is detached."""
        self._native.set_map(entity, map)

    @translated
    def peer_map(self, peer: int) -> int:
        """The map that a peer is in or is loading."""
        return self._native.peer_map(peer)

    @translated
    def is_loading(self, peer: int) -> bool:
        """Whether a peer has yet to load its map."""
        return self._native.is_loading(peer)

    @translated
    def move_peer(self, peer: int, map: int) -> None:
        """Moves one peer to a map, without its entities. It is sent none until its `Loaded` event."""
        self._native.move_peer(peer, map)

    @translated
    def set_interest(self, entity: int, interest: Interest) -> None:
        """Sets who sees one entity, in place of its type's interest."""
        self._native.set_interest(entity, interest)

    @translated
    def set_visibility(self, entity: int, peer: int, visibility: Visibility) -> None:
        """Shows or hides an entity for one peer."""
        self._native.set_visibility(entity, peer, visibility)

    @translated
    def is_visible(self, entity: int, peer: int) -> bool:
        """Whether a peer may see an entity now."""
        return self._native.is_visible(entity, peer)

    @translated
    def set_peer_team(self, peer: int, team: int | None) -> None:
        """Puts a peer in a team, or in none. Teams and rooms are any 32-bit numbers, 0 included."""
        self._native.set_peer_team(peer, team)

    @translated
    def peer_team(self, peer: int) -> int | None:
        """A peer's team."""
        return self._native.peer_team(peer)

    @translated
    def set_team(self, entity: int, team: int | None) -> None:
        """Gives an entity a team of its own. With None, as at first, it has its owner's."""
        self._native.set_team(entity, team)

    @translated
    def team(self, entity: int) -> int | None:
        """An entity's team: its own, or else its owner's."""
        return self._native.team(entity)

    @translated
    def set_room(self, entity: int, room: int | None) -> None:
        """Puts an entity in a room, or in none. Only peers in that room then see it, its owner included."""
        self._native.set_room(entity, room)

    @translated
    def room(self, entity: int) -> int | None:
        """An entity's room."""
        return self._native.room(entity)

    @translated
    def join_room(self, peer: int, room: int) -> None:
        """Adds a peer to a room. It may be in many."""
        self._native.join_room(peer, room)

    @translated
    def leave_room(self, peer: int, room: int) -> None:
        """Takes a peer out of a room, if it is there."""
        self._native.leave_room(peer, room)

    @translated
    def set_viewpoints(self, peer: int, viewpoints: Iterable[Viewpoint]) -> None:
        """Replaces a peer's viewpoints, of which it may have 64."""
        self._native.set_viewpoints(peer, [viewpoint._native for viewpoint in viewpoints])

    @translated
    def set_priority(self, entity: int, priority: float) -> None:
        """Sets one entity's weight, from 0.001 to 1000, in place of its type's."""
        self._native.set_priority(entity, priority)

    @translated
    def set_snapshot_bytes(self, peer: int, limit: int | None) -> None:
        """Sets the state that one peer is sent in a tick. None is one packet."""
        self._native.set_snapshot_bytes(peer, limit)

    @translated
    def input(self, peer: int) -> Input | None:
        """A peer's input for this tick, if it has one. Ask after polling."""
        native = self._native.input(peer)
        return None if native is None else Input(lift(native.value), native.number, native.missed)

    @translated
    def input_stats(self, peer: int) -> InputStats:
        """What has become of a peer's inputs."""
        return self._native.input_stats(peer)

    @translated
    def teleport(self, entity: int) -> None:
        """Says that an entity jumps in this tick, so that no client glides or smooths it there."""
        self._native.teleport(entity)

    @translated
    def rewind(self, peer: int) -> Rewound:
        """The world as a peer was drawing it when it sampled this tick's input, within `max_rewind`."""
        return Rewound(self._native.rewind(peer))

    @translated
    def rewind_to(self, peer: int, tick: float | None) -> Rewound:
        """The world as a peer would draw it at a tick, such as a call's `view_tick`, or else as it is."""
        return Rewound(self._native.rewind_to(peer, tick))


class Pacer:
    """Sleeps from one tick to the next, without drift."""

    @translated
    def __init__(self, ticks_per_second: int) -> None:
        self._native = _native.Pacer(ticks_per_second)

    def wait(self) -> int:
        """Sleeps until the next tick is due, and returns how many were skipped after a hitch."""
        return self._native.wait_for_tick()
