"""Inputs, prediction, interpolation and rewinding, over a link with simulated faults."""

import time

from lanewire import (
    Call,
    Client,
    EntityDef,
    ErrorCode,
    Faults,
    Interpolation,
    Pacer,
    Pose,
    Recipient,
    RpcDef,
    Schema,
    Smoother,
    field,
    struct_of,
)
from rig import Rig

CUBES = Schema.build(
    "cubes",
    [EntityDef(name="Cube", fields=[field("at", "vec2", spatial=True)])],
    [RpcDef(name="shoot", to=Recipient.SERVER)],
    input=field("input", struct_of("Controls", field("push", "f32", quantized=(0, 4, 1)))),
)


class Prediction(Rig):
    def setUp(self) -> None:
        self.host(CUBES, max_rewind=0.5)
        self.cube = self.server.spawn("Cube")
        path = Faults(delay=0.04, loss=0.05)
        self.client = self.enterContext(Client.connect_local(self.server, faults=path, seed=1, linger=0.05))
        self.seen[self.client] = []
        self.until(lambda: self.client.is_synced)
        (self.peer,) = self.server.peers()
        self.pacer, self.deadline = Pacer(60), time.monotonic() + 30

    def step(self) -> None:
        self.assertLess(time.monotonic(), self.deadline, "the condition never held")
        self.server.tick()
        self.client.flush()
        self.pacer.wait()
        for endpoint, events in self.seen.items():
            events.extend(endpoint.events())

    def test_a_confirmed_state_has_exactly_the_inputs_that_are_not_replayed(self) -> None:
        self.client.predict(self.cube)
        sent: list[int] = []
        replays = 0
        while replays < 20:
            self.step()
            if (taken := self.server.input(self.peer)) and not taken.missed:
                self.assertEqual(taken.value, {"push": 1})
                self.server.set(self.cube, "at", (taken.number, 0))
            if (confirmed := self.client.reconcile()) and confirmed.input and confirmed.replay:
                self.assertEqual(self.client.read_all("Cube"), {self.cube: {"at": [confirmed.input, 0]}})
                self.assertEqual(confirmed.replay, [number for number in sent if number > confirmed.input])
                replays += 1
            sent += [self.client.send_input({"push": 1.2}) for _ in range(self.client.inputs_due)]
        self.assertEqual(self.client.input(sent[-1]), {"push": 1})
        self.assertGreater(self.server.input_stats(self.peer).in_time, 0)
        self.server.teleport(self.cube)
        while not ((confirmed := self.client.reconcile()) and confirmed.teleported):
            self.step()

    def test_the_scene_and_the_rewind_are_at_the_tick_that_the_client_draws(self) -> None:
        self.client.set_interpolation(Interpolation.STATE)
        first = self.server.current_tick
        while not ((now := self.client.time) and now.render_tick > first + 30):
            self.server.set(self.cube, "at", (self.server.current_tick, 0))
            self.step()
        scene = self.client.scene
        self.assertEqual((scene.entities(), scene.parent(self.cube)), ([self.cube], None))
        self.assertEqual(scene.pose(self.cube).position[:2], scene.get(self.cube, "at"))
        self.assertLess(scene.get(self.cube, "at")[0], self.server.current_tick - 1)

        self.client.call("shoot")
        while not (calls := [event for event in self.seen[self.server] if isinstance(event, Call)]):
            self.server.set(self.cube, "at", (self.server.current_tick, 0))
            self.step()
        self.assertAlmostEqual(calls[0].view_tick or 0, now.render_tick, delta=0.1)
        then = self.server.rewind_to(self.peer, calls[0].view_tick)
        self.assertLess(then.tick, self.server.current_tick - 1)
        self.assertAlmostEqual(then.pose(self.cube).position[0], then.tick, delta=0.01)
        self.assertEqual(self.server.rewind(self.peer).tick, self.server.current_tick)
        with self.refused(ErrorCode.UNKNOWN_PEER, "peer"):
            self.server.rewind(0)

    def test_a_partition_holds_state_back_until_it_heals(self) -> None:
        self.client.set_faults(Faults(), Faults(loss=1))
        self.server.set(self.cube, "at", (5, 0))
        for _ in range(12):
            self.step()
        self.assertEqual(self.client.get(self.cube, "at"), [0, 0])
        self.client.set_faults(Faults(), Faults())
        self.until(lambda: self.client.get(self.cube, "at") == [5, 0])
        with self.refused(ErrorCode.NOT_ALLOWED, "local"):
            self.dial().set_faults(Faults(), Faults())

    def test_a_correction_halves_in_each_half_life(self) -> None:
        def at(x: float) -> Pose:
            return Pose(position=[x, 0, 0], rotation=[0, 0, 0, 1])

        smoother = Smoother(half_life=0.1, snap_distance=10)
        smoother.correct(at(4), at(0))
        drawn = [smoother.smooth(at(0), 0.1).position[0] for _ in range(2)]
        self.assertAlmostEqual(drawn[0], 2 * drawn[1], delta=0.05)
        self.assertGreater(drawn[1], 0.5)
        smoother.reset()
        self.assertEqual(smoother.smooth(at(1), 0), at(1))
        with self.refused(ErrorCode.VALUE, "3 numbers"):
            smoother.smooth(Pose(position=[], rotation=[]), 0)
