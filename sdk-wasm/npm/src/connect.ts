// Joins a server over the network.

import type { Client, ClientOptions } from "./client.js";
import { toText } from "./input.js";
import { loader } from "./load.js";
import type { Schema, SchemaTypes, Untyped } from "./schema.js";
import { Session } from "./session.js";
import init, { dial } from "./wasm/client.js";

export interface ConnectOptions extends ClientOptions {
  /** The join ticket, for a server that requires one. */
  ticket?: string;
  /** The `resumeToken` of a session to take over, as after a reload. `null` joins afresh, so pass what storage gives. */
  resumeToken?: string | null;
  /** Whether the session outlives its link, if the server allows that. True unless set. */
  resume?: boolean;
  /** Whether to try the join URL's WebSocket if WebTransport fails or is slow. True unless set. */
  fallback?: boolean;
  /** How long WebTransport has before the WebSocket is tried as well. 800 unless set. */
  fallbackDelayMs?: number;
  /** Allows a plain `ws://` WebSocket, which anyone on the path can read and alter. */
  allowInsecure?: boolean;
}

const load = /* @__PURE__ */ loader(init, () => import("./wasm/client-embedded.js"));

/**
 * Joins the server at the URL that it printed, and resolves once it has admitted this client. Without a
 * schema, the client takes the server's.
 *
 * It rejects with a `DisconnectError` if the server cannot be reached or says no.
 */
export async function connect<T extends SchemaTypes = Untyped>(
  url: string,
  schema?: Schema<T> | null,
  options: ConnectOptions = {},
): Promise<Client<T>> {
  toText(url, "the server's join URL");
  toText(options.ticket ?? "", "a ticket");
  toText(options.resumeToken ?? "", "a resume token");
  await load();
  return new Session<T>(options, (given, wake) => dial(url, schema ?? undefined, given, wake)).connected;
}
