// Opening files, examples and projects, and changing how the data is prepared.

import { batch } from "@preact/signals";
import { restart, task } from "../engine/engine";
import type { DataSummary, Recipe } from "../engine/protocol";
import { count } from "../format";
import { isAvailable, suggestColouring } from "./fields";
import { isProject, unpack } from "./project-file";
import { addRun, placeOn, show } from "./running";
import { type Project, rebuild, snapshot } from "./session";
import { claim, keeping, recall, refused } from "./storage";
import { colouring, data, example, notify, runs, shown, trainingLabels } from "./store";
import { forgetChanges, record } from "./undo";
import { quietly, work } from "./work";

/** Recipes, workspaces and models leave their mark elsewhere, so they need not be kept with the data. */
async function kindOf(file: File) {
  const head = await file.slice(0, 64).text();
  if (head.includes('\0\0\0\0{"')) return "model";
  return /^\s*(\{|<\?xml|<Workspace)/.test(head) ? "settings" : "data";
}

const ready = (summary: DataSummary) => `Ready to map ${count(summary.rows, "row")}.`;

export async function openFiles(files: File[], options: { add?: boolean; layer?: string; example?: string } = {}) {
  if (!files.length) return;
  const project = files.find(isProject);
  if (project) return void (await openProject(() => unpack(project)));
  const job = async () => {
    const kinds = await Promise.all(files.map(kindOf));
    const [tables, model] = [files.filter((_, at) => kinds[at] === "data"), files[kinds.indexOf("model")]];
    const waitingModel = shown.value;
    if (waitingModel && !waitingModel.scene && !model && !options.example && tables.length)
      return placeOn(waitingModel, files);

    const before = data.value;
    const opened = await task("Open", { add: options.add ?? false, adjustments: { layer: options.layer } }, files);
    if (opened.map) {
      const run = await addRun(opened.map, { files: tables, source: model, name: model.name });
      return run.scene ? "Done. The rows are placed on the saved map." : "Drop a file to place it on this map.";
    }
    const summary = opened.data as DataSummary;
    const isNew = !options.add && summary.files.some(({ name }) => tables.some((file) => name.startsWith(file.name)));
    batch(() => {
      data.value = { files: isNew ? tables : [...(before?.files ?? []), ...tables], summary };
      if (isNew) [example.value, trainingLabels.value] = [options.example ?? null, null];
      show(null);
      suggestColouring(summary, null);
    });
    if (isNew || options.add) forgetChanges();
    else if (before) recordRecipe(before.summary.recipe, summary.recipe);
    // Labels that come after a map are meant for it too.
    if (!isNew && !options.add && before && tables.length) await relabel(before.files, tables);
    return ready(summary);
  };
  return work("Reading", job, (ending) => ending);
}

async function relabel(files: File[], tables: File[]) {
  const isOfData = (own: File[]) => own.length === files.length && own.every((file, at) => file === files[at]);
  const latest = runs.value.findLast((run) => isOfData(run.files));
  if (!latest || !data.value?.summary.labels.some((title) => !latest.info.data?.labels.includes(title))) return;
  runs.value = runs.value.map((run) => (isOfData(run.files) ? { ...run, files: [...files, ...tables] } : run));
  await rebuild(snapshot());
  show(latest.key);
}

function applyRecipe(recipe: Recipe) {
  const job = async () => {
    const summary = (await task("SetRecipe", { recipe })).data as DataSummary;
    data.value = { files: data.value?.files ?? [], summary };
    if (!shown.value && !isAvailable(colouring.value, summary, null)) suggestColouring(summary, null);
    return summary;
  };
  return work("Preparing", job, ready);
}

const recordRecipe = (before: Recipe, after: Recipe) =>
  record({ undo: () => applyRecipe(before), redo: () => applyRecipe(after) });

/** Each change waits for the last, so that it starts from that one's recipe. */
let changing: Promise<unknown> = Promise.resolve();

export function changeRecipe(change: (recipe: Recipe) => Partial<Recipe>) {
  const next = async () => {
    const before = data.value?.summary.recipe;
    const summary = before && (await applyRecipe({ ...before, ...change(before) }));
    if (before && summary) recordRecipe(before, summary.recipe);
    return summary;
  };
  const result = changing.then(next);
  changing = result;
  return result;
}

export function openProject(read: () => Promise<Project>) {
  const job = async () => {
    const [project, before] = [await read(), snapshot()];
    await rebuild(project).catch(async (error) => {
      await restart();
      await quietly(() => rebuild(before));
      throw error;
    });
    forgetChanges();
    example.value = null;
    return true;
  };
  return work("Opening the project", job, () => "The project is open.");
}

/** Opens what the browser has stored. If that fails it is left as it is, and this tab stores nothing. */
export async function resume() {
  if (!(await claim())) return notify("Lowland is open in another tab, so this one's work is not kept over a reload.");
  try {
    const project = await recall();
    keeping.value = !project?.files.length || (await openProject(async () => project)) === true;
    if (!keeping.value)
      notify("The stored project was not opened, and is left as it is. Under Project you can erase it.");
  } catch (error) {
    if (error instanceof DOMException) refused();
    else notify(error instanceof Error ? error.message : String(error));
  }
}
