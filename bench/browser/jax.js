import { defaultDevice, grad, init, jit, nn, numpy as np } from "@jax-js/jax";
import { isBent, timeSteps, uniform } from "./steps.js";

/** @param {import("./steps.js").Request} request */
export default async function ({ widths, batch, backend }) {
  const device = backend === "gpu" ? "webgpu" : "wasm";
  await init(device);
  defaultDevice(device);
  const random = (/** @type {number[]} */ shape, bound = 1) =>
    np.array(uniform(shape[0] * shape[1], bound)).reshape(shape);
  const shapes = widths.slice(1).flatMap((outputs, at) => [
    [widths[at], outputs],
    [1, outputs],
  ]);
  const rows = random([batch, widths[0]]);

  const loss = (/** @type {np.Array[]} */ weights, /** @type {np.Array} */ wanted) => {
    let values = wanted.ref;
    for (let layer = 0; layer < weights.length / 2; layer++) {
      values = np.dot(values, weights[2 * layer]).add(weights[2 * layer + 1]);
      if (isBent(layer)) values = nn.relu(values);
    }
    return np.square(values.sub(wanted)).mean();
  };
  // Adam without its bias correction, which costs nothing. The whole step is one compiled function.
  const adam = jit((/** @type {np.Array[][]} */ state, /** @type {np.Array} */ rows) =>
    grad(loss)(
      state.map(([weights]) => weights.ref),
      rows,
    ).map((gradient, at) => {
      const first = state[at][1].mul(0.9).add(gradient.ref.mul(0.1));
      const second = state[at][2].mul(0.999).add(np.square(gradient).mul(0.001));
      return [state[at][0].sub(first.ref.mul(0.0003).div(np.sqrt(second.ref).add(1e-8))), first, second];
    }),
  );
  let state = shapes.map((shape, at) => [random(shape, widths[at >> 1] ** -0.5), random(shape, 0), random(shape, 0)]);
  const step = () => {
    state = adam(state, rows.ref);
  };
  return timeSteps(step, () => state[1][0].ref.data());
}
