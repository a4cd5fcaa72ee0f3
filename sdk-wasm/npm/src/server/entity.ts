// The server's entities as objects.

import type { EntityEntry } from "../core.js";
import { idOf, optionalId, optionalLabel, toNumber, toText } from "../input.js";
import type { EntityId, EntityName, MapId, PeerId, SchemaTypes, Untyped } from "../schema.js";
import type { ServerCore } from "../wasm/server.js";
import type { World } from "./world.js";

/** Whether one peer sees an entity. */
export type Visibility = "byInterest" | "shown" | "hidden";

/** One entity of the server's. Once it has despawned, using it throws `StaleEntity`. */
export interface ServerEntityOf<T extends SchemaTypes, Name extends EntityName<T>> {
  readonly id: EntityId;
  readonly type: Name;
  /** The fields, all of which the server may write. Each read gives a copy, so write a whole value. */
  readonly fields: { -readonly [Field in keyof T["entities"][Name]]: T["entities"][Name][Field] };
  /** The fields as they were before a client wrote them in this tick. */
  readonly previous: Readonly<T["entities"][Name]>;
  /** Its owner, or `undefined` for the server. Assign to it to hand the entity over, with its authority unless that is lent. */
  get owner(): PeerId | undefined;
  set owner(peer: { id: PeerId } | PeerId | undefined);
  /** The peer that may write its client-written fields, if any. Assigning another voids the writes on their way. */
  get authority(): PeerId | undefined;
  set authority(peer: { id: PeerId } | PeerId | undefined);
  /** Its parent's id. A child is in its parent's map, and a peer sees it only while it sees the parent. */
  get parent(): EntityId | undefined;
  set parent(entity: { id: EntityId } | EntityId | undefined);
  /** In no particular order. */
  readonly children: ServerEntity<T>[];
  /** A client has a group's members as they were at one tick. Groups are 32-bit numbers of the game's choosing. */
  group: number | undefined;
  /** Assigning a map moves its descendants too, and detaches it from a parent in another. */
  map: MapId;
  /** Its own team, or else its owner's. Assign `undefined` to go back to the owner's. */
  team: number | undefined;
  /** If it is in a room, only the peers in that room see it, its owner included, and those by its interest. */
  room: number | undefined;
  /** Sets its weight when a peer's budget is short, from 0.001 to 1000, in place of its type's. */
  setPriority(priority: number): void;
  /** Shows or hides it for one peer. At first that is left to its interest. */
  setVisibility(peer: { id: PeerId } | PeerId, visibility: Visibility): void;
  /** Makes this tick's changes a jump, which clients do not interpolate or smooth. */
  teleport(): void;
  /** Sets every field that a client wrote in this tick back to its `previous` value. */
  rejectWrites(): void;
  /** Its children are despawned or detached, as their types declare. */
  despawn(): void;
}

/** An entity of any of a schema's types. Checking `type` narrows it. */
export type ServerEntity<T extends SchemaTypes = Untyped> = {
  [Name in EntityName<T>]: ServerEntityOf<T, Name>;
}[EntityName<T>];

/** @internal */
export interface HostedType {
  entry: EntityEntry;
  fields: (entity: EntityId) => object;
  previous: (entity: EntityId) => object;
}

/** @internal */
export class HostedEntity {
  readonly type: string;
  readonly fields: object;
  readonly #world: World;
  readonly #core: ServerCore;
  readonly #type: HostedType;
  #previous: object | undefined;

  constructor(
    world: World,
    readonly id: EntityId,
    type: HostedType,
  ) {
    this.type = type.entry[0];
    this.fields = type.fields(id);
    this.#world = world;
    this.#core = world.core;
    this.#type = type;
  }

  get previous(): object {
    return (this.#previous ??= this.#type.previous(this.id));
  }

  get owner(): PeerId | undefined {
    return this.#core.owner(this.id);
  }

  set owner(peer: PeerId | undefined) {
    this.#core.setOwner(this.id, optionalId(peer, "a peer"));
  }

  get authority(): PeerId | undefined {
    return this.#core.authority(this.id);
  }

  set authority(peer: PeerId | undefined) {
    this.#core.setAuthority(this.id, optionalId(peer, "a peer"));
  }

  get parent(): EntityId | undefined {
    return this.#core.parent(this.id);
  }

  set parent(entity: EntityId | undefined) {
    this.#core.setParent(this.id, optionalId(entity, "an entity"));
  }

  get children(): HostedEntity[] {
    return this.#world.find(this.#core.children(this.id));
  }

  get group(): number | undefined {
    return this.#core.group(this.id);
  }

  set group(group: number | undefined) {
    this.#core.setGroup(this.id, optionalLabel(group, "a group"));
  }

  get map(): MapId {
    return this.#core.map(this.id);
  }

  set map(map: MapId) {
    this.#core.setMap(this.id, idOf(map, "a map"));
  }

  get team(): number | undefined {
    return this.#core.team(this.id);
  }

  set team(team: number | undefined) {
    this.#core.setTeam(this.id, optionalLabel(team, "a team"));
  }

  get room(): number | undefined {
    return this.#core.room(this.id);
  }

  set room(room: number | undefined) {
    this.#core.setRoom(this.id, optionalLabel(room, "a room"));
  }

  setPriority(priority: number): void {
    this.#core.setPriority(this.id, toNumber(priority, "a priority"));
  }

  setVisibility(peer: unknown, visibility: Visibility): void {
    this.#core.setVisibility(this.id, idOf(peer, "a peer"), toText(visibility, "a visibility"));
  }

  teleport(): void {
    this.#core.teleport(this.id);
  }

  rejectWrites(): void {
    this.#core.rejectWrites(this.id);
  }

  despawn(): void {
    this.#world.despawn(this.id);
  }
}
