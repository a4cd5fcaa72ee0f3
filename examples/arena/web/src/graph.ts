// The net graph, which plots `client.stats()`, and the sliders for `client.setFaults()`.

import type { PeerStats, Traffic } from "lanewire";

import { find, make, pen, tint, write } from "./dom.js";
import type { World } from "./net.js";

const SAMPLE_MS = 250;
const SAMPLES = 60;
const TRANSPORTS: Record<string, string> = { webtransport: "WebTransport", websocket: "WebSocket" };
/** For state, calls and then each lane. */
const HUES = [255, 42, 150, 195, 320];

interface Sample {
  time: number;
  stats: PeerStats;
}

export class NetGraph {
  readonly #delay = find("delay", HTMLInputElement);
  readonly #loss = find("loss", HTMLInputElement);
  #client: World | undefined;
  #samples: Sample[] = [];

  constructor() {
    find("impair", HTMLElement).oninput = this.#impair;
    this.#impair();
    setInterval(this.#sample, SAMPLE_MS);
  }

  watch(client: World): void {
    this.#client = client;
    this.#samples = [];
    this.#impair();
    void client.closed.then(() => {
      if (this.#client !== client) return;
      this.#client = undefined;
      write("transport", "offline");
    });
  }

  #impair = (): void => {
    this.#client?.setFaults({ delayMs: this.#delay.valueAsNumber, loss: this.#loss.valueAsNumber / 100 });
    write("delay-shown", `${this.#delay.value} ms each way`);
    write("loss-shown", `${this.#loss.value} % each way`);
  };

  #sample = (): void => {
    if (!this.#client) return;
    const stats = this.#client.stats();
    const samples = (this.#samples = [...this.#samples.slice(-SAMPLES), { time: performance.now(), stats }]);
    write("transport", TRANSPORTS[stats.transport] ?? stats.transport);
    write("rtt", stats.rttMs.toFixed(0));
    write("lost", (stats.loss * 100).toFixed(1));
    plot("timing", [
      { hue: 195, values: samples.map((it) => it.stats.rttMs), ceiling: 50 },
      { hue: 350, values: samples.map((it) => it.stats.loss), ceiling: 0.3 },
    ]);

    const lanes = Object.keys(traffic(stats)).map((name, index) => ({
      name,
      hue: HUES[index % HUES.length] ?? 0,
      received: rates(samples, name, "wireBytesReceived"),
      sent: rates(samples, name, "wireBytesSent"),
    }));
    const ceiling = Math.max(1000, ...lanes.flatMap(({ received }) => received));
    plot("traffic", lanes.map(({ hue, received }) => ({ hue, values: received, ceiling })));
    const rows = lanes.map(({ name, hue, received, sent }) => {
      const label = make("td", `● ${name}`);
      label.style.color = tint(hue);
      return make("tr", label, ...[received, sent].map((rate) => make("td", (rate.at(-1) ?? 0).toFixed(0))));
    });
    find("lanes", HTMLElement).replaceChildren(...rows);
  };
}

function traffic({ state, calls, lanes }: PeerStats): Record<string, Traffic> {
  return { state, calls, ...lanes };
}

/** How fast a counter grew in about the second before each sample. */
function rates(samples: Sample[], lane: string, counter: keyof Traffic): number[] {
  const count = ({ stats }: Sample): number => traffic(stats)[lane]?.[counter] ?? 0;
  return samples.slice(1).map((sample, index) => {
    const earlier = samples[Math.max(0, index + 1 - 1000 / SAMPLE_MS)] ?? sample;
    return (1000 * (count(sample) - count(earlier))) / (sample.time - earlier.time);
  });
}

/** Each series is scaled to its `ceiling`, or to its highest value if that is more. */
function plot(id: string, series: { hue: number; values: number[]; ceiling: number }[]): void {
  const ctx = pen(id);
  const { width, height } = ctx.canvas;
  const step = width / (SAMPLES - 1);
  ctx.reset();
  ctx.lineWidth = 3;
  for (const { hue, values, ceiling } of series.filter((it) => it.values.some(Boolean))) {
    const scale = (0.85 * height) / Math.max(ceiling, ...values);
    const left = width - (values.length - 1) * step;
    ctx.beginPath();
    for (const [index, value] of values.entries()) ctx.lineTo(left + index * step, height - 2 - value * scale);
    ctx.strokeStyle = tint(hue);
    ctx.stroke();
    ctx.lineTo(width, height);
    ctx.lineTo(left, height);
    ctx.fillStyle = tint(hue, 0.16);
    ctx.fill();
  }
}
