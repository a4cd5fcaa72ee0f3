// Plays a whole game of cards between two pages in Chromium, against the C# server.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { launch, serve, until } from "../../../tests/browser/harness/index.mjs";
import { program, start } from "../../../tests/browser/harness/programs.mjs";

let browser, site;
before(async () => {
  site = await serve({ "/": program("LANEWIRE_CARDS_PAGE") });
  browser = await launch("chromium");
});
after(() => Promise.all([browser?.close(), site?.close()]));

function startServer(t) {
  const lines = [];
  const server = start(program("LANEWIRE_DOTNET"), [program("LANEWIRE_CARDS_SERVER")], (line) => lines.push(line));
  t.after(() => server.stop());
  return server.expect("the join URL", until("the join URL", () => lines[0]));
}

const sitDown = (server, name) => browser.open(`${site.origin}/?${new URLSearchParams({ server, name }).toString()}`);

const texts = (tab, selector) =>
  tab.evaluate((selector) => Array.from(document.querySelectorAll(selector), (element) => element.textContent), selector);
const shows = (tab, selector, text) =>
  until(`${selector} to show ${text}`, async () => (await texts(tab, selector)).some((shown) => shown.includes(text)));
const hand = async (tab) => (await texts(tab, "#hand button")).map(Number);
// A click with the mouse first waits for several frames, which are slow on a busy machine.
const click = (tab, card) => tab.playwright.dispatchEvent(`#hand button:text-is("${card}")`, "click");

/** What the page's client has been sent, whatever the page draws. */
const opponentAsReceived = (tab) =>
  tab.evaluate(() => {
    const { hand, hand_size } = globalThis.client.entitiesOf("Player").find((player) => !player.mine).fields;
    return { hand, size: hand_size };
  });

async function playLowest(tab, opponent) {
  await shows(tab, "#status", "Your turn");
  const [card, ...rest] = await hand(tab);
  await click(tab, card);
  await shows(tab, "#me", `${rest.length} in hand`);
  await shows(opponent, "#opponent", `${rest.length} in hand`);
  await shows(opponent, "#opponent", `played ${card}`);
  assert.deepEqual(await hand(tab), rest);
  assert.deepEqual(await opponentAsReceived(opponent), { hand: [], size: rest.length }, "the hand is hidden");
  return card;
}

test("two pages play a game with hidden hands, through illegal moves and a reload", async (t) => {
  const MARKUP = "<img src=x onerror=a()>";
  const url = await startServer(t);
  const ada = await sitDown(url, "Ada");
  await shows(ada, "#status", "Waiting for an opponent");
  const bo = await sitDown(url, MARKUP);
  await shows(ada, "#status", "Your turn");
  await shows(bo, "#status", "Their turn");
  await shows(ada, "#opponent", MARKUP);

  const dealt = await hand(bo);
  assert.equal(new Set([...dealt, ...(await hand(ada))]).size, 10);
  for (const tab of [ada, bo]) assert.deepEqual(await opponentAsReceived(tab), { hand: [], size: 5 }, "the hand is hidden");

  await click(bo, dealt[0]);
  await shows(bo, "#problem", "it is not your turn");
  assert.deepEqual(await hand(bo), dealt);

  // The page has no button for the opponent's card, but a player can still ask for it.
  const cheat = ada.evaluate((card) => {
    const { client } = globalThis;
    return client.rpc.play(client.entitiesOf("Player").find((player) => player.mine), { card });
  }, dealt[0]);
  await assert.rejects(cheat, /you do not hold that card/);

  let [leader, follower] = [ada, bo];
  let adasTricks = 0;
  for (let trick = 1; trick <= 5; trick++) {
    const led = await playLowest(leader, follower);
    if (trick === 2) {
      const held = await hand(follower);
      await follower.playwright.reload();
      await shows(follower, "#opponent", `played ${led}`);
      assert.deepEqual(await hand(follower), held, "a reload keeps the hand");
    }
    if ((await playLowest(follower, leader)) > led) [leader, follower] = [follower, leader];
    if (leader === ada) adasTricks++;
    await shows(ada, "#me", `${adasTricks} taken`);
  }

  const [winner, loser] = adasTricks >= 3 ? [ada, bo] : [bo, ada];
  await shows(winner, "#status", "You win");
  await shows(loser, "#status", "You lose");
  await Promise.all([ada.close(), bo.close()]);
});
