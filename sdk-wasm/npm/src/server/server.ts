// The server that a page hosts.

import type { Client, ClientOptions } from "../client.js";
import { item, type Catalog, type ServerEvent } from "../core.js";
import { Emitter, type ListenOptions } from "../emitter.js";
import type { FieldName } from "../entity.js";
import { LanewireError, report, type Disconnect } from "../errors.js";
import { checkNumbers, idOf, optionalId, optionalLabel, reason, snapshot, toBytes, toLabel, toNumber, toText, type Data } from "../input.js";
import { Rpcs, type Caller, type Handler } from "../rpc.js";
import type { EntityId, EntityName, LaneName, MapId, PeerId, RpcName, Schema, SchemaTypes, Untyped } from "../schema.js";
import { Session } from "../session.js";
import type { PeerStats, Usage } from "../stats.js";
import type { ServerCore } from "../wasm/server.js";
import type { ServerEntity, ServerEntityOf } from "./entity.js";
import type { Input, InputStats } from "./inputs.js";
import { Rewound } from "./rewound.js";
import { startTicker } from "./ticker.js";
import { flatten, type Viewpoint } from "./viewpoints.js";
import { World } from "./world.js";

/** One client of the server. */
export interface Peer {
  readonly id: PeerId;
  /** What the client sent with its hello. */
  readonly joinData: Uint8Array;
}

/** True or `undefined` admits a client. False refuses it, and a text refuses it with that reason. */
export type Verdict = boolean | string | undefined;

export interface ServerOptions {
  /** Ticks a second. 60 unless set. */
  tickRate?: number;
  /** With true, the server ticks only when you call `tick`, apart from letting clients in. */
  manual?: boolean;
  /** 128 unless set. */
  maxPeers?: number;
  /** The state that one peer is sent in a tick. One packet unless set; `Infinity` is no budget. */
  snapshotBytes?: number;
  /** The state that one peer is sent in a tick until it is synced. 32 KiB unless set. */
  joiningSnapshotBytes?: number;
  /** The fewest snapshots a second that a peer on a bad link is cut to. 10 unless set. */
  minSnapshotRate?: number;
  /** The side of a cell of the grid that finds entities near viewpoints. 32 unless set. */
  gridCellSize?: number;
  /** How far past a viewpoint's radius an entity may stay in view, as a share of the radius. 0.2 unless set. */
  viewMargin?: number;
  /** The most entities in one group. 64 unless set. */
  maxGroupSize?: number;
  /** The most that one peer's writes to entities may take. 256 KiB unless set. */
  writeBytesPerSecond?: number;
  /** The furthest back that `rewind` goes. 400 unless set. */
  maxRewindMs?: number;
  /** Decides whether a client may join. */
  admit?: (peer: Peer) => Verdict | Promise<Verdict>;
}

/** A server's events, and the arguments of their listeners. */
export interface ServerEvents<T extends SchemaTypes = Untyped> {
  join: [peer: Peer];
  /** A peer's session has ended. Its entities stay readable until the tick ends. */
  leave: [peer: Peer, why: Disconnect];
  message: [lane: LaneName<T>, data: Uint8Array, peer: Peer];
  /** A peer has loaded the map that it was moved to or joined, and is now sent its entities. */
  loaded: [peer: Peer, map: MapId];
  /**
   * A peer's writes changed these fields. Nobody else sees them before the tick ends, so a listener that does not
   * await can still correct them, or call `rejectWrites`.
   */
  write: [entity: ServerEntity<T>, fields: FieldName<T>[], write: ClientWrite];
  /** A peer's call failed the ownership or rate check. */
  callRefused: [peer: Peer, rpc: string, why: LanewireError];
  /** A send that threw `WouldBlock` would now fit. The lane is `undefined` for calls. */
  writable: [peer: Peer, lane: LaneName<T> | undefined];
  /** Step the game here. What it writes leaves with this tick. */
  tick: [tick: number];
}

/** What a handler is told of a client's call. */
export interface ClientCall<T extends SchemaTypes = Untyped, R = unknown> {
  peer: Peer;
  /** The entity that it was called on, unless the RPC is global. */
  entity: R extends { on: infer Name extends EntityName<T> } ? ServerEntityOf<T, Name> : ServerEntity<T> | undefined;
  /** The tick that the client says it was drawing, if it follows the server's time. Pass it to `rewindTo`. */
  viewTick: number | undefined;
}

/** What a listener is told of a client's write. */
export interface ClientWrite {
  peer: Peer;
  /** The newest tick that the client knew of when it sent the write, by its own word. */
  tick: number;
}

/** An authoritative server whose clients are in the same page. */
export class Server<T extends SchemaTypes = Untyped> {
  /** A function for each RPC to clients. One with a result returns a promise. */
  readonly rpc: { readonly [Name in RpcName<T, "owner" | "peer" | "all">]: Caller<T["rpcs"][Name]> };
  readonly #core: ServerCore;
  readonly #catalog: Catalog;
  readonly #admit: ServerOptions["admit"];
  readonly #events = new Emitter<ServerEvents<T>>(["join", "leave", "message", "loaded", "write", "callRefused", "writable", "tick"]);
  readonly #world: World;
  readonly #joining = new Map<PeerId, Peer>();
  readonly #peers = new Map<PeerId, Peer>();
  readonly #sessions = new Set<{ pump: { wake(): void } }>();
  readonly #rpcs: Rpcs;
  readonly #stopTicking: (() => void) | undefined;
  #polling = false;
  #ticking = false;
  #closed = false;
  /** Whether a peer has left in this tick, so that its entities may go with the tick's end. */
  #departed = false;

  /** @internal */
  constructor(core: ServerCore, { tickRate = 60, manual = false, admit }: ServerOptions) {
    this.#core = core;
    this.#catalog = core.catalog() as Catalog;
    this.#admit = admit;
    this.#world = new World(core, this.#catalog[0]);
    this.#rpcs = new Rpcs(this.#catalog[1], "server", core);
    this.rpc = this.#rpcs.callers as typeof this.rpc;
    if (!manual) this.#stopTicking = startTicker(tickRate, this.tick.bind(this));
  }

  /** The tick being built. */
  get currentTick(): number {
    return this.#core.tick();
  }

  /** The peers that have joined and not left, by id. */
  get peers(): ReadonlyMap<PeerId, Peer> {
    return this.#peers;
  }

  /** Every entity that is alive, by id. */
  get entities(): ReadonlyMap<EntityId, ServerEntity<T>> {
    return this.#world.entities as unknown as ReadonlyMap<EntityId, ServerEntity<T>>;
  }

  /** Every living entity of one type. */
  entitiesOf<Name extends EntityName<T>>(type: Name): ServerEntityOf<T, Name>[] {
    return [...this.entities.values()].filter((entity) => entity.type === type) as ServerEntityOf<T, Name>[];
  }

  /** The entities in a group, in no particular order. */
  groupMembers(group: number): ServerEntity<T>[] {
    return this.#world.find(this.#core.groupMembers(toLabel(group, "a group"))) as unknown as ServerEntity<T>[];
  }

  /** Joins this server. The client is the same as one over the network, and `setFaults` makes its link a bad one. */
  async connect<Own extends SchemaTypes = T>(schema?: Schema<Own> | null, options: ClientOptions = {}): Promise<Client<Own>> {
    if (this.#closed) throw new LanewireError("NotAllowed", "the server is closed");
    const session = new Session<Own>(options, (given) => this.#core.connect(schema ?? undefined, given));
    this.#sessions.add(session);
    session.afterStep = (ended) => {
      if (ended) this.#sessions.delete(session);
      // Not at once: a client may flush from inside one of this server's own handlers.
      queueMicrotask(() => {
        if (this.#core.hasInput()) this.#poll();
      });
    };
    return session.connected;
  }

  /** Adds a listener, and returns a function that removes it. */
  on<Event extends keyof ServerEvents>(
    event: Event,
    listener: (...args: ServerEvents<T>[Event]) => unknown,
    options?: ListenOptions,
  ): () => void {
    return this.#events.on(event, listener, options);
  }

  /** Sets the function that runs one of the clients' RPCs, and returns a function that removes it. */
  handle<Name extends RpcName<T, "server">>(
    name: Name,
    handler: Handler<T["rpcs"][Name], ClientCall<T, T["rpcs"][Name]>>,
    options?: ListenOptions,
  ): () => void {
    return this.#rpcs.handle(name, handler, options);
  }

  /** Spawns an entity, in its owner's map or else the main one. Fields that are left out have their defaults. */
  spawn<Name extends EntityName<T>>(
    type: Name,
    fields: Partial<T["entities"][Name]> = {},
    owner?: Peer | PeerId,
  ): ServerEntityOf<T, Name> {
    const id = this.#core.spawn(toText(type, "an entity type"), snapshot(fields), optionalId(owner, "a peer"));
    return this.#world.add(id, type) as unknown as ServerEntityOf<T, Name>;
  }

  /**
   * A peer's input for this tick: ask in a `tick` listener. They come in order, and each once. If the next is late,
   * the last is repeated as `missed`, for up to a quarter of a second. After that, and before the first, there is none.
   */
  input(peer: Peer | PeerId): Input<T["input"]> | undefined {
    const found = this.#core.input(idOf(peer, "a peer")) as [T["input"], number, boolean] | undefined;
    return found && { value: found[0], number: found[1], missed: found[2] };
  }

  /** What has become of a peer's inputs. */
  inputStats(peer: Peer | PeerId): InputStats {
    const [inTime = 0, missed = 0, dropped = 0, buffered = 0] = this.#core.inputStats(idOf(peer, "a peer"));
    return { inTime, missed, dropped, buffered };
  }

  /** The world as a peer was drawing it when it sampled this tick's `input`, or as it is if there is none. */
  rewind(peer: Peer | PeerId): Rewound<T> {
    const id = idOf(peer, "a peer");
    return new Rewound(this.#world, id, this.#core.rewind(id));
  }

  /** The world as a peer would draw it at a tick, such as a call's `viewTick`, or with `undefined` as it is. */
  rewindTo(peer: Peer | PeerId, tick: number | undefined): Rewound<T> {
    const id = idOf(peer, "a peer");
    return new Rewound(this.#world, id, this.#core.rewindTo(id, tick === undefined ? tick : toNumber(tick, "a tick")));
  }

  /** Sends a message to one peer. A full reliable queue throws `WouldBlock`. */
  send(peer: Peer | PeerId, lane: LaneName<T>, data: Data): void {
    this.#core.send(idOf(peer, "a peer"), toText(lane, "a lane"), toBytes(data));
  }

  /** Sends a message to every peer. One whose reliable queue is full is closed as a slow consumer. */
  broadcast(lane: LaneName<T>, data: Data): void {
    this.#core.send(undefined, toText(lane, "a lane"), toBytes(data));
  }

  /** Ends a peer's session at the next tick. `gameCode` is one of the game's own, from 0 to 65535. */
  kick(peer: Peer | PeerId, text = "", gameCode?: number): void {
    this.#core.kick(idOf(peer, "a peer"), ...reason(text, gameCode));
  }

  /** A peer's team. */
  peerTeam(peer: Peer | PeerId): number | undefined {
    return this.#core.peerTeam(idOf(peer, "a peer"));
  }

  /** Puts a peer in a team, or in none. Teams and rooms are 32-bit numbers of the game's choosing, 0 included. */
  setPeerTeam(peer: Peer | PeerId, team: number | undefined): void {
    this.#core.setPeerTeam(idOf(peer, "a peer"), optionalLabel(team, "a team"));
  }

  /** Adds a peer to a room. It may be in many. */
  joinRoom(peer: Peer | PeerId, room: number): void {
    this.#core.joinRoom(idOf(peer, "a peer"), toLabel(room, "a room"));
  }

  /** Takes a peer out of a room, if it is there. */
  leaveRoom(peer: Peer | PeerId, room: number): void {
    this.#core.leaveRoom(idOf(peer, "a peer"), toLabel(room, "a room"));
  }

  /** Replaces a peer's viewpoints, of which it may have 64. They also raise the priority of any entity near them. */
  setViewpoints(peer: Peer | PeerId, viewpoints: readonly Viewpoint[]): void {
    this.#core.setViewpoints(idOf(peer, "a peer"), flatten(viewpoints));
  }

  /** Sets the option `snapshotBytes` for one peer. */
  setSnapshotBytes(peer: Peer | PeerId, snapshotBytes: number | undefined): void {
    checkNumbers({ snapshotBytes }, "snapshotBytes");
    this.#core.setSnapshotBytes(idOf(peer, "a peer"), snapshotBytes);
  }

  /** The map that peers join. */
  get mainMap(): MapId {
    return this.#core.mainMap();
  }

  /**
   * Replaces all maps with a new main one, and moves every peer there. The entities in `keep` go too, with their
   * descendants, and all others are despawned. The name, of up to 1,024 bytes, tells clients what to load.
   */
  changeMap(name: string, keep: Iterable<{ id: EntityId } | EntityId> = []): MapId {
    const kept = Float64Array.from([...keep], (entity) => idOf(entity, "an entity"));
    const map = this.#core.changeMap(toText(name, "a map's name"), kept);
    this.#world.prune();
    return map;
  }

  /** Adds an empty map beside the others. */
  createMap(name: string): MapId {
    return this.#core.createMap(toText(name, "a map's name"));
  }

  /** Removes a map that has no peer and is not the main one, and despawns its entities. */
  removeMap(map: MapId): void {
    this.#core.removeMap(idOf(map, "a map"));
    this.#world.prune();
  }

  /** The name that a map was made with. */
  mapName(map: MapId): string {
    return this.#core.mapName(idOf(map, "a map")) as string;
  }

  /** The map that a peer is in or is loading. */
  peerMap(peer: Peer | PeerId): MapId {
    return this.#core.peerMap(idOf(peer, "a peer"));
  }

  /** Whether a peer has yet to load its map. */
  isLoading(peer: Peer | PeerId): boolean {
    return this.#core.isLoading(idOf(peer, "a peer"));
  }

  /** Moves one peer to a map, unless it is there. Its entities go only if their `map` is set too. */
  movePeer(peer: Peer | PeerId, map: MapId): void {
    this.#core.movePeer(idOf(peer, "a peer"), idOf(map, "a map"));
  }

  /** One peer's figures. */
  stats(peer: Peer | PeerId): PeerStats<LaneName<T>> {
    return this.#core.stats(idOf(peer, "a peer")) as PeerStats<LaneName<T>>;
  }

  /** The records of one entity type. */
  typeUsage(type: EntityName<T>): Usage {
    return this.#core.stateUsage(toText(type, "an entity type")) as Usage;
  }

  /** The values of one field. Their bytes are also in its type's. */
  fieldUsage<Name extends EntityName<T>>(type: Name, field: keyof T["entities"][Name] & string): Usage {
    return this.#core.stateUsage(toText(type, "an entity type"), toText(field, "a field")) as Usage;
  }

  /** The calls of one RPC, with the bytes of calls and replies in both directions. */
  rpcUsage(rpc: keyof T["rpcs"] & string): Usage {
    return this.#core.rpcUsage(toText(rpc, "an RPC")) as Usage;
  }

  /** Handles what has arrived, emits `tick`, and sends the tick's state. */
  tick(): void {
    if (this.#ticking || this.#polling) throw new LanewireError("NotAllowed", "a server's listener cannot tick it");
    this.#ticking = true;
    this.#poll();
    this.#events.emit("tick", this.currentTick);
    this.#ticking = false;
    this.#core.endTick();
    this.#sent();
  }

  /** Stops ticking and ends every session. `gameCode` is one of the game's own, from 0 to 65535. */
  close(text = "", gameCode?: number): void {
    this.#core.close(...reason(text, gameCode));
    this.#closed = true;
    this.#stopTicking?.();
    this.#sent();
  }

  #sent(): void {
    if (this.#departed) this.#world.prune();
    this.#departed = false;
    this.#wakeClients();
  }

  #wakeClients(): void {
    for (const session of this.#sessions) session.pump.wake();
  }

  #poll(): void {
    if (this.#polling) return;
    this.#polling = true;
    let event: ServerEvent | undefined;
    try {
      while ((event = this.#core.poll() as ServerEvent | undefined)) this.#dispatch(event);
    } finally {
      this.#polling = false;
    }
  }

  async #consider(peer: Peer): Promise<void> {
    let refusal: string | undefined;
    try {
      const verdict = await this.#admit?.(peer);
      if (verdict !== undefined && verdict !== true) refusal = typeof verdict === "string" ? verdict : "";
    } catch (error) {
      report(error);
      refusal = "the server's admission step failed";
    }
    try {
      this.#core.admit(peer.id, refusal);
    } catch {
      // The client gave up meanwhile, or the server filled up and has told it so.
    }
    this.#poll();
    this.#wakeClients();
  }

  #dispatch(event: ServerEvent): void {
    const lane = (index: number): LaneName<T> => item(this.#catalog[2], index);
    const peer = (id: PeerId): Peer => this.#peers.get(id) as Peer;
    switch (event[0]) {
      case "request":
        this.#joining.set(event[1], { id: event[1], joinData: event[2] });
        void this.#consider(this.#joining.get(event[1]) as Peer);
        break;
      case "join":
        this.#peers.set(event[1], this.#joining.get(event[1]) as Peer);
        this.#joining.delete(event[1]);
        this.#events.emit("join", peer(event[1]));
        break;
      case "leave": {
        const left = this.#peers.get(event[1]);
        this.#joining.delete(event[1]);
        this.#departed = true;
        this.#peers.delete(event[1]);
        if (left) this.#events.emit("leave", left, event[2]);
        break;
      }
      case "message":
        this.#events.emit("message", lane(event[1]), event[2], peer(event[3]));
        break;
      case "call":
        this.#rpcs.run(event, { peer: peer(event[4]), entity: event[3] && this.entities.get(event[3]), viewTick: event[7] });
        break;
      case "reply":
        this.#rpcs.settle(event);
        break;
      case "callRefused":
        this.#events.emit("callRefused", peer(event[1]), item(this.#catalog[1], event[2])[0], event[3]);
        break;
      case "loaded":
        this.#events.emit("loaded", peer(event[1]), event[2]);
        break;
      case "write": {
        const entity = this.entities.get(event[1]);
        // The listener of an earlier write in the same packet may have despawned it.
        if (!entity) break;
        const names = this.#world.fieldNames(entity.type);
        const fields = event[2].map((field) => item(names, field) as FieldName<T>);
        this.#events.emit("write", entity, fields, { peer: peer(event[3]), tick: event[4] });
        break;
      }
      case "writable":
        this.#events.emit("writable", peer(event[1]), event[2] === undefined ? undefined : lane(event[2]));
    }
  }
}
