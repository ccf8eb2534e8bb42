// Faults are put in at the browser's own interfaces, so the product has no switches for tests.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { test } from "node:test";
import * as ui from "./support.js";

const SMALL = { Layers: "16, 8", "Batch size": 32, Epochs: 40 };

/** Keeps the GPU device, the live GPU buffers and the module's memory where a test can reach them. */
function watch() {
  const wrap = (owner, name, after) => {
    const original = owner[name];
    owner[name] = function (...parameters) {
      return after(original.apply(this, parameters), this);
    };
  };
  self.buffers = new Set();
  wrap(GPUAdapter.prototype, "requestDevice", async (device) => (self.gpuDevice = await device));
  wrap(GPUDevice.prototype, "createBuffer", (buffer) => self.buffers.add(buffer) && buffer);
  wrap(GPUBuffer.prototype, "destroy", (_, buffer) => void self.buffers.delete(buffer));
  wrap(WebAssembly, "instantiate", async (instance) => {
    self.memory = (await instance).exports.memory;
    return instance;
  });
}

const inWorkers = (page, action) => Promise.all(page.workers().map((worker) => worker.evaluate(action)));

async function assertFinishesOnTheCpu(page, notice) {
  await ui.until(page, /Done/);
  await page.getByText(notice).waitFor();
  assert.match(await page.locator(".device").textContent(), /CPU/);
  ui.assertSeparated(await ui.exportedRows(page));
}

test("when the GPU is lost, training goes on from its checkpoint", async (t) => {
  const page = await ui.visit(t, { backend: "gpu", inWorker: watch });
  await ui.open(page, ui.blobs());
  await ui.configure(page, "neural-sne", { ...SMALL, Epochs: 30 });
  await ui.press(page, "Run");
  await page.getByText(/^[4-7]\d%/).waitFor();
  await inWorkers(page, () => self.gpuDevice?.destroy());
  await assertFinishesOnTheCpu(page, /device was lost.*goes on with the CPU/s);
  const steps = (await page.locator(".loss .training").getAttribute("points")).split(" ").map(Number.parseFloat);
  assert(
    steps.slice(steps.findIndex((step) => step > 40)).every((step) => step > 15),
    "it started again",
  );
});

test("when GPU memory runs out, the CPU takes over", async (t) => {
  const page = await ui.visit(t, { backend: "gpu", inWorker: watch });
  await ui.open(page, ui.blobs());
  await inWorkers(page, () =>
    self.gpuDevice?.dispatchEvent(
      new GPUUncapturedErrorEvent("uncapturederror", { error: new GPUOutOfMemoryError("") }),
    ),
  );
  await ui.configure(page, "neural-sne", SMALL);
  await ui.press(page, "Run");
  await assertFinishesOnTheCpu(page, /ran out of memory/);
});

test("a shader that gives wrong numbers is caught at the start", async (t) => {
  const inWorker = () => {
    const original = GPUDevice.prototype.createShaderModule;
    GPUDevice.prototype.createShaderModule = function (about) {
      return original.call(this, { ...about, code: about.code.replace("sums2 += of_rows.z", "sums2 += of_rows.y") });
    };
  };
  const page = await ui.visit(t, { backend: "gpu", inWorker });
  await ui.open(page, ui.blobs());
  await ui.configure(page, "neural-sne", SMALL);
  await ui.press(page, "Run");
  await assertFinishesOnTheCpu(page, /wrong numbers in a self-check/);
});

test("an adapter that knows no new limits and has no features is used", async (t) => {
  const inWorker = () => {
    const isNew = (name) => /In(Vertex|Fragment)Stage$|Immediate/.test(name);
    for (const name of Object.keys(GPUSupportedLimits.prototype).filter(isNew))
      delete GPUSupportedLimits.prototype[name];
    Object.defineProperty(GPUAdapter.prototype, "features", { get: () => new Set() });
    const original = GPUAdapter.prototype.requestDevice;
    GPUAdapter.prototype.requestDevice = function (about = {}) {
      const refused = Object.entries(about.requiredLimits ?? {}).some(
        ([name, value]) => isNew(name) && value !== undefined,
      );
      return refused || about.requiredFeatures?.length
        ? Promise.reject(new DOMException("unknown", "OperationError"))
        : original.call(this);
    };
  };
  const page = await ui.visit(t, { backend: "gpu", inWorker });
  await ui.open(page, ui.blobs());
  await ui.run(page, "pca");
  assert.doesNotMatch(await page.locator(".device").textContent(), /CPU/);
});

const DEATHS = {
  "runs out of memory": () => {
    self.memory.grow(65536 - self.memory.buffer.byteLength / 65536);
  },
  dies: () => {
    self.onmessage = () => {
      throw new Error("gone");
    };
  },
};

for (const [name, kill] of Object.entries(DEATHS)) {
  test(`earlier results survive a worker that ${name}`, async (t) => {
    const page = await ui.visit(t, { inWorker: watch });
    await ui.open(page, ui.blobs());
    await ui.run(page, "pca");
    const before = await ui.exportedRows(page);
    await page.locator(".captions text").first().waitFor();
    await inWorkers(page, kill);
    await ui.configure(page, "neural-sne", { Layers: "4000, 4000" });
    await ui.press(page, "Run");
    await page
      .getByRole("alert")
      .getByText(/ran out of memory.*earlier results are kept/)
      .waitFor();
    assert.deepEqual(await ui.exportedRows(page), before);
    await ui.eventually(async () => assert((await ui.pixels(page)).coloured > 100));
    page.errors.length = 0;
  });
}

test("refused storage is reported, and the work goes on", async (t) => {
  const inPage = () => {
    IDBObjectStore.prototype.put = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  };
  const page = await ui.visit(t, { inPage });
  await ui.open(page, ui.blobs());
  await page.getByText("storage is full or refused").waitFor();
  await ui.run(page, "pca");
  ui.assertSeparated(await ui.exportedRows(page));
});

test("fifty stops and restarts leak neither GPU nor wasm memory", async (t) => {
  const page = await ui.visit(t, { backend: "gpu", inWorker: watch });
  await ui.open(page, ui.blobs(90));
  await ui.configure(page, "neural-sne", { ...SMALL, Layers: "8", "Batch size": 16, Epochs: 90000 });
  const used = [];
  for (let round = 0; round < 50; round++) {
    await ui.press(page, "Run");
    await page.getByRole("status").getByText("Training").waitFor();
    await ui.press(page, "Stop");
    await ui.until(page, /Done/);
    await ui.press(page, "Remove this result");
    await page.getByRole("heading", { name: "Ready to map" }).waitFor();
    used.push(await inWorkers(page, () => [self.buffers.size, self.memory.buffer.byteLength]));
  }
  for (const [worker, [buffers, bytes]] of used[49].entries()) {
    const most = (part) => Math.max(...used.slice(0, 10).map((round) => round[worker][part]));
    assert(buffers <= most(0) && bytes < most(1) + 1e6, JSON.stringify([used[9], used[49]]));
  }
});

test("Firefox runs the main job", { timeout: 120_000 }, async (t) => {
  // Playwright cannot drive a stock Firefox, so a script of the test's own works the page and reports back.
  async function drive() {
    const until = async (found) => {
      while (!found()) await new Promise((resolve) => setTimeout(resolve, 100));
    };
    await until(() => document.querySelector(".captions text") || document.querySelector("[role=alert]")?.textContent);
    const [canvas, text] = [
      document.querySelector("canvas"),
      (role) => document.querySelector(`[role=${role}]`).textContent,
    ];
    const coloured = canvas
      ?.getContext("2d")
      .getImageData(0, 0, canvas.width, canvas.height)
      .data.filter((value) => value < 100).length;
    await until(() => text("alert") || text("status").startsWith("Done"));
    fetch(`report?${new URLSearchParams({ status: text("status") + text("alert"), coloured })}`);
  }
  const site = await ui.serve(t, (path, bytes) => (/^page-.*js$/.test(path) ? `${bytes};(${drive})()` : bytes));
  const profile = mkdtempSync(`${tmpdir()}/lowland-`);
  const options = ["--headless", "--no-remote", "--profile", profile, `${site.url}#example=blobs&preset=quick`];
  const firefox = spawn(ui.program("FIREFOX", "firefox firefox-esr"), options, {
    stdio: "ignore",
    detached: true,
    env: { ...process.env, HOME: profile },
  });
  t.after(() => {
    process.kill(-firefox.pid, "SIGKILL");
    rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
  });
  const reported = () => site.requests.find((line) => line.includes("report?"));
  while (!reported() && !t.signal.aborted) await new Promise((resolve) => setTimeout(resolve, 200));
  const report = new URLSearchParams(reported().split("?")[1]);
  assert.match(report.get("status"), /^Done. 2,000 rows/);
  assert(report.get("coloured") > 500);
});
