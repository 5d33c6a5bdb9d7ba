import {
  DoubleSide,
  type IUniform,
  Matrix3,
  MeshStandardMaterial,
  Vector4,
  type WebGLProgramParametersWithUniforms,
} from "three";
import type { Surface, Texture } from "../index.js";
import type { Images } from "./images.js";

/**
 * For each input that a texture can feed: the chunk of three's shader after which it does, and what it
 * writes. Three's own maps each read a fixed channel, and know no scale or bias.
 */
const FEEDS = {
  diffuseColor: ["color_fragment", "diffuseColor.rgb = texel.rgb;"],
  opacity: ["alphamap_fragment", "diffuseColor.a = texel.r;"],
  roughness: ["roughnessmap_fragment", "roughnessFactor = saturate(texel.r);"],
  metallic: ["metalnessmap_fragment", "metalnessFactor = saturate(texel.r);"],
  emissiveColor: ["emissivemap_fragment", "totalEmissiveRadiance = texel.rgb;"],
  occlusion: ["aomap_fragment", "reflectedLight.indirectDiffuse *= texel.r;"],
  normal: ["normal_fragment_maps", "normal = bent(normal, texel, -vViewPosition, at);"],
} as const;

/** Takes a normal out of the tangent space that the UVs give a surface. */
const BENT = `vec3 bent(vec3 normal, vec3 tilt, vec3 point, vec2 at) {
  vec2 x = dFdx(at), y = dFdy(at);
  float turn = sign(x.x * y.y - x.y * y.x);
  vec3 u = turn * (dFdx(point) * y.y - dFdy(point) * x.y), v = turn * (dFdy(point) * x.x - dFdx(point) * y.x);
  u -= normal * dot(normal, u);
  v -= normal * dot(normal, v);
  if (dot(u, u) == 0.0 || dot(v, v) == 0.0) return normal;
  return normalize(normalize(u) * tilt.x + normalize(v) * tilt.y + normal * tilt.z);
}`;

type Fed = keyof typeof FEEDS;

/** USD's `UsdPreviewSurface`, or without one the look of bare geometry. */
export class PreviewMaterial extends MeshStandardMaterial {
  readonly #images: Images;
  readonly #plainOpacity: number;
  /** Compiled programs keep these very objects. */
  readonly #uniforms: Record<string, IUniform> = {};
  #textures: [Fed, Texture][] = [];
  /** What its shader has beyond three's: for each chunk, the code after it. */
  #patches: [string, string][] = [];

  constructor(images: Images, hasColors: boolean, plainOpacity: number) {
    super({ side: DoubleSide, vertexColors: hasColors });
    this.#images = images;
    this.#plainOpacity = plainOpacity;
    this.defines = { ...this.defines, USE_UV: "" };
  }

  show(surface: Surface | undefined): void {
    const number = (input: keyof Surface, plain: number) => surface?.[input].value[0] ?? plain;
    const isPainted = !surface || surface.diffuseColor.primvar === "displayColor";
    this.color.fromArray(isPainted ? [1, 1, 1] : surface.diffuseColor.value);
    this.emissive.fromArray(surface?.emissiveColor.value ?? [0, 0, 0]);
    this.roughness = number("roughness", 0.55);
    this.metalness = number("metallic", 0);
    this.opacity = number("opacity", this.#plainOpacity);
    this.alphaTest = number("opacityThreshold", 0);
    this.transparent = this.alphaTest === 0 && (this.opacity < 1 || !!surface?.opacity.texture);
    this.depthWrite = !this.transparent || this.opacity === 1;

    const old = this.#textures;
    this.#textures = (Object.keys(FEEDS) as Fed[]).flatMap((input) => {
      const texture = surface?.[input].texture;
      return texture ? [[input, texture]] : [];
    });
    const unpainted: [string, string][] = isPainted
      ? []
      : [["color_fragment", "diffuseColor.rgb = diffuse;"]];
    // Each goes straight after its chunk, so the last runs first.
    this.#patches = [
      ...this.#textures.flatMap(([input, texture]) => this.#feed(input, texture)),
      ...unpainted,
    ];
    for (const [, texture] of old) this.#images.release(texture);
    this.needsUpdate = true;
  }

  override customProgramCacheKey(): string {
    return this.#patches.join();
  }

  override onBeforeCompile(shader: WebGLProgramParametersWithUniforms): void {
    Object.assign(shader.uniforms, this.#uniforms);
    for (const [chunk, code] of this.#patches) {
      shader.fragmentShader = shader.fragmentShader.replace(`#include <${chunk}>`, `$&\n${code}\n`);
    }
  }

  override dispose(): void {
    for (const [, texture] of this.#textures.splice(0)) this.#images.release(texture);
    super.dispose();
  }

  #feed(input: Fed, source: Texture): [string, string][] {
    const [image, [a, b, c, d, x, y]] = [this.#images.acquire(source), source.matrix];
    const getters = {
      Map: () => image.texture,
      Ready: () => image.isReady.value,
      Matrix: constant(new Matrix3(a, c, x, b, d, y, 0, 0, 1)),
      Scale: constant(new Vector4(...source.scale)),
      Bias: constant(new Vector4(...source.bias)),
    };
    for (const [name, get] of Object.entries(getters)) {
      const uniform = this.#uniforms[input + name] ?? { value: null };
      this.#uniforms[input + name] = Object.defineProperty(uniform, "value", { get });
    }
    const inside = ["x", "y"].map((axis, n) =>
      source.wrap[n] === "black" ? ` * step(abs(at.${axis} - 0.5), 0.5)` : "",
    );
    const channels = source.channels === "rgb" ? "rgb" : source.channels.repeat(3);
    const [chunk, write] = FEEDS[input];
    const declare = `uniform sampler2D ${input}Map; uniform bool ${input}Ready;
      uniform mat3 ${input}Matrix; uniform vec4 ${input}Scale, ${input}Bias;
      ${input === "normal" ? BENT : ""}`;
    const read = `if (${input}Ready) {
      vec2 at = (${input}Matrix * vec3(vUv, 1.0)).xy;
      vec3 texel = (texture2D(${input}Map, at)${inside.join("")} * ${input}Scale + ${input}Bias).${channels};
      ${write}
    }`;
    return [
      ["common", declare],
      [chunk, read],
    ];
  }
}

function constant<T>(value: T): () => T {
  return () => value;
}
