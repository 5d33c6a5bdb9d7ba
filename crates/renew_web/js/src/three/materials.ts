import type { Material } from "three";
import type { Draws, NodeId } from "../index.js";
import { Images } from "./images.js";
import { PreviewMaterial } from "./preview-material.js";
import { Shared } from "./shared.js";

/** The materials that are in use. */
export class Materials {
  readonly #draws: Draws;
  readonly #images: Images;
  readonly #all = new Shared<string, PreviewMaterial>();

  constructor(draws: Draws, onImage: () => void) {
    this.#draws = draws;
    this.#images = new Images(draws, onImage);
  }

  /** `opacity` counts where the node gives no surface. Release it by its key. */
  acquire(node: NodeId | null, opacity: number, hasColors: boolean): { key: string; material: Material } {
    const key = node === null ? `plain ${opacity} ${hasColors}` : `${node} ${hasColors}`;
    const material = this.#all.acquire(key, () => {
      const made = new PreviewMaterial(this.#images, hasColors, node === null ? opacity : 1);
      made.show(node === null ? undefined : this.#draws.surface(node));
      return made;
    });
    return { key, material };
  }

  release(key: string): void {
    this.#all.release(key);
  }

  refresh(node: NodeId): void {
    for (const hasColors of [false, true]) {
      this.#all.get(`${node} ${hasColors}`)?.show(this.#draws.surface(node));
    }
  }
}
