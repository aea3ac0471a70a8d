// Passes the pointer, the keyboard, files and the canvas's size on to the program.
import { canvas } from "./browser.js";
import { holdFile, Phase } from "./stridelab.js";

// More would cost the CPU's renderer much, and show little.
const MAX_PIXELS_PER_CSS_PIXEL = 2;
// The file and what is read from it must both fit into WebAssembly's memory.
const MAX_FILE_BYTES = 512 * 2 ** 20;
const WHEEL_LINE_PIXELS = 40;

// Call it before each frame: setting a canvas's size clears it.
export function fit(page) {
  // A phone shrinks the page to its screen.
  const scale = Math.min(devicePixelRatio * Math.min(visualViewport.scale, 1), MAX_PIXELS_PER_CSS_PIXEL);
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * scale));
  if (fit.latest === `${width} ${height}`) return;
  fit.latest = `${width} ${height}`;
  Object.assign(canvas, { width, height });
  page.resize(width, height, scale);
}

// The browser keeps its own shortcuts, but for those that choose a tab of ours and select a field's text.
function isOurs({ key, code, ctrlKey, metaKey, altKey }) {
  if (ctrlKey || metaKey) return /^(Digit[1-5]|KeyA)$/.test(code);
  return !altKey && !["F6", "F11", "F12"].includes(key);
}

async function open(page, files) {
  const large = files.find((file) => file.size > MAX_FILE_BYTES);
  if (large) return page.complain(`${large.name} has over 512 MiB, which is more than a page can hold.`);
  try {
    for (const file of files) holdFile(file.name, new Uint8Array(await file.arrayBuffer()));
  } catch (error) {
    return page.complain(`The file could not be read: ${error.message}`);
  }
  // Point clouds that come with a scene are for that scene to read.
  const scenes = files.filter((file) => /\.toml$/i.test(file.name));
  for (const file of (scenes.length ? scenes : files).slice(0, 2)) page.openFile(file.name);
}

export function listen(page) {
  const on = (target, type, handle) =>
    target.addEventListener(
      type,
      (event) => {
        if ("shiftKey" in event) page.modifiers(event.altKey, event.ctrlKey, event.shiftKey, event.metaKey);
        handle(event);
      },
      { passive: false },
    );

  const point = (event, phase) => {
    if (event.pointerType === "touch") page.touch(phase, event.offsetX, event.offsetY, event.pointerId);
    if (event.isPrimary) page.pointer(phase, event.offsetX, event.offsetY, event.button);
  };
  on(canvas, "pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    point(event, Phase.Down);
  });
  on(canvas, "pointermove", (event) => point(event, Phase.Move));
  on(canvas, "pointerup", (event) => point(event, Phase.Up));
  on(canvas, "pointercancel", (event) => point(event, Phase.Up));
  on(canvas, "pointerleave", (event) => event.isPrimary && page.pointer(Phase.Gone, 0, 0, 0));
  on(canvas, "contextmenu", (event) => event.preventDefault());
  on(canvas, "wheel", (event) => {
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE_PIXELS;
    page.wheel(event.deltaX * unit, event.deltaY * unit);
  });

  on(canvas, "keydown", (event) => {
    if (!isOurs(event)) return;
    event.preventDefault();
    page.key(event.key, event.code, true, event.repeat);
  });
  on(canvas, "keyup", (event) => page.key(event.key, event.code, false, false));
  on(canvas, "focus", () => page.focus(true));
  on(canvas, "blur", () => page.focus(false));
  on(document, "copy", () => page.copy());
  on(document, "paste", (event) => page.paste(event.clipboardData.getData("text")));

  const chooser = document.getElementById("files");
  on(chooser, "change", () => {
    open(page, [...chooser.files]);
    // So that the same file can be chosen again.
    chooser.value = "";
  });
  on(document, "dragover", (event) => event.preventDefault());
  on(document, "drop", (event) => {
    event.preventDefault();
    open(page, [...event.dataTransfer.files]);
  });
}
