// Two columns against each other, as on a cytometrist's dot plot.

import { free, keepScene } from "../../engine/painter";
import type { Point, View } from "../../engine/protocol";
import { short, ticks } from "../../format";
import { data, type Run } from "../../state/store";
import { columnOf, useLoaded } from "../hooks";
import { toMap, toPixel } from "./camera";
import { MapView, type Tool } from "./MapView";

interface Props {
  run: Run | null;
  x: string;
  y: string;
  values?: number;
  only?: number[];
  tool?: Tool;
  onShape?(outline: Point[]): void;
}

function Axes({ view, x, y }: { view: View; x: string; y: string }) {
  const [[left, top], [right, bottom]] = [toMap(view, [30, 24]), toMap(view, [view.width - 10, view.height - 24])];
  return (
    <g class="axes">
      {ticks(left, right).map((tick) => (
        <text key={tick} x={toPixel(view, [tick, 0])[0]} y={view.height - 6} text-anchor="middle">
          {short(tick)}
        </text>
      ))}
      {ticks(bottom, top).map((tick) => (
        <text key={tick} x={5} y={toPixel(view, [0, tick])[1] + 4}>
          {short(tick)}
        </text>
      ))}
      <text class="title" x={view.width - 8} y={view.height - 24} text-anchor="end">
        {x} →
      </text>
      <text class="title" x={6} y={16}>
        ↑ {y}
      </text>
    </g>
  );
}

export function Plot({ run, x, y, ...rest }: Props) {
  const load = async () => keepScene([(await columnOf(run, x)).values, (await columnOf(run, y)).values]);
  const scene = useLoaded(load, [run?.info.id ?? data.value?.summary, x, y], free);
  return (
    <div class="plot">
      {scene?.count === 0 && <p class="waiting">No rows pass this gate.</p>}
      {scene && scene.count > 0 && (
        <MapView
          key={scene.key}
          label={`${y} against ${x}`}
          scene={scene}
          stretched
          density={rest.values === undefined}
          {...rest}
        >
          {(view) => <Axes {...{ view, x, y }} />}
        </MapView>
      )}
    </div>
  );
}
