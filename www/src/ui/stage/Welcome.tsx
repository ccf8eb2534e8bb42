import { ShieldCheck } from "lucide-preact";
import type { DataSummary } from "../../engine/protocol";
import { EXAMPLES, openExample } from "../../state/examples";
import { place } from "../../state/running";
import { data, type Run } from "../../state/store";
import { Button } from "../controls";

export function Examples() {
  const cards = (generated: boolean) => (
    <div class="cards">
      {EXAMPLES.filter(({ credit }) => !credit === generated).map(({ name, title, detail, credit }) => (
        <button key={name} type="button" onClick={() => openExample(name)}>
          <strong>{title}</strong>
          <span>{detail}</span>
          {credit && <small>{credit}</small>}
        </button>
      ))}
    </div>
  );
  return (
    <div class="stack">
      <h3>Real data</h3>
      {cards(false)}
      <h3>Generated shapes</h3>
      {cards(true)}
    </div>
  );
}

const choose = () => document.getElementById("open")?.click();

export function Welcome() {
  return (
    <div class="page">
      <div class="drop">
        <h2>See the shape of your data</h2>
        <p class="muted">Drop FCS, h5ad, 10x, CSV, Excel, Parquet or NumPy files here, or paste a table.</p>
        <Button primary onClick={choose}>
          Choose files
        </Button>
        <p class="muted row">
          <ShieldCheck size={15} aria-hidden /> Your data stays on this computer.
        </p>
      </div>
      <Examples />
    </div>
  );
}

/** What was read and what will be done to it, before the first map. */
export function Plan({ summary }: { summary: DataSummary }) {
  return (
    <div class="page narrow">
      <h2>Ready to map</h2>
      <ol class="steps">
        {summary.steps.map((step) => (
          <li key={step}>{step}</li>
        ))}
      </ol>
      {summary.warnings.slice(0, 20).map((warning) => (
        <p key={warning} class="warning">
          {warning}
        </p>
      ))}
      <p class="muted">
        Press Run, or first change any of this under Columns{summary.recipe.image ? "" : " and Gates"}.
      </p>
    </div>
  );
}

/** A model that has no rows yet. */
export function BareModel({ run }: { run: Run }) {
  return (
    <div class="page narrow">
      <div class="drop">
        <h2>Drop a sample on this map</h2>
        <p class="muted">It will be prepared as the model's own data was, and counted in its populations.</p>
        <div class="row">
          <Button primary onClick={choose}>
            Choose files
          </Button>
          {data.value && <Button onClick={() => place(run, [])}>Place the loaded files</Button>}
        </div>
      </div>
      <p class="muted prose">{run.info.methods}</p>
    </div>
  );
}
