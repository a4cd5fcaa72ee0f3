// A client's module from its first step to its last: the pump, and the promise that `connect` returns.

import { Client, type ClientOptions } from "./client.js";
import type { ClientCore, ClientEvent } from "./core.js";
import { until } from "./emitter.js";
import { CloseCode, DisconnectError, type Disconnect } from "./errors.js";
import { checkNumbers, toBytes } from "./input.js";
import { Pump } from "./pump.js";
import type { SchemaTypes } from "./schema.js";
import { interpolationNumber, type Interpolation } from "./time.js";

export class Session<T extends SchemaTypes> {
  readonly connected: Promise<Client<T>>;
  readonly core: ClientCore;
  readonly pump = new Pump(() => {
    this.step();
  });
  interpolation: Interpolation;
  /** Called after each step, for a server in the same page. */
  afterStep: ((ended: boolean) => void) | undefined;
  #client: Client<T> | undefined;
  #resolve!: (client: Client<T>) => void;
  #reject!: (error: unknown) => void;
  #release: () => void;
  #state: "idle" | "stepping" | "ended" = "idle";

  /** `start` makes the module's client, which calls `wake` when something has arrived. */
  constructor(options: ClientOptions, start: (options: object, wake: () => void) => ClientCore) {
    const { signal, joinData = "", interpolation = "off" } = options;
    try {
      signal?.throwIfAborted();
      checkNumbers(options, "timeoutMs joinTimeoutMs stallTimeoutMs requestTimeoutMs lingerMs fallbackDelayMs");
      checkNumbers(options, "queueBytes maxRequests bytesPerSecond maxExtrapolationMs");
      const given = { ...options, joinData: toBytes(joinData), interpolation: interpolationNumber(interpolation) };
      this.core = start(given, this.pump.wake);
      this.interpolation = interpolation;
    } catch (error) {
      this.pump.stop();
      throw error;
    }
    this.connected = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
    this.#release = until(signal, () => {
      if (this.#state === "ended") return;
      this.#reject(signal?.reason);
      this.core.close("");
      this.pump.wake();
    });
    this.pump.wake();
  }

  /** Hands the game its events, each after the call into the module has returned, and then flushes. */
  step(): void {
    if (this.#state !== "idle") return;
    this.#state = "stepping";
    try {
      if (this.#dispatch()) return;
      this.#client?.announceUpdate();
      this.#state = "idle";
      this.flush();
    } catch (error) {
      // The game's own errors never get here. The module has trapped, and cannot be used again.
      const text = `Lanewire failed: ${String(error)}`;
      const why = { code: CloseCode.Link, gameCode: undefined, text, origin: "link", flushed: false, description: text } as const;
      this.#client?.fail(why);
      this.#end(why);
    }
  }

  /** Returns whether the session has ended. */
  #dispatch(): boolean {
    for (let packet = this.#poll(); packet.length > 0; packet = this.#poll()) {
      this.#client?.anticipate(packet);
      for (const event of packet) {
        if (event[0] === "connect") {
          this.#client = new Client(this, event[1], event[2], event[3]);
          this.#resolve(this.#client);
          // The game gets the client, and adds its listeners, before any other event.
          this.pump.wake();
          return false;
        }
        this.#client?.dispatch(event);
        if (event[0] === "disconnect") {
          this.#end(event[1]);
          // A client's world stays readable, so its memory goes when the game lets go of it.
          if (!this.#client) this.core.free();
          return true;
        }
      }
      if (packet.some(([kind]) => kind === "sync")) {
        // Whatever awaits `synced` finds that world, even if a change of map is next.
        this.pump.wake();
        return false;
      }
    }
    return false;
  }

  /** The events of the next packet. One that has waited for the tick that is drawn ends its list. */
  #poll(): ClientEvent[] {
    const [packet, changes] = [[] as ClientEvent[], this.#client?.wantsChanges ?? false];
    do {
      const event = this.core.poll(changes, packet.length === 0) as ClientEvent | undefined;
      if (event) packet.push(event);
    } while (this.core.hasEvent());
    return packet;
  }

  flush(): void {
    if (this.#state === "ended") return;
    this.pump.sleep(this.core.flush());
    this.afterStep?.(false);
  }

  #end(why: Disconnect): void {
    this.#reject(new DisconnectError(why));
    this.#state = "ended";
    this.pump.stop();
    this.#release();
    this.afterStep?.(true);
  }
}
