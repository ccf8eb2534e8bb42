import type { Colours } from "../../engine/painter";
import { css, short, whole } from "../../format";
import { only, palette } from "../../state/store";

const MOST_NAMES = 200;

export function Ramp({ low, high }: { low: string; high: string }) {
  return (
    <div class="ramp">
      <div style={{ background: `linear-gradient(90deg, ${palette.value.ramp.map(css)})` }} />
      <span>{low}</span>
      <span>{high}</span>
    </div>
  );
}

export const Swatch = ({ code }: { code: number | null }) => (
  <span
    class="swatch"
    style={{ background: code === null ? "var(--missing)" : css(palette.value.categories[code % 60]) }}
  />
);

/** Pressing a category brings it out. */
export function Legend({ title, colours, density }: { title: string; colours?: Colours; density: boolean }) {
  const toggle = (code: number) => {
    only.value = only.value.includes(code) ? only.value.filter((own) => own !== code) : [...only.value, code];
  };
  if (!colours && !density) return null;
  return (
    <section class="legend" aria-label="Legend">
      {density && <h3>Density</h3>}
      {density && <Ramp low="sparse" high="dense" />}
      {colours && !(density && "low" in colours) && <h3>{title}</h3>}
      {colours && "low" in colours && !density && <Ramp low={short(colours.low)} high={short(colours.high)} />}
      {colours &&
        "names" in colours &&
        [...colours.names, "None"].slice(0, MOST_NAMES).map(
          (name, code) =>
            colours.sizes[code] > 0 && (
              <button
                key={name}
                type="button"
                title={name}
                aria-pressed={only.value.includes(code)}
                onClick={() => toggle(code)}
              >
                <Swatch code={code < colours.names.length && !density ? code : null} />
                <span class="name">{name}</span>
                <span class="muted">{whole(colours.sizes[code])}</span>
              </button>
            ),
        )}
    </section>
  );
}
