// Rewrites a module for browsers without relaxed SIMD, which refuse all of it otherwise. That takes seconds, and a
// second build would take minutes.

import { parse, print } from "@bytecodealliance/jco-transpile/wasm-tools";

/** For each relaxed instruction, a result that its specification allows. @type {Record<string, string>} */
const PLAIN = {
  madd: "local.set $addend LANES.mul local.get $addend LANES.add",
  nmadd: "local.set $addend LANES.mul LANES.neg local.get $addend LANES.add",
  min: "LANES.pmin",
  max: "LANES.pmax",
  laneselect: "v128.bitselect",
};

/** @param {string} text One function. */
function rewrite(text) {
  const plain = text.replace(/^ +(\w+)\.relaxed_(\w+)$/gm, (line, lanes, name) => {
    if (!PLAIN[name]) throw new Error(`There is no plain form of ${line.trim()}.`);
    return PLAIN[name].replaceAll("LANES", lanes);
  });
  // The new local comes last, so the others keep their numbers.
  return plain === text ? text : plain.replace(/^.*\n( +\(local .*\n)?/, (head) => `${head}(local $addend v128)\n`);
}

/** @param {Uint8Array} bytes */
export async function withPlainSimd(bytes) {
  const functions = (await print(bytes)).split(/(?<=\n)(?= {2}\(func )/);
  return parse(functions.map(rewrite).join(""));
}
