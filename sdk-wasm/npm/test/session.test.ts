// Joining, messages, a bad link, and leaving.

import assert from "node:assert/strict";
import { test } from "node:test";

import { CloseCode, DisconnectError, type Disconnect } from "lanewire";

import { game } from "./game.js";
import { decode, host, pair, runScript, until } from "./rig.js";

async function refusal(joining: Promise<unknown>): Promise<Disconnect> {
  const error = await joining.catch((error: unknown) => error);
  assert.ok(error instanceof DisconnectError, String(error));
  return error.disconnect;
}

test("admission sees the join data, and refuses with a text, with false, or when full", async (t) => {
  const verdicts: Record<string, string | boolean> = { eve: "banned", bob: false, ann: true };
  const server = await host(t, game, { maxPeers: 1, admit: ({ joinData }) => Promise.resolve(verdicts[decode(joinData)]) });
  const join = (joinData: string) => server.connect(game, { joinData });
  const { code, text, origin } = await refusal(join("eve"));
  assert.deepEqual([code, text, origin], [CloseCode.Refused, "banned", "remote"]);
  assert.equal((await refusal(join("bob"))).code, CloseCode.Refused);
  const ann = await join("ann");
  assert.equal((await refusal(join("late"))).code, CloseCode.ServerFull);
  assert.deepEqual([...server.peers.keys()], [ann.peerId]);
});

test("a schema that conflicts with the server's is named", async (t) => {
  const server = await host(t, game);
  const why = await refusal(server.connect({ name: "game", entity: { Rock: { mass: "string" } } }));
  assert.equal(why.code, CloseCode.Schema);
  assert.match(why.text, /Rock.*mass/);
});

test("bad options are refused by name", async (t) => {
  const server = await host(t, game);
  await assert.rejects(server.connect(game, { timeoutMs: "5" as never }), { code: "Config", message: /timeoutMs/ });
  await assert.rejects(server.connect(game, { joinData: new Uint8Array(20_000) }), { code: "Config" });
  await assert.rejects(server.connect(game, { joinData: { name: "ann" } as never }), TypeError);
  await assert.rejects(host(t, game, { tickRate: 0 }), { code: "Config" });
});

test("a signal cancels joining, and later closes the session", async (t) => {
  const [early, late, why] = [new AbortController(), new AbortController(), new Error("enough")];
  const admit = () => {
    early.abort(why);
    return new Promise<never>(() => undefined);
  };
  const undecided = await host(t, game, { admit });
  await assert.rejects(undecided.connect(game, { signal: early.signal }), why);
  await assert.rejects(undecided.connect(game, { signal: early.signal }), why);
  const [server, client] = await pair(t, { signal: late.signal });
  late.abort();
  assert.equal((await client.closed).origin, "local");
  await until(() => server.peers.size === 0);
});

test("kicks and closes carry their code and text, after what was reliable", async (t) => {
  const [server, kicked] = await pair(t);
  const [leaver, stayer] = [await server.connect(game), await server.connect(game)];
  const log: unknown[] = [];
  kicked.on("message", (_, data) => log.push(decode(data)));
  server.on("leave", (_, { code, text, origin }) => log.push([code, text, origin]));
  server.send(kicked.peerId, "reliable", "last words");
  server.kick(kicked.peerId, "idle");
  const { code, text } = await kicked.closed;
  assert.deepEqual([code, text, log.includes("last words")], [CloseCode.Kicked, "idle", true]);
  await until(() => log.length === 2);

  assert.throws(() => leaver.close("", 65_536), { code: "Value" });
  assert.throws(() => leaver.close(1000 as never), /reason, which comes before the code/);
  await leaver.close("bye", 7);
  assert.deepEqual(await until(() => log[2]), [CloseCode.Game + 7, "bye", "remote"]);

  server.close("match over", 1);
  const end = await stayer.closed;
  assert.deepEqual([end.code, end.gameCode, end.text], [CloseCode.Game + 1, 1, "match over"]);
  await until(() => server.peers.size === 0);
  await assert.rejects(server.connect(game), /server is closed/);
});

test("each lane carries text and bytes both ways", async (t) => {
  const [server, client] = await pair(t);
  const heard: string[] = [];
  server.on("message", (lane, data, peer) => {
    server.send(peer, lane, data);
  });
  client.on("message", (lane, data) => heard.push(`${lane} ${decode(data)}`));
  client.send("reliable", "né");
  client.send("bulk", Uint8Array.of(0, 65, 0).subarray(1, 2));
  server.broadcast("bulk", Uint8Array.of(66).buffer);
  await until(() => heard.length === 3);
  assert.deepEqual(heard.sort(), ["bulk A", "bulk B", "reliable né"]);
  for (const lane of ["unreliable", "sequenced"] as const) {
    // One that waits too long on a busy machine is dropped.
    await until(() => {
      client.send(lane, "x");
      return heard.includes(`${lane} x`);
    });
  }
  assert.throws(client.send.bind(client, "nope" as never, ""), { code: "NotInSchema", message: /nope/ });
  assert.throws(client.send.bind(client, "reliable", new Uint8Array(2 ** 21)), { code: "OverLimit" });
});

test("a full lane throws WouldBlock, holds up no other, and says when it is writable", async (t) => {
  const [server, client] = await pair(t, { queueBytes: 4096 });
  const [sizes, writable] = [[] as number[], [] as unknown[]];
  server.on("message", (_, data) => sizes.push(data.length));
  client.on("writable", (lane) => writable.push(lane));
  const send = client.send.bind(client, "bulk", new Uint8Array(3000));
  send();
  assert.throws(send, { code: "WouldBlock" });
  client.send("reliable", "x");
  assert.equal(await until(() => writable[0]), "bulk");
  send();
  await until(() => sizes.length === 3);
  assert.deepEqual(sizes.sort(), [1, 3000, 3000]);
});

test("added delay and loss show in the statistics, and reliable calls get through", async (t) => {
  const [server, client] = await pair(t);
  const rock = server.spawn("Rock");
  server.on("tick", (tick) => (rock.fields.mass = tick));
  server.handle("add", ({ a, b }) => a + b);
  assert.throws(client.setFaults.bind(client, { loss: 20 }), /`loss` must be a number from 0 to 1/);
  client.setFaults({ delayMs: 100, loss: 0.3 });
  const start = performance.now();
  assert.equal(await client.rpc.add({ a: 1, b: 2 }), 3);
  assert.ok(performance.now() - start >= 199);
  await until(() => client.stats().rttMs >= 180 && client.stats().loss > 0.1);
  client.setFaults({});
  await until(() => client.stats().rttMs < 100 && client.stats().loss < 0.05);
  assert.ok(client.stats().state.wireBytesReceived > 0 && server.stats(client.peerId).calls.messagesReceived === 1);
});

const PRELUDE = `import { createServer } from "lanewire/server"; import { game } from "./game.js";`;

test("what a game's code throws is reported as uncaught, and stops nothing else", async () => {
  const printed = await runScript(`${PRELUDE}
    process.on("uncaughtException", (error) => console.log(error.message));
    const fail = (text) => () => { throw new Error(text); };
    const server = await createServer(game, { admit: ({ joinData }) => joinData.length === 0 || fail("admit")() });
    await server.connect(game, { joinData: "x" }).catch((error) => console.log(error.disconnect.code));
    server.on("join", fail("join"));
    const client = await server.connect(game);
    client.on("spawn", fail("spawn"));
    client.on("spawn", () => console.log("next"));
    client.handle("said", fail("said"));
    client.handle("ask", () => "alive");
    server.rpc.said({ text: "" });
    console.log(await server.rpc.ask(client.peerId, { question: "" }));
    server.spawn("Rock");
    await new Promise((resolve) => client.on("spawn", resolve));
    server.close();`);
  assert.deepEqual(printed.trim().split("\n").sort(), ["2", "admit", "alive", "join", "next", "said", "spawn"]);
});

for (const manual of [false, true]) {
  test(`the process exits once a ${manual ? "manual" : "ticking"} server is closed`, async () => {
    const printed = await runScript(`${PRELUDE}
      const server = await createServer(game, { manual: ${String(manual)} });
      const [first, second] = [await server.connect(), await server.connect(game)];
      console.log((await first.close("one")).text);
      second.rpc.add({ a: 1, b: 2 });
      server.close("two");
      console.log((await second.closed).text);`);
    assert.equal(printed, "one\ntwo\n");
  });
}
