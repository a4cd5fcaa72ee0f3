"""What servers and clients have in common."""

import time
from collections.abc import Iterator, Mapping
from typing import Generic, Self, TypeVar

from . import _native
from ._errors import translated
from ._events import Call, lift_event
from ._native import Usage
from ._options import duration
from ._schema import Schema
from ._values import Value, lift, lift_fields, lower, lower_fields

_Native = TypeVar("_Native", _native.Server, _native.Client)
_Event = TypeVar("_Event")

# Python handles Ctrl-C only between native calls.
_LONGEST_NATIVE_WAIT = 0.05


def _to_answer(call: Call) -> _native.IncomingCall:
    return _native.IncomingCall(
        rpc=call.rpc, args={}, caller=call.caller, entity=call.entity, request=call.request, tick=call.tick
    )


class Endpoint(Generic[_Native, _Event]):
    """A server or a client. Leaving a `with` block shuts it down."""

    def __init__(self, native: _Native) -> None:
        self._native: _Native = native

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()

    def events(self) -> Iterator[_Event]:
        """Polls until all that had arrived has been handled. Do so in every tick or frame."""
        while (event := self.poll()) is not None:
            yield event

    @translated
    def poll(self) -> _Event | None:
        """The next event, if there is one."""
        native = self._native.poll()
        event: _Event | None = None if native is None else lift_event(native)
        return event

    @translated
    def wait(self, timeout: float) -> bool:
        """Blocks until something arrives, which may give no event, or is false after `timeout` seconds."""
        deadline = time.monotonic() + duration("timeout", timeout).total_seconds()
        while True:
            left = max(deadline - time.monotonic(), 0)
            if self._native.wait(duration("timeout", min(left, _LONGEST_NATIVE_WAIT))):
                return True
            if left <= _LONGEST_NATIVE_WAIT:
                return False

    @translated
    def flush(self) -> None:
        """Sends what is queued, without waiting for the next tick or frame."""
        self._native.flush()

    @translated
    def close(self, text: str = "", game_code: int | None = None) -> None:
        """Starts to close. Keep polling to learn whether all reliable data arrived."""
        self._native.close_with(text, game_code)

    @translated
    def shutdown(self) -> None:
        """Closes, and returns once the thread has ended and the sockets are free."""
        self._native.shutdown()

    @property
    @translated
    def schema(self) -> Schema:
        """The schema in use. A client with none of its own has the server's, once connected."""
        return Schema(self._native.schema())

    @translated
    def __contains__(self, entity: int) -> bool:
        """Whether the entity is here."""
        return self._native.contains(entity)

    @translated
    def entities(self, entity_type: str | None = None) -> list[int]:
        """The entities that are here: all of them, or those of one type."""
        return self._native.entities(entity_type)

    @translated
    def type_of(self, entity: int) -> str:
        """The name of an entity's type."""
        return self._native.type_of(entity)

    @translated
    def owner(self, entity: int) -> int | None:
        """An entity's owner, if it has one."""
        return self._native.owner(entity)

    @translated
    def authority(self, entity: int) -> int | None:
        """The peer that may write an entity's client-written fields, if any may."""
        return self._native.authority(entity)

    @translated
    def parent(self, entity: int) -> int | None:
        """An entity's parent, if it has one."""
        return self._native.parent(entity)

    @translated
    def children(self, entity: int) -> list[int]:
        """Those of an entity's children that are here, in no particular order."""
        return self._native.children(entity)

    @translated
    def group(self, entity: int) -> int | None:
        """An entity's group, if it is in one."""
        return self._native.group(entity)

    @translated
    def group_members(self, group: int) -> list[int]:
        """Those of a group's members that are here, in no particular order."""
        return self._native.group_members(group)

    @translated
    def read(self, entity: int) -> dict[str, Value]:
        """All of an entity's fields."""
        return lift_fields(self._native.read(entity))

    @translated
    def read_all(self, entity_type: str) -> dict[int, dict[str, Value]]:
        """All fields of all entities of one type, in one call."""
        return {entity: lift_fields(fields) for entity, fields in self._native.read_all(entity_type).items()}

    @translated
    def get(self, entity: int, field: str) -> Value:
        """One field."""
        return lift(self._native.get(entity, field))

    @translated
    def set(self, entity: int, field: str, value: Value) -> None:
        """Writes one field. A client needs the entity's authority, and writes only client-written fields."""
        self._native.set(entity, field, lower(value))

    @translated
    def write(self, entity: int, fields: Mapping[str, Value]) -> None:
        """Writes these fields and leaves the others: all of them, or none if one is refused."""
        self._native.write(entity, lower_fields(fields))

    @translated
    def item_count(self, entity: int, field: str) -> int:
        """The number of elements in a list or a map."""
        return self._native.item_count(entity, field)

    @translated
    def item(self, entity: int, field: str, key: Value) -> Value:
        """The element of a list at an index, or of a map at a key, or None."""
        return lift(self._native.item(entity, field, lower(key)))

    @translated
    def reply(self, call: Call, result: Value) -> None:
        """Answers a request, now or later."""
        self._native.reply(_to_answer(call), lower(result))

    @translated
    def reply_error(self, call: Call, text: str) -> None:
        """Ends a request with a failure and this text."""
        self._native.reply_error(_to_answer(call), text)

    @translated
    def type_usage(self, entity_type: str) -> Usage:
        """The records of one entity type: on a server, for all peers together."""
        return self._native.type_usage(entity_type)

    @translated
    def field_usage(self, entity_type: str, field: str) -> Usage:
        """The values of one field. Their bytes are also in its type's."""
        return self._native.field_usage(entity_type, field)

    @translated
    def rpc_usage(self, rpc: str) -> Usage:
        """The calls of one RPC, with the bytes of calls and replies in both directions."""
        return self._native.rpc_usage(rpc)
