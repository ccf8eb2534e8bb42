import { useState } from "preact/hooks";
import { task } from "../../engine/engine";
import type { DataSummary, Saliency, Selection, Tasks } from "../../engine/protocol";
import { currentGrouping, titleOf } from "../../state/fields";
import { picked, type Run } from "../../state/store";
import { work } from "../../state/work";
import { Bars } from "../charts/Bars";
import { Picture } from "../charts/Picture";
import { asOptions, Button, Dialog, Select, Table } from "../controls";
import { useColours } from "../hooks";

type Measure = "saliency" | "integrated_gradients";

function Attribution({
  result,
  measure,
  pair = 0,
  most,
}: {
  result: Saliency;
  measure: Measure;
  pair?: number;
  most: number;
}) {
  const own = (values: Float32Array) =>
    values.subarray(pair * result.features.length, (pair + 1) * result.features.length);
  // An integrated gradient is a share of the move, whichever way its feature changes. It is shown on that side.
  const changes = own(result.changes);
  const values = own(result[measure]).map((value, at) =>
    measure === "saliency" ? value : Math.max(0, value) * Math.sign(changes[at]),
  );
  if (result.image) return <Picture label="Saliency picture" shape={result.image} values={values} signed />;
  return <Bars names={result.features} {...{ values, most }} />;
}

function Pairs({ classes, pairs, measure }: Tasks["ExplainPairs"][1] & { measure: Measure }) {
  return (
    <Table title="Saliency from each group to each other">
      <tr>
        <td class="muted">From ↓ to →</td>
        {classes.map((name) => (
          <th key={name} scope="col">
            {name}
          </th>
        ))}
      </tr>
      {classes.map((from, a) => (
        <tr key={from} class="pairs">
          <th scope="row">{from}</th>
          {classes.map((to, b) => (
            <td key={to}>
              {a !== b && <Attribution result={pairs} measure={measure} pair={a * classes.length + b} most={3} />}
            </td>
          ))}
        </tr>
      ))}
    </Table>
  );
}

export function Explain({ run }: { run: Run; summary: DataSummary }) {
  const field = currentGrouping(run);
  const colours = useColours(run, field ?? null);
  const names = colours && "names" in colours ? colours.names.filter((_, code) => colours.sizes[code] > 0) : [];
  const [chosen, setChosen] = useState({ from: "", to: "", models: 1, measure: "integrated_gradients" as Measure });
  const [result, setResult] = useState<{ saliency: Saliency; caption: string }>();
  const [pairs, setPairs] = useState<Tasks["ExplainPairs"][1]>();
  if (!run.info.is_network) return <p class="muted">Only a network can be explained. Choose neural-sne, for one.</p>;
  if (!field)
    return <p class="muted">Under Groups, draw a population or find clusters. Then see what separates them.</p>;

  const { models, measure } = chosen;
  const from = names.includes(chosen.from) ? chosen.from : picked.value ? "" : names[0];
  const to = names.includes(chosen.to) ? chosen.to : (names.find((name) => name !== from) ?? from);
  const selection = (name: string): Selection =>
    name === "" && picked.value ? { Row: picked.value.row } : { Category: { field, name } };
  const explain = async () => {
    const saliency = await work("Explaining", () =>
      task("Explain", { run: run.info.id, from: selection(from), to: selection(to), models }),
    );
    setResult(saliency && { saliency, caption: `From ${from || "the picked point"} to ${to}` });
  };
  const explainPairs = async () =>
    setPairs(await work("Explaining", () => task("ExplainPairs", { run: run.info.id, field, models })));
  const meaning = `Raise the red and lower the blue to move there. ${measure === "saliency" ? "Each shows the effect of one unit." : "Each shows its share of the whole way."}`;
  return (
    <>
      <Select
        label="From"
        value={from}
        options={[...(picked.value ? [["", "The picked point"] as const] : []), ...asOptions(names)]}
        onChange={(from) => setChosen({ ...chosen, from })}
      />
      <Select label="Towards" value={to} options={asOptions(names)} onChange={(to) => setChosen({ ...chosen, to })} />
      <Select<Measure>
        label="Measure"
        value={measure}
        options={[
          ["saliency", "Gradient"],
          ["integrated_gradients", "Integrated gradients"],
        ]}
        onChange={(measure) => setChosen({ ...chosen, measure })}
      />
      <Select
        label="Networks"
        value={models}
        options={[
          [1, "This one"],
          [3, "Mean of 3"],
          [5, "Mean of 5"],
          [10, "Mean of 10"],
        ]}
        onChange={(models) => setChosen({ ...chosen, models })}
      />
      <div class="row even">
        <Button primary disabled={!names.length} onClick={explain}>
          What moves it?
        </Button>
        <Button onClick={explainPairs}>All pairs</Button>
      </div>
      {result && <h3>{result.caption}</h3>}
      {result && <Attribution result={result.saliency} measure={measure} most={12} />}
      <p class="muted">
        {result ? meaning : `The groups are those of ${titleOf(field)}. Click the map to start from one point.`}
      </p>
      {pairs && (
        <Dialog title="Saliency for all pairs" onClose={() => setPairs(undefined)}>
          <Pairs {...pairs} measure={measure} />
        </Dialog>
      )}
    </>
  );
}
