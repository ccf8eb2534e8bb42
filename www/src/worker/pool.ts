// Further engines that place files for this one. They start from the same blob, and so under the same policy.

import { Connection } from "../engine/connection";
import type { Tasks } from "../engine/protocol";

const MOST_HELPERS = 7;

/** The helpers work from the last file to the second. `take` gives a file's result if it is ready. */
export function share(module: WebAssembly.Module, model: Uint8Array<ArrayBuffer>, files: File[]) {
  const [placed, helpers] = [new Map<number, unknown>(), [] as Connection[]];
  let [next, reached] = [files.length, 0];

  async function help() {
    const helper = new Connection(location.href);
    helpers.push(helper);
    await helper.call("start", module);
    await helper.call("openEngine", "cpu");
    const task = (Task: unknown, file: File) => helper.call("execute", { Task }, [file]);
    const { map } = (await task(
      { Open: { add: false, adjustments: {} } },
      new File([model], "model"),
    )) as Tasks["Open"][1];
    while (--next > reached) {
      const own = next;
      placed.set(own, await task({ Assist: { run: map?.run.id } }, files[own]));
    }
  }

  // What a helper fails to do, the engine does itself.
  for (let count = 1; count < Math.min(navigator.hardwareConcurrency, files.length, MOST_HELPERS + 1); count++)
    help().catch(() => {});
  return {
    take(file: number) {
      const result = placed.get(file);
      reached = file;
      placed.delete(file);
      return result;
    },
    close() {
      for (const helper of helpers) helper.close();
    },
  };
}
