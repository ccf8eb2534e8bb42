// The map that fills the screen.

import { effect, signal } from "@preact/signals";
import { useRef, useState } from "preact/hooks";
import { ask } from "../../engine/engine";
import { paint } from "../../engine/painter";
import type { DataSummary, Point, View } from "../../engine/protocol";
import { titleOf } from "../../state/fields";
import { addPopulation } from "../../state/grouping";
import * as store from "../../state/store";
import { colouring, density, landing, lasso, only, picked, type Run, runs, training } from "../../state/store";
import { useColours, useLatest, useLoaded } from "../hooks";
import { HOME, toMap, toPixel } from "./camera";
import { Legend } from "./Legend";
import { MapView, outlineOf, Ring } from "./MapView";
import { type Hover, Tooltip } from "./Tooltip";

const MOST_CAPTIONS = 30;
const PICK_PIXELS = 12;

export const camera = signal(HOME);
effect(() => {
  if (store.forming.value || store.shownKey.value !== null) camera.value = HOME;
});

/** The run whose rows made the map that `run` was placed on. */
export const originOf = (run: Run) =>
  run.map === run.key ? undefined : runs.value.find((other) => other.key === run.map);

/** Names at their places, the largest groups first, without those that would overlap. */
function Captions({
  view,
  places,
  names,
  sizes,
}: {
  view: View;
  places: ([Point, number] | null)[];
  names: string[];
  sizes: number[];
}) {
  const placed: { name: string; x: number; y: number; half: number }[] = [];
  for (const code of [...names.keys()].sort((a, b) => sizes[b] - sizes[a])) {
    const place = places[code];
    if (!place || placed.length === MOST_CAPTIONS || (only.value.length && !only.value.includes(code))) continue;
    const [[x, middle], spread, name] = [toPixel(view, place[0]), place[1] * view.scale[0], names[code].slice(0, 28)];
    // A name would hide a small group, so it goes above.
    const y = spread < 3.5 * name.length && spread < 22 ? middle - 1.8 * spread - 8 : middle + 4;
    const half = 3.6 * name.length + 3;
    if (placed.every((other) => Math.abs(other.y - y) > 15 || Math.abs(other.x - x) > half + other.half))
      placed.push({ name, x, y, half });
  }
  return (
    <g class="captions">
      {placed.map(({ name, x, y }) => (
        <text key={name} {...{ x, y }}>
          {name}
        </text>
      ))}
    </g>
  );
}

/** Without a run, the map is still forming. */
export function MainMap({ run, summary }: { run: Run | null; summary: DataSummary }) {
  const frames = training.value?.run === (run?.key ?? null) ? training.value.frames : [];
  const scene = frames[store.scrubbed.value ?? -1] ?? run?.scene ?? frames.at(-1);
  const isFinal = run !== null && scene === run.scene;
  const [colours, latest, pointer] = [useColours(run, colouring.value), useLatest(), useRef<Point | null>(null)];
  const groups = colours && "names" in colours && colours.names.length <= 200 ? colours : undefined;
  const places = useLoaded(
    () => (isFinal && scene && groups ? paint("captions", scene.key, groups.key) : null),
    [scene, groups],
  );
  const [hover, setHover] = useState<Hover | null>(null);
  if (!scene) return <p class="waiting">The map will form here in a moment.</p>;

  async function inspect(pixel: Point, view: View): Promise<Hover | null> {
    if (run?.info.decodes && store.decoding.value) {
      return { pixel, view, values: await ask("Decode", { run: run.info.id, position: toMap(view, pixel) }) };
    }
    const found = scene && (await paint("pick", scene.key, view, pixel, PICK_PIXELS));
    if (!found) return null;
    const row = await ask("Row", { run: run?.info.id ?? null, row: found[0] });
    return { pixel: toPixel(view, found[1]), view, values: row.values, row };
  }

  function onHover(pixel: Point | null, view: View) {
    pointer.current = pixel;
    if (!pixel) return setHover(null);
    latest(() => inspect(pixel, view).then((found) => setHover(pointer.current && found)));
  }

  async function onPick(pixel: Point, view: View, reach: number) {
    const found = isFinal && scene ? await paint("pick", scene.key, view, pixel, reach) : null;
    [picked.value, landing.value] = [found && { row: found[0], position: found[1] }, null];
    onHover(found && !store.decoding.value ? toPixel(view, found[1]) : pixel, view);
  }

  function onShape(outline: Point[]) {
    lasso.value = false;
    if (run) addPopulation(run, outline);
  }

  return (
    <div class="with-legend">
      <div class="holder">
        <MapView
          label="Map"
          {...{ scene, camera, onHover, onPick, onShape }}
          backdrop={run && originOf(run)?.scene}
          values={colours?.key}
          only={only.value}
          density={density.value}
          tool={isFinal && lasso.value ? "lasso" : null}
        >
          {(view) =>
            isFinal && (
              <>
                {colouring.value === "Population" &&
                  run.info.populations.map(({ name, outline }) => (
                    <polygon key={name} class="outline" points={outlineOf(view, outline)} />
                  ))}
                {places && groups && <Captions {...{ view, places }} names={groups.names} sizes={groups.sizes} />}
                {hover?.row && <Ring at={hover.pixel} size={5} />}
                {picked.value && <Ring at={toPixel(view, picked.value.position)} />}
                {picked.value && landing.value && (
                  <polyline class="outline" points={outlineOf(view, [picked.value.position, landing.value.position])} />
                )}
                {landing.value && <Ring at={toPixel(view, landing.value.position)} size={11} />}
              </>
            )
          }
        </MapView>
        {hover && <Tooltip {...{ hover, summary }} />}
        {run?.info.used_labels && <p class="badge">Learnt from labels</p>}
      </div>
      <Legend title={titleOf(colouring.value)} colours={colours} density={density.value} />
    </div>
  );
}
