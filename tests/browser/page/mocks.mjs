// Makes a real browser look like another, or like one whose tab is hidden.

/* eslint-disable @typescript-eslint/unbound-method -- Each mock calls the real method with its own `this`. */

/** Records each WebTransport that the page makes, each written datagram's size, and how many the browser took. */
export function watchWebTransport() {
  const seen = { transports: [], sizes: [], taken: 0 };
  globalThis.WebTransport = class extends WebTransport {
    constructor(...args) {
      super(...args);
      seen.transports.push(this);
    }
  };
  const { getWriter } = WritableStream.prototype;
  WritableStream.prototype.getWriter = function () {
    const writer = getWriter.call(this);
    // What was not created as a stream is the writable of the datagrams.
    if (!streams.has(this)) {
      const write = writer.write.bind(writer);
      writer.write = (bytes) => (seen.sizes.push(bytes.length), write(bytes).then(() => seen.taken++));
    }
    return writer;
  };
  const streams = new WeakSet();
  const { createUnidirectionalStream } = WebTransport.prototype;
  WebTransport.prototype.createUnidirectionalStream = async function () {
    const stream = await createUnidirectionalStream.call(this);
    streams.add(stream);
    return stream;
  };
  return seen;
}

/** Leaves datagrams only one way to get a writer, `writable` or `createWritable`, and counts its uses. */
export function onlyDatagramWriter(api) {
  const { prototype } = WebTransportDatagramDuplexStream;
  const real = Object.getOwnPropertyDescriptor(prototype, "writable")?.get ?? prototype.createWritable;
  const seen = { uses: 0 };
  function writable() {
    seen.uses++;
    return real.call(this);
  }
  delete prototype.writable;
  delete prototype.createWritable;
  Object.defineProperty(prototype, api, api === "writable" ? { get: writable } : { value: writable });
  return seen;
}

/** Hides the streams that open after `hide`, as from a page too busy to take them before the session ends. */
export function hideableStreams() {
  const { get } = Object.getOwnPropertyDescriptor(WebTransport.prototype, "incomingUnidirectionalStreams");
  let hide;
  Object.defineProperty(WebTransport.prototype, "incomingUnidirectionalStreams", {
    get() {
      let hidden = false;
      hide = () => (hidden = true);
      return get.call(this).pipeThrough(new TransformStream({ transform: (stream, to) => hidden || to.enqueue(stream) }));
    },
  });
  return { hide: () => hide() };
}

export function noByobReaders() {
  const { getReader } = ReadableStream.prototype;
  ReadableStream.prototype.getReader = function (options) {
    if (options?.mode) throw new TypeError("this stream has no BYOB reader");
    return getReader.call(this);
  };
  delete globalThis.ReadableStreamBYOBReader;
}

/** From now on `hide` can stop animation frames, and let timers fire only once a minute, until `show`. */
export function hideableTab() {
  const real = { setTimeout: setTimeout.bind(globalThis), setInterval: setInterval.bind(globalThis) };
  const held = new Map();
  let [hidden, minutes] = [false];
  const release = () => [...held].forEach(([id, run]) => held.delete(id) && run());
  for (const name of ["setTimeout", "setInterval"]) {
    globalThis[name] = (callback, delay, ...args) => {
      const run = () => callback(...args);
      const id = real[name](() => (hidden ? held.set(id, run) : run()), delay);
      return id;
    };
  }
  const clear = clearTimeout.bind(globalThis);
  globalThis.clearTimeout = globalThis.clearInterval = (id) => {
    held.delete(id);
    clear(id);
  };
  const frame = requestAnimationFrame.bind(globalThis);
  let frames = [];
  globalThis.requestAnimationFrame = (callback) => frame((time) => (hidden ? frames.push(callback) : callback(time)));
  const setHidden = (value) => {
    hidden = value;
    Object.defineProperty(document, "hidden", { value, configurable: true });
    Object.defineProperty(document, "visibilityState", { value: value ? "hidden" : "visible", configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  };
  return {
    hide() {
      setHidden(true);
      minutes = real.setInterval(release, 60_000);
    },
    show() {
      setHidden(false);
      clear(minutes);
      release();
      frames.forEach(frame);
      frames = [];
    },
  };
}
