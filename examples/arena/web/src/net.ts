// The page's session. `arena.ts` is generated from the schema that the server uses.

import { connect, type Client, type EntityId, type EntityOf, type Vec2 } from "lanewire";

import { arena, type ArenaTypes, type FiredArgs, type KilledArgs, type SaidArgs, type Shot } from "./arena.js";
import { Pilot } from "./pilot.js";
import { isOn } from "./switches.js";

export type World = Client<ArenaTypes>;
export type PlayerEntity = EntityOf<ArenaTypes, "Player">;

/** Within the rate that the schema allows. */
const RELOAD_MS = 220;

interface News {
  said: (line: SaidArgs) => void;
  killed: (kill: KilledArgs) => void;
  fired: (shot: FiredArgs) => void;
}

/** Joins as a player, or to watch if the name is empty. With a token, it takes that seat back. It rejects if the server says no. */
export async function join(name: string, news: News, resumeToken: string | null = null): Promise<Match> {
  const url = await (await fetch("join")).text();
  // The fallback is a plain WebSocket. That is safe only because it never leaves this machine: a
  // published game has a certificate, and leaves `allowInsecure` out.
  const allowInsecure = ["127.0.0.1", "localhost"].includes(location.hostname);
  const client = await connect(url, arena, { joinData: name, resumeToken, resume: name !== "" || resumeToken !== null, allowInsecure, clock: true });
  client.handle("said", news.said);
  client.handle("killed", news.killed);
  client.handle("fired", news.fired);
  // The walls come as entities, so there is nothing to load. A larger game would await its assets first.
  client.on("map", (map) => {
    client.loaded(map);
  });
  return new Match(client);
}

export class Match {
  #pilot: Pilot | undefined;
  /** Where the player is drawn. */
  #here: Vec2 | undefined;
  #lastShot = -Infinity;

  constructor(readonly client: World) {
    client.on("spawn", (entity) => {
      if (entity.type === "Player" && entity.mine) this.#pilot = new Pilot(client, entity);
    });
    client.on("despawn", (entity) => {
      if (entity === this.me) this.#pilot = this.#here = undefined;
    });
    client.on("disconnect", () => (this.#pilot = this.#here = undefined));
  }

  /** This page's player, while it is here. It goes and comes back with each change of map. */
  get me(): PlayerEntity | undefined {
    return this.#pilot?.me;
  }

  /** Begins a frame: moves the scene on, and sends the controls. */
  advance(thrust: Vec2, now: number): void {
    // With events delayed too, a shot or a kill shows when the players are drawn where it happened.
    const interpolation = isOn("interpolation") ? "stateAndEvents" : "off";
    if (this.client.interpolation !== interpolation) this.client.interpolation = interpolation;
    this.client.poll();
    this.#here = this.#pilot?.drive({ thrust }, now);
  }

  /** Where to draw a player or the flag. A carried flag's pose is composed with its carrier's. */
  placeOf(entity: { id: EntityId }): Vec2 {
    const { scene } = this.client;
    const [{ position }, me, here] = [scene.pose(entity), this.me, this.#here];
    if (!me || !here || (entity.id !== me.id && scene.parent(entity) !== me.id)) return position;
    // The player is ahead of the scene, and so is what it carries.
    const behind = scene.pose(me).position;
    return { x: position.x + here.x - behind.x, y: position.y + here.y - behind.y };
  }

  /** Until the round ends. */
  get secondsLeft(): number | undefined {
    const { client } = this;
    const [round] = client.entitiesOf("Round");
    const now = isOn("clock") && client.time ? client.time.tick : client.serverTick;
    return round && Math.max(0, Number(round.fields.ends) - now) / client.tickRate;
  }

  /** `aim` is a field that its owner may write. Lanewire sends it when it changes. */
  aimAt(target: Vec2): void {
    if (!this.me) return;
    const { x, y } = this.placeOf(this.me);
    const angle = Math.atan2(target.y - y, target.x - x);
    this.me.fields.aim = { x: Math.cos(angle), y: Math.sin(angle) };
  }

  /** Unless it is too soon, shoots at a place in the scene. It resolves to the server's verdict, if one comes. */
  fire(target: Vec2): Promise<Shot | undefined> | undefined {
    if (!this.me || performance.now() - this.#lastShot < RELOAD_MS) return undefined;
    this.#lastShot = performance.now();
    return this.client.rpc.fire(this.me, { target, rewind: isOn("lag-compensation") }).catch(() => undefined);
  }

  /** Throws if the text is longer than the schema allows. */
  say(text: string): void {
    if (this.me) this.client.rpc.chat(this.me, { text });
  }
}
