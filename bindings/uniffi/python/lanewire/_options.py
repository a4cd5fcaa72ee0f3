"""The keyword options of servers and clients."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any, TypedDict

from ._errors import ErrorCode, LanewireError
from ._native import Certificate, Interpolation, Rate, Tickets


class ListenerOptions(TypedDict, total=False):
    """Times are in seconds. docs/limits.md has the defaults."""

    certificate: Certificate
    advertised_host: str
    allowed_origins: list[str]
    allow_insecure: bool
    handshakes_per_second: int
    timeout: float
    join_timeout: float


class ServerOptions(ListenerOptions, total=False):
    """Times are in seconds. docs/limits.md has the defaults."""

    ask_admission: bool
    tickets: Tickets
    tick_rate: int
    first_tick: int
    history_ticks: int
    bytes_per_second: int
    call_rate: Rate
    max_peers: int
    max_joining: int
    max_peers_per_address: int
    max_entities: int
    max_entity_bytes: int
    max_server_message_bytes: int
    max_client_message_bytes: int
    max_unreliable_bytes: int
    queue_bytes: int
    total_queue_bytes: int
    max_requests: int
    request_timeout: float
    stall_timeout: float
    linger: float
    resume_grace: float
    snapshot_bytes: int | None
    joining_snapshot_bytes: int
    min_snapshot_rate: int
    grid_cell_size: float
    view_margin: float
    max_group_size: int
    write_bytes_per_second: int
    inbound_bytes_per_second: int
    inbound_messages_per_second: int
    inbound_decoded_bytes_per_second: int
    max_rewind: float


class ClientOptions(TypedDict, total=False):
    """Times are in seconds. docs/limits.md has the defaults."""

    join_data: bytes
    ticket: str
    resume_token: str | None
    resume: bool
    root_certificates: str
    allow_insecure: bool
    bytes_per_second: int
    queue_bytes: int
    max_entities: int
    max_requests: int
    request_timeout: float
    timeout: float
    join_timeout: float
    stall_timeout: float
    linger: float
    clock: bool
    interpolation: Interpolation
    max_extrapolation: float


def duration(name: str, seconds: float) -> timedelta:
    if not 0 <= seconds <= 1e9:
        raise LanewireError(ErrorCode.CONFIG, f"`{name}` must be from 0 to 10^9 seconds, not {seconds}")
    return timedelta(seconds=seconds)


def lower_options(options: Mapping[str, Any]) -> dict[str, Any]:
    times = ("timeout", "linger", "grace", "rewind", "extrapolation")
    return {name: duration(name, value) if name.endswith(times) else value for name, value in options.items()}
