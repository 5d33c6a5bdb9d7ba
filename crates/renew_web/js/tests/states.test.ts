import { expect } from "@playwright/test";
import { childrenOf, FLAT, row, SAMPLE, test } from "./rig.js";

test("a bad link, an unknown token and an ended invitation each say so", async ({ rig }) => {
  await rig.serve();
  const link = rig.link("Ada", "/");
  const page = await rig.visit(link.slice(0, -1), FLAT);
  await expect(page.getByRole("heading")).toHaveText("This link is not complete");
  await page.goto(link.replace(/#.*/, "#00ff"));
  await expect(page.getByRole("heading")).toHaveText("Access refused");
  const sockets: string[] = [];
  page.on("websocket", (socket) => sockets.push(socket.url()));
  await page.goto(link);
  await expect(page.getByRole("heading")).toHaveText("No 3D view");
  expect(sockets).toEqual([`ws://${new URL(link).host}/socket`]);
  rig.invite("Ada", "--revoke");
  await expect(page.getByText("Access refused.")).toBeVisible();
});

test("rights show as what can be edited, and the server has the last word", async ({ rig }) => {
  await rig.serve();
  const page = await rig.open(rig.link("Ada", "/Orrery/InnerArm"), FLAT);
  await row(page, "Sun").click();
  await expect(page.getByLabel("Transform translation y")).toBeDisabled();
  await expect(page.getByRole("button", { name: "Delete" })).toBeDisabled();

  // A copy of the top of her subtree would stand outside it.
  const before = await childrenOf(page, "/Orrery");
  await row(page, "InnerArm").click();
  await page.getByRole("button", { name: "Duplicate" }).click();
  await expect(page.getByRole("alert")).toContainText("Duplicate InnerArm was refused: you may not edit");
  expect(await childrenOf(page, "/Orrery")).toEqual(before);
});

test("a server with no state is followed, and only read", async ({ rig }) => {
  const server = rig.start("RENEW", "serve", SAMPLE, "--play", "--http=127.0.0.1:0");
  const token = (await server.line()).split("/").at(-1);
  await expect.poll(() => server.log).toContain("http://");
  const page = await rig.open(`${server.log.match(/http:\/\/[\d.:]+/)}/#${token}`, FLAT);
  await expect(page.getByText("Read-only")).toBeVisible();
  await row(page, "InnerArm").click();
  const yaw = page.getByLabel("Transform rotation y");
  await expect(yaw).toBeDisabled();
  await expect(yaw).not.toHaveValue(await yaw.inputValue());
  await expect(page.evaluate(() => scene.remove(scene.find("/Orrery") ?? 0))).rejects.toThrow("only read");
});
