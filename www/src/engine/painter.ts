// The worker that draws.

import { signal } from "@preact/signals";
import type { Calls } from "./calls";
import type { Connection } from "./connection";
import { startWorker } from "./modules";
import type { Values } from "./protocol";

/** What a legend needs of some values that the painter keeps. */
export type Colours = { key: number } & ({ low: number; high: number } | { names: string[]; sizes: number[] });

/** A new painter has none of the maps. */
export const restarts = signal(0);

let connection: Promise<Connection> | undefined;
let nextKey = 0;

export async function paint<Name extends keyof Calls>(name: Name, ...parameters: Parameters<Calls[Name]>) {
  const before = connection;
  if (!before || ((await before).dead && connection === before)) {
    connection = startWorker("core");
    if (before) restarts.value++;
  }
  return (await (connection as Promise<Connection>)).call(name, ...parameters);
}

export const keepScene = (points: Parameters<Calls["keepScene"]>[1], rows?: Uint32Array) =>
  paint("keepScene", nextKey++, points, rows);

export async function keepValues(values: Values): Promise<Colours> {
  const key = nextKey++;
  await paint("keepValues", key, values);
  if ("Numbers" in values) return { key, low: values.Numbers.low, high: values.Numbers.high };
  return { key, names: values.Categories.names, sizes: values.Categories.sizes };
}

export const free = (kept: { key: number }) => void paint("free", kept.key).catch(() => {});
