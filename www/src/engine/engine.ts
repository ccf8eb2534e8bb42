// The engine's worker, as typed tasks and questions.

import { signal } from "@preact/signals";
import type { Connection } from "./connection";
import { type ModuleName, startWorker } from "./modules";
import type { Control, EngineEvent, Questions, Tasks } from "./protocol";

export const device = signal<Questions["Device"][1] | null>(null);
/** Changes when the engine is replaced, since its runs then have new numbers. */
export const generation = signal(0);
export const listeners = new Set<(event: EngineEvent) => void>();

let module: ModuleName = "core";
let current: Promise<Connection> | undefined;

async function start() {
  const connection = await startWorker(module, (event) => {
    for (const listener of listeners) listener(event);
  });
  const asked = new URLSearchParams(location.search).get("backend");
  await connection.call("openEngine", asked === "gpu" || asked === "cpu" ? asked : "auto").catch((error) => {
    connection.close();
    throw error;
  });
  return connection;
}

function connection() {
  current ??= start().catch((error) => {
    current = undefined;
    throw error;
  });
  return current;
}

/** Replaces the engine by an empty one. */
export async function restart(name: ModuleName = module) {
  (await connection()).close();
  [module, current] = [name, undefined];
  await connection();
}

export const isDead = async () => (await connection()).dead;
export const needsRareReaders = (error: unknown) => String(error).endsWith("it needs the rare readers.");

const execute = async (command: unknown, files: File[] = []) => (await connection()).call("execute", command, files);
const tagged = (name: string, details: unknown) => (details === null ? name : { [name]: details });

export const task = <Name extends keyof Tasks>(name: Name, details: Tasks[Name][0], files: File[] = []) =>
  execute({ Task: tagged(name, details) }, files) as Promise<Tasks[Name][1]>;

export const ask = <Name extends keyof Questions>(name: Name, details: Questions[Name][0]) =>
  execute({ Question: tagged(name, details) }) as Promise<Questions[Name][1]>;

export const control = (control: Control) => execute({ Control: control }).catch(() => {});

/** The files that a task sends. Their parts become blobs at once, which the browser may keep on disk. */
export async function filesOf(work: () => Promise<unknown>) {
  const files: File[] = [];
  let parts: Blob[] = [];
  const collect = (event: EngineEvent) => {
    if (!("File" in event)) return;
    parts.push(new Blob([event.File.bytes]));
    if (!event.File.last) return;
    files.push(new File(parts, event.File.name));
    parts = [];
  };
  listeners.add(collect);
  await work().finally(() => listeners.delete(collect));
  return files;
}
