// Times one task in Chromium: a map through Lowland's own page, or a peer's work in a bare one. Prints JSON.

import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { buildSync } from "esbuild";
import { chromium } from "playwright-core";

const request = JSON.parse(process.argv[2]);
const isPeer = request.task !== "map";

/** @param {string} path */
function read(path) {
  if (!isPeer) return readFileSync(`dist${path === "/" ? "/index.html" : path}`);
  if (path === "/") return "<!doctype html>";
  if (path === "/data") return readFileSync(request.path);
  if (path.endsWith(".wasm"))
    return readFileSync(`bench/browser/node_modules/@tensorflow/tfjs-backend-wasm/dist${path}`);
  return buildSync({
    entryPoints: [`bench/browser${path}`],
    bundle: true,
    format: "esm",
    write: false,
    logLevel: "error",
  }).outputFiles[0].text;
}

const server = createServer(({ url = "" }, response) => {
  const path = url.split("?")[0];
  const type = { js: "text/javascript", css: "text/css", wasm: "application/wasm" }[path.split(".")[1]] ?? "text/html";
  // These headers let the peers use threads. Lowland runs without them, as it does on a plain host.
  const isolation = { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" };
  response
    .writeHead(200, { "content-type": type, ...(isPeer && isolation) })
    .end(path === "/favicon.ico" ? "" : read(path));
}).listen(0, "127.0.0.1");

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execSync("which chromium google-chrome || true").toString().split("\n")[0],
  args:
    request.backend === "gpu" ? ["--enable-unsafe-webgpu", "--enable-features=Vulkan", "--ignore-gpu-blocklist"] : [],
});
const page = await browser.newPage({ serviceWorkers: "block" });
page.setDefaultTimeout(0);
await page.goto(
  `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}/?backend=${request.backend}`,
);

/** @param {string} name */
const press = (name) => page.getByRole("button", { name, exact: true }).click();

/** Watches from inside the page, since polling from outside would take a core from it. @param {string} start */
const idle = (start) =>
  page.evaluate(
    (start) =>
      new Promise((resolve, reject) => {
        const text = (/** @type {string} */ role) => document.querySelector(`[role=${role}]`)?.textContent ?? "";
        const timer = setInterval(() => {
          if (text("alert")) reject(new Error(text("alert")));
          if (text("status").startsWith(start)) resolve(clearInterval(timer));
        }, 10);
      }),
    start,
  );

/** @param {() => Promise<unknown>} work */
async function timed(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/** @param {string} name @param {string} path */
const save = async (name, path) => (await Promise.all([page.waitForEvent("download"), press(name)]))[0].saveAs(path);

/** The seconds of each further feature, on the map that is shown. */
async function features() {
  const after = (/** @type {string} */ name) => timed(() => press(name).then(() => idle("Done")));
  await page.getByText(/^N = /).waitFor();
  await page.getByText("Score again").click();
  const score = await after("Score");
  await press("Groups");
  const [dbscan, leiden] = [await after("DBSCAN"), await after("Leiden")];
  await press("Explain");
  const explain = await after("What moves it?");
  const csv = await timed(() => save("Export CSV", `${request.scratch}.csv`));
  const frames = await page.getByLabel(/^Map\./).evaluate(async (canvas) => {
    const drawn = () => new Promise((resolve) => new MutationObserver(resolve).observe(canvas, { attributes: true }));
    const start = performance.now();
    for (let frame = 0; frame < 40; frame++) {
      canvas.dispatchEvent(new KeyboardEvent("keydown", { key: frame % 2 ? "ArrowLeft" : "ArrowRight" }));
      await drawn();
    }
    return 40_000 / (performance.now() - start);
  });
  await press("Run");
  await page.getByRole("status").getByText("Training").waitFor();
  await page.waitForTimeout(500);
  const stop = await timed(() =>
    press("Stop").then(() =>
      page
        .getByRole("status")
        .getByText(/Placing|Done/)
        .waitFor(),
    ),
  );
  return { score, dbscan, leiden, explain, csv, frames, stop };
}

async function map() {
  await page.locator(".device").waitFor();
  await page.getByLabel("Method").selectOption(request.method ?? "neural-sne");
  if (request.preset) await page.getByLabel("Preset").selectOption(request.preset);
  await page.getByText("Advanced").click();
  for (const [label, value] of Object.entries({ "Batch size": request.batch, Epochs: request.epochs })) {
    if (value) await page.getByLabel(label).fill(String(value));
  }
  await page.getByText("Advanced").click();
  const tasks = await page.evaluateHandle(() => {
    const durations = [0];
    new PerformanceObserver((list) => durations.push(...list.getEntries().map((entry) => entry.duration))).observe({
      type: "longtask",
    });
    return durations;
  });
  const phases = await page.getByRole("status").evaluateHandle((status) => {
    /** @type {Record<string, number>} */
    const seconds = {};
    let [phase, since] = ["", performance.now()];
    new MutationObserver(() => {
      seconds[phase] = (seconds[phase] ?? 0) + (performance.now() - since) / 1000;
      [phase, since] = [status.textContent?.match(/^[a-z ]*/i)?.[0].trim() ?? "", performance.now()];
    }).observe(status, { subtree: true, childList: true, characterData: true });
    return seconds;
  });
  const reading = await timed(() =>
    page
      .getByLabel("Open data")
      .setInputFiles(request.paths)
      .then(() => idle("Ready")),
  );
  if (request.onlyRead) return { reading };
  const fitting = await timed(() => press("Run").then(() => idle("Done")));
  const [longestTask, phaseSeconds] = [Math.max(...(await tasks.jsonValue())), await phases.jsonValue()];
  await press("Save");
  await save("NPY", `${request.scratch}.npy`);
  await press("Quality");
  if (request.screenshot) await page.screenshot({ path: request.screenshot });
  return {
    reading,
    fitting,
    seconds: reading + fitting,
    longestTask,
    phases: phaseSeconds,
    map: `${request.scratch}.npy`,
    ...(request.features && (await features())),
  };
}

const peer = () => page.evaluate(async (request) => (await import(`/${request.task}.js`)).default(request), request);

console.log(JSON.stringify(await (isPeer ? peer() : map())));
await browser.close();
server.close();
