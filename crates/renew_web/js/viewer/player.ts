import type { Scene, Timeline } from "renew-web";
import { h } from "./dom.js";
import { icon } from "./icons.js";

/** The timeline, which moves for this viewer alone. It is hidden if the scene has none. */
export class Player {
  readonly element: HTMLElement;
  readonly #scene: Scene;
  readonly #timeline: Timeline | undefined;
  readonly #play = h("button", { onclick: () => this.toggle() });
  readonly #slider = h("input", { type: "range", "aria-label": "Time", oninput: () => this.#scrub() });
  readonly #clock = h("output", { "aria-live": "off" });
  #time: number;
  #request: number | undefined;

  constructor(scene: Scene) {
    this.#scene = scene;
    this.#timeline = scene.timeline;
    const { start = 0, end = 0, rest = 0 } = this.#timeline ?? {};
    const title = "Back to the scene as it is stored";
    const back = h("button", { title, "aria-label": title, onclick: () => this.#stop(rest) }, icon("stop"));
    Object.assign(this.#slider, { min: start, max: end, step: end - start < 10 ? "any" : 1 });
    const parts = [back, this.#play, this.#slider, this.#clock];
    this.element = h(
      "section",
      { class: "timeline", "aria-label": "Timeline", hidden: !this.#timeline },
      ...parts,
    );
    this.#time = rest;
    this.#stop(rest);
  }

  toggle(): void {
    if (!this.#timeline) return;
    if (this.#request !== undefined) {
      this.#stop(this.#slider.valueAsNumber);
      return;
    }
    const { start, end, perSecond } = this.#timeline;
    const [began, from] = [performance.now(), Math.max(this.#time - start, 0)];
    const advance = () => {
      this.#show(start + ((from + ((performance.now() - began) / 1000) * perSecond) % (end - start)));
      this.#request = requestAnimationFrame(advance);
    };
    advance();
    this.#label("Pause", "pause");
  }

  #scrub(): void {
    this.#stop(this.#slider.valueAsNumber);
  }

  #stop(time: number): void {
    if (this.#request !== undefined) cancelAnimationFrame(this.#request);
    this.#request = undefined;
    this.#label("Play", "play");
    this.#show(time);
  }

  #label(name: string, shape: "play" | "pause"): void {
    Object.assign(this.#play, { ariaLabel: name, title: `${name}, for you alone (Space)` });
    this.#play.replaceChildren(icon(shape));
  }

  #show(time: number): void {
    this.#slider.valueAsNumber = this.#time = time;
    this.#clock.value = `${+this.#slider.valueAsNumber.toFixed(1)} / ${this.#timeline?.end}`;
    this.#scene.seek(time === this.#timeline?.rest ? null : time);
  }
}
