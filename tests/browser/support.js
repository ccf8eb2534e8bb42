// Drives the built site in a real browser, from a plain static server and under a sub-path.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname } from "node:path";
import { chromium } from "playwright-core";

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };
const SOFTWARE_GPU = [
  "--enable-unsafe-webgpu",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-angle=swiftshader",
  "--use-webgpu-adapter=swiftshader",
];

/** Milliseconds after which a wait counts as a hang. */
const PATIENCE = Number(process.env.PATIENCE ?? 180_000);

export const BACKENDS = ["cpu", "gpu"];
export const needsData = { skip: !process.env.LOWLAND_DATA && "LOWLAND_DATA is not set" };
export const data = (path) => `${process.env.LOWLAND_DATA}/${path}`;
export const program = (variable, names) =>
  process.env[variable] ?? execSync(`which ${names} || true`).toString().split("\n")[0];

export async function listen(t, handle) {
  const server = createServer(handle);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => server.close().closeAllConnections();
  t.after(close);
  return { origin: `http://127.0.0.1:${server.address().port}`, close };
}

/** `change` may rewrite a file on its way. */
export async function serve(t, change = (_, bytes) => bytes) {
  const requests = [];
  const { origin, close } = await listen(t, async (request, response) => {
    requests.push(`${request.method} ${request.url}`);
    const path = new URL(request.url, origin).pathname.replace("/some/folder/", "") || "index.html";
    const bytes = await readFile(`dist/${path}`).catch(() => undefined);
    response.writeHead(bytes ? 200 : 404, { "content-type": TYPES[extname(path)] ?? "application/octet-stream" });
    response.end(bytes && change(path, bytes));
  });
  return { url: `${origin}/some/folder/`, requests, close };
}

/** "cpu" is a browser that has no WebGPU adapter. `inWorker` is a function to run before each worker's own code. */
export async function visit(t, { backend = "cpu", hash = "", inWorker, inPage, site, ...options } = {}) {
  site ??= await serve(t, (path, bytes) =>
    inWorker && /^(core|full)-.*js$/.test(path) ? `(${inWorker})();${bytes}` : bytes,
  );
  const executablePath = program("CHROMIUM", "chromium chromium-browser google-chrome");
  const browser = await chromium.launch({ executablePath, args: backend === "gpu" ? SOFTWARE_GPU : [] });
  const context = await browser.newContext({
    viewport: { width: 1280, height: 800 },
    serviceWorkers: "block",
    ...options,
  });
  const [page, errors] = [await context.newPage(), []];
  page.setDefaultTimeout(PATIENCE);
  page.on("pageerror", (error) => errors.push(error.message));
  t.after(async () => {
    await browser.close();
    assert.deepEqual(errors, []);
  });
  if (inPage) await context.addInitScript(inPage);
  await page.goto(`${site.url}${backend === "gpu" ? "?backend=gpu" : ""}${hash}`);
  await page.locator(".device").waitFor();
  return Object.assign(page, { site, errors });
}

export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const press = (page, name) => button(page, name).click();

/** Waits until the page is idle and says `pattern`. An error instead fails at once. */
export async function until(page, pattern) {
  const settled = ([source]) => {
    const [status, alert] = ["status", "alert"].map((role) => document.querySelector(`[role=${role}]`).textContent);
    const idle = [...document.querySelectorAll("button")].find((own) => own.textContent === "Stop").disabled;
    return idle && (alert || new RegExp(source).test(status));
  };
  for (
    const end = Date.now() + PATIENCE;
    !(await page.evaluate(settled, [pattern.source]));
    await page.waitForTimeout(20)
  ) {
    assert(Date.now() < end, `it still says "${await page.getByRole("status").textContent()}", not ${pattern}`);
  }
  assert.equal(await page.getByRole("alert").textContent(), "");
}

export async function open(page, files, pattern = /Ready/) {
  await page.getByLabel("Open data").setInputFiles(files);
  await until(page, pattern);
}

export async function type(page, label, value) {
  const field = page.getByLabel(label, { exact: true });
  await field.fill(String(value));
  await field.press("Tab");
}

/** `advanced` has values by their labels. */
export async function configure(page, method, advanced = {}) {
  await page.getByLabel("Method").selectOption(method);
  if (await page.getByLabel("Seed", { exact: true }).isHidden()) await page.getByText("Advanced").click();
  for (const [label, value] of Object.entries(advanced)) await type(page, label, value);
  await page.getByText("Advanced").click();
}

export async function run(page, method, advanced) {
  if (method) await configure(page, method, advanced);
  await press(page, "Run");
  await until(page, /Done/);
}

export async function download(page, name) {
  const [file] = await Promise.all([page.waitForEvent("download"), press(page, name)]);
  return {
    name: file.suggestedFilename(),
    mimeType: "application/octet-stream",
    buffer: await readFile(await file.path()),
  };
}

export async function exportedRows(page) {
  const [header, ...lines] = (await download(page, "Export CSV")).buffer.toString().trim().split("\n");
  return lines.map((line) => Object.fromEntries(line.split(",").map((cell, at) => [header.split(",")[at], cell])));
}

/** How many of the map's pixels are coloured, in how many hues, and a checksum. */
export const pixels = (page) =>
  page
    .locator(".map-view canvas")
    .first()
    .evaluate((canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      const [hues, seen] = [new Set(), { coloured: 0, checksum: 0 }];
      for (let at = 0; at < data.length; at += 4) {
        const [red, green, blue] = data.subarray(at);
        if (Math.max(red, green, blue) - Math.min(red, green, blue) < 60) continue;
        hues.add(Math.round(2 * Math.atan2(red - green, green - blue)));
        seen.coloured++;
        seen.checksum = (seen.checksum * 31 + at + red) % 1e9;
      }
      return { ...seen, hues: hues.size };
    });

export async function eventually(check) {
  for (let tries = 0; ; tries++) {
    try {
      return await check();
    } catch (error) {
      if (tries === 400) throw error;
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  }
}

export const file = (name, text) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) });

/** Three clusters. Row i has the label `names[i % 3]`. */
export function blobs(rows = 300, names = ["a", "b", "c"], columns = ["u", "v", "w", "z"]) {
  let state = 7;
  const noise = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const lines = Array.from({ length: rows }, (_, row) => [
    ...columns.map((_, at) => (at % 3 === row % 3 ? 6 : 0) + noise()),
    names[row % 3],
  ]);
  return file("blobs.csv", [[...columns, "label"], ...lines].join("\n"));
}

/** Nearly every exported row lies nearest to the centre of its own label. */
export function assertSeparated(rows) {
  const centres = [...new Set(rows.map((row) => row.label))].map((label) => {
    const own = rows.filter((row) => row.label === label);
    return { label, at: ["map_x", "map_y"].map((axis) => own.reduce((sum, row) => sum + row[axis] / own.length, 0)) };
  });
  const away = (row, { at }) => Math.hypot(row.map_x - at[0], row.map_y - at[1]);
  const home = rows.filter((row) => centres.toSorted((a, b) => away(row, a) - away(row, b))[0].label === row.label);
  assert(
    centres.length > 1 && home.length > 0.95 * rows.length,
    `${home.length} of ${rows.length} rows are with their label`,
  );
}

/** Drags through points given as shares of the first matching element. */
export async function drag(page, selector, points) {
  const { x, y, width, height } = await page.locator(selector).first().boundingBox();
  for (const [at, [across, down]] of points.entries()) {
    await page.mouse.move(x + across * width, y + down * height, { steps: 3 });
    if (at === 0) await page.mouse.down();
  }
  await page.mouse.up();
}

export async function assertAccessible(page) {
  await page.evaluate(await readFile("node_modules/axe-core/axe.min.js", "utf8"));
  const { violations } = await page.evaluate(() => axe.run({ preload: false }));
  const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
  assert.deepEqual(
    serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
    [],
  );
}
