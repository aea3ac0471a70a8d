// Serves target/web/ as a plain static host does, under a folder and with no headers of its own, and opens it in a browser.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { basename, delimiter, extname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { PNG } from "pngjs";
import puppeteer from "puppeteer-core";

const TARGET = fileURLToPath(new URL("../../target", import.meta.url));
export const FOLDER = join(TARGET, "web");
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".wasm": "application/wasm" };
// It only keeps a broken build from hanging.
const PATIENCE_MS = 240_000;
const PROGRAMS = { chromium: ["chromium", "chromium-browser", "google-chrome"], firefox: ["firefox-esr", "firefox"] };
export const WEBGPU_IN_SOFTWARE = [
  "--enable-unsafe-webgpu",
  "--use-webgpu-adapter=swiftshader",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-angle=swiftshader",
];

// The JSON that the desktop's program prints for these arguments.
export function native(...words) {
  const program = process.env.STRIDELAB ?? join(TARGET, "debug", "stridelab");
  return JSON.parse(execFileSync(program, [...words, "--json"], { stdio: ["ignore", "pipe", "pipe"] }));
}

// Returns the first value of `look` that is true.
export async function eventually(what, look) {
  for (const start = Date.now(); Date.now() - start < PATIENCE_MS; await sleep(50)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`gave up waiting for ${what}`);
}

async function serve() {
  const server = createServer((request, response) => {
    const name = request.url.match(/^\/some\/folder\/([\w.]*)(\?|$)/)?.[1];
    const file = join(FOLDER, name || "index.html");
    if (name === undefined || !existsSync(file)) return response.writeHead(404).end();
    response.writeHead(200, { "Content-Type": TYPES[extname(file)] ?? "application/octet-stream" });
    response.end(readFileSync(file));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return server;
}

function findProgram(kind) {
  const places = process.env.PATH.split(delimiter).flatMap((folder) => PROGRAMS[kind].map((name) => join(folder, name)));
  const found = places.find(existsSync);
  if (!found) throw new Error(`none of ${PROGRAMS[kind].join(", ")} is on the path`);
  return found;
}

export class Site {
  // `kind` is "chromium" or "firefox".
  static async start(kind, flags = kind === "chromium" ? ["--disable-gpu"] : []) {
    const [server, downloads] = [await serve(), mkdtempSync(join(tmpdir(), "stridelab-"))];
    const asRoot = process.getuid?.() === 0 ? ["--no-sandbox"] : [];
    const options = {
      chromium: {
        args: ["--disable-quic", "--disable-component-update", ...asRoot, ...flags],
        downloadBehavior: { policy: "allow", downloadPath: downloads },
      },
      firefox: {
        browser: "firefox",
        extraPrefsFirefox: {
          "browser.download.folderList": 2,
          "browser.download.dir": downloads,
          "browser.download.alwaysOpenPanel": false,
        },
      },
    }[kind];
    const defaultViewport = { width: 1280, height: 800 };
    const browser = await puppeteer.launch({ executablePath: findProgram(kind), defaultViewport, ...options });
    const address = `http://localhost:${server.address().port}/some/folder/`;
    return Object.assign(new Site(), { kind, server, downloads, browser, address });
  }

  // `prepare` runs in the page before its own scripts. The tab is closed when `test` ends.
  async open(test, query, prepare) {
    const tab = new Tab(this, await this.browser.newPage());
    test?.after(() => tab.page.close());
    if (prepare) await tab.page.evaluateOnNewDocument(prepare);
    // The first visit reloads itself, which may cut this navigation short. What follows waits for the page anyway.
    await tab.page.goto(this.address + query).catch((error) => tab.logged.push(`navigation: ${error.message}`));
    return tab;
  }

  // The path of a download, once it has ended.
  downloaded(name) {
    const path = join(this.downloads, name);
    return eventually(name, () => existsSync(path) && statSync(path).size > 0 && path);
  }

  async stop() {
    await this.browser.close();
    this.server.close();
    rmSync(this.downloads, { recursive: true });
  }
}

class Tab {
  logged = [];
  errors = [];
  requested = [];

  constructor(site, page) {
    Object.assign(this, { site, page });
    page.on("console", (message) => (message.type() === "error" ? this.errors : this.logged).push(message.text()));
    page.on("pageerror", (error) => this.errors.push(error.message));
    page.on("request", (request) => this.requested.push(request.url()));
  }

  // As `eventually`, but an error in the page ends the wait.
  #until(what, look) {
    return eventually(what, () => {
      if (this.errors.length) throw new Error(`while waiting for ${what}: ${this.errors.join("\n")}`);
      return look();
    });
  }

  // Takes the first line of the console that matches.
  async hear(pattern) {
    const line = await this.#until(pattern, () => this.logged.find((text) => pattern.test(text)));
    this.logged.splice(this.logged.indexOf(line), 1);
    return line;
  }

  async summary() {
    return JSON.parse(await this.hear(/^\{/));
  }

  async running() {
    // Asking fails while the page reloads.
    const isRunning = () => this.page.evaluate(() => document.getElementById("message").hidden).catch(() => false);
    await this.#until("the page to start", isRunning);
    await this.frames(3);
  }

  // The text of the message that covers the page.
  failure() {
    const read = () => !document.getElementById("ways-on").hidden && document.getElementById("text").innerText;
    return eventually("a message", () => this.page.evaluate(read).catch(() => false));
  }

  async frames(count) {
    for (let frame = 0; frame < count; frame++) await this.page.evaluate(() => new Promise(requestAnimationFrame));
  }

  async press(...keys) {
    for (const key of keys) {
      await this.page.keyboard.press(key);
      await this.frames(4);
    }
  }

  async click([x, y]) {
    await this.page.mouse.click(x, y);
    await this.frames(20);
  }

  // `files` has each name's text.
  drop(files) {
    return this.page.evaluate((files) => {
      const dataTransfer = new DataTransfer();
      for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
      document.dispatchEvent(Object.assign(new Event("drop"), { dataTransfer }));
    }, files);
  }

  // The page's pixels, which are also kept in target/screenshots/ to be looked at.
  async screenshot(name) {
    const [bytes, folder] = [Buffer.from(await this.page.screenshot()), join(TARGET, "screenshots")];
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `${this.site.kind}-${basename(name)}.png`), bytes);
    return PNG.sync.read(bytes);
  }
}
