// A schema as a JavaScript object, and the TypeScript types that go with one.

/** An entity's id: the same on the server and on every client, and never reused. 0 is no entity. */
export type EntityId = number;

/** A peer's id. 0 is no peer. */
export type PeerId = number;

/** One of a server's worlds. A server never gives the same id twice. */
export type MapId = number;

export interface Vec2 {
  x: number;
  y: number;
}

export interface Vec3 extends Vec2 {
  z: number;
}

export interface Quat extends Vec3 {
  w: number;
}

/** The name of a built-in type, a struct, an enum or a union; or an optional, a list or a map. */
export type TypeDef =
  | string
  | { optional: TypeDef }
  | { list: TypeDef }
  | { map: readonly [TypeDef, TypeDef] };

/** A type alone, or with the keys that a schema file gives a field. */
export type FieldDef =
  | TypeDef
  | {
      type: TypeDef;
      range?: readonly [number, number];
      step?: number;
      bits?: number;
      max?: number;
      default?: unknown;
      to?: "all" | "team" | "owner";
      writer?: "server" | "owner";
      spatial?: boolean;
    };

export interface RpcDef {
  to: "server" | "owner" | "peer" | "all";
  on?: string;
  caller?: "owner" | "any";
  args?: Record<string, FieldDef>;
  returns?: FieldDef;
  delivery?: "reliable" | "unreliable";
  rate?: { calls: number; periodMs: number; kick?: boolean };
  timeoutMs?: number;
}

/** A schema, with the tables of a schema file. `lanewire gen` writes one; you can also make one at run time. */
export interface SchemaDef {
  name: string;
  /** What a client sends in each tick: usually a struct. */
  input?: FieldDef;
  entity?: Record<string, Record<string, FieldDef>>;
  replicate?: Record<
    string,
    {
      interest?: "always" | "owner" | "team" | "distance" | "manual";
      /** Its weight when a peer's budget is short, from 0.001 to 1000. 1 unless set. */
      priority?: number;
      /** The most updates of one entity in a second. */
      updateRate?: number;
      ownerLeaves?: "despawn" | "keep";
      parentDespawns?: "despawn" | "detach";
    }
  >;
  struct?: Record<string, Record<string, FieldDef>>;
  enum?: Record<string, readonly string[]>;
  /** `null` is a variant that carries nothing. */
  union?: Record<string, Record<string, FieldDef | null>>;
  rpc?: Record<string, RpcDef>;
  lane?: Record<
    string,
    {
      delivery: "reliable" | "unreliable" | "sequenced";
      priority?: number;
      weight?: number;
      /** Native endpoints compress its messages. This package declines, and its messages travel as they are. */
      compress?: boolean;
    }
  >;
}

/** The types of one RPC. `on` is the name of an entity type, and it and `returns` are absent if it has none. */
export interface RpcType {
  to: RpcDef["to"];
  on?: string;
  args: object;
  returns?: unknown;
}

/** The TypeScript types of a schema's items, by name. */
export interface SchemaTypes {
  entities: object;
  rpcs: object;
  lanes: string;
  input: unknown;
}

/** The types of a schema that TypeScript knows nothing about. */
export interface Untyped extends SchemaTypes {
  entities: Record<string, Record<string, unknown>>;
  rpcs: Record<string, RpcType>;
}

declare const types: unique symbol;

/** A definition that carries its TypeScript types. */
export interface Schema<T extends SchemaTypes = Untyped> extends SchemaDef {
  readonly [types]?: T;
}

export type EntityName<T extends SchemaTypes> = keyof T["entities"] & string;

export type LaneName<T extends SchemaTypes> = T["lanes"] | "reliable" | "unreliable" | "sequenced";

/** The names of the RPCs whose `to` may be one of `To`. */
export type RpcName<T extends SchemaTypes, To> = {
  [K in keyof T["rpcs"] & string]: T["rpcs"][K] extends { to: infer Declared }
    ? [Declared & To] extends [never]
      ? never
      : K
    : never;
}[keyof T["rpcs"] & string];

export type ArgsOf<R> = R extends { args: infer Args } ? Args : never;

export type ResultOf<R> = R extends { returns: infer Result } ? Result : "returns" extends keyof R ? unknown : void;
