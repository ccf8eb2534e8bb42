// Runs the user's wishes one after another, shows their progress, and revives an engine that has died.

import { batch } from "@preact/signals";
import { Crash } from "../engine/connection";
import { ask, control, device, isDead, listeners, needsRareReaders, restart } from "../engine/engine";
import { restarts } from "../engine/painter";
import { rebuild, snapshot } from "./session";
import { busy, notify, problem, progress, status } from "./store";

let queue: Promise<unknown> = Promise.resolve();
/** Counts the user's stops, so that work that was waiting at one never starts. */
let stops = 0;
let waiting = 0;
let quiet = false;
let reviving = false;

listeners.add((event) => {
  if (quiet) return;
  if ("Progress" in event) {
    // A stopped training goes on to place its rows, which can be stopped in turn.
    if (event.Progress.phase !== progress.value?.phase && status.value === "Stopping")
      status.value = event.Progress.phase;
    progress.value = event.Progress;
  }
  if ("Notice" in event) notify(event.Notice);
});

async function revive(module?: "full") {
  status.value = module ? "Loading the reader for this format" : "Restarting";
  reviving = true;
  try {
    await restart(module);
    await quietly(() => rebuild(snapshot()));
  } finally {
    reviving = false;
  }
}

async function attempt<T>(job: () => Promise<T>) {
  try {
    if (await isDead()) await revive();
    return await job().catch(async (error) => {
      if (!needsRareReaders(error)) throw error;
      await revive("full");
      return job();
    });
  } catch (error) {
    if (!(error instanceof Crash)) throw error;
    await revive();
    throw new Error(`${error.message} Your earlier results are kept. Try fewer rows or a smaller network.`);
  } finally {
    device.value = await ask("Device", null).catch(() => null);
  }
}

function enqueue<T>(job: () => Promise<T>) {
  const result = queue.then(job);
  queue = result.catch(() => {});
  return result;
}

/** Hides the engine's progress and notices during a job. */
export async function quietly<T>(job: () => Promise<T>) {
  const before = quiet;
  quiet = true;
  try {
    return await job();
  } finally {
    quiet = before;
  }
}

/** Work that the user did not ask for. It shows nothing. */
export const inBackground = <T>(job: () => Promise<T>) => enqueue(() => quietly(job));

/** Resolves to the job's result, or to `undefined` once its failure has been shown. */
export async function work<T>(
  doing: string,
  job: (stopped: () => boolean) => Promise<T>,
  done?: (result: T) => string,
) {
  const [stopsBefore, statusBefore] = [stops, busy.value ? "" : status.value];
  const stopped = () => stops > stopsBefore;
  waiting++;
  batch(() => {
    [busy.value, problem.value, status.value] = [true, "", doing];
  });
  let [result, ending]: [T | undefined, string] = [undefined, ""];
  try {
    result = await enqueue(() => {
      status.value = doing;
      return stopped() ? Promise.reject(new Error("Stopped.")) : attempt(() => job(stopped));
    });
    ending = done?.(result as T) ?? statusBefore;
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    if (message === "Stopped.") ending = message;
    else problem.value = message;
  }
  batch(() => {
    [busy.value, progress.value] = [--waiting > 0, null];
    if (waiting === 0) status.value = ending;
  });
  return result;
}

// A painter that is replaced during other work is being filled by that work's own recovery.
restarts.subscribe((count) => {
  if (count > 0 && !reviving) work("Restarting", () => revive());
});

export function stop() {
  stops++;
  status.value = "Stopping";
  control("Stop");
}
