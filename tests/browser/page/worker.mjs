// Plays from a Worker, and posts what it saw. The Worker's errors become the page's.

import * as player from "./player.mjs";

self.onunhandledrejection = ({ reason }) => reportError(reason);

self.onmessage = async ({ data: url }) => {
  const transport = await player.join(url, "worker");
  await player.echo("unreliable", [100]);
  const coins = await player.client.rpc.dig(player.me, { depth: 4 });
  const why = await player.client.close("done");
  self.postMessage({ transport, coins, why });
};
