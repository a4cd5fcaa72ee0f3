// Entities as a client sees them: events, ownership and bulk reads.

import assert from "node:assert/strict";
import { test } from "node:test";

import { game } from "./game.js";
import { host, pair, until } from "./rig.js";

test("events come in order, and none is missed by listeners added straight after joining", async (t) => {
  const server = await host(t, game);
  const ship = server.spawn("Ship");
  const client = await server.connect(game);
  const log: string[] = [];
  for (const event of ["spawn", "owner", "despawn"] as const) client.on(event, ({ type }) => log.push(`${event} ${type}`));
  for (const event of ["sync", "disconnect"] as const) client.on(event, () => log.push(event));
  client.on("change", (_, fields) => log.push(`change ${fields.join()}`));
  assert.equal(await client.synced, true);
  ship.fields.health = 5;
  ship.fields.position = { x: 1, y: 1 };
  await until(() => log.length === 3);
  ship.owner = client.peerId;
  await until(() => log.includes("owner Ship"));
  ship.despawn();
  await until(() => client.entities.size === 0);
  await client.close();
  // A new owner is also sent the fields that only it may see.
  const events = log.filter((line) => line !== "change secret");
  assert.deepEqual(events, ["spawn Ship", "sync", "change position,health", "owner Ship", "despawn Ship", "disconnect"]);
});

test("a late spawn listener hears of each entity once, until it is removed", async (t) => {
  const [server, client] = await pair(t);
  const ids = [server.spawn("Rock").id];
  await until(() => client.entities.size === 1);
  const [heard, stopped, stop] = [[] as number[], [] as number[], new AbortController()];
  const remove = client.on("spawn", ({ id }) => heard.push(id));
  client.on("spawn", ({ id }) => stopped.push(id), { signal: stop.signal });
  assert.deepEqual(heard, ids);
  stop.abort();
  ids.push(server.spawn("Rock").id);
  await until(() => client.entities.size === 2);
  remove();
  server.spawn("Rock");
  await until(() => client.entities.size === 3);
  assert.deepEqual([heard, stopped], [ids, ids.slice(0, 1)]);
  assert.throws(() => client.on("spawned" as never, () => 0), /no event "spawned"; the events are: spawn,/);
});

test("an entity that is hidden or despawned is stale, even when its slot is used again", async (t) => {
  const [server, client] = await pair(t);
  const rock = server.spawn("Rock", { mass: 1 });
  const seen = await until(() => client.entitiesOf("Rock")[0]);
  assert.throws(rock.setVisibility.bind(rock, client.peerId, "gone" as never), /"shown" or "hidden"/);
  rock.setVisibility(client.peerId, "hidden");
  await until(() => client.entities.size === 0);
  assert.throws(() => seen.fields.mass, { code: "StaleEntity" });
  rock.despawn();
  server.spawn("Rock", { mass: 2 });
  await until(() => client.entities.size === 1);
  for (const read of [() => seen.fields.mass, () => seen.owner, () => seen.tick, () => rock.fields.mass]) {
    assert.throws(read, { code: "StaleEntity" });
  }
  assert.deepEqual([seen.id, seen.type], [rock.id, "Rock"]);
});

test("only the owner writes and sees what is the owner's, and its entities leave with it", async (t) => {
  const [server, owner] = await pair(t);
  const other = await server.connect(game);
  server.spawn("Ship", { secret: "gold" }, owner.peerId);
  const [mine, theirs] = [await until(() => owner.entitiesOf("Ship")[0]), await until(() => other.entitiesOf("Ship")[0])];
  assert.deepEqual([mine.mine, mine.fields.secret, theirs.mine, theirs.fields.secret], [true, "gold", false, ""]);
  assert.equal(theirs.owner, owner.peerId);

  const written: string[] = [];
  server.on("write", (_, fields) => written.push(...fields));
  mine.fields.aim = 1.5;
  assert.equal(mine.fields.aim, 1.5);
  await until(() => theirs.fields.aim === 1.5);
  assert.deepEqual(written, ["aim"]);
  assert.throws(() => (theirs.fields.aim = 2), { code: "NoAuthority" });
  assert.throws(() => Object.assign(mine.fields, { health: 1 }), { code: "NotAllowed", message: /health/ });
  assert.throws(() => Object.assign(mine.fields, { aimm: 1 }), TypeError);

  await owner.close();
  assert.equal(mine.fields.aim, 1.5);
  await until(() => other.entities.size === 0 && server.entities.size === 0);
});

test("`column` reads one field of one type, and reuses its arrays", async (t) => {
  const [server, client] = await pair(t);
  assert.equal(client.column("Ship", "position").count, 0);
  const ships = [1, 2, 3].map((x) => server.spawn("Ship", { position: { x, y: -x } }));
  server.spawn("Rock", { mass: 2 ** 32 - 1 });
  await until(() => client.entities.size === 4);

  const column = client.column("Ship", "position");
  const { ids, values } = column;
  assert.deepEqual([column.count, column.stride, [...ids]], [3, 2, ships.map(({ id }) => id)]);
  assert.deepEqual(values, Float32Array.of(1, -1, 2, -2, 3, -3));
  assert.deepEqual(client.column("Rock", "mass").values, Float64Array.of(2 ** 32 - 1));

  ships[0]?.despawn();
  await until(() => client.entities.size === 3);
  assert.equal(client.column("Ship", "position", column).values, values);
  assert.deepEqual([...values.subarray(0, column.count * column.stride)], [2, -2, 3, -3]);
  assert.throws(() => client.column("Ship", "secret"), /`secret` is not a number/);
  assert.throws(() => client.column("Ship", "mass" as never), { code: "NotInSchema" });
});

test("a manual server sends state only when it is ticked", async (t) => {
  const server = await host(t, game, { manual: true });
  const client = await server.connect(game);
  const before = server.currentTick;
  const errors: unknown[] = [];
  server.on("tick", () => {
    try {
      server.tick();
    } catch (error) {
      errors.push(error);
    }
  });
  server.spawn("Rock");
  server.tick();
  const rock = await until(() => client.entitiesOf("Rock")[0]);
  assert.deepEqual([rock.tick, server.currentTick], [before, before + 1]);
  assert.match(String(errors), /listener cannot tick/);
});

test("no listener finds an entity that despawned later in the same packet", async (t) => {
  const [server, client] = await pair(t);
  const ships = [1, 2, 3].map((health) => server.spawn("Ship", { health }));
  await until(() => client.entities.size === 3);
  const left: number[][] = [];
  client.on("despawn", () => left.push(client.entitiesOf("Ship").map(({ fields }) => fields.health)));
  for (const ship of ships.slice(0, 2)) ship.despawn();
  await until(() => client.entities.size === 1);
  assert.deepEqual(left, [[3], [3]]);
});

test("a throw in the middle of a read or a write leaves the module usable", async (t) => {
  const [server, client] = await pair(t);
  const broken = Object.create(null, { health: { enumerable: true, get: () => assert.fail("a getter") } }) as object;
  assert.throws(() => server.spawn("Ship", broken), /getter that throws/);
  server.spawn("Ship", { health: 7 });
  await until(() => client.entities.size === 1);
  assert.throws(() => client.column("Ship", "health", {} as never), TypeError);
  assert.equal(client.column("Ship", "health").values[0], 7);
});

test("one update follows all that a tick changed, and none comes while the world rests", async (t) => {
  const server = await host(t, game, { manual: true });
  const client = await server.connect(game);
  const healths: number[][] = [];
  client.on("update", () => healths.push(client.entitiesOf("Ship").map(({ fields }) => fields.health)));
  const ships = [1, 2].map((health) => server.spawn("Ship", { health }));
  await until(() => (server.tick(), healths.length > 0));
  for (const ship of ships) ship.fields.health += 10;
  await until(() => (server.tick(), healths.length > 1));
  server.tick();
  await client.close();
  assert.deepEqual(healths, [[1, 2], [11, 12]]);
});
