import type { NodeId } from "renew-web";
import { h } from "../dom.js";
import { colorOf, type Editor } from "../editor.js";
import { icon, iconOfType } from "../icons.js";
import type { Rows } from "./rows.js";

/** One line of the outliner. It outlives a redraw, so that a click or a drag on it does. */
export class Row {
  readonly element: HTMLElement;
  readonly name = h("span", { class: "name" });
  readonly #twisty = h("span", { class: "twisty" }, icon("chevron"));
  readonly #type = h("span", { class: "type" });
  readonly #note = h("span", { class: "note" });
  readonly #eye = h("span", { class: "eye", title: "Hide or show (H)" });
  #shown = "";

  constructor(readonly node: NodeId) {
    const parts = [this.#twisty, this.#type, this.name, this.#note, this.#eye];
    this.element = h(
      "div",
      { class: "row", role: "treeitem", id: `node-${node}`, "data-node": node },
      ...parts,
    );
  }

  show(editor: Editor, rows: Rows, index: number, isSelected: boolean): void {
    const [{ scene }, { node, element }] = [editor, this];
    const { name, type, hidden, visible, hasChildren } = scene.info(node);
    const [depth, canEdit] = [rows.depths[index] ?? 0, editor.canEdit(node)];
    element.style.setProperty("--index", String(index));
    element.style.setProperty("--depth", String(depth));
    element.ariaLabel = name || "(no name)";
    element.ariaLevel = String(depth + 1);
    element.ariaSelected = String(isSelected);
    element.ariaExpanded = hasChildren && !rows.query ? String(rows.open.has(node)) : null;
    element.draggable = canEdit && !this.name.firstElementChild;
    element.classList.toggle("active", node === editor.active);
    element.classList.toggle("unseen", !visible);
    element.classList.toggle("locked", !canEdit);

    const holders = scene.session.colleagues.filter((it) => it.selection.includes(node));
    const place = rows.query ? scene.path(node).replace(/\/[^/]*$/, "") : "";
    const shown = JSON.stringify([name, type, hidden, place, holders.map((it) => it.name)]);
    if (shown === this.#shown || this.name.firstElementChild) return;
    this.#shown = shown;
    this.name.textContent = this.name.title = element.ariaLabel;
    this.#type.title = type;
    this.#type.replaceChildren(icon(iconOfType(type)));
    this.#eye.replaceChildren(icon(hidden ? "shut" : "eye"));
    const tags = holders.map((colleague) => {
      const tag = h("span", { class: "tag" }, colleague.name);
      tag.style.background = colorOf(colleague);
      return tag;
    });
    this.#note.replaceChildren(h("bdi", {}, place), ...tags);
  }

  /** Puts a field in the name's place. `done` gets the new name, unless that was abandoned. */
  rename(old: string, done: (name: string | undefined) => void): void {
    let isOver = false;
    const end = (name?: string) => {
      if (isOver) return;
      isOver = true;
      this.#shown = "";
      input.remove();
      done(name);
    };
    const input = h("input", {
      type: "text",
      value: old,
      "aria-label": "New name",
      onblur: () => end(input.value),
      onkeydown: (event) => {
        event.stopPropagation();
        if (event.key === "Enter" && !event.isComposing) end(input.value);
        else if (event.key === "Escape") end();
      },
    });
    this.element.draggable = false;
    this.name.replaceChildren(input);
    input.focus({ preventScroll: true });
    input.select();
  }
}

export function nodeAt(event: Event): NodeId | undefined {
  const row = event.target instanceof Element ? event.target.closest<HTMLElement>(".row") : null;
  return row ? Number(row.dataset.node) : undefined;
}
