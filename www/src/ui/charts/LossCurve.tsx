import type { Loss } from "../../engine/protocol";
import { short } from "../../format";

const [WIDTH, HEIGHT] = [200, 44];

/** Losses of different phases are not comparable, so each phase has its own scale. */
export function LossCurve({ losses }: { losses: Loss[] }) {
  const last = losses.findLast((loss) => loss.training !== null);
  if (!last) return null;
  const steps = losses[losses.length - 1].step;
  const lines = [...new Set(losses.map((loss) => loss.phase))].flatMap((phase) => {
    const own = losses.filter((loss) => loss.phase === phase);
    const values = own.slice(own.length > 8 ? 1 : 0).flatMap((loss) => loss.training ?? loss.validation ?? []);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const height = (value: number) => Math.max(1, 2 + ((HEIGHT - 4) * (high - value)) / (high - low || 1));
    return (["training", "validation"] as const).map((kind) => {
      const points = own.flatMap((loss) =>
        loss[kind] === null ? [] : [[(WIDTH * loss.step) / steps, height(loss[kind])]],
      );
      return <polyline key={phase + kind} class={kind} points={points.join(" ")} />;
    });
  });
  return (
    <figure class="loss">
      <svg viewBox={`0 0 ${WIDTH} ${HEIGHT}`} preserveAspectRatio="none" role="img" aria-label="Loss curve">
        {lines}
      </svg>
      <figcaption>
        Loss
        <br />
        {short(last.training ?? 0)}
      </figcaption>
    </figure>
  );
}
