// The large part of the screen, and its toolbar.

import { Lasso, Maximize } from "lucide-preact";
import { useMemo } from "preact/hooks";
import type { DataSummary } from "../../engine/protocol";
import { colourBy, colourings, titleOf } from "../../state/fields";
import * as store from "../../state/store";
import { colouring, density, lasso, type Run, stage } from "../../state/store";
import { IconButton, Labelled, Tabs } from "../controls";
import { HOME } from "../map/camera";
import { camera, MainMap } from "../map/MainMap";
import { tab } from "../panels/ResultsPanel";
import { Compare } from "./Compare";
import { GroupTables } from "./GroupTables";
import { Multiples } from "./Multiples";
import { BareModel, Plan, Welcome } from "./Welcome";

/** A select with every gene would take seconds to open. */
const MOST_OPTIONS = 2500;

function ColourChoice({ run, summary }: { run: Run | null; summary: DataSummary }) {
  const groups = useMemo(() => colourings(summary, run).filter(([, fields]) => fields.length), [summary, run]);
  const options = useMemo(
    () =>
      groups.map(([label, fields]) => (
        <optgroup key={label} label={label}>
          {fields.slice(0, MOST_OPTIONS).map((field) => (
            <option key={JSON.stringify(field)} value={JSON.stringify(field)}>
              {titleOf(field)}
            </option>
          ))}
        </optgroup>
      )),
    [groups],
  );
  const find = (text: string) => {
    const Column = summary.columns.find((name) => name.toLowerCase() === text.trim().toLowerCase());
    if (Column) colourBy({ Column });
  };
  return (
    <>
      <Labelled label="Colour by">
        {(id) => (
          <select
            id={id}
            value={JSON.stringify(colouring.value)}
            onChange={(event) => colourBy(JSON.parse(event.currentTarget.value))}
          >
            <option value="null">Nothing</option>
            {options}
          </select>
        )}
      </Labelled>
      {summary.columns.length > 100 && !summary.recipe.image && (
        <input
          type="search"
          aria-label="Gene or column to show"
          placeholder="Type a gene"
          onInput={(event) => find(event.currentTarget.value)}
        />
      )}
    </>
  );
}

function Toolbar({ run, summary }: { run: Run | null; summary: DataSummary }) {
  const stages: [store.Stage, string][] = [
    ["map", "Map"],
    ["groups", "Tables"],
    ["multiples", "Multiples"],
    ["compare", "Compare"],
  ];
  const draw = () => {
    [lasso.value, tab.value] = [!lasso.value, "Groups"];
  };
  return (
    <div class="toolbar">
      {run && <Tabs value={stage.value} options={stages} onChange={(to) => (stage.value = to)} />}
      <ColourChoice {...{ run, summary }} />
      <span class="spacer" />
      <Tabs
        value={density.value}
        options={[
          [false, "Points"],
          [true, "Density"],
        ]}
        onChange={(on) => (density.value = on)}
      />
      <IconButton icon={Lasso} label="Lasso" disabled={!run} pressed={lasso.value} onClick={draw} />
      <IconButton icon={Maximize} label="Fit the view" onClick={() => (camera.value = HOME)} />
    </div>
  );
}

export function Stage() {
  const run = store.forming.value ? null : store.shown.value;
  const summary = run ? run.info.data : store.data.value?.summary;
  if (!summary) return <div class="stage">{run ? <BareModel run={run} /> : <Welcome />}</div>;
  if (!run && !store.forming.value) {
    return (
      <div class="stage">
        <Plan summary={summary} />
      </div>
    );
  }
  const view = run ? stage.value : "map";
  return (
    <>
      <Toolbar {...{ run, summary }} />
      <div class="stage">
        {view === "map" && <MainMap {...{ run, summary }} />}
        {run && view === "groups" && <GroupTables run={run} />}
        {run && view === "multiples" && <Multiples {...{ run, summary }} />}
        {run && view === "compare" && <Compare run={run} />}
      </div>
    </>
  );
}
