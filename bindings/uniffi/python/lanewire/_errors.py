"""The package's exceptions, and the translation of the generated module's into them."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from . import _native

ErrorCode = _native.ErrorCode

_P = ParamSpec("_P")
_R = TypeVar("_R")


class LanewireError(Exception):
    """A call was refused, and changed nothing. Its text names the cause."""

    def __init__(self, code: ErrorCode, text: str) -> None:
        super().__init__(text)
        self.code = code


class CallError(Exception):
    """A request ended with no result."""

    def __init__(self, code: ErrorCode, text: str) -> None:
        super().__init__(text)
        self.code = code


def translated(function: Callable[_P, _R]) -> Callable[_P, _R]:
    @functools.wraps(function)
    def wrapper(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        try:
            return function(*args, **kwargs)
        except _native.LanewireError as error:
            raise LanewireError(vars(error)["code"], vars(error)["text"]) from None

    return wrapper
