// A browser plays in the same match as a native client: both browsers over WebTransport, and over WebSocket.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";

import { BROWSERS, until } from "./harness/index.mjs";
import { failToJoin, fallbackOf, join, startBrowser, startMatch, withPage } from "./match.mjs";

/** A busy machine must not turn a lossy close into a failed one. */
const PATIENT = { lingerMs: 30_000 };
const NOTES = Array.from({ length: 100 }, (_, number) => String(number).padEnd(500));

/** Checks that a session ended for this reason with everything delivered. A failure shows the whole `Disconnect`. */
function assertFlushed(why, code, text, origin) {
  assert.deepEqual(why, { ...why, code, text, origin, flushed: true });
}

for (const name of BROWSERS) {
  describe(name, () => {
    let browser;
    before(async () => (browser = await startBrowser(name)));
    after(() => browser?.close());

    const scene = (title, options, body) =>
      void test(title, async (t) => {
        const match = await startMatch(t, options);
        await withPage(browser, (page) => body(page, match));
      });

    for (const transport of ["webtransport", "websocket"]) {
      const allowInsecure = transport === "websocket";
      const options = { allowInsecure };
      const address = (match) => (allowInsecure ? fallbackOf(match.url) : match.url);

      scene(`${transport}: state and calls pass between the page and a native client`, options, async (page, match) => {
        await match.joinNative("native");
        assert.equal(await join(page, address(match), "page", options), transport);
        assert.deepEqual(match.seen("request").map((peer) => peer.transport.toLowerCase()), ["quic", transport]);

        const coins = await page.evaluate(() => {
          addEventListener("keydown", () => (player.me.fields.x = -42));
          dispatchEvent(new KeyboardEvent("keydown"));
          return player.client.rpc.dig(player.me, { depth: 3 });
        });
        assert.equal(coins, 30);
        await until("the native client to see the input", async () => {
          const view = await match.command("view", { name: "native" });
          return view.page?.x === -42 && view.page.coins === 30;
        });

        await match.command("move", { name: "native", x: 7 });
        await page.evaluate(() => player.when(() => player.named("native")?.fields.x === 7));
        await match.command("double", { name: "page", number: 21 });
        assert.equal((await match.event("reply")).result, 42);
      });

      scene(`${transport}: a reliable message of 3 MiB goes both ways`, options, async (page, match) => {
        await join(page, address(match), "page", options);
        await page.evaluate(() => player.echo("reliable", [3 << 20]));
      });

      scene(`${transport}: a kick and a refusal read as they do on a native client`, options, async (page, match) => {
        await match.command("join", { name: "banned native" });
        const refusal = await failToJoin(page, address(match), "banned page", options);
        assert.deepEqual([refusal.code, refusal.text], [2, "not on the list — désolé"]);
        assert.deepEqual(refusal, (await match.event("nativeEnded", "banned native")).why);

        await match.joinNative("native");
        await join(page, address(match), "page", options);
        // Longer than a WebSocket's close frame can hold.
        const text = "<b>triché</b> ".repeat(20);
        for (const name of ["native", "page"]) await match.command("kick", { name, text });
        const kick = await page.evaluate(() => player.client.closed);
        assert.deepEqual([kick.code, kick.text], [1, text]);
        assert.deepEqual(kick, (await match.event("nativeEnded", "native")).why);
        assertFlushed((await match.event("left", "page")).why, 1, text, "local");
      });
    }

    scene("datagrams of every size up to the largest go both ways", {}, async (page, match) => {
      await page.evaluate(() => void (globalThis.seen = mocks.watchWebTransport()));
      await join(page, match.url, "page");
      const { largest, allowed } = await page.evaluate(async () => {
        // These straddle each side's largest datagram, above which a message is split.
        await player.echo("unreliable", Array.from({ length: 300 }, (_, index) => 950 + index));
        return { largest: Math.max(...seen.sizes), allowed: seen.transports[0].datagrams.maxDatagramSize };
      });
      assert.ok(largest >= 1000 && largest <= allowed, `the largest was ${largest}, of ${allowed} allowed`);
    });

    scene("the page's 100 messages and its reason arrive through 20% loss", {}, async (page, match) => {
      await join(page, match.relayed, "page", PATIENT);
      await match.command("relay", { loss: 0.2, delay: 0 });
      const own = await page.evaluate((notes) => {
        for (const note of notes) player.client.send("notes", note);
        return player.client.close("goodbye", 7);
      }, NOTES);
      const { why } = await match.event("left", "page");
      assert.deepEqual(match.seen("note").map(({ text }) => text), NOTES);
      assertFlushed(why, 1007, "goodbye", "remote");
      assertFlushed(own, 1007, "goodbye", "local");
    });

    scene("the server's 100 messages and its reason arrive through 20% loss", PATIENT, async (page, match) => {
      await join(page, match.relayed, "page");
      await match.command("relay", { loss: 0.2, delay: 0 });
      await match.command("farewell", { name: "page", count: 100, code: 8, text: "match over" });
      const [why, notes] = await page.evaluate(async () => [await player.client.closed, player.notes]);
      assert.deepEqual(notes, NOTES);
      assertFlushed(why, 1008, "match over", "remote");
      assertFlushed((await match.event("left", "page")).why, 1008, "match over", "local");
    });

    scene("a page that misses the confirm stream learns from the capsule that its close arrived", {}, async (page, match) => {
      await page.evaluate(() => void (globalThis.streams = mocks.hideableStreams()));
      // Each round is a race between the browser's own threads and the server's.
      for (let round = 0; round < 20; round++) {
        await join(page, match.url, `page ${round}`);
        const why = await page.evaluate(() => (streams.hide(), player.client.close("done")));
        assertFlushed(why, 0, "done", "local");
      }
    });

    scene("statistics show the path's round trip and its loss", {}, async (page, match) => {
      const stats = () => page.evaluate(() => player.client.stats());
      await match.command("relay", { loss: 0, delay: 60 });
      await join(page, match.relayed, "page");
      await until("a round trip near the relay's 120 ms", async () => {
        const { rttMs } = await stats();
        return rttMs >= 115 && rttMs < 500;
      });
      await match.command("relay", { loss: 0.3, delay: 0 });
      await until("the loss to show", async () => (await stats()).packetsLost > 0);
    });

    scene("a Worker plays", {}, async (page, match) => {
      const outcome = await page.evaluate((url) => {
        const worker = new Worker("/page/worker.mjs", { type: "module" });
        worker.postMessage(url);
        return new Promise((resolve, reject) => {
          worker.onmessage = ({ data }) => resolve(data);
          worker.onerror = ({ message }) => reject(new Error(message));
        });
      }, match.url);
      assert.deepEqual([outcome.transport, outcome.coins], ["webtransport", 40]);
      assertFlushed(outcome.why, 0, "done", "local");
      assertFlushed((await match.event("left", "worker")).why, 0, "done", "remote");
    });

    scene("a wrong pin's error names the certificate's rules", {}, async (page, match) => {
      const why = await failToJoin(page, match.url.replace(/pin=\w+/g, `pin=${"0".repeat(64)}`), "page");
      assert.equal(why.code, 11);
      assert.match(why.text, /the pin is not that of the server's certificate.*ECDSA P-256.*14 days/);
      assert.deepEqual(match.seen("request"), []);
    });
  });
}
