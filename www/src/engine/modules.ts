// Fetches the workers' code, and starts them.

import { relaxedSimd } from "wasm-feature-detect";
import { Connection } from "./connection";
import type { EngineEvent } from "./protocol";

export type ModuleName = keyof typeof MODULES;

export async function fetchBlob(path: string) {
  const response = await fetch(path).catch(() => undefined);
  if (!response?.ok) throw new Error("Part of Lowland could not be loaded. Check the connection, and reload the page.");
  return response.blob();
}

async function load(name: ModuleName) {
  const paths = [MODULES[name].script, MODULES[name][(await relaxedSimd()) ? "relaxed" : "plain"]];
  const [script, wasm] = await Promise.all(paths.map(fetchBlob));
  // A worker started from a blob inherits the page's content security policy. One from a URL would have none.
  const url = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  return { url, module: await WebAssembly.compile(await wasm.arrayBuffer()) };
}

const loaded: Partial<Record<ModuleName, ReturnType<typeof load>>> = {};

export async function startWorker(name: ModuleName, onEvent?: (event: EngineEvent) => void) {
  loaded[name] ??= load(name).catch((error) => {
    delete loaded[name];
    throw error;
  });
  const { url, module } = await loaded[name];
  const connection = new Connection(url, onEvent);
  await connection.call("start", module);
  return connection;
}
