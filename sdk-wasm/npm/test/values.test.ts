// Every type of value in both directions, and what is said of bad values and bad schemas.

import assert from "node:assert/strict";
import { test } from "node:test";

import type { FieldDef, Schema } from "lanewire";
import { createServer } from "lanewire/server";

import { host, until } from "./rig.js";

const named = {
  struct: { Item: { label: "string", count: "u8" } },
  enum: { Colour: ["Red", "Green"] },
  union: { Order: { Stop: null, Go: "vec2" } },
};

/** A type, two of its values, and something that is not one. */
const CASES: [FieldDef, unknown, unknown, unknown][] = [
  ["bool", true, false, 1],
  ["u8", 255, 1, 256],
  ["u16", 65_535, 1, -1],
  ["u32", 2 ** 32 - 1, 1, 1.5],
  ["u64", 2n ** 64n - 1n, 1n, 2n ** 64n],
  ["i8", -128, 127, 128],
  ["i16", -32_768, 32_767, "1"],
  ["i32", -(2 ** 31), 2 ** 31 - 1, NaN],
  ["i64", -(2n ** 63n), 2n ** 63n - 1n, 2 ** 53],
  ["f32", 0.5, -Infinity, "0.5"],
  ["f64", Math.PI, NaN, null],
  [{ type: "f32", range: [-8, 8], step: 0.25 }, -7.75, 8, NaN],
  ["vec2", { x: 1, y: -2 }, { x: 0.5, y: 0 }, [1, 2]],
  ["vec3", { x: 1, y: 2, z: 3 }, { x: 0, y: 0, z: -1 }, { x: 1, y: 2 }],
  ["quat", { x: 1, y: 0, z: 0, w: 0 }, { x: 0, y: 0, z: 0, w: 1 }, { x: 1, y: 2, z: 3 }],
  [{ type: "string", max: 16 }, "né 🚀\0", "", "x".repeat(17)],
  ["bytes", Uint8Array.of(0, 255), new Uint8Array(), [1]],
  ["entity", 2 ** 24, 0, -1],
  ["peer", 2 ** 24, 0, "me"],
  [{ optional: "u8" }, 0, null, "none"],
  [{ list: "Item" }, [{ label: "a", count: 1 }], [], new Set()],
  [{ map: ["string", { list: "i8" }] }, new Map([["k", [-1]]]), new Map(), { k: [1] }],
  ["Item", { label: "rope", count: 2 }, { label: "", count: 0 }, { lable: "rope" }],
  ["Colour", "Green", "Red", "Blue"],
  ["Order", { type: "Go", value: { x: 1, y: 2 } }, { type: "Stop" }, { type: "Go" }],
];

for (const [type, first, second, bad] of CASES) {
  test(`${JSON.stringify(type)} travels both ways, as a field, an argument and a result`, async (t) => {
    const field = typeof type === "object" && "type" in type ? type : { type };
    const schema: Schema = {
      ...named,
      name: "values",
      entity: { Box: { content: { ...field, writer: "owner" } } },
      rpc: { echo: { to: "server", args: { content: type }, returns: type } },
    };
    const server = await host(t, schema);
    server.handle("echo", (args) => (args as { content: unknown }).content);
    // With no schema of its own, the client has to read this type from the server's.
    const client = await server.connect();
    const box = server.spawn("Box", { content: first }, client.peerId);
    const seen = await until(() => client.entities.get(box.id));
    assert.deepEqual(seen.fields.content, first);

    let written = false;
    server.on("write", () => (written = true));
    seen.fields.content = second;
    await until(() => written);
    assert.deepEqual(box.fields.content, second);
    assert.deepEqual(await client.rpc.echo?.({ content: first }), first);

    assert.throws(() => (seen.fields.content = bad), { name: "LanewireError", message: /content/ });
    assert.deepEqual(seen.fields.content, second);
  });
}

test("a bad value's error says what would be good", async (t) => {
  const server = await host(t, { name: "x", entity: { Box: { at: "vec2" } } });
  assert.throws(() => server.spawn("Box", { at: [1, 2] }), { code: "Value", message: /at.*vec2 takes \{ x, y \}/ });
  assert.throws(() => server.spawn("Box", { ta: 1 }), { message: /no field "ta"/ });
  assert.throws(() => server.spawn("Bx"), { code: "NotInSchema", message: /Bx/ });
  assert.throws(() => server.spawn(7 as never), TypeError);
  const loop: Record<string, unknown> = {};
  loop.at = loop;
  assert.throws(() => server.spawn("Box", loop), /holds itself/);
  assert.equal(server.entities.size, 0);
});

test("values may come from getters: another entity's fields, or an engine's vector", async (t) => {
  const server = await host(t, { name: "x", entity: { Box: { at: "vec2", next: "entity" } } });
  class Vector {
    readonly parts = [3, 4];
    get x() {
      return this.parts[0];
    }
    get y() {
      return this.parts[1];
    }
  }
  const first = server.spawn("Box", { at: new Vector() });
  first.fields.next = first;
  assert.deepEqual({ ...server.spawn("Box", first.fields).fields }, { at: { x: 3, y: 4 }, next: first.id });
  const broken = {
    get at() {
      throw new RangeError("no place");
    },
  };
  assert.throws(() => server.spawn("Box", broken), RangeError);
  assert.equal(server.spawn("Box").fields.next, 0);
});

for (const name of ["__proto__", "constructor", "then", "type"]) {
  test(`\`${name}\` is a name like any other`, async (t) => {
    const server = await host(t, {
      name: "names",
      struct: { Inner: { [name]: "u8" } },
      entity: { [name]: { [name]: "Inner" } },
      rpc: { [name]: { to: "server", args: { [name]: "u8" }, returns: "Inner" } },
      lane: { [name]: { delivery: "reliable" } },
    });
    server.spawn(name, { [name]: { [name]: 7 } });
    server.handle(name, (args) => args);
    const client = await server.connect();
    await client.synced;
    assert.deepEqual({ ...client.entitiesOf(name)[0]?.fields }, { [name]: { [name]: 7 } });
    assert.deepEqual(await client.rpc[name]?.({ [name]: 9 }), { [name]: 9 });
    client.send(name, "hello");
    await until(() => client.stats().lanes[name]?.messagesSent === 1);
  });
}

test("a bad schema is refused with the place and the cause", async () => {
  const entity = (field: unknown) => ({ name: "x", entity: { Box: { a: field } } });
  const cases: [unknown, RegExp][] = [
    [undefined, /expected an object/],
    [{}, /needs `name`/],
    [{ name: "x", entities: {} }, /entities.*unknown key/],
    [{ name: "x", entity: { Box: "u8" } }, /entity\.Box.*expected an object/],
    [entity("u7"), /entity\.Box\.a.*no type `u7`/],
    [entity({ type: "u8", too: "owner" }), /Box\.a\.too.*unknown key/],
    [entity({ type: "u8", to: "me" }), /Box\.a\.to.*all, team, owner/],
    [entity({ type: "f32", range: [0, 1] }), /Box\.a.*needs `step`/],
    [entity({ type: "u8", default: 300 }), /Box\.a.*default/],
    [{ ...entity("Loop"), struct: { Loop: { next: "Loop" } } }, /holds itself/],
    [{ name: "x", entity: { "a b": {} } }, /ASCII letters/],
    [{ name: "x", replicate: { Box: {} } }, /replicate\.Box.*no entity type/],
    [{ name: "x", rpc: { go: { to: "all", returns: "u8" } } }, /go.*cannot have a result/],
    [{ name: "x", lane: { maps: {} } }, /lane\.maps.*needs `delivery`/],
  ];
  for (const [schema, message] of cases) {
    await assert.rejects(createServer(schema as Schema, { manual: true }), { code: "Schema", message });
  }
});
