"""Teams, rooms, viewpoints, budgets and usage."""

from lanewire import (
    Audience,
    Call,
    EntityDef,
    ErrorCode,
    Interest,
    Recipient,
    RpcDef,
    Schema,
    Viewpoint,
    field,
)
from rig import Rig

FIELDS = [field("at", "vec2", spatial=True), field("plan", "u8", to=Audience.TEAM)]
SCOUT = EntityDef(name="Scout", fields=FIELDS, interest=Interest.DISTANCE, priority=0.5, update_rate=30)
SCOUTS = Schema.build("scouts", [SCOUT], [RpcDef(name="ping", to=Recipient.SERVER)])


class Interests(Rig):
    def test_viewpoints_rooms_and_teams_decide_what_a_peer_sees(self) -> None:
        server = self.host(SCOUTS, grid_cell_size=4, view_margin=0.5)
        client, peer = self.join()
        scout = server.spawn("Scout", {"at": (100, 200), "plan": 9})
        server.set_viewpoints(peer, [Viewpoint.at((0, 0), 1), Viewpoint.at((100, 200, 3), 5)])
        self.until(lambda: scout in client)
        server.set_viewpoints(peer, [])
        self.until(lambda: scout not in client)
        server.set_viewpoints(peer, [Viewpoint.following(scout, 1)])
        self.until(lambda: scout in client)

        server.set_room(scout, 0)
        self.until(lambda: scout not in client)
        server.join_room(peer, 0)
        self.until(lambda: scout in client)
        self.assertEqual((server.room(scout), server.peer_team(peer)), (0, None))
        self.assertEqual(client.get(scout, "plan"), 0)
        server.set_interest(scout, Interest.TEAM)
        server.set_peer_team(peer, 2)
        server.set_team(scout, 2)
        self.until(lambda: client.get(scout, "plan") == 9)
        self.assertEqual((server.team(scout), server.peer_team(peer)), (2, 2))
        server.leave_room(peer, 0)
        self.until(lambda: scout not in client)

    def test_a_short_budget_holds_entities_back(self) -> None:
        server = self.host(SCOUTS, snapshot_bytes=2**64 - 1, min_snapshot_rate=60)
        client, peer = self.join()
        server.set_snapshot_bytes(peer, 64)
        scouts = [server.spawn("Scout", {"at": (1, 2)}, owner=peer) for _ in range(100)]
        server.set_priority(scouts[50], 1000)
        server.tick()
        self.assertGreater(server.stats(peer).pending_entities, 80)
        self.assertEqual(server.stats(peer).snapshot_rate, 60)
        self.until(lambda: len(client.entities()) == 100)

    def test_usage_is_counted_on_both_sides(self) -> None:
        server = self.host(SCOUTS)
        client, peer = self.join()
        scout = server.spawn("Scout", {"at": (1, 2)}, owner=peer)
        client.call("ping")
        self.take(server, Call)
        self.until(lambda: scout in client)
        for side in (server, client):
            self.assertTrue(0 < side.field_usage("Scout", "at").bytes < side.type_usage("Scout").bytes)
            self.assertEqual(side.rpc_usage("ping").count, 1)
            with self.refused(ErrorCode.NOT_IN_SCHEMA, "mood"):
                side.field_usage("Scout", "mood")

    def test_bad_input_is_refused_with_its_cause(self) -> None:
        server = self.host(SCOUTS)
        _, peer = self.join()
        with self.refused(ErrorCode.VALUE, "2 or 3"):
            Viewpoint.at((1,), 1)
        with self.refused(ErrorCode.CONFIG, "radius"):
            server.set_viewpoints(peer, [Viewpoint.at((0, 0), -1)])
        with self.refused(ErrorCode.OVER_LIMIT, "viewpoints"):
            server.set_viewpoints(peer, [Viewpoint.at((0, 0), 1)] * 65)
        with self.refused(ErrorCode.CONFIG, "priority"):
            server.set_priority(server.spawn("Scout"), 0)
        with self.assertRaises(ValueError):
            server.join_room(peer, -1)
        with self.refused(ErrorCode.CONFIG, "grid_cell_size"):
            self.host(SCOUTS, grid_cell_size=0)
        with self.refused(ErrorCode.SCHEMA, "update_rate"):
            Schema.build("x", [EntityDef(name="A", fields=[], update_rate=-1)])
