import type { ComponentType, Field, NodeId, Pose, Value } from "renew-web";
import { h, messageOf, perFrame } from "../dom.js";
import type { Editor } from "../editor.js";
import { icon, iconOfType } from "../icons.js";
import { toast } from "../notices.js";
import { type Site, words } from "./control.js";
import { blank, control, struct } from "./controls.js";
import { text } from "./leaves.js";

/** The heading and the pose show these. */
const SHOWN_ELSEWHERE = ["Name", "TypeName", "SourceName", "Transform", "DoublePrecision"].map(
  (it) => `renew.${it}`,
);
const POSE: Field[] = ["translation", "rotation", "scale"].map((name) => ({
  name,
  type: { kind: "array", item: { kind: "float" }, length: 3 },
}));

interface Section {
  element: HTMLElement;
  refresh(): void;
}

/** The active node's components, from nothing but their descriptions. */
export function inspector(editor: Editor): HTMLElement {
  const { scene } = editor;
  const element = h("aside", { "aria-label": "Inspector" });
  const closed = new Set(["renew.SourcePrim"]);
  let [layout, sections]: [string, Section[]] = ["", []];

  const refresh = perFrame(() => {
    const node = editor.active;
    const names = node === undefined ? [] : scene.components(node);
    const wanted = JSON.stringify([node, names, node !== undefined && editor.canEdit(node)]);
    if (wanted !== layout) {
      layout = wanted;
      sections = node === undefined ? [] : new Sheet(editor, node, closed, refresh).sections(names);
      const hint = h(
        "p",
        { class: "empty" },
        "Select a prim, in the view or the outliner, to see its components.",
      );
      element.replaceChildren(...(node === undefined ? [hint] : sections.map((it) => it.element)));
    }
    for (const section of sections) section.refresh();
  });
  editor.watch(refresh);
  scene.on(
    "change",
    ({ changed, structure }) => (structure || changed.includes(editor.active ?? 0)) && refresh(),
  );
  refresh();
  return element;
}

/** Makes the sections of one node. */
class Sheet {
  constructor(
    readonly editor: Editor,
    readonly node: NodeId,
    readonly closed: Set<string>,
    readonly refresh: () => void,
  ) {}

  sections(names: string[]): Section[] {
    const all = [...this.editor.scene.componentTypes.values()].filter(
      (it) => !SHOWN_ELSEWHERE.includes(it.name),
    );
    // The user's own come first.
    all.sort((a, b) => +isBuiltIn(a.name) - +isBuiltIn(b.name));
    const [own, others] = [true, false].map((has) => all.filter((it) => names.includes(it.name) === has));
    return [
      this.#heading(),
      ...(names.includes("renew.Transform") ? [this.#pose(names.includes("renew.DoublePrecision"))] : []),
      ...(own ?? []).map((type) => this.#component(type)),
      ...(this.editor.canEdit(this.node) ? [this.#adder(others ?? [])] : []),
    ];
  }

  #site(label: string, read: () => Value, set: (value: Value) => void): Site {
    const { editor, node } = this;
    const write = (value: Value, isFinal: boolean) => {
      if (isFinal) editor.edit(editor.label(`Set ${label.toLowerCase()} of`, [node]), () => set(value));
      else {
        try {
          set(value);
        } catch (error) {
          toast(messageOf(error));
        }
      }
      this.refresh();
    };
    const visit = (path: string) => {
      const found = editor.scene.find(path);
      if (found !== undefined) editor.select([found]);
    };
    return { label, around: [], read, write, visit };
  }

  #heading(): Section {
    const [{ scene }, { node }] = [this.editor, this];
    const read = () => scene.info(node).name;
    const name = text(this.#site("Name", read, (value) => scene.rename(node, String(value))));
    const [{ type }, path] = [scene.info(node), h("div", { class: "path" })];
    const line = h(
      "div",
      { class: "line" },
      icon(iconOfType(type)),
      name.element,
      h("span", { class: "dim" }, type),
    );
    const element = h("fieldset", { class: "heading", disabled: !this.editor.canEdit(node) }, line, path);
    const refresh = () => {
      name.show(read());
      path.textContent = scene.path(node);
    };
    return { element, refresh };
  }

  #pose(isDouble: boolean): Section {
    const [{ scene }, { node }] = [this.editor, this];
    const read = () => ({ ...scene.pose(node) });
    const fields = struct(
      POSE,
      this.#site("Transform", read, (value) => scene.setPose(node, value as Partial<Pose>)),
      {},
    );
    const note = isDouble && h("span", { class: "dim" }, "double precision");
    const element = this.#frame("renew.Transform", note, fields.element);
    element.classList.toggle("double", isDouble);
    return { element, refresh: () => fields.show(read()) };
  }

  #component({ name, type, ranges }: ComponentType): Section {
    const [{ editor, node }, { scene }] = [this, this.editor];
    const read = () => scene.get(node, name) ?? null;
    const site = this.#site(title(name), read, (value) => scene.set(node, name, value));
    const body =
      type.kind === "struct" ? struct(type.fields, { ...site, around: [type] }, ranges) : control(type, site);
    const label = `Remove ${title(name)}`;
    const onclick = () => editor.edit(label, () => scene.unset(node, name));
    const remove =
      editor.canEdit(node) && h("button", { title: label, "aria-label": label, onclick }, icon("close"));
    return {
      element: this.#frame(name, remove, body.element),
      refresh: () => body.show(read()),
    };
  }

  #frame(name: string, extra: HTMLElement | false, body: HTMLElement): HTMLElement {
    const ontoggle = () => this.closed[frame.open ? "delete" : "add"](name);
    const frame = h(
      "details",
      { open: !this.closed.has(name), ontoggle },
      h("summary", { title: name }, icon("chevron"), h("span", {}, title(name)), extra),
      h("fieldset", { disabled: !this.editor.canEdit(this.node) }, body),
    );
    return frame;
  }

  #adder(types: ComponentType[]): Section {
    const { editor, node } = this;
    const add = () => {
      const found = types.find((it) => it.name === select.value);
      if (!found) return;
      const value = found.hasDefault ? undefined : blank(found.type, []);
      editor.edit(`Add ${title(found.name)}`, () => editor.scene.set(node, found.name, value));
    };
    const options = types.map(({ name }) => h("option", { value: name }, title(name)));
    const select = h(
      "select",
      { "aria-label": "Component to add" },
      h("option", { value: "" }, "Component…"),
      ...options,
    );
    const element = h(
      "div",
      { class: "line adder" },
      select,
      h("button", { class: "plain", onclick: add }, "Add"),
    );
    return { element, refresh: () => {} };
  }
}

function isBuiltIn(name: string): boolean {
  return name.startsWith("renew.");
}

function title(name: string): string {
  return isBuiltIn(name) ? words(name.slice("renew.".length)) : name;
}
