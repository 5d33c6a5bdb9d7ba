import type { Progress, Scene } from "renew-web";
import { count, h, sentence } from "./dom.js";

const TOAST_MS = 7000;

/** Fills the page with a message, in place of the scene. */
export function showScreen(title: string, ...lines: (string | Node)[]): void {
  const logo = h("img", { src: "icon.svg", alt: "" });
  const paragraphs = lines.map((line) => h("p", {}, line));
  document.body.replaceChildren(
    h("div", { class: "screen", role: "status" }, logo, h("h1", {}, title), ...paragraphs),
  );
}

const bar = h("progress", { "aria-label": "Prims so far" });
const amount = h("span");

export function showProgress({ nodes, total, bytes }: Progress): void {
  if (!bar.isConnected) showScreen("Joining…", bar, amount);
  if (total === 0) return;
  [bar.max, bar.value] = [total, nodes];
  amount.textContent = `${nodes.toLocaleString("en")} of ${count(total, "prim")} · ${(bytes / 1e6).toFixed(1)} MB`;
}

export const toasts = h("div", { class: "toasts", role: "alert" });

export function toast(text: string): void {
  const note = h("div", { onclick: () => note.remove() }, text);
  toasts.replaceChildren(...[...toasts.children].filter((it) => it.textContent !== text).slice(-2), note);
  setTimeout(() => note.remove(), TOAST_MS);
}

/** Says why the scene is not live, while that is so. */
export function banner(scene: Scene): HTMLElement {
  const element = h("div", { class: "banner", role: "status" });
  const say = (title: string, text: string) => element.replaceChildren(h("b", {}, title), ` ${text}`);
  scene.on("status", (status) => {
    element.dataset.state = status.state;
    if (status.state === "denied")
      say("Access refused.", `${sentence(status.reason)} This is the scene as it was.`);
    else if (status.state === "failed") say("Reload the page.", sentence(status.reason));
    else if (status.state !== "reconnecting") element.replaceChildren();
    else
      say(
        "Reconnecting…",
        scene.session.rights.length > 0 ? "Your edits will be sent when the server is back." : "",
      );
    element.title = "reason" in status ? sentence(status.reason) : "";
  });
  return element;
}
