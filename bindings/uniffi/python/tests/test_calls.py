"""RPCs and messages, both ways."""

from lanewire import Call, CallError, CallRefused, Client, ErrorCode, Message, Reply, Server
from rig import Rig


class Calls(Rig):
    def failure(self, endpoint: Server | Client) -> CallError:
        with self.assertRaises(CallError) as caught:
            self.take(endpoint, Reply).result()
        return caught.exception

    def test_a_client_gets_a_result_or_a_failure(self) -> None:
        server = self.host()
        client, peer = self.join()
        thing = server.spawn("Thing", owner=peer)
        self.until(lambda: thing in client)
        request = client.call("trade", {"item": {"label": "rope"}}, entity=thing)
        call = self.take(server, Call)
        self.assertEqual((call.rpc, call.caller, call.entity), ("trade", peer, thing))
        with self.refused(ErrorCode.VALUE, "Order"):
            server.reply(call, 3)
        server.reply(call, {"Give": call.args["item"]})
        reply = self.take(client, Reply)
        self.assertEqual((reply.id, reply.result()), (request, {"Give": {"label": "rope", "count": 1}}))

        client.call("trade", entity=thing)
        server.reply_error(self.take(server, Call), "sold out")
        error = self.failure(client)
        self.assertEqual((error.code, str(error)), (ErrorCode.FAILED, "sold out"))

        client.call("trade", entity=thing)
        server.set_owner(thing, None)
        self.assertEqual(self.take(server, CallRefused).rpc, "trade")
        self.assertEqual(self.failure(client).code, ErrorCode.NOT_OWNER)

    def test_the_server_gets_a_result_or_a_failure(self) -> None:
        server = self.host()
        client, peer = self.join()
        for answer in (42, None):
            server.call("ask", {"question": "how many?"}, peer=peer)
            call = self.take(client, Call)
            self.assertEqual((call.args, call.caller), ({"question": "how many?"}, None))
            client.reply(call, answer)
            self.assertEqual(self.take(server, Reply).result(), answer)
        server.call("ask", peer=peer)
        client.reply_error(self.take(client, Call), "no idea")
        self.assertEqual(str(self.failure(server)), "no idea")
        server.call("ask", peer=peer)
        client.close()
        self.assertEqual(self.failure(server).code, ErrorCode.DISCONNECTED)

    def test_an_unanswered_request_times_out(self) -> None:
        server = self.host(request_timeout=0.05)
        server.call("ask", peer=self.join()[1])
        self.assertEqual(self.failure(server).code, ErrorCode.TIMEOUT)

    def test_a_call_that_the_schema_forbids_is_refused(self) -> None:
        server = self.host()
        client, _ = self.join()
        with self.refused(ErrorCode.NOT_ALLOWED, "cheer"):
            client.call("cheer")
        server.call("cheer")
        with self.refused(ErrorCode.NOT_ALLOWED, "has no result"):
            client.reply(self.take(client, Call), 1)

    def test_messages_travel_on_their_lane(self) -> None:
        server = self.host(max_client_message_bytes=100_000)
        client, peer = self.join()
        data = bytes(range(250)) * 400
        client.send("chat", data)
        message = self.take(server, Message)
        self.assertEqual((message.peer, message.lane, message.data), (peer, "chat", data))
        server.send(peer, "chat", b"one")
        server.broadcast("chat", b"all")
        self.assertEqual([self.take(client, Message).data for _ in range(2)], [b"one", b"all"])
        self.assertEqual(server.stats(peer).lanes["chat"].payload_bytes_received, len(data))
        self.assertEqual(client.stats().transport, "quic")
        with self.refused(ErrorCode.OVER_LIMIT, "max_client_message_bytes"):
            client.send("chat", data + b"!")
