// Which part of a map is in view.

import type { Frame, Scene } from "../../engine/calls";
import type { Point, View } from "../../engine/protocol";
import { theme } from "../../state/store";

/** Relative to a map's frame, so that it carries over to the next frame of a training. */
export interface Camera {
  zoom: number;
  /** The centre, as shares of the frame's width and height from its middle. */
  shift: Point;
}

export const HOME: Camera = { zoom: 1, shift: [0, 0] };
const FILL = 0.86;

/** In CSS pixels. `stretched` gives each axis its own scale. */
export function viewOf(scene: Scene, frame: Frame, camera: Camera, [width, height]: Point, stretched: boolean): View {
  const [left, bottom, right, top] = frame;
  const fits = [(FILL * width) / (right - left), (FILL * height) / (top - bottom)];
  const [across, up] = fits.map((own) => camera.zoom * (stretched ? own : Math.min(...fits)));
  return {
    width,
    height,
    centre: [left + (0.5 + camera.shift[0]) * (right - left), bottom + (0.5 + camera.shift[1]) * (top - bottom)],
    scale: [across, up],
    radius: Math.min(9, Math.max(0.55, scene.radius * Math.min(width, height) * camera.zoom ** 0.45)),
    density: false,
    theme: theme.value,
  };
}

export function inDevicePixels(view: View): View {
  const times = Math.min(devicePixelRatio, 2);
  const [width, height] = [view.width, view.height].map((side) => Math.round(side * times));
  return { ...view, width, height, scale: [view.scale[0] * times, view.scale[1] * times], radius: view.radius * times };
}

export const toPixel = ({ centre, scale, width, height }: View, [x, y]: Point): Point => [
  (x - centre[0]) * scale[0] + width / 2,
  (centre[1] - y) * scale[1] + height / 2,
];

export const toMap = ({ centre, scale, width, height }: View, [x, y]: Point): Point => [
  centre[0] + (x - width / 2) / scale[0],
  centre[1] - (y - height / 2) / scale[1],
];

/** Drags the map by some pixels, and zooms about the pixel `about`. */
export function moved(camera: Camera, view: View, frame: Frame, by: Point, factor: number, about: Point): Camera {
  const zoom = Math.min(2000, Math.max(0.3, camera.zoom * factor));
  const shift = (axis: 0 | 1) => {
    const fromMiddle = about[axis] - [view.width, view.height][axis] / 2;
    const pixels = fromMiddle * (1 - camera.zoom / zoom) - by[axis];
    return camera.shift[axis] + (axis ? -pixels : pixels) / view.scale[axis] / (frame[axis + 2] - frame[axis]);
  };
  return { zoom, shift: [shift(0), shift(1)] };
}
