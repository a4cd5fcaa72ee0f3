"""Schemas, from a file or built at run time."""

import os
from collections.abc import Sequence
from typing import Any, Self

from . import _native
from ._errors import translated
from ._native import Audience, EntityDef, FieldDef, FieldType, LaneDef, RpcDef, Writer
from ._values import Value, lower


class Schema:
    """The description of a game's entity types, RPCs and lanes."""

    def __init__(self, native: _native.Schema) -> None:
        self._native = native

    @classmethod
    @translated
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads a schema file."""
        return cls(_native.Schema.load(os.fspath(path)))

    @classmethod
    @translated
    def from_toml(cls, text: str) -> Self:
        """Reads the text of a schema file."""
        return cls(_native.Schema.from_toml(text))

    @classmethod
    @translated
    def build(
        cls,
        name: str,
        entity_types: Sequence[EntityDef] = (),
        rpcs: Sequence[RpcDef] = (),
        lanes: Sequence[LaneDef] = (),
        input: FieldDef | None = None,
    ) -> Self:
        """Checks these definitions, and makes a schema of them. A client sends an `input` in each tick."""
        return cls(_native.build_schema(name, list(entity_types), list(rpcs), list(lanes), input))

    @property
    @translated
    def name(self) -> str:
        """The game's name."""
        return self._native.name()

    @property
    @translated
    def entity_types(self) -> list[str]:
        """The names of the entity types."""
        return self._native.entity_types()

    @property
    @translated
    def rpcs(self) -> list[str]:
        """The names of the RPCs."""
        return self._native.rpcs()

    @property
    @translated
    def lanes(self) -> list[str]:
        """The names of the lanes."""
        return self._native.lanes()

    @translated
    def fields(self, entity_type: str) -> list[str]:
        """The names of an entity type's fields."""
        return self._native.fields(entity_type)


def _resolve(kind: str | FieldType) -> FieldType:
    return FieldType.simple(kind) if isinstance(kind, str) else kind


@translated
def field(
    name: str,
    kind: str | FieldType,
    *,
    default: Value = None,
    quantized: tuple[float, float, float] | None = None,
    bits: int | None = None,
    max: int | None = None,
    to: Audience = Audience.ALL,
    writer: Writer = Writer.SERVER,
    spatial: bool = False,
) -> FieldDef:
    """A field, an argument or a result. `quantized` is the lowest value, the highest and the step."""
    grid = (
        None
        if quantized is None
        else _native.Quantization(min=quantized[0], max=quantized[1], step=quantized[2])
    )
    return FieldDef(
        name=name,
        field_type=_resolve(kind),
        default_value=None if default is None else lower(default),
        quantization=grid,
        bits=bits,
        max=max,
        to=to,
        writer=writer,
        spatial=spatial,
    )


@translated
def optional_of(content: str | FieldType) -> FieldType:
    """The type of a value or None."""
    return FieldType.optional_of(_resolve(content))


@translated
def list_of(element: str | FieldType) -> FieldType:
    """The type of a list."""
    return FieldType.list_of(_resolve(element))


@translated
def map_of(key: str | FieldType, element: str | FieldType) -> FieldType:
    """The type of a map."""
    return FieldType.map_of(_resolve(key), _resolve(element))


@translated
def struct_of(name: str, *fields: FieldDef) -> FieldType:
    """The type of a struct."""
    return FieldType.structure(name, list(fields))


@translated
def enum_of(name: str, *variants: str | FieldDef) -> FieldType:
    """The type of an enum. A variant that is given as a field carries a value of it."""
    kinds: Any = _native.Variant
    return FieldType.enumeration(
        name, [kinds.PLAIN(each) if isinstance(each, str) else kinds.CARRYING(each) for each in variants]
    )
