// Bundles the package into dist, where the WebAssembly module already is, and the viewer into build/viewer.

import { mkdir, readFile, stat, writeFile } from "node:fs/promises";
import { basename } from "node:path";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { build } from "esbuild";

const page = "build/viewer";
/** @type {import("esbuild").BuildOptions} */
const common = { bundle: true, format: "esm", target: "es2022", logLevel: "warning" };

await build({
  ...common,
  entryPoints: { index: "src/index.ts", three: "src/three/index.ts" },
  external: ["three"],
  outdir: "dist",
});

const { outputFiles } = await build({
  ...common,
  entryPoints: { viewer: "viewer/main.ts", style: "viewer/style.css" },
  minify: true,
  outdir: page,
  write: false,
});
const copies = ["viewer/index.html", "viewer/icon.svg", "dist/renew_bg.wasm"].map(async (path) => ({
  path,
  contents: await readFile(path),
}));

await mkdir(page, { recursive: true });
const sizes = { raw: 0, gzip: 0, brotli: 0 };
for (const { path, contents } of [...outputFiles, ...(await Promise.all(copies))]) {
  const file = `${page}/${basename(path)}`;
  // What is as it was is left alone, or Cargo would build `renew` again.
  if (!(await readFile(file).catch(() => undefined))?.equals(contents)) {
    await writeFile(`${file}.gz`, gzipSync(contents, { level: 9 }));
    await writeFile(`${file}.br`, brotliCompressSync(contents));
    await writeFile(file, contents);
  }
  sizes.raw += contents.length;
  sizes.gzip += (await stat(`${file}.gz`)).size;
  sizes.brotli += (await stat(`${file}.br`)).size;
}
const told = Object.entries(sizes).map(([form, bytes]) => `${Math.round(bytes / 1000)} KB ${form}`);
console.error(`the viewer takes ${told.join(", ")}`);
