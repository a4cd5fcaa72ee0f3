// The package's main entry. Importing it does nothing; `connect` loads the WebAssembly.

export type { Client, ClientEvents, ClientOptions, Faults, ServerCall } from "./client.js";
export type { Column } from "./column.js";
export { connect, type ConnectOptions } from "./connect.js";
export type { ListenOptions } from "./emitter.js";
export type { Entity, EntityOf, FieldName } from "./entity.js";
export { CloseCode, DisconnectError, LanewireError, type Disconnect, type ErrorCode } from "./errors.js";
export type { Data } from "./input.js";
export type { Pose, PoseLike } from "./pose.js";
export type { CallOptions } from "./rpc.js";
export type { Scene } from "./scene.js";
export type {
  EntityId,
  FieldDef,
  MapId,
  PeerId,
  Quat,
  RpcDef,
  RpcType,
  Schema,
  SchemaDef,
  SchemaTypes,
  TypeDef,
  Untyped,
  Vec2,
  Vec3,
} from "./schema.js";
export type { Smoother, SmootherOptions } from "./smoother.js";
export type { PeerStats, Traffic, Usage } from "./stats.js";
export type { Confirmed, Interpolation, Time } from "./time.js";
