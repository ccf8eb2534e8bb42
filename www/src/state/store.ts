// What the page knows.

import { computed, signal } from "@preact/signals";
import type { Rgb, Scene } from "../engine/calls";
import type {
  Clustering,
  DataSummary,
  Field,
  Loss,
  Point,
  Progress,
  RunInfo,
  Scores,
  Settings,
  Theme,
} from "../engine/protocol";

export interface Run {
  /** Unlike the engine's number, this lasts as long as the project. */
  key: number;
  /** The key of the run whose model made the map. */
  map: number;
  name: string;
  info: RunInfo;
  seconds: number;
  /** The data and the tables that annotate it. */
  files: File[];
  /** The model, or the file of an imported map. */
  source: File;
  scene: Scene | null;
  scores?: Scores;
  found: Partial<Record<Clustering, number>>;
  losses: Loss[];
}

/** Colouring by a row's own quality needs no engine. */
export type Colouring = Field | "trustworthiness" | "continuity" | null;

export const data = signal<{ files: File[]; summary: DataSummary } | null>(null);
export const runs = signal<Run[]>([]);
export const shownKey = signal<number | null>(null);
export const shown = computed(() => runs.value.find((run) => run.key === shownKey.value) ?? null);

export const settings = signal<Settings>({ method: "neural-sne", preset: "standard", seed: 0, metric: "euclidean" });
/** The labels for salient-SNE: `null` for the likeliest, and empty for none. */
export const trainingLabels = signal<string | null>(null);

export const busy = signal(false);
export const progress = signal<Progress | null>(null);
export const status = signal("");
export const problem = signal("");
export const notices = signal<string[]>([]);

/** The latest training. Until it ends, `run` is null. */
export const training = signal<{ run: number | null; frames: Scene[]; losses: Loss[]; paused: boolean } | null>(null);
export const forming = computed(() => training.value?.run === null);
/** The frame of the training that is shown instead of the latest. */
export const scrubbed = signal<number | null>(null);

export const colouring = signal<Colouring>(null);
/** The categories that the legend has picked out. */
export const only = signal<number[]>([]);
export const density = signal(false);
export const lasso = signal(false);
export const decoding = signal(false);
export const picked = signal<{ row: number; position: Point } | null>(null);
export const landing = signal<{ position: Point; unfamiliar: boolean } | null>(null);

export type Stage = "map" | "groups" | "multiples" | "compare";
export const stage = signal<Stage>("map");
export const dialog = signal<"channels" | "gates" | "plot" | "project" | "examples" | null>(null);
export const tourStep = signal<number | null>(null);
/** The built-in example that is loaded. */
export const example = signal<string | null>(null);

export const theme = signal<Theme>("Light");
export const palette = signal<{ categories: Rgb[]; ramp: Rgb[]; signed: Rgb[] }>({
  categories: [],
  ramp: [],
  signed: [],
});

export function updateRun(key: number, change: Partial<Run>) {
  runs.value = runs.value.map((run) => (run.key === key ? { ...run, ...change } : run));
}

export function notify(sentence: string) {
  if (!notices.value.includes(sentence)) notices.value = [...notices.value.slice(-2), sentence];
}
