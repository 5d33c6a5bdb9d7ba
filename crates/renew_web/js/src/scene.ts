import { Draws } from "./draws.js";
import { Guest } from "./guest.js";
import type { ComponentType, NodeId, NodeInfo, Pose, Quat, Timeline, Value, Vec3 } from "./types.js";

export { RefusedError, type SceneEvents } from "./guest.js";

type Nodes = ArrayLike<NodeId>;

/** The strings and numbers of JSON. */
const TOKENS = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*/g;

function quoteIfHuge(token: string): string {
  return /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
}

/**
 * A served scene, as `connect` gives it.
 *
 * An edit shows at once. Others see changes of values as a drag, until `commit` makes one step of all so
 * far. A call that cannot be done throws, and changes nothing.
 */
export class Scene extends Guest {
  /** What there is to draw. */
  readonly draws: Draws = new Draws(() => this.core);
  #origin: Vec3 = [0, 0, 0];
  #types: Map<string, ComponentType> | undefined;

  /** The number of nodes. */
  get size(): number {
    return this.core.size();
  }

  has(node: NodeId): boolean {
    return this.core.has(node);
  }

  /** Returns a node's children, or with `null` the roots, in order. */
  children(parent: NodeId | null): Float64Array {
    return this.core.children(parent);
  }

  parent(node: NodeId): NodeId | null {
    return this.core.parent(node) ?? null;
  }

  info(node: NodeId): NodeInfo {
    return JSON.parse(this.core.info(node));
  }

  path(node: NodeId): string {
    return this.core.path(node);
  }

  /** Returns the node at a path such as `/World/Chair`. It reads the siblings on the way. */
  find(path: string): NodeId | undefined {
    return this.core.find(path);
  }

  /** Returns the nodes whose names hold `text`, or whose type it is, in any case. It reads them all. */
  search(text: string): Float64Array {
    return this.core.search(text);
  }

  /** Every component that a node may have, the server's own included. */
  get componentTypes(): ReadonlyMap<string, ComponentType> {
    const read = (): ComponentType[] => JSON.parse(this.core.component_types());
    this.#types ??= new Map(read().map((type) => [type.name, type]));
    return this.#types;
  }

  /** Returns the names of a node's components. */
  components(node: NodeId): string[] {
    return JSON.parse(this.core.components(node));
  }

  /** Returns the nodes that have a component. */
  having(component: string): Float64Array {
    return this.core.having(component);
  }

  get(node: NodeId, component: string): Value | undefined {
    const text = this.core.get(node, component);
    return text === undefined ? undefined : JSON.parse(text.replace(TOKENS, quoteIfHuge));
  }

  pose(node: NodeId): Pose | undefined {
    const numbers = this.core.pose(node);
    if (!numbers) return undefined;
    const at = (start: number): Vec3 => [
      numbers[start] ?? 0,
      numbers[start + 1] ?? 0,
      numbers[start + 2] ?? 0,
    ];
    return { translation: at(0), rotation: at(3), scale: at(6) };
  }

  /** Returns a node's matrix in the world by columns, whatever the origin. It costs the node's depth. */
  worldMatrix(node: NodeId): Float64Array {
    return this.core.world_matrix(node);
  }

  worldRotation(node: NodeId): Quat {
    const [x = 0, y = 0, z = 0, w = 1] = this.core.world_rotation(node);
    return [x, y, z, w];
  }

  /** Returns sixteen numbers for each node: its matrix about the origin, with the server's very bits. */
  matrices(nodes: Nodes): Float32Array {
    return this.core.matrices(Float64Array.from(nodes));
  }

  /** The point about which matrices and draws are given. In a far scene, keep it near the camera. */
  get origin(): Vec3 {
    return this.#origin;
  }

  set origin(point: Vec3) {
    if (!this.core.set_origin(...point)) throw new RangeError("the origin must be finite");
    this.#origin = [...point];
    this.emit("origin", undefined);
  }

  /** Returns a hash of the scene as it is shown. It is `SceneReplicator::digest` of the same scene. */
  digest(): string {
    return this.core.digest();
  }

  /** The range of the source's animation, if the server plays it for each client. */
  get timeline(): Timeline | undefined {
    const keys = ["startTimeCode", "endTimeCode", "timeCodesPerSecond", "timeCode"];
    const [start = 0, end = 0, perSecond = 0, rest = 0] = keys.map((key) => Number(this.core.about(key)));
    return end > start && perSecond > 0 ? { start, end, perSecond, rest } : undefined;
  }

  /** Shows a time code to this client alone, a round trip later, or with `null` the stored scene. */
  seek(time: number | null): void {
    this.writing.seek(time);
  }

  /** Shows others what you have selected: the first 1,024. */
  select(nodes: Nodes): void {
    this.writing.select(Float64Array.from(nodes));
  }

  /** Returns whether a node, or with `null` the list of roots, is within the user's rights. */
  canEdit(node: NodeId | null): boolean {
    const { rights } = this.session;
    if (rights.includes("/")) return true;
    const path = node === null || rights.length === 0 ? "" : `${this.path(node)}/`;
    return rights.some((top) => path.startsWith(`${top}/`));
  }

  /** Writes the fields that `value` has. A component that is missing is added, with its defaults. */
  set(node: NodeId, component: string, value?: Value): void {
    this.writing.set(node, component, JSON.stringify(value));
  }

  /** Takes a component from a node. */
  unset(node: NodeId, component: string): void {
    this.writing.unset(node, component);
  }

  /** Writes the parts of a pose that are given. A node that is far from its parent holds doubles. */
  setPose(node: NodeId, parts: Partial<Pose>): void {
    const {
      translation = [0, 0, 0],
      rotation = [0, 0, 0],
      scale = [1, 1, 1],
    } = { ...this.pose(node), ...parts };
    this.writing.set_pose(node, Float64Array.of(...translation, ...rotation, ...scale));
  }

  /** Puts a node at a point of the world, whatever the origin. */
  setWorldPosition(node: NodeId, point: Vec3): void {
    this.writing.set_world_position(node, ...point);
  }

  setWorldRotation(node: NodeId, rotation: Quat): void {
    this.writing.set_world_rotation(node, Float32Array.from(rotation));
  }

  rename(node: NodeId, name: string): void {
    this.set(node, "renew.Name", { text: name });
  }

  setHidden(node: NodeId, hidden: boolean): void {
    this.set(node, "renew.Visibility", { visible: !hidden });
  }

  /** Makes a node with a transform, as the last child of `parent`. */
  create(name: string, parent: NodeId | null): NodeId {
    return this.writing.create(name, parent);
  }

  /** Copies a subtree to just after itself, under a name that no sibling has. */
  duplicate(node: NodeId): NodeId {
    return this.writing.duplicate(node);
  }

  /** Removes a subtree. */
  remove(node: NodeId): void {
    this.writing.remove(node);
  }

  /** Moves a node under `parent`, before one of its children or else last. It stays where it is in space. */
  reparent(node: NodeId, parent: NodeId | null, before?: NodeId): void {
    this.writing.reparent(node, parent, before);
  }

  /** Sends the changes so far as one step. It resolves once that is stored, through any reconnects. */
  commit(name: string): Promise<void> {
    return this.verdict(this.writing.commit(name));
  }

  /** Runs `change` and commits. If that throws, all that is not committed is taken back. */
  async edit(name: string, change: () => void): Promise<void> {
    try {
      change();
    } catch (error) {
      this.cancel();
      throw error;
    }
    await this.commit(name);
  }

  /** Takes back what is not committed, as when a drag is abandoned. */
  cancel(): void {
    this.writing.cancel();
  }

  /** Takes back your last step. What others have changed since is left alone. */
  async undo(): Promise<void> {
    await this.verdict(this.writing.undo());
  }

  async redo(): Promise<void> {
    await this.verdict(this.writing.redo());
  }
}
