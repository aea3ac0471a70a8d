// What the program asks of the browser. crates/web/src/page/browser.rs declares these functions.

export const canvas = document.querySelector("canvas");
const element = (id) => document.getElementById(id);

export function putPixels(bytes, left, top, width) {
  const pixels = new Uint8ClampedArray(bytes.buffer, bytes.byteOffset, bytes.length);
  canvas.getContext("2d", { alpha: false }).putImageData(new ImageData(pixels, width), left, top);
}

export function download(name, bytes) {
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  // A browser may first ask where to save it.
  setTimeout(() => URL.revokeObjectURL(href), 600_000);
}

export function setUnsaved(isUnsaved) {
  onbeforeunload = isUnsaved ? (event) => event.preventDefault() : null;
}

export function chooseFiles() {
  element("files").click();
}

export async function copyText(text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // A page that is served over plain HTTP has no clipboard.
    prompt("Copy this:", text);
  }
}

export function linkWith(namesAndValues) {
  const pairs = namesAndValues.flatMap((name, at) => (at % 2 ? [] : [[name, namesAndValues[at + 1]]]));
  return new URL(`?${new URLSearchParams(pairs)}`, location.href).href;
}

export function setCursor(name) {
  canvas.style.cursor = name;
}

export function setFullscreen(isFull) {
  // Where it is refused, as on a phone, the presentation fills the page.
  (isFull ? document.documentElement.requestFullscreen?.() : document.exitFullscreen?.())?.catch(() => {});
}

export function announce(text) {
  element("announcement").textContent = text;
  console.info(text);
}

// Only the first failure is shown, since any later one follows from it.
export function fail(text) {
  if (!element("ways-on").hidden) return;
  const onCpu = new URL(location.href);
  onCpu.searchParams.set("renderer", "cpu");
  Object.assign(element("on-cpu"), { href: onCpu, hidden: !/GPU|adapter|device/i.test(text) });
  element("text").textContent = text;
  element("message").hidden = element("ways-on").hidden = false;
  console.error(text);
}
