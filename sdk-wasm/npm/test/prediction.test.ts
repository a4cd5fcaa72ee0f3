// Inputs, prediction, the smoother and lag compensation.

import assert from "node:assert/strict";
import { test } from "node:test";

import { cubes, frames, near } from "./cubes.js";
import { host, pair, until } from "./rig.js";

test("a replay over each confirmation agrees with the server, which has each input once, and tells of a teleport", async (t) => {
  const server = await host(t, cubes);
  const client = await server.connect(cubes);
  client.setFaults({ delayMs: 30 });
  const mover = server.spawn("Cube", {}, client.peerId);
  const applied: number[] = [];
  server.on("tick", () => {
    const input = server.input(client.peerId);
    if (!input || input.missed) return;
    applied.push(input.number);
    mover.fields.position = { x: input.number * input.value.push, y: 0 };
  });
  const cube = await until(() => client.entities.get(mover.id));
  client.predict(cube);
  let sent = 0;
  const frame = () => {
    const confirmed = client.reconcile();
    if (confirmed) {
      const predicted = confirmed.replay.reduce((x, number) => x + client.input(number).push, cube.fields.position.x);
      assert.deepEqual([cube.fields.position.x, predicted], [confirmed.input / 2, sent / 2]);
      assert.equal(client.reconcile(), undefined);
    }
    while (client.inputsDue > 0) assert.equal(client.sendInput({ push: 0.45, aim: 0 }), ++sent);
    assert.ok(client.inputFraction >= 0 && client.inputFraction <= 1);
    return confirmed;
  };
  const plain = await frames(client, () => [frame()].find((found) => found && found.input > 10 && found.replay.length > 1));
  assert.equal(plain.teleported, false);
  mover.teleport();
  await frames(client, () => frame()?.teleported);

  assert.deepEqual(applied, [...new Set(applied)].sort((a, b) => a - b));
  assert.equal(server.inputStats(client.peerId).inTime, applied.length);
});

test("the server rewinds to what the client drew, for an input and for a call", async (t) => {
  const server = await host(t, cubes, { maxRewindMs: 400 });
  const client = await server.connect(cubes, { interpolation: "state" });
  client.setFaults({ delayMs: 30 });
  const [target, hidden] = [server.spawn("Cube"), server.spawn("Cube")];
  hidden.setVisibility(client.peerId, "hidden");
  const hits = { input: 0, call: 0 };
  server.on("tick", (tick) => {
    target.fields.position = { x: tick, y: 0 };
    const input = server.input(client.peerId);
    const seen = server.rewind(client.peerId);
    if (!input || input.missed || !seen.contains(target) || input.value.aim > tick - 2) return;
    assert.equal(seen.parent(target), undefined);
    const reads = [seen.get(target, "position").x, seen.read(target).position.x, seen.pose(target).position.x, seen.tick];
    hits.input += Number(reads.every((x) => near(x, input.value.aim)) && seen.entities().length === 1);
  });
  server.handle("shoot", ({ x }, { peer, viewTick }) => {
    const seen = server.rewindTo(peer, viewTick);
    hits.call += Number(seen.contains(target) && near(seen.get(target, "position").x, x) && x < target.fields.position.x - 1);
  });
  await until(() => client.entities.has(target.id));
  await frames(client, () => {
    const aim = client.scene.pose(target.id).position.x;
    if (client.inputsDue > 0) client.rpc.shoot({ x: aim });
    while (client.inputsDue > 0) client.sendInput({ push: 0, aim });
    return hits.input >= 5 && hits.call >= 5;
  });
  assert.ok(server.rewindTo(client.peerId, 0).tick >= server.currentTick - 24.001);
  assert.equal(server.rewindTo(client.peerId, undefined).tick, server.currentTick);
  assert.throws(() => server.rewind(client.peerId).pose(hidden), { code: "StaleEntity" });
});

test("a smoother halves a correction in each half-life, and shows a long one at once", async (t) => {
  const [, client] = await pair(t);
  const smoother = client.createSmoother({ halfLifeMs: 100, snapDistance: 10 });
  const at = (x: number) => ({ position: { x, y: 0 } });
  smoother.correct(at(1), at(0));
  assert.deepEqual(smoother.smooth(at(0), 0), { position: { x: 1, y: 0, z: 0 }, rotation: { x: 0, y: 0, z: 0, w: 1 } });
  assert.ok(near(smoother.smooth(at(0), 100).position.x, 0.5));
  smoother.reset();
  assert.equal(smoother.smooth(at(3), 0).position.x, 3);
  smoother.correct(at(0), at(11));
  assert.equal(smoother.smooth(at(11), 0).position.x, 11);
  assert.throws(() => smoother.smooth({ x: 0, y: 0 } as never, 0), { name: "TypeError", message: /pose/ });
  assert.throws(() => client.createSmoother({ halfLifeMs: NaN }), { code: "Config", message: /halfLifeMs/ });
});

test("a refused input names its cause", async (t) => {
  const [server, [plainServer, plain]] = [await host(t, cubes), await pair(t)];
  const client = await server.connect(cubes);
  assert.throws(() => client.sendInput({ push: "hard" as never, aim: 0 }), { code: "Value", message: /push/ });
  assert.throws(() => client.input(1), { code: "NotAllowed", message: /no such number/ });
  assert.throws(() => client.input(1.5), TypeError);
  assert.throws(() => client.predict(12345), { code: "StaleEntity" });
  assert.throws(() => server.input(99), { code: "UnknownPeer" });
  assert.throws(() => plain.sendInput(1), { code: "NotInSchema", message: /input/ });
  assert.throws(() => plainServer.input(plain.peerId), { code: "NotInSchema", message: /input/ });
});
