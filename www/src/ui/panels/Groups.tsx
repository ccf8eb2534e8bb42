import { Lasso, X } from "lucide-preact";
import { useState } from "preact/hooks";
import type { DataSummary } from "../../engine/protocol";
import { count, percent } from "../../format";
import { currentGrouping } from "../../state/fields";
import { editPopulations, findClusters, outlineGroups } from "../../state/grouping";
import { lasso, only, type Run, stage } from "../../state/store";
import { opens } from "../App";
import { Bars } from "../charts/Bars";
import { Button, IconButton, Slider } from "../controls";
import { useProfile } from "../hooks";
import { Swatch } from "../map/Legend";

function Populations({ run }: { run: Run }) {
  const rename = (at: number, name: string) => editPopulations(run, (all) => all.with(at, { ...all[at], name }));
  return (
    <>
      {run.info.populations.map(({ name }, at) => (
        <div key={name} class="row tight">
          <Swatch code={at} />
          <input
            aria-label={`Name of population ${at + 1}`}
            defaultValue={name}
            onChange={(event) => rename(at, event.currentTarget.value)}
          />
          <IconButton
            icon={X}
            label={`Delete ${name}`}
            onClick={() => editPopulations(run, (all) => all.toSpliced(at, 1))}
          />
        </div>
      ))}
    </>
  );
}

export function Groups({ run, summary }: { run: Run; summary: DataSummary }) {
  const [detail, setDetail] = useState(0);
  const field = currentGrouping(run);
  const profile = useProfile(run, field);
  const group = profile?.groups[only.value.at(-1) ?? (field === "Population" ? profile.groups.length - 1 : 0)];
  const size = group?.counts.reduce((sum, own) => sum + own, 0) ?? 0;
  const draw = () => {
    [lasso.value, stage.value] = [!lasso.value, stage.value === "compare" ? "compare" : "map"];
  };
  return (
    <>
      <Button pressed={lasso.value} onClick={draw}>
        <Lasso size={16} aria-hidden /> Draw around a population
      </Button>
      <Populations run={run} />
      <div class="row even">
        <Button onClick={() => findClusters(run, "Dbscan", 2 ** detail)}>DBSCAN</Button>
        <Button onClick={() => findClusters(run, "Leiden", 4 ** detail)}>Leiden</Button>
      </div>
      <Slider label="Fewer – more" value={detail} range={[-2, 2]} step={0.25} onInput={setDetail} />
      <p class="muted">DBSCAN finds the map's islands. Leiden finds clusters in the data, whatever the map shows.</p>
      {typeof field === "object" && "Found" in field && (
        <Button onClick={() => outlineGroups(run, field)}>Keep these clusters as populations</Button>
      )}
      {profile && group && (
        <>
          <div>
            <h3 class="name">{group.name}</h3>
            <p class="muted">
              {count(size, "row")}, {percent(size, summary.rows)}. Pick another in the legend.
            </p>
          </div>
          {!summary.recipe.image && <Bars names={profile.features} values={group.contrasts} most={8} />}
          {!summary.recipe.image && <Button onClick={opens("plot")}>Check on two markers</Button>}
        </>
      )}
    </>
  );
}
