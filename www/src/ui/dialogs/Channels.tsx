// Which columns are embedded, on what scale, and from which rows.

import { useState } from "preact/hooks";
import { task } from "../../engine/engine";
import type { Channel, DataSummary, Recipe, Transform } from "../../engine/protocol";
import { same } from "../../state/fields";
import { changeRecipe, openFiles } from "../../state/opening";
import { save } from "../../state/saving";
import { data } from "../../state/store";
import { Histogram } from "../charts/Histogram";
import { asOptions, Button, Check, NumberField, Select } from "../controls";

const MOST_LISTED = 150;

const TRANSFORMS: Record<Transform["kind"], [string, Transform]> = {
  linear: ["None", { kind: "linear" }],
  arcsinh: ["Arcsinh", { kind: "arcsinh", cofactor: 150 }],
  logicle: ["Logicle", { kind: "logicle", t: 262144, w: 0.5, m: 4.5, a: 0 }],
  log: ["Log", { kind: "log", floor: 1 }],
};

const PARAMETERS: Record<string, string> = {
  cofactor: "Cofactor",
  t: "Top, T",
  w: "Width, W",
  m: "Decades, M",
  a: "Negative, A",
  floor: "Floor",
};

const changeChannels = (test: (channel: Channel, at: number) => boolean, to: Partial<Channel>) =>
  changeRecipe(({ channels }) => ({
    channels: channels.map((channel, at) => (test(channel, at) ? { ...channel, ...to } : channel)),
  }));

function Scale({ at, channel: { transform }, title }: { at: number; channel: Channel; title: string }) {
  const set = (transform: Transform) => changeChannels((_, own) => own === at, { transform, origin: 0 });
  return (
    <>
      <h3>{title}</h3>
      <Histogram column={title} />
      <Select
        label="Transform"
        value={transform.kind}
        options={Object.values(TRANSFORMS).map(([name, { kind }]) => [kind, name])}
        onChange={(kind) => set(TRANSFORMS[kind][1])}
      />
      <div class="pairs-of-fields">
        {Object.entries(transform).map(
          ([name, value]) =>
            typeof value === "number" && (
              <NumberField
                key={name}
                label={PARAMETERS[name]}
                value={value}
                onChange={(to) => set({ ...transform, [name]: to ?? value })}
              />
            ),
        )}
      </div>
      <Button onClick={() => changeChannels((channel) => channel.embed, { transform, origin: 0 })}>
        Use for all embedded columns
      </Button>
    </>
  );
}

function Whole({ summary: { recipe, cytometry, layers } }: { summary: DataSummary }) {
  const sample = (to: Partial<Recipe["sampling"]>) =>
    changeRecipe(({ sampling }) => ({ sampling: { ...sampling, ...to } }));
  const modes: [Recipe["compensation"], string][] = [
    ["file", "Each file's own"],
    ["none", "None"],
  ];
  const supplied = modes.some(([mode]) => same(mode, recipe.compensation))
    ? []
    : [[recipe.compensation, "The supplied matrix"] as const];
  return (
    <>
      {layers.length > 1 && (
        <Select
          label="Layer"
          value={recipe.layer ?? ""}
          options={[["", "Default"], ...asOptions(layers)]}
          onChange={(layer) => openFiles(data.value?.files ?? [], { layer: layer || undefined })}
        />
      )}
      {cytometry && (
        <Select
          label="Compensation"
          value={recipe.compensation}
          options={[...modes, ...supplied]}
          onChange={(compensation) => changeRecipe(() => ({ compensation }))}
        />
      )}
      <Check
        label="Standardise each column"
        checked={recipe.standardise}
        onChange={(standardise) => changeRecipe(() => ({ standardise }))}
      />
      <NumberField
        label="Rows to learn from"
        whole
        value={recipe.sampling.rows}
        onChange={(rows) => sample({ rows: rows ?? 100_000 })}
      />
      <NumberField
        label="Sampling seed"
        whole
        value={recipe.sampling.seed}
        onChange={(seed) => sample({ seed: seed ?? 0 })}
      />
      <Check
        label="Equally many from each file"
        checked={recipe.sampling.equally}
        onChange={(equally) => sample({ equally })}
      />
      <div class="row even">
        <Button onClick={() => save(() => task("SaveRecipe", null))}>Save recipe</Button>
        <Button onClick={() => save(() => task("Convert", { npy: false }))}>Save matrix</Button>
      </div>
    </>
  );
}

export function Channels({ summary }: { summary: DataSummary }) {
  const { channels } = summary.recipe;
  const [chosen, setChosen] = useState(
    Math.max(
      0,
      channels.findIndex((channel) => channel.embed),
    ),
  );
  const [search, setSearch] = useState("");
  const listed = [...channels.keys()].filter((at) => summary.columns[at].toLowerCase().includes(search.toLowerCase()));
  const at = Math.min(chosen, channels.length - 1);
  return (
    <div class="columns three">
      <div class="stack">
        {channels.length > 20 && (
          <input
            type="search"
            aria-label="Find a column"
            placeholder="Find a column"
            onInput={(event) => setSearch(event.currentTarget.value)}
          />
        )}
        <ul class="list">
          {listed.slice(0, MOST_LISTED).map((own) => (
            <li key={own}>
              <input
                type="checkbox"
                aria-label={`Embed ${summary.columns[own]}`}
                checked={channels[own].embed}
                onChange={({ currentTarget: { checked } }) =>
                  changeChannels((_, other) => other === own, { embed: checked })
                }
              />
              <button type="button" aria-pressed={own === at} onClick={() => setChosen(own)}>
                <span class="name">{summary.columns[own]}</span>
                <span class="muted name">{channels[own].marker && channels[own].name}</span>
              </button>
            </li>
          ))}
        </ul>
      </div>
      <div class="stack">
        <Scale at={at} channel={channels[at]} title={summary.columns[at]} />
      </div>
      <div class="stack">
        <h3>All columns</h3>
        <Whole summary={summary} />
      </div>
    </div>
  );
}
