"""Tickets, resuming and listeners."""

import base64
import hmac
import json
import tempfile
import time
from pathlib import Path

from lanewire import Away, Back, Certificate, Disconnected, ErrorCode, Listener, Message, Server, Tickets
from rig import LOOPBACK, SCHEMA, Rig

SECRET = b"a secret that only these tests use"


def ticket(player: str) -> str:
    def part(data: bytes) -> bytes:
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    claims = {"sub": player, "aud": "eu", "exp": int(time.time()) + 600}
    message = b".".join(part(json.dumps(value).encode()) for value in ({"alg": "HS256"}, claims))
    return (message + b"." + part(hmac.digest(SECRET, message, "sha256"))).decode()


class InPublic(Rig):
    def test_a_ticket_admits_once(self) -> None:
        server, once = self.host(tickets=Tickets(audience="eu", secrets=[SECRET])), ticket("zoë")
        _, peer = self.join(ticket=once)
        accepted = server.peer(peer).ticket
        self.assertEqual(accepted and accepted.player, "zoë")
        self.assertRegex(self.take(self.dial(ticket=once), Disconnected).reason.text, "^replayed:")

    def test_a_session_outlives_its_link_and_its_client(self) -> None:
        server = self.host(max_peers=1, resume_grace=60)
        client, peer = self.join()
        thing = server.spawn("Thing", owner=peer)
        client.reconnect()
        self.assertTrue(client.is_away and client.is_connected)
        client.send("chat", b"meanwhile")
        self.assertEqual((self.take(server, Away).peer, self.take(client, Away).peer), (peer, None))
        self.assertEqual((self.take(server, Back), self.take(client, Back)), (Back(peer), Back()))
        self.assertEqual(self.take(server, Message).data, b"meanwhile")
        self.assertEqual((server.is_away(peer), server.empty_for), (False, 0))
        successor, same = self.join(resume_token=client.resume_token)
        self.assertEqual((same, self.take(server, Back)), (peer, Back(peer, restarted=True)))
        self.assertTrue(successor.owns(thing))

    def test_matches_share_a_listener_whose_certificate_is_stored(self) -> None:
        file = Path(self.enterContext(tempfile.TemporaryDirectory())) / "certificate.pem"
        pins = set()
        for _ in range(2):
            with Listener.listen(LOOPBACK, certificate=Certificate.STORED(file=str(file))) as listener:
                self.server = self.enterContext(Server.listen_on(listener, "/a", SCHEMA, linger=0))
                with self.refused(ErrorCode.LINK, "/a"):
                    Server.listen_on(listener, "/a", SCHEMA)
                self.assertIn(f"{listener.addresses[0]}/a?", self.server.join_url)
            self.seen = {self.server: []}
            self.join()
            pins.add(self.server.join_url.partition("?")[2])
        self.assertEqual(len(pins), 1)
