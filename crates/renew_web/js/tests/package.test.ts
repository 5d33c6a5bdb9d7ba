import { execFile } from "node:child_process";
import { once } from "node:events";
import { copyFile, readFile, symlink, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect } from "@playwright/test";
import { SAMPLE, test } from "./rig.js";

test("the packed package installs outside, and connects from Node and from an allowed origin", async ({
  rig,
  page,
}) => {
  const run = (program: string, ...args: string[]) =>
    promisify(execFile)(program, args, { cwd: rig.folder, timeout: 120_000 });
  const installed = join(rig.folder, "node_modules");
  await writeFile(join(rig.folder, "package.json"), "{}");
  const packed = (await run("npm", "pack", "--silent", resolve())).stdout.trim();
  await run("npm", "install", "--offline", "--no-audit", `./${packed}`);
  for (const name of ["three", "@types"]) await symlink(resolve("node_modules", name), join(installed, name));

  const site = createServer(async ({ url = "" }, response) => {
    const type = { "/index.js": "text/javascript", "/renew_bg.wasm": "application/wasm" }[url];
    response.setHeader("content-type", type ?? "text/html");
    response.end(type && (await readFile(join(installed, "renew-web/dist", url))));
  }).unref();
  await once(site.listen(0, "127.0.0.1"), "listening");
  const { port } = site.address() as AddressInfo;
  await rig.serve(SAMPLE, `--allow-origin=http://localhost:${port}`);
  const link = rig.link("Ada", "/");

  const joinFrom = async (host: string) => {
    await page.goto(`http://${host}:${port}/`);
    return page.evaluate(`import("/index.js").then((it) => it.connect("${link}")).then((it) => it.size)`);
  };
  await expect(joinFrom("127.0.0.1")).rejects.toThrow("does not allow this page's origin");
  expect(await joinFrom("localhost")).toBe(39);
  site.close();

  await copyFile("tests/outside/program.mts", join(rig.folder, "program.mts"));
  await run(
    resolve("node_modules/.bin/tsc"),
    "--strict",
    "--module",
    "nodenext",
    "--types",
    "node",
    "--skipLibCheck",
    "program.mts",
  );
  const flags = "WebSocket" in globalThis ? [] : ["--experimental-websocket"];
  expect((await run(process.execPath, ...flags, "program.mjs", link)).stdout).toBe("done\n");
});
