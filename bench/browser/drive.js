// Times one task in Chromium: a map through Lowland's own page, or a peer's work in a bare one. Prints JSON.

import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { buildSync } from "esbuild";
import { chromium } from "playwright-core";
import { watchDelays } from "./delays.js";
import { timeLowland } from "./lowland.js";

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
page.setDefaultTimeout(Number(process.env.PATIENCE ?? 300_000));
if (request.delays) await page.addInitScript(watchDelays);
await page.goto(
  `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}/?backend=${request.backend}`,
);

const peer = () => page.evaluate(async (request) => (await import(`/${request.task}.js`)).default(request), request);

const found = await (isPeer ? peer() : timeLowland(page, request));
const delays = /** @type {Record<string, number>} */ (await page.evaluate("self.delays ?? {}"));
console.log(JSON.stringify({ ...found, delays, longestDelay: Math.max(0, ...Object.values(delays)) }));
await browser.close();
server.close();
