// The engine's messages. They mirror src/engine/command.rs and event.rs, which explain each field.

export type Point = [number, number];
export type Method = "neural-sne" | "autoencoder" | "dc-kmeans" | "salient-sne" | "umap" | "tsne" | "pca";
export type Clustering = "Dbscan" | "Leiden";
export type Theme = "Light" | "Dark";

export interface Settings {
  method: Method;
  preset: "quick" | "standard" | "best" | "paper";
  seed: number;
  metric: "euclidean" | "cosine";
  epochs?: number | null;
  clusters?: number | null;
  layers?: number[] | null;
  batch?: number | null;
  learning_rate?: number | null;
  balance?: number | null;
  neighbours?: number | null;
  min_dist?: number | null;
  spread?: number | null;
  perplexity?: number | null;
}

export type Transform =
  | { kind: "linear" }
  | { kind: "arcsinh"; cofactor: number }
  | { kind: "logicle"; t: number; w: number; m: number; a: number }
  | { kind: "log"; floor: number };

export interface Channel {
  name: string;
  marker: string | null;
  embed: boolean;
  transform: Transform;
  mean: number;
  deviation: number;
  origin: number;
}

export type Limits = [number | null, number | null];

export interface Gate {
  name: string;
  parent: string | null;
  x: { channel: string; transform: Transform };
  y: { channel: string; transform: Transform };
  shape: { polygon: Point[] } | { rectangle: { x: Limits; y: Limits } };
}

export interface ImageShape {
  width: number;
  height: number;
}

export interface Recipe {
  channels: Channel[];
  compensation: "none" | "file" | { matrix: unknown };
  gates: Gate[];
  filter: string | null;
  counts: unknown;
  standardise: boolean;
  sampling: { rows: number; equally: boolean; seed: number };
  layer: string | null;
  image: ImageShape | null;
}

export interface DataSummary {
  id: number;
  files: { name: string; rows: number; kept: number }[];
  rows: number;
  recipe: Recipe;
  columns: string[];
  labels: string[];
  layers: string[];
  cytometry: boolean;
  gate_counts: number[];
  steps: string[];
  warnings: string[];
}

export interface Population {
  name: string;
  outline: Point[];
}

export interface RunInfo {
  id: number;
  title: string;
  settings: Settings | null;
  data: DataSummary | null;
  methods: string;
  seconds: number;
  stopped: boolean;
  used_labels: boolean;
  is_network: boolean;
  decodes: boolean;
  unfamiliar: number;
  groupings: string[];
  populations: Population[];
}

export interface MapReply {
  run: RunInfo;
  positions: Float32Array;
}

export type Field = { Column: string } | { Label: string } | { Found: string } | "File" | "Population" | "Unfamiliar";
export type Selection = { Row: number } | { Category: { field: Field; name: string } };

export type Values =
  | { Numbers: { values: Float32Array; low: number; high: number } }
  | { Categories: { names: string[]; sizes: number[]; codes: Uint32Array } };

export interface RowDetail {
  file: string;
  number: number;
  id: string | null;
  labels: [string, string][];
  values: Float32Array;
}

export interface Scores {
  n: number;
  k: number;
  measures: number[];
  rows: Uint32Array;
  trustworthiness: Float32Array;
  continuity: Float32Array;
  edges: number[];
  coranking: Float32Array;
  rnx: Point[];
}

export interface Saliency {
  features: string[];
  image: ImageShape | null;
  saliency: Float32Array;
  integrated_gradients: Float32Array;
  changes: Float32Array;
}

export interface Profile {
  features: string[];
  groups: { name: string; counts: number[]; medians: number[]; contrasts: number[]; markers: string[] }[];
  files: [string, number][];
}

export type Export =
  | { Map: "Csv" | "Npy" | "Fcs" }
  | { Counts: Field }
  | { Figure: { colour: Field | null; figure: { pixels: number; theme: Theme; density: boolean; only: number[] } } }
  | "Model"
  | "Onnx";

type Opened = { data: DataSummary | null; map: MapReply | null };
type Run = { run: number };

/** Each task's arguments and reply. */
export interface Tasks {
  Open: [{ add: boolean; adjustments: { layer?: string | null } }, Opened];
  SetRecipe: [{ recipe: Recipe }, Opened];
  Fit: [{ settings: Settings; labels: string | null }, MapReply];
  Project: [Run, MapReply];
  Import: [{ layer: string | null }, MapReply];
  Score: [Run & { k: number; sample: number | null }, Scores];
  Explain: [Run & { from: Selection; to: Selection; models: number }, Saliency];
  ExplainPairs: [Run & { field: Field; models: number }, { classes: string[]; pairs: Saliency }];
  Cluster: [Run & { by: Clustering; detail: number }, RunInfo];
  SetPopulations: [Run & { populations: Population[] }, RunInfo];
  Outline: [Run & { field: Field }, RunInfo];
  Profile: [Run & { field: Field }, Profile];
  Export: [Run & { what: Export }, null];
  Convert: [{ npy: boolean }, null];
  SaveRecipe: [null, null];
  Forget: [Run, null];
  Reset: [null, null];
}

export interface Questions {
  Device: [null, { gpu: boolean; description: string }];
  Values: [{ run: number | null; field: Field }, Values];
  Row: [{ run: number | null; row: number }, RowDetail];
  Decode: [Run & { position: Point }, Float32Array];
  Place: [Run & { values: number[] }, { position: Point; unfamiliar: boolean }];
}

export type Control = "Stop" | "Pause" | "Step" | "Resume";

export interface Loss {
  phase: string;
  step: number;
  training: number | null;
  validation: number | null;
}

export interface Progress {
  phase: string;
  fraction: number;
  seconds_left: number | null;
}

export type EngineEvent =
  | { Progress: Progress }
  | { Loss: Loss }
  | { Snapshot: { rows: Uint32Array; positions: Float32Array } }
  | { Notice: string }
  | { File: { name: string; bytes: Uint8Array<ArrayBuffer>; last: boolean } };

/** figure::View */
export interface View {
  width: number;
  height: number;
  centre: Point;
  scale: Point;
  radius: number;
  density: boolean;
  theme: Theme;
}
