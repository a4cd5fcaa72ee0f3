// Changes of map: what listeners find, what waits for the load, and what is kept.

import assert from "node:assert/strict";
import { test } from "node:test";

import { game } from "./game.js";
import { host, pair, until } from "./rig.js";

test("a change of map empties the world, ends requests on entities, and syncs again after the load", async (t) => {
  const [server, client] = await pair(t);
  const [ship, cargo] = [server.spawn("Ship", { health: 9 }, client.peerId), server.spawn("Rock"), server.spawn("Rock")];
  cargo.parent = ship;
  await until(() => client.entities.size === 3);
  assert.deepEqual([await client.synced, client.map, client.mapName, client.isLoading], [true, server.mainMap, "", false]);
  const log: unknown[] = [];
  for (const event of ["despawn", "map"] as const) {
    client.on(event, () => log.push([event, client.entities.size, client.mapName, client.isLoading]));
  }
  server.on("loaded", (peer, map) => log.push(["loaded", peer.id, map]));
  server.handle("fire", () => {
    server.changeMap("docks", [ship]);
    return new Promise<boolean>(() => undefined);
  });
  await assert.rejects(client.rpc.fire(ship.id, { at: { x: 0, y: 0 } }), { code: "MapChanged" });
  assert.deepEqual(log.splice(0), ["despawn", "despawn", "despawn", "map"].map((event) => [event, 0, "docks", true]));
  assert.deepEqual([...server.entities.keys()], [ship.id, cargo.id]);

  // A global call still makes its round trip, and no entity comes with it.
  server.handle("add", ({ a, b }) => a + b);
  assert.equal(await client.rpc.add({ a: 1, b: 2 }), 3);
  assert.deepEqual([client.entities.size, server.isLoading(client.peerId)], [0, true]);

  client.loaded(client.map);
  assert.equal(await client.synced, true);
  assert.deepEqual(log, [["loaded", client.peerId, server.mainMap]]);
  const [kept] = client.entitiesOf("Ship");
  assert.deepEqual([kept?.id, kept?.fields.health, kept?.children.map(({ id }) => id)], [ship.id, 9, [cargo.id]]);
  assert.deepEqual([client.entities.size, client.isLoading], [2, false]);
});

test("a late `map` listener hears of the map to load, and an overtaken load does nothing", async (t) => {
  const server = await host(t, game);
  const first = server.changeMap("first");
  const client = await server.connect(game);
  const { synced } = client;
  await until(() => client.isLoading);
  const heard: unknown[] = [];
  client.on("map", (...args) => heard.push(args));
  const second = server.changeMap("second");
  await until(() => heard.length === 2);
  assert.deepEqual(heard, [[first, "first"], [second, "second"]]);
  client.loaded(first);
  assert.equal(client.isLoading, true);
  assert.throws(client.loaded.bind(client, "second" as never), /expected a map/);
  client.loaded(second);
  assert.equal(await synced, true);

  const third = server.changeMap("third");
  await until(() => client.isLoading);
  await client.close();
  client.loaded(third);
  assert.equal(await client.synced, false);
});

test("one peer moves to a map beside the others, and sees only what is there", async (t) => {
  const [server, mover] = await pair(t);
  const stayer = await server.connect(game);
  mover.on("map", mover.loaded.bind(mover));
  const [cave, rock, ship] = [server.createMap("cave"), server.spawn("Rock"), server.spawn("Ship")];
  await until(() => mover.entities.size === 2 && stayer.entities.size === 2);
  server.movePeer(mover.peerId, cave);
  ship.map = cave;
  assert.deepEqual([server.peerMap(mover.peerId), server.mapName(cave), rock.map], [cave, "cave", server.mainMap]);
  await until(() => mover.map === cave && mover.entities.size > 0 && stayer.entities.size === 1);
  assert.deepEqual([[...mover.entities.keys()], [...stayer.entities.keys()]], [[ship.id], [rock.id]]);

  assert.throws(server.removeMap.bind(server, cave), { code: "NotAllowed", message: /still has a peer/ });
  server.movePeer(mover.peerId, server.mainMap);
  server.removeMap(cave);
  assert.deepEqual([...server.entities.keys()], [rock.id]);
  assert.throws(() => (rock.map = cave), { code: "UnknownMap" });
  await until(() => mover.entities.has(rock.id));
});
