// Times Lowland's features through its own page. All times are in seconds.

import { readFileSync } from "node:fs";

/**
 * @typedef {object} Request
 * @property {string[]} paths
 * @property {string} scratch The stem of the files that it may write.
 * @property {string} [method]
 * @property {string} [preset]
 * @property {number[]} [layers]
 * @property {number} [batch]
 * @property {number} [epochs]
 * @property {boolean} [onlyRead]
 * @property {boolean} [delays] Whether to watch how long a Stop would wait.
 * @property {boolean} [features] Whether to go on to everything that can be done with the map.
 */

/** @param {() => Promise<unknown>} work */
async function timed(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/** Keeps the longest main-thread task, and the time under each status. The page must do this for itself, since polling
 * from outside would take a core from it. */
function watch() {
  const status = /** @type {Element} */ (document.querySelector("[role=status]"));
  const seen = { longestTask: 0, phases: /** @type {Record<string, number>} */ ({}) };
  let [phase, since] = ["", performance.now()];
  new MutationObserver(() => {
    seen.phases[phase] = (seen.phases[phase] ?? 0) + (performance.now() - since) / 1000;
    [phase, since] = [status.textContent?.match(/^[a-z ]*/i)?.[0].trim() ?? "", performance.now()];
  }).observe(status, { subtree: true, childList: true, characterData: true });
  new PerformanceObserver((tasks) => {
    seen.longestTask = Math.max(seen.longestTask, ...tasks.getEntries().map((task) => task.duration / 1000));
  }).observe({ type: "longtask" });
  return seen;
}

/** Resolves when the page has nothing to stop. */
const idle = () =>
  new Promise((resolve, reject) => {
    const stop = [...document.querySelectorAll("button")].find((button) => button.textContent === "Stop");
    const timer = setInterval(() => {
      const problem = document.querySelector("[role=alert]")?.textContent;
      if (problem) reject(new Error(problem));
      if (stop?.disabled) resolve(clearInterval(timer));
    }, 10);
  });

/** @param {Element} canvas */
async function framesPerSecond(canvas) {
  const start = performance.now();
  for (let frame = 0; frame < 40; frame++) {
    canvas.dispatchEvent(new KeyboardEvent("keydown", { key: frame % 2 ? "ArrowLeft" : "ArrowRight" }));
    await new Promise((resolve) => new MutationObserver(resolve).observe(canvas, { attributes: true }));
  }
  return 40_000 / (performance.now() - start);
}

/** From the click until the engine has left the phase. @param {HTMLElement} stop */
async function timeStop(stop) {
  const [status, start] = [/** @type {Element} */ (document.querySelector("[role=status]")), performance.now()];
  stop.click();
  do await new Promise((resolve) => setTimeout(resolve, 2));
  while (status.textContent === "Stopping");
  return (performance.now() - start) / 1000;
}

/** Of the tab's process, which holds the workers too. Only Linux tells it. @param {import("playwright-core").Browser} browser */
async function peakMegabytes(browser) {
  const { processInfo } = await (await browser.newBrowserCDPSession()).send("SystemInfo.getProcessInfo");
  const peak = (/** @type {number} */ id) =>
    Number(readFileSync(`/proc/${id}/status`, "utf8").match(/VmHWM:\s*(\d+)/)?.[1]);
  return Math.max(...processInfo.filter(({ type }) => type === "renderer").map(({ id }) => peak(id))) / 1000;
}

/** @param {import("playwright-core").Page} page @param {Request} request */
export async function timeLowland(page, request) {
  const button = (/** @type {string} */ name) => page.getByRole("button", { name, exact: true });
  const press = (/** @type {string} */ name) => button(name).dispatchEvent("click");
  const perform = (/** @type {string} */ name) => timed(() => press(name).then(() => page.evaluate(idle)));
  const save = (/** @type {string} */ name, /** @type {string} */ extension) =>
    timed(async () =>
      (await Promise.all([page.waitForEvent("download"), press(name)]))[0].saveAs(request.scratch + extension),
    );

  /** @param {string} phase */
  async function stopDuring(phase) {
    await page.getByRole("status").getByText(phase).waitFor();
    const seconds = await button("Stop").evaluate(timeStop);
    return seconds;
  }

  async function features() {
    const canvas = page.getByLabel(/^Map\./);
    await press("Quality");
    await page.getByText(/^N = /).waitFor();
    await page.getByText("Score again").click();
    const score = await perform("Score");
    const [choice, ramp] = [page.getByLabel("Colour by"), page.locator(".legend .ramp")];
    await choice.selectOption("Likeness to the training data");
    await ramp.waitFor({ state: "detached" });
    const last = { index: (await choice.locator("option").count()) - 1 };
    const colouring = await timed(() => choice.selectOption(last).then(() => ramp.waitFor()));
    const frames = await canvas.evaluate(framesPerSecond);
    await press("Save");
    const [csv, png] = [await save("Export CSV", ".csv"), await save("PNG", ".png")];
    await press("Groups");
    const [dbscan, leiden] = [await perform("DBSCAN"), await perform("Leiden")];
    await press("Explain");
    await page.getByLabel("From", { exact: true }).locator("option").nth(1).waitFor({ state: "attached" });
    const saliency = await perform("What moves it?");
    await press("Run");
    return { score, colouring, frames, csv, png, dbscan, leiden, saliency, stop: await stopDuring("Training") };
  }

  await page.locator(".device").waitFor();
  await page.getByLabel("Method").selectOption(request.method ?? "neural-sne");
  if (request.preset) await page.getByLabel("Preset").selectOption(request.preset);
  await page.getByText("Advanced").click();
  const advanced = { Layers: request.layers, "Batch size": request.batch, Epochs: request.epochs };
  for (const [label, value] of Object.entries(advanced)) {
    if (value) await page.getByLabel(label, { exact: true }).fill(String(value));
  }
  await page.getByText("Advanced").click();
  const seen = await page.evaluateHandle(watch);
  const reading = await timed(() =>
    page
      .getByLabel("Open data")
      .setInputFiles(request.paths)
      .then(() => page.evaluate(idle)),
  );
  if (request.onlyRead) return { reading, device: await page.locator(".device").getAttribute("title") };
  const fitting = await perform("Run");
  const during = await seen.jsonValue();
  await press("Save");
  await save("NPY", ".npy");
  const browser = /** @type {import("playwright-core").Browser} */ (page.context().browser());
  const megabytes = process.platform === "linux" ? await peakMegabytes(browser) : null;
  const found = {
    reading,
    fitting,
    seconds: reading + fitting,
    ...during,
    megabytes,
    mapFile: `${request.scratch}.npy`,
  };
  return request.features ? { ...found, ...(await features()) } : found;
}
