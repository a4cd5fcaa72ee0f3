"""A bad network on the link of a local client, for tests."""

from dataclasses import dataclass
from typing import Any

from . import _native
from ._options import duration


@dataclass(frozen=True, kw_only=True)
class Faults:
    """What one direction of a link does to its packets. Chances are from 0 to 1, and times are in seconds."""

    loss: float = 0
    delay: float = 0
    jitter: float = 0
    reordering: float = 0
    duplication: float = 0
    bytes_per_second: int | None = None


def lower_faults(faults: Faults) -> _native.Faults:
    times = {"delay": duration("delay", faults.delay), "jitter": duration("jitter", faults.jitter)}
    members: dict[str, Any] = vars(faults) | times
    return _native.Faults(**members)
