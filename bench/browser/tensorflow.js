import { setWasmPaths } from "@tensorflow/tfjs-backend-wasm";
import * as tf from "@tensorflow/tfjs-core";
import "@tensorflow/tfjs-core/dist/register_all_gradients";
import "@tensorflow/tfjs-backend-webgpu";
import { isBent, timeSteps, uniform } from "./steps.js";

/** @param {import("./steps.js").Request} request */
export default async function ({ widths, batch, backend }) {
  setWasmPaths("/");
  if (!(await tf.setBackend(backend === "gpu" ? "webgpu" : "wasm"))) throw new Error("The back end did not start.");
  const random = (/** @type {[number, number]} */ shape, bound = 1) =>
    tf.tensor2d(uniform(shape[0] * shape[1], bound), shape);
  const layers = widths
    .slice(1)
    .map((outputs, at) => [widths[at], 1].map((inputs) => tf.variable(random([inputs, outputs], widths[at] ** -0.5))));
  const [rows, adam] = [random([batch, widths[0]]), tf.train.adam(0.001)];
  const loss = () => {
    let values = rows;
    for (const [at, [weights, bias]] of layers.entries()) {
      values = tf.add(tf.matMul(values, weights), bias);
      if (isBent(at)) values = tf.relu(values);
    }
    return tf.mean(tf.square(tf.sub(values, rows)));
  };
  return timeSteps(
    () => void adam.minimize(loss),
    () => layers[0][1].data(),
  );
}
