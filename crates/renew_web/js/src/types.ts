/** Names a node within one `Scene`, for as long as that lives. Undoing a delete revives the same one. */
export type NodeId = number;

export type Vec3 = readonly [x: number, y: number, z: number];
export type Quat = readonly [x: number, y: number, z: number, w: number];

/** A node's place in its parent, in double precision. The rotation is in degrees: `Ry * Rx * Rz`. */
export interface Pose {
  translation: Vec3;
  rotation: Vec3;
  scale: Vec3;
}

export interface NodeInfo {
  name: string;
  /** The type of the prim that it was imported from, or nothing. */
  type: string;
  /** Whether it hides its own subtree. */
  hidden: boolean;
  /** Whether neither it nor an ancestor is hidden. */
  visible: boolean;
  hasChildren: boolean;
}

/**
 * A component or a field, in the form of the HTTP routes. A reference to a node is its path, and an integer
 * beyond 2^53 a string of digits.
 */
export type Value = null | boolean | number | string | readonly Value[] | Fields;
export interface Fields {
  readonly [name: string]: Value;
}

export type Type =
  | { kind: "boolean" | "integer" | "float" | "text" | "node" | "bytes" }
  /** As integers: counts of 2^-32, and of 2^-32 turns. */
  | { kind: "fixed" | "angle" }
  | { kind: "option" | "list"; item: Type }
  | { kind: "array"; item: Type; length: number }
  | { kind: "struct"; fields: Field[] }
  | { kind: "enum"; variants: { name: string; fields: Field[] }[] }
  /** A struct or an enum around this place. The nearest is 0. */
  | { kind: "recursive"; levels: number };

export interface Field {
  name: string;
  type: Type;
}

export interface ComponentType {
  name: string;
  type: Type;
  /** The least and the greatest number of each field that has such. */
  ranges: Record<string, [number, number]>;
  /** Whether `Scene.set` can add it with no value given. */
  hasDefault: boolean;
}

export interface Colleague {
  /** Tells it from others, through reconnects too. */
  key: string;
  name: string;
  selection: NodeId[];
}

export interface Session {
  /** The name that the user was invited under, if any. */
  user: string;
  /** The paths of the subtrees that they may edit. */
  rights: string[];
  /** The names of the steps that `undo` and `redo` would take. */
  undo: string | null;
  redo: string | null;
  /** How many edits are yet to be stored or refused. */
  unanswered: number;
  colleagues: Colleague[];
  /** The server's components that this client cannot hold. A copy or an undone delete lacks them. */
  leftOut: string[];
}

export interface Progress {
  nodes: number;
  /** Zero until the server has said. */
  total: number;
  bytes: number;
}

export type Status =
  | { state: "joining"; progress: Progress }
  | { state: "live" }
  /** The scene stays as it was, and edits wait for the next connection. */
  | { state: "reconnecting"; reason: string }
  /** The server does not know the token, or no longer. This and those below are final. */
  | { state: "denied"; reason: string }
  /** This client cannot go on, though a new one may. */
  | { state: "failed"; reason: string }
  | { state: "closed" };

export interface Changes {
  /** Those that are new, or of which a component was written or removed. */
  changed: Float64Array;
  removed: Float64Array;
  /** Whether any node has come, gone, been renamed or been moved in the tree. */
  structure: boolean;
}

/** In time codes. */
export interface Timeline {
  start: number;
  end: number;
  perSecond: number;
  /** The time of the scene as it is stored. */
  rest: number;
}
