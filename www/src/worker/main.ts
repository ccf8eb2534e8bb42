// The page starts this twice: once for the engine, and once to draw maps while the engine is busy. The engine
// starts it again for each of its helpers.

import init, { assist, Engine } from "lowland-wasm";
import { type Calls, type Request, type Response, transferables } from "../engine/calls";
import type { EngineEvent } from "../engine/protocol";
import { drawing } from "./drawing";
import { hire, Line } from "./pool";

let engine: Engine;
let compiled: WebAssembly.Module;

const respond = (response: Response) => postMessage(response, { transfer: transferables(response) });

/** Unlike a timer, a message is never delayed in a hidden tab. */
const channel = new MessageChannel();
/** A task and a question may rest at once. */
const resting: (() => void)[] = [];
channel.port1.onmessage = () => resting.shift()?.();

/** What the engine needs from a browser. */
const host = {
  post: (event: EngineEvent) => respond({ event }),
  /** Resolves once waiting messages have been delivered. */
  rest: () =>
    new Promise<void>((resolve) => {
      resting.push(resolve);
      channel.port2.postMessage(null);
    }),
  hire: (most: number, files: File[]) => hire(compiled, most, files),
};

// wgpu names limits that older browsers do not know, and one unknown name fails the request. Lowland needs only
// the defaults, so it asks for none.
const adapters = (self as { GPUAdapter?: { prototype: { requestDevice(): unknown } } }).GPUAdapter?.prototype;
if (adapters) {
  const { requestDevice } = adapters;
  adapters.requestDevice = function () {
    return requestDevice.call(this);
  };
}

const calls: Calls = {
  ...drawing,
  async start(module) {
    compiled = module;
    await init({ module_or_path: module });
  },
  async openEngine(backend) {
    engine = await Engine.open(backend, host);
  },
  assist: (port, files) => assist(new Line(port), files),
  execute: (command, files) => engine.execute(command, files),
};

self.onmessage = async ({ data: { id, name, parameters } }: MessageEvent<Request>) => {
  try {
    respond({ id, result: await (calls[name] as (...parameters: unknown[]) => unknown)(...parameters) });
  } catch (error) {
    if (error instanceof WebAssembly.RuntimeError) respond({ crash: String(error) });
    else respond({ id, error: error instanceof Error ? error.message : String(error) });
  }
};

// A panic or a failed allocation inside a task leaves the module unusable, and its promise unsettled.
self.onunhandledrejection = (event) => respond({ crash: String(event.reason) });
