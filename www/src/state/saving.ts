// Files for the user to keep.

import { zipSync } from "fflate";
import { filesOf, task } from "../engine/engine";
import type { Export } from "../engine/protocol";
import { colouring, density, only, type Run, theme } from "./store";
import { work } from "./work";

/** A browser asks before it allows several downloads, so files are zipped if they are small enough. */
const MOST_ZIPPED_BYTES = 300e6;

export function download(file: File) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: file.name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function downloadAll(files: File[]) {
  if (files.length > 1 && files.reduce((bytes, file) => bytes + file.size, 0) <= MOST_ZIPPED_BYTES) {
    const entries = await Promise.all(files.map(async (file) => [file.name, new Uint8Array(await file.arrayBuffer())]));
    return download(new File([zipSync(Object.fromEntries(entries), { level: 0 }) as BlobPart], "lowland.zip"));
  }
  for (const file of files) {
    download(file);
    await new Promise((resolve) => setTimeout(resolve, 200));
  }
}

export const save = (send: () => Promise<unknown>) => work("Writing", async () => downloadAll(await filesOf(send)));
export const exportRun = (run: Run, what: Export) => save(() => task("Export", { run: run.info.id, what }));

async function toPng(svg: Blob, width: number) {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" })) });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const canvas = new OffscreenCanvas(width, Math.round((width * image.height) / image.width));
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return new File([await canvas.convertToBlob()], "figure.png");
}

export function exportFigure(run: Run, format: "svg" | "png", pixels: number) {
  const field = colouring.value;
  const figure = { pixels, theme: theme.value, density: density.value, only: only.value };
  return work("Drawing", async () => {
    if (field === "trustworthiness" || field === "continuity") {
      throw new Error("A figure cannot be coloured by a quality measure. Choose a label or a column.");
    }
    const [svg] = await filesOf(() =>
      task("Export", { run: run.info.id, what: { Figure: { colour: field, figure } } }),
    );
    download(format === "svg" ? svg : await toPng(svg, pixels));
  });
}
