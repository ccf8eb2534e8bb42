// The large part of the screen, and its toolbar.

import { Lasso, Maximize } from "lucide-preact";
import type { DataSummary } from "../../engine/protocol";
import * as store from "../../state/store";
import { density, lasso, type Run, stage } from "../../state/store";
import { IconButton, Tabs } from "../controls";
import { HOME } from "../map/camera";
import { camera, MainMap } from "../map/MainMap";
import { tab } from "../panels/ResultsPanel";
import { ColourChoice } from "./ColourChoice";
import { Compare } from "./Compare";
import { GroupTables } from "./GroupTables";
import { Multiples } from "./Multiples";
import { BareModel, Plan, Welcome } from "./Welcome";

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
