// Calls in both directions, and every way in which a request ends without a result.

import assert from "node:assert/strict";
import { test } from "node:test";

import type { Untyped } from "lanewire";

import { game } from "./game.js";
import { host, pair, until } from "./rig.js";

const never = () => new Promise<never>(() => undefined);
const at = { x: 1, y: 2 };

test("a client's calls reach the server in order, with their caller and their entity", async (t) => {
  const [server, client] = await pair(t);
  const ship = server.spawn("Ship", {}, client.peerId);
  const log: unknown[] = [];
  server.handle("note", ({ text }, { peer }) => void log.push(text, peer.id));
  server.handle("add", ({ a, b }) => Promise.resolve(a + b));
  server.handle("fire", (args, { entity }) => {
    log.push(entity.id);
    entity.fields.position = args.at;
    return true;
  });
  const seen = await until(() => client.entitiesOf("Ship")[0]);
  client.rpc.note({ text: "first" });
  assert.deepEqual(await Promise.all([client.rpc.fire(seen, { at }), client.rpc.add({ a: 2, b: -5 })]), [true, -3]);
  assert.deepEqual(log, ["first", client.peerId, ship.id]);
  assert.deepEqual(seen.fields.position, at);
});

test("the server calls one peer, an owner and everyone, after the state that a call names", async (t) => {
  const [server, owner] = await pair(t);
  const other = await server.connect(game);
  const logs = [owner, other].map((client) => {
    const log: unknown[] = [];
    client.handle("hit", ({ damage }, { entity }) => void log.push(damage, entity.fields.health));
    client.handle("said", ({ text }) => void log.push(text));
    client.handle("ask", ({ question }) => `${question} ${String(client.peerId)}`);
    return log;
  });
  server.rpc.hit(server.spawn("Ship", { health: 60 }, owner.peerId), { damage: 40 });
  server.rpc.said({ text: "ouch" });
  assert.equal(await server.rpc.ask(other.peerId, { question: "who" }), `who ${String(other.peerId)}`);
  await until(() => logs[0]?.length === 3);
  assert.deepEqual(logs, [[40, 60, "ouch"], ["ouch"]]);
});

test("a handler that is missing, throws, rejects or returns the wrong type fails the request", async (t) => {
  const [server, client] = await pair(t);
  const fails = (message: RegExp) => assert.rejects(client.rpc.add({ a: 1, b: 1 }), { code: "Failed", message });
  await fails(/`add` has no handler/);
  const handlers: [() => number | Promise<number>, RegExp][] = [
    [() => assert.fail("thrown"), /^thrown$/],
    [() => Promise.reject(new Error("later")), /^later$/],
    [() => 0.5, /i32 takes/],
  ];
  for (const [handler, message] of handlers) {
    const remove = server.handle("add", handler);
    assert.throws(() => server.handle("add", handler), /already has a handler/);
    await fails(message);
    remove();
  }
  await assert.rejects(server.rpc.ask(client.peerId, { question: "" }), { code: "Failed" });
  assert.throws(() => client.handle("add" as never, never), { code: "NotInSchema" });
});

test("a request is refused for its owner, its entity, its rate or its arguments", async (t) => {
  const [server, client] = await pair(t);
  const refused: string[] = [];
  server.on("callRefused", (_, rpc, why) => refused.push(`${rpc} ${why.code}`));
  server.handle("rare", () => true);
  const [lost, gone] = [server.spawn("Ship", {}, client.peerId), server.spawn("Ship", {}, client.peerId)];
  await until(() => client.entities.size === 2);
  lost.owner = undefined;
  gone.despawn();
  await Promise.all([
    assert.rejects(client.rpc.fire(lost.id, { at }), { code: "NotOwner" }),
    assert.rejects(client.rpc.fire(gone.id, { at }), { code: "EntityGone" }),
  ]);
  assert.equal(await client.rpc.rare(), true);
  await assert.rejects(client.rpc.rare(), { code: "RateLimited" });
  assert.deepEqual(refused, ["fire NotOwner", "fire EntityGone", "rare RateLimited"]);
  await assert.rejects(client.rpc.add({ a: "1", b: 2 } as never), { code: "Value" });
  await assert.rejects(client.rpc.fire({ at } as never, { at }), /expected an entity or its id/);
});

test("a request ends at its timeout, at the limit of requests, and with the session", async (t) => {
  const [server, client] = await pair(t, { maxRequests: 1 });
  server.handle("slow", never);
  server.handle("add", never);
  client.handle("ask", never);
  await assert.rejects(client.rpc.slow(), { code: "Timeout" });
  const waiting = [client.rpc.add({ a: 1, b: 1 }), server.rpc.ask(client.peerId, { question: "" })];
  await assert.rejects(client.rpc.add({ a: 1, b: 1 }), { code: "OverLimit" });
  await client.close();
  for (const request of waiting) await assert.rejects(request, { code: "Disconnected" });
  await assert.rejects(client.rpc.add({ a: 1, b: 1 }), { code: "NotConnected" });
});

test("a signal rejects a request with its reason, and one already aborted sends nothing", async (t) => {
  const [server, client] = await pair(t);
  const [stop, asked, why] = [new AbortController(), [] as number[], new Error("enough")];
  server.handle("add", ({ a }) => asked.push(a));
  const request = client.rpc.add({ a: 1, b: 0 }, { signal: stop.signal });
  stop.abort(why);
  await assert.rejects(request, why);
  await assert.rejects(client.rpc.add({ a: 2, b: 0 }, { signal: stop.signal }), why);
  await client.rpc.add({ a: 3, b: 0 });
  assert.deepEqual(asked, [1, 3]);
});

test("an RPC that only one side's schema has is an error of the call, and not of the session", async (t) => {
  const server = await host(t, game);
  const client = await server.connect<Untyped>({ name: "game", rpc: { newer: { to: "server", returns: "u8" } } });
  await assert.rejects(async () => client.rpc.newer?.(), { code: "NotOnServer" });
  await assert.rejects(server.rpc.ask(client.peerId, { question: "" }), { code: "UnknownRpc" });
  assert.equal(server.peers.size, 1);
});

test("handlers may read, call, send, flush and close", async (t) => {
  const [server, client] = await pair(t);
  const notes: string[] = [];
  server.handle("add", ({ a, b }) => a + b);
  server.handle("note", ({ text }) => void notes.push(text));
  client.handle("ask", async () => String(await client.rpc.add({ a: client.entities.size, b: 1 })));
  client.handle("said", () => {
    client.rpc.note({ text: client.stats().transport });
    client.flush();
    void client.close("done");
  });
  server.spawn("Rock");
  await until(() => client.entities.size === 1);
  assert.equal(await server.rpc.ask(client.peerId, { question: "" }), "2");
  server.rpc.said({ text: "" });
  assert.equal((await client.closed).flushed, true);
  await until(() => notes[0] === "memory");
});
