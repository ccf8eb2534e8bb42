/** @typedef {{widths: number[], batch: number, backend: string}} Request */

const [WARM_UP_STEPS, LEAST_MILLISECONDS] = [2, 3000];

/** Whether a layer of the autoencoder is followed by ReLU. @param {number} layer */
export const isBent = (layer) => layer % 4 !== 3;

/** @param {number} length @param {number} bound */
export const uniform = (length, bound) => Float32Array.from({ length }, () => bound * (2 * Math.random() - 1));

/** The seconds of one step. @param {() => void} step @param {() => Promise<unknown>} finish */
export async function timeSteps(step, finish) {
  for (let steps = WARM_UP_STEPS; ; steps *= 2) {
    const start = performance.now();
    for (let done = 0; done < steps; done++) step();
    await finish();
    const spent = performance.now() - start;
    if (steps > WARM_UP_STEPS && spent > LEAST_MILLISECONDS) return { seconds: spent / 1000 / steps };
  }
}
