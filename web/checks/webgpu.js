// The shaders as Chromium's own compiler reads them, on its software adapter.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Site, WEBGPU_IN_SOFTWARE } from "./harness.js";

const site = await Site.start("chromium", WEBGPU_IN_SOFTWARE);
after(() => site.stop());
// The part of the picture that no card or caption covers, in a page of 1280×800.
const AREA = { left: 335, right: 1275, top: 80, bottom: 410 };

for (const scene of ["fountain", "galaxy", "smoke"]) {
  test(`WebGPU draws ${scene} as the CPU does`, async (test) => {
    const pictures = [];
    for (const renderer of ["gpu", "cpu"]) {
      const query = `?scene=${scene}&particles=100k&warmup=90&frames=3&renderer=${renderer}&adapter=any`;
      const tab = await site.open(test, query);
      const { settings, machine } = await tab.summary();
      assert.deepEqual([settings.renderer, machine.name.includes("BrowserWebGpu")], [renderer, renderer === "gpu"]);
      await tab.frames(90);
      const { data, width } = await tab.screenshot(`${scene}-${renderer}`);
      const rows = Array.from({ length: AREA.bottom - AREA.top }, (_, row) => 4 * (AREA.top + row) * width);
      const channels = rows.flatMap((start) => [...data.subarray(start + 4 * AREA.left, start + 4 * AREA.right)]);
      pictures.push(channels.filter((_, at) => at % 4 < 3));
    }
    const differences = pictures[0].map((channel, at) => Math.abs(channel - pictures[1][at]));
    const most = differences.reduce((a, b) => Math.max(a, b));
    const close = differences.filter((steps) => steps <= 2).length / differences.length;
    test.diagnostic(`at most ${most} of 255 steps apart; ${(100 * close).toFixed(2)}% of the channels within 2`);
    assert.ok(pictures[1].filter((channel) => channel > 90).length > 1000, "the picture is not empty");
    assert.ok(most <= 8 && close >= 0.99);
  });
}

test("a software adapter is left alone unless the address takes it", async (test) => {
  const tab = await site.open(test, "?particles=2k&warmup=0&frames=2");
  assert.equal((await tab.summary()).settings.renderer, "cpu");
});

test("a lost device gives a message, and a way on", async (test) => {
  const tab = await site.open(test, "?particles=2k&renderer=gpu&adapter=any", () => {
    const request = GPUAdapter.prototype.requestDevice;
    GPUAdapter.prototype.requestDevice = async function (wishes) {
      return (globalThis.device = await request.call(this, wishes));
    };
  });
  await tab.running();
  await tab.page.evaluate(() => device.destroy());
  assert.match(await tab.failure(), /lost/);
  assert.match(await tab.page.$eval("#on-cpu:not([hidden])", (link) => link.href), /renderer=cpu/);
});
