// A project as plain data and files, and how an empty engine is brought to that state.

import { batch } from "@preact/signals";
import { generation, task } from "../engine/engine";
import { free, keepScene } from "../engine/painter";
import type { Clustering, MapReply, Population, Recipe, Settings } from "../engine/protocol";
import { type Colouring, colouring, data, only, type Run, runs, settings, shownKey, training } from "./store";

export const FORMAT_VERSION = 1;

/** docs/formats.md describes each field. Files are named by their place in the project's list. */
export interface Manifest {
  format_version: number;
  data: { files: number[]; recipe: Recipe } | null;
  runs: (Pick<Run, "key" | "map" | "name" | "seconds" | "found" | "losses"> & {
    files: number[];
    source: number;
    /** Only for an imported map, since a model has its own. */
    recipe: Recipe | null;
    populations: Population[];
    scored: { k: number; n: number } | null;
  })[];
  shown: number | null;
  settings: Settings;
  colouring: Colouring;
}

export interface Project {
  manifest: Manifest;
  files: File[];
}

/** How each run was scored in the project that it came from. */
export const scoredBefore = new Map<number, { k: number; n: number }>();

export function snapshot(): Project {
  const files: File[] = [];
  const place = (file: File) => (files.includes(file) ? files.indexOf(file) : files.push(file) - 1);
  const manifest: Manifest = {
    format_version: FORMAT_VERSION,
    data: data.value && { files: data.value.files.map(place), recipe: data.value.summary.recipe },
    runs: runs.value.map(({ key, map, name, seconds, found, losses, info, scores, ...run }) => ({
      ...{ key, map, name, seconds, found, losses },
      files: run.files.map(place),
      source: place(run.source),
      recipe: info.settings ? null : (info.data?.recipe ?? null),
      populations: info.populations,
      scored: scores ? { k: scores.k, n: scores.n } : (scoredBefore.get(key) ?? null),
    })),
    shown: shownKey.value,
    settings: settings.value,
    colouring: colouring.value,
  };
  return { manifest, files };
}

/** The page changes only if all of the project can be opened. */
export async function rebuild({ manifest, files }: Project) {
  const pick = (places: number[]) => places.map((place) => files[place]);
  const open = (given: File[], layer: string | null = null) =>
    task("Open", { add: false, adjustments: { layer } }, given);
  const load = async (places: number[], recipe: Recipe) => {
    const saved = new File([JSON.stringify({ lowland_recipe: 1, ...recipe })], "recipe.json");
    await open([...pick(places), saved]);
    // A spillover table among the files would outrank the recipe.
    return (await task("SetRecipe", { recipe })).data;
  };
  await task("Reset", null);
  const maps = new Map<number, MapReply>();
  for (const run of manifest.runs) {
    if (!run.recipe) continue;
    await load(run.files, run.recipe);
    maps.set(run.key, await task("Import", { layer: null }, pick([run.source])));
  }
  const summary = manifest.data && (await load(manifest.data.files, manifest.data.recipe));
  const [models, rebuilt] = [new Map<number, MapReply>(), [] as Run[]];
  for (const { recipe, populations, scored, ...saved } of manifest.runs) {
    let map = maps.get(saved.key);
    if (!map) {
      const model = models.get(saved.map) ?? ((await open(pick([saved.source]))).map as MapReply);
      const isLoaded = String(saved.files) === String(manifest.data?.files);
      models.set(saved.map, model);
      map = saved.files.length
        ? await task("Project", { run: model.run.id }, isLoaded ? [] : pick(saved.files))
        : model;
    }
    const run = map.run.id;
    let info = await task("SetPopulations", { run, populations });
    for (const [by, detail] of Object.entries(saved.found))
      info = await task("Cluster", { run, by: by as Clustering, detail });
    const scene = map.positions.length ? await keepScene(map.positions) : null;
    rebuilt.push({ ...saved, files: pick(saved.files), source: files[saved.source], info, scene });
  }
  for (const scene of [...runs.value.map((run) => run.scene), ...(training.value?.frames ?? [])])
    if (scene) free(scene);
  scoredBefore.clear();
  for (const { key, scored } of manifest.runs) if (scored) scoredBefore.set(key, scored);
  batch(() => {
    data.value = summary && manifest.data && { files: pick(manifest.data.files), summary };
    [runs.value, shownKey.value, training.value] = [rebuilt, manifest.shown, null];
    [settings.value, colouring.value, only.value] = [manifest.settings, manifest.colouring, []];
    generation.value++;
  });
}
