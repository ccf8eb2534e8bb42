import { X } from "lucide-preact";
import type { Method } from "../../engine/protocol";
import { openExample } from "../../state/examples";
import { busy, tourStep } from "../../state/store";
import { Button, IconButton } from "../controls";

const STEPS: { title: string; text: string; example: string; method: Method }[] = [
  {
    title: "Each point is a row",
    text: "A digit has 784 pixels, and a map has two directions, so something must be lost. PCA keeps the two directions with the most variance. Most digits then overlap.",
    example: "mnist",
    method: "pca",
  },
  {
    title: "An autoencoder keeps what rebuilds a row",
    text: "It squeezes each row through two numbers, and is judged by how well it gets the row back. DC-KMeans also pulls those numbers into clusters. Under Play, decode any place on the map.",
    example: "mnist",
    method: "autoencoder",
  },
  {
    title: "t-SNE and UMAP keep neighbours",
    text: "They pull near rows together and push all others apart. Clusters come out clearly, but nothing decides where each one goes. salient-SNE does the same after learning the labels.",
    example: "mnist",
    method: "umap",
  },
  {
    title: "neural-sne asks for both",
    text: "It trains a network on those forces, and also on keeping far rows far. The network can place a row that it has never seen: under Play, draw a digit.",
    example: "mnist",
    method: "neural-sne",
  },
  {
    title: "The scores catch tears and false neighbours",
    text: "Linked rings cannot lie flat, so one must break or cross the other. Colour by continuity to find the tears, and by trustworthiness to find the crossings.",
    example: "rings",
    method: "tsne",
  },
  {
    title: "Sizes and gaps mislead",
    text: "One of these blobs is six times as wide as the others, and one is far away. t-SNE draws all three alike. Map them with PCA too, and look under Compare.",
    example: "blobs",
    method: "tsne",
  },
  {
    title: "Noise looks like something",
    text: "These rows are random, yet the map has clumps. The low local score gives it away. Before you believe a cluster, try another seed and check it on two markers.",
    example: "noise",
    method: "tsne",
  },
];

export function Tour() {
  const at = tourStep.value;
  if (at === null) return null;
  const { title, text, example, method } = STEPS[at];
  const go = (to: number | null) => () => (tourStep.value = to);
  return (
    <section class="tour" aria-label="Guided tour">
      <div aria-live="polite">
        <h2>
          <span class="muted">
            {at + 1} of {STEPS.length}
          </span>{" "}
          {title}
        </h2>
        <p>{text}</p>
      </div>
      <Button primary disabled={busy.value} onClick={() => openExample(example, { method, preset: "standard" })}>
        Show me
      </Button>
      <Button disabled={at === 0} onClick={go(at - 1)}>
        Back
      </Button>
      <Button disabled={at === STEPS.length - 1} onClick={go(at + 1)}>
        Next
      </Button>
      <IconButton icon={X} label="End the tour" onClick={go(null)} />
    </section>
  );
}
