// Keeps the points and the colours of the maps on the page, and draws them.

import { palette, Scene, Shading, Values } from "lowland-wasm";
import type { Calls, Frame } from "../engine/calls";

const KEPT_SHADINGS = 32;

const scenes = new Map<number, Scene>();
const values = new Map<number, Values>();
/** Shading millions of points takes longer than drawing a sample of them, so it is kept while a view moves. */
const shadings = new Map<string, Shading>();

function dropShadings(test: (key: string, age: number) => boolean) {
  [...shadings].reverse().forEach(([key, shading], age) => {
    if (test(key, age) && shadings.delete(key)) shading.free();
  });
}

function interleave([xs, ys]: [Float32Array, Float32Array]) {
  const points = new Float32Array(2 * xs.length);
  for (let row = 0; row < xs.length; row++) {
    points[2 * row] = xs[row];
    points[2 * row + 1] = ys[row];
  }
  return points;
}

// A request may name something that has been freed since it was made. Its answer is then empty.
export const drawing: Omit<Calls, "start" | "openEngine" | "execute" | "assist"> = {
  keepScene(key, points, rows) {
    const positions = Array.isArray(points) ? interleave(points) : points;
    const scene = new Scene(positions, rows);
    scenes.set(key, scene);
    return { key, count: positions.length / 2, frame: [...scene.frame()] as Frame, radius: scene.radius(1) };
  },
  keepValues(key, plain) {
    values.set(key, new Values(plain));
  },
  free(key) {
    for (const kept of [scenes, values]) {
      kept.get(key)?.free();
      kept.delete(key);
    }
    dropShadings((name) => name.split(" ", 2).includes(String(key)));
  },
  async draw(request) {
    const { view, only, most } = request;
    const [scene, backdrop] = [scenes.get(request.scene), scenes.get(request.backdrop ?? -1)];
    const colours = values.get(request.values ?? -1);
    if (!scene || (request.values !== undefined && !colours)) return null;
    const name = `${request.scene} ${request.values} ${only} ${view.theme}`;
    const shading =
      shadings.get(name) ??
      scene.arrange(colours?.shade(Uint32Array.from(only), view.theme) ?? Shading.plain(view.theme));
    shadings.set(name, shading);
    dropShadings((other, age) => age >= KEPT_SHADINGS && other !== name);
    const pixels = backdrop ? scene.draw_over(backdrop, view, shading, most) : scene.draw(view, shading, most);
    return createImageBitmap(new ImageData(pixels as Uint8ClampedArray<ArrayBuffer>, view.width));
  },
  pick: (scene, view, [x, y], reach) => scenes.get(scene)?.pick(view, x, y, reach) ?? null,
  captions(scene, key) {
    const colours = values.get(key);
    return (colours && scenes.get(scene)?.captions(colours)) ?? [];
  },
  palette,
};
