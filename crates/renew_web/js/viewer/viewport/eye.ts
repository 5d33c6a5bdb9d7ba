import type { NodeId, Scene } from "renew-web";
import { Box3, MathUtils, type OrthographicCamera, PerspectiveCamera, Vector3 } from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { cameraOf, matrixOf } from "./lens.js";

/** The origin follows once the view is this many of its own distances away, and at least `NEAR`. */
const STRAY = 8;
const NEAR = 64;
/** How much of the view the box around what is framed takes. */
const FILL = 0.92;

/** Where the scene is seen from: an orbit, or one of its own cameras. It keeps the origin nearby. */
export class Eye {
  readonly controls: OrbitControls;
  /** The scene's camera that is looked through, if any. */
  through: NodeId | undefined;
  readonly #scene: Scene;
  readonly #free = new PerspectiveCamera(38);
  #isPlacing = false;

  constructor(scene: Scene, canvas: HTMLCanvasElement) {
    this.#scene = scene;
    this.#free.position.set(4, 3, 6);
    this.controls = new OrbitControls(this.#free, canvas);
    Object.assign(this.controls, {
      zoomToCursor: true,
      keyPanSpeed: 30,
      keyRotateSpeed: 12,
      minDistance: 1e-4,
    });
    this.controls.listenToKeyEvents(canvas);
    canvas.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
      const factor = { "+": 0.8, "=": 0.8, "-": 1.25 }[key];
      if (!factor || ctrlKey || metaKey) return;
      this.#free.position.lerp(this.controls.target, 1 - factor);
      this.controls.update();
    });
    // To move is to leave the scene's camera, from where that is.
    this.controls.addEventListener("change", () => {
      if (!this.#isPlacing) this.through = undefined;
    });
  }

  get distance(): number {
    return this.controls.getDistance();
  }

  /** Returns the camera for a frame. It may move the origin, unless `isHeld`. */
  camera(aspect: number, isHeld: boolean): PerspectiveCamera | OrthographicCamera {
    const [free, { target }] = [this.#free, this.controls];
    if (this.through !== undefined && !this.#scene.has(this.through)) this.through = undefined;
    if (this.through !== undefined) {
      const matrix = matrixOf(this.#scene, this.through);
      const ahead = new Vector3(0, 0, -1).transformDirection(matrix).multiplyScalar(this.distance);
      const position = new Vector3().setFromMatrixPosition(matrix);
      if (Number.isFinite(position.length())) this.#place(position.clone().add(ahead), position);
    }
    if (!isHeld && target.length() > Math.max(NEAR, STRAY * this.distance)) this.#moveOrigin(target.clone());
    Object.assign(free, { aspect, near: this.distance / 100, far: this.distance * 1e5 });
    free.updateProjectionMatrix();
    free.updateMatrixWorld();
    return (this.through !== undefined && cameraOf(this.#scene, this.through, aspect)) || free;
  }

  /** Fills the view with some subtrees, or with no nodes the whole scene. */
  frame(nodes: NodeId[], aspect: number): void {
    let box = this.#measure(nodes);
    // Bounds are only as exact as they are near the origin.
    if (box.distanceToPoint(new Vector3()) > NEAR) {
      this.#moveOrigin(box.getCenter(new Vector3()));
      box = this.#measure(nodes);
    }
    const [centre, half] = [box.getCenter(new Vector3()), box.getSize(new Vector3()).divideScalar(2)];
    const [slope, turn] = [FILL * Math.tan(MathUtils.degToRad(this.#free.fov / 2)), this.#free.quaternion];
    const needs = [0, 1, 2, 3, 4, 5, 6, 7].map((corner) => {
      const signs = new Vector3(...[1, 2, 4].map((bit) => (corner & bit ? 1 : -1)));
      const { x, y, z } = signs.multiply(half).applyQuaternion(turn.clone().invert());
      return z + Math.max(Math.abs(x) / aspect, Math.abs(y)) / slope;
    });
    const back = new Vector3(0, 0, Math.max(...needs) || this.distance).applyQuaternion(turn);
    this.through = undefined;
    this.#place(centre, back.add(centre));
  }

  #measure(nodes: NodeId[]): Box3 {
    const box = new Box3();
    const bounds = this.#scene.draws.bounds(nodes.length > 0 ? nodes : undefined);
    if (bounds) box.setFromArray([...bounds.min, ...bounds.max]);
    else
      for (const node of nodes)
        box.expandByPoint(new Vector3().setFromMatrixPosition(matrixOf(this.#scene, node)));
    return Number.isFinite(box.min.distanceTo(box.max)) ? box : box.setFromPoints([this.controls.target]);
  }

  #moveOrigin(by: Vector3): void {
    this.#scene.origin = new Vector3(...this.#scene.origin).add(by).toArray();
    this.#place(this.controls.target.clone().sub(by), this.#free.position.clone().sub(by));
  }

  #place(target: Vector3, position: Vector3): void {
    this.controls.target.copy(target);
    this.#free.position.copy(position);
    this.#isPlacing = true;
    this.controls.update();
    this.#isPlacing = false;
  }
}
