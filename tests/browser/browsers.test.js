// What differs between browsers and computers: the cores, and the kind of SIMD.

import assert from "node:assert/strict";
import { test } from "node:test";
import * as ui from "./support.js";

function fcs(name, rows) {
  const channels = [1, 2, 3].map((n) => `$P${n}N|FL${n}|$P${n}B|32|$P${n}R|262144|`).join("");
  const text = `|$DATATYPE|F|$BYTEORD|1,2,3,4|$PAR|3|$TOT|${rows}|${channels}`;
  const offsets = [58, 57 + text.length, 58 + text.length, 0, 0, 0].map((offset) => String(offset).padStart(8));
  const events = Float32Array.from({ length: 3 * rows }, (_, at) => (7 * at) % 3003);
  return {
    ...ui.file(name, ""),
    buffer: Buffer.concat([Buffer.from(`FCS3.0    ${offsets.join("")}${text}`), new Uint8Array(events.buffer)]),
  };
}

test("events that a helper placed land where the engine would put them", async (t) => {
  const inWorker = () => {
    Object.defineProperty(navigator, "hardwareConcurrency", { value: 2 });
    const { get } = Object.getOwnPropertyDescriptor(MessageEvent.prototype, "data");
    Object.defineProperty(MessageEvent.prototype, "data", {
      get() {
        // Only the positions and flags of a whole chunk are so long.
        if (get.call(this)?.length > 9 * 65536) self.wasHelped = true;
        return get.call(this);
      },
    });
  };
  const [page, rows] = [await ui.visit(t, { inWorker }), 800_000];
  await ui.open(page, fcs("large.fcs", rows));
  await ui.run(page, "autoencoder", { Layers: "128, 128", Epochs: 1 });
  assert((await Promise.all(page.workers().map((worker) => worker.evaluate(() => self.wasHelped)))).includes(true));
  await ui.press(page, "Save");
  const positions = (await ui.download(page, "NPY")).buffer.subarray(128);
  // The events repeat, so their positions must.
  assert.equal(positions.length, 8 * rows);
  assert(positions.subarray(8 * 1001).equals(positions.subarray(0, -8 * 1001)));
});

test("a browser gets relaxed SIMD only if it has it, and the same map either way", async (t) => {
  const lacksIt = () => {
    WebAssembly.validate = () => false;
  };
  const maps = [];
  for (const [kind, inPage] of [["relaxed"], ["plain", lacksIt]]) {
    const page = await ui.visit(t, { inPage });
    await ui.open(page, ui.blobs());
    await ui.run(page, "neural-sne", { Epochs: 5 });
    maps.push(await ui.exportedRows(page));
    const modules = page.site.requests.filter((line) => line.endsWith(".wasm"));
    assert(modules.length > 0 && modules.every((line) => line.includes(`core-${kind}`)), String(modules));
  }
  for (const [row, { map_x }] of maps[0].entries()) assert(Math.abs(map_x - maps[1][row].map_x) < 0.01);
});
