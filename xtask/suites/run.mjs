// Runs the wasm32 build of the determinism suite: node run.mjs MODULE.wasm
import { readFile } from "node:fs/promises";

const { instance } = await WebAssembly.instantiate(await readFile(process.argv[2]));
const start = instance.exports.check_digests();
const bytes = new Uint8Array(instance.exports.memory.buffer, start);
const report = new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)));

const passed = report.startsWith("+");
(passed ? console.log : console.error)(report.slice(1));
process.exitCode = passed ? 0 : 1;
