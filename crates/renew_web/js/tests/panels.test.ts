import { resolve } from "node:path";
import { expect } from "@playwright/test";
import { childrenOf, city, FLAT, positionOf, row, test, type } from "./rig.js";

const SHELF = `def Xform "Shelf" {
  def Cube "A" {}
  def Cube "B" {}
  def Xform "Box" {
    double3 xformOp:translate = (5, 0, 0)
    uniform token[] xformOpOrder = ["xformOp:translate"]
  }
}`;

test("rows are dragged into and between others, and stay where they are in space", async ({ rig }) => {
  await rig.serve(rig.file(SHELF));
  const page = await rig.open(rig.link("Ada", "/"), FLAT);
  await row(page, "Box").dragTo(row(page, "A"), { targetPosition: { x: 80, y: 2 } });
  await expect.poll(() => childrenOf(page, "/Shelf")).toEqual(["Box", "A", "B"]);
  await expect(page.getByRole("treeitem").nth(1)).toHaveAccessibleName("Box");
  await row(page, "B").dragTo(row(page, "Box"));
  await expect(row(page, "B")).toHaveAttribute("aria-level", "3");
  expect(await positionOf(page, "/Shelf/Box/B")).toEqual([0, 0, 0]);
  await row(page, "Box").dragTo(row(page, "B"));
  expect(await childrenOf(page, "/Shelf")).toEqual(["Box", "A"]);
});

test("the keyboard alone edits the tree, at a tablet's width, and names stay text", async ({ rig }) => {
  await rig.serve(rig.file(SHELF));
  const page = await rig.open(rig.link("Ada", "/"), FLAT);
  await page.setViewportSize({ width: 768, height: 1024 });
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const [start, name] = [await page.evaluate(() => scene.digest()), `<img src=x onerror="alert(1)">`];
  await press("/", "Enter", "ArrowDown", "Alt+ArrowDown", "Alt+ArrowRight", "F2");
  await page.keyboard.type(name);
  await press("Enter", "h", "Control+d");
  await expect(row(page, `${name}_1`)).toHaveClass(/unseen/);
  await expect(page.getByRole("textbox", { name: "Name" })).toBeInViewport();
  await expect(page.locator("nav img, aside img")).toHaveCount(0);
  expect(await childrenOf(page, "/Shelf/B")).toEqual([name, `${name}_1`]);
  await press("ArrowLeft", "Delete");
  expect(await childrenOf(page, "/Shelf")).toEqual(["Box"]);

  await expect(page.getByRole("button", { name: "Undo" })).toHaveAttribute("title", /Delete B/);
  await press(...Array(7).fill("Control+z"));
  await expect.poll(() => page.evaluate(() => scene.digest())).toBe(start);
  await expect(page.getByRole("button", { name: "Redo" })).toBeEnabled();
  await press("Control+Shift+z");
  await expect.poll(() => childrenOf(page, "/Shelf")).toEqual(["B", "A", "Box"]);
  await expect(page.getByRole("alert")).toBeEmpty();
});

test("a field's edit keeps those of its neighbours that are yet to be drawn", async ({ rig }) => {
  await rig.serve(rig.file(SHELF));
  const [ada, bob] = [await rig.open(rig.link("Ada", "/"), FLAT), await rig.open(rig.link("Bob", "/"), FLAT)];
  for (const page of [ada, bob]) await row(page, "Box").click();
  await expect(ada.getByLabel("Transform translation x")).toHaveValue("5");
  // As on a machine that is too busy to draw.
  await ada.evaluate("requestAnimationFrame = () => 0");
  await type(bob, "Transform translation z", "7");
  await expect.poll(() => positionOf(ada, "/Shelf/Box")).toEqual([5, 0, 7]);
  await type(ada, "Transform translation y", "2");
  const x = ada.getByLabel("Transform translation x");
  await x.fill("10");
  for (let n = 0; n < 2; n++) await x.press("Shift+ArrowUp");
  await x.blur();
  await expect.poll(() => positionOf(bob, "/Shelf/Box")).toEqual([12, 2, 7]);
});

test("a server's own component is shown and edited with no code", async ({ rig }) => {
  const link = await rig.start("WEB_PEER", "serve", rig.state, resolve("build/viewer")).line();
  const page = await rig.open(link, FLAT);
  const pump = (path: string) => page.evaluate((it) => scene.get(scene.find(it) ?? 0, "plant.Pump"), path);
  await expect(page.getByRole("alert")).toContainText("plant.Seal");
  await row(page, "Pump").click();
  await expect(page.getByLabel("plant.Pump serial")).toHaveValue("18446744073709551615");
  await page.getByLabel("plant.Pump running").check();
  await type(page, "plant.Pump rpm", "5000");
  await expect(page.getByRole("alert")).toContainText("out of its range");
  await page.getByLabel("plant.Pump rpm slider").fill("1500");
  await page.getByLabel("plant.Pump mode").selectOption("Timed");
  await type(page, "plant.Pump mode minutes", "20");
  await page.getByLabel("Add an item: plant.Pump notes").click();
  await type(page, "plant.Pump notes 0", "oiled");
  await row(page, "Tank").click();
  await page.getByLabel("Component to add").selectOption("plant.Pump");
  await page.getByRole("button", { name: "Add", exact: true }).click();
  await row(page, "Plant").click();
  await page.keyboard.press("Control+d");
  await expect(row(page, "Plant_1")).toBeVisible();
  await expect(page.getByText("Saved", { exact: true })).toBeVisible();

  await page.reload();
  await expect(row(page, "Plant_1")).toBeVisible();
  const edited = {
    running: true,
    rpm: 1500,
    serial: "18446744073709551615",
    mode: { Timed: { minutes: 20 } },
    notes: ["oiled"],
  };
  expect(await pump("/Plant/Pump")).toEqual({ ...edited, feeds: "/Plant/Tank" });
  expect(await pump("/Plant_1/Pump")).toEqual({ ...edited, feeds: "/Plant_1/Tank" });
  expect(await pump("/Plant/Tank")).toMatchObject({ running: false, feeds: null });
});

test("a large scene shows its progress, and only the rows in view are in the page", async ({ rig }) => {
  await rig.serve(rig.file(city(10)));
  await rig.context.addInitScript(() => {
    const note = () => document.querySelector("progress") && Object.assign(window, { sawProgress: true });
    new MutationObserver(note).observe(document, { childList: true, subtree: true });
  });
  const page = await rig.open(rig.link("Ada"), FLAT);
  expect(await page.evaluate("window.sawProgress")).toBe(true);
  await page.getByRole("searchbox").fill("house");
  await expect(page.getByText("9,990 of 10,000 prims")).toBeVisible();
  await page.keyboard.press("Enter");
  await page.keyboard.press("End");
  await expect(row(page, "House9_998")).toBeInViewport();
  await page.getByRole("searchbox").clear();
  await expect(row(page, "House9_998")).toHaveAttribute("aria-level", "2");
  await expect(row(page, "House9_998")).toBeInViewport();
  expect(await page.getByRole("treeitem").count()).toBeLessThan(60);
});
