// The entry `lanewire/server`: a server inside the page, for offline play and for tests. It has a WebAssembly
// module of its own, which a game that only joins never downloads.

import { checkNumbers } from "../input.js";
import { loader } from "../load.js";
import type { Schema, SchemaTypes, Untyped } from "../schema.js";
import init, { ServerCore } from "../wasm/server.js";
import { Server, type ServerOptions } from "./server.js";

export { CloseCode, DisconnectError, LanewireError } from "../errors.js";
export type { ServerEntity, ServerEntityOf, Visibility } from "./entity.js";
export type { Input, InputStats } from "./inputs.js";
export type { Rewound } from "./rewound.js";
export type { Viewpoint } from "./viewpoints.js";
export type { ClientCall, ClientWrite, Peer, Server, ServerEvents, ServerOptions, Verdict } from "./server.js";

const load = /* @__PURE__ */ loader(init, () => import("../wasm/server-embedded.js"));

/** Starts a server whose clients are in this page. It ticks until it is closed. */
export async function createServer<T extends SchemaTypes = Untyped>(
  schema: Schema<T>,
  options: ServerOptions = {},
): Promise<Server<T>> {
  checkNumbers(options, "tickRate maxPeers snapshotBytes joiningSnapshotBytes minSnapshotRate gridCellSize viewMargin");
  checkNumbers(options, "maxGroupSize writeBytesPerSecond maxRewindMs");
  await load();
  return new Server<T>(new ServerCore(schema, options), options);
}
