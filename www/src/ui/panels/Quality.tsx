import { useState } from "preact/hooks";
import type { DataSummary } from "../../engine/protocol";
import { whole } from "../../format";
import { colourBy } from "../../state/fields";
import { score } from "../../state/running";
import type { Run } from "../../state/store";
import { work } from "../../state/work";
import { Coranking, RnxCurve } from "../charts/Coranking";
import { Button, Folded, NumberField, Select } from "../controls";

/** Each measure's symbol, name and meaning, in the engine's order. */
export const MEASURES = [
  ["T", "Trustworthiness", "Points that are neighbours on the map are also near in the data."],
  ["C", "Continuity", "Points that are neighbours in the data are also near on the map."],
  ["En", "Order on the map", "A point's neighbours on the map come in the order that the data gives them."],
  ["Ev", "Order in the data", "A point's neighbours in the data keep their order on the map."],
  ["iT", "Far continuity", "The points furthest away in the data are also far away on the map."],
  ["iC", "Far trustworthiness", "The points furthest away on the map are also far away in the data."],
  ["iEn", "Far order in the data", "The points furthest away in the data keep their order on the map."],
  ["iEv", "Far order on the map", "The points furthest away on the map come in the order that the data gives them."],
];

export function Quality({ run, summary }: { run: Run; summary: DataSummary }) {
  const { scores } = run;
  const [k, setK] = useState(scores?.k ?? 30);
  const [n, setN] = useState(Math.min(5000, summary.rows));
  const sizes = [...[1000, 2000, 5000, 10_000, 20_000].filter((size) => size < summary.rows), summary.rows];
  const mean = (from: number) =>
    (scores?.measures.slice(from, from + 4).reduce((sum, value) => sum + value / 4, 0) ?? 0).toFixed(3);
  return (
    <>
      <div class="scores">
        <p>
          <strong>{scores ? mean(0) : "…"}</strong> Local: near stays near
        </p>
        <p>
          <strong>{scores ? mean(4) : "…"}</strong> Global: far stays far
        </p>
      </div>
      {scores && (
        <p class="muted">
          N = {whole(scores.n)}, K = {scores.k}. 1 is perfect, and a random map scores about 0.5.
          {run.info.used_labels && " This map learnt from labels."}
        </p>
      )}
      {scores && (
        <Folded title="The eight measures">
          <dl class="measures">
            {MEASURES.map(([symbol, name, meaning], at) => (
              <div key={symbol}>
                <dt>
                  {name} ({symbol})
                </dt>
                <dd>{scores.measures[at].toFixed(3)}</dd>
                <dd class="muted">{meaning}</dd>
              </div>
            ))}
          </dl>
        </Folded>
      )}
      {scores && (
        <Folded title="Co-ranking">
          <Coranking scores={scores} />
          <p class="muted">
            Each pair of rows by its two ranks, split at K. A faithful map keeps them on the diagonal.
          </p>
          <RnxCurve scores={scores} />
          <p class="muted">The share of each neighbourhood that the map keeps, where 0 is chance.</p>
          <Button onClick={() => colourBy("trustworthiness")}>Show where the map is unfaithful</Button>
        </Folded>
      )}
      <Folded title="Score again">
        <Select
          label="Rows, N"
          value={n}
          options={sizes.map((size) => [size, size === summary.rows ? `All ${whole(size)}` : whole(size)])}
          onChange={setN}
        />
        <NumberField label="Neighbours, K" whole value={k} onChange={(value) => setK(value ?? 30)} />
        <Button onClick={() => work("Scoring", () => score(run.key, k, n))}>Score</Button>
      </Folded>
    </>
  );
}
