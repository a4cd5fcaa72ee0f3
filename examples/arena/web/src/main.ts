// Ties the page together: the lobby, the controls and the frame loop.

import type { FiredArgs } from "./arena.js";
import { find, messageOf, write } from "./dom.js";
import { beam, draw, spark, toWorld } from "./draw.js";
import { NetGraph } from "./graph.js";
import { Hud } from "./hud.js";
import { watchInput } from "./input.js";
import { join, type Match } from "./net.js";
import { trace } from "./shots.js";
import { isOn } from "./switches.js";

/** Where the tab keeps its resume token, so that a reload leaves the player in the match. */
const SEAT = "seat";

const name = find("name", HTMLInputElement);
const play = find("play", HTMLButtonElement);
const text = find("text", HTMLInputElement);
const hud = new Hud();
const graph = new NetGraph();
let match: Match | undefined;

const input = watchInput({
  shoot: aimAndShoot,
  chat: () => {
    if (match?.me) text.focus();
  },
});

function aimAndShoot(): void {
  if (!match?.me) return;
  const [me, target] = [match.me, toWorld(input.pointer)];
  match.aimAt(target);
  const verdict = input.shooting && match.fire(target);
  if (!verdict) return;
  // The beam is a guess, shown at once. Only the server's word makes a spark.
  if (isOn("prediction") && me.fields.health > 0 && me.fields.ammo > 0) beam(match, me, trace(match, me));
  void verdict.then(hud.judged);
}

function fired({ shooter, end, hit }: FiredArgs): void {
  const player = match?.client.entities.get(shooter);
  if (match && player?.type === "Player" && !(player.mine && isOn("prediction"))) beam(match, player, end);
  if (hit) spark(end);
}

async function enter(player: string, seat: string | null = null): Promise<void> {
  play.disabled = true;
  const joined = await join(player, { said: hud.said, killed: hud.killed, fired }, seat).finally(() => (play.disabled = false));
  void match?.client.close();
  match = joined;
  graph.watch(joined.client);
  if (player || seat) {
    sessionStorage.setItem(SEAT, joined.client.resumeToken ?? "");
    hud.hideLobby();
  }
  const why = await joined.client.closed;
  if (match === joined) hud.showLobby(why.description);
}

function tryToEnter(player: string): void {
  enter(player).catch((error: unknown) => {
    hud.showLobby(messageOf(error));
  });
}

find("lobby", HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  tryToEnter(name.value);
};

find("chat", HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  try {
    if (text.value) match?.say(text.value);
    text.value = "";
    text.blur();
  } catch (error) {
    hud.said({ name: "Not sent", text: messageOf(error) });
  }
};

function frame(now: number): void {
  requestAnimationFrame(frame);
  if (!match) return;
  match.advance(input.thrust, now);
  aimAndShoot();
  draw(match, now);
  write("countdown", match.secondsLeft?.toFixed(1) ?? "");
}

setInterval(() => {
  if (match) hud.update(match);
}, 100);
requestAnimationFrame(frame);
// With no seat to take back, the match plays behind the lobby.
enter("", sessionStorage.getItem(SEAT)).catch(() => {
  sessionStorage.removeItem(SEAT);
  tryToEnter("");
});
