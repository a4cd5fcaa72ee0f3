// What calls throw, and how a session's end is reported.

/** Why a call was refused, or a request has no result. Later versions may add codes. */
export type ErrorCode =
  | "StaleEntity"
  | "UnknownPeer"
  | "UnknownMap"
  | "NotConnected"
  | "NotInSchema"
  | "NotOnServer"
  | "WrongType"
  | "Value"
  | "NotOwner"
  | "NoAuthority"
  | "NotAllowed"
  | "OverLimit"
  | "WouldBlock"
  | "Config"
  | "Schema"
  | "Url"
  | "Load"
  | "Failed"
  | "EntityGone"
  | "MapChanged"
  | "RateLimited"
  | "UnknownRpc"
  | "Timeout"
  | "Disconnected"
  | (string & {});

/** What every refused call throws, and every failed request rejects with. A refused call changes nothing. */
export class LanewireError extends Error {
  override name = "LanewireError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** The numbers that say why a session ended. The game's own code `n` is `CloseCode.Game + n`. */
export const CloseCode = {
  Closed: 0,
  Kicked: 1,
  Refused: 2,
  ServerFull: 3,
  Version: 4,
  Schema: 5,
  Protocol: 6,
  SlowConsumer: 7,
  RateLimited: 8,
  Timeout: 9,
  Stalled: 10,
  Unreachable: 11,
  Certificate: 12,
  Link: 13,
  Ticket: 14,
  NoSession: 15,
  Replaced: 16,
  NoMatch: 17,
  Game: 1000,
} as const;

/** How a session ended. */
export interface Disconnect {
  /** One of {@link CloseCode}, or `CloseCode.Game` plus one of the game's. */
  readonly code: number;
  /** The game's own code, as it was given to `close` or `kick`. */
  readonly gameCode: number | undefined;
  /** Why, in words. The other side may have chosen them, so show them as text and not as HTML. */
  readonly text: string;
  /** Who ended it. `link` means that the connection failed or timed out. */
  readonly origin: "local" | "remote" | "link";
  /** Whether the side that closed got all its reliable data across first. */
  readonly flushed: boolean;
  /** The code's name and the text, on one line. */
  readonly description: string;
}

/** What `connect` rejects with when the server cannot be reached, or does not let the client in. */
export class DisconnectError extends LanewireError {
  override name = "DisconnectError";

  constructor(readonly disconnect: Disconnect) {
    super("Disconnected", disconnect.description);
  }
}

/** Shows an error of the game's as an uncaught one, without unwinding the SDK. */
export function report(error: unknown): void {
  setTimeout(() => {
    throw error;
  });
}
