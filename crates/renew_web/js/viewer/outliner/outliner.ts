import type { NodeId } from "renew-web";
import { count, h, perFrame } from "../dom.js";
import type { Editor } from "../editor.js";
import { listenForDrags, nudge } from "./arrange.js";
import { nodeAt, Row } from "./row.js";
import { Rows } from "./rows.js";

/** In pixels. A finger needs more. */
const ROW = matchMedia("(pointer: coarse)").matches ? 34 : 24;
/** How many rows are drawn beyond each end of the view. */
const MARGIN = 8;

/** The tree of prims. Only the rows in view are in the page, so its size costs next to nothing. */
export class Outliner {
  readonly element: HTMLElement;
  readonly #editor: Editor;
  readonly #rows: Rows;
  readonly #drawn = new Map<NodeId, Row>();
  readonly #sheet = h("div", { class: "sheet" });
  readonly #footer = h("footer");
  readonly #drawSoon = perFrame(() => this.#draw());
  readonly #search = h("input", {
    type: "search",
    placeholder: "Search by name or type",
    "aria-label": "Search",
    oninput: () => this.#find(),
    onkeydown: (event) => {
      if (event.key !== "Enter" && event.key !== "ArrowDown") return;
      event.preventDefault();
      this.#tree.focus();
      this.#editor.select(this.#rows.nodes.slice(0, 1));
    },
  });
  readonly #tree = h(
    "div",
    {
      role: "tree",
      tabindex: 0,
      "aria-label": "Prims",
      "aria-multiselectable": "true",
      onscroll: () => this.#draw(),
      onclick: (event) => this.#click(event),
      ondblclick: (event) => (event.target as Element).matches(".name") && this.rename(),
      onkeydown: (event) => this.#press(event),
    },
    this.#sheet,
  );
  #isStale = false;
  #revealed: NodeId | undefined;
  /** Where a range of rows starts. */
  #anchor: NodeId | undefined;

  constructor(editor: Editor) {
    this.#editor = editor;
    this.#rows = new Rows(editor.scene);
    this.element = h("nav", { "aria-label": "Outliner" }, this.#search, this.#tree, this.#footer);
    this.#tree.style.setProperty("--row", `${ROW}px`);
    listenForDrags(this.#tree, editor, this.#rows);
    new ResizeObserver(this.#drawSoon).observe(this.#tree);
    editor.watch(this.#drawSoon);
    editor.scene.on("change", ({ structure }) => {
      this.#isStale ||= structure;
      this.#drawSoon();
    });
  }

  focusSearch(): void {
    this.#search.focus();
    this.#search.select();
  }

  /** Makes a node below the active one, and asks for its name. */
  create(): void {
    const editor = this.#editor;
    editor.edit("New group", () => editor.select([editor.scene.create("Group", editor.active ?? null)]));
    this.#search.value = this.#rows.query = "";
    this.rename();
  }

  rename(): void {
    const [editor, { scene, active: node }] = [this.#editor, this.#editor];
    if (node === undefined || !editor.canEdit(node)) return;
    this.#revealed = undefined;
    this.#draw();
    const old = scene.info(node).name;
    this.#drawn.get(node)?.rename(old, (name) => {
      if (name && name !== old) editor.edit(`Rename ${old}`, () => scene.rename(node, name));
      this.#tree.focus();
      this.#drawSoon();
    });
  }

  #find(): void {
    this.#rows.query = this.#search.value.trim();
    this.#isStale = true;
    this.#tree.scrollTop = 0;
    if (!this.#rows.query) this.#revealed = undefined;
    this.#draw();
  }

  #setOpen(node: NodeId, isOpen: boolean): void {
    this.#rows.open[isOpen ? "add" : "delete"](node);
    this.#isStale = true;
    this.#draw();
  }

  #click(event: MouseEvent): void {
    const [editor, node, part] = [this.#editor, nodeAt(event), event.target as Element];
    if (node === undefined) editor.select([]);
    else if (part.closest("input") || !editor.scene.has(node)) return;
    else if (part.closest("[aria-expanded] .twisty")) this.#setOpen(node, !this.#rows.open.has(node));
    else if (part.closest(".eye") && editor.canEdit(node)) editor.toggleHidden([node]);
    else if (event.ctrlKey || event.metaKey) editor.toggle(node);
    else this.#go(node, event.shiftKey);
  }

  /** Selects a row, or all from the anchor to it. */
  #go(node: NodeId | null | undefined, extend: boolean): void {
    if (node === undefined || node === null) return;
    const [{ nodes }, { selection, active }] = [this.#rows, this.#editor];
    if (!extend || !selection.includes(this.#anchor ?? 0)) this.#anchor = extend ? active : node;
    const [from, to] = [nodes.indexOf(this.#anchor ?? node), nodes.indexOf(node)];
    this.#editor.select(
      from < 0 || to < 0
        ? [node]
        : from <= to
          ? nodes.slice(from, to + 1)
          : nodes.slice(to, from + 1).reverse(),
    );
  }

  #press(event: KeyboardEvent): void {
    this.#draw();
    const [{ scene, active }, rows, { key }] = [this.#editor, this.#rows, event];
    const [at, page] = [rows.nodes.indexOf(active ?? 0), Math.floor(this.#tree.clientHeight / ROW)];
    const steps = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -page,
      PageDown: page,
      Home: -Infinity,
      End: Infinity,
    };
    const step = steps[key as keyof typeof steps];
    if (step === undefined && !key.startsWith("Arrow")) return;
    event.preventDefault();
    if (event.altKey) {
      nudge(this.#editor, rows, key);
      this.#revealed = undefined;
    } else if (step !== undefined) {
      this.#go(rows.nodes[Math.max(0, Math.min(rows.nodes.length - 1, at + step))], event.shiftKey);
    } else if (active !== undefined && !rows.query) {
      const [opens, isParent] = [key === "ArrowRight", scene.info(active).hasChildren];
      if (isParent && rows.open.has(active) !== opens) this.#setOpen(active, opens);
      else this.#go(opens ? scene.children(active)[0] : scene.parent(active), false);
    }
  }

  #draw(): void {
    const [editor, rows, tree] = [this.#editor, this.#rows, this.#tree];
    const { active, scene } = editor;
    const revealing = active === this.#revealed ? undefined : active;
    this.#revealed = active;
    if (revealing !== undefined && !rows.nodes.includes(revealing)) this.#isStale = true;
    for (const ancestor of revealing === undefined ? [] : editor.ancestors(revealing)) {
      this.#isStale ||= !rows.open.has(ancestor);
      rows.open.add(ancestor);
    }
    if (this.#isStale) rows.refresh();
    this.#isStale = false;
    this.#sheet.style.height = `${(rows.nodes.length + 1) * ROW}px`;
    const top = revealing === undefined ? -1 : rows.nodes.indexOf(revealing) * ROW;
    if (top >= 0) tree.scrollTop = Math.min(top, Math.max(tree.scrollTop, top + ROW - tree.clientHeight));

    const first = Math.max(0, Math.floor(tree.scrollTop / ROW) - MARGIN);
    const inView = rows.nodes.slice(first, first + Math.ceil(tree.clientHeight / ROW) + 2 * MARGIN);
    for (const [node, row] of this.#drawn) {
      if (inView.includes(node) && scene.has(node)) continue;
      this.#drawn.delete(node);
      row.element.remove();
    }
    const selected = new Set(editor.selection);
    let next = this.#sheet.firstElementChild;
    for (const [n, node] of inView.entries()) {
      if (!scene.has(node)) continue;
      const row = this.#drawn.get(node) ?? new Row(node);
      this.#drawn.set(node, row);
      row.show(editor, rows, first + n, selected.has(node));
      if (row.element === next) next = next.nextElementSibling;
      else this.#sheet.insertBefore(row.element, next);
    }
    tree.setAttribute("aria-activedescendant", this.#drawn.get(active ?? 0)?.element.id ?? "");
    const found = rows.query ? `${rows.nodes.length.toLocaleString("en")} of ` : "";
    const chosen = selected.size > 1 ? ` · ${selected.size.toLocaleString("en")} selected` : "";
    this.#footer.textContent = found + count(scene.size, "prim") + chosen;
  }
}
