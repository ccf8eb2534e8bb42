// Keeps the project in the browser, so that it survives a reload.

import { effect, signal } from "@preact/signals";
import { clear, createStore, delMany, get, getMany, keys, set } from "idb-keyval";
import { checkVersion } from "./project-file";
import { type Manifest, type Project, snapshot } from "./session";
import { notify } from "./store";

const MOST_BYTES = 1e9;
const SAVE_DELAY_MS = 300;

/** Sites under one host share their storage, so each takes a name of its own. */
const NAME = `lowland ${location.pathname.replace(/index\.html$/, "")}`;
const store = createStore(NAME, "project");
const storedIds = new WeakMap<File, string>();

/** The names and sizes of the files that are stored. */
export const stored = signal<{ name: string; size: number }[]>([]);
export const keeping = signal(false);

let claimed = false;
let writing: Promise<unknown> = Promise.resolve();

/** Only the first tab keeps its project, or two would overwrite each other's. */
export async function claim() {
  claimed ||= await new Promise<boolean>((resolve) => {
    if (!navigator.locks) return resolve(true);
    // After a reload, the last page may take a moment to let go.
    const wait = { signal: AbortSignal.timeout(700) };
    navigator.locks.request(NAME, wait, () => new Promise(() => resolve(true))).catch(() => resolve(false));
  });
  return claimed;
}

export async function recall(): Promise<Project | undefined> {
  const saved = await get<{ manifest: Manifest; ids: string[] }>("project", store);
  if (!saved) return;
  const files = (await getMany(saved.ids, store)) as File[];
  for (const [at, file] of files.entries()) storedIds.set(file, saved.ids[at]);
  stored.value = files;
  checkVersion(saved.manifest);
  return { manifest: saved.manifest, files };
}

async function write({ manifest, files }: Project) {
  if (files.reduce((bytes, file) => bytes + file.size, 0) > MOST_BYTES) {
    return notify(
      "These files are too large to keep in the browser, so a reload would lose this work. Save the project.",
    );
  }
  const [present, ids] = [await keys(store), [] as string[]];
  for (const file of files) {
    const id = storedIds.get(file) ?? `${Date.now()} ${Math.random()}`;
    // A copy, since a browser may store only a reference to a file on disk.
    if (!present.includes(id)) await set(id, new File([await new Response(file).blob()], file.name), store);
    storedIds.set(file, id);
    ids.push(id);
  }
  await set("project", { manifest, ids }, store);
  await delMany(
    present.filter((id) => id !== "project" && !ids.includes(id as string)),
    store,
  );
  stored.value = files;
}

export const refused = () =>
  notify("This browser's storage is full or refused, so a reload would lose this work. Save the project to keep it.");

effect(() => {
  const project = snapshot();
  if (!keeping.value) return;
  const timer = setTimeout(() => {
    writing = writing
      .then(() => (keeping.value && (project.files.length || stored.value.length) ? write(project) : null))
      .catch(refused);
  }, SAVE_DELAY_MS);
  return () => clearTimeout(timer);
});

export async function erase() {
  keeping.value = false;
  await writing;
  await clear(store);
  stored.value = [];
}
