// Starts a worker and calls into it.

import { type Calls, type Request, type Response, transferables } from "./calls";
import type { EngineEvent } from "./protocol";

export type ModuleName = keyof typeof MODULES;

/** The worker has died, and all that it held is gone. */
export class Crash extends Error {}

async function fetchFile(path: string) {
  const response = await fetch(path).catch(() => undefined);
  if (!response?.ok) throw new Error("Part of Lowland could not be loaded. Check the connection, and reload the page.");
  return response;
}

export const fetchBlob = async (path: string) => (await fetchFile(path)).blob();

async function load(name: ModuleName) {
  const { script, wasm } = MODULES[name];
  const [text, bytes] = await Promise.all([fetchBlob(script), fetchFile(wasm).then((file) => file.arrayBuffer())]);
  // A worker started from a blob inherits the page's content security policy. One from a URL would have none.
  const url = URL.createObjectURL(new Blob([text], { type: "text/javascript" }));
  return { url, module: await WebAssembly.compile(bytes) };
}

const loaded: Partial<Record<ModuleName, Awaited<ReturnType<typeof load>> | ReturnType<typeof load>>> = {};

export class Connection {
  private readonly waiting = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  private nextId = 0;
  private crash?: Crash;

  private constructor(private readonly worker: Worker) {}

  static async start(name: ModuleName, onEvent: (event: EngineEvent) => void = () => {}) {
    loaded[name] ??= load(name).catch((error) => {
      delete loaded[name];
      throw error;
    });
    const { url, module } = await loaded[name];
    const connection = new Connection(new Worker(url));
    connection.worker.onerror = () => connection.close();
    connection.worker.onmessage = ({ data }: MessageEvent<Response>) => {
      if ("event" in data) return onEvent(data.event);
      if ("crash" in data) return connection.close();
      const caller = connection.waiting.get(data.id);
      connection.waiting.delete(data.id);
      if ("error" in data) caller?.reject(new Error(data.error));
      else caller?.resolve(data.result);
    };
    await connection.call("start", module);
    return connection;
  }

  get dead() {
    return this.crash !== undefined;
  }

  call<Name extends keyof Calls>(name: Name, ...parameters: Parameters<Calls[Name]>) {
    return new Promise((resolve, reject) => {
      if (this.crash) throw this.crash;
      const request: Request = { id: this.nextId++, name, parameters };
      this.waiting.set(request.id, { resolve, reject });
      this.worker.postMessage(request, transferables(parameters));
    }) as Promise<Awaited<ReturnType<Calls[Name]>>>;
  }

  close() {
    this.worker.terminate();
    this.crash ??= new Crash("The computation broke off, most likely because it ran out of memory.");
    for (const caller of this.waiting.values()) caller.reject(this.crash);
    this.waiting.clear();
  }
}
