import type { NodeId } from "renew-web";
import type { SceneObject } from "renew-web/three";
import {
  type Camera,
  DoubleSide,
  type InstancedMesh,
  MeshBasicMaterial,
  Scene,
  Vector3,
  type WebGLRenderer,
} from "three";
import { h } from "../dom.js";
import { colorOf, type Editor, OWN_COLOR } from "../editor.js";
import { matrixOf } from "./lens.js";
import { Outlines } from "./outlines.js";

/** Everyone's selections in the view: outlined in their colours, and others' with their names. */
export class Marks {
  readonly tags = h("div", { class: "tags", "aria-hidden": "true" });
  readonly #editor: Editor;
  readonly #object: SceneObject;
  readonly #outlines = new Outlines();
  readonly #flats = new Map<string, MeshBasicMaterial>();
  #copies = new Scene();
  #anchors: [tag: HTMLElement, at: Vector3][] = [];
  /** To find a selection's draws reads them all, which is too much for each frame of an orbit. */
  #isStale = true;

  constructor(editor: Editor, object: SceneObject) {
    this.#editor = editor;
    this.#object = object;
    const doubt = () => {
      this.#isStale = true;
    };
    editor.watch(doubt);
    object.addEventListener("change", doubt);
  }

  /** Draws over the picture, whose object must be up to date. */
  draw(renderer: WebGLRenderer, camera: Camera): void {
    if (this.#isStale) this.#gather();
    if (this.#copies.children.length > 0) this.#outlines.draw(renderer, camera, this.#copies);
    for (const [tag, at] of this.#anchors) {
      const { x, y, z } = at.clone().project(camera);
      Object.assign(tag.style, { left: `${50 + 50 * x}%`, top: `${50 - 50 * y}%` });
      tag.hidden = Math.abs(z) > 1;
    }
  }

  #gather(): void {
    const { scene, selection } = this.#editor;
    for (const copy of this.#copies.children) (copy as InstancedMesh).dispose();
    [this.#copies, this.#anchors, this.#isStale] = [new Scene(), [], false];
    for (const colleague of scene.session.colleagues) {
      const node = colleague.selection.findLast((it) => scene.has(it));
      if (node === undefined) continue;
      const tag = h("span", { class: "tag" }, colleague.name);
      tag.style.background = colorOf(colleague);
      this.#anchors.push([tag, this.#topOf(node)]);
      this.#copy(colleague.selection, colorOf(colleague), 0);
    }
    if (selection.length > 0) this.#copy(selection, OWN_COLOR, 1);
    this.tags.replaceChildren(...this.#anchors.map(([tag]) => tag));
  }

  #copy(nodes: readonly NodeId[], color: string, renderOrder: number): void {
    const flat = this.#flats.get(color) ?? new MeshBasicMaterial({ color, side: DoubleSide });
    this.#flats.set(color, flat);
    for (const copy of this.#object.copies(this.#editor.scene.draws.under(nodes), flat)) {
      this.#copies.add(Object.assign(copy, { renderOrder, frustumCulled: false }));
    }
  }

  #topOf(node: NodeId): Vector3 {
    const box = this.#editor.scene.draws.bounds([node]);
    if (!box) return new Vector3().setFromMatrixPosition(matrixOf(this.#editor.scene, node));
    return new Vector3(...box.min).lerp(new Vector3(...box.max), 0.5).setY(box.max[1]);
  }
}
