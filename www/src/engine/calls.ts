// What can be called in a worker, and how calls travel.

import type { EngineEvent, Point, Theme, Values, View } from "./protocol";

export type Rgb = [number, number, number];

/** Left, bottom, right and top. */
export type Frame = [number, number, number, number];

export interface Scene {
  key: number;
  count: number;
  frame: Frame;
  /** A point's radius, as a share of the picture's side. */
  radius: number;
}

export interface Drawing {
  scene: number;
  values?: number;
  only: number[];
  backdrop?: number;
  view: View;
  most: number;
}

export interface Calls {
  start(module: WebAssembly.Module): Promise<void>;

  openEngine(backend: string): Promise<void>;
  execute(command: unknown, files: File[]): Promise<unknown>;
  assist(port: MessagePort, files: File[]): Promise<void>;
  /** `points` is x and y in turn, or a list of each. */
  keepScene(key: number, points: Float32Array | [Float32Array, Float32Array], rows?: Uint32Array): Scene;
  keepValues(key: number, values: Values): void;
  free(key: number): void;
  draw(drawing: Drawing): Promise<ImageBitmap | null>;
  pick(scene: number, view: View, pixel: Point, reach: number): [number, Point] | null;
  captions(scene: number, values: number): ([Point, number] | null)[];
  palette(theme: Theme): [Rgb[], Rgb[], Rgb[]];
}

export type Request = { id: number; name: keyof Calls; parameters: unknown[] };
export type Response =
  { id: number; result: unknown } | { id: number; error: string } | { event: EngineEvent } | { crash: string };

/** The large buffers in a message, which move between threads without a copy. */
export function transferables(value: unknown, depth = 4): Transferable[] {
  if (ArrayBuffer.isView(value)) return [value.buffer as ArrayBuffer];
  if (value instanceof ImageBitmap || value instanceof MessagePort) return [value];
  if (!value || typeof value !== "object" || depth === 0 || (Array.isArray(value) && value.length > 8)) return [];
  return Object.values(value).flatMap((inner) => transferables(inner, depth - 1));
}
