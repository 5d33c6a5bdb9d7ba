import { h } from "./dom.js";
import type { Editor, Tool } from "./editor.js";
import type { Icon } from "./icons.js";
import type { Outliner } from "./outliner/outliner.js";
import type { Player } from "./player.js";
import type { Viewport } from "./viewport/viewport.js";

export interface Command {
  name: string;
  /** `Ctrl` stands for the Command key too. */
  keys: string[];
  run(): void;
  isEnabled?(): boolean;
  isOn?(): boolean;
  /** What it would do now, if that says more than its name. */
  detail?(): string | null;
  /** Those with an icon are on the toolbar, in groups. */
  button?: [icon: Icon, group: number];
}

const GESTURES = [
  ["Orbit; pan; zoom", "Drag; right-drag; wheel"],
  ["The same, in the 3D view", "Shift+Arrows; Arrows; + and −"],
  ["Add to the selection", "Ctrl+Click, Shift+Click"],
  ["Snap a gizmo", "Hold Ctrl"],
  ["Walk the outliner", "Arrows, Home, End"],
  ["Reorder; move out or in", "Alt+↑↓; Alt+←→"],
];

/** Everything that a key or a button does. */
export function commands(editor: Editor, outliner: Outliner, player: Player, viewport?: Viewport): Command[] {
  const { scene } = editor;
  const canEdit = () => editor.canEditSelection && !viewport?.isDragging;
  const tool = (name: string, key: string, tool: Tool, icon: Icon): Command => ({
    name,
    keys: [key],
    button: [icon, 0],
    run: () => {
      editor.tool = tool;
    },
    isEnabled: () => !!viewport && !viewport.isDragging && (tool === "select" || !editor.isReadOnly),
    isOn: () => (editor.isReadOnly ? "select" : editor.tool) === tool,
  });
  const step = (name: string, keys: string[], way: "undo" | "redo"): Command => ({
    name,
    keys,
    button: [way, 1],
    run: () => editor.report(name, scene[way]()),
    isEnabled: () => scene.session[way] !== null && !editor.isReadOnly && !viewport?.isDragging,
    detail: () => scene.session[way],
  });
  const all: Command[] = [
    tool("Select", "Q", "select", "select"),
    tool("Move", "W", "translate", "move"),
    tool("Rotate", "E", "rotate", "rotate"),
    tool("Scale", "R", "scale", "scale"),
    {
      name: "World axes",
      keys: ["X"],
      button: ["world", 0],
      run: () => {
        editor.isLocal = !editor.isLocal;
      },
      isEnabled: () => !!viewport && !viewport.isDragging && !editor.isReadOnly,
      isOn: () => !editor.isLocal && !editor.isReadOnly,
    },
    step("Undo", ["Ctrl+Z"], "undo"),
    step("Redo", ["Ctrl+Shift+Z", "Ctrl+Y"], "redo"),
    {
      name: "New group",
      keys: ["N"],
      button: ["plus", 2],
      run: () => outliner.create(),
      isEnabled: () => editor.canEdit(editor.active ?? null),
    },
    {
      name: "Duplicate",
      keys: ["Ctrl+D"],
      button: ["copy", 2],
      run: () => editor.duplicate(),
      isEnabled: canEdit,
    },
    {
      name: "Delete",
      keys: ["Delete", "Backspace"],
      button: ["trash", 2],
      run: () => editor.remove(),
      isEnabled: canEdit,
    },
    { name: "Hide or show", keys: ["H"], run: () => editor.toggleHidden(editor.tops), isEnabled: canEdit },
    { name: "Rename", keys: ["F2"], run: () => outliner.rename(), isEnabled: canEdit },
    {
      name: "Frame the selection",
      keys: ["F"],
      button: ["frame", 3],
      run: () => viewport?.frame(editor.tops),
      isEnabled: () => !!viewport,
    },
    { name: "Frame all", keys: ["A"], run: () => viewport?.frame([]) },
    { name: "Search", keys: ["/"], run: () => outliner.focusSearch() },
    { name: "Play or pause", keys: ["Space"], run: () => player.toggle() },
    {
      name: "Abandon a drag, or select nothing",
      keys: ["Escape"],
      run: () => (viewport?.isDragging ? viewport.abandonDrag() : editor.select([])),
    },
    { name: "Keys", keys: ["?"], button: ["help", 3], run: () => showKeys(all) },
  ];
  return all;
}

export function listenForKeys(all: Command[]): void {
  addEventListener("keydown", (event) => {
    const within = (selector: string) => event.target instanceof Element && event.target.closest(selector);
    const isCtrl = event.ctrlKey || event.metaKey;
    const key = event.key === " " ? "Space" : event.key.length === 1 ? event.key.toUpperCase() : event.key;
    const isTyping = within("input:is([type=text], [type=search]), dialog") || (within("select") && !isCtrl);
    if (event.defaultPrevented || event.altKey || isTyping) return;
    if (key === "Space" && within("button, summary, [type=checkbox], [type=color]")) return;
    const chord = isCtrl && key !== "Escape" ? `Ctrl+${event.shiftKey ? "Shift+" : ""}${key}` : key;
    const command = all.find((it) => it.keys.includes(chord));
    if (!command) return;
    event.preventDefault();
    if (command.isEnabled?.() ?? true) command.run();
  });
}

function showKeys(all: Command[]): void {
  const rows = [...all.map(({ name, keys }) => [name, keys.join(", ")]), ...GESTURES];
  const dialog = h(
    "dialog",
    { "aria-label": "Keys", onclose: () => dialog.remove() },
    h("h2", {}, "Keys"),
    h("dl", {}, ...rows.flatMap(([name, keys]) => [h("dt", {}, name), h("dd", {}, keys)])),
    h("button", { class: "plain", onclick: () => dialog.close() }, "Close"),
  );
  document.body.append(dialog);
  dialog.showModal();
}
