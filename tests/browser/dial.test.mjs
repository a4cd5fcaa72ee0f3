// How Chromium reaches a server, or learns why it cannot: the fallback, certificates, origins and other APIs.

import assert from "node:assert/strict";
import { X509Certificate, createHash } from "node:crypto";
import { after, before, test } from "node:test";

import { INSECURE_HOST } from "./harness/chromium.mjs";
import { failToJoin, fallbackOf, join, startBrowser, startMatch, withPage } from "./match.mjs";

const [TIMEOUT, UNREACHABLE] = [9, 11];
const INSECURE = { allowInsecure: true };
const NO_UDP = { loss: 1, delay: 0 };

let browser;
before(async () => (browser = await startBrowser("chromium")));
after(() => browser?.close());

const scene = (title, options, body) =>
  void test(title, async (t) => {
    const match = await startMatch(t, options);
    await withPage(browser, (page) => body(page, match, t));
  });

const dig = (page) => page.evaluate(() => player.client.rpc.dig(player.me, { depth: 1 }));

/** The server has had one hello, and no other connection that came to nothing. */
async function assertOneSession(page, match) {
  await page.evaluate(() => player.client.close());
  await match.event("left", "page");
  assert.deepEqual([match.seen("request").length, match.seen("left").length, match.seen("joinFailed")], [1, 1, []]);
}

scene("with UDP dropped it joins over WebSocket within 3 s, as one session", INSECURE, async (page, match, t) => {
  await match.command("relay", NO_UDP);
  const [transport, ms] = await page.evaluate(async (url) => {
    const start = performance.now();
    return [await player.join(url, "page", { allowInsecure: true }), performance.now() - start];
  }, match.relayed);
  t.diagnostic(`joined in ${Math.round(ms)} ms`);
  assert.equal(transport, "websocket");
  assert.ok(ms < 3000, `it took ${ms} ms`);
  await match.command("relay", { loss: 0, delay: 0 });
  assert.equal(await dig(page), 10);
  await assertOneSession(page, match);
});

scene("when both transports race, only one says hello", INSECURE, async (page, match) => {
  await join(page, match.url, "page", { ...INSECURE, fallbackDelayMs: 0 });
  assert.equal(await dig(page), 10);
  await page.evaluate(() => player.client.close());
  await match.event("left", "page");
  assert.equal(match.seen("request").length, 1);
});

scene("with UDP dropped and the fallback off it times out", INSECURE, async (page, match) => {
  await match.command("relay", NO_UDP);
  const why = await failToJoin(page, match.relayed, "page", { ...INSECURE, fallback: false, timeoutMs: 1500 });
  assert.equal(why.code, TIMEOUT);
  assert.match(why.text, /may block UDP/);
  assert.deepEqual(match.seen("request"), []);
});

scene("with UDP dropped, the browser's own timeout is not blamed on the certificate alone", {}, async (page, match) => {
  await match.command("relay", NO_UDP);
  assert.match((await failToJoin(page, match.relayed, "page")).text, /block UDP/);
});

scene("plain ws:// is refused without allowInsecure", INSECURE, async (page, match) => {
  await match.command("relay", NO_UDP);
  for (const url of [fallbackOf(match.url), match.relayed]) {
    const why = await failToJoin(page, url, "page", { timeoutMs: 1000, fallbackDelayMs: 0 });
    assert.match(why.text, /not encrypted and needs `allowInsecure`/);
  }
  assert.deepEqual(match.seen("request"), []);
});

scene("wss:// is joined only by a browser that trusts its authority", { authority: true }, async (page, match, t) => {
  assert.match(fallbackOf(match.url), /^wss:/);
  assert.match((await failToJoin(page, fallbackOf(match.url), "page")).text, /certificate is not trusted/);
  const pinned = `${fallbackOf(match.url)}?pin=${"0".repeat(64)}`;
  assert.match((await failToJoin(page, pinned, "page")).text, /cannot hold a WebSocket to the URL's pin/);

  const key = new X509Certificate(match.authority).publicKey.export({ type: "spki", format: "der" });
  const hash = createHash("sha256").update(key).digest("base64");
  const trusting = await startBrowser("chromium", [`--ignore-certificate-errors-spki-list=${hash}`]);
  t.after(trusting.close);
  await match.command("relay", NO_UDP);
  await withPage(trusting, async (page) => {
    assert.equal(await join(page, match.relayed, "page"), "websocket");
    assert.equal(await dig(page), 10);
  });
});

test("only a page from an allowed origin joins, on either transport", async (t) => {
  const match = await startMatch(t, { ...INSECURE, origins: [browser.origin] });
  const urls = { webtransport: match.url, websocket: fallbackOf(match.url) };
  const options = { ...INSECURE, fallback: false };
  async function stranger(page) {
    for (const url of Object.values(urls)) {
      const why = await failToJoin(page, url, "stranger", options);
      assert.equal(why.code, UNREACHABLE);
      assert.match(why.text, /this page's origin/);
    }
  }
  await withPage(browser, stranger, browser.origin.replace("127.0.0.1", "localhost"));
  assert.deepEqual(match.seen("request"), []);
  for (const [transport, url] of Object.entries(urls)) {
    await withPage(browser, async (page) => assert.equal(await join(page, url, transport, options), transport));
  }
});

test("a page that is not secure is told so, and can still use the fallback", async (t) => {
  const match = await startMatch(t, INSECURE);
  async function insecure(page) {
    const why = await failToJoin(page, match.url, "page", { fallback: false });
    assert.equal(why.code, UNREACHABLE);
    assert.match(why.text, /^WebTransport needs a secure page/);
    assert.equal(await join(page, match.url, "page", INSECURE), "websocket");
  }
  await withPage(browser, insecure, browser.origin.replace("127.0.0.1", INSECURE_HOST));
});

scene("a page with no WebTransport is told so, and takes the fallback at once", INSECURE, async (page, match) => {
  await page.evaluate(() => delete globalThis.WebTransport);
  const why = await failToJoin(page, match.url, "page", { fallback: false });
  assert.equal(why.code, UNREACHABLE);
  assert.match(why.text, /has no WebTransport/);
  const never = { fallbackDelayMs: 1e6, timeoutMs: 1e6 };
  assert.equal(await join(page, match.url, "page", { ...INSECURE, ...never }), "websocket");
});

for (const api of ["writable", "createWritable"]) {
  scene(`datagrams pass with only \`${api}\` and no BYOB readers`, {}, async (page, match) => {
    await page.evaluate((api) => {
      globalThis.seen = mocks.onlyDatagramWriter(api);
      mocks.noByobReaders();
    }, api);
    assert.equal(await join(page, match.url, "page"), "webtransport");
    await page.evaluate(() => player.echo("unreliable", [1, 500, 5000]));
    assert.equal(await page.evaluate(() => seen.uses), 1);
  });
}

scene("a burst of datagrams leaves without waiting for the page's next task", {}, async (page, match) => {
  await page.evaluate(() => void (globalThis.seen = mocks.watchWebTransport()));
  await join(page, match.url, "page");
  const { written, taken } = await page.evaluate(async () => {
    const before = seen.sizes.length;
    for (let count = 0; count < 8; count++) player.client.send("unreliable", new Uint8Array(900));
    player.client.flush();
    // Only microtasks run here, so Chromium cannot hear that a datagram has left.
    for (let turn = 0; turn < 1000; turn++) await Promise.resolve();
    return { written: seen.sizes.length - before, taken: seen.taken - before };
  });
  assert.ok(written >= 8, `only ${written} were written`);
  assert.equal(taken, written);
});

scene("aborting while it dials rejects with the reason, and stops both transports", INSECURE, async (page, match) => {
  await match.command("relay", NO_UDP);
  const outcome = await page.evaluate(async (url) => {
    const { transports } = mocks.watchWebTransport();
    let sockets = 0;
    globalThis.WebSocket = new Proxy(WebSocket, { construct: (real, args) => (sockets++, new real(...args)) });
    const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
    const controller = new AbortController();
    const options = { signal: controller.signal, allowInsecure: true, fallbackDelayMs: 1000, timeoutMs: 1e6 };
    const joining = player.connect(url, undefined, options).catch((reason) => reason);
    while (transports.length === 0) await sleep(1);
    controller.abort("changed my mind");
    const [reason, ended] = [await joining, await transports[0].ready.catch((error) => error.message)];
    // Timers fire in order, so the fallback's has had its turn after this one.
    await sleep(1100);
    return { reason, ended, sockets };
  }, match.relayed);
  assert.deepEqual([outcome.reason, outcome.sockets], ["changed my mind", 0]);
  assert.match(outcome.ended, /close\(\) is called/);
  assert.deepEqual(match.seen("request"), []);
});

scene("a network that goes dead ends the session with a reason", { timeoutMs: 3000, resumeGraceMs: 1000 }, async (page, match) => {
  await join(page, match.relayed, "page");
  await match.command("relay", NO_UDP);
  const why = await page.evaluate(() => player.client.closed);
  assert.deepEqual([why.origin, why.flushed], ["link", false], JSON.stringify(why));
  assert.match(why.text, /the connection was lost/);
});
