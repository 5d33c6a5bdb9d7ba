import { resolve } from "node:path";
import { expect, type Page } from "@playwright/test";
import { positionOf, row, test } from "./rig.js";

/** An `f32` moves in steps of a metre here. */
const FAR = 10_000_000.37;

const SITE = `def Xform "Site" {
  def Cube "Red" {
    double size = 0.1
    color3f[] primvars:displayColor = [(1, 0, 0)]
    double3 xformOp:translate = (${FAR}, 0, 0)
    uniform token[] xformOpOrder = ["xformOp:translate"]
  }
  def Cube "Green" {
    double size = 0.1
    rel material:binding = </Site/Paint>
    double3 xformOp:translate = (${FAR + 0.25}, 0, 0)
    uniform token[] xformOpOrder = ["xformOp:translate"]
  }
  def Material "Paint" {
    token outputs:surface.connect = </Site/Paint/Surface.outputs:surface>
    def Shader "Surface" {
      uniform token info:id = "UsdPreviewSurface"
      color3f inputs:diffuseColor.connect = </Site/Paint/Map.outputs:rgb>
      color3f inputs:emissiveColor.connect = </Site/Paint/Map.outputs:rgb>
      normal3f inputs:normal.connect = </Site/Paint/Map.outputs:rgb>
      float inputs:metallic.connect = </Site/Paint/Map.outputs:r>
      float inputs:roughness.connect = </Site/Paint/Map.outputs:a>
      float inputs:occlusion.connect = </Site/Paint/Map.outputs:a>
      float inputs:opacity.connect = </Site/Paint/Map.outputs:a>
      token outputs:surface
    }
    def Shader "Map" {
      uniform token info:id = "UsdUVTexture"
      asset inputs:file = @${resolve("../../../docs/sample.png")}@
      float4 inputs:scale = (0, 0, 0, 1)
      float4 inputs:bias = (0, 0.5, 0, 0)
      float3 outputs:rgb
      float outputs:r
      float outputs:a
    }
  }
  def Camera "Lens" {
    float2 clippingRange = (0.1, 10)
    double3 xformOp:translate = (${FAR + 0.25}, 0, 1)
    uniform token[] xformOpOrder = ["xformOp:translate"]
  }
}`;

async function middle(page: Page): Promise<[x: number, y: number]> {
  const { x = 0, y = 0, width = 0, height = 0 } = (await page.locator("canvas").boundingBox()) ?? {};
  return [x + width / 2, y + height / 2];
}

/** The channel that outweighs the others in the middle of the view. */
async function hue(page: Page): Promise<string | undefined> {
  const [x, y] = await middle(page);
  const file = await page.screenshot({ clip: { x, y, width: 1, height: 1 } });
  const [r = 0, g = 0, b = 0] = await page.evaluate(
    async (bytes) => {
      const canvas = new OffscreenCanvas(1, 1).getContext("2d");
      canvas?.drawImage(await createImageBitmap(new Blob([Uint8Array.from(bytes)])), 0, 0);
      return [...(canvas?.getImageData(0, 0, 1, 1).data ?? [])];
    },
    [...file],
  );
  return Object.entries({ r, g, b }).find(([, it]) => it > 0.55 * (r + g + b))?.[0];
}

/** Takes hold of the gizmo this far above its middle, and moves the pointer. */
async function pull(page: Page, above: number, by: [number, number]): Promise<void> {
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  const [x, y] = await middle(page);
  await page.mouse.move(x, y - above);
  await page.mouse.down();
  await page.mouse.move(x + by[0], y - above + by[1]);
}

test("10,000 km out, prims are drawn, textured, picked and moved to the millimetre", async ({ rig }) => {
  await rig.serve(rig.file(SITE));
  const page = await rig.open(rig.link("Ada", "/"));
  const pose = () => page.evaluate(() => scene.pose(scene.find("/Site/Red") ?? 0));

  await page.getByLabel("Camera").selectOption("Lens");
  await expect.poll(() => hue(page)).toBe("g");
  await page.evaluate(() =>
    scene.set(scene.find("/Site/Paint/Map") ?? 0, "renew.Texture", { bias: [0, 0, 0.5, 0] }),
  );
  await expect.poll(() => hue(page)).toBe("b");
  await page.evaluate(() => scene.cancel());
  await page.mouse.click(...(await middle(page)));
  await expect(row(page, "Green")).toHaveAttribute("aria-selected", "true");

  await row(page, "Red").click();
  await page.keyboard.press("f");
  await page.keyboard.press("q");
  await expect.poll(() => hue(page)).toBe("r");
  await expect(page.getByLabel("Transform translation x")).toHaveValue(String(FAR));

  await page.keyboard.press("w");
  await pull(page, 50, [0, -40]);
  expect((await positionOf(page, "/Site/Red"))[1]).toBeGreaterThan(0.005);
  await page.keyboard.press("Escape");
  await page.mouse.up();
  expect(await positionOf(page, "/Site/Red")).toEqual([FAR, 0, 0]);

  await page.keyboard.press("r");
  await pull(page, 50, [0, -25]);
  await page.mouse.up();
  await page.keyboard.press("e");
  await pull(page, 0, [30, 0]);
  await page.mouse.up();
  const turned = await pose();
  expect(turned?.translation).toEqual([FAR, 0, 0]);
  expect(turned?.scale.map((it) => Math.round(2 * it) / 2)).toEqual([1, 1.5, 1]);
  expect(Math.hypot(...(turned?.rotation ?? []))).toBeGreaterThan(5);

  await page.keyboard.press("w");
  await pull(page, 0, [40, 0]);
  await page.mouse.up();
  await expect(page.getByRole("button", { name: "Undo" })).toHaveAttribute("title", /Move Red/);
  await expect(page.getByText("Saved", { exact: true })).toBeVisible();
  const [x = 0] = await positionOf(page, "/Site/Red");
  expect(x - FAR).toBeGreaterThan(0.005);
  expect(x - FAR).toBeLessThan(0.05);
  const stored = await rig.open(rig.link("Bob"), { webgl: false });
  expect((await positionOf(stored, "/Site/Red"))[0]).toBe(x);
});
