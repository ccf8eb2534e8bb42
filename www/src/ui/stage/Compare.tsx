// Maps of the same rows side by side. They share their colours, so a selection on one shows on all.

import type { Point } from "../../engine/protocol";
import { duration, whole } from "../../format";
import { titleOf } from "../../state/fields";
import { addPopulation } from "../../state/grouping";
import { compareAsInThePaper, importMap, show } from "../../state/running";
import { busy, colouring, data, density, lasso, only, type Run, runs } from "../../state/store";
import { Button, FileButton, Table } from "../controls";
import { useColours } from "../hooks";
import { Legend } from "../map/Legend";
import { MapView } from "../map/MapView";
import { MEASURES } from "../panels/Quality";

const MOST_MAPS = 6;

function ScoreTable({ all }: { all: Run[] }) {
  const isBest = ({ scores }: Run, at: number) =>
    all.length > 1 &&
    all.every(
      (other) =>
        other.scores &&
        other.scores.n === scores?.n &&
        other.scores.k === scores.k &&
        other.scores.measures[at] <= scores.measures[at],
    );
  return (
    <Table title="Quality and time">
      <tr>
        <td />
        {[...MEASURES, ["N"], ["K"], ["Time"]].map(([symbol, name]) => (
          <th key={symbol} scope="col" title={name}>
            {symbol}
          </th>
        ))}
      </tr>
      {all.map((run) => (
        <tr key={run.key} class="ruled">
          <th scope="row">
            {run.key}. {run.name}
            {run.info.used_labels && " (learnt from labels)"}
          </th>
          {MEASURES.map(([symbol], at) => (
            <td key={symbol} class={isBest(run, at) ? "strong" : ""}>
              {run.scores?.measures[at].toFixed(3) ?? "…"}
            </td>
          ))}
          <td>{run.scores && whole(run.scores.n)}</td>
          <td>{run.scores?.k}</td>
          <td>{run.info.settings ? duration(run.seconds) : "–"}</td>
        </tr>
      ))}
    </Table>
  );
}

export function Compare({ run }: { run: Run }) {
  const all = runs.value.filter((other) => other.info.data?.id === run.info.data?.id);
  const colours = useColours(run, colouring.value);
  const canAdd = data.value?.summary.id === run.info.data?.id;
  const select = (own: Run) => (outline: Point[]) => {
    lasso.value = false;
    show(own.key);
    addPopulation(own, outline);
  };
  return (
    <div class="with-legend">
      <div class="page wide">
        <div class="tiles large">
          {all.slice(-MOST_MAPS).map((own) => (
            <figure key={own.key}>
              <figcaption>
                {own.key}. {own.name}
              </figcaption>
              {own.scene && (
                <MapView
                  label={own.name}
                  scene={own.scene}
                  values={colours?.key}
                  only={only.value}
                  density={density.value}
                  tool={lasso.value ? "lasso" : null}
                  onShape={select(own)}
                />
              )}
            </figure>
          ))}
        </div>
        <ScoreTable all={all} />
        <p class="muted">
          T, C, En and Ev judge near pairs, and the mirrored four judge far ones. Later maps reuse the neighbours that
          earlier ones found, which shortens their time.
        </p>
        {canAdd && (
          <div class="row">
            <Button disabled={busy.value} onClick={compareAsInThePaper}>
              Add UMAP, autoencoder and DC-KMeans
            </Button>
            <FileButton label="Import a map" onFiles={([file]) => importMap(file)} />
          </div>
        )}
      </div>
      <Legend title={titleOf(colouring.value)} colours={colours} density={density.value} />
    </div>
  );
}
