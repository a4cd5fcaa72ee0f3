"""Joining, leaving and shutting down."""

import os
import sys
from urllib.parse import urlsplit

from lanewire import (
    Certificate,
    Client,
    Connected,
    Disconnected,
    ErrorCode,
    Joined,
    JoinRequest,
    Left,
    Origin,
    Pacer,
    Server,
)
from rig import LOOPBACK, SCHEMA, Rig


def threads_and_files() -> set[tuple[str, str]]:
    return {(sort, name) for sort in ("task", "fd") for name in os.listdir(f"/proc/self/{sort}")}


class Sessions(Rig):
    def test_the_server_decides_who_joins(self) -> None:
        server = self.host(ask_admission=True, tick_rate=20)
        friend = self.dial(join_data=b"friend")
        request = self.take(server, JoinRequest).info
        self.assertEqual(request.join_data, b"friend")
        server.accept(request.id)
        self.assertEqual(self.take(friend, Connected).peer, request.id)
        self.assertEqual((self.take(server, Joined).peer, friend.tick_rate), (request.id, 20))
        stranger = self.dial()
        server.refuse(self.take(server, JoinRequest).info.id, "who?")
        self.assertEqual(self.take(stranger, Disconnected).reason.text, "who?")
        self.assertEqual(server.peers(), [request.id])

    def test_a_kick_and_a_close_give_their_reason(self) -> None:
        server = self.host()
        (first, peer), (second, _) = self.join(), self.join()
        second.close("bye")
        self.assertEqual(self.take(server, Left).reason.text, "bye")
        server.kick(peer, "idle", game_code=7)
        reason = self.take(first, Disconnected).reason
        self.assertEqual((reason.text, reason.game_code, reason.origin), ("idle", 7, Origin.REMOTE))
        with self.refused(ErrorCode.NOT_CONNECTED, "not connected"):
            first.send("chat", b"")

    def test_a_local_client_needs_no_socket(self) -> None:
        server = self.host()
        thing = server.spawn("Thing")
        with Client.connect_local(server) as client:
            self.seen[client] = []
            self.until(lambda: thing in client)
            self.assertEqual((client.stats().transport, client.schema.name), ("memory", "tests"))

    def test_bad_options_are_refused_by_name(self) -> None:
        with self.refused(ErrorCode.CONFIG, "tick_rate"):
            Server.listen(LOOPBACK, SCHEMA, tick_rate=0)
        with self.refused(ErrorCode.CONFIG, "linger"):
            Server.listen(LOOPBACK, SCHEMA, linger=-1)
        with self.refused(ErrorCode.LINK, "CERTIFICATE"):
            Server.listen(LOOPBACK, SCHEMA, certificate=Certificate.PEM(chain="", key="", pinned=False))
        with self.refused(ErrorCode.LINK, "allow_insecure"):
            Server.listen("ws://127.0.0.1:0", SCHEMA)
        with self.refused(ErrorCode.CONFIG, "at least one"):
            Pacer(0)

    def test_shutting_down_frees_the_port_and_refuses_later_calls(self) -> None:
        with Server.listen(LOOPBACK, SCHEMA) as server:
            port = urlsplit(server.join_url).port
            self.assertFalse(server.wait(0.06))
        with Server.listen(f"quic://127.0.0.1:{port}", SCHEMA) as again:
            self.assertEqual(urlsplit(again.join_url).port, port)
        server.shutdown()
        with self.refused(ErrorCode.SHUT_DOWN, "shut down"):
            server.tick()

    if sys.platform == "linux":

        def test_a_hundred_sessions_leave_no_thread_or_socket(self) -> None:
            baseline = threads_and_files()
            # They stay referenced, so that it is not the collector that frees them.
            kept = []
            for _ in range(100):
                server = self.host(linger=0)
                client, _ = self.join(linger=0)
                self.assertEqual({sort for sort, _ in threads_and_files() - baseline}, {"task", "fd"})
                kept.append((server, client))
                self.doCleanups()
            # A joined thread is listed for a moment longer.
            self.server = self.enterContext(Server.listen([], SCHEMA))
            self.seen = {}
            self.until(lambda: threads_and_files() <= baseline)
