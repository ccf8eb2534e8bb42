import { signal } from "@preact/signals";
import { Trash2 } from "lucide-preact";
import { count, percent } from "../../format";
import { colourBy } from "../../state/fields";
import { place, remove, show } from "../../state/running";
import { exportRun } from "../../state/saving";
import { type Run, runs } from "../../state/store";
import { Button, FileButton, IconButton, Select, Tabs } from "../controls";
import { Explain } from "./Explain";
import { Groups } from "./Groups";
import { Play } from "./Play";
import { Quality } from "./Quality";
import { Save } from "./Save";

const TABS = { Quality, Groups, Explain, Play, Save };
export const tab = signal<keyof typeof TABS>("Quality");

export function ResultsPanel({ run }: { run: Run }) {
  const [Panel, { data, unfamiliar, settings }] = [TABS[tab.value], run.info];
  return (
    <section>
      <div class="row tight">
        <Select
          label="Result"
          value={run.key}
          options={runs.value.map(({ key, name }) => [key, `${key}. ${name}`])}
          onChange={show}
        />
        <IconButton icon={Trash2} label="Remove this result" onClick={() => remove(run)} />
      </div>
      <div class="row even">
        {data && <Button onClick={() => exportRun(run, { Map: "Csv" })}>Export CSV</Button>}
        {settings && <FileButton label="Place a sample" onFiles={(files) => place(run, files)} />}
      </div>
      {data && unfamiliar > (run.map === run.key && run.losses.length ? data.rows / 50 : 0) && (
        <button type="button" class="warning" onClick={() => colourBy("Unfamiliar", [1])}>
          Unlike the training data: {count(unfamiliar, "row")} ({percent(unfamiliar, data.rows)}). Show where.
        </button>
      )}
      {data && (
        <Tabs
          value={tab.value}
          options={Object.keys(TABS).map((name) => [name as keyof typeof TABS, name])}
          onChange={(name) => (tab.value = name)}
        />
      )}
      {data && <Panel key={run.key} run={run} summary={data} />}
    </section>
  );
}
