// Builds the site into dist/, from www/ and the WebAssembly modules that ./run has left in target/web/.

import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { extname } from "node:path";
import { buildSync } from "esbuild";
import { examples } from "./examples.js";
import { licences } from "./licences.js";
import { withPlainSimd } from "./plain-simd.js";

/** The integrity hash of each file that the page needs offline. @type {Record<string, string>} */
const offline = {};

/** @param {string} path @param {string | Uint8Array} bytes */
function keep(path, bytes) {
  writeFileSync(`dist/${path}`, bytes);
  offline[path] = `sha256-${createHash("sha256").update(bytes).digest("base64")}`;
  return path;
}

/** Under a name that changes with the contents, so that two versions never share one.
 * @param {string} name @param {string | Uint8Array} bytes */
function keepHashed(name, bytes) {
  const hash = createHash("sha256").update(bytes).digest("hex").slice(0, 12);
  return keep(name.replace(extname(name), `-${hash}${extname(name)}`), bytes);
}

/** @param {string} entry @param {import("esbuild").BuildOptions} options */
function bundle(entry, options = {}) {
  const common = { bundle: true, minify: true, target: ["chrome110", "firefox115", "safari16.4"] };
  return buildSync({ entryPoints: [`www/${entry}`], ...common, ...options, write: false }).outputFiles[0].text;
}

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist/examples", { recursive: true });
for (const [name, bytes] of examples()) writeFileSync(`dist/examples/${name}`, bytes);

const modules = readdirSync("target/web").map(async (name) => {
  const options = { alias: { "lowland-wasm": `./target/web/${name}/web.js` }, define: { "import.meta.url": '""' } };
  const wasm = readFileSync(`target/web/${name}/web_bg.wasm`);
  const files = {
    script: keepHashed(`${name}.js`, bundle("src/worker/main.ts", options)),
    relaxed: keepHashed(`${name}-relaxed.wasm`, wasm),
    plain: keepHashed(`${name}-plain.wasm`, await withPlainSimd(wasm)),
  };
  return [name, files];
});
const MODULES = JSON.stringify(Object.fromEntries(await Promise.all(modules)));
const script = bundle("src/main.tsx", { define: { MODULES } });
const page = readFileSync("www/index.html", "utf8")
  .replace("src/main.tsx", keepHashed("page.js", script))
  .replace("styles/main.css", keepHashed("page.css", bundle("styles/main.css")))
  .replace("icon.svg", keepHashed("icon.svg", readFileSync("www/icon.svg")));
keep("index.html", page);
keep("licences.txt", licences());
const version = createHash("sha256")
  .update(JSON.stringify(Object.entries(offline).sort()))
  .digest("hex")
  .slice(0, 12);
const define = { MODULES, OFFLINE: JSON.stringify(offline), VERSION: JSON.stringify(version) };
writeFileSync("dist/offline.js", bundle("src/worker/offline.ts", { define }));
