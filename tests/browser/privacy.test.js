import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import * as ui from "./support.js";

test("a full analysis asks only for the site's own files, and sends nothing", async (t) => {
  const page = await ui.visit(t, { serviceWorkers: "allow" });
  const seen = [];
  page.context().on("request", (request) => seen.push(request));
  await page.reload();
  await ui.open(page, { ...ui.blobs(150), name: "patient-4711.csv" });
  await ui.run(page, "neural-sne");
  await ui.exportedRows(page);
  for (const name of ["Groups", "DBSCAN", "Explain", "What moves it?", "Save"]) await ui.press(page, name);
  for (const name of ["PNG", "Save model"]) await ui.download(page, name);
  const isOwn = (url) => /^\/some\/folder\/[\w./-]*$/.test(url) && existsSync(url.replace("/some/folder", "dist"));
  assert(seen.length > 4 && page.site.requests.length > 4);
  for (const request of seen.filter((request) => !/^(blob|data):/.test(request.url()))) {
    assert(
      isOwn(request.url().replace(new URL(page.site.url).origin, "")) && request.method() === "GET",
      request.url(),
    );
  }
  for (const line of page.site.requests) assert(isOwn(line.replace("GET ", "")), line);
});

test("neither the page nor its workers can reach another server", async (t) => {
  const reached = [];
  const other = await ui.listen(t, (request, response) => {
    reached.push(request.url);
    response.end();
  });
  const page = await ui.visit(t);
  const send = (url) =>
    fetch(url, { mode: "no-cors" }).then(
      () => "sent",
      () => "blocked",
    );
  await ui.eventually(() => assert.equal(page.workers().length, 2));
  for (const place of [page, ...page.workers()])
    assert.equal(await place.evaluate(send, `${other.origin}/leak`), "blocked");
  // Without the policy the same request arrives, so it is the policy that stops it.
  const unguarded = await ui.visit(t, { bypassCSP: true });
  await unguarded.evaluate(send, `${other.origin}/control`);
  assert.deepEqual(reached, ["/control"]);
});

test("after one visit the site works offline, and half an update is never used", async (t) => {
  let updating = false;
  // The new page has arrived, but the service worker that lists it has not.
  const site = await ui.serve(t, (path, bytes) => {
    if (updating && path === "index.html") return "<title>Half new</title>";
    return updating && path === "offline.js" ? bytes.toString().replace(/ site \S{4}/, " site next") : bytes;
  });
  const page = await ui.visit(t, { site, serviceWorkers: "allow" });
  await ui.eventually(async () => assert(await page.evaluate(() => !!navigator.serviceWorker.controller)));
  updating = true;
  const state = await page.evaluate(async () => {
    const { installing } = await (await navigator.serviceWorker.ready).update();
    return new Promise((resolve) => installing.addEventListener("statechange", () => resolve(installing.state)));
  });
  assert.equal(state, "redundant");
  site.close();
  await page.reload();
  assert.equal(await page.title(), "Lowland");
  await ui.open(page, ui.blobs());
  await ui.run(page, "pca");
  ui.assertSeparated(await ui.exportedRows(page));
});

test("markup and formulas in names stay text", async (t) => {
  const [page, markup] = [await ui.visit(t), "<img src=x onerror=alert(1)>"];
  await ui.open(page, { ...ui.blobs(90, [markup, "=1+1", "c"], ["<b>u</b>", "v", "w"]), name: "<i>x.csv" });
  await ui.run(page, "pca");
  await ui.press(page, "Tables");
  await page.getByRole("rowheader", { name: markup }).first().waitFor();
  assert.equal(await page.locator("main img, aside img, b, i").count(), 0);
  assert.equal((await ui.exportedRows(page))[1].label, "'=1+1");
  await ui.press(page, "Save");
  assert.match((await ui.download(page, "SVG")).buffer.toString(), />&lt;img src=x onerror=alert\(1\)&gt;</);
});
