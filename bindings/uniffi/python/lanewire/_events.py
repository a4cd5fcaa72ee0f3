"""The events of servers and clients, as classes for `match`."""

import dataclasses
import re
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeAlias, get_args

from . import _native
from ._errors import CallError
from ._native import CallFailure, Disconnect, PeerInfo
from ._values import Value, lift, lift_fields


@dataclass(frozen=True)
class JoinRequest:
    """A client waits for `accept` or `refuse`."""

    info: PeerInfo


@dataclass(frozen=True)
class Joined:
    """A peer has joined."""

    peer: int


@dataclass(frozen=True)
class JoinFailed:
    """A client went away before it had joined."""

    info: PeerInfo
    reason: Disconnect


@dataclass(frozen=True)
class Left:
    """A peer's session has ended."""

    peer: int
    reason: Disconnect


@dataclass(frozen=True)
class CallRefused:
    """A peer made a call that it may not."""

    peer: int
    rpc: str
    failure: CallFailure


@dataclass(frozen=True)
class Written:
    """A peer has written these fields, which nobody else has seen yet, when it knew of this tick."""

    peer: int
    entity: int
    fields: list[str]
    tick: int


@dataclass(frozen=True)
class Loaded:
    """A peer has loaded its map, and is now sent that map's entities."""

    peer: int
    map: int


@dataclass(frozen=True)
class Connected:
    """The server has admitted this client, which has this id."""

    peer: int


@dataclass(frozen=True)
class Synced:
    """Everything that the client could see when it joined, or loaded its map, has arrived."""

    tick: int


@dataclass(frozen=True)
class Disconnected:
    """The session has ended, or could not begin. The world stays readable."""

    reason: Disconnect


@dataclass(frozen=True)
class Spawned:
    """An entity has been spawned, or has come into view."""

    entity: int
    entity_type: str
    tick: int


@dataclass(frozen=True)
class Changed:
    """These fields of an entity have new values."""

    entity: int
    fields: list[str]
    tick: int


@dataclass(frozen=True)
class OwnerChanged:
    """An entity has a new owner, or none."""

    entity: int
    owner: int | None
    tick: int


@dataclass(frozen=True)
class AuthorityChanged:
    """Another peer may write an entity's client-written fields, or none may."""

    entity: int
    authority: int | None
    tick: int


@dataclass(frozen=True)
class ParentChanged:
    """An entity has a new parent, or none."""

    entity: int
    parent: int | None
    tick: int


@dataclass(frozen=True)
class GroupChanged:
    """An entity has joined or left a group."""

    entity: int
    group: int | None
    tick: int


@dataclass(frozen=True)
class MapChanged:
    """The client is in another map. It has no entity, and is sent none until it calls `loaded`."""

    map: int
    name: str
    tick: int


@dataclass(frozen=True)
class Despawned:
    """An entity has been despawned, or has gone out of view."""

    entity: int
    entity_type: str
    tick: int


@dataclass(frozen=True)
class Message:
    """A message on a lane. On a client it has no peer."""

    lane: str
    data: bytes
    tick: int
    _: KW_ONLY
    peer: int | None = None


@dataclass(frozen=True)
class Writable:
    """A send that was refused would now fit. There is no lane for calls."""

    lane: str | None
    _: KW_ONLY
    peer: int | None = None


@dataclass(frozen=True)
class Away:
    """A peer's link is lost, or with no peer this client's. `Back` or the session's end follows."""

    reason: Disconnect
    _: KW_ONLY
    peer: int | None = None


@dataclass(frozen=True)
class Back:
    """A peer, or this client, is here again. One that has restarted lacks its predecessor's messages."""

    peer: int | None = None
    restarted: bool = False


@dataclass(frozen=True)
class Call:
    """A call from the other side. Keep it to answer a request later."""

    rpc: str
    args: dict[str, Value]
    caller: int | None
    entity: int | None
    request: int | None
    tick: int
    view_tick: float | None


@dataclass(frozen=True)
class Reply:
    """The end of the request whose `call` returned this id."""

    id: int
    rpc: str
    tick: int
    failure: CallFailure | None
    _value: Value

    def result(self) -> Value:
        """Returns the result, or raises `CallError`."""
        if self.failure is not None:
            raise CallError(self.failure.code, self.failure.text)
        return self._value


_Shared: TypeAlias = Message | Writable | Away | Back | Call | Reply
ServerEvent: TypeAlias = JoinRequest | Joined | JoinFailed | Left | CallRefused | Written | Loaded | _Shared
_Relation: TypeAlias = OwnerChanged | AuthorityChanged | ParentChanged | GroupChanged
ClientEvent: TypeAlias = (
    Connected | Synced | Disconnected | MapChanged | Spawned | Changed | Despawned | _Relation | _Shared
)


def _classes(generated: object, union: object) -> dict[type, Any]:
    """Pairs variants like `ServerEvent.JOIN_REQUEST` with the classes here, which have the same fields."""
    return {
        getattr(generated, re.sub(r"\B(?=[A-Z])", "_", kind.__name__).upper()): kind
        for kind in get_args(union)
    }


_CLASSES = _classes(_native.ServerEvent, ServerEvent) | _classes(_native.ClientEvent, ClientEvent)


def lift_event(event: Any) -> Any:
    kind = _CLASSES[type(event)]
    if kind is Call:
        call = event.call
        args = lift_fields(call.args)
        return Call(call.rpc, args, call.caller, call.entity, call.request, call.tick, call.view_tick)
    if kind is Reply:
        outcome = event.outcome
        return Reply(outcome.id, outcome.rpc, outcome.tick, outcome.failure, lift(outcome.result))
    return kind(**{it.name: getattr(event, it.name, it.default) for it in dataclasses.fields(kind)})
