// Runs a Rust test program that was built for wasm32-unknown-unknown. Such a program cannot print: a test that fails
// traps, and the stack then names it.
import { readFile } from "node:fs/promises";

Error.stackTraceLimit = 40;
const { instance } = await WebAssembly.instantiate(await readFile(process.argv[2]));
process.exit(instance.exports.main(0, 0));
