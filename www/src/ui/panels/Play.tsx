// Ways to poke a model: decode a place, draw a picture, or drag a row's values.

import { useEffect, useRef, useState } from "preact/hooks";
import { ask } from "../../engine/engine";
import type { DataSummary, ImageShape } from "../../engine/protocol";
import { largest } from "../../format";
import { embeddedOf } from "../../state/fields";
import { decoding, landing, picked, type Run } from "../../state/store";
import { Button, Check, Slider } from "../controls";
import { useLatest, useLoaded } from "../hooks";

const PAD = 224;
const MOST_SLIDERS = 40;

function useLanding(run: Run) {
  const latest = useLatest();
  useEffect(() => () => (landing.value = null), []);
  return (values: number[]) =>
    latest(async () => {
      landing.value = await ask("Place", { run: run.info.id, values });
    });
}

const inkOf = (canvas: OffscreenCanvas | HTMLCanvasElement) => {
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  return context.getImageData(0, 0, canvas.width, canvas.height).data.filter((_, at) => at % 4 === 3);
};

/** As MNIST was made: the ink is scaled to 20 of 28 pixels, and centred on its mass. */
function normalise(pad: HTMLCanvasElement, { width, height }: ImageShape) {
  let [left, top, right, bottom, sumX, sumY, mass] = [PAD, PAD, 0, 0, 0, 0, 0];
  inkOf(pad).forEach((ink, at) => {
    const [x, y] = [at % PAD, Math.floor(at / PAD)];
    if (ink)
      [left, top, right, bottom] = [Math.min(left, x), Math.min(top, y), Math.max(right, x), Math.max(bottom, y)];
    [sumX, sumY, mass] = [sumX + ink * x, sumY + ink * y, mass + ink];
  });
  const [small, scale] = [
    new OffscreenCanvas(width, height),
    ((20 / 28) * width) / Math.max(right - left, bottom - top, PAD / 2),
  ];
  const context = Object.assign(small.getContext("2d") as OffscreenCanvasRenderingContext2D, {
    imageSmoothingQuality: "high",
  });
  context.drawImage(
    pad,
    width / 2 - (scale * sumX) / mass,
    height / 2 - (scale * sumY) / mass,
    scale * PAD,
    scale * PAD,
  );
  return [...inkOf(small)].map((ink) => ink / 255);
}

function Pad({ run, shape }: { run: Run; shape: ImageShape }) {
  const [canvas, land] = [useRef<HTMLCanvasElement>(null), useLanding(run)];
  const white = useLoaded(async () => largest((await ask("Row", { run: run.info.id, row: 0 })).values), []) ?? 1;
  const pen = () => canvas.current?.getContext("2d", { willReadFrequently: true }) as CanvasRenderingContext2D;
  function draw(event: PointerEvent) {
    if (!event.buttons || !canvas.current) return;
    const context = Object.assign(pen(), { lineWidth: 20, lineCap: "round", lineJoin: "round", strokeStyle: "#fff" });
    if (event.type === "pointerdown") context.beginPath();
    context.lineTo(event.offsetX, event.offsetY);
    context.lineTo(event.offsetX + 0.1, event.offsetY);
    context.stroke();
    picked.value = null;
    land(normalise(canvas.current, shape).map((ink) => ink * white));
  }
  const clear = () => {
    pen().clearRect(0, 0, PAD, PAD);
    landing.value = null;
  };
  return (
    <>
      <p class="muted">Draw a digit, and watch the ring land on the map.</p>
      <canvas
        ref={canvas}
        class="pad"
        width={PAD}
        height={PAD}
        role="img"
        aria-label="Drawing pad"
        onPointerDown={draw}
        onPointerMove={draw}
      />
      <Button onClick={clear}>Clear</Button>
    </>
  );
}

function Sliders({ run, summary, row }: { run: Run; summary: DataSummary; row: number }) {
  const [land, channels] = [useLanding(run), embeddedOf(summary)];
  const original = useLoaded(async () => [...(await ask("Row", { run: run.info.id, row })).values], [row]);
  const [changed, setChanged] = useState<number[]>();
  const values = changed ?? original;
  const varied = [...channels.keys()].sort((a, b) =>
    channels.length > MOST_SLIDERS ? channels[b].deviation - channels[a].deviation : 0,
  );
  const set = (next: number[]) => {
    setChanged(next);
    land(next);
  };
  if (!values || !original) return null;
  return (
    <>
      <Button onClick={() => set(original)}>Put the values back</Button>
      {varied.slice(0, MOST_SLIDERS).map((at) => {
        const { title, mean, deviation } = channels[at];
        const own = Number.isNaN(original[at]) ? mean : original[at];
        const range: [number, number] = [Math.min(own, mean - 3 * deviation), Math.max(own, mean + 3 * deviation)];
        return (
          <Slider
            key={title}
            label={title}
            value={values[at]}
            range={range}
            onInput={(value) => set(values.with(at, value))}
          />
        );
      })}
    </>
  );
}

export function Play({ run, summary }: { run: Run; summary: DataSummary }) {
  const { image } = summary.recipe;
  if (!run.info.settings) return <p class="muted">An imported map has no model to play with.</p>;
  return (
    <>
      {run.info.decodes && (
        <Check
          label="Decode the place under the pointer"
          checked={decoding.value}
          onChange={(on) => (decoding.value = on)}
        />
      )}
      {image && <Pad run={run} shape={image} />}
      {!image && <p class="muted">Click a point on the map. Then drag its values, and watch it move.</p>}
      {!image && picked.value && <Sliders key={picked.value.row} {...{ run, summary }} row={picked.value.row} />}
      {landing.value?.unfamiliar && (
        <p class="warning">This is unlike anything in training, so its place means little.</p>
      )}
    </>
  );
}
