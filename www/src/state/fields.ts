// What a map can be coloured and grouped by.

import { batch } from "@preact/signals";
import type { DataSummary, Field } from "../engine/protocol";
import { type Colouring, colouring, only, type Run } from "./store";

export const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

export function titleOf(field: Colouring): string {
  if (field === null) return "Nothing";
  if (typeof field === "object") return Object.values(field)[0];
  const titles = {
    Unfamiliar: "Likeness to the training data",
    trustworthiness: "Trustworthiness",
    continuity: "Continuity",
  };
  return field === "File" || field === "Population" ? field : titles[field];
}

/** The fields with categories, the most telling first. */
export function groupings(summary: DataSummary, run: Run | null): Field[] {
  return [
    ...(run?.info.populations.length ? (["Population"] as const) : []),
    ...summary.labels.map((Label) => ({ Label })),
    ...(run?.info.groupings ?? []).map((Found) => ({ Found })),
    ...(summary.files.length > 1 ? (["File"] as const) : []),
  ];
}

/** The choices of colouring, under their headings. */
export function colourings(summary: DataSummary, run: Run | null): [string, Colouring[]][] {
  const checks: Colouring[] = [
    ...(run?.scores ? (["trustworthiness", "continuity"] as const) : []),
    ...(run?.info.settings ? (["Unfamiliar"] as const) : []),
  ];
  return [
    ["Groups", groupings(summary, run)],
    ["Checks", checks],
    ["Columns", summary.recipe.image ? [] : summary.columns.map((Column) => ({ Column }))],
  ];
}

export const isAvailable = (field: Colouring, summary: DataSummary, run: Run | null) =>
  field === null || colourings(summary, run).some(([, fields]) => fields.some((own) => same(own, field)));

/** The groups that the map is coloured by, or else the most telling ones. */
export function currentGrouping(run: Run): Field | undefined {
  const all = run.info.data ? groupings(run.info.data, run) : [];
  return all.find((field) => same(field, colouring.value)) ?? all[0];
}

export function colourBy(field: Colouring, categories: number[] = []) {
  batch(() => {
    colouring.value = field;
    only.value = categories;
  });
}

export function suggestColouring(summary: DataSummary, run: Run | null) {
  const marker = summary.recipe.image ? -1 : summary.recipe.channels.findIndex((channel) => channel.embed);
  colourBy(
    groupings(summary, run)[0] ?? (marker >= 0 && summary.cytometry ? { Column: summary.columns[marker] } : null),
  );
}

/** The embedded channels with their titles, in the engine's order. */
export const embeddedOf = (summary: DataSummary) =>
  summary.recipe.channels.map((channel, at) => ({ ...channel, title: summary.columns[at] })).filter((own) => own.embed);
