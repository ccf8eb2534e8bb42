// Calls into a worker.

import { type Calls, type Request, type Response, transferables } from "./calls";
import type { EngineEvent } from "./protocol";

/** The worker has died, and all that it held is gone. */
export class Crash extends Error {}

export class Connection {
  private readonly worker: Worker;
  private readonly waiting = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  private nextId = 0;
  private crash?: Crash;

  constructor(url: string, onEvent?: (event: EngineEvent) => void) {
    this.worker = new Worker(url);
    this.worker.onerror = (event) => {
      // Otherwise a helper's error would pass on to the worker that started it.
      event.preventDefault();
      this.close();
    };
    this.worker.onmessage = ({ data }: MessageEvent<Response>) => {
      if ("event" in data) return onEvent?.(data.event);
      if ("crash" in data) return this.close();
      const caller = this.waiting.get(data.id);
      this.waiting.delete(data.id);
      if ("error" in data) caller?.reject(new Error(data.error));
      else caller?.resolve(data.result);
    };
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
