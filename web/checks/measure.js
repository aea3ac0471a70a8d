// Prints the page's figures, in headless Chromium with no GPU. Each timing is the median of its rounds.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { eventually, FOLDER, native, Site } from "./harness.js";

const ROUNDS = Number(process.env.ROUNDS ?? 5);
const MILLION = { scene: "fountain", particles: "1M", frames: "60", size: "1280x720", renderer: "cpu" };

// Notes when each picture is put on the canvas.
function watchPictures() {
  const put = CanvasRenderingContext2D.prototype.putImageData;
  globalThis.pictures = [];
  CanvasRenderingContext2D.prototype.putImageData = function (...words) {
    put.apply(this, words);
    pictures.push(Date.now());
  };
}

// In a new profile, so that it includes the service worker's reload and compiling the module.
async function round() {
  const site = await Site.start("chromium");
  await sleep(2000);
  const opened = Date.now();
  const first = await site.open(null, "", watchPictures);
  const read = () => first.page.evaluate(() => pictures).catch(() => []);
  // The first paint has only the panels, and the next two show that the particles move.
  const startMs = (await eventually("pictures", async () => (await read())[2])) - opened;
  // Past the warm-up, in which there are fewer particles.
  await eventually("the warm-up", async () => (await read()).length > 400);
  await sleep(5000);
  const times = (await read()).slice(400);
  const perSecond = (1000 * (times.length - 1)) / (times.at(-1) - times[0]);
  await first.page.close();

  const { scene, ...flags } = { ...MILLION, threads: "1", kernel: "avx2" };
  const inPage = await (await site.open(null, `?${new URLSearchParams(MILLION)}`)).summary();
  await site.stop();
  const onDesktop = native("run", scene, ...Object.entries(flags).flatMap(([name, value]) => [`--${name}`, value]));
  if (inPage.checksum !== onDesktop.checksum) throw new Error("the checksums differ");
  const [pageMs, nativeMs] = [inPage.total.p50_ms, onDesktop.total.p50_ms];
  return { startMs, perSecond, pageMs, nativeMs, ratio: pageMs / nativeMs, inPage, onDesktop };
}

const rounds = [];
while (rounds.length < ROUNDS) rounds.push(await round());
const figure = (name, digits) => {
  const values = rounds.map((round) => round[name]).sort((a, b) => a - b);
  const [least, median, most] = [0, values.length >> 1, -1].map((at) => values.at(at).toFixed(digits));
  return `${median} (${least} to ${most})`;
};
const bytes = readdirSync(FOLDER).reduce((sum, name) => sum + gzipSync(readFileSync(join(FOLDER, name))).length, 0);
const { inPage, onDesktop } = rounds.at(-1);
const stages = Object.entries(inPage.stages).map(([name, { p50_ms }]) => {
  return `${name} ${p50_ms.toFixed(2)} / ${onDesktop.stages[name]?.p50_ms.toFixed(2)}`;
});
console.log(`${inPage.machine.name}, against ${onDesktop.machine.name}; ${ROUNDS} rounds
from opening the address to moving particles: ${figure("startMs", 0)} ms
the download, under gzip: ${(bytes / 1e6).toFixed(2)} MB
pictures a second at 250k, in a page of 1280×800: ${figure("perSecond", 1)}
a drawn frame of 1M: ${figure("pageMs", 1)} ms
the same natively, on one thread with AVX2: ${figure("nativeMs", 1)} ms
their ratio: ${figure("ratio", 2)}
stages of the last round, in ms, page / native: ${stages.join(", ")}`);
