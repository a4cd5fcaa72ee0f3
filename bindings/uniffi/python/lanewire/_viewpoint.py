"""The places that a peer sees from."""

from collections.abc import Sequence
from typing import Any, Self

from . import _native
from ._errors import ErrorCode, LanewireError

# The generated variants become subclasses only at run time, where a type checker cannot follow.
_Viewpoint: Any = _native.Viewpoint


class Viewpoint:
    """A place that a peer sees from. Entities with `Interest.DISTANCE` are seen within its radius."""

    def __init__(self, native: _native.Viewpoint) -> None:
        self._native = native

    @classmethod
    def at(cls, position: Sequence[float], radius: float) -> Self:
        """A fixed place. A position of two components is (x, y, 0)."""
        if len(position) not in (2, 3):
            raise LanewireError(ErrorCode.VALUE, f"a position has 2 or 3 components, not {len(position)}")
        x, y, z = (*position, 0.0)[:3]
        return cls(_Viewpoint.AT(x=x, y=y, z=z, radius=radius))

    @classmethod
    def following(cls, entity: int, radius: float) -> Self:
        """An entity's position. It stays where one that despawns last was."""
        return cls(_Viewpoint.FOLLOWING(entity=entity, radius=radius))
