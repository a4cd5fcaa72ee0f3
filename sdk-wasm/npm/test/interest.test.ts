// Teams, rooms, viewpoints, budgets and usage.

import assert from "node:assert/strict";
import { test } from "node:test";

import type { Schema } from "lanewire";
import { createServer } from "lanewire/server";

import { host, pair, until } from "./rig.js";

const scouts: Schema = {
  name: "scouts",
  entity: { Scout: { at: { type: "vec2", spatial: true }, plan: { type: "u8", to: "team" } } },
  replicate: { Scout: { interest: "distance", priority: 0.5, updateRate: 30 } },
};

test("viewpoints, rooms and teams decide what a peer sees", async (t) => {
  const server = await host(t, scouts, { gridCellSize: 4, viewMargin: 0.5 });
  const { peerId: peer, entities } = await server.connect(scouts);
  const scout = server.spawn("Scout", { at: { x: 100, y: 200 }, plan: 9 });
  const seen = (wanted: boolean) => until(() => entities.has(scout.id) === wanted);
  const plan = () => entities.get(scout.id)?.fields.plan;
  server.setViewpoints(peer, [{ at: { x: 0, y: 0 }, radius: 1 }, { at: { x: 100, y: 200, z: 3 }, radius: 5 }]);
  await seen(true);
  server.setViewpoints(peer, []);
  await seen(false);
  server.setViewpoints(peer, [{ following: scout, radius: 1 }]);
  await seen(true);

  scout.room = 0;
  await seen(false);
  server.joinRoom(peer, 0);
  await seen(true);
  assert.deepEqual([scout.room, scout.team, server.peerTeam(peer), plan()], [0, undefined, undefined, 0]);
  scout.team = 2 ** 32 - 1;
  server.setPeerTeam(peer, scout.team);
  await until(() => plan() === 9);
  assert.equal(server.peerTeam(peer), 2 ** 32 - 1);
  server.leaveRoom(peer, 0);
  await seen(false);
});

test("a short budget goes by priority", async (t) => {
  const server = await host(t, scouts, { snapshotBytes: Infinity });
  const client = await server.connect(scouts);
  await client.synced;
  server.setSnapshotBytes(client.peerId, 64);
  const ticks = new Map<number, number>();
  client.on("spawn", ({ id, tick }) => ticks.set(id, tick));
  const spawn = () => server.spawn("Scout", { at: { x: 1, y: 2 } }, client.peerId);
  const [, urgent] = [Array.from({ length: 50 }, spawn), spawn(), Array.from({ length: 49 }, spawn)];
  urgent.setPriority(1000);
  await until(() => ticks.size === 100);
  assert.equal(ticks.get(urgent.id), Math.min(...ticks.values()));
  assert.ok(new Set(ticks.values()).size > 5);
});

test("usage is counted on both sides", async (t) => {
  const [server, client] = await pair(t);
  server.handle("add", ({ a, b }) => a + b);
  server.spawn("Ship", { position: { x: 1, y: 2 } });
  await client.rpc.add({ a: 1, b: 2 });
  await until(() => client.entities.size === 1);
  for (const side of [server, client]) {
    const [ship, position] = [side.typeUsage("Ship"), side.fieldUsage("Ship", "position")];
    assert.ok(position.bytes > position.count && ship.bytes > position.bytes);
    assert.deepEqual(side.typeUsage("Rock"), { count: 0, bytes: 0 });
    assert.equal(side.rpcUsage("add").count, 1);
    assert.throws(() => side.fieldUsage("Ship", "mood" as never), { code: "NotInSchema" });
    assert.throws(() => side.rpcUsage(7 as never), TypeError);
  }
  assert.ok(server.stats(client.peerId).snapshotRate >= 10 && client.stats().snapshotRate === 0);
});

test("bad interest is refused with its cause", async (t) => {
  const server = await host(t, scouts);
  const [{ peerId: peer }, scout] = [await server.connect(scouts), server.spawn("Scout")];
  const view = (viewpoint: object, count = 1) => () => {
    server.setViewpoints(peer, Array.from({ length: count }, () => viewpoint as never));
  };
  assert.throws(view({ following: scout, radius: -1 }), /radius/);
  assert.throws(view({ following: scout, radius: 1 }, 65), { code: "OverLimit" });
  assert.throws(view({ following: 0, radius: 1 }), { code: "StaleEntity" });
  assert.throws(view({ radius: 1 }), TypeError);
  for (const bad of [-1, 0.5, 2 ** 32, NaN]) assert.throws(() => (scout.team = bad), { code: "Value" });
  assert.throws(() => (scout.room = "lobby" as never), TypeError);
  assert.throws(scout.setPriority.bind(scout, 0), /priority/);
  assert.throws(server.setSnapshotBytes.bind(server, peer, -1), { code: "Config" });
  await assert.rejects(createServer(scouts, { gridCellSize: 0 }), { code: "Config" });
  await assert.rejects(createServer({ ...scouts, replicate: { Scout: { updateRate: -1 } } }), { code: "Schema" });
});
