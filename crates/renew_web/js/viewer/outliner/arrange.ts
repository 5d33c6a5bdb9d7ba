import type { NodeId } from "renew-web";
import type { Editor } from "../editor.js";
import { nodeAt } from "./row.js";
import type { Rows } from "./rows.js";

/** Under `parent`, before one of its children or else last. */
interface Place {
  parent: NodeId | null;
  before?: NodeId | undefined;
}

function move(editor: Editor, rows: Rows, nodes: NodeId[], { parent, before }: Place): void {
  if (parent !== null) rows.open.add(parent);
  editor.edit(editor.label("Rearrange", nodes), () => {
    for (const node of nodes) editor.scene.reparent(node, parent, before);
  });
}

/** The place just after `node`, once those that are `leaving` have left. */
function after({ scene }: Editor, node: NodeId, leaving: NodeId[]): Place {
  const parent = scene.parent(node);
  const siblings = scene.children(parent);
  return {
    parent,
    before: siblings.subarray(siblings.indexOf(node) + 1).find((it) => !leaving.includes(it)),
  };
}

/** Moves the active node by an arrow key: among its siblings, out of its parent, or into the one above. */
export function nudge(editor: Editor, rows: Rows, key: string): void {
  const { scene, active } = editor;
  if (active === undefined || !editor.canEdit(active)) return;
  const parent = scene.parent(active);
  const siblings = scene.children(parent);
  const [above, below] = [-1, 1].map((step) => siblings[siblings.indexOf(active) + step]);
  const place = {
    ArrowUp: above !== undefined && { parent, before: above },
    ArrowDown: below !== undefined && after(editor, below, []),
    ArrowLeft: parent !== null && after(editor, parent, []),
    ArrowRight: above !== undefined && { parent: above },
  }[key];
  if (place) move(editor, rows, [active], place);
}

/** Lets rows be dragged onto another, or between two. */
export function listenForDrags(tree: HTMLElement, editor: Editor, rows: Rows): void {
  const { scene } = editor;
  let dragged: NodeId[] = [];
  const mark = (node?: NodeId, zone = "") => {
    tree.querySelector("[data-drop]")?.removeAttribute("data-drop");
    document.getElementById(`node-${node}`)?.setAttribute("data-drop", zone);
  };
  const aim = (event: DragEvent): Place | undefined => {
    const node = nodeAt(event);
    const box = document.getElementById(`node-${node}`)?.getBoundingClientRect();
    mark();
    if (dragged.length === 0) return undefined;
    if (node === undefined || !box) return editor.canEdit(null) ? { parent: null } : undefined;
    if (!scene.has(node) || [node, ...editor.ancestors(node)].some((it) => dragged.includes(it)))
      return undefined;
    const height = (event.clientY - box.top) / box.height;
    const isOpen = rows.open.has(node) && scene.info(node).hasChildren;
    const zone = height < 0.25 ? "before" : height > 0.75 && !isOpen ? "after" : "into";
    const beside = () =>
      zone === "after" ? after(editor, node, dragged) : { parent: scene.parent(node), before: node };
    const place = zone === "into" ? { parent: node } : beside();
    if (!editor.canEdit(place.parent)) return undefined;
    mark(node, zone);
    return place;
  };
  tree.addEventListener("dragstart", (event) => {
    const node = nodeAt(event);
    if (node === undefined) return;
    if (!editor.selection.includes(node)) editor.select([node]);
    const tops = new Set(editor.tops);
    dragged = rows.nodes.filter((it) => tops.has(it));
    event.dataTransfer?.setData("text/plain", scene.path(node));
  });
  tree.addEventListener("dragover", (event) => aim(event) && event.preventDefault());
  tree.addEventListener("dragleave", () => mark());
  tree.addEventListener("drop", (event) => {
    event.preventDefault();
    const place = aim(event);
    if (place) move(editor, rows, dragged, place);
    mark();
    dragged = [];
  });
  tree.addEventListener("dragend", () => {
    mark();
    dragged = [];
  });
}
