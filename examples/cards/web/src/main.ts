// The page: takes a seat, draws the table whenever it changes, and asks the server to play the card that is clicked.

import { type Client, type EntityOf, connect } from "lanewire";
import { type CardsTypes, cards } from "./cards.js";

type Player = EntityOf<CardsTypes, "Player">;

function element(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/** Players choose their names, so everything goes into the page as text. */
function show(id: string, text: string): void {
  element(id).textContent = text;
}

function report(error: unknown): void {
  show("problem", error instanceof Error ? error.message : String(error));
}

function describe({ fields }: Player): string {
  const played = fields.played === null ? "" : `, played ${fields.played}`;
  return `${fields.name}${fields.away ? " (away)" : ""}: ${fields.hand_size} in hand, ${fields.tricks} taken${played}`;
}

function status(client: Client<CardsTypes>, me: Player, opponent: Player | undefined): string {
  const table = client.entitiesOf("Table")[0]?.fields;
  if (client.isAway) return "Reconnecting";
  if (!table || !opponent || table.phase === "Waiting") return "Waiting for an opponent";
  if (table.phase === "Over") return me.fields.tricks > opponent.fields.tricks ? "You win" : "You lose";
  return table.turn === me.id ? "Your turn" : "Their turn";
}

/** The button works out of turn too: the rules are the server's alone. */
function cardButton(client: Client<CardsTypes>, me: Player, card: number): HTMLButtonElement {
  const button = document.createElement("button");
  button.textContent = String(card);
  button.addEventListener("click", () => {
    show("problem", "");
    client.rpc.play(me, { card }).catch(report);
  });
  return button;
}

function draw(client: Client<CardsTypes>): void {
  const players = client.entitiesOf("Player");
  const me = players.find((player) => player.mine);
  const opponent = players.find((player) => !player.mine);
  if (!me) return;
  show("me", describe(me));
  show("opponent", opponent ? describe(opponent) : "");
  show("status", status(client, me, opponent));
  element("hand").replaceChildren(...me.fields.hand.map((card) => cardButton(client, me, card)));
}

async function play(url: string, name: string): Promise<void> {
  const client = await connect(url, cards, { joinData: name, resumeStorage: sessionStorage });
  // For the console, where `client.entitiesOf("Player")` shows all that this page knows of its opponent.
  Object.assign(globalThis, { client });
  for (const event of ["update", "away", "back"] as const) {
    client.on(event, () => {
      draw(client);
    });
  }
  show("status", (await client.closed).description);
}

const query = new URLSearchParams(location.search);
const [url, name] = [query.get("server"), query.get("name")];
if (url && name) play(url, name).catch(report);
else element("join").hidden = false;
