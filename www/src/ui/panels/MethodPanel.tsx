import { useState } from "preact/hooks";
import type { Method, Settings } from "../../engine/protocol";
import { link } from "../../state/examples";
import { run } from "../../state/running";
import { busy, data, example, settings, shown, trainingLabels } from "../../state/store";
import { stop } from "../../state/work";
import { asOptions, Button, Folded, Labelled, NumberField, Select, Slider } from "../controls";

type Numeric = "epochs" | "clusters" | "batch" | "learning_rate" | "neighbours" | "min_dist" | "spread" | "perplexity";

const NETWORK: Numeric[] = ["epochs", "batch", "learning_rate"];

const METHODS: Record<Method, { title: string; about: string; numbers: Numeric[] }> = {
  "neural-sne": {
    title: "neural-sne",
    about: "Clear clusters in their true arrangement. It can place new samples and be explained.",
    numbers: ["neighbours", ...NETWORK],
  },
  autoencoder: {
    title: "Autoencoder",
    about: "Squeezes each row through two numbers, and can decode any place on the map.",
    numbers: NETWORK,
  },
  "dc-kmeans": {
    title: "DC-KMeans",
    about: "An autoencoder that also draws the rows into clusters.",
    numbers: NETWORK,
  },
  "salient-sne": {
    title: "salient-SNE",
    about: "Learns your labels first, so its map is no evidence for them.",
    numbers: ["clusters", "perplexity", ...NETWORK],
  },
  umap: {
    title: "UMAP",
    about: "Keeps neighbours together. Distances between its clusters mean little.",
    numbers: ["neighbours", "min_dist", "spread", "epochs", "learning_rate"],
  },
  tsne: {
    title: "t-SNE",
    about: "The finest local detail. The sizes and places of its clusters mean little.",
    numbers: ["perplexity", "epochs", "learning_rate"],
  },
  pca: { title: "PCA", about: "The flat view with the most variance.", numbers: [] },
};

const NUMBERS: Record<Numeric, [string, boolean]> = {
  epochs: ["Epochs", true],
  clusters: ["Clusters", true],
  batch: ["Batch size", true],
  learning_rate: ["Learning rate", false],
  neighbours: ["Neighbours", true],
  min_dist: ["Minimum distance", false],
  spread: ["Spread", false],
  perplexity: ["Perplexity", false],
};

function change(to: Partial<Settings>) {
  settings.value = { ...settings.value, ...to };
}

/** A rate or a number of epochs for one method would be wrong for the next. */
function choose(method: Method) {
  const { preset, seed, metric } = settings.value;
  settings.value = { method, seed, metric, preset: preset === "paper" && !hasPaper(method) ? "standard" : preset };
}

const hasPaper = (method: Method) => ["autoencoder", "dc-kmeans", "salient-sne"].includes(method);

function Setting({ name }: { name: Numeric }) {
  const [label, whole] = NUMBERS[name];
  return (
    <NumberField {...{ label, whole }} value={settings.value[name]} onChange={(value) => change({ [name]: value })} />
  );
}

function Layers() {
  const parse = (text: string) => change({ layers: text.match(/\d{1,6}/g)?.map(Number) });
  const text = settings.value.layers?.join(", ") ?? "";
  return (
    <Labelled label="Layers">
      {(id) => (
        <input
          id={id}
          key={text}
          defaultValue={text}
          placeholder="auto"
          onChange={(event) => parse(event.currentTarget.value)}
        />
      )}
    </Labelled>
  );
}

export function MethodPanel() {
  const { method, preset, balance, seed, metric } = settings.value;
  const { about, numbers } = METHODS[method];
  const [copied, setCopied] = useState("");
  const labels = data.value?.summary.labels ?? [];
  const presets: [Settings["preset"], string][] = [
    ["quick", "Quick"],
    ["standard", "Standard"],
    ["best", "Best"],
  ];
  const copy = () => {
    setCopied(link());
    navigator.clipboard?.writeText(link()).catch(() => {});
  };
  return (
    <section>
      <Select
        label="Method"
        value={method}
        options={Object.entries(METHODS).map(([name, { title }]) => [name as Method, title])}
        onChange={choose}
      />
      {!shown.value && <p class="muted">{about}</p>}
      {method !== "pca" && (
        <Select
          label="Preset"
          value={preset}
          options={hasPaper(method) ? [...presets, ["paper", "As in the paper"]] : presets}
          onChange={(preset) => change({ preset })}
        />
      )}
      {method === "neural-sne" && (
        <Slider
          label="Local – global"
          value={balance ?? 0.5}
          range={[0, 1]}
          step={0.05}
          onInput={(balance) => change({ balance })}
        />
      )}
      {method === "dc-kmeans" && <Setting name="clusters" />}
      {method === "salient-sne" && (
        <Select
          label="Learn from"
          value={trainingLabels.value ?? labels[0] ?? ""}
          options={[...asOptions(labels), ["", "k-means clusters"]]}
          onChange={(title) => (trainingLabels.value = title)}
        />
      )}
      <Folded title="Advanced">
        <NumberField label="Seed" whole value={seed} onChange={(seed) => change({ seed: seed ?? 0 })} />
        <Select
          label="Distance"
          value={metric}
          options={[
            ["euclidean", "Euclidean"],
            ["cosine", "Cosine"],
          ]}
          onChange={(metric) => change({ metric })}
        />
        {numbers.includes("batch") && <Layers />}
        {numbers.map((name) => (
          <Setting key={name} name={name} />
        ))}
        {example.value && <Button onClick={copy}>Copy a link to this demo</Button>}
        {example.value && copied === link() && <input readOnly aria-label="Link" value={copied} />}
      </Folded>
      <div class="row even">
        <Button primary={!shown.value} disabled={!data.value || busy.value} onClick={run}>
          Run
        </Button>
        <Button disabled={!busy.value} onClick={stop}>
          Stop
        </Button>
      </div>
    </section>
  );
}
