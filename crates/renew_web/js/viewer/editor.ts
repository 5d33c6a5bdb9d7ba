import { type Colleague, type NodeId, RefusedError, type Scene } from "renew-web";
import { count, messageOf } from "./dom.js";
import { toast } from "./notices.js";

export type Tool = "select" | "translate" | "rotate" | "scale";

export const OWN_COLOR = "#ffab40";
const COLORS = ["#4fc3f7", "#c58cff", "#5fdc8b", "#ff7fa8", "#3ee0d0", "#e8e35a", "#8fa5ff"];

export function colorOf({ name }: Colleague): string {
  const hash = Array.from(name).reduce((sum, it) => (sum * 31 + (it.codePointAt(0) ?? 0)) % 9973, 0);
  return COLORS[hash % COLORS.length] ?? OWN_COLOR;
}

/** What the panels share: the selection, the tool, and the edits that several of them offer. */
export class Editor {
  /** The last is the active one. */
  #selection: readonly NodeId[] = [];
  #tool: Tool = "translate";
  #isLocal = false;
  readonly #listeners: (() => void)[] = [];

  constructor(readonly scene: Scene) {
    scene.on("change", ({ removed }) => {
      if (removed.length > 0 && this.#selection.some((node) => !scene.has(node)))
        this.select(this.#selection);
    });
    scene.on("session", () => this.#notify());
    scene.on("status", () => this.#notify());
  }

  /** Calls `listener` after each change to the selection, the tool, the session or the status. */
  watch(listener: () => void): void {
    this.#listeners.push(listener);
  }

  get selection(): readonly NodeId[] {
    return this.#selection;
  }

  get active(): NodeId | undefined {
    return this.#selection.findLast((node) => this.scene.has(node));
  }

  /** The selected nodes that have no selected ancestor. */
  get tops(): NodeId[] {
    const { scene } = this;
    const selected = new Set(this.#selection.filter((node) => scene.has(node)));
    return [...selected].filter((node) => !this.ancestors(node).some((it) => selected.has(it)));
  }

  get tool(): Tool {
    return this.#tool;
  }

  set tool(tool: Tool) {
    this.#tool = tool;
    this.#notify();
  }

  /** Whether gizmos follow a node's own axes. */
  get isLocal(): boolean {
    return this.#isLocal;
  }

  set isLocal(isLocal: boolean) {
    this.#isLocal = isLocal;
    this.#notify();
  }

  get isReadOnly(): boolean {
    return this.scene.session.rights.length === 0 || ["denied", "failed"].includes(this.scene.status.state);
  }

  get canEditSelection(): boolean {
    return this.active !== undefined && this.#selection.every((node) => this.canEdit(node));
  }

  canEdit(node: NodeId | null): boolean {
    return !this.isReadOnly && (node === null || this.scene.has(node)) && this.scene.canEdit(node);
  }

  /** The nearest first. */
  ancestors(node: NodeId): NodeId[] {
    const all = [];
    for (let at = this.scene.parent(node); at !== null; at = this.scene.parent(at)) all.push(at);
    return all;
  }

  select(nodes: readonly NodeId[]): void {
    this.#selection = nodes.filter((node) => this.scene.has(node));
    this.scene.select(this.#selection);
    this.#notify();
  }

  toggle(node: NodeId): void {
    const others = this.#selection.filter((it) => it !== node);
    this.select(others.length < this.#selection.length ? others : [...others, node]);
  }

  /** Makes one step, and says so if it fails, here or on the server. */
  edit(name: string, change: () => void = () => {}): void {
    this.report(name, this.scene.edit(name, change));
  }

  report(name: string, outcome: Promise<void>): void {
    outcome.catch((error: unknown) => {
      toast(`${name} ${error instanceof RefusedError ? "was refused" : "failed"}: ${messageOf(error)}`);
    });
  }

  /** Names a step, as in "Move Chair" or "Move 3 prims". */
  label(verb: string, nodes: readonly NodeId[]): string {
    const [only, other] = nodes;
    const isOne = only !== undefined && other === undefined && this.scene.has(only);
    return `${verb} ${isOne ? this.scene.info(only).name : count(nodes.length, "prim")}`;
  }

  toggleHidden(nodes: readonly NodeId[]): void {
    const hide = nodes.some((node) => !this.scene.info(node).hidden);
    this.edit(this.label(hide ? "Hide" : "Show", nodes), () => {
      for (const node of nodes) this.scene.setHidden(node, hide);
    });
  }

  duplicate(): void {
    const { tops } = this;
    this.edit(this.label("Duplicate", tops), () => this.select(tops.map((it) => this.scene.duplicate(it))));
  }

  remove(): void {
    const { tops } = this;
    this.edit(this.label("Delete", tops), () => {
      for (const node of tops) this.scene.remove(node);
    });
    this.select([]);
  }

  #notify(): void {
    for (const listener of this.#listeners) listener();
  }
}
