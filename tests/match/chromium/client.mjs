// The match's client in a real Chromium, over WebTransport. tests/match/README.md is its contract.

import { fileURLToPath } from "node:url";

import { launch, serve } from "../../browser/harness/index.mjs";

/** In the page. It has no schema of its own, so it reads the server's. */
async function play(url, seed) {
  const { connect } = await import("/lanewire/index.js");
  const client = await connect(url, undefined, { fallback: false });
  client.handle("challenge", ({ item }, { entity }) => {
    entity.fields.mark = seed + 1;
    return { label: `${item.label}ü`, count: item.count + seed };
  });
  client.on("spawn", (entity) => {
    if (entity.type === "Hat" && entity.hasAuthority) entity.fields.tilt = 2 * seed;
  });
  client.on("map", (map) => client.loaded(map));
  let ended;
  client.on("disconnect", (why) => (ended = why));
  const finale = new Promise((resolve, reject) => {
    client.on("sync", () => client.mapName === "finale" && resolve());
    void client.closed.then((why) => reject(new Error(why.description)));
  });
  const [result] = await Promise.all([client.rpc.enter({ seed }), finale]);

  client.interpolation = "stateAndEvents";
  const walked = { confirmed: 0, between: 0 };
  for (let before; ; ) {
    await new Promise(requestAnimationFrame);
    client.poll();
    if (ended) throw new Error(ended.description);
    const [{ time }, [walker], [drone]] = [client, client.entitiesOf("Walker"), client.entitiesOf("Drone")];
    if (!time || !walker || !drone) continue;
    if (walker.fields.hits >= 10) break;
    if (before && (time.tick < before.tick || time.renderTick < before.renderTick)) throw new Error("the clock ran backwards");
    before = time;
    client.predict(walker);
    const confirmed = client.reconcile();
    if (confirmed) {
      if (walker.fields.distance !== confirmed.input * seed) throw new Error("the walker is not where it was confirmed");
      if (confirmed.replay.some((number) => client.input(number).stride !== seed)) throw new Error("an input has changed");
      if (confirmed.input > 0) walked.confirmed = 1;
    }
    const aim = client.scene.pose(drone).position.x;
    if (!Number.isInteger(4 * aim)) walked.between = 1;
    while (client.inputsDue > 0) client.sendInput({ stride: seed, aim });
  }

  const f32 = (...numbers) => [...new Uint32Array(Float32Array.from(numbers).buffer)];
  const f64 = (number) => new BigUint64Array(Float64Array.of(number).buffer)[0];
  const counted = (elements) => [elements.length, ...elements];
  const line = ({ id, fields: p }) => [
    ["player", p.seed, Number(p.odd), p.tiny_u, p.small_u, p.medium_u, p.large_u],
    [p.tiny_i, p.small_i, p.medium_i, p.large_i, f32(p.third), f64(p.seventh), f32(p.level)],
    [f32(p.flat.x, p.flat.y), f32(p.position.x, p.position.y, p.position.z)],
    [f32(p.facing.x, p.facing.y, p.facing.z, p.facing.w), ["Red", "Green", "Blue"].indexOf(p.team)],
    [p.title, counted(p.blob), Number(p.itself === id), Number(p.caller === client.peerId)],
    [p.bonus === null ? 0 : [1, p.bonus], ["Wait", "Go"].indexOf(p.order.type), p.order.value ?? []],
    [counted(p.path), counted([...p.scores].sort(([a], [b]) => a - b))],
    [p.answer.label, p.answer.count, p.secret, p.mark, p.heard],
  ];
  const hat = ({ fields, parent, group, authority }) => [
    ["hat", fields.seed, fields.tilt],
    [client.entities.get(parent).fields.seed, group, Number(authority !== undefined)],
  ];
  const lines = [
    ["walked", walked.confirmed, walked.between],
    ["result", result],
    ["map", client.mapName, client.entitiesOf("Litter").length],
    ...client.entitiesOf("Player").map(line),
    ...client.entitiesOf("Hat").map(hat),
  ];
  await client.close();
  return lines.map((words) => words.flat(3).join(" ")).join("\n");
}

const [url, seed] = process.argv.slice(2);
const site = await serve({ "/lanewire/": fileURLToPath(new URL("../../../sdk-wasm/npm/dist", import.meta.url)) });
const browser = await launch("chromium");
try {
  const page = await browser.open(site.origin);
  const args = JSON.stringify([url, Number(seed)]);
  // Playwright's own call has no deadline, and the slowest client decides how long this one waits.
  console.log(await page.playwright.evaluate(`(${play.toString()})(...${args})`));
  await page.close();
} finally {
  await browser.close();
  await site.close();
}
