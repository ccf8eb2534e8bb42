// Undo and redo for the recipe, with its gates, and for populations.

import { signal } from "@preact/signals";

interface Change {
  undo(): Promise<unknown>;
  redo(): Promise<unknown>;
}

export const past = signal<Change[]>([]);
export const future = signal<Change[]>([]);

export function record(change: Change) {
  [past.value, future.value] = [[...past.value, change], []];
}

export function forgetChanges() {
  [past.value, future.value] = [[], []];
}

export function travel(direction: "undo" | "redo") {
  const [from, to] = direction === "undo" ? [past, future] : [future, past];
  const change = from.value.at(-1);
  if (!change) return;
  [from.value, to.value] = [from.value.slice(0, -1), [...to.value, change]];
  change[direction]();
}
