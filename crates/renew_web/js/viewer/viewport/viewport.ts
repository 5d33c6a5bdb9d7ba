import type { NodeId } from "renew-web";
import { SceneObject } from "renew-web/three";
import {
  DirectionalLight,
  NeutralToneMapping,
  PMREMGenerator,
  Raycaster,
  Scene,
  Vector2,
  WebGLRenderer,
} from "three";
import { RoomEnvironment } from "three/addons/environments/RoomEnvironment.js";
import { h, perFrame } from "../dom.js";
import type { Editor } from "../editor.js";
import { Eye } from "./eye.js";
import { Gizmo } from "./gizmo.js";
import { Grid } from "./grid.js";
import { Marks } from "./marks.js";

/** A pointer that goes farther than this many pixels drags, and does not click. */
const SLOP = 5;

/** The 3D view. It draws only when something has changed. */
export class Viewport {
  readonly element: HTMLElement;
  readonly #editor: Editor;
  readonly #renderer: WebGLRenderer;
  readonly #object: SceneObject;
  readonly #eye: Eye;
  readonly #gizmo: Gizmo;
  readonly #stage = new Scene();
  readonly #grid = new Grid();
  readonly #lamp = new DirectionalLight(0xffffff, 1.15);
  readonly #marks: Marks;
  readonly #cameras = h("select", { "aria-label": "Camera", onchange: () => this.#chooseCamera() });
  readonly #drawSoon = perFrame(() => this.#draw());
  #isFramed = false;

  /** Returns nothing in a browser without WebGL 2. */
  static create(editor: Editor): Viewport | undefined {
    const canvas = h("canvas", { tabindex: 0, "aria-label": "3D view" });
    const context = canvas.getContext("webgl2", { antialias: true });
    return context ? new Viewport(editor, new WebGLRenderer({ canvas, context })) : undefined;
  }

  private constructor(editor: Editor, renderer: WebGLRenderer) {
    const [{ scene }, canvas] = [editor, renderer.domElement];
    this.#editor = editor;
    this.#renderer = Object.assign(renderer, { autoClear: false, toneMapping: NeutralToneMapping });
    renderer.setClearAlpha(0);
    this.#object = new SceneObject(scene);
    this.#marks = new Marks(editor, this.#object);
    this.#gizmo = new Gizmo(editor, canvas);
    this.#eye = new Eye(scene, canvas);
    this.#stage.add(this.#object, this.#grid, this.#lamp);
    this.element = h("div", { class: "viewport" }, canvas, this.#marks.tags, this.#cameras);

    this.#light();
    canvas.addEventListener("webglcontextrestored", () => this.#light());
    this.#listenForClicks(canvas);
    this.#gizmo.controls.addEventListener("dragging-changed", ({ value }) => {
      this.#eye.controls.enabled = !value;
    });
    this.#object.addEventListener("change", this.#drawSoon);
    this.#eye.controls.addEventListener("change", this.#drawSoon);
    this.#gizmo.controls.addEventListener("axis-changed", this.#drawSoon);
    this.#gizmo.controls.addEventListener("dragging-changed", this.#drawSoon);
    editor.watch(this.#drawSoon);
    new ResizeObserver(() => this.#draw()).observe(this.element);
    scene.on("change", ({ structure }) => structure && this.#listCameras());
    this.#cameras.addEventListener("focus", () => this.#listCameras());
    this.#listCameras();
  }

  get isDragging(): boolean {
    return this.#gizmo.isDragging;
  }

  abandonDrag(): void {
    this.#gizmo.abandon();
  }

  /** With no nodes it frames the whole scene. */
  frame(nodes: NodeId[]): void {
    if (!this.isDragging) this.#eye.frame(nodes, this.#aspect);
    this.#drawSoon();
  }

  get #aspect(): number {
    return this.element.clientWidth / this.element.clientHeight || 1;
  }

  /** A studio, so that every scene can be seen, whatever lights it has. */
  #light(): void {
    const [maker, room] = [new PMREMGenerator(this.#renderer), new RoomEnvironment()];
    this.#stage.environment = maker.fromScene(room, 0.04, 0.1, 100, { size: 64 }).texture;
    this.#stage.environmentIntensity = 0.42;
    for (const it of [maker, room]) it.dispose();
    this.#drawSoon();
  }

  #listCameras(): void {
    const { scene } = this.#editor;
    const options = Array.from(scene.having("renew.Camera"), (node) =>
      h("option", { value: node, title: scene.path(node) }, scene.info(node).name),
    );
    this.#cameras.replaceChildren(h("option", { value: "" }, "Free camera"), ...options);
    this.#cameras.hidden = options.length === 0;
    this.#cameras.value = String(this.#eye.through ?? "");
  }

  #chooseCamera(): void {
    this.#eye.through = Number(this.#cameras.value) || undefined;
    this.#drawSoon();
  }

  #listenForClicks(canvas: HTMLCanvasElement): void {
    let down: Vector2 | undefined;
    canvas.addEventListener("pointerdown", (event) => {
      canvas.focus();
      const isClick = event.button === 0 && event.isPrimary && !this.isDragging;
      down = isClick ? new Vector2(event.offsetX, event.offsetY) : undefined;
    });
    canvas.addEventListener("pointerup", (event) => {
      if (!down || down.distanceTo(new Vector2(event.offsetX, event.offsetY)) > SLOP) return;
      const [caster, editor] = [new Raycaster(), this.#editor];
      const at = new Vector2((2 * down.x) / canvas.clientWidth - 1, 1 - (2 * down.y) / canvas.clientHeight);
      caster.setFromCamera(at, this.#eye.camera(this.#aspect, true));
      const hit = editor.scene.draws.pick(caster.ray.origin.toArray(), caster.ray.direction.toArray());
      if (!(event.shiftKey || event.ctrlKey || event.metaKey)) editor.select(hit ? [hit.node] : []);
      else if (hit) editor.toggle(hit.node);
    });
    canvas.addEventListener("dblclick", () => this.frame(this.#editor.tops));
  }

  #draw(): void {
    const [renderer, { scene }, { clientWidth, clientHeight }] = [this.#renderer, this.#editor, this.element];
    if (clientWidth === 0 || clientHeight === 0) return;
    if (!this.#isFramed) this.#eye.frame([], this.#aspect);
    this.#isFramed = true;
    const [size, ratio] = [renderer.getSize(new Vector2()), Math.min(devicePixelRatio, 2)];
    if (size.x !== clientWidth || size.y !== clientHeight || ratio !== renderer.getPixelRatio()) {
      renderer.setDrawingBufferSize(clientWidth, clientHeight, ratio);
    }
    const camera = this.#eye.camera(this.#aspect, this.isDragging);
    this.#cameras.value = String(this.#eye.through ?? "");
    this.#object.update();
    this.#gizmo.update(camera);
    this.#grid.follow(this.#eye.controls.target, this.#eye.distance, scene.origin);
    this.#lamp.position.set(-0.5, 0.9, 0.6).applyQuaternion(camera.quaternion);

    renderer.clear();
    renderer.render(this.#stage, camera);
    this.#marks.draw(renderer, camera);
    renderer.clearDepth();
    renderer.render(this.#gizmo.overlay, camera);
  }
}
