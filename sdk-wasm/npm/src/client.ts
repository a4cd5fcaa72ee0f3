// The client that a game holds.

import { Buckets } from "./buckets.js";
import { readColumn, type Column } from "./column.js";
import { item, type Catalog, type ClientCore, type ClientEvent } from "./core.js";
import { Emitter, guarded, type ListenOptions } from "./emitter.js";
import { ReplicatedEntity, fieldsFactory, type Entity, type EntityOf, type EntityStore, type FieldName } from "./entity.js";
import { LanewireError, type Disconnect } from "./errors.js";
import { checkNumbers, idOf, optionalId, reason, snapshot, toBytes, toLabel, toText, type Data } from "./input.js";
import { Rpcs, type Caller, type Handler } from "./rpc.js";
import { Scene } from "./scene.js";
import type { EntityId, EntityName, LaneName, MapId, PeerId, RpcName, SchemaTypes, Untyped } from "./schema.js";
import type { Session } from "./session.js";
import { Smoother, type SmootherOptions } from "./smoother.js";
import type { PeerStats, Usage } from "./stats.js";
import { interpolationNumber, toConfirmed, toTime, type Confirmed, type Interpolation, type Time } from "./time.js";

/** The map that a server starts with. */
const FIRST_MAP: MapId = 1;

const OF_THE_WORLD = ["spawn", "change", "owner", "authority", "parent", "group", "despawn", "map"];

/** The options of any client. `docs/limits.md` has the defaults. */
export interface ClientOptions {
  /** What the server's admission step is shown, such as a name. Text is sent as UTF-8. */
  joinData?: Data;
  /** Cancels connecting, and later closes the session. */
  signal?: AbortSignal;
  /** How long connecting may take, and a WebSocket may be silent. An open WebTransport has the server's timeout. */
  timeoutMs?: number;
  /** How long the server may take to admit the client. */
  joinTimeoutMs?: number;
  /** How long the server's game may go without ticking while the link is alive. */
  stallTimeoutMs?: number;
  /** How long a request waits for its result, unless its RPC says. */
  requestTimeoutMs?: number;
  /** How long a close keeps trying to deliver reliable data. */
  lingerMs?: number;
  /** The reliable bytes that may be unconfirmed, for each lane and for calls. */
  queueBytes?: number;
  /** The most requests that may wait for a result. */
  maxRequests?: number;
  /** The most that the client sends, however fast its link. */
  bytesPerSecond?: number;
  /** Whether it keeps the server's `time`. Interpolation, inputs and prediction turn that on by themselves. */
  clock?: boolean;
  /** What it shows at the tick that it draws. `"off"` unless set. */
  interpolation?: Interpolation;
  /** For how long a moving entity carries on when its next state is late. */
  maxExtrapolationMs?: number;
}

/** A client's events, and the arguments of their listeners. */
export interface ClientEvents<T extends SchemaTypes = Untyped> {
  /** An entity has spawned or come into view, after its parent. A new listener is first called for those already here. */
  spawn: [entity: Entity<T>];
  /** These fields of an entity have new values. */
  change: [entity: Entity<T>, fields: FieldName<T>[]];
  /** An entity has a new owner. */
  owner: [entity: Entity<T>];
  /** Another peer, or none, may write an entity's client-written fields. */
  authority: [entity: Entity<T>];
  /** An entity has a new parent, or has been detached. */
  parent: [entity: Entity<T>];
  /** An entity has joined or left a group. */
  group: [entity: Entity<T>];
  /** An entity has despawned or gone out of view, after its children. Only its `id` and `type` can still be read. */
  despawn: [entity: Entity<T>];
  /**
   * The server has moved the client to a map, or admitted it to one that is not the first. Every entity has despawned,
   * and none comes until the game calls `loaded`. A new listener is first called for a map that is still to be loaded.
   */
  map: [map: MapId, name: string];
  /** The world has changed, by one or more of the events above. Redraw here if you draw no frames. */
  update: [];
  message: [lane: LaneName<T>, data: Uint8Array];
  /** A send that threw `WouldBlock` would now fit. The lane is `undefined` for calls. */
  writable: [lane: LaneName<T> | undefined];
  /** Everything that the client could see when it joined, or loaded its map, has arrived. */
  sync: [];
  /** The link is lost. The client dials again by itself, and reliable messages and calls wait. `back` or `disconnect` follows. */
  away: [why: Disconnect];
  /** The session goes on over a new link. */
  back: [];
  /** The session has ended. This is the last event, and the world stays readable. */
  disconnect: [why: Disconnect];
}

/** What a handler is told of the server's call. */
export interface ServerCall<T extends SchemaTypes = Untyped, R = unknown> {
  /** The entity that it was called on, unless the RPC is global. */
  entity: R extends { on: infer Name extends EntityName<T> } ? EntityOf<T, Name> : Entity<T> | undefined;
  /** The server's tick when it made the call. */
  tick: number;
}

/** What {@link Client.setFaults} adds to the connection. */
export interface Faults {
  /** Each way, up to 5,000. */
  delayMs?: number;
  /** The chance that a datagram is lost, each way, from 0 to 1. */
  loss?: number;
}

/** A player's end of a session. It polls and flushes by itself, also in a hidden tab. */
export class Client<T extends SchemaTypes = Untyped> {
  /** A function for each RPC to the server. One with a result returns a promise. */
  readonly rpc: { readonly [Name in RpcName<T, "server">]: Caller<T["rpcs"][Name]> };
  /** Resolves when the session has ended. It never rejects. */
  readonly closed: Promise<Disconnect>;
  /** The world to draw. */
  readonly scene: Scene<T>;
  readonly #session: Session<T>;
  readonly #core: ClientCore;
  readonly #catalog: Catalog;
  readonly #events = new Emitter<ClientEvents<T>>([
    "spawn",
    "change",
    "owner",
    "authority",
    "parent",
    "group",
    "despawn",
    "map",
    "update",
    "message",
    "writable",
    "sync",
    "away",
    "back",
    "disconnect",
  ]);
  readonly #entities = new Map<EntityId, Entity<T>>();
  readonly #leaving = new Map<EntityId, Entity<T>>();
  readonly #children = new Buckets<Entity<T>>();
  readonly #groups = new Buckets<Entity<T>>();
  readonly #store: EntityStore;
  readonly #fields: ((entity: EntityId) => object)[];
  readonly #fieldNames: Map<string, string[]>;
  readonly #rpcs: Rpcs;
  #map: [map: MapId, name: string] = [FIRST_MAP, ""];
  #away = false;
  #updated = false;
  #synced!: Promise<boolean>;
  /** Set while `#synced` is pending. */
  #resolveSynced: ((synced: boolean) => void) | undefined;

  /** @internal */
  constructor(session: Session<T>, peer: PeerId, tickRate: number, catalog: Catalog) {
    const { core, pump } = session;
    const sending =
      <Args extends unknown[], Result>(send: (...args: Args) => Result) =>
      (...args: Args): Result => {
        pump.wake();
        return send(...args);
      };
    const fields = { get: core.get.bind(core), set: sending(core.set.bind(core)) };
    this.#rpcs = new Rpcs(catalog[1], "client", {
      call: sending(core.call.bind(core)),
      reply: sending(core.reply.bind(core)),
      fail: sending(core.fail.bind(core)),
    });
    this.peerId = peer;
    this.tickRate = tickRate;
    this.#session = session;
    this.#core = core;
    this.#catalog = catalog;
    this.#store = { peer, core, children: this.#children, groups: this.#groups };
    this.scene = new Scene(core);
    this.#fields = catalog[0].map((entry) => fieldsFactory(entry, fields));
    this.#fieldNames = new Map(catalog[0]);
    this.rpc = this.#rpcs.callers as typeof this.rpc;
    this.closed = new Promise((resolve) => this.#events.on("disconnect", resolve));
    this.#expectSync();
    this.#events.on("sync", this.#settleSync.bind(this, true));
    this.#events.on("disconnect", this.#settleSync.bind(this, false));
  }

  /** This client's id. */
  readonly peerId: PeerId;

  /** The server's ticks a second. */
  readonly tickRate: number;

  /** Resolves to true when the `sync` event comes, or to false if the session ends first. A change of map renews it. */
  get synced(): Promise<boolean> {
    return this.#synced;
  }

  /** Whether it is between `away` and `back`. */
  get isAway(): boolean {
    return this.#away;
  }

  /**
   * The secret with which a reloaded page takes this session over, unless resuming is off. Keep it in `sessionStorage`,
   * and out of logs and URLs.
   */
  get resumeToken(): string | undefined {
    return this.#core.resumeToken() as string | undefined;
  }

  /** Gives up the link and resumes over a new one, without waiting for a timeout. */
  reconnect(): void {
    this.#core.reconnect();
    this.#session.pump.wake();
  }

  /** The map that the client is in or is loading. */
  get map(): MapId {
    return this.#map[0];
  }

  /** That map's name. The first map's is empty. */
  get mapName(): string {
    return this.#map[1];
  }

  /** Whether the server waits for a call of `loaded`. It is already true while the old map's entities despawn. */
  get isLoading(): boolean {
    return this.#core.loading();
  }

  /**
   * Tells the server that the game is ready for a map's entities. It does nothing unless the server waits for that
   * map, so a load may still call it after another change or the session's end.
   */
  loaded(map: MapId): void {
    this.#core.loaded(idOf(map, "a map"));
    this.#session.pump.wake();
  }

  /** The newest tick that the server is known to have reached. */
  get serverTick(): number {
    return this.#core.tick();
  }

  /** Every entity that is here, by id. This is how a reference to an entity is resolved. */
  get entities(): ReadonlyMap<EntityId, Entity<T>> {
    return this.#entities;
  }

  /** Every entity here of one type. */
  entitiesOf<Name extends EntityName<T>>(type: Name): EntityOf<T, Name>[] {
    return [...this.#entities.values()].filter((entity) => entity.type === type) as EntityOf<T, Name>[];
  }

  /** Those of a group's members that are here, in no particular order. */
  groupMembers(group: number): Entity<T>[] {
    return this.#groups.get(toLabel(group, "a group"));
  }

  /**
   * Reads one numeric field of every entity of a type in one call, for a renderer. Pass the last result as
   * `into`, and its arrays are reused while they are long enough.
   */
  column<Name extends EntityName<T>>(type: Name, field: keyof T["entities"][Name] & string, into?: Column): Column {
    return readColumn(this.#core, "newest", type, toText(field, "a field"), into);
  }

  /**
   * Handles what has arrived, and brings `time`, `scene` and `inputsDue` up to this moment. A game that uses those
   * calls it at the start of each animation frame. Inside a listener it does nothing.
   */
  poll(): void {
    this.#session.step();
  }

  /** The server's time as this client estimates it, from a round trip after its clock has started. */
  get time(): Time | undefined {
    const numbers = this.#core.time();
    return numbers && toTime(numbers);
  }

  /** What waits for the tick that is drawn. It may be changed at any time. */
  get interpolation(): Interpolation {
    return this.#session.interpolation;
  }

  set interpolation(interpolation: Interpolation) {
    this.#core.setInterpolation(interpolationNumber(interpolation));
    this.#session.interpolation = interpolation;
    this.#session.pump.wake();
  }

  /** How many inputs to sample and send now. It comes to about one for each tick, and falls with each that is sent. */
  get inputsDue(): number {
    return this.#core.inputsDue();
  }

  /** How much of the time to the next input has passed, from 0 to 1, for drawing between two predicted steps. */
  get inputFraction(): number {
    return this.#core.inputFraction();
  }

  /** Sends one tick's input, and returns its number. The server can rewind to the `scene` as it is now. */
  sendInput(input: T["input"]): number {
    this.#session.pump.wake();
    return this.#core.sendInput(snapshot(input));
  }

  /** One of the last 256 inputs, quantized as the server reads it. Predict with this, and not with what was sampled. */
  input(number: number): T["input"] {
    if (!Number.isSafeInteger(number)) throw new TypeError("expected an input's number");
    const input: unknown = this.#core.input(number);
    return input;
  }

  /** Chooses the entity that the game predicts, together with its group, or with `undefined` nothing. */
  predict(entity: { id: EntityId } | EntityId | undefined): void {
    this.#core.predict(optionalId(entity, "an entity"));
    this.#session.pump.wake();
  }

  /**
   * If the server has confirmed more of the predicted entity since the last call, says through which tick and input,
   * even if nothing has changed. Then read its `fields`, and step them through the inputs to replay.
   */
  reconcile(): Confirmed | undefined {
    const numbers = this.#core.reconcile();
    return numbers && toConfirmed(numbers);
  }

  /** Makes a smoother for one predicted pose. */
  createSmoother(options: SmootherOptions = {}): Smoother {
    return new Smoother(this.#core, options);
  }

  /** Adds a listener, and returns a function that removes it. */
  on<Event extends keyof ClientEvents>(
    event: Event,
    listener: (...args: ClientEvents<T>[Event]) => unknown,
    options?: ListenOptions,
  ): () => void {
    const remove = this.#events.on(event, listener, options);
    if (event === "spawn") {
      for (const entity of this.#entities.values()) {
        if (!options?.signal?.aborted) guarded(listener as (entity: Entity<T>) => unknown, entity);
      }
    } else if (event === "map" && this.isLoading && !options?.signal?.aborted) {
      guarded(listener as (...args: ClientEvents["map"]) => unknown, ...this.#map);
    }
    return remove;
  }

  /** Sets the function that runs one of the server's RPCs, and returns a function that removes it. */
  handle<Name extends RpcName<T, "owner" | "peer" | "all">>(
    name: Name,
    handler: Handler<T["rpcs"][Name], ServerCall<T, T["rpcs"][Name]>>,
    options?: ListenOptions,
  ): () => void {
    return this.#rpcs.handle(name, handler, options);
  }

  /** Sends a message. Text is sent as UTF-8. A full reliable queue throws `WouldBlock`. */
  send(lane: LaneName<T>, data: Data): void {
    this.#core.send(toText(lane, "a lane"), toBytes(data));
    this.#session.pump.wake();
  }

  /** Sends what is queued now. Otherwise it leaves just after the current task. */
  flush(): void {
    this.#session.flush();
  }

  /** The session's figures. */
  stats(): PeerStats<LaneName<T>> {
    return this.#core.stats() as PeerStats<LaneName<T>>;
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

  /** Adds delay and loss to the connection, in place of any added before, to feel how the game copes. */
  setFaults({ delayMs = 0, loss = 0 }: Faults): void {
    checkNumbers({ delayMs }, "delayMs", 5000);
    checkNumbers({ loss }, "loss", 1);
    this.#core.impair(delayMs, loss);
  }

  /** Ends the session after delivering what is reliable. `gameCode` is one of the game's own, from 0 to 65535. */
  close(text = "", gameCode?: number): Promise<Disconnect> {
    this.#core.close(...reason(text, gameCode));
    this.#session.flush();
    return this.closed;
  }

  /** @internal */
  get wantsChanges(): boolean {
    return this.#events.has("change") || this.#events.has("update");
  }

  /**
   * The module has applied the whole packet, so every listener must find what is kept here as the packet left it.
   * @internal
   */
  anticipate(packet: ClientEvent[]): void {
    for (const event of packet) {
      if (event[0] === "despawn") {
        const gone = this.#entities.get(event[1]) as Entity<T>;
        this.#leaving.set(event[1], gone);
        this.#entities.delete(event[1]);
        this.#children.put(gone, undefined);
        this.#groups.put(gone, undefined);
      } else if (event[0] === "parent" || event[0] === "group") {
        (event[0] === "parent" ? this.#children : this.#groups).put(this.#entities.get(event[1]) as Entity<T>, event[2]);
      } else if (event[0] === "map") {
        this.#map = [event[1], event[2]];
        this.#expectSync();
      }
    }
  }

  #expectSync(): void {
    if (!this.#resolveSynced) this.#synced = new Promise((resolve) => (this.#resolveSynced = resolve));
  }

  #settleSync(synced: boolean): void {
    this.#resolveSynced?.(synced);
    this.#resolveSynced = undefined;
  }

  /** @internal */
  fail(why: Disconnect): void {
    this.#rpcs.rejectAll(new LanewireError("Disconnected", why.text));
    this.#events.emit("disconnect", why);
  }

  /** @internal */
  announceUpdate(): void {
    if (!this.#updated) return;
    this.#updated = false;
    this.#events.emit("update");
  }

  /** @internal */
  dispatch(event: ClientEvent): void {
    const lane = (index: number): LaneName<T> => item(this.#catalog[2], index);
    const entity = (id: EntityId): Entity<T> => this.#entities.get(id) as Entity<T>;
    this.#updated ||= OF_THE_WORLD.includes(event[0]);
    switch (event[0]) {
      case "spawn": {
        const [, id, type, parent, group] = event;
        const spawned = new ReplicatedEntity(this.#store, id, item(this.#catalog[0], type)[0], item(this.#fields, type)(id));
        this.#entities.set(id, spawned as unknown as Entity<T>);
        this.#children.put(entity(id), parent);
        this.#groups.put(entity(id), group);
        this.#events.emit("spawn", entity(id));
        break;
      }
      case "change": {
        const names = this.#fieldNames.get(entity(event[1]).type) ?? [];
        this.#events.emit("change", entity(event[1]), event[2].map((field) => item(names, field) as FieldName<T>));
        break;
      }
      case "owner":
      case "authority":
      case "parent":
      case "group":
        this.#events.emit(event[0], entity(event[1]));
        break;
      case "map":
        this.#events.emit("map", event[1], event[2]);
        break;
      case "despawn": {
        const gone = this.#leaving.get(event[1]) as Entity<T>;
        this.#leaving.delete(event[1]);
        this.#events.emit("despawn", gone);
        break;
      }
      case "message":
        this.#events.emit("message", lane(event[1]), event[2]);
        break;
      case "call":
        this.#rpcs.run(event, { entity: event[3] && entity(event[3]), tick: event[5] });
        break;
      case "reply":
        this.#rpcs.settle(event);
        break;
      case "writable":
        this.#events.emit("writable", event[1] === undefined ? undefined : lane(event[1]));
        break;
      case "sync":
        this.#events.emit("sync");
        break;
      case "away":
        this.#away = true;
        this.#events.emit("away", event[1]);
        break;
      case "back":
        this.#away = false;
        this.#events.emit("back");
        break;
      case "disconnect":
        this.announceUpdate();
        this.#away = false;
        this.#events.emit("disconnect", event[1]);
        break;
      case "connect":
      case "nothing":
    }
  }
}
