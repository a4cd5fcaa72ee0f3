"""Replication of plain Python values."""

from lanewire import (
    Changed,
    Despawned,
    ErrorCode,
    Interest,
    OwnerChanged,
    Spawned,
    Value,
    Visibility,
    Written,
)
from rig import SCHEMA, Rig


class Entities(Rig):
    def test_every_type_arrives_as_it_was_written(self) -> None:
        server = self.host()
        client, peer = self.join()
        fields = {
            "flag": True,
            "tiny": 255,
            "small": 65535,
            "medium": 2**32 - 1,
            "large": 2**64 - 1,
            "itiny": -128,
            "ismall": -32768,
            "imedium": -(2**31),
            "ilarge": -(2**63),
            "single": 1.5,
            "double": 1 / 3,
            "level": 2.25,
            "flat": [1.0, -2.0],
            "place": [0.5, 0.0, 9.0],
            "title": "é\0🎲",
            "blob": b"\0\xff",
            "target": server.spawn("Thing"),
            "friend": peer,
            "maybe": {"label": "rope", "count": 2},
            "team": "Blue",
            "order": {"Give": {"label": "", "count": 0}},
            "bag": [{"label": "a", "count": 1}],
            "scores": {-1: "low", 7: "high"},
            "secret": 9,
            "emote": "hi",
        }
        thing = server.spawn("Thing", {**fields, "facing": (0.6, 0, 0, 0.8)}, owner=peer)
        self.until(lambda: thing in client)
        arrived = client.read(thing)
        for found, written in zip(arrived.pop("facing"), (0.6, 0, 0, 0.8), strict=True):
            self.assertAlmostEqual(found, written, delta=0.01)
        self.assertEqual(arrived, fields)
        self.assertEqual(
            {name: type(arrived[name]) for name in fields}, {name: type(fields[name]) for name in fields}
        )

    def test_what_is_left_out_has_its_default(self) -> None:
        server = self.host()
        thing = server.read(server.spawn("Thing", {"bag": [{"label": "a"}]}))
        found = [thing[name] for name in ("target", "friend", "maybe", "order", "bag")]
        self.assertEqual(found, [None, None, None, "Wait", [{"label": "a", "count": 1}]])

    def test_a_bad_value_is_refused_by_name_and_changes_nothing(self) -> None:
        server = self.host()
        thing = server.spawn("Thing")
        before = server.read(thing)
        endless: list[Value] = []
        endless.append(endless)
        cases: list[tuple[str, Value, str]] = [
            ("tiny", 256, "tiny: 256 does not fit in u8"),
            ("tiny", 1.0, "expected u8, found a float"),
            ("tiny", None, "expected u8, found nothing"),
            ("large", 2**64, "64 bits"),
            ("level", float("nan"), "NaN"),
            ("place", [1, 2], "expected vec3, found a list of 2"),
            ("title", "ninebytes", "max of 8"),
            ("target", 2**60, "expected entity"),
            ("friend", -1, "expected peer"),
            ("team", "Green", 'no variant "Green"'),
            ("team", 1, "expected Team"),
            ("order", "Give", "expected Item"),
            ("order", {}, "one variant"),
            ("maybe", ["rope", 2], "expected Item"),
            ("bag", [{"colour": 1}], 'no field "colour"'),
            ("bag", endless, "holds itself"),
            ("scores", {"a": "b"}, "expected i16"),
            ("blob", {1}, "set"),
        ]
        for name, value, text in cases:
            with self.subTest(text), self.refused(ErrorCode.VALUE, text):
                server.write(thing, {"flag": True, name: value})
        self.assertEqual(server.read(thing), before)
        with self.refused(ErrorCode.NOT_IN_SCHEMA, "Nothing"):
            server.spawn("Nothing")
        server.despawn(thing)
        with self.refused(ErrorCode.STALE_ENTITY, "despawned"):
            server.get(thing, "flag")

    def test_items_change_one_by_one(self) -> None:
        server = self.host()
        thing = server.spawn("Thing", {"scores": {1: "a", 2: "b"}})
        client, _ = self.join(SCHEMA)
        server.push_item(thing, "bag", {"label": "rope"})
        server.set_item(thing, "scores", -3, "c")
        server.remove_item(thing, "scores", 1)
        self.assertEqual(self.take(client, Changed).fields, ["bag", "scores"])
        self.assertEqual(client.get(thing, "scores"), {-3: "c", 2: "b"})
        self.assertEqual(client.item(thing, "bag", 0), {"label": "rope", "count": 1})
        self.assertEqual((client.item_count(thing, "bag"), client.item(thing, "scores", 1)), (1, None))

    def test_only_the_owner_sees_and_writes_its_fields(self) -> None:
        server = self.host()
        thing = server.spawn("Thing", {"secret": 7})
        client, peer = self.join()
        self.assertEqual(client.get(thing, "secret"), 0)
        with self.refused(ErrorCode.NO_AUTHORITY, "may not write"):
            client.set(thing, "emote", "wave")
        server.set_owner(thing, peer)
        self.assertEqual(self.take(client, OwnerChanged).owner, peer)
        self.assertEqual((client.get(thing, "secret"), server.owned_by(peer)), (7, [thing]))
        client.write(thing, {"emote": "wave"})
        written = self.take(server, Written)
        self.assertEqual((written.peer, written.entity, written.fields), (peer, thing, ["emote"]))
        self.assertEqual(server.get(thing, "emote"), "wave")

    def test_an_entity_comes_into_view_and_leaves_it(self) -> None:
        server = self.host()
        thing = server.spawn("Thing")
        server.set_interest(thing, Interest.MANUAL)
        client, peer = self.join()
        self.assertEqual((client.entities(), server.is_visible(thing, peer)), ([], False))
        server.set_visibility(thing, peer, Visibility.SHOWN)
        self.assertEqual(self.take(client, Spawned).entity_type, "Thing")
        self.assertEqual(client.entities("Thing"), [thing])
        server.set_visibility(thing, peer, Visibility.HIDDEN)
        self.assertEqual(self.take(client, Despawned).entity, thing)
