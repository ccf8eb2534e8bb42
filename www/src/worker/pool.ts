// The engine's helpers: see src/pool.rs. They start from the same blob, and so under the same policy.

import { Connection } from "../engine/connection";

const MOST_HELPERS = 7;
/** A module's memory never shrinks, so idle helpers are ended. */
const IDLE_MILLISECONDS = 20_000;

/** One end of a channel that carries bytes, and `null` when it closes. */
export class Line {
  private inbox: Uint8Array[] = [];
  private isClosed = false;
  private wake = () => {};

  constructor(
    private readonly port: MessagePort,
    private readonly onClose = () => {},
  ) {
    port.onmessage = ({ data }: MessageEvent<Uint8Array | null>) => {
      if (data) this.inbox.push(data);
      else this.isClosed = true;
      this.wake();
    };
  }

  /** `message` is a view of the module's memory. */
  send(message: Uint8Array) {
    const copy = message.slice();
    this.port.postMessage(copy, [copy.buffer]);
  }

  take() {
    return this.inbox.shift();
  }

  /** Resolves when there is something to take, or never will be, or the time is up. */
  arrival(milliseconds?: number) {
    return new Promise<void>((resolve) => {
      this.wake = resolve;
      if (this.inbox.length || this.isClosed) resolve();
      else if (milliseconds !== undefined) setTimeout(resolve, milliseconds);
    });
  }

  close() {
    this.port.postMessage(null);
    this.port.close();
    this.onClose();
  }
}

let helpers: Connection[] = [];
const started = new WeakMap<Connection, Promise<unknown>>();
let openLines = 0;
let dismissal: ReturnType<typeof setTimeout> | undefined;

function onClose() {
  if (--openLines > 0) return;
  dismissal = setTimeout(() => {
    for (const helper of helpers) helper.close();
  }, IDLE_MILLISECONDS);
}

/** A line to a helper on each other core, up to `most`. */
export function hire(module: WebAssembly.Module, most: number, files: File[]) {
  const count = Math.min(navigator.hardwareConcurrency - 1, most, MOST_HELPERS);
  clearTimeout(dismissal);
  helpers = helpers.filter((helper) => !helper.dead);
  while (helpers.length < count) {
    const helper = new Connection(location.href);
    started.set(helper, helper.call("start", module));
    helpers.push(helper);
  }
  openLines += count;
  return helpers.slice(0, count).map((helper) => {
    const { port1, port2 } = new MessageChannel();
    // What a helper fails to do, the engine does itself.
    started
      .get(helper)
      ?.then(() => helper.call("assist", port2, files))
      .catch(() => {});
    return new Line(port1, onClose);
  });
}
