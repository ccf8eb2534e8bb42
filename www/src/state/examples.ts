// The built-in examples, and links to them.

import { fetchBlob } from "../engine/modules";
import type { Settings } from "../engine/protocol";
import { openFiles } from "./opening";
import { run } from "./running";
import { dialog, example, settings } from "./store";
import { work } from "./work";

export interface Example {
  name: string;
  title: string;
  detail: string;
  credit?: string;
  /** Names in the site's examples folder, or the rows of a generated shape with their label last. */
  source: string[] | ((random: Random) => (number | string)[]);
}

interface Random {
  uniform(): number;
  normal(): number;
}

const GENERATED_ROWS = 2000;
const MNIST = "LeCun, Cortes and Burges; CC BY-SA 3.0";
const digits = (part: string) => [`${part}-images-idx3-ubyte.gz`, `${part}-labels-idx1-ubyte.gz`];

export const EXAMPLES: Example[] = [
  {
    name: "blood",
    title: "Blood cells",
    detail: "700 cells × 765 genes, labelled",
    credit: "10x Genomics, by way of scanpy; BSD-3-Clause",
    source: ["10x_pbmc68k_reduced.h5ad"],
  },
  {
    name: "flow",
    title: "Flow cytometry",
    detail: "83,411 events of a FACSDiva file",
    credit: "fcsparser; MIT",
    source: ["facs_diva_test.fcs"],
  },
  {
    name: "mnist",
    title: "MNIST digits",
    detail: "10,000 pictures × 784 pixels",
    credit: MNIST,
    source: digits("t10k"),
  },
  {
    name: "mnist-all",
    title: "All of MNIST",
    detail: "70,000 pictures, an 11 MB download",
    credit: MNIST,
    source: [...digits("train"), ...digits("t10k")],
  },
  {
    name: "blobs",
    title: "Unequal blobs",
    detail: "One is wide, two are tight",
    source({ uniform, normal }) {
      const [label, spread, place] = (
        [
          ["wide", 3, 0],
          ["tight, near", 0.5, 12],
          ["tight, far", 0.5, 30],
        ] as const
      )[Math.floor(3 * uniform())];
      return [...Array.from({ length: 10 }, () => place / 2 + spread * normal()), label];
    },
  },
  {
    name: "rings",
    title: "Linked rings",
    detail: "No flat map can keep both whole",
    source({ uniform, normal }) {
      const [angle, first] = [2 * Math.PI * uniform(), uniform() < 0.5];
      const point = first ? [Math.cos(angle), Math.sin(angle), 0] : [1 + Math.cos(angle), 0, Math.sin(angle)];
      return [...point.map((value) => value + 0.04 * normal()), first ? "first ring" : "second ring"];
    },
  },
  {
    name: "roll",
    title: "Swiss roll",
    detail: "A sheet rolled up in space",
    source({ uniform }) {
      const along = uniform();
      const angle = 1.5 * Math.PI * (1 + 2 * along);
      return [angle * Math.cos(angle), 20 * uniform(), angle * Math.sin(angle), `stretch ${1 + Math.floor(6 * along)}`];
    },
  },
  {
    name: "noise",
    title: "Pure noise",
    detail: "Any cluster is an illusion",
    source: ({ normal }) => [...Array.from({ length: 30 }, normal), "noise"],
  },
];

function generate(name: string, row: (random: Random) => (number | string)[]) {
  let state = 1;
  const uniform = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const rows = Array.from({ length: GENERATED_ROWS }, () => row({ uniform, normal }));
  const header = rows[0].map((cell, at) => (typeof cell === "string" ? "label" : `x${at + 1}`));
  return new File([[header, ...rows].map((cells) => cells.join("\t")).join("\n")], `generated ${name}.tsv`);
}

export async function openExample(name: string, change: Partial<Settings> = {}) {
  const source = EXAMPLES.find((own) => own.name === name)?.source;
  if (!source) return;
  dialog.value = null;
  const fetchAll = (names: string[]) =>
    Promise.all(names.map(async (own) => new File([await fetchBlob(`examples/${own}`)], own)));
  const files = Array.isArray(source)
    ? await work("Fetching the example", () => fetchAll(source))
    : [generate(name, source)];
  settings.value = { ...settings.value, ...change };
  if (files && (await openFiles(files, { example: name }))) await run();
}

/** It holds only the example's name and the settings. After the # they are not even sent to the host. */
export function link() {
  const given = Object.entries(settings.value).filter(([, value]) => value != null);
  const parameters = new URLSearchParams([
    ["example", example.value ?? ""],
    ...given.map(([name, value]) => [name, String(value)]),
  ]);
  return `${location.href.split(/[?#]/)[0]}#${parameters}`;
}

export async function followLink() {
  const { example, layers, ...rest } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (!example) return;
  // So that a reload resumes the work instead of starting again.
  history.replaceState(null, "", location.href.split("#")[0]);
  const given = Object.entries(rest).map(([name, text]) => [name, Number.isNaN(Number(text)) ? text : Number(text)]);
  settings.value = { method: "neural-sne", preset: "standard", seed: 0, metric: "euclidean" };
  await openExample(example, { ...Object.fromEntries(given), layers: layers?.split(",").map(Number) });
}
