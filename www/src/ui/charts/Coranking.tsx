// The co-ranking matrix and the R_NX curve. Both have ranks on a logarithmic axis.

import type { Scores } from "../../engine/protocol";
import { along, css, whole } from "../../format";
import { palette } from "../../state/store";

const [LEFT, SIDE] = [44, 232];

const placeOf = (n: number) => (rank: number) => (SIDE * Math.log(rank)) / Math.log(n);
const decades = (n: number) => Array.from({ length: Math.ceil(Math.log10(n * 0.8)) }, (_, power) => 10 ** power);

function RankAxis({ n, y, title }: { n: number; y: number; title: string }) {
  return (
    <g text-anchor="middle">
      {decades(n).map((rank) => (
        <text key={rank} x={placeOf(n)(rank)} y={y + 13}>
          {whole(rank)}
        </text>
      ))}
      <text x={SIDE / 2} y={y + 27}>
        {title}
      </text>
    </g>
  );
}

export function Coranking({ scores: { n, k, edges, coranking } }: { scores: Scores }) {
  const [bins, place, top] = [edges.length - 1, placeOf(n), Math.log1p(Math.max(...coranking))];
  // One path for each colour keeps thousands of cells cheap.
  const paths = new Map<string, string>();
  coranking.forEach((count, at) => {
    const [[y, below], [x, right]] = [Math.floor(at / bins), at % bins].map((bin) => [
      place(edges[bin]),
      place(edges[bin + 1]),
    ]);
    const colour = css(along(palette.value.ramp, Math.log1p(count) / top));
    paths.set(colour, `${paths.get(colour) ?? ""}M${x} ${y}H${right}V${below}H${x}z`);
  });
  const split = place(k + 1);
  return (
    <svg
      class="chart"
      viewBox={`${-LEFT} -6 ${LEFT + SIDE + 12} ${SIDE + 38}`}
      role="img"
      aria-label="Co-ranking matrix"
    >
      {[...paths].map(([fill, d]) => (
        <path key={fill} {...{ fill, d }} shape-rendering="crispEdges" />
      ))}
      <g class="regions">
        <path d={`M${split} 0V${SIDE}M0 ${split}H${SIDE}`} />
        <text x={4} y={split - 5}>
          kept near
        </text>
        <text x={SIDE - 4} y={12} text-anchor="end">
          torn apart
        </text>
        <text x={4} y={SIDE - 6}>
          false neighbours
        </text>
        <text x={split + 4} y={SIDE - 6}>
          kept far
        </text>
      </g>
      {decades(n).map((rank) => (
        <text key={rank} x={-4} y={place(rank) + 4} text-anchor="end">
          {whole(rank)}
        </text>
      ))}
      <text transform={`translate(${10 - LEFT} ${SIDE / 2}) rotate(-90)`} text-anchor="middle">
        Rank in the data
      </text>
      <RankAxis n={n} y={SIDE} title="Rank on the map" />
    </svg>
  );
}

export function RnxCurve({ scores: { n, rnx } }: { scores: Scores }) {
  const height = 90;
  return (
    <svg class="chart" viewBox={`${-LEFT} -6 ${LEFT + SIDE + 12} ${height + 38}`} role="img" aria-label="R NX curve">
      {[0, 0.5, 1].map((share) => (
        <g key={share}>
          <path class="rule" d={`M0 ${height * (1 - share)}H${SIDE}`} />
          <text x={-4} y={height * (1 - share) + 4} text-anchor="end">
            {share}
          </text>
        </g>
      ))}
      <text transform={`translate(${10 - LEFT} ${height / 2}) rotate(-90)`} text-anchor="middle">
        R_NX
      </text>
      <polyline
        class="training"
        points={rnx.map(([k, share]) => [placeOf(n)(k), height * (1 - Math.max(0, share))]).join(" ")}
      />
      <RankAxis n={n} y={height} title="Size of the neighbourhood, K" />
    </svg>
  );
}
