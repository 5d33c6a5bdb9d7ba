import type { NodeId, Vec3 } from "renew-web";
import { type Camera, MathUtils, Object3D, PerspectiveCamera, Quaternion, Scene, Vector3 } from "three";
import { TransformControls } from "three/addons/controls/TransformControls.js";
import { messageOf } from "../dom.js";
import type { Editor } from "../editor.js";
import { toast } from "../notices.js";
import { matrixOf } from "./lens.js";

const VERBS = { translate: "Move", rotate: "Rotate", scale: "Scale" };

/** A node as a drag found it. Each step starts from here, so no rounding adds up. */
interface Start {
  node: NodeId;
  /** In the world, in double precision. */
  position: Vector3;
  rotation: Quaternion;
  scale: Vec3;
}

/** The handles that move, rotate and scale the selection. Several nodes turn about the active one. */
export class Gizmo {
  readonly overlay = new Scene();
  readonly controls: TransformControls;
  readonly #editor: Editor;
  /** What the handles hold, in place of the nodes. */
  readonly #grip = new Object3D();
  #drag: { grip: Object3D; starts: Start[] } | undefined;

  constructor(editor: Editor, canvas: HTMLCanvasElement) {
    this.#editor = editor;
    this.controls = new TransformControls(new PerspectiveCamera(), canvas);
    this.controls.setColors(0xf0505f, 0x7fd04a, 0x4a90ff, 0xffe066);
    this.overlay.add(this.#grip, this.controls.getHelper());
    this.controls.addEventListener("mouseDown", () => this.#begin());
    this.controls.addEventListener("objectChange", () => this.#apply());
    this.controls.addEventListener("mouseUp", () => this.#end());
    canvas.addEventListener("pointercancel", () => this.abandon());
    canvas.addEventListener("pointermove", (event) => this.#snap(event.ctrlKey || event.metaKey), true);
  }

  get isDragging(): boolean {
    return this.#drag !== undefined;
  }

  /** Puts the handles on the active node, for the next frame. */
  update(camera: Camera): void {
    const { scene, active, tool, isLocal } = this.#editor;
    this.controls.camera = camera;
    if (this.#drag) return;
    if (
      active === undefined ||
      tool === "select" ||
      !this.#editor.canEditSelection ||
      isLook(this.#editor, active)
    ) {
      this.controls.detach();
      return;
    }
    this.#grip.position.setFromMatrixPosition(matrixOf(scene, active));
    this.#grip.quaternion.fromArray(scene.worldRotation(active));
    this.#grip.scale.setScalar(1);
    Object.assign(this.controls, { mode: tool, space: isLocal ? "local" : "world" });
    this.controls.attach(this.#grip);
  }

  abandon(): void {
    if (!this.#drag) return;
    this.#drag = undefined;
    this.#editor.scene.cancel();
    this.controls.pointerUp(null);
  }

  #snap(isOn: boolean): void {
    const distance = this.controls.camera.position.distanceTo(
      this.#drag?.grip.position ?? this.#grip.position,
    );
    this.controls.translationSnap = isOn ? 10 ** Math.floor(Math.log10(distance / 15)) : null;
    this.controls.rotationSnap = isOn ? MathUtils.degToRad(15) : null;
    this.controls.scaleSnap = isOn ? 0.1 : null;
  }

  #begin(): void {
    const { scene, tops } = this.#editor;
    const starts = tops.map((node) => ({
      node,
      position: new Vector3().fromArray(scene.worldMatrix(node), 12),
      rotation: new Quaternion().fromArray(scene.worldRotation(node)),
      scale: scene.pose(node)?.scale ?? ([1, 1, 1] as const),
    }));
    this.#drag = { grip: this.#grip.clone(), starts };
  }

  #apply(): void {
    if (!this.#drag) return;
    const [{ scene }, { grip: was, starts }, now] = [this.#editor, this.#drag, this.#grip];
    const turn = now.quaternion.clone().multiply(was.quaternion.clone().invert());
    const pivot = new Vector3(...scene.origin).add(was.position);
    try {
      for (const { node, position, rotation, scale } of starts) {
        if (this.controls.mode === "translate") {
          scene.setWorldPosition(node, now.position.clone().sub(was.position).add(position).toArray());
        } else if (this.controls.mode === "scale") {
          scene.setPose(node, { scale: new Vector3(...scale).multiply(now.scale).toArray() });
        } else {
          scene.setWorldRotation(node, turn.clone().multiply(rotation).toArray());
          if (node !== this.#editor.active) {
            scene.setWorldPosition(
              node,
              position.clone().sub(pivot).applyQuaternion(turn).add(pivot).toArray(),
            );
          }
        }
      }
    } catch (error) {
      toast(`${VERBS[this.controls.mode]} failed: ${messageOf(error)}`);
      this.abandon();
    }
  }

  #end(): void {
    const nodes = this.#drag?.starts.map((start) => start.node);
    this.#drag = undefined;
    if (nodes) this.#editor.edit(this.#editor.label(VERBS[this.controls.mode], nodes));
  }
}

/** Materials and their like are nowhere in space. */
function isLook({ scene }: Editor, node: NodeId): boolean {
  return !scene.pose(node) && scene.info(node).type !== "Scope";
}
