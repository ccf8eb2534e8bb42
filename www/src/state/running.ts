// Making, showing and removing runs.

import { batch, effect } from "@preact/signals";
import { control, device, filesOf, listeners, task } from "../engine/engine";
import { free, keepScene } from "../engine/painter";
import type { MapReply, Settings } from "../engine/protocol";
import { count, duration } from "../format";
import { isAvailable, suggestColouring } from "./fields";
import { scoredBefore } from "./session";
import * as store from "./store";
import { colouring, data, type Run, runs, shown, training, updateRun } from "./store";
import { inBackground, quietly, work } from "./work";

const MOST_FRAMES = 120;
/** An emulated GPU would hold up the next task for a minute. */
const quickScore = () => ({ k: 30, n: device.value?.description.includes("in software") ? 300 : 2000 });

listeners.add(async (event) => {
  const scene = "Snapshot" in event && (await keepScene(event.Snapshot.positions, event.Snapshot.rows));
  const now = training.value;
  if (now?.run !== null) return scene && free(scene);
  if ("Loss" in event) training.value = { ...now, losses: [...now.losses, event.Loss] };
  if (!scene) return;
  const isDropped = (at: number) => now.frames.length >= MOST_FRAMES && store.scrubbed.value === null && at % 2 === 1;
  now.frames.filter((_, at) => isDropped(at)).forEach(free);
  training.value = { ...now, frames: [...now.frames.filter((_, at) => !isDropped(at)), scene] };
});

export function show(key: number | null) {
  batch(() => {
    store.shownKey.value = key;
    [store.picked.value, store.landing.value, store.scrubbed.value, store.only.value] = [null, null, null, []];
    const run = shown.value;
    if (run?.info.data && !isAvailable(colouring.value, run.info.data, run)) suggestColouring(run.info.data, run);
    if (!run) store.stage.value = "map";
  });
}

export async function addRun(reply: MapReply, details: Pick<Run, "files" | "source"> & Partial<Run>) {
  const key = Math.max(0, ...runs.value.map((run) => run.key), ...runs.value.map((run) => run.map)) + 1;
  const scene = reply.positions.length ? await keepScene(reply.positions) : null;
  const { title, seconds, data } = reply.run;
  const run: Run = { key, map: key, name: title, info: reply.run, seconds, scene, found: {}, losses: [], ...details };
  scoredBefore.delete(key);
  batch(() => {
    runs.value = [...runs.value, run];
    // At once, or the forming map would be asked for clusters that only the finished one has.
    if (training.value?.run === null) training.value = { ...training.value, run: key, paused: false };
    show(key);
    if (data && (colouring.value === null || run.info.populations.length)) suggestColouring(data, run);
  });
  return run;
}

function dropTraining() {
  training.value?.frames.forEach(free);
  [training.value, store.scrubbed.value] = [null, null];
}

/** To be called inside `work`. */
async function fit(settings: Settings) {
  const loaded = data.value;
  batch(() => {
    dropTraining();
    training.value = { run: null, frames: [], losses: [], paused: false };
    if (loaded && !isAvailable(colouring.value, loaded.summary, null)) suggestColouring(loaded.summary, null);
    [store.stage.value, store.picked.value, store.landing.value, store.only.value] = ["map", null, null, []];
  });
  try {
    const reply = await task("Fit", { settings, labels: store.trainingLabels.value });
    const [source] = await quietly(() => filesOf(() => task("Export", { run: reply.run.id, what: "Model" })));
    return await addRun(reply, { files: loaded?.files ?? [], source, losses: training.value?.losses ?? [] });
  } catch (error) {
    dropTraining();
    throw error;
  }
}

const done = ({ info, seconds }: Run) =>
  `Done. ${count(info.data?.rows ?? 0, "row")} in ${duration(seconds)}${info.stopped ? ", stopped early" : ""}.`;

export const run = () => work("Starting", () => fit(store.settings.value), done);

/** Dedeken's comparison: UMAP, the autoencoder and DC-KMeans on the same data. */
export function compareAsInThePaper() {
  const job = async (stopped: () => boolean) => {
    const { preset, seed, metric } = store.settings.value;
    for (const method of ["umap", "autoencoder", "dc-kmeans"] as const) {
      if (!stopped()) await fit({ method, preset, seed, metric });
    }
    store.stage.value = "compare";
  };
  return work("Starting", job, () => "Done. The three maps are side by side.");
}

export function pause(paused: boolean) {
  training.value = training.value && { ...training.value, paused };
  store.scrubbed.value = null;
  control(paused ? "Pause" : "Resume");
}

/** To be called inside `work`. Without files, the loaded data is placed. */
export async function placeOn({ key }: Run, files: File[]) {
  const model = runs.value.find((run) => run.key === key) as Run;
  const reply = await task("Project", { run: model.info.id }, files);
  const name = `${reply.run.data?.files[0].name} on ${model.info.title}`;
  const { info } = await addRun(reply, {
    map: model.map,
    source: model.source,
    name,
    files: files.length ? files : (data.value?.files ?? []),
  });
  const strange = info.unfamiliar ? ` ${count(info.unfamiliar, "row")} flagged as unfamiliar.` : "";
  return `Done. ${count(info.data?.rows ?? 0, "row")} placed.${strange}`;
}

export const place = (model: Run, files: File[]) =>
  work(
    "Reading",
    () => placeOn(model, files),
    (ending) => ending,
  );

export function importMap(source: File) {
  const job = async () =>
    addRun(await task("Import", { layer: null }, [source]), { files: data.value?.files ?? [], source });
  return work("Reading", job, () => "The map is imported.");
}

export function remove(run: Run) {
  return work("Removing", async () => {
    await task("Forget", { run: run.info.id });
    batch(() => {
      runs.value = runs.value.filter((other) => other.key !== run.key);
      if (training.value?.run === run.key) dropTraining();
      if (store.shownKey.value === run.key) show(runs.value.at(-1)?.key ?? null);
    });
    if (run.scene) free(run.scene);
  });
}

/** To be called inside `work` or `inBackground`. */
export async function score(key: number, k: number, n: number) {
  const run = runs.value.find((run) => run.key === key);
  const sample = Math.min(n, run?.info.data?.rows ?? 0);
  if (run)
    updateRun(key, { scores: await task("Score", { run: run.info.id, k: Math.min(k, (sample - 1) >> 1), sample }) });
}

// Every map gets a quick score without being asked. One that was scored at length before is scored so again on request.
const tried = new WeakSet<object>();
effect(() => {
  const unscored = runs.value.find((run) => run.scene && !run.scores && !tried.has(run.scene));
  if (!unscored?.scene || store.busy.value) return;
  tried.add(unscored.scene);
  const before = scoredBefore.get(unscored.key);
  const { k, n } = before && before.n <= 10_000 ? before : quickScore();
  inBackground(() => score(unscored.key, k, n)).catch(() => {});
});
