import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { city, FLAT, test } from "./rig.js";

const ROUNDS = 5;

test("joining 100,000 prims", async ({ rig, browser }) => {
  await rig.serve(rig.file(city(100)));
  const [url, link] = [rig.invite("Native", "--edit=/"), rig.link("Tab", "/")];
  const times = new Map<string, number[]>();
  const note = (what: string, time: number) => times.set(what, [...(times.get(what) ?? []), time]);
  for (let round = 0; round < ROUNDS; round++) {
    const native = rig.start("WEB_PEER", "join", url);
    note("The native `Guest`, until its world has the scene", Number(await native.line()));
    await native.kill();

    // A new context has compiled and cached nothing.
    const page = await browser.newPage();
    await page.route("**/index.js", (route) =>
      route.fulfill({ body: readFileSync("dist/index.js"), contentType: "text/javascript" }),
    );
    await page.goto(new URL("blank", link).href);
    const join = `(async () => {
      const start = performance.now();
      await (await import("/index.js")).connect("${link}");
      return performance.now() - start;
    })()`;
    note("`connect` in Chromium, with the download and compilation", await page.evaluate<number>(join));
    await page.close();
  }

  const page = await rig.open(link, FLAT);
  for (let round = 0; round < ROUNDS; round++) {
    const time = (text: string) =>
      page.getByRole("searchbox").evaluate((input: HTMLInputElement, text) => {
        const start = performance.now();
        input.value = text;
        input.dispatchEvent(new Event("input"));
        return input.offsetHeight && performance.now() - start;
      }, text);
    note("A search in the outliner that finds nearly all", await time("house"));
    await expect(page.getByText("99,900 of 100,000 prims")).toBeVisible();
    await time("");
  }

  const medians = Array.from(
    times,
    ([what, all]) => [what, all.sort((a, b) => a - b)[ROUNDS >> 1] ?? 0] as const,
  );
  console.log("| 100,000 prims | ms | Ratio |\n| --- | --- | --- |");
  for (const [what, time] of medians) {
    console.log(`| ${what} | ${time.toFixed(0)} | ${(time / (medians[0]?.[1] ?? 0)).toFixed(2)} |`);
  }
});
