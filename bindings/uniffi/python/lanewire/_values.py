"""Converts between plain Python values and those of the generated module."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from . import _native
from ._errors import ErrorCode, LanewireError

Value: TypeAlias = Any
"""None, a bool, int, float, str or bytes, or a list or dict of these. The schema says which."""

# The generated variants become subclasses only at run time, where a type checker cannot follow.
_Value: Any = _native.Value

# Deeper than any schema allows, so that a value which holds itself is refused.
_MAX_DEPTH = 64


def lower(value: object, depth: int = 0) -> Any:
    if depth > _MAX_DEPTH:
        raise LanewireError(ErrorCode.VALUE, "the value is nested too deeply, or holds itself")
    match value:
        case None:
            return _Value.NULL()
        case bool():
            return _Value.FLAG(value)
        case int() if not -(2**63) <= value < 2**64:
            raise LanewireError(ErrorCode.VALUE, "an integer does not fit in 64 bits")
        case int():
            return _Value.SIGNED(value) if value < 0 else _Value.UNSIGNED(value)
        case float():
            return _Value.REAL(value)
        case str():
            return _Value.TEXT(value)
        case bytes() | bytearray() | memoryview():
            return _Value.BLOB(bytes(value))
        case list() | tuple():
            return _Value.ITEMS([lower(item, depth + 1) for item in value])
        case Mapping():
            pairs = ((lower(key, depth + 1), lower(item, depth + 1)) for key, item in value.items())
            return _Value.ENTRIES([_native.MapEntry(key=key, value=item) for key, item in pairs])
    raise LanewireError(ErrorCode.VALUE, f"no field can hold a {type(value).__name__}")


def lift(value: Any) -> Value:
    match value:
        case None | _Value.NULL():
            return None
        case _Value.ITEMS():
            return [lift(item) for item in value.value]
        case _Value.ENTRIES():
            return {lift(entry.key): lift(entry.value) for entry in value.value}
        case _Value.FIELDS():
            return lift_fields(value.value)
    return value.value


def lower_fields(fields: Mapping[str, object] | None) -> dict[str, Any]:
    return {name: lower(value) for name, value in (fields or {}).items()}


def lift_fields(fields: Mapping[str, Any]) -> dict[str, Value]:
    return {name: lift(value) for name, value in fields.items()}
