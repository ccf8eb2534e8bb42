// Numbers and colours as text.

import type { Rgb } from "./engine/calls";

export const whole = (number: number) => number.toLocaleString("en");
export const count = (number: number, noun: string) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
export const short = (number: number) => String(Number(number.toPrecision(3)));
export const percent = (part: number, all: number) =>
  `${((100 * part) / (all || 1)).toFixed(part && part < all / 100 ? 2 : 1)}%`;
export const size = (bytes: number) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${short(bytes / 1e6)} MB`);

export function duration(seconds: number) {
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  return seconds < 90 ? `${Math.round(seconds)} s` : `${Math.round(seconds / 60)} min`;
}

export const css = (colour: Rgb | undefined) => (colour ? `rgb(${colour})` : "transparent");

/** The colour at `share` of the way along a ramp. */
export const along = (ramp: Rgb[], share: number): Rgb | undefined =>
  ramp[Math.round(Math.min(1, Math.max(0, share || 0)) * (ramp.length - 1))];

export const largest = (values: ArrayLike<number>) =>
  Array.from(values).reduce((most, value) => Math.max(most, Math.abs(value)), 1e-30);

/** Round numbers between two ends. */
export function ticks(low: number, high: number) {
  const rough = (high - low) / 5;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * ([1, 2, 5, 10].find((times) => times * unit >= rough) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 || 0 }, (_, at) => (first + at) * step);
}
