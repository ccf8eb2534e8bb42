import { useState } from "preact/hooks";
import type { DataSummary } from "../../engine/protocol";
import { currentGrouping } from "../../state/fields";
import { download, exportFigure, exportRun } from "../../state/saving";
import type { Run } from "../../state/store";
import { Button, Folded, NumberField } from "../controls";

export function Save({ run, summary }: { run: Run; summary: DataSummary }) {
  const [pixels, setPixels] = useState(2400);
  const [{ settings, is_network, methods }, groups] = [run.info, currentGrouping(run)];
  return (
    <>
      <h3>Results</h3>
      <div class="row even">
        {summary.cytometry && <Button onClick={() => exportRun(run, { Map: "Fcs" })}>FCS files</Button>}
        <Button onClick={() => exportRun(run, { Map: "Npy" })}>NPY</Button>
        {groups && <Button onClick={() => exportRun(run, { Counts: groups })}>Counts</Button>}
      </div>
      <h3>Figure</h3>
      <NumberField label="Width in pixels" whole value={pixels} onChange={(value) => setPixels(value ?? 2400)} />
      <div class="row even">
        <Button onClick={() => exportFigure(run, "svg", pixels)}>SVG</Button>
        <Button onClick={() => exportFigure(run, "png", pixels)}>PNG</Button>
      </div>
      {settings && (
        <>
          <h3>Model</h3>
          <div class="row even">
            <Button onClick={() => exportRun(run, "Model")}>Save model</Button>
            {is_network && <Button onClick={() => exportRun(run, "Onnx")}>ONNX</Button>}
          </div>
          <p class="muted">
            {is_network
              ? "It holds the recipe, the network and your populations, but none of your rows."
              : "It holds your training rows, so sharing it shares your data."}
          </p>
        </>
      )}
      <Folded title="Paragraph for a paper">
        <p class="prose">{methods}</p>
        <Button onClick={() => download(new File([methods], "methods.txt"))}>Save the paragraph</Button>
      </Folded>
    </>
  );
}
