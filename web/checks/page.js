// The page as its users meet it, in the browser that $PAGE_BROWSER names.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { PNG } from "pngjs";
import { eventually, native, Site } from "./harness.js";

const site = await Site.start(process.env.PAGE_BROWSER ?? "chromium");
after(() => site.stop());
// The middles of some buttons, in a page of 1280×800.
const SOA_BUTTON = [160, 217];
const COPY_BUTTON = [120, 779];
const COMPARE_BUTTON = [410, 697];
const SLIDE_MENU = [540, 22];
const AS_PNG = [533, 49];
const ALL_SLIDES_MENU = [625, 22];
const ALL_AS_PNG = [612, 49];
const HAND_IN_BUTTON = [533, 519];
const BLAST_TOOL = [1235, 441];

function column(path, name) {
  const [header, ...rows] = readFileSync(path, "utf8").trim().split("\n").map((line) => line.split(","));
  return rows.map((row) => row[header.indexOf(name)]);
}

test("it opens isolated on a host without headers, asks no other site, and shows moving particles", async (test) => {
  const tab = await site.open(test, "");
  await tab.running();
  assert.equal(await tab.page.evaluate(() => crossOriginIsolated), true);
  await tab.frames(100);
  const { data, width } = await tab.screenshot("start");
  const isLit = (x, y) => Math.max(...data.subarray(4 * (y * width + x), 4 * (y * width + x) + 3)) > 120;
  const column = Array.from({ length: 280 }, (_, row) => isLit(805, 120 + row));
  assert.ok(column.filter(Boolean).length > 50);
  assert.deepEqual(tab.requested.filter((url) => !url.startsWith(site.address)), []);
});

test("every kind of scene has the desktop's checksum, on both kernels and through switches", async (test) => {
  const cases = [
    ["fountain", { particles: "70k", switch: "5:layout=soa" }],
    ["smoke", { layout: "aos", switch: "3:kernel=scalar" }],
    ["galaxy", { layout: "soa-field", deletion: "swap", allocation: "doubling" }],
    ["snow", { layout: "hot-cold", passes: "fused" }],
    ["flock", { layout: "aosoa16" }],
    ["splash", { layout: "aos-scratch", particles: "5k" }],
  ];
  for (const [scene, own] of cases) {
    const flags = { particles: "20k", warmup: "20", frames: "12", ...own };
    const tab = await site.open(null, `?${new URLSearchParams({ scene, ...flags })}`);
    const expected = native("run", scene, ...Object.entries(flags).flatMap(([name, value]) => [`--${name}`, value]));
    const found = await tab.summary();
    await tab.page.close();
    const facts = ({ checksum, live, frames, settings }) => [checksum, live, frames, settings.layout];
    assert.deepEqual(facts(found), facts(expected), scene);
    assert.equal(found.settings.kernel, scene === "smoke" ? "scalar" : "simd128");
  }
});

test("a key and a click switch the layout, and the desktop opens the recording, which names the browser", async (test) => {
  const tab = await site.open(test, "?particles=20k&warmup=0");
  await tab.running();
  await tab.press("r", "2");
  await tab.click(SOA_BUTTON);
  await tab.press("r");
  const path = await site.downloaded("stridelab-fountain.csv");
  assert.deepEqual([...new Set(column(path, "layout"))], ["aosoa8", "aos", "soa"]);
  const report = native("report", path);
  const [, tickMs] = report.machine.name.match(/(?:Chrome|Firefox) \d+ on .*clock ticks at ([\d.]+) ms/);
  assert.ok(tickMs > 0 && tickMs <= 0.02, report.machine.name);
  const ticks = column(path, "move_ms").map((time) => time / tickMs);
  assert.ok(ticks.every((count) => Math.abs(count - Math.round(count)) < 1e-6) && Math.max(...ticks) > 0, `${ticks}`);

  await tab.drop({ "again.csv": readFileSync(path, "utf8") });
  await tab.hear(/recording is open/);
  await tab.frames(20);
  await tab.screenshot("recording");
});

test("a lesson runs to its measurement, which can be cancelled and started again", async (test) => {
  const tab = await site.open(test, "?lesson=layouts&particles=20k");
  await tab.running();
  await tab.press("2");
  const measure = () => eventually("the last step", () => tab.press("ArrowRight").then(() => tab.logged.includes("Working…")));
  await measure();
  await tab.screenshot("progress");
  await tab.press("Escape");
  await tab.hear(/stopped/);
  await tab.hear(/Working/);
  await measure();
  await tab.hear(/has been measured/);
  await tab.frames(20);
  await tab.screenshot("lesson");
});

test("a lesson downloads as numbered slides, and the desktop reports on the page that is handed in", async (test) => {
  const tab = await site.open(test, "?lesson=lanes&particles=2k");
  await tab.running();
  await tab.press("2", "PageDown", "PageDown", "3");
  await tab.screenshot("answered");
  await tab.click(ALL_SLIDES_MENU);
  await tab.click(ALL_AS_PNG);
  const archive = readFileSync(await site.downloaded("stridelab-lanes.zip"), "latin1");
  assert.ok(archive.includes("lanes-01.png") && archive.includes("lanes-10.png"));
  await tab.press("Escape");
  await tab.screenshot("lessons");
  await tab.click(HAND_IN_BUTTON);
  await site.downloaded("stridelab-lessons.html");
  const [{ lessons }] = native("report", site.downloads).pages;
  assert.deepEqual(lessons[0].predictions.map(({ mark }) => mark), ["undecided", "right"]);
});

test("a finger blasts a hole into the particles", async (test) => {
  const tab = await site.open(test, "?scene=drift&particles=100k");
  await tab.running();
  const [x, y] = [805, 230];
  const brightness = async (name) => {
    const { data, width } = await tab.screenshot(name);
    const offsets = Array.from({ length: 21 }, (_, offset) => offset + 10);
    return offsets.flatMap((down) => offsets.map((right) => data[4 * ((y + down) * width + x + right) + 2])).reduce((a, b) => a + b);
  };
  await tab.page.touchscreen.tap(...BLAST_TOOL);
  await tab.frames(200);
  const before = await brightness("untouched");
  await tab.page.touchscreen.touchStart(x, y);
  await eventually("a hole", async () => (await brightness("touched")) < before / 3);
  await tab.page.touchscreen.touchEnd();
});

test("Compare gives a result, whose slide is downloaded", async (test) => {
  const tab = await site.open(test, "?scene=orbits&particles=30k&warmup=0");
  await tab.running();
  await tab.page.keyboard.down("Control");
  await tab.press("4");
  await tab.page.keyboard.up("Control");
  await tab.click(COMPARE_BUTTON);
  await tab.hear(/Finished: stridelab compare/);
  await tab.frames(20);
  await tab.click(SLIDE_MENU);
  await tab.screenshot("compare");
  await tab.click(AS_PNG);
  const { width, data } = PNG.sync.read(readFileSync(await site.downloaded("stridelab-orbits-slide.png")));
  assert.ok(width === 1920 && new Set(data).size > 100);
});

test("a dropped scene reads the cloud that came with it, and its picture is downloaded", async (test) => {
  const tab = await site.open(test, "");
  await tab.running();
  const scene = "[[emitter]]\nshape = 'cloud'\nfile = 'clouds/three.ply'\nburst = 3";
  await tab.drop({ "mine.toml": scene });
  await tab.hear(/only the files that you drop/);
  const properties = ["x", "y", "z"].map((axis) => `property float ${axis}\n`).join("");
  const cloud = `ply\nformat ascii 1.0\nelement vertex 3\n${properties}end_header\n0 0 0\n1 2 0\n2 1 1\n`;
  await tab.drop({ "three.ply": cloud, "mine.toml": scene });
  await tab.frames(10);
  await tab.press("r", "r");
  assert.deepEqual([...new Set(column(await site.downloaded("stridelab-mine.csv"), "live"))], ["3"]);
  await tab.press("p");
  assert.equal(readFileSync(await site.downloaded("stridelab-mine.png")).toString("latin1", 1, 4), "PNG");
});

test("a finger switches the layout, and the copied link carries it", async (test) => {
  const tab = await site.open(test, "?scene=smoke&particles=9k", () => {
    if (navigator.clipboard) navigator.clipboard.writeText = (text) => console.log(text);
  });
  await tab.running();
  await tab.page.touchscreen.tap(...SOA_BUTTON);
  await tab.frames(20);
  await tab.click(COPY_BUTTON);
  const { searchParams } = new URL(await tab.hear(/^http/));
  assert.deepEqual(Object.fromEntries(searchParams), { scene: "smoke", layout: "soa", particles: "9000" });
});

test("a hidden tab adds no frames to a recording", async (test) => {
  const tab = await site.open(test, "?scene=drift&particles=2k&warmup=0");
  await tab.running();
  await tab.page.evaluate(() => {
    globalThis.shown = 0;
    const count = () => (shown++, requestAnimationFrame(count));
    count();
  });
  await tab.press("r");
  const other = await site.browser.newPage();
  await other.bringToFront();
  await eventually("the tab to be hidden", () => tab.page.evaluate(() => document.hidden));
  await sleep(3000);
  await other.close();
  await tab.page.bringToFront();
  await tab.press("r");
  const rows = column(await site.downloaded("stridelab-drift.csv"), "frame").length;
  assert.ok(rows > 0 && rows <= (await tab.page.evaluate(() => shown)), `${rows}`);
});

test("what cannot run gets a message, in which a value stays text", async (test) => {
  const withoutSimd = () => (WebAssembly.validate = () => false);
  const cases = [
    ["?layout=<img src=x>", /`layout=<img src=x>`: expected/],
    ["?particles=900M", /900000000 particles need about .* GiB.*would fit/],
    ["?threads=4", /`threads=4` is unavailable here: the page runs on one thread/],
    ["?allocation=reserve", /cannot reserve addresses/],
    ["?renderer=gpu", /`renderer=gpu` is unavailable here/],
    ["", /no WebAssembly with SIMD/, withoutSimd],
  ];
  for (const [query, words, prepare] of cases) {
    const tab = await site.open(test, query, prepare);
    assert.match(await tab.failure(), words);
    assert.equal(await tab.page.$("img"), null);
    if (query.includes("900M")) await tab.screenshot("message");
  }
});
