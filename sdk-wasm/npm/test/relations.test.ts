// Parents, groups and lent authority, on both sides.

import assert from "node:assert/strict";
import { test } from "node:test";

import { game } from "./game.js";
import { host, pair, until } from "./rig.js";

const ids = (entities: { id: number }[]): number[] => entities.map(({ id }) => id).sort((a, b) => a - b);

test("a parent spawns before its child, which goes with it or is detached as its type declares", async (t) => {
  const [server, client] = await pair(t);
  const [rock, escort, carrier] = [server.spawn("Rock"), server.spawn("Ship"), server.spawn("Ship")];
  escort.parent = carrier;
  rock.parent = escort.id;
  assert.deepEqual([ids(carrier.children), rock.parent, carrier.parent], [[escort.id], escort.id, undefined]);
  assert.throws(() => (carrier.parent = rock), { code: "NotAllowed", message: /its own ancestor/ });
  const log: unknown[] = [];
  for (const event of ["spawn", "parent", "despawn"] as const) client.on(event, ({ id }) => log.push([event, id]));
  const seen = await until(() => client.entities.size === 3 && client.entities.get(escort.id));
  assert.ok(seen);
  assert.deepEqual([seen.parent, ids(seen.children)], [carrier.id, [rock.id]]);

  carrier.despawn();
  assert.deepEqual([[...server.entities.keys()], rock.parent], [[rock.id], undefined]);
  await until(() => client.entities.size === 1);
  const spawns = [carrier, escort, rock].map(({ id }) => ["spawn", id]);
  assert.deepEqual(log, [...spawns, ["parent", rock.id], ["despawn", escort.id], ["despawn", carrier.id]]);
  assert.throws(() => seen.children, { code: "StaleEntity" });
});

test("every listener finds a group's members, and their children, as one tick left them", async (t) => {
  const server = await host(t, game, { maxGroupSize: 4 });
  const client = await server.connect(game);
  const [left, right] = [server.spawn("Ship"), server.spawn("Ship")];
  const [gold, iron] = [server.spawn("Rock"), server.spawn("Rock")];
  [gold.parent, iron.parent] = [left, right];
  for (const member of [left, right, gold, iron]) member.group = 0;
  assert.deepEqual(ids(server.groupMembers(0)), ids([left, right, gold, iron]));
  assert.throws(() => (server.spawn("Rock").group = 0), { code: "OverLimit", message: /max_group_size/ });
  assert.throws(() => (gold.group = -1), { code: "Value" });
  await until(() => client.groupMembers(0).length === 4);

  const holds: number[][][] = [];
  client.on("parent", () => holds.push([left, right].map(({ id }) => ids(client.entities.get(id)?.children ?? []))));
  [gold.parent, iron.parent] = [right, left];
  await until(() => holds.length === 2);
  assert.deepEqual(holds, Array(2).fill([[iron.id], [gold.id]]));

  const regrouped: unknown[] = [];
  client.on("group", ({ id, group }) => regrouped.push([id, group, ids(client.groupMembers(0))]));
  gold.group = undefined;
  iron.despawn();
  await until(() => regrouped.length);
  assert.deepEqual(regrouped, [[gold.id, undefined, ids([left, right])]]);
});

test("authority is lent without the owner's fields or calls, and returns when its holder leaves", async (t) => {
  const [server, owner] = await pair(t);
  const holder = await server.connect(game);
  const ship = server.spawn("Ship", { secret: "gold" }, owner.peerId);
  const [owned, held] = [await until(() => owner.entitiesOf("Ship")[0]), await until(() => holder.entitiesOf("Ship")[0])];
  const heard: unknown[] = [];
  owner.on("authority", ({ authority }) => heard.push(authority));
  ship.authority = holder.peerId;
  await until(() => held.hasAuthority && !owned.hasAuthority);
  assert.deepEqual([held.mine, held.fields.secret, owned.mine], [false, "", true]);
  assert.throws(() => (owned.fields.aim = 1), { code: "NoAuthority" });
  await assert.rejects(holder.rpc.fire(held, { at: { x: 0, y: 0 } }), { code: "NotOwner" });
  held.fields.aim = 2;
  await until(() => owned.fields.aim === 2);

  await holder.close();
  await until(() => heard.length === 2);
  assert.deepEqual([heard, ship.authority, ship.owner], [[holder.peerId, undefined], undefined, owner.peerId]);
});

test("a `write` listener clamps or rejects a write before anyone else sees it", async (t) => {
  const [server, writer] = await pair(t);
  const other = await server.connect(game);
  const ship = server.spawn("Ship", {}, writer.peerId);
  const [mine, theirs] = [await until(() => writer.entitiesOf("Ship")[0]), await until(() => other.entitiesOf("Ship")[0])];
  const [shown, writes] = [[] as number[], [] as unknown[]];
  other.on("change", () => shown.push(theirs.fields.aim));
  server.on("write", (_, __, { peer, tick }) => {
    writes.push([peer.id, tick >= mine.tick && tick < server.currentTick, ship.previous.aim, ship.fields.aim]);
    if (ship.fields.aim < 0) ship.rejectWrites();
    else ship.fields.aim = Math.min(ship.fields.aim, ship.previous.aim + 1);
  });
  for (const [written, kept] of [[50, 1], [-5, 1], [60, 2]] as const) {
    mine.fields.aim = written;
    await until(() => mine.fields.aim === kept && theirs.fields.aim === kept);
  }
  assert.deepEqual(shown, [1, 2]);
  assert.deepEqual(writes, [[0, 50], [1, -5], [1, 60]].map((values) => [writer.peerId, true, ...values]));
  assert.throws(() => Object.assign(ship.previous, { aim: 0 }), /`previous` cannot be written/);
});

test("a `write` listener may despawn an entity that the same packet wrote", async (t) => {
  const [server, client] = await pair(t);
  for (const health of [1, 2]) server.spawn("Ship", { health }, client.peerId);
  await until(() => client.entities.size === 2);
  let writes = 0;
  server.on("write", () => {
    writes += 1;
    for (const ship of server.entitiesOf("Ship")) ship.despawn();
  });
  for (const { fields } of client.entitiesOf("Ship")) fields.aim = 1;
  await until(() => client.entities.size === 0);
  assert.equal(writes, 1);
});
