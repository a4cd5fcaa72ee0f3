// Joins a server over the network.

import type { Client, ClientOptions } from "./client.js";
import { CloseCode, DisconnectError, report } from "./errors.js";
import { toText } from "./input.js";
import { loader } from "./load.js";
import type { Schema, SchemaTypes, Untyped } from "./schema.js";
import { Session } from "./session.js";
import init, { dial } from "./wasm/client.js";

export interface ConnectOptions extends ClientOptions {
  /** The join ticket, for a server that requires one. */
  ticket?: string;
  /**
   * Keeps the seat across a reload: pass `sessionStorage`. The client stores its token there, takes over the session of
   * the one that it finds, and joins afresh if that has ended.
   */
  resumeStorage?: { getItem(key: string): string | null; setItem(key: string, value: string): void };
  /** The `resumeToken` of a session to take over, for a game that keeps it itself. `null` joins afresh. */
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
  const join = (resumeToken: string | null | undefined): Promise<Client<T>> => {
    const chosen = { ...options, resumeToken };
    return new Session<T>(chosen, (given, wake) => dial(url, schema ?? undefined, given, wake)).connected;
  };
  // The pins change when a certificate rotates, and the seat does not.
  const key = `lanewire ${url.replace(/\?.*/, "")}`;
  const stored = options.resumeToken ? null : options.resumeStorage?.getItem(key);
  const client = await join(stored || options.resumeToken).catch((error: unknown) => {
    if (stored && error instanceof DisconnectError && error.disconnect.code === CloseCode.NoSession) return join(null);
    throw error;
  });
  try {
    options.resumeStorage?.setItem(key, client.resumeToken ?? "");
  } catch (error) {
    // A full storage must not cost the game the session that it has.
    report(error);
  }
  return client;
}
