// Whole analyses, with WebGPU and without. A software GPU is slow, so they train briefly.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { unzipSync } from "fflate";
import * as ui from "./support.js";

const BRIEF = { Layers: "24, 16", "Batch size": 32, Epochs: 8 };
const LEFT_HALF = [
  [0.01, 0.01],
  [0.5, 0.01],
  [0.5, 0.99],
  [0.01, 0.99],
];

function firstDigits(kind, header, size) {
  const buffer = gunzipSync(readFileSync(`dist/examples/t10k-${kind}-ubyte.gz`)).subarray(0, header + 200 * size);
  buffer.writeUInt32BE(200, 4);
  return { ...ui.file(kind, ""), buffer };
}

async function learnFromFew(page) {
  await ui.press(page, "Columns");
  await ui.type(page, "Rows to learn from", 300);
  await page.getByText("learns from 300 rows").waitFor();
  await ui.press(page, "Close");
}

async function click(page, name) {
  await ui.press(page, name);
  await ui.until(page, /^/);
}

for (const backend of ui.BACKENDS) {
  test(`six CyTOF files become a figure and FCS exports (${backend})`, ui.needsData, async (t) => {
    const page = await ui.visit(t, { backend, colorScheme: backend === "gpu" ? "dark" : "light" });
    const names = readdirSync(ui.data("mass/cytonorm"));
    await ui.open(
      page,
      names.map((name) => ui.data(`mass/cytonorm/${name}`)),
      /6,000 rows/,
    );
    await page.getByText("arcsinh with cofactor 5").waitFor();
    await learnFromFew(page);
    await ui.run(page, "neural-sne", BRIEF);
    await ui.press(page, "Groups");
    await click(page, "Leiden");
    await ui.press(page, "Tables");
    await page.getByRole("region", { name: "Heat map of medians" }).getByText("CD45RA", { exact: true }).waitFor();
    assert.equal(await page.getByRole("region", { name: "Shares" }).getByRole("columnheader").count(), 6);
    await ui.assertAccessible(page);
    await ui.press(page, "Multiples");
    await page.getByLabel("One for each").selectOption("File");
    await ui.eventually(async () => assert.equal(await page.locator(".tiles canvas").count(), 6));
    await ui.press(page, "Save");
    assert.match((await ui.download(page, "SVG")).buffer.toString(), /<text[^>]*>\d+: CD/);
    assert.equal((await ui.download(page, "PNG")).buffer.readUInt32BE(16), 2400);
    const exports = Object.values(unzipSync((await ui.download(page, "FCS files")).buffer));
    assert.equal(
      exports.filter((bytes) => /^FCS3\.1.*\$TOT\f1000\f.*LOWLAND_LEIDEN/s.test(Buffer.from(bytes).toString("latin1")))
        .length,
      6,
    );
    await ui.assertAccessible(page);
  });

  test(`a saved model counts a second donor's cells (${backend})`, ui.needsData, async (t) => {
    const first = await ui.visit(t, { backend });
    await ui.open(first, ui.data("flow/omip021_donor1.fcs"));
    await learnFromFew(first);
    await ui.run(first, "neural-sne", BRIEF);
    await ui.press(first, "Lasso");
    await ui.drag(first, ".map-view canvas", LEFT_HALF);
    await ui.type(first, "Name of population 1", "West");
    await first.getByRole("heading", { name: "West" }).waitFor();
    await ui.press(first, "Check on two markers");
    await first.locator(".plot canvas").waitFor();
    await ui.press(first, "Close");
    await ui.press(first, "Save");
    const model = await ui.download(first, "Save model");

    const second = await ui.visit(t, { backend });
    await ui.open(second, model, /Drop a file/);
    await ui.open(second, ui.data("flow/omip021_donor2.fcs"), /Done. 5,000 rows placed/);
    const west = (await ui.exportedRows(second)).filter((row) => row.population === "West").length;
    assert(west > 200 && west < 4800, `${west}`);
    await second.getByRole("button", { name: `West ${west.toLocaleString("en")}` }).waitFor();
  });

  test(`a lesson on MNIST: hover, draw, decode and explain (${backend})`, async (t) => {
    const page = await ui.visit(t, { backend });
    await ui.open(page, [firstDigits("images-idx3", 16, 784), firstDigits("labels-idx1", 8, 1)]);
    await ui.run(page, "autoencoder", { Layers: "16", "Batch size": 50, Epochs: 4 });
    await page.getByLabel(/^Map\./).press("Enter");
    await page.getByRole("tooltip").getByRole("img").waitFor();
    await ui.press(page, "Play");
    await ui.drag(page, ".pad", [
      [0.5, 0.1],
      [0.5, 0.9],
    ]);
    await page.locator(".ring circle[r='11']").first().waitFor();
    await page.getByLabel("Decode the place").check();
    await page.getByLabel(/^Map\./).hover();
    await page.getByText("Decoded here").waitFor();
    await ui.press(page, "Explain");
    await click(page, "All pairs");
    await ui.eventually(async () => assert.equal(await page.getByRole("dialog").getByRole("img").count(), 90));
    await ui.press(page, "Close");
    await ui.assertAccessible(page);
  });
}

test("an example is mapped, compared as in the paper, and poked", async (t) => {
  const page = await ui.visit(t);
  await ui.assertAccessible(page);
  await page.getByLabel("Preset").selectOption("quick");
  await page.getByRole("button", { name: "Blood cells" }).click();
  await ui.until(page, /Done. 700 rows/);
  const map = await ui.download(page, "Export CSV");
  await ui.press(page, "Explain");
  await click(page, "What moves it?");
  assert.equal(await page.locator(".bars li").count(), 12);
  await ui.press(page, "Compare");
  await click(page, "Add UMAP, autoencoder and DC-KMeans");
  await page.getByLabel("Import a map").setInputFiles(map);
  const cells = (row) => page.getByRole("row", { name: row }).getByRole("cell").allTextContents();
  await ui.eventually(async () =>
    assert.deepEqual((await cells("5. map.csv")).slice(0, 10), (await cells("1. neural-sne")).slice(0, 10)),
  );
  assert.equal(await page.locator(".tiles canvas").count(), 5);
  await ui.assertAccessible(page);
  await page.getByLabel("Result", { exact: true }).selectOption("1");
  await ui.press(page, "Map");
  await ui.press(page, "Play");
  await page.locator(".captions text").first().waitFor();
  await page.getByLabel(/^Map\./).press("Enter");
  await ui.button(page, "Put the values back").waitFor();
  await page.locator("aside input[type=range]").last().press("End");
  await page.locator(".ring circle[r='11']").first().waitFor();
});

test("a class follows a link to a demo, and takes the tour", async (t) => {
  const hash = "#example=mnist&method=autoencoder&layers=16&batch=256&epochs=1&learning_rate=0.01&seed=3";
  const page = await ui.visit(t, { hash });
  await ui.until(page, /Done. 10,000 rows/);
  await ui.press(page, "Tour");
  await ui.press(page, "Next");
  await page.getByText("2 of 7").waitFor();
  await page.getByText("Advanced").click();
  await ui.press(page, "Copy a link to this demo");
  const shared = new URLSearchParams((await page.getByLabel("Link", { exact: true }).inputValue()).split("#")[1]);
  for (const [name, value] of new URLSearchParams(hash.slice(1))) assert.equal(shared.get(name), value);
  await ui.assertAccessible(page);
});
