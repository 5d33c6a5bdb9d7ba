import { expect, type Page } from "@playwright/test";
import { childrenOf, FLAT, type Process, positionOf, row, test, type } from "./rig.js";

/** Waits until all hold one scene, and returns its digest. */
async function agree(native: Process, ...tabs: Page[]): Promise<string> {
  let digests: string[] = [];
  await expect(async () => {
    for (const tab of tabs) await expect(tab.getByText("Saved", { exact: true })).toBeVisible();
    digests = await Promise.all([native.ask(), ...tabs.map((tab) => tab.evaluate(() => scene.digest()))]);
    expect(new Set(digests).size).toBe(1);
  }).toPass({ timeout: 60_000 });
  return digests[0] ?? "";
}

test("two tabs and a native client end with equal digests, also across a restart", async ({ rig }) => {
  const server = await rig.serve();
  const links = [rig.link("Ada", "/"), rig.link("Grace", "/")] as const;
  const [ada, grace] = [await rig.open(links[0], FLAT), await rig.open(links[1], FLAT)];
  const native = rig.start("WEB_PEER", "join", rig.invite("Linus", "--edit=/"));
  await native.line();
  const first = await agree(native, ada, grace);

  await row(ada, "Sun").click();
  await expect(row(grace, "Sun")).toContainText("Ada");
  await expect(grace.getByRole("list", { name: "Others here" }).getByRole("button")).toHaveCount(2);
  await type(ada, "Transform translation y", "2.5");
  await row(grace, "Column").click();
  await grace.keyboard.press("Control+d");
  await native.ask("/Orrery/Plinth 0 -1 0");
  const second = await agree(native, ada, grace);
  expect(await positionOf(grace, "/Orrery/Sun")).toEqual([0, 2.5, 0]);
  expect(await positionOf(ada, "/Orrery/Plinth")).toEqual([0, -1, 0]);
  expect(await childrenOf(ada, "/Orrery")).toContain("Column_1");

  await server.kill();
  await expect(ada.getByText("Reconnecting…")).toBeVisible();
  await type(ada, "Transform translation x", "3");
  await expect(ada.getByText("1 edit waiting")).toBeVisible();
  await grace.getByRole("button", { name: "Undo" }).click();
  const stored = native.ask("/Orrery/Plinth 0 -2 0");
  const again = await rig.serve();
  await stored;
  const third = await agree(native, ada, grace);
  expect(new Set([first, second, third]).size).toBe(3);
  expect(await positionOf(grace, "/Orrery/Sun")).toEqual([3, 2.5, 0]);
  expect(await positionOf(ada, "/Orrery/Plinth")).toEqual([0, -2, 0]);
  expect(await childrenOf(ada, "/Orrery")).not.toContain("Column_1");

  // One who has seen none of it gets the same from the journal.
  await grace.reload();
  expect(await agree(native, grace)).toBe(third);
  for (const link of links) expect(server.log + again.log).not.toContain(new URL(link).hash.slice(1));
});

test("a drag shows to others before it is committed, and goes when it is abandoned", async ({ rig }) => {
  await rig.serve();
  const [ada, bob] = [await rig.open(rig.link("Ada", "/"), FLAT), await rig.open(rig.link("Bob"), FLAT)];
  await ada.evaluate(() => scene.setWorldPosition(scene.find("/Orrery/Sun") ?? 0, [4, 2, 0]));
  await expect.poll(() => positionOf(bob, "/Orrery/Sun")).toEqual([4, 2, 0]);
  await ada.evaluate(() => scene.cancel());
  await expect.poll(async () => (await positionOf(bob, "/Orrery/Sun"))[0]).toBe(0);
});

test("the timeline moves for one viewer alone, and plays on under an edit", async ({ rig }) => {
  await rig.serve();
  const [ada, bob] = [await rig.open(rig.link("Ada", "/"), FLAT), await rig.open(rig.link("Bob"), FLAT)];
  const digest = (page: Page) => page.evaluate(() => scene.digest());
  const stored = await digest(ada);
  await ada.getByRole("slider", { name: "Time" }).fill("15");
  await row(ada, "InnerArm").click();
  await expect(ada.getByLabel("Transform rotation y")).toHaveValue(/^(305|-55)$/);
  expect(await digest(bob)).toBe(stored);
  await ada.getByRole("button", { name: "Play" }).click();
  await expect(ada.getByLabel("Transform rotation y")).not.toHaveValue(/^(305|-55)$/);
  await ada.getByRole("button", { name: "Back to the scene" }).click();
  await expect.poll(() => digest(ada)).toBe(stored);
  await expect(ada.getByRole("button", { name: "Undo" })).toBeDisabled();

  // A quarter of a turn that is added at one time is there at all others.
  const yaw = (page: Page) =>
    page.evaluate(
      () => Math.round((scene.pose(scene.find("/Orrery/InnerArm") ?? 0)?.rotation[1] ?? 0) + 720) % 360,
    );
  await ada.getByRole("slider", { name: "Time" }).fill("15");
  await expect.poll(() => yaw(ada)).toBe(305);
  await type(ada, "Transform rotation y", "35");
  await expect.poll(() => yaw(bob)).toBe(215 + 90);
  await ada.getByRole("slider", { name: "Time" }).fill("30");
  await expect.poll(() => yaw(ada)).toBe(35 + 90);
  await ada.getByRole("button", { name: "Undo" }).click();
  await expect.poll(() => digest(bob)).toBe(stored);
  await expect.poll(() => yaw(ada)).toBe(35);
});
