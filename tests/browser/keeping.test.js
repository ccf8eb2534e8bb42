// Projects: in the browser's storage, and as files.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import * as ui from "./support.js";

const EVERYTHING = [
  [0.01, 0.01],
  [0.99, 0.01],
  [0.99, 0.99],
  [0.01, 0.99],
];

test("a project survives a reload, reopens whole from its file, and can be erased", async (t) => {
  const page = await ui.visit(t);
  await ui.open(page, ui.blobs());
  await ui.run(page, "umap");
  await ui.run(page, "pca");
  await page.getByLabel("Place a sample").setInputFiles({ ...ui.blobs(60), name: "more.csv" });
  await ui.until(page, /60 rows placed/);
  await ui.press(page, "Lasso");
  await ui.drag(page, ".map-view canvas", EVERYTHING);
  await page.getByLabel("Name of population 1").waitFor();
  await ui.press(page, "Undo");
  await page.getByLabel("Name of population 1").waitFor({ state: "detached" });
  await ui.press(page, "Redo");
  await ui.press(page, "DBSCAN");
  await ui.until(page, /^/);
  const maps = async (own) => {
    const all = [];
    for (const key of ["1", "2", "3"]) {
      await own.getByLabel("Result", { exact: true }).selectOption(key);
      all.push(await ui.exportedRows(own));
    }
    return all;
  };
  const before = await maps(page);
  assert(before[1][0].population && before[2][0].dbscan && !before[0][0].population);
  await ui.press(page, "Project");
  const project = await ui.download(page, "Save project");
  await page.waitForTimeout(800);
  await page.reload();
  await ui.until(page, /The project is open/);
  assert.deepEqual(await maps(page), before);

  await ui.press(page, "Project");
  await page.getByRole("dialog").getByText("more.csv").waitFor();
  await ui.assertAccessible(page);
  await ui.press(page, "Erase what is stored");
  await page.getByText("None of your data is stored").waitFor();
  await page.reload();
  await page.getByText("No file is open").waitFor();
  await ui.open(page, project, /The project is open/);
  assert.deepEqual(await maps(page), before);
});

test("a project of format 1 still opens with its map, and a newer one is refused", async (t) => {
  const page = await ui.visit(t);
  await ui.open(page, "tests/fixtures/project-1.lowland", /The project is open/);
  const newer = readFileSync("tests/fixtures/project-1.lowland", "latin1").replace(
    'format_version\\":1',
    'format_version\\":9',
  );
  await page
    .getByLabel("Open data")
    .setInputFiles({ ...ui.file("newer.lowland", ""), buffer: Buffer.from(newer, "latin1") });
  await page.getByRole("alert").getByText("from a newer Lowland").waitFor();
  const expected = readFileSync("tests/fixtures/model-1-map.csv", "utf8").trim().split("\n").slice(1);
  const rows = await ui.exportedRows(page);
  assert.equal(rows.length, expected.length);
  for (const [at, [, , x, y, , , population]] of expected.map((line) => line.split(",")).entries()) {
    assert(Math.hypot(rows[at].map_x - x, rows[at].map_y - y) < 1e-4 && rows[at].population === population);
  }
});

test("labels that come after a map colour it", async (t) => {
  const page = await ui.visit(t);
  await ui.open(page, ui.blobs(30));
  await ui.run(page, "pca");
  await ui.open(page, ui.file("batches.csv", `batch\n${"first\nsecond\n".repeat(15)}`));
  await page.getByRole("button", { name: "second 15" }).waitFor();
  assert.equal((await ui.exportedRows(page))[1].batch, "second");
});
