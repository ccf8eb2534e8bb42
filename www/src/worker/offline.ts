// The service worker. A version is stored whole or not at all, and takes over only when no tab uses the last one.

import { relaxedSimd } from "wasm-feature-detect";

const worker = self as unknown as ServiceWorkerGlobalScope;
const { scope } = worker.registration;
const [SITE, EXAMPLES] = [`${scope} site ${VERSION}`, `${scope} examples`];

async function store() {
  const kind = (await relaxedSimd()) ? "plain" : "relaxed";
  const unused = Object.values(MODULES).map((module) => module[kind]);
  const files = Object.entries(OFFLINE).filter(([path]) => !unused.includes(path));
  const cache = await caches.open(SITE);
  await cache.addAll(files.map(([path, integrity]) => new Request(path, { integrity, cache: "no-cache" })));
}

worker.oninstall = (event) => event.waitUntil(store());

worker.onactivate = (event) => {
  const dropOld = async () => {
    const old = (await caches.keys()).filter((name) => name.startsWith(`${scope} site`) && name !== SITE);
    await Promise.all(old.map((name) => caches.delete(name)));
  };
  event.waitUntil(dropOld().then(() => worker.clients.claim()));
};

async function answer(request: Request, path: string) {
  const cache = await caches.open(path in OFFLINE ? SITE : EXAMPLES);
  const kept = await cache.match(path);
  if (kept) return kept;
  const response = await fetch(request);
  if (response.ok && !(path in OFFLINE)) cache.put(path, response.clone()).catch(() => {});
  return response;
}

worker.onfetch = (event) => {
  const path = event.request.url.split(/[?#]/)[0].replace(scope, "") || "index.html";
  if (path in OFFLINE || path.startsWith("examples/")) event.respondWith(answer(event.request, path));
};
