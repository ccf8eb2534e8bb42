// One small map for each marker or sample, on shared axes.

import { useState } from "preact/hooks";
import type { Scene } from "../../engine/calls";
import type { Colours } from "../../engine/painter";
import type { DataSummary, Field } from "../../engine/protocol";
import { short } from "../../format";
import { embeddedOf, groupings, titleOf } from "../../state/fields";
import { density, type Run } from "../../state/store";
import { Button, Select } from "../controls";
import { useColours } from "../hooks";
import { camera } from "../map/MainMap";
import { MapView } from "../map/MapView";

const PER_PAGE = 12;

function Tile({ title, scene, colours, code }: { title: string; scene: Scene; colours?: Colours; code?: number }) {
  return (
    <figure>
      <figcaption>
        <span class="name">{title}</span>
        {colours && "low" in colours && (
          <span class="muted">
            {short(colours.low)} to {short(colours.high)}
          </span>
        )}
      </figcaption>
      {colours && (
        <MapView
          label={title}
          {...{ scene, camera }}
          values={colours.key}
          only={code === undefined ? [] : [code]}
          density={density.value && code !== undefined}
        />
      )}
    </figure>
  );
}

const MarkerTile = ({ run, scene, title }: { run: Run; scene: Scene; title: string }) => (
  <Tile {...{ title, scene }} colours={useColours(run, { Column: title })} />
);

export function Multiples({ run, summary }: { run: Run; summary: DataSummary }) {
  const choices: (Field | null)[] = [...(summary.recipe.image ? [] : [null]), ...groupings(summary, run)];
  const [field, setField] = useState(choices[0] ?? null);
  const [page, setPage] = useState(0);
  const [colours, scene] = [useColours(run, field), run.scene as Scene];
  const titles = field
    ? colours && "names" in colours
      ? colours.names
      : []
    : embeddedOf(summary).map(({ title }) => title);
  const [first, pages] = [page * PER_PAGE, Math.ceil(titles.length / PER_PAGE)];
  const choose = (to: Field | null) => {
    setField(to);
    setPage(0);
  };
  return (
    <div class="page wide">
      <div class="row">
        <Select
          label="One for each"
          value={field}
          options={choices.map((own) => [own, own ? titleOf(own) : "Marker"])}
          onChange={choose}
        />
        {pages > 1 && (
          <Button onClick={() => setPage((page + 1) % pages)}>
            Next page ({page + 1} of {pages})
          </Button>
        )}
      </div>
      <div class="tiles">
        {titles
          .slice(first, first + PER_PAGE)
          .map((title, at) =>
            field ? (
              <Tile key={title} {...{ title, scene, colours }} code={first + at} />
            ) : (
              <MarkerTile key={title} {...{ run, scene, title }} />
            ),
          )}
      </div>
    </div>
  );
}
