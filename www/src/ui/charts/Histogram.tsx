import { short, ticks } from "../../format";
import { data } from "../../state/store";
import { columnOf, useLoaded } from "../hooks";

const [BINS, WIDTH, HEIGHT, MOST_ROWS] = [90, 360, 170, 100_000];

/** Of a column of the loaded data, after its transform. */
export function Histogram({ column }: { column: string }) {
  const load = async () => {
    const { values, ...ends } = await columnOf(null, column);
    const margin = 0.15 * (ends.high - ends.low) || 1;
    const [low, high, counts] = [ends.low - margin, ends.high + margin, new Uint32Array(BINS)];
    for (let row = 0; row < values.length; row += Math.ceil(values.length / MOST_ROWS)) {
      counts[Math.floor((BINS * (values[row] - low)) / (high - low))]++;
    }
    return { low, high, counts };
  };
  const { low = 0, high = 1, counts = [] } = useLoaded(load, [column, data.value?.summary]) ?? {};
  const top = Math.max(1, ...counts);
  const bars = [...counts].map(
    (count, bin) => `V${HEIGHT * (1 - Math.sqrt(count / top))}H${((bin + 1) * WIDTH) / BINS}`,
  );
  return (
    <svg class="chart" viewBox={`-12 0 ${WIDTH + 24} ${HEIGHT + 20}`} role="img" aria-label={`Histogram of ${column}`}>
      <path class="area" d={`M0 ${HEIGHT}${bars.join("")}V${HEIGHT}z`} />
      <path class="rule" d={`M0 ${HEIGHT}H${WIDTH}`} />
      {ticks(low, high).map((tick) => (
        <text key={tick} x={(WIDTH * (tick - low)) / (high - low)} y={HEIGHT + 14} text-anchor="middle">
          {short(tick)}
        </text>
      ))}
    </svg>
  );
}
