// A user's program, which is checked and run in a folder of its own against the packed package.

import { deepEqual, ok, rejects } from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { ConnectError, connect, load } from "renew-web";
import { SceneObject } from "renew-web/three";
import { type InstancedMesh, Matrix4, Vector3 } from "three";

const [link = ""] = process.argv.slice(2);
await load(await readFile(new URL(import.meta.resolve("renew-web/renew.wasm"))));
await rejects(connect(link, { token: "00" }), (it) => it instanceof ConnectError && it.code === "denied");

const scene = await connect(link);
const sun = scene.find("/Orrery/Sun") ?? 0;
const changed = new Promise<Float64Array>((resolve) => scene.on("change", (it) => resolve(it.changed)));
await scene.edit("Raise", () => scene.setPose(sun, { translation: [0, 4, 0] }));
deepEqual([...(await changed)], [sun]);
deepEqual([...scene.matrices([sun]).slice(12)], [0, 4, 0, 1]);
await scene.undo();
deepEqual(scene.matrices([sun])[13], Math.fround(1.6));

/** Each instance's points, placed and summed, with its colour. */
function picture(object: SceneObject): string[] {
  object.update();
  const instances = (object.children as InstancedMesh[]).flatMap((mesh) =>
    Array.from({ length: mesh.count }, (_, n) => {
      const [points, matrix] = [mesh.geometry.getAttribute("position"), new Matrix4()];
      mesh.getMatrixAt(n, matrix);
      const sum = new Vector3();
      for (let at = 0; at < points.count; at++) {
        sum.add(new Vector3().fromBufferAttribute(points, at).applyMatrix4(matrix).applyMatrix4(mesh.matrix));
      }
      return `${sum.toArray()} ${mesh.instanceColor?.array.slice(3 * n, 3 * n + 3)}`;
    }),
  );
  return instances.sort();
}

// An object that has followed every change shows what one that is made afresh does.
const follower = new SceneObject(scene);
let seed = 1;
const below = (limit: number) => {
  seed = (seed * 48271) % 2147483647;
  return seed % limit;
};
const pictures = new Set<string>();
for (let step = 0; step < 60; step++) {
  const nodes = [...scene.search("Sphere"), ...scene.search("Cylinder"), ...scene.search("Mesh")];
  const node = nodes[below(nodes.length)] ?? sun;
  const edits = [
    () => scene.duplicate(node),
    () => scene.remove(node),
    () => scene.setHidden(node, !scene.info(node).hidden),
    () => scene.setPose(node, { translation: [below(9), 0, 0], scale: [below(2) ? -1 : 2, 1, 1] }),
    () => scene.seek(below(240)),
  ];
  await scene.edit("Step", edits[below(edits.length)] ?? (() => {}));
  await new Promise((resolve) => setTimeout(resolve));
  const [followed, fresh] = [picture(follower), new SceneObject(scene)];
  deepEqual(followed, picture(fresh));
  fresh.dispose();
  pictures.add(followed.join());
}
ok(pictures.size > 30);
scene.close();
console.log("done");
