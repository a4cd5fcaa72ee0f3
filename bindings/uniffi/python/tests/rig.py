"""A server and its clients over loopback QUIC, stepped on the test's thread."""

import contextlib
import time
import unittest
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar, Unpack

from lanewire import Client, ClientOptions, ErrorCode, LanewireError, Schema, Server, ServerOptions

SCHEMA = Schema.load(Path(__file__).with_name("game.toml"))
LOOPBACK = "quic://127.0.0.1:0"

Event = TypeVar("Event")


class Rig(unittest.TestCase):
    def host(self, schema: Schema = SCHEMA, **options: Unpack[ServerOptions]) -> Server:
        self.server = self.enterContext(Server.listen(LOOPBACK, schema, **options))
        self.seen: dict[Server | Client, list[object]] = {self.server: []}
        return self.server

    def dial(self, schema: Schema | None = None, **options: Unpack[ClientOptions]) -> Client:
        # The server is not polled while a test's clients shut down, so they must not wait for it.
        options.setdefault("linger", 0.05)
        client = self.enterContext(Client.connect(self.server.join_url, schema, **options))
        self.seen[client] = []
        return client

    def join(self, schema: Schema | None = None, **options: Unpack[ClientOptions]) -> tuple[Client, int]:
        client = self.dial(schema, **options)
        self.until(lambda: client.is_synced)
        assert client.peer_id is not None
        return client, client.peer_id

    def until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + 30
        while not condition():
            self.assertLess(time.monotonic(), deadline, f"the condition never held; events: {self.seen}")
            for endpoint, events in self.seen.items():
                events.extend(endpoint.events())
                endpoint.flush()
            self.server.tick()
            self.server.wait(0.002)

    def take(self, endpoint: Server | Client, kind: type[Event]) -> Event:
        """Waits for the next event of this class."""
        events = self.seen[endpoint]
        self.until(lambda: any(isinstance(event, kind) for event in events))
        found = next(event for event in events if isinstance(event, kind))
        events.remove(found)
        return found

    @contextlib.contextmanager
    def refused(self, code: ErrorCode, text: str) -> Iterator[None]:
        with self.assertRaises(LanewireError) as caught:
            yield
        self.assertIn(text, str(caught.exception))
        self.assertEqual(caught.exception.code, code)
