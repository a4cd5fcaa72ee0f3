"""Ports that many matches share."""

from collections.abc import Sequence
from typing import Self, Unpack

from . import _native
from ._errors import translated
from ._options import ListenerOptions, lower_options


def places(urls: str | Sequence[str]) -> list[str]:
    return [urls] if isinstance(urls, str) else list(urls)


class Listener:
    """The ports, the certificate and the I/O thread of many matches, which `Server.listen_on` starts."""

    def __init__(self, native: _native.Listener) -> None:
        self._native = native

    @classmethod
    @translated
    def listen(cls, urls: str | Sequence[str], **options: Unpack[ListenerOptions]) -> Self:
        """Listens at URLs with no path, such as `quic://0.0.0.0:7777`."""
        return cls(_native.Listener.listen(places(urls), _native.ListenerOptions(**lower_options(options))))

    @property
    @translated
    def addresses(self) -> list[str]:
        """Each address and port really bound."""
        return self._native.addresses()

    def shutdown(self) -> None:
        """Takes no more matches. The ports are free once the last one has been shut down too."""
        self._native.shutdown()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
