import { ConnectError, connect, type Scene } from "renew-web";
import { commands, listenForKeys } from "./commands.js";
import { h, messageOf, sentence } from "./dom.js";
import { Editor } from "./editor.js";
import { inspector } from "./inspector/inspector.js";
import { banner, showProgress, showScreen, toast, toasts } from "./notices.js";
import { Outliner } from "./outliner/outliner.js";
import { Player } from "./player.js";
import { toolbar } from "./toolbar.js";
import { Viewport } from "./viewport/viewport.js";

const RETRY_MS = 2000;

async function join(): Promise<Scene | undefined> {
  showScreen("Connecting…");
  for (;;) {
    try {
      return await connect(location.href, { onProgress: showProgress });
    } catch (error) {
      const [code, reason] = [error instanceof ConnectError && error.code, sentence(messageOf(error))];
      if (code === "lost") {
        showScreen("Cannot reach the scene", reason, "Trying again…");
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        continue;
      }
      if (code === "link") showScreen("This link is not complete", reason, "Copy all of it again.");
      else if (code === "denied") showScreen("Access refused", reason, "Ask for a new link.");
      else showScreen("The viewer cannot start", reason);
      return undefined;
    }
  }
}

function open(scene: Scene): void {
  const editor = new Editor(scene);
  const [outliner, player, viewport] = [new Outliner(editor), new Player(scene), Viewport.create(editor)];
  const all = commands(editor, outliner, player, viewport);
  const noPicture = () =>
    h(
      "div",
      { class: "screen" },
      h("h1", {}, "No 3D view"),
      h(
        "p",
        {},
        "This browser has no WebGL 2, or has it turned off. The outliner and the inspector still work.",
      ),
    );
  document.body.replaceChildren(
    h(
      "div",
      { class: "app" },
      toolbar(editor, all),
      outliner.element,
      h("main", {}, viewport?.element ?? noPicture(), player.element, banner(scene), toasts),
      inspector(editor),
    ),
  );
  listenForKeys(all);
  const { leftOut } = scene.session;
  if (leftOut.length > 0)
    toast(`Not shown here, and lost from a copy or an undone delete: ${leftOut.join(", ")}`);
  const [first] = scene.children(null);
  if (first !== undefined) document.title = `${scene.info(first).name} – Renew`;
  addEventListener("beforeunload", (event) => {
    if (scene.session.unanswered > 0 && !editor.isReadOnly) event.preventDefault();
  });
  // For the browser's console.
  Object.assign(globalThis, { scene });
}

addEventListener("hashchange", () => location.reload());
const scene = await join();
if (scene) open(scene);
