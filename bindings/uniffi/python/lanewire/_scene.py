"""The world at the tick that a client draws, a peer's input, and the smoothing of poses."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from . import _native
from ._errors import translated
from ._native import Pose
from ._options import duration
from ._values import Value, lift

_Native = TypeVar("_Native", _native.Scene, _native.Rewound)


@dataclass(frozen=True)
class Input:
    """A peer's input for one tick. If it is `missed`, the next is late and this is the last again."""

    value: Value
    number: int
    missed: bool


class _View(Generic[_Native]):
    def __init__(self, native: _Native) -> None:
        self._native: _Native = native

    @translated
    def __contains__(self, entity: int) -> bool:
        """Whether the entity is here."""
        return self._native.contains(entity)

    @translated
    def entities(self) -> list[int]:
        """The entities that are here."""
        return self._native.entities()

    @translated
    def get(self, entity: int, field: str) -> Value:
        """One field."""
        return lift(self._native.get(entity, field))

    @translated
    def parent(self, entity: int) -> int | None:
        """The parent that an entity's fields are relative to."""
        return self._native.parent(entity)

    @translated
    def pose(self, entity: int) -> Pose:
        """An entity's spatial fields, composed with those of its ancestors."""
        return self._native.pose(entity)


class Scene(_View[_native.Scene]):
    """A client's world a little in the past, blended between states. It moves on as the client polls."""


class Rewound(_View[_native.Rewound]):
    """The server's world as one peer drew it. Read it in the tick in which it was made."""

    @property
    @translated
    def tick(self) -> float:
        """The tick, with its fraction."""
        return self._native.tick()


class Smoother:
    """Spreads the jump of a corrected prediction over the next frames. Times are in seconds."""

    @translated
    def __init__(self, half_life: float, snap_distance: float) -> None:
        self._native = _native.Smoother(duration("half_life", half_life), snap_distance)

    @translated
    def correct(self, before: Pose, after: Pose) -> None:
        """Takes the predicted pose from before and after a replay."""
        self._native.correct(before, after)

    @translated
    def reset(self) -> None:
        """Forgets the error, as after a teleport."""
        self._native.reset()

    @translated
    def smooth(self, pose: Pose, elapsed: float) -> Pose:
        """The pose to draw for a predicted one, `elapsed` after the last frame."""
        return self._native.smooth(pose, duration("elapsed", elapsed))
