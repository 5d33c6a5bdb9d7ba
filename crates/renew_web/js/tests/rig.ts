import { type ChildProcessWithoutNullStreams, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { type BrowserContext, test as base, expect, type Page } from "@playwright/test";
import type { Scene } from "renew-web";

declare global {
  /** The viewer's, in a page. */
  const scene: Scene;
}

export const SAMPLE = resolve("../../../docs/samples/orrery.usda");

function program(name: "RENEW" | "WEB_PEER"): string {
  const path = process.env[name];
  if (!path) throw new Error(`${name} is not set: run \`cargo xtask web test\``);
  return path;
}

/** A native program that is talked to in lines. */
export class Process {
  log = "";
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #lines: AsyncIterator<string>;

  constructor(path: string, args: string[]) {
    this.#child = spawn(path, args);
    this.#child.stderr.on("data", (text) => {
      this.log += text;
    });
    this.#lines = createInterface(this.#child.stdout)[Symbol.asyncIterator]();
  }

  async line(): Promise<string> {
    const { done, value } = await this.#lines.next();
    if (done) throw new Error(`it has ended: ${this.log}`);
    return value;
  }

  ask(line = ""): Promise<string> {
    this.#child.stdin.write(`${line}\n`);
    return this.line();
  }

  async kill(): Promise<void> {
    if (this.#child.kill("SIGKILL")) await once(this.#child, "exit");
  }
}

/** Servers, native clients and tabs, which all end with the test. */
export class Rig {
  readonly folder = mkdtempSync(join(tmpdir(), "renew-web-"));
  readonly state = join(this.folder, "state");
  /** What went wrong in any tab, and what any asked of another host. */
  readonly faults: string[] = [];
  readonly #processes: Process[] = [];

  constructor(readonly context: BrowserContext) {}

  start(name: "RENEW" | "WEB_PEER", ...args: string[]): Process {
    const started = new Process(program(name), args);
    this.#processes.push(started);
    return started;
  }

  /** Writes a stage in metres. */
  file(prims: string): string {
    const path = join(this.folder, "scene.usda");
    writeFileSync(path, `#usda 1.0\n(\nmetersPerUnit = 1\n)\n${prims}\n`);
    return path;
  }

  /** Serves a file for editing. Another such server has the same addresses. */
  async serve(file = SAMPLE, ...args: string[]): Promise<Process> {
    const server = this.start("RENEW", "serve", file, "--state", this.state, "--http=127.0.0.1:0", ...args);
    await server.line();
    return server;
  }

  invite(...args: string[]): string {
    return execFileSync(program("RENEW"), ["invite", "--state", this.state, ...args], {
      encoding: "utf8",
    }).trim();
  }

  link(name: string, ...rights: string[]): string {
    return this.invite(name, "--link", ...rights.map((path) => `--edit=${path}`));
  }

  /** Opens a page. Without `webgl` it has no 3D view, which saves seconds where there is no GPU. */
  async visit(link: string, { webgl = true } = {}): Promise<Page> {
    const page = await this.context.newPage();
    page.on("pageerror", (error) => this.faults.push(error.stack ?? error.message));
    page.on(
      "console",
      (it) => /THREE|Security Policy/.test(it.text()) && it.type() === "error" && this.faults.push(it.text()),
    );
    page.on("request", (it) => new URL(it.url()).host !== new URL(link).host && this.faults.push(it.url()));
    if (!webgl) await page.addInitScript("HTMLCanvasElement.prototype.getContext = () => null");
    await page.goto(link);
    return page;
  }

  /** As `visit`, and waits for the scene. */
  async open(link: string, options = { webgl: true }): Promise<Page> {
    const page = await this.visit(link, options);
    await expect(page.getByRole("treeitem").first()).toBeVisible();
    return page;
  }

  async end(): Promise<void> {
    await Promise.all(this.#processes.map((it) => it.kill()));
    rmSync(this.folder, { recursive: true, force: true });
  }
}

export const test = base.extend<{ rig: Rig }>({
  rig: async ({ context }, use) => {
    const rig = new Rig(context);
    await use(rig);
    await rig.end();
    expect(rig.faults).toEqual([]);
  },
});

export const FLAT = { webgl: false };

export function row(page: Page, name: string) {
  return page.getByRole("treeitem", { name, exact: true });
}

export async function type(page: Page, field: string, text: string): Promise<void> {
  const input = page.getByRole("textbox", { name: field, exact: true });
  await input.fill(text);
  await input.press("Enter");
}

export function positionOf(page: Page, path: string): Promise<number[]> {
  return page.evaluate((path) => [...scene.worldMatrix(scene.find(path) ?? 0).slice(12, 15)], path);
}

export function childrenOf(page: Page, path: string): Promise<string[]> {
  return page.evaluate(
    (path) => Array.from(scene.children(scene.find(path) ?? 0), (it) => scene.info(it).name),
    path,
  );
}

/** A thousand prims for each street: itself, and 999 cubes. */
export function city(streets: number): string {
  const at = (x: number, z: number) =>
    `double3 xformOp:translate = (${x}, 0, ${z})\nuniform token[] xformOpOrder = ["xformOp:translate"]\n`;
  const street = (z: number) =>
    Array.from({ length: 999 }, (_, x) => `def Cube "House${z}_${x}" {\n${at(3 * x, 0)}}\n`).join("");
  return Array.from(
    { length: streets },
    (_, z) => `def Xform "Street${z}" {\n${at(0, 30 * z)}${street(z)}}\n`,
  ).join("");
}
