import type { Core } from "#wasm";
import { take } from "./guest.js";
import type { NodeId, Vec3 } from "./types.js";

/** The first four arrays are in step. A draw is a small number, which may later name another. */
export interface DrawChanges {
  draws: Uint32Array;
  /** A number that those share which can be drawn in one call, or zero for one that is gone. */
  batches: Float64Array;
  /** Sixteen numbers each, about the origin. */
  matrices: Float32Array;
  /** Three numbers each: the factor of the vertices' colours, where no material gives the colour. */
  colors: Float32Array;
  /** The materials that are new or gone, or may have changed. */
  materials: Float64Array;
}

/** What the draws of one batch share. */
export interface Batch {
  /** Batches with the same number here have the same vertices. */
  shape: number;
  /** One for each part. */
  materials: (NodeId | null)[];
  /** Of the parts that have no material. */
  opacity: number;
  mirrored: boolean;
  /** Whether a skin poses it. It is then alone, and its vertices may change whenever it does. */
  posed: boolean;
}

export interface Vertices {
  positions: Float32Array;
  normals: Float32Array;
  uvs: Float32Array;
  /** Empty if the geometry has none. */
  colors: Float32Array;
  /** Triangles, part after part. */
  indices: Uint32Array;
  /** How many indices each part has. */
  parts: Uint32Array;
}

/** USD's `UsdUVTexture`. A texel is decoded, multiplied by `scale`, and then has `bias` added. */
export interface Texture {
  shader: NodeId;
  /** The hash of the image's file. */
  image: string;
  channels: "r" | "g" | "b" | "a" | "rgb";
  /** From the vertices' UVs to the image, as three columns of two. */
  matrix: [number, number, number, number, number, number];
  wrap: [Wrap, Wrap];
  srgb: boolean;
  scale: [number, number, number, number];
  bias: [number, number, number, number];
}

type Wrap = "black" | "clamp" | "mirror" | "repeat";

export interface Input {
  /** One number or three, which count unless something feeds the input. */
  value: number[];
  texture: Texture | null;
  primvar: string | null;
}

/** The inputs of USD's `UsdPreviewSurface`. */
export type Surface = Record<
  | "diffuseColor"
  | "emissiveColor"
  | "specularColor"
  | "metallic"
  | "roughness"
  | "clearcoat"
  | "clearcoatRoughness"
  | "opacity"
  | "opacityThreshold"
  | "ior"
  | "normal"
  | "displacement"
  | "occlusion",
  Input
>;

/** Every visible mesh and shape of a scene, instances included, for a renderer. */
export class Draws {
  readonly #core: () => Core;

  constructor(core: () => Core) {
    this.#core = core;
  }

  /** Returns what has changed since the last call, or everything. So a scene has one renderer at a time. */
  changes(all = false): DrawChanges {
    return take(this.#core().draw_changes(all), ({ draws, batches, matrices, colors, materials }) => ({
      draws,
      batches,
      matrices,
      colors,
      materials,
    }));
  }

  batch(draw: number): Batch {
    return JSON.parse(this.#core().batch(draw));
  }

  vertices(draw: number): Vertices {
    return take(this.#core().vertices(draw), ({ positions, normals, uvs, colors, indices, parts }) => ({
      positions,
      normals,
      uvs,
      colors,
      indices,
      parts,
    }));
  }

  surface(material: NodeId): Surface | undefined {
    const text = this.#core().surface(material);
    return text === undefined ? undefined : JSON.parse(text);
  }

  /** Returns the file of a texture's image, if the scene has it. */
  image(texture: Texture): Uint8Array | undefined {
    return this.#core().image(texture.shader);
  }

  /** Returns the draws of some subtrees. It reads them all. */
  under(nodes: ArrayLike<NodeId>): Uint32Array {
    return this.#core().draws_under(Float64Array.from(nodes));
  }

  /** Returns the box around what some subtrees draw, or the whole scene, about the origin. */
  bounds(nodes?: ArrayLike<NodeId>): { min: Vec3; max: Vec3 } | undefined {
    const numbers = this.#core().bounds(nodes && Float64Array.from(nodes));
    const [a = 0, b = 0, c = 0, x = 0, y = 0, z = 0] = numbers ?? [];
    return numbers && { min: [a, b, c], max: [x, y, z] };
  }

  /** Returns the first node on a ray that starts about the origin. An instance gives its instancer. */
  pick(from: Vec3, direction: Vec3): { node: NodeId; distance: number } | undefined {
    const [node, distance = 0] =
      this.#core().pick(Float32Array.from(from), Float32Array.from(direction)) ?? [];
    return node === undefined ? undefined : { node, distance };
  }
}
