import type { Type, Value } from "renew-web";

/** The part of the inspector for one value. */
export interface Control {
  element: HTMLElement;
  show(value: Value): void;
}

/** Where a control stands. */
export interface Site {
  /** What it is called aloud, such as "Pump limits low". */
  label: string;
  range?: [number, number] | undefined;
  /** The structs and enums around it, the nearest first. */
  around: Type[];
  /** The scene's value now. What is shown may be a frame older, and an edit of that would undo the newer. */
  read(): Value;
  /** Takes a new value. One that is not final is part of a drag. */
  write(value: Value, isFinal: boolean): void;
  /** Selects the node at a path. */
  visit(path: string): void;
}

/** Turns `focal_length` or `DisplayColor` into words. */
export function words(name: string): string {
  const spaced = name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replaceAll("_", " ")
    .toLowerCase();
  return spaced.charAt(0).toUpperCase() + spaced.slice(1);
}
