import { useState } from "preact/hooks";
import type { DataSummary } from "../../engine/protocol";
import { currentGrouping, embeddedOf, titleOf } from "../../state/fields";
import { only, type Run } from "../../state/store";
import { asOptions, Select } from "../controls";
import { useColours } from "../hooks";
import { Legend } from "../map/Legend";
import { Plot } from "../map/Plot";

/** A check on the groups that does not depend on the map. */
export function TwoMarkers({ run, summary }: { run: Run; summary: DataSummary }) {
  const [field, embedded] = [currentGrouping(run) ?? null, embeddedOf(summary)];
  const [[x, y], setAxes] = useState([embedded[0].title, (embedded[1] ?? embedded[0]).title]);
  const colours = useColours(run, field);
  return (
    <div class="columns">
      <Plot {...{ run, x, y }} values={colours?.key} only={only.value} />
      <div class="stack">
        <Select label="Across" value={x} options={asOptions(summary.columns)} onChange={(to) => setAxes([to, y])} />
        <Select label="Up" value={y} options={asOptions(summary.columns)} onChange={(to) => setAxes([x, to])} />
        <Legend title={titleOf(field)} colours={colours} density={false} />
      </div>
    </div>
  );
}
