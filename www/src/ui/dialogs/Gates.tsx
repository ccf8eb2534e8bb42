// Each new gate is drawn on the rows that the last one kept.

import { X } from "lucide-preact";
import { useState } from "preact/hooks";
import type { DataSummary, Gate, Limits, Point, Recipe } from "../../engine/protocol";
import { whole } from "../../format";
import { changeRecipe } from "../../state/opening";
import { past, travel } from "../../state/undo";
import { asOptions, Button, Folded, IconButton, Labelled, NumberField, Select, Tabs } from "../controls";
import type { Tool } from "../map/MapView";
import { Plot } from "../map/Plot";

function ancestry(gates: Gate[], name: string | null): string[] {
  const gate = gates.find((own) => own.name === name);
  return gate ? [...ancestry(gates, gate.parent), gate.name] : [];
}

function without({ gates, filter }: Recipe, gate: Gate): Partial<Recipe> {
  const isBelow = (name: string | null) => ancestry(gates, name).includes(gate.name);
  return { gates: gates.filter((own) => !isBelow(own.name)), filter: isBelow(filter) ? gate.parent : filter };
}

function Tree({ summary: { recipe, gate_counts, files } }: { summary: DataSummary }) {
  const entry = (name: string | null, count: number) => (
    <button
      type="button"
      aria-pressed={recipe.filter === name}
      style={{ paddingLeft: `${8 + 10 * ancestry(recipe.gates, name).length}px` }}
      onClick={() => changeRecipe(() => ({ filter: name }))}
    >
      <span class="name">{name ?? "All rows"}</span>
      <span class="muted">{whole(count)}</span>
    </button>
  );
  return (
    <ul class="list">
      <li>
        {entry(
          null,
          files.reduce((sum, file) => sum + file.rows, 0),
        )}
      </li>
      {recipe.gates.map((gate, at) => (
        <li key={gate.name}>
          {entry(gate.name, gate_counts[at])}
          <IconButton
            icon={X}
            label={`Delete ${gate.name}`}
            onClick={() => changeRecipe((now) => without(now, gate))}
          />
        </li>
      ))}
    </ul>
  );
}

export function Gates({ summary }: { summary: DataSummary }) {
  const { channels, gates } = summary.recipe;
  const titles = summary.columns.slice(0, channels.length);
  const first = (pattern: RegExp, otherwise: number) =>
    titles.find((title) => pattern.test(title)) ?? titles[otherwise] ?? titles[0];
  const [[x, y], setAxes] = useState([first(/^FSC?\b|DNA/i, 0), first(/^SSC?\b|length/i, 1)]);
  const [tool, setTool] = useState<Tool>("polygon");
  const [name, setName] = useState("");
  const [limits, setLimits] = useState<(number | null)[]>([null, null, null, null]);
  let number = gates.length + 1;
  while (gates.some((gate) => gate.name === `Gate ${number}`)) number++;

  async function add(shape: Gate["shape"]) {
    const axis = (title: string) => {
      const { name: channel, transform } = channels[titles.indexOf(title)];
      return { channel, transform };
    };
    const gate = { name: name.trim() || `Gate ${number}`, x: axis(x), y: axis(y), shape };
    if (
      await changeRecipe(({ gates, filter }) => ({ gates: [...gates, { ...gate, parent: filter }], filter: gate.name }))
    )
      setName("");
  }

  function onShape(polygon: Point[]) {
    const span = (axis: 0 | 1): Limits => [
      Math.min(polygon[0][axis], polygon[2][axis]),
      Math.max(polygon[0][axis], polygon[2][axis]),
    ];
    add(tool === "polygon" ? { polygon } : { rectangle: { x: span(0), y: span(1) } });
  }

  return (
    <div class="columns">
      <Plot run={null} {...{ x, y, tool, onShape }} />
      <div class="stack">
        <Select label="Across" value={x} options={asOptions(titles)} onChange={(to) => setAxes([to, y])} />
        <Select label="Up" value={y} options={asOptions(titles)} onChange={(to) => setAxes([x, to])} />
        <Labelled label="Next gate">
          {(id) => (
            <input
              id={id}
              value={name}
              placeholder={`Gate ${number}`}
              onInput={(event) => setName(event.currentTarget.value)}
            />
          )}
        </Labelled>
        <Tabs<Tool>
          value={tool}
          options={[
            ["polygon", "Polygon"],
            ["rectangle", "Rectangle"],
          ]}
          onChange={setTool}
        />
        <p class="muted">
          {tool === "polygon" ? "Click each corner, then the first again." : "Drag over the rows to keep."} Drop a
          FlowJo workspace to import its gates.
        </p>
        <Folded title="Type the limits">
          {[`${x} from`, `${x} below`, `${y} from`, `${y} below`].map((label, at) => (
            <NumberField
              key={at}
              label={label}
              placeholder="any"
              value={limits[at]}
              onChange={(value) => setLimits(limits.with(at, value))}
            />
          ))}
          <Button onClick={() => add({ rectangle: { x: [limits[0], limits[1]], y: [limits[2], limits[3]] } })}>
            Add the gate
          </Button>
        </Folded>
        <h3>Rows to map</h3>
        <Tree summary={summary} />
        <Button disabled={!past.value.length} onClick={() => travel("undo")}>
          Undo the last change
        </Button>
      </div>
    </div>
  );
}
