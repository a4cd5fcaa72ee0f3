"""The client."""

from collections.abc import Mapping
from typing import Self, Unpack

from . import _native
from ._endpoint import Endpoint
from ._errors import translated
from ._events import ClientEvent
from ._native import Disconnect, PeerStats
from ._options import ClientOptions, lower_options
from ._schema import Schema
from ._server import Server
from ._values import Value, lower_fields


def _settings(
    schema: Schema | None, options: ClientOptions
) -> tuple[_native.Schema | None, _native.ClientOptions]:
    return None if schema is None else schema._native, _native.ClientOptions(**lower_options(options))


class Client(Endpoint[_native.Client, ClientEvent]):
    """A player's end of a session. In each frame, handle its `events`, send input, and `wait` or `flush`."""

    @classmethod
    @translated
    def connect(cls, url: str, schema: Schema | None = None, **options: Unpack[ClientOptions]) -> Self:
        """Starts to connect, and returns at once. The first event is `Connected` or `Disconnected`."""
        return cls(_native.Client.connect(url, *_settings(schema, options)))

    @classmethod
    @translated
    def connect_local(
        cls, server: Server, schema: Schema | None = None, **options: Unpack[ClientOptions]
    ) -> Self:
        """Starts to connect to a server in this process, with no socket."""
        return cls(_native.Client.connect_local(server._native, *_settings(schema, options)))

    @property
    @translated
    def is_connected(self) -> bool:
        """Whether the client has been admitted, and has not begun to close. It may be away."""
        return self._native.is_connected()

    @property
    @translated
    def is_away(self) -> bool:
        """Whether its link is lost, and it is dialling again."""
        return self._native.is_away()

    @property
    @translated
    def resume_token(self) -> str | None:
        """The secret with which a restarted client takes this session over. Keep it out of logs."""
        return self._native.resume_token()

    @translated
    def reconnect(self) -> None:
        """Gives up the link and resumes over a new one, without waiting for a timeout."""
        self._native.reconnect()

    @property
    @translated
    def is_synced(self) -> bool:
        """Whether everything that the client could see when it joined, or loaded its map, has arrived."""
        return self._native.is_synced()

    @property
    @translated
    def disconnect_reason(self) -> Disconnect | None:
        """Why the session ended, if it has."""
        return self._native.disconnect_reason()

    @property
    @translated
    def peer_id(self) -> int | None:
        """This client's id, once it has been admitted."""
        return self._native.peer_id()

    @property
    @translated
    def tick_rate(self) -> int | None:
        """The server's ticks a second, once the client has been admitted."""
        return self._native.tick_rate()

    @property
    @translated
    def server_tick(self) -> int:
        """The newest tick that the client has heard of."""
        return self._native.server_tick()

    @property
    @translated
    def map(self) -> int:
        """The map of the last `MapChanged` event, or 1 before any."""
        return self._native.map()

    @property
    @translated
    def map_name(self) -> str:
        """That map's name. The first map's is empty."""
        return self._native.map_name()

    @property
    @translated
    def is_loading(self) -> bool:
        """Whether the server waits for a call of `loaded`."""
        return self._native.is_loading()

    @translated
    def loaded(self, map: int) -> None:
        """Says that the game is ready for a map's entities. It does nothing for an earlier map."""
        self._native.loaded(map)

    @translated
    def stats(self) -> PeerStats:
        """The figures of the session."""
        return self._native.stats()

    @translated
    def owns(self, entity: int) -> bool:
        """Whether this client owns the entity."""
        return self._native.owns(entity)

    @translated
    def has_authority(self, entity: int) -> bool:
        """Whether this client has the entity's authority."""
        return self._native.has_authority(entity)

    @translated
    def send(self, lane: str, data: bytes) -> None:
        """Sends a message to the server."""
        self._native.send(lane, data)

    @translated
    def call(self, rpc: str, args: Mapping[str, Value] | None = None, *, entity: int | None = None) -> int:
        """Calls an RPC, and returns the id that a request's `Reply` carries."""
        return self._native.call(rpc, lower_fields(args), entity)
