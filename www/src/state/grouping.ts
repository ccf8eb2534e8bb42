// Clusters and populations.

import { task } from "../engine/engine";
import type { Clustering, Field, Point, Population, RunInfo } from "../engine/protocol";
import { colourBy, isAvailable, suggestColouring } from "./fields";
import { colouring, only, type Run, runs, shown, updateRun } from "./store";
import { record } from "./undo";
import { work } from "./work";

/** Runs on one map share its populations. */
function share(map: number, { populations }: RunInfo) {
  runs.value = runs.value.map((run) => (run.map === map ? { ...run, info: { ...run.info, populations } } : run));
  const run = shown.value;
  if (run?.info.data && !isAvailable(colouring.value, run.info.data, run)) suggestColouring(run.info.data, run);
  only.value = [];
}

const onMap = (map: number) => runs.value.find((run) => run.map === map);

function apply(map: number, change: (run: number, before: Population[]) => Promise<RunInfo>) {
  return work("Counting", async () => {
    const run = onMap(map);
    if (!run) return;
    const info = await change(run.info.id, run.info.populations);
    share(map, info);
    return [run.info.populations, info.populations];
  });
}

async function undoably(map: number, change: Parameters<typeof apply>[1]) {
  const states = await apply(map, change);
  const [undo, redo] = (states ?? []).map(
    (populations) => () => apply(map, (run) => task("SetPopulations", { run, populations })),
  );
  if (states) record({ undo, redo });
  return states?.[1];
}

export const editPopulations = ({ map }: Run, edit: (populations: Population[]) => Population[]) =>
  undoably(map, (run, before) => task("SetPopulations", { run, populations: edit(before) }));

export async function addPopulation(run: Run, outline: Point[]) {
  if (await editPopulations(run, (all) => [...all, { name: `Population ${all.length + 1}`, outline }]))
    colourBy("Population");
}

export async function outlineGroups(run: Run, field: Field) {
  if (await undoably(run.map, () => task("Outline", { run: run.info.id, field }))) colourBy("Population");
}

export function findClusters(run: Run, by: Clustering, detail: number) {
  return work("Finding clusters", async () => {
    const info = await task("Cluster", { run: run.info.id, by, detail });
    updateRun(run.key, { info, found: { ...run.found, [by]: detail } });
    colourBy({ Found: info.groupings[info.groupings.length - 1] });
  });
}
