// Times one task as drive.js does, but in Node on Dawn, which is Chrome's WebGPU. It runs from the GPU kit.

import { readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";

/** Beside this file in the kit. @param {string} name */
const load = (name) => import(new URL(name, import.meta.url).href);

let usedGpu = false;

/** The little of a browser that wgpu and the peers look for. @param {string} [dataPath] */
async function imitateBrowser(dataPath) {
  const { create, globals } = await load("node_modules/webgpu/index.js");
  const { fetch } = globalThis;
  globals.GPUSupportedFeatures.prototype.values ??= globals.GPUSupportedFeatures.prototype.keys;
  const { submit } = globals.GPUQueue.prototype;
  globals.GPUQueue.prototype.submit = function (/** @type {unknown} */ commands) {
    usedGpu = true;
    submit.call(this, commands);
  };
  Object.defineProperty(globalThis, "navigator", { value: { gpu: create([]), userAgent: "" } });
  Object.assign(globalThis, globals, {
    window: globalThis,
    self: globalThis,
    Window: Object,
    WorkerGlobalScope: Object,
    FileReaderSync: class {
      readAsArrayBuffer = (/** @type {Uint8Array} */ slice) => slice;
    },
    fetch: async (/** @type {string} */ url) =>
      url === "/data" && dataPath ? new Response(readFileSync(dataPath)) : fetch(url),
  });
}

/** From the file to the map. @param {import("./lowland.js").Request} request */
async function timeLowland({ paths, method, preset, layers, batch, epochs, onlyRead }) {
  const { default: init, Engine } = await load("web.js");
  await init({ module_or_path: readFileSync(new URL("web_bg.wasm", import.meta.url)) });
  const engine = await Engine.open("gpu", { post() {}, rest: async () => {}, hire: () => [] });
  const device = () => engine.execute({ Question: "Device" }, []);
  if (onlyRead) return { device: (await device()).description };
  const files = paths.map((path) => {
    const bytes = readFileSync(path);
    return { name: basename(path), size: bytes.length, slice: bytes.subarray.bind(bytes) };
  });
  const start = performance.now();
  await engine.execute({ Task: { Open: { add: false, adjustments: {} } } }, files);
  const settings = JSON.parse(JSON.stringify({ method, preset, layers, batch, epochs }));
  const { positions } = await engine.execute({ Task: { Fit: { settings, labels: null } } }, []);
  const seconds = (performance.now() - start) / 1000;
  if (!(await device()).gpu) throw new Error("The GPU failed, and Lowland went on with the CPU.");
  return { seconds, map: [...positions] };
}

const request = JSON.parse(process.argv[2]);
await imitateBrowser(request.path);
const time = request.task === "map" ? timeLowland : (await load(`${request.task}.js`)).default;
const found = await time(request);
if (!usedGpu) throw new Error(`The task "${request.task}" fell back on the CPU.`);
writeFileSync(`${request.scratch}.json`, JSON.stringify(found));
// Dawn would keep Node running.
process.exit();
