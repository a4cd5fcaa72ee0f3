// Plays the arena's page in Chromium, and watches the match with a native client.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { get } from "node:http";
import { after, before, test } from "node:test";
import { promisify } from "node:util";

import { launch, until } from "../../../tests/browser/harness/index.mjs";
import { program, start } from "../../../tests/browser/harness/programs.mjs";

let browser;
before(async () => (browser = await launch("chromium")));
after(() => browser?.close());

/** With no bots, only the page changes the world. */
async function startArena(t, roundSeconds = "300") {
  const lines = [];
  const args = ["--bots", "0", "--seconds", "300", "--round-seconds", roundSeconds, "--page", program("LANEWIRE_ARENA_PAGE")];
  const arena = start(program("LANEWIRE_ARENA"), args, (line) => lines.push(line));
  const stop = () => arena.stop();
  t.after(stop);
  await arena.expect("the addresses", until("the addresses", () => lines.length >= 2));
  return { url: lines[0].replace("join at ", ""), origin: lines[1].replace("play at ", ""), stop };
}

async function inspectPlayer(url) {
  const args = ["inspect", url, "--seconds", "0.3", "--json"];
  // A busy machine may not deliver the world in that time. The caller asks again.
  const { stdout } = await promisify(execFile)(program("LANEWIRE_CLI"), args).catch((error) => {
    assert.match(error.stderr, /--seconds/);
    return { stdout: '{ "entities": [] }' };
  });
  return JSON.parse(stdout).entities.find(({ type }) => type === "Player")?.fields;
}

async function enter(page, name) {
  await page.fill("#name", name);
  await page.click("#play");
}

const shows = (page, selector, pattern) =>
  until(`${selector} to match ${pattern}`, async () => pattern.test(await page.textContent(selector)));

test("a player moves, shoots, chats and feels added delay", async (t) => {
  const NAME = "<img src=x onerror=a()>";
  const LINE = "<b>hi</b><script>a()</script>";
  const { url, origin } = await startArena(t);
  const tab = await browser.open(origin);
  const page = tab.playwright;
  await enter(page, NAME);
  await shows(page, "#health-left", /^100$/);
  await shows(page, "#transport", /^Web(Transport|Socket)$/);
  const { name, position } = await until("the player", () => inspectPlayer(url));
  assert.equal(name, NAME);

  // A wall may be in the way on one side, but never on both.
  let moved;
  await until("a key to move the player its way", async () => {
    for (const [key, sign] of [["d", 1], ["a", -1]]) {
      const from = await until("the player", () => inspectPlayer(url));
      await page.keyboard.down(key);
      moved = await until("the player", () => inspectPlayer(url));
      await page.keyboard.up(key);
      if ((moved.position[0] - from.position[0]) * sign > 0.5) return true;
    }
    return false;
  });
  assert.equal(moved.position[1], position[1]);

  // A pickup underfoot may refill the ammo, so the button is held until a shot shows.
  await page.mouse.move(200, 200);
  await page.mouse.down();
  await shows(page, "#ammo-left", /^1?\d$/);
  await page.mouse.up();
  await shows(page, "#hits", /^0 of \d+ hit$/);

  await page.keyboard.press("Enter");
  await page.keyboard.type(LINE);
  await page.keyboard.press("Enter");
  await shows(page, "#said", /hi/);
  assert.equal(await page.textContent("#said"), `${NAME}: ${LINE}`);
  assert.equal(await page.textContent("#scores"), `${NAME}0`);
  assert.equal(await page.locator("body img, body script, #said b").count(), 0);

  // Each character is two bytes, so this fits the box and not the schema.
  await page.fill("#text", "é".repeat(100));
  await page.keyboard.press("Enter");
  await shows(page, "#said", /Not sent: .*120/);

  const roundTrip = async () => Number(await page.textContent("#rtt"));
  await until("a short round trip", async () => (await roundTrip()) < 300);
  await page.locator("#delay").fill("250");
  await until("a long round trip", async () => (await roundTrip()) > 450);

  await page.reload();
  await shows(page, "#health-left", /^100$/);
  assert.deepEqual([await page.isVisible("#lobby"), await page.textContent("#scores")], [false, `${NAME}0`]);
  await tab.close();
});

/** Runs in the page, and keeps its `client` and the `drawnX` at which its canvas last placed a player's name. */
async function watch() {
  const { Match } = await import("./net.js");
  const advance = Reflect.get(Match.prototype, "advance");
  Match.prototype.advance = function (...args) {
    globalThis.client = this.client;
    advance.apply(this, args);
  };
  const translate = Reflect.get(CanvasRenderingContext2D.prototype, "translate");
  CanvasRenderingContext2D.prototype.translate = function (x, y) {
    globalThis.drawnX = x;
    translate.call(this, x, y);
  };
}

/**
 * Runs in the page. Once the player has stood for longer than a round trip, holds a key until it has been drawn in three
 * more places. Returns those, and how long the first took, or nothing if a wall is in the way.
 */
async function walk(code, restMs) {
  const frame = () => new Promise(requestAnimationFrame);
  const moved = (from) => Math.abs(globalThis.drawnX - from) > 0.005;
  let [x, since] = [globalThis.drawnX, performance.now()];
  while ((await frame()) - since < restMs) if (moved(x)) [x, since] = [globalThis.drawnX, performance.now()];
  const [places, start] = [[], performance.now()];
  let waitMs;
  dispatchEvent(new KeyboardEvent("keydown", { code }));
  while (places.length < 3 && (await frame()) - start < restMs + 1500) {
    if (!moved(x)) continue;
    places.push((x = globalThis.drawnX));
    waitMs ??= performance.now() - start;
  }
  dispatchEvent(new KeyboardEvent("keyup", { code }));
  return places.length === 3 ? { places, waitMs } : undefined;
}

test("the switches for the clock, prediction, interpolation and inputs change what the page shows", async (t) => {
  const { origin } = await startArena(t);
  const tab = await browser.open(origin);
  const page = tab.playwright;
  // A small canvas gives more frames where there is no GPU.
  await page.setViewportSize({ width: 700, height: 400 });
  await tab.evaluate(watch);
  await enter(page, "Zoë");
  await shows(page, "#health-left", /^100$/);
  const keys = ["KeyA", "KeyD"];
  const aWalk = (restMs) => until("room to walk", () => tab.evaluate(walk, keys.reverse()[0], restMs));

  await page.locator("#delay").fill("250");
  await until("the countdown to fall behind without the clock", async () => {
    await page.check("#clock");
    return tab.evaluate(async () => {
      const before = Number(document.getElementById("countdown").textContent);
      document.getElementById("clock").click();
      await new Promise(requestAnimationFrame);
      return Number(document.getElementById("countdown").textContent) > before;
    });
  });

  await until("a step before the server can have heard", async () => (await aWalk(600)).waitMs < 450);
  await page.uncheck("#prediction");
  assert.ok((await aWalk(1000)).waitMs >= 450);

  // The server only has whole centimetres.
  const between = ({ places }) => places.some((x) => Math.abs(x * 100 - Math.round(x * 100)) > 0.01);
  await page.locator("#delay").fill("0");
  await until("a place between two states", async () => between(await aWalk(100)));
  await page.uncheck("#interpolation");
  assert.equal(between(await aWalk(100)), false);

  const steerCalls = () => tab.evaluate(() => globalThis.client.rpcUsage("steer").count);
  assert.equal(await steerCalls(), 0);
  await page.uncheck("#inputs");
  assert.equal(await page.isDisabled("#prediction"), true);
  await until("steering by calls", steerCalls);
  await aWalk(500);
  await tab.close();
});

// `switches.rs` shows what the arena's server makes of the request.
test("the switch for lag compensation decides whether a shot asks for a rewind", async (t) => {
  const tab = await browser.open((await startArena(t)).origin);
  const asked = () =>
    tab.evaluate(async () => {
      const modules = ["./lanewire/server/index.js", "./arena.js", "./net.js"].map((path) => import(path));
      const [{ createServer }, { arena }, { Match }] = await Promise.all(modules);
      const server = await createServer(arena);
      server.on("join", (peer) => server.spawn("Player", {}, peer));
      server.handle("fire", ({ rewind }) => (rewind ? "Hit" : "Missed"));
      const match = new Match(await server.connect(arena));
      await new Promise((resolve) => match.client.on("spawn", resolve));
      return match.fire({ x: 1, y: 0 }).finally(() => server.close());
    });
  assert.equal(await asked(), "Hit");
  await tab.playwright.uncheck("#lag-compensation");
  assert.equal(await asked(), "Missed");
  await tab.close();
});

test("the page's step function takes the same walk as the server's", async (t) => {
  const lines = (await readFile(new URL("walk.txt", import.meta.url), "utf8")).split("\n").map((line) => line.split(" "));
  const rows = (word) => lines.filter(([first]) => first === word).map((row) => row.slice(1).map(Number));
  const tab = await browser.open((await startArena(t)).origin);
  const takeWalk = async (boxes, [[x, y]], legs) => {
    const { step } = await import("./step.js");
    // The schema's floats have 32 bits.
    const vec = (x, y) => ({ x: Math.fround(x), y: Math.fround(y) });
    const walls = boxes.map(([x, y, width, height]) => ({ center: vec(x, y), size: vec(width, height) }));
    return legs.map(([right, down, ticks]) => {
      for (let tick = 0; tick < ticks; tick++) ({ x, y } = step(vec(x, y), { thrust: vec(right, down) }, walls));
      return [x, y];
    });
  };
  assert.ok(rows("go").length > 0);
  assert.deepEqual(await tab.evaluate(takeWalk, rows("wall"), rows("from"), rows("go")), rows("go").map((leg) => leg.slice(3)));
  await tab.close();
});

test("the page loads each round's map, and a key that is held goes on working there", async (t) => {
  const { url, origin } = await startArena(t, "2");
  const tab = await browser.open(origin);
  const page = tab.playwright;
  await enter(page, "Zoë");
  await shows(page, "#health-left", /^100$/);
  await page.keyboard.down("s");
  for (const map of [/^Courtyard$/, /^Pinwheel$/]) {
    await shows(page, "#map", map);
    await shows(page, "#scores", /^Zoë\d+$/);
  }
  // The player keeps its x when it walks down, and gets a new one each round.
  let last;
  await until("the player to walk on", async () => {
    const [from, to] = [last, (last = (await inspectPlayer(url))?.position)];
    return from && to && to[0] === from[0] && to[1] > from[1];
  });
  await tab.close();
});

test("a refusal shows its reason, and another name then joins over the fallback", async (t) => {
  const { origin } = await startArena(t);
  const tab = await browser.open(origin);
  const page = tab.playwright;
  await page.addInitScript("delete globalThis.WebTransport");
  await page.reload();
  await enter(page, "é".repeat(20));
  await shows(page, "#reason", /a name must be 1 to 24 bytes long/);
  await enter(page, "Zoë");
  await shows(page, "#scores", /^Zoë0$/);
  await shows(page, "#transport", /^WebSocket$/);
  await tab.close();
});

test("a lost server brings the lobby back with the reason", async (t) => {
  const { origin, stop } = await startArena(t);
  const tab = await browser.open(origin);
  const page = tab.playwright;
  await enter(page, "Zoë");
  await shows(page, "#health-left", /^100$/);
  assert.equal(await page.isVisible("#lobby"), false);
  await stop();
  await shows(page, "#reason", /\w/);
  assert.equal(await page.isVisible("#reason"), true);
  await page.keyboard.press("w");
  await page.locator("#delay").fill("50");
  await shows(page, "#transport", /^offline$/);
  await tab.close();
});

test("the arena serves its own files and no others", async (t) => {
  const { origin } = await startArena(t);
  async function status(path) {
    const [response] = await once(get(origin, { path, agent: false }), "response");
    return response.resume().statusCode;
  }
  for (const path of ["/", "/?a=b", "/join", "/lanewire/wasm/client_bg.wasm"]) assert.equal(await status(path), 200, path);
  for (const path of ["/../arena.stamp", "/../client/client.js", "/%2e%2e/client/client.js", "/lanewire/"]) {
    assert.equal(await status(path), 404, path);
  }
});
