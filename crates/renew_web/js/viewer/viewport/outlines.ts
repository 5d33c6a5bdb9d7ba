import {
  type Camera,
  type Scene,
  ShaderMaterial,
  Vector2,
  type WebGLRenderer,
  WebGLRenderTarget,
} from "three";
import { FullScreenQuad } from "three/addons/postprocessing/Pass.js";

/** In CSS pixels. */
const WIDTH = 1.7;

/** Lines around shapes of flat colours: those are drawn apart, and then their edges over the picture. */
export class Outlines {
  readonly #mask = new WebGLRenderTarget(1, 1, { depthBuffer: false, samples: 4 });
  readonly #step = new Vector2();
  readonly #edges = new FullScreenQuad(
    new ShaderMaterial({
      transparent: true,
      depthTest: false,
      toneMapped: false,
      uniforms: { mask: { value: this.#mask.texture }, pace: { value: this.#step } },
      vertexShader: "varying vec2 at; void main() { at = uv; gl_Position = vec4(position.xy, 0.0, 1.0); }",
      fragmentShader: `varying vec2 at; uniform sampler2D mask; uniform vec2 pace;
        void main() {
          vec4 sum = vec4(0.0);
          for (float turn = 0.0; turn < 6.2; turn += 0.7854) sum += texture2D(mask, at + pace * vec2(cos(turn), sin(turn)));
          if (sum.a == 0.0) discard;
          gl_FragColor = vec4(sum.rgb / sum.a, min(0.7 * sum.a, 1.0) * (1.0 - texture2D(mask, at).a));
          #include <colorspace_fragment>
        }`,
    }),
  );

  draw(renderer: WebGLRenderer, camera: Camera, shapes: Scene): void {
    const size = renderer.getDrawingBufferSize(new Vector2());
    this.#mask.setSize(size.x, size.y);
    this.#step.setScalar(WIDTH * renderer.getPixelRatio()).divide(size);
    renderer.setRenderTarget(this.#mask);
    renderer.clear();
    renderer.render(shapes, camera);
    renderer.setRenderTarget(null);
    this.#edges.render(renderer);
  }
}
