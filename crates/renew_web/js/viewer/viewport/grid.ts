import type { Vec3 } from "renew-web";
import { DoubleSide, Mesh, PlaneGeometry, ShaderMaterial, Vector2, type Vector3 } from "three";

/** How far it reaches, in distances of the camera. */
const REACH = 3;

/** The world's ground, with lines at the powers of ten that suit the zoom. */
export class Grid extends Mesh<PlaneGeometry, ShaderMaterial> {
  readonly #uniforms = { cells: { value: 1 }, shift: { value: new Vector2() }, fine: { value: 1 } };

  constructor() {
    super(
      new PlaneGeometry(2, 2).rotateX(-Math.PI / 2),
      new ShaderMaterial({
        transparent: true,
        depthWrite: false,
        side: DoubleSide,
        vertexShader: `varying vec2 at;
        void main() { at = position.xz; gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0); }`,
        fragmentShader: `varying vec2 at; uniform float cells, fine; uniform vec2 shift;
        float lines(vec2 p) {
          vec2 width = fwidth(p), away = abs(fract(p - 0.5) - 0.5) / width;
          return (1.0 - min(min(away.x, away.y), 1.0)) * (1.0 - smoothstep(0.05, 0.4, length(width)));
        }
        void main() {
          vec2 p = at * cells + shift;
          float ink = max(lines(p) * fine, lines(p / 10.0));
          gl_FragColor = vec4(vec3(0.75, 0.8, 0.9), 0.2 * ink * (1.0 - smoothstep(0.1, 1.0, length(at))));
        }`,
      }),
    );
    this.material.uniforms = this.#uniforms;
    this.renderOrder = -1;
  }

  follow(target: Vector3, distance: number, origin: Vec3): void {
    const level = Math.log10(distance / 6);
    const cell = 10 ** Math.floor(level);
    const phase = (at: number) => (at / cell) % 10;
    // Just below zero, so that a floor there hides it.
    this.position.set(target.x, -origin[1] - distance / 2000, target.z);
    this.scale.setScalar(REACH * distance);
    this.#uniforms.cells.value = (REACH * distance) / cell;
    this.#uniforms.shift.value.set(phase(origin[0] + target.x), phase(origin[2] + target.z));
    this.#uniforms.fine.value = 0.7 * (1 - (level - Math.floor(level)));
  }
}
