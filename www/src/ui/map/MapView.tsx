// A canvas of points that can be panned, zoomed and drawn on. A worker makes its pixels.

import { type Signal, useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Frame, Scene } from "../../engine/calls";
import { paint } from "../../engine/painter";
import type { Point, View } from "../../engine/protocol";
import { useLatest } from "../hooks";
import { type Camera, HOME, inDevicePixels, moved, toMap, toPixel, viewOf } from "./camera";

/** While the view moves, at most this many points are drawn. */
const MOVING_POINTS = 200_000;
const SETTLE_MS = 150;
const CLICK_PIXELS = 4;

export type Tool = "lasso" | "rectangle" | "polygon";

interface Props {
  label: string;
  scene: Scene;
  backdrop?: Scene | null;
  values?: number;
  only?: number[];
  density?: boolean;
  stretched?: boolean;
  camera?: Signal<Camera>;
  tool?: Tool | null;
  onShape?(outline: Point[]): void;
  onHover?(pixel: Point | null, view: View): void;
  /** `reach` is how many pixels away a point may lie. */
  onPick?(pixel: Point, view: View, reach: number): void;
  /** SVG to lay over the points. */
  children?: (view: View) => ComponentChildren;
}

const KEYS: Record<string, [number, number, number]> = {
  ArrowLeft: [40, 0, 1],
  ArrowRight: [-40, 0, 1],
  ArrowUp: [0, 40, 1],
  ArrowDown: [0, -40, 1],
  "+": [0, 0, 1.3],
  "=": [0, 0, 1.3],
  "-": [0, 0, 1 / 1.3],
};

const apart = (a: Point, b: Point) => Math.hypot(a[0] - b[0], a[1] - b[1]);
export const outlineOf = (view: View, points: Point[]) => points.map((point) => toPixel(view, point)).join(" ");

export function MapView({ scene, backdrop, values, only = [], density = false, tool, ...props }: Props) {
  const [canvas, ownCamera, latest] = [useRef<HTMLCanvasElement>(null), useSignal(HOME), useLatest()];
  const [size, setSize] = useState<Point>([0, 0]);
  const [drawn, setDrawn] = useState<View>();
  const shape = useSignal<Point[]>([]);
  const pointers = useRef(new Map<number, { start: Point; last: Point }>()).current;
  const camera = props.camera ?? ownCamera;
  const frame: Frame = (backdrop ?? scene).frame;
  const viewNow = () => ({
    ...viewOf(backdrop ?? scene, frame, camera.value, size, props.stretched ?? false),
    density,
  });
  const view = viewNow();

  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) =>
      setSize([Math.round(contentRect.width), Math.round(contentRect.height)]),
    );
    if (canvas.current) observer.observe(canvas.current);
    return () => observer.disconnect();
  }, []);

  useEffect(() => {
    if (view.width < 2 || view.height < 2) return;
    const draw = async (most: number) => {
      const request = { scene: scene.key, backdrop: backdrop?.key, values, only, view: inDevicePixels(view), most };
      const picture = await paint("draw", request);
      if (!picture || !canvas.current) return;
      Object.assign(canvas.current, { width: picture.width, height: picture.height });
      canvas.current.getContext("2d")?.drawImage(picture, 0, 0);
      picture.close();
      setDrawn(view);
    };
    // The wait begins once the quick picture is there. Otherwise one slow picture would bring on the next.
    let [timer, isCurrent] = [0, true];
    latest(async () => {
      await draw(MOVING_POINTS);
      if (isCurrent && scene.count > MOVING_POINTS)
        timer = setTimeout(() => latest(() => draw(scene.count)), SETTLE_MS);
    });
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [scene, backdrop, values, String(only), JSON.stringify(view)]);

  const move = (by: Point, factor: number, about: Point) => {
    camera.value = moved(camera.value, viewNow(), frame, by, factor, about);
    props.onHover?.(null, view);
  };
  const finish = () => {
    if (shape.value.length >= 3) props.onShape?.(shape.value);
    shape.value = [];
  };
  const at = (event: MouseEvent): Point => [event.offsetX, event.offsetY];

  function drag(event: PointerEvent) {
    const [pixel, own] = [at(event), pointers.get(event.pointerId)];
    if (!own) return props.onHover?.(pixel, view);
    const other = [...pointers.values()].find((pointer) => pointer !== own);
    if (other) {
      move([0, 0], apart(pixel, other.last) / (apart(own.last, other.last) || 1), other.last);
    } else if (tool === "lasso") {
      if (apart(pixel, own.last) < CLICK_PIXELS) return;
      shape.value = [...shape.value, toMap(view, pixel)];
    } else if (tool === "rectangle") {
      const [[left, top], [right, bottom]] = [toMap(view, own.start), toMap(view, pixel)];
      shape.value = [
        [left, top],
        [right, top],
        [right, bottom],
        [left, bottom],
      ];
    } else {
      move([pixel[0] - own.last[0], pixel[1] - own.last[1]], 1, pixel);
    }
    own.last = pixel;
  }

  function click(pixel: Point, reach = 8 * CLICK_PIXELS) {
    if (tool !== "polygon") return props.onPick?.(pixel, view, reach);
    const closes = [shape.value[0], shape.value.at(-1)].some((end) => end && apart(toPixel(view, end), pixel) < 10);
    if (closes) finish();
    else shape.value = [...shape.value, toMap(view, pixel)];
  }

  function release(event: PointerEvent) {
    const own = pointers.get(event.pointerId);
    pointers.delete(event.pointerId);
    if (tool === "lasso" && shape.value.length) finish();
    else if (own && apart(own.start, at(event)) < CLICK_PIXELS) click(at(event));
    else if (tool === "rectangle") finish();
  }

  function press(event: KeyboardEvent) {
    const [middle, step]: [Point, number[] | undefined] = [[view.width / 2, view.height / 2], KEYS[event.key]];
    if (event.ctrlKey || event.metaKey) return;
    if (step) move([step[0], step[1]], step[2], middle);
    else if (event.key === "0") camera.value = HOME;
    else if (event.key === "Enter") click(middle, view.width);
    else return;
    event.preventDefault();
  }

  return (
    <div class={tool ? "map-view drawing" : "map-view"}>
      {/* biome-ignore lint/a11y/noInteractiveElementToNoninteractiveRole: it takes its own keys */}
      <canvas
        ref={canvas}
        role="application"
        aria-label={`${props.label}. Arrow keys pan, plus and minus zoom, and Enter clicks the middle.`}
        tabIndex={0}
        onPointerDown={(event) => {
          event.currentTarget.setPointerCapture(event.pointerId);
          pointers.set(event.pointerId, { start: at(event), last: at(event) });
        }}
        onPointerMove={drag}
        onPointerUp={release}
        onPointerCancel={(event) => pointers.delete(event.pointerId)}
        onPointerLeave={() => props.onHover?.(null, view)}
        onKeyDown={press}
        onWheel={(event) => {
          event.preventDefault();
          move([0, 0], Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : event.ctrlKey ? 0.01 : 0.002)), at(event));
        }}
      />
      <svg aria-hidden="true">
        {drawn && props.children?.(drawn)}
        {tool && <polygon class="sketch" points={outlineOf(view, shape.value)} />}
        {tool === "polygon" && shape.value.map((corner) => <Ring key={corner} at={toPixel(view, corner)} size={3} />)}
        <path class="sight" d={`M${view.width / 2 - 8} ${view.height / 2}h16m-8 -8v16`} />
      </svg>
    </div>
  );
}

export const Ring = ({ at: [cx, cy], size = 7 }: { at: Point; size?: number }) => (
  <g class="ring">
    <circle {...{ cx, cy }} r={size} />
    <circle {...{ cx, cy }} r={size} />
  </g>
);
