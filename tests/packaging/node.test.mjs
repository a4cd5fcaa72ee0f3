// @ts-check
// The tarball in Node, and under a game's own TypeScript compiler.

import assert from "node:assert/strict";
import { readFile, readdir } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";

import { ROOT, project, run } from "./project.mjs";

/** @param {string} path */
const read = (path) => readFile(join(ROOT, path), "utf8");

test("importing is harmless, `connect` says what is missing, and a server works", async (t) => {
  const directory = await project(t, {
    "import.js": `
      const names = () => Reflect.ownKeys(globalThis).map(String).join();
      const before = names();
      await Promise.all([import("lanewire"), import("lanewire/server")]);
      console.log(names() === before);`,
    "connect.js": `
      import { connect } from "lanewire";
      await connect("quic://127.0.0.1:7777").catch((error) => console.log(error.name, error.message));`,
    "serve.js": `
      import { createServer } from "lanewire/server";
      const server = await createServer({ name: "game", entity: { Rock: { mass: "u8" } } });
      server.spawn("Rock", { mass: 7 });
      const client = await server.connect();
      await client.synced;
      console.log(client.entitiesOf("Rock")[0].fields.mass);
      server.close();`,
  });
  assert.equal(await run(directory, process.execPath, "import.js"), "true\n");
  assert.match(await run(directory, process.execPath, "connect.js"), /^DisconnectError .*no WebTransport/);
  assert.equal(await run(directory, process.execPath, "serve.js"), "7\n");

  const installed = join(directory, "node_modules/lanewire");
  assert.deepEqual((await readdir(installed)).sort(), ["LICENSE-APACHE", "LICENSE-MIT", "README.md", "dist", "package.json"]);
  const version = /^version = (".*")$/m.exec(await read("Cargo.toml"))?.[1];
  assert.ok((await readFile(join(installed, "package.json"), "utf8")).includes(`"version": ${String(version)}`));
});

test("`tsc --strict` accepts the manual's code and good use of the types, and rejects bad use", async (t) => {
  const manual = (await Promise.all(["README.md", "docs/web.md", "sdk-wasm/npm/README.md"].map(read))).join("");
  const blocks = [...manual.matchAll(/^```ts\n(.*?)^```/gms)];
  assert.ok(blocks.length > 0);
  const files = {
    "arena.ts": await read("examples/arena/web/src/arena.ts"),
    "types.ts": (await read("tests/packaging/app/types.ts")).replace(/"\S*arena\.js"/, '"./arena.js"'),
    ...Object.fromEntries(blocks.map(([, code = ""], index) => [`manual-${String(index)}.ts`, code])),
  };
  const directory = await project(t, files);
  const tsc = [join(ROOT, "node_modules/typescript/bin/tsc"), "--strict", "--noEmit", "--target", "es2022"];
  for (const modules of ["--module nodenext", "--module esnext --moduleResolution bundler"]) {
    await run(directory, process.execPath, ...tsc, "--skipDefaultLibCheck", ...modules.split(" "), ...Object.keys(files));
  }
});
