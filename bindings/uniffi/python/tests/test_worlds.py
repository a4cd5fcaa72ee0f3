"""Parents, groups, lent authority and maps."""

import time

from lanewire import (
    AuthorityChanged,
    Call,
    Changed,
    EntityDef,
    ErrorCode,
    GroupChanged,
    Loaded,
    MapChanged,
    ParentChanged,
    ParentDespawns,
    Reply,
    Schema,
    Written,
)
from rig import Rig


class Worlds(Rig):
    def test_children_go_with_their_parent_or_are_detached(self) -> None:
        types = [
            EntityDef(name="Part", fields=[]),
            EntityDef(name="Rider", fields=[], parent_despawns=ParentDespawns.DETACH),
        ]
        server = self.host(Schema.build("cars", types))
        car, wheel, rider = server.spawn("Part"), server.spawn("Part"), server.spawn("Rider")
        server.set_parent(wheel, car)
        client, _ = self.join()
        server.set_parent(rider, car)
        moved = self.take(client, ParentChanged)
        self.assertEqual((moved.entity, moved.parent, client.parent(wheel)), (rider, car, car))
        self.assertCountEqual(client.children(car), [wheel, rider])
        with self.refused(ErrorCode.NOT_ALLOWED, "its own ancestor"):
            server.set_parent(car, wheel)
        server.despawn(car)
        self.until(lambda: client.entities() == [rider])
        self.assertEqual((self.take(client, ParentChanged).parent, server.parent(rider)), (None, None))

    def test_a_group_is_reported_and_has_a_limit(self) -> None:
        server = self.host(max_group_size=1)
        first, second = server.spawn("Thing"), server.spawn("Thing")
        client, _ = self.join()
        server.set_group(first, 0)
        with self.refused(ErrorCode.OVER_LIMIT, "max_group_size"):
            server.set_group(second, 0)
        self.assertEqual(self.take(client, GroupChanged).group, 0)
        self.assertEqual(
            (client.group_members(0), client.group(first), client.group(second)), ([first], 0, None)
        )
        server.set_group(first, None)
        self.assertIsNone(self.take(client, GroupChanged).group)

    def test_a_holders_write_is_reviewed_and_rejected(self) -> None:
        server = self.host()
        thing = server.spawn("Thing", {"emote": "calm", "secret": 7})
        client, peer = self.join()
        server.set_authority(thing, peer)
        lent = self.take(client, AuthorityChanged)
        self.assertEqual((lent.authority, client.authority(thing)), (peer, peer))
        self.assertEqual((client.has_authority(thing), client.owns(thing)), (True, False))
        self.assertEqual(client.get(thing, "secret"), 0)
        client.set(thing, "emote", "rude")
        # `until` ticks after it polls, and a write can be reviewed only within its tick.
        written, deadline = None, time.monotonic() + 30
        while written is None:
            self.assertLess(time.monotonic(), deadline, "the write never arrived")
            client.flush()
            server.wait(0.01)
            written = next((event for event in server.events() if isinstance(event, Written)), None)
        self.assertTrue(lent.tick <= written.tick < server.current_tick)
        self.assertEqual((server.previous(thing, "emote"), server.get(thing, "emote")), ("calm", "rude"))
        server.reject_writes(thing)
        self.assertEqual((self.take(client, Changed).fields, client.get(thing, "emote")), (["emote"], "calm"))
        with self.refused(ErrorCode.CONFIG, "write_bytes_per_second"):
            self.host(write_bytes_per_second=0)

    def test_a_new_map_ends_requests_and_waits_for_the_client(self) -> None:
        server = self.host()
        client, peer = self.join()
        kept, dropped, first = server.spawn("Thing", owner=peer), server.spawn("Thing"), server.main_map
        self.until(lambda: kept in client and dropped in client)
        client.call("trade", entity=kept)
        self.take(server, Call)
        dunes = server.change_map("dunes", [kept])
        changed, failure = self.take(client, MapChanged), self.take(client, Reply).failure
        self.assertEqual((changed.map, changed.name), (dunes, "dunes"))
        self.assertEqual((client.map, client.map_name), (dunes, "dunes"))
        self.assertEqual(failure and failure.code, ErrorCode.MAP_CHANGED)
        self.assertEqual((client.entities(), client.is_loading, server.is_loading(peer)), ([], True, True))
        client.loaded(dunes)
        self.assertEqual(self.take(server, Loaded), Loaded(peer, dunes))
        self.until(lambda: client.is_synced)
        self.assertEqual(client.entities(), [kept])
        with self.refused(ErrorCode.UNKNOWN_MAP, "does not exist"):
            server.map_name(first)

    def test_one_peer_visits_another_map(self) -> None:
        server = self.host()
        client, peer = self.join()
        cave, chest = server.create_map("cave"), server.spawn("Thing")
        server.set_map(chest, cave)
        server.move_peer(peer, cave)
        self.assertEqual(
            (server.map(chest), server.peer_map(peer), server.map_name(cave)), (cave, cave, "cave")
        )
        client.loaded(self.take(client, MapChanged).map)
        self.until(lambda: chest in client)
        with self.refused(ErrorCode.NOT_ALLOWED, "still has a peer"):
            server.remove_map(cave)
        server.move_peer(peer, server.main_map)
        server.remove_map(cave)
        self.assertEqual(server.entities(), [])
