import {
  BufferAttribute,
  BufferGeometry,
  Group,
  InstancedMesh,
  type Material,
  Matrix4,
  type Object3DEventMap,
} from "three";
import type { Batch, Scene, Vertices } from "../index.js";
import { Instances } from "./instances.js";
import { Materials } from "./materials.js";
import { Shared } from "./shared.js";

interface Batched {
  key: number;
  batch: Batch;
  mesh: Instances;
  materials: string[];
}

/**
 * A three.js object that shows a scene, about its origin. Call `update` before each frame.
 *
 * It dispatches `change` when another frame would look different, for those who draw on demand.
 */
export class SceneObject extends Group<Object3DEventMap & { change: object }> {
  readonly #scene: Scene;
  readonly #batches = new Map<number, Batched>();
  readonly #shapes = new Shared<number, BufferGeometry>();
  readonly #materials: Materials;
  readonly #stops: (() => void)[];
  /** By draw. */
  readonly #homes: (Batched | undefined)[] = [];
  readonly #places: number[] = [];
  #due: "all" | "changes" | undefined = "all";

  constructor(scene: Scene) {
    super();
    this.#scene = scene;
    this.#materials = new Materials(scene.draws, () => this.dispatchEvent({ type: "change" }));
    const notice = () => {
      this.#due ??= "changes";
      this.dispatchEvent({ type: "change" });
    };
    this.#stops = [scene.on("change", notice), scene.on("origin", notice)];
  }

  /** Catches up with the scene, at a cost that follows what has changed. */
  update(): void {
    if (!this.#due) return;
    const { draws, batches, matrices, colors, materials } = this.#scene.draws.changes(this.#due === "all");
    this.#due = undefined;
    for (const material of materials) this.#materials.refresh(material);
    const touched = new Set<Batched>();
    draws.forEach((draw, n) => {
      const [old, key] = [this.#homes[draw], batches[n]];
      const home = key ? (this.#batches.get(key) ?? this.#addBatch(key, draw)) : undefined;
      if (old && old !== home) {
        const place = this.#places[draw] ?? 0;
        const moved = old.mesh.take(place);
        if (moved !== undefined) this.#places[moved] = place;
        touched.add(old);
      }
      this.#homes[draw] = home;
      if (!home) return;
      if (old !== home) this.#places[draw] = home.mesh.push(draw);
      const [matrix, color] = [matrices.subarray(16 * n, 16 * n + 16), colors.subarray(3 * n, 3 * n + 3)];
      home.mesh.write(this.#places[draw] ?? 0, matrix, color);
      if (home.batch.posed) pose(home.mesh.geometry, this.#scene.draws.vertices(draw));
      touched.add(home);
    });
    for (const batched of touched) {
      if (batched.mesh.count > 0) batched.mesh.upload();
      else this.#removeBatch(batched);
    }
  }

  /** Returns copies of some draws in another material, to mark them. Dispose of them before `update`. */
  copies(draws: Iterable<number>, material: Material): InstancedMesh[] {
    const chosen = new Map<Instances, number[]>();
    for (const draw of draws) {
      const mesh = this.#homes[draw]?.mesh;
      if (!mesh) continue;
      if (!chosen.has(mesh)) chosen.set(mesh, []);
      chosen.get(mesh)?.push(this.#places[draw] ?? 0);
    }
    const matrix = new Matrix4();
    return Array.from(chosen, ([mesh, places]) => {
      const copy = new InstancedMesh(mesh.geometry, material, places.length);
      for (const [n, place] of places.entries()) {
        mesh.getMatrixAt(place, matrix);
        copy.setMatrixAt(n, matrix);
      }
      copy.scale.copy(mesh.scale);
      return copy;
    });
  }

  /** Stops following the scene, and frees all that it holds on the GPU. */
  override dispose(): void {
    super.dispose();
    for (const stop of this.#stops) stop();
    for (const batched of this.#batches.values()) this.#removeBatch(batched);
    this.#due = undefined;
  }

  #addBatch(key: number, draw: number): Batched {
    const batch = this.#scene.draws.batch(draw);
    const geometry = this.#shapes.acquire(batch.shape, () => geometryOf(this.#scene.draws.vertices(draw)));
    const hasColors = geometry.hasAttribute("color");
    const parts = batch.materials.map((node) => this.#materials.acquire(node, batch.opacity, hasColors));
    const mesh = new Instances(
      geometry,
      parts.map((part) => part.material),
      batch.mirrored,
    );
    const batched = { key, batch, mesh, materials: parts.map((part) => part.key) };
    this.#batches.set(key, batched);
    this.add(mesh);
    return batched;
  }

  #removeBatch({ key, batch, mesh, materials }: Batched): void {
    this.#batches.delete(key);
    this.#shapes.release(batch.shape);
    for (const material of materials) this.#materials.release(material);
    this.remove(mesh);
    mesh.dispose();
  }
}

function geometryOf({ positions, normals, uvs, colors, indices, parts }: Vertices): BufferGeometry {
  const geometry = new BufferGeometry()
    .setIndex(new BufferAttribute(indices, 1))
    .setAttribute("position", new BufferAttribute(positions, 3))
    .setAttribute("normal", new BufferAttribute(normals, 3))
    .setAttribute("uv", new BufferAttribute(uvs, 2));
  if (colors.length > 0) geometry.setAttribute("color", new BufferAttribute(colors, 3));
  let start = 0;
  parts.forEach((count, part) => {
    if (count > 0) geometry.addGroup(start, count, part);
    start += count;
  });
  return geometry;
}

function pose(geometry: BufferGeometry, { positions, normals }: Vertices): void {
  for (const [name, numbers] of [
    ["position", positions],
    ["normal", normals],
  ] as const) {
    const attribute = geometry.getAttribute(name);
    attribute.array.set(numbers);
    attribute.needsUpdate = true;
  }
  geometry.boundingSphere = geometry.boundingBox = null;
}
