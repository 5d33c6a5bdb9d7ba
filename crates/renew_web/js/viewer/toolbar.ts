import type { Command } from "./commands.js";
import { count, h } from "./dom.js";
import { colorOf, type Editor } from "./editor.js";
import { icon } from "./icons.js";

const MOST_FACES = 6;

export function toolbar(editor: Editor, commands: Command[]): HTMLElement {
  const groups: HTMLElement[] = [];
  const refreshers = commands.flatMap((command) => {
    if (!command.button) return [];
    const [name, group] = command.button;
    const button = h("button", { "aria-label": command.name, onclick: () => command.run() }, icon(name));
    groups[group] ??= h("div", { class: "group" });
    groups[group].append(button);
    return () => {
      button.disabled = !(command.isEnabled?.() ?? true);
      button.ariaPressed = command.isOn ? String(command.isOn()) : null;
      button.title = [command.name, command.detail?.(), `(${command.keys[0]})`].filter(Boolean).join(" ");
    };
  });
  const [faces, state] = [
    h("ul", { class: "faces", "aria-label": "Others here" }),
    h("div", { class: "state" }),
  ];
  let shown = "";
  const refresh = () => {
    for (const it of refreshers) it();
    showState(editor, state);
    const keys = editor.scene.session.colleagues.map((it) => it.key).join();
    if (keys !== shown) faces.replaceChildren(...facesOf(editor));
    shown = keys;
  };
  editor.watch(refresh);
  refresh();
  const brand = h("div", { class: "brand" }, h("img", { src: "icon.svg", alt: "" }), h("span", {}, "Renew"));
  return h("header", {}, brand, ...groups, faces, state);
}

function facesOf(editor: Editor): HTMLElement[] {
  const { colleagues } = editor.scene.session;
  const faces = colleagues.slice(0, MOST_FACES).map((colleague) => {
    const { key, name } = colleague;
    const follow = () =>
      editor.select(editor.scene.session.colleagues.find((it) => it.key === key)?.selection ?? []);
    const title = `${name}: select what they have selected`;
    const face = h("button", { "aria-label": name, title, onclick: follow }, Array.from(name)[0]);
    face.style.background = colorOf(colleague);
    return h("li", {}, face);
  });
  const rest = colleagues.slice(MOST_FACES).map((it) => it.name);
  return rest.length === 0 ? faces : [...faces, h("li", { title: rest.join(", ") }, `+${rest.length}`)];
}

function showState({ scene, isReadOnly }: Editor, element: HTMLElement): void {
  const [{ state }, { user, rights, unanswered }] = [scene.status, scene.session];
  const live = isReadOnly ? "Read-only" : unanswered > 0 ? "Saving…" : "Saved";
  const offline = unanswered > 0 ? `${count(unanswered, "edit")} waiting` : "Offline";
  element.dataset.state = state === "live" && isReadOnly ? "reading" : state;
  element.title = isReadOnly ? "You may look, but not edit" : `You may edit ${rights.join(", ")}`;
  element.replaceChildren(h("b", {}, user), h("span", {}, state === "live" ? live : offline));
}
