// Loads the program, and calls it in each of the browser's frames. A hidden tab gets none.
import { canvas, fail } from "./browser.js";
import { fit, listen } from "./input.js";
import load, { Page } from "./stridelab.js";

// A module with one function, of the type `() -> v128`.
const SIMD_PROBE = [0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 123];
const LONGEST_WAIT_FOR_WORKER_MS = 3000;

// Only a cross-origin isolated page gets a fine clock. Where the host sets no headers for that, isolate.js adds them,
// from the next load on. Returns whether that load has been asked for.
async function reloadToIsolate() {
  try {
    const hasTried = sessionStorage.getItem("isolating");
    sessionStorage.removeItem("isolating");
    if (crossOriginIsolated || hasTried) return false;
    await navigator.serviceWorker.register("isolate.js");
    const timeout = new Promise((resolve) => setTimeout(resolve, LONGEST_WAIT_FOR_WORKER_MS));
    if (!(await Promise.race([navigator.serviceWorker.ready, timeout]))) return false;
    sessionStorage.setItem("isolating", "yes");
    location.reload();
    return true;
  } catch {
    // As over plain HTTP. The program measures the coarser clock, and shows its figures accordingly.
    return false;
  }
}

function browserName() {
  const agent = navigator.userAgent;
  // Each also claims to be the ones after it.
  const marks = { Edge: "Edg", Opera: "OPR", Firefox: "Firefox", Chrome: "Chrome", Safari: "Version" };
  const names = Object.entries(marks).map(([name, mark]) => [name, agent.match(`${mark}/(\\d+)`)?.[1]]);
  const system = ["Android", "iPhone", "iPad", "CrOS", "Windows", "Mac", "Linux"].find((name) => agent.includes(name));
  return `${names.find(([, version]) => version)?.join(" ") ?? "a browser"} on ${system ?? "an unknown system"}`;
}

async function start() {
  if (!globalThis.WebAssembly?.validate(new Uint8Array(SIMD_PROBE))) {
    throw new Error("This browser has no WebAssembly with SIMD, or has it turned off. Try a current Chrome or Firefox.");
  }
  if (await reloadToIsolate()) return;
  await load({ module_or_path: "stridelab_bg.wasm" });
  const query = [...new URLSearchParams(location.search)].flat();
  const page = await Page.open(canvas, query, browserName(), navigator.userAgent);
  const [width, height] = page.fixedSize() ?? [];
  if (width) Object.assign(canvas.style, { position: "absolute", width: `${width}px`, height: `${height}px` });
  listen(page);
  document.getElementById("message").hidden = true;
  canvas.focus();

  const frame = () => {
    try {
      fit(page);
      const summary = page.frame();
      if (summary) console.log(summary);
      requestAnimationFrame(frame);
    } catch (error) {
      fail(error.message);
    }
  };
  requestAnimationFrame(frame);
}

start().catch((error) => fail(error.message));
