// The main job, with WebGPU and without.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import * as ui from "./support.js";

const SMALL = { Layers: "16, 8", "Batch size": 32, Epochs: 15 };

for (const backend of ui.BACKENDS) {
  test(`a table becomes a map that can be moved, coloured, scored and exported (${backend})`, async (t) => {
    const page = await ui.visit(t, { backend });
    assert.match(await page.locator(".device").textContent(), backend === "gpu" ? /^\s*WebGPU/ : /CPU \(no WebGPU\)/);
    await ui.open(page, ui.blobs());
    await ui.run(page, "autoencoder", SMALL);
    await page.getByRole("img", { name: "Loss curve" }).waitFor();
    await page.getByText("N = 300, K = 30").waitFor();
    await page.locator(".captions text").first().waitFor();
    let before = await ui.pixels(page);
    assert(before.coloured > 300 && before.hues >= 3);
    const changes = [
      () =>
        ui.drag(page, ".map-view canvas", [
          [0.5, 0.5],
          [0.55, 0.52],
        ]),
      () => page.mouse.wheel(0, 100),
      () => page.keyboard.press("ArrowLeft"),
      () => page.getByLabel("Colour by").selectOption({ label: "u" }),
      () => page.getByLabel("Colour by").selectOption({ label: "Trustworthiness" }),
      () => ui.press(page, "Density"),
    ];
    for (const change of changes) {
      await change();
      await ui.eventually(async () => assert.notEqual((await ui.pixels(page)).checksum, before.checksum));
      before = await ui.pixels(page);
    }
    const rows = await ui.exportedRows(page);
    assert.deepEqual([rows.length, rows[299].file, rows[299].row], [300, "blobs.csv", "300"]);
    ui.assertSeparated(rows);
  });

  test(`the other methods separate clusters (${backend})`, async (t) => {
    const page = await ui.visit(t, { backend });
    await ui.open(page, ui.blobs(150));
    const methods = {
      // A software GPU is slow, and tests/network runs these on one natively.
      ...(backend === "cpu" && {
        "neural-sne": { ...SMALL, Epochs: 30 },
        "dc-kmeans": { ...SMALL, Epochs: 30 },
        "salient-sne": SMALL,
      }),
      umap: { Epochs: 30 },
      tsne: { Epochs: 50 },
      pca: {},
    };
    for (const [method, advanced] of Object.entries(methods)) {
      await ui.run(page, method, advanced);
      ui.assertSeparated(await ui.exportedRows(page));
    }
    assert.equal(/CPU/.test(await page.locator(".device").textContent()), backend === "cpu");
  });
}

test("DC-KMeans colours a map of unlabelled rows by its own clusters", async (t) => {
  const [page, table] = [await ui.visit(t), ui.blobs().buffer.toString()];
  await ui.open(page, ui.file("plain.csv", table.replace(/,\w+$/gm, "")));
  await ui.run(page, "dc-kmeans", SMALL);
  await page.getByRole("region", { name: "Legend" }).getByText("Cluster").waitFor();
  assert.equal(await page.getByRole("alert").textContent(), "");
});

test("a column beyond the list is found by typing", async (t) => {
  const [page, genes] = [await ui.visit(t), Array.from({ length: 130 }, (_, at) => `Gene${at}x`)];
  await ui.open(page, ui.blobs(60, undefined, genes));
  await ui.run(page, "pca");
  const search = page.getByLabel("Gene or column to show");
  await search.fill("gene12");
  await ui.eventually(async () => assert.equal(await page.locator("datalist option").count(), 11));
  await search.fill("gene129X");
  await page.getByRole("region", { name: "Legend" }).getByText("Gene129x").waitFor();
  assert.match(await page.getByLabel("Colour by").inputValue(), /Gene129x/);
});

test("every shader compiles in Chromium", async (t) => {
  const kernels = readdirSync("src/compute/kernels").map((name) => readFileSync(`src/compute/kernels/${name}`, "utf8"));
  const shaders = [...kernels.join().matchAll(/shader!\((.*)\)/g)].map(([, parts]) => JSON.parse(`[${parts}]`));
  assert.deepEqual(
    new Set(["common", ...shaders.flat()].map((name) => `${name}.wgsl`)),
    new Set(readdirSync("shaders")),
  );
  const page = await ui.visit(t, { backend: "gpu" });
  const sources = shaders.map(([own, ...shared]) =>
    ["common", ...shared, own].map((name) => readFileSync(`shaders/${name}.wgsl`)).join(""),
  );
  await page.evaluate(async (sources) => {
    const device = await (await navigator.gpu.requestAdapter()).requestDevice();
    for (const code of sources)
      await device.createComputePipelineAsync({
        layout: "auto",
        compute: { module: device.createShaderModule({ code }) },
      });
  }, sources);
});

test("a forming map can be paused, stepped, scrubbed and stopped", async (t) => {
  const page = await ui.visit(t);
  await ui.open(page, ui.blobs(3000));
  await ui.configure(page, "neural-sne", { Epochs: 90000 });
  await ui.press(page, "Run");
  await page.getByText(/%, about .* left/).waitFor();
  await page.getByLabel("Replay").waitFor();
  await ui.press(page, "Pause");
  await page.waitForTimeout(600);
  const frames = () => page.getByLabel("Replay").getAttribute("max").then(Number);
  const [paused, picture] = [await frames(), await ui.pixels(page)];
  assert(picture.coloured > 100);
  await ui.press(page, "One step");
  await ui.eventually(async () => assert.equal(await frames(), paused + 1));
  await page.getByLabel("Replay").fill("0");
  await ui.eventually(async () => assert.notEqual((await ui.pixels(page)).checksum, picture.checksum));
  await ui.press(page, "Stop");
  await ui.until(page, /Done.*stopped early/);
  assert.equal((await ui.exportedRows(page)).length, 3000);
});

test("a bad file is named, what was loaded stays, and a pasted table is read", async (t) => {
  const page = await ui.visit(t);
  await ui.open(page, ui.blobs());
  for (const [name, text] of [
    ["broken.fcs", "FCS3.0    "],
    ["broken.lowland", "x"],
    ["broken.xlsx", "PK\x03\x04"],
  ]) {
    await page.getByLabel("Open data").setInputFiles(ui.file(name, text));
    await page.getByRole("alert").getByText(`${name}: `).waitFor();
  }
  await ui.assertAccessible(page);
  await ui.run(page, "pca");
  assert.equal((await ui.exportedRows(page)).length, 300);
  await page.evaluate(() => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", "a\tb\n1,5\t2\n3\t4,25\n5\t1\n");
    dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
  });
  await ui.until(page, /Ready to map 3 rows/);
});

test("gates are drawn, chained and undone, and the recipe replays them", async (t) => {
  const page = await ui.visit(t);
  await ui.open(page, ui.blobs());
  await ui.press(page, "Gates");
  const plot = page.locator(".plot canvas");
  const { width, height } = await plot.boundingBox();
  for (const [x, y] of [
    [0.02, 0.02],
    [0.5, 0.02],
    [0.5, 0.98],
    [0.02, 0.98],
    [0.02, 0.02],
  ])
    await plot.click({ position: { x: x * width, y: y * height } });
  await ui.until(page, /Ready to map 200 rows/);
  await page.waitForTimeout(300);
  await ui.press(page, "Rectangle");
  await ui.drag(page, ".plot canvas", [
    [0.01, 0.01],
    [0.99, 0.5],
  ]);
  await ui.until(page, /Ready to map 100 rows/);
  await ui.assertAccessible(page);
  await ui.press(page, "Undo the last change");
  await ui.until(page, /Ready to map 200 rows/);
  await ui.press(page, "Close");
  await ui.press(page, "Columns");
  await page.getByLabel("Embed z").click();
  await page.getByText("200 rows × 3 columns").waitFor();
  await ui.assertAccessible(page);
  const recipe = await ui.download(page, "Save recipe");
  await ui.press(page, "Close");
  await ui.open(page, [ui.blobs(600), recipe], /Ready to map 400 rows/);
});
