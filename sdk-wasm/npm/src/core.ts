// What the WebAssembly modules hand to this package. Items are numbered by their place in the catalog.

// The declarations that wasm-bindgen writes use `Symbol.dispose`, whatever `lib` a game compiles with.
/// <reference lib="esnext.disposable" preserve="true" />

import type { Disconnect, LanewireError } from "./errors.js";
import type { EntityId, MapId, PeerId } from "./schema.js";
import type { Request } from "./wasm/client.js";

export type { ClientCore, Request, SmootherCore } from "./wasm/client.js";

export type EntityEntry = [name: string, fields: string[]];
export type RpcEntry = [name: string, toServer: boolean, toPeer: boolean, onEntity: boolean, isRequest: boolean];
export type Catalog = [entities: EntityEntry[], rpcs: RpcEntry[], lanes: string[]];

export type CallEvent = [
  kind: "call",
  rpc: number,
  args: object,
  entity: EntityId | undefined,
  caller: PeerId,
  tick: number,
  request: Request | undefined,
  viewTick: number | undefined,
];
export type ReplyEvent = [kind: "reply", call: number, succeeded: boolean, outcome: unknown];
type MessageEvent = [kind: "message", lane: number, data: Uint8Array, from: PeerId];

export type ClientEvent =
  | [kind: "connect", peer: PeerId, tickRate: number, catalog: Catalog]
  | [kind: "nothing"]
  | [kind: "sync"]
  | [kind: "back"]
  | [kind: "away", why: Disconnect]
  | [kind: "disconnect", why: Disconnect]
  | [kind: "spawn", entity: EntityId, type: number, parent: EntityId | undefined, group: number | undefined]
  | [kind: "change", entity: EntityId, fields: number[]]
  | [kind: "owner" | "authority", entity: EntityId]
  | [kind: "parent" | "group", entity: EntityId, now: number | undefined]
  | [kind: "map", map: MapId, name: string]
  | [kind: "despawn", entity: EntityId]
  | [kind: "writable", lane: number | undefined]
  | MessageEvent
  | CallEvent
  | ReplyEvent;

export type ServerEvent =
  | [kind: "request", peer: PeerId, joinData: Uint8Array]
  | [kind: "join", peer: PeerId]
  | [kind: "leave", peer: PeerId, why: Disconnect]
  | [kind: "callRefused", peer: PeerId, rpc: number, why: LanewireError]
  | [kind: "loaded", peer: PeerId, map: MapId]
  | [kind: "write", entity: EntityId, fields: number[], peer: PeerId, tick: number]
  | [kind: "writable", peer: PeerId, lane: number | undefined]
  | MessageEvent
  | CallEvent
  | ReplyEvent;

/** The item behind a number that the module gave. */
export function item<T>(items: readonly T[], index: number): T {
  return items[index] as T;
}
