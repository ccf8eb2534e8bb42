// Things that components load from the workers.

import { useEffect, useRef, useState } from "preact/hooks";
import { Crash } from "../engine/connection";
import { ask, generation, task } from "../engine/engine";
import { free, keepValues } from "../engine/painter";
import type { Field, Values } from "../engine/protocol";
import { type Colouring, data, problem, type Run } from "../state/store";
import { inBackground } from "../state/work";

/** The latest result of `load`, which stays while the next is on its way. */
export function useLoaded<T>(load: () => Promise<T> | null, inputs: unknown[], release?: (value: T) => void) {
  const [value, setValue] = useState<T>();
  useEffect(() => {
    let wanted = true;
    (load() ?? Promise.resolve(undefined)).then(
      (loaded) => (wanted ? setValue(() => loaded) : loaded !== undefined && release?.(loaded)),
      (error) => {
        if (!wanted) return;
        setValue(undefined);
        if (!(error instanceof Crash) && !/no longer kept|Stopped\./.test(error.message)) problem.value = error.message;
      },
    );
    return () => {
      wanted = false;
    };
  }, [generation.value, ...inputs]);
  useEffect(() => () => value !== undefined && release?.(value), [value]);
  return value;
}

/** Runs one request at a time, and of those that come meanwhile only the last. */
export function useLatest() {
  const state = useRef<{ running?: boolean; next?: () => Promise<unknown> }>({}).current;
  return async (request: () => Promise<unknown>) => {
    state.next = request;
    if (state.running) return;
    state.running = true;
    while (state.next) {
      const { next } = state;
      state.next = undefined;
      await next().catch(() => {});
    }
    state.running = false;
  };
}

function ownQuality({ scores, info }: Run, measure: "trustworthiness" | "continuity"): Values {
  const values = new Float32Array(info.data?.rows ?? 0).fill(Number.NaN);
  for (const [at, row] of scores?.rows.entries() ?? []) values[row] = scores?.[measure][at] ?? 0;
  return { Numbers: { values, low: scores?.[measure].toSorted()[Math.floor(scores.n / 100)] ?? 0, high: 1 } };
}

/** What a field's values depend on, besides the field. */
const sources = (run: Run | null, field: Colouring | undefined) => [
  run?.info.id ?? data.value?.summary,
  JSON.stringify(field),
  field === "Population" ? run?.info.populations : run?.found,
];

/** Without a run, they are of the loaded data. */
export function useColours(run: Run | null, field: Colouring) {
  const isQuality = field === "trustworthiness" || field === "continuity";
  const load = () => {
    if (field === null) return null;
    if (isQuality) return run && keepValues(ownQuality(run, field));
    return ask("Values", { run: run?.info.id ?? null, field }).then(keepValues);
  };
  return useLoaded(load, [...sources(run, field), isQuality && run?.scores], free);
}

export async function columnOf(run: Run | null, Column: string) {
  const values = await ask("Values", { run: run?.info.id ?? null, field: { Column } });
  return (values as Extract<Values, { Numbers: unknown }>).Numbers;
}

export function useProfile(run: Run, field: Field | undefined) {
  const load = () => (field ? inBackground(() => task("Profile", { run: run.info.id, field })) : null);
  return useLoaded(load, sources(run, field));
}
