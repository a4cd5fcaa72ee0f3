// @ts-check
// Prints what a client downloads, and fails if a module's WebAssembly is over its limit.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import { build } from "vite";

import { ROOT } from "./project.mjs";

const [TARGET_KB, LIMIT_KB, SERVER_LIMIT_KB] = [120, 150, 215];
const DIST = join(ROOT, "sdk-wasm/npm/dist");

/** @param {string | Buffer} data */
const gzipped = (data) => gzipSync(data, { level: 9 }).length / 1000;

/**
 * Prints the size of one entry, with every export kept, as Vite's build bundles and minifies it.
 * @param {string} module
 * @param {string} entry
 * @param {string} remark
 */
async function measure(module, entry, remark) {
  const result = await build({
    logLevel: "error",
    build: { write: false, rollupOptions: { input: join(DIST, entry), preserveEntrySignatures: "strict" } },
  });
  const chunk = "output" in result ? result.output[0] : undefined;
  if (!chunk?.isEntry || chunk.imports.length > 0) throw new Error(`${entry} did not become one script`);
  const [wasm, script] = [gzipped(readFileSync(join(DIST, `wasm/${module}_bg.wasm`))), gzipped(chunk.code)];
  const parts = `${wasm.toFixed(1)} of WebAssembly and ${script.toFixed(1)} of JavaScript`;
  console.log(`${module}: ${(wasm + script).toFixed(1)} KB gzipped, ${parts}${remark}`);
  return wasm;
}

const wasm = await measure("client", "index.js", `; the target is ${String(TARGET_KB)} in all`);
const hosting = await measure("server", "server/index.js", "");
if (hosting >= SERVER_LIMIT_KB) throw new Error(`the server's must stay under ${String(SERVER_LIMIT_KB)} KB gzipped`);
if (wasm >= LIMIT_KB) throw new Error(`the client's WebAssembly must stay under ${String(LIMIT_KB)} KB gzipped`);
