import { createUMAP } from "./node_modules/embedding-atlas/dist/umap.js";

/** @param {{rows: number, columns: number, backend: string}} request */
export default async function ({ rows, columns, backend }) {
  const file = await (await fetch("/data")).arrayBuffer();
  const values = new Float32Array(file, file.byteLength - 4 * rows * columns);
  const start = performance.now();
  const umap = await createUMAP(rows, columns, 2, values, { metric: "euclidean", gpu: backend === "gpu" });
  await umap.run();
  return { seconds: (performance.now() - start) / 1000, map: [...umap.embedding] };
}
