import type { NodeId, Scene } from "renew-web";

/** Enough of a scene starts open to fill about this many rows. */
const FIRST_ROWS = 40;

/** The nodes that the outliner lists: those that no closed node hides, or else those that match. */
export class Rows {
  nodes: NodeId[] = [];
  depths: number[] = [];
  query = "";
  readonly open = new Set<NodeId>();
  readonly #scene: Scene;

  constructor(scene: Scene) {
    this.#scene = scene;
    const queue = Array.from(scene.children(null));
    // The one root is opened however many children it has.
    for (const node of queue.length <= FIRST_ROWS ? queue : []) {
      const children = scene.children(node);
      const isLook =
        [node, children[0] ?? node].some((it) => scene.info(it).type === "Material") && queue.length > 1;
      if (isLook || (queue.length > 1 && queue.length + children.length > FIRST_ROWS)) continue;
      if (children.length > 0) this.open.add(node);
      if (children.length > FIRST_ROWS) break;
      queue.push(...children);
    }
    this.refresh();
  }

  /** It costs the rows, and in a search the scene. */
  refresh(): void {
    this.nodes = this.query ? Array.from(this.#scene.search(this.query)) : [];
    this.depths = [];
    const stack = this.query ? [] : [this.#scene.children(null).values()];
    for (let level = stack.at(-1); level; level = stack.at(-1)) {
      const { value: node } = level.next();
      if (node === undefined) {
        stack.pop();
        continue;
      }
      this.nodes.push(node);
      this.depths.push(stack.length - 1);
      if (this.open.has(node)) stack.push(this.#scene.children(node).values());
    }
  }
}
