// In both browsers: a session outlives its link and its page, a path picks the match, and a ticket admits once.

import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { after, before, describe, test } from "node:test";

import { BROWSERS, until } from "./harness/index.mjs";
import { failToJoin, fallbackOf, join, startBrowser, startMatch, withPage } from "./match.mjs";

const [TICKET, NO_SESSION, NO_MATCH] = [14, 15, 17];
const SECRET = "a secret that only these tests use";

function ticket() {
  const part = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
  const message = `${part({ alg: "HS256" })}.${part({ sub: "ada", aud: "browsers", exp: Math.floor(Date.now() / 1000) + 600 })}`;
  return `${message}.${createHmac("sha256", SECRET).update(message).digest("base64url")}`;
}

const dig = (page) => page.evaluate(() => player.client.rpc.dig(player.me, { depth: 1 }));

for (const name of BROWSERS) {
  describe(name, () => {
    let browser;
    before(async () => (browser = await startBrowser(name)));
    after(() => browser?.close());

    for (const transport of ["webtransport", "websocket"]) {
      const options = { allowInsecure: true, fallback: false };
      const address = (match) => (transport === "websocket" ? fallbackOf(match.url) : match.url);

      void test(`${transport}: messages and a request cross changes of link once each, in the match at a path`, async (t) => {
        const match = await startMatch(t, { path: "/eu/7" });
        await withPage(browser, async (page) => {
          const lost = await failToJoin(page, address(match).replace("/eu/7", "/eu/8"), "page", options);
          assert.deepEqual([lost.code, lost.text.includes("/eu/8")], [NO_MATCH, true]);
          assert.equal(await join(page, address(match), "page", options), transport);
          const heard = await page.evaluate(async () => {
            const [{ client, me }, heard] = [player, []];
            for (const event of ["away", "back", "despawn"]) client.on(event, () => heard.push(`${event} ${client.isAway}`));
            for (let round = 0; round < 3; round++) {
              client.send("notes", `before ${round}`);
              const coins = client.rpc.dig(me, { depth: 1 });
              client.flush();
              const back = new Promise((resolve) => client.on("back", resolve));
              client.reconnect();
              client.send("notes", `after ${round}`);
              await back;
              heard.push(await coins);
            }
            return heard;
          });
          assert.deepEqual(heard, [10, 20, 30].flatMap((coins) => ["away true", "back false", coins]));
          await until("the last note", () => match.seen("note").length >= 6);
          assert.deepEqual(match.seen("note").map(({ text }) => text), [0, 1, 2].flatMap((n) => [`before ${n}`, `after ${n}`]));
          assert.deepEqual(match.seen("left"), []);
        });
      });

      void test(`${transport}: a new page takes its seat on a full server with its token, and with no ticket`, async (t) => {
        const match = await startMatch(t, { allowInsecure: true, maxPeers: 1, ticketSecret: SECRET });
        const seat = (page) => page.evaluate(() => [player.client.peerId, player.me.id, player.client.resumeToken]);
        let held;
        await withPage(browser, async (page) => {
          const refused = await failToJoin(page, address(match), "page", options);
          assert.deepEqual([refused.code, refused.text.split(":")[0]], [TICKET, "missing"]);
          await join(page, address(match), "page", { ...options, ticket: ticket(), resumeToken: null });
          assert.equal(await dig(page), 10);
          held = await seat(page);
        });
        await withPage(browser, async (page) => {
          const forged = held[2].slice(0, -1) + (held[2].endsWith("0") ? "1" : "0");
          assert.equal((await failToJoin(page, address(match), "page", { ...options, resumeToken: forged })).code, NO_SESSION);
          await join(page, address(match), "page", { ...options, resumeToken: held[2] });
          assert.deepEqual([await seat(page), await dig(page)], [held, 20]);
          assert.deepEqual([match.seen("back").map((back) => back.restarted), match.seen("left")], [[true], []]);
        });
      });
    }
  });
}

test("chromium: a client whose UDP is cut comes back by itself over the fallback", async (t) => {
  const [browser, match] = [await startBrowser("chromium"), await startMatch(t, { allowInsecure: true, timeoutMs: 3000 })];
  t.after(browser.close);
  await withPage(browser, async (page) => {
    assert.equal(await join(page, match.relayed, "page", { allowInsecure: true, fallbackDelayMs: 3000 }), "webtransport");
    await match.command("relay", { loss: 1, delay: 0 });
    await page.evaluate(() => player.client.send("notes", "into the void"));
    assert.equal((await match.event("note", "page")).text, "into the void");
    assert.deepEqual([await dig(page), await page.evaluate(() => player.client.stats().transport)], [10, "websocket"]);
  });
});

test("chromium: a stored token whose session has ended gives way to a fresh join, and is replaced", async (t) => {
  const [browser, match] = [await startBrowser("chromium"), await startMatch(t)];
  t.after(browser.close);
  await withPage(browser, async (page) => {
    const [first, second, third] = await page.evaluate(async (url) => {
      const join = () => player.connect(url, null, { joinData: "page", resumeStorage: sessionStorage });
      const ended = await join();
      await ended.close();
      return [ended.peerId, (await join()).peerId, (await join()).peerId];
    }, match.url);
    assert.deepEqual([second === first, third === second], [false, true]);
  });
});
