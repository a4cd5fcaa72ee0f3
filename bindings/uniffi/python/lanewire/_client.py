"""The client."""

from collections.abc import Mapping
from typing import Self, Unpack

from . import _native
from ._endpoint import Endpoint
from ._errors import translated
from ._events import ClientEvent
from ._faults import Faults, lower_faults
from ._native import Confirmed, Disconnect, Interpolation, PeerStats, Time
from ._options import ClientOptions, lower_options
from ._scene import Scene
from ._schema import Schema
from ._server import Server
from ._values import Value, lift, lower, lower_fields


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
        cls,
        server: Server,
        schema: Schema | None = None,
        *,
        faults: Faults | None = None,
        seed: int = 0,
        **options: Unpack[ClientOptions],
    ) -> Self:
        """Starts to connect to a server in this process, with no socket. `faults` are for both directions."""
        path = lower_faults(faults or Faults())
        return cls(_native.Client.connect_local(server._native, *_settings(schema, options), path, seed))

    @translated
    def set_faults(self, to_server: Faults, to_client: Faults) -> None:
        """Replaces the faults of a local client's link."""
        self._native.set_faults(lower_faults(to_server), lower_faults(to_client))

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

    @property
    @translated
    def time(self) -> Time | None:
        """The server's time, from a round trip after the client has started its clock."""
        return self._native.time()

    @property
    @translated
    def inputs_due(self) -> int:
        """How many inputs to sample and send now, after polling. It comes to one for each tick."""
        return self._native.inputs_due()

    @property
    @translated
    def input_fraction(self) -> float:
        """How much of the time to the next input has passed, from 0 to 1."""
        return self._native.input_fraction()

    @translated
    def send_input(self, input: Value) -> int:
        """Queues one tick's input, and returns its number."""
        return self._native.send_input(lower(input))

    @translated
    def input(self, number: int) -> Value:
        """One of the last 256 inputs, quantized as the server reads it. Predict with this."""
        return lift(self._native.input(number))

    @translated
    def predict(self, entity: int | None) -> None:
        """Chooses the entity that the game predicts, together with its group, or nothing."""
        self._native.predict(entity)

    @translated
    def reconcile(self) -> Confirmed | None:
        """How far the predicted entity is confirmed, if that is further than at the last call."""
        return self._native.reconcile()

    @property
    @translated
    def scene(self) -> Scene:
        """The world to draw."""
        return Scene(self._native.scene())

    @translated
    def set_interpolation(self, interpolation: Interpolation) -> None:
        """Changes the option `interpolation`."""
        self._native.set_interpolation(interpolation)
