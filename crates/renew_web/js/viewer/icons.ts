/** Strokes on a grid of 16. */
const PATHS = {
  select: "M3.5 2.5l9 4.6-4 1.4-1.6 4z",
  move: "M8 1.5v13M1.5 8h13M6 3.5l2-2 2 2M6 12.5l2 2 2-2M3.5 6l-2 2 2 2M12.5 6l2 2-2 2",
  rotate: "M13.5 8a5.5 5.5 0 1 1-2-4.2M12 1v3.2H8.8",
  scale: "M2 8h6v6H2zM8 8l6-6M10 2h4v4",
  world: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM2 8h12M8 2c-3 3-3 9 0 12 3-3 3-9 0-12",
  undo: "M5.5 3L2.5 6l3 3M2.5 6h7a3.7 3.7 0 0 1 0 7.4H7",
  redo: "M10.5 3l3 3-3 3M13.5 6h-7a3.7 3.7 0 0 0 0 7.4H9",
  frame: "M2 5.5V2h3.5M10.5 2H14v3.5M14 10.5V14h-3.5M5.5 14H2v-3.5M6.5 6.5h3v3h-3z",
  copy: "M5.5 5.5H14V14H5.5zM10.5 5.5V2H2v8.5h3.5",
  trash: "M2.5 4h11M6 4V2h4v2M4 4l.7 10h6.6L12 4",
  plus: "M8 3v10M3 8h10",
  close: "M4 4l8 8M12 4l-8 8",
  help: "M8 1.5a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM6 6.3a2 2 0 1 1 2.8 1.8c-.6.3-.8.6-.8 1.2M8 11.5v.1",
  play: "M4.5 2.5l9 5.5-9 5.5z",
  pause: "M5 3v10M11 3v10",
  stop: "M4 3v10M13 3L6 8l7 5z",
  chevron: "M6 4l4 4-4 4",
  eye: "M1.5 8C4 3 12 3 14.5 8 12 13 4 13 1.5 8zM8 6.2a1.8 1.8 0 1 0 0 3.6 1.8 1.8 0 0 0 0-3.6z",
  shut: "M1.5 6.5c2.5 4.5 10.5 4.5 13 0M4 9l-1.2 2M8 10v2.3M12 9l1.2 2",
  group: "M8 9V2.5M8 9l5.5 3.5M8 9l-5.5 3.5",
  scope: "M2 3.5h4.5L8 5h6v7.5H2z",
  mesh: "M8 1.8l5.5 3v6.4L8 14.2l-5.5-3V4.8zM2.5 4.8L8 8l5.5-3.2M8 8v6.2",
  light: "M6 11c0-1.5-2-2.5-2-5a4 4 0 0 1 8 0c0 2.5-2 3.5-2 5zM6.5 13.5h3",
  camera: "M1.5 4.5h9v7h-9zM10.5 7l4-2v6l-4-2",
  material: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM5 7.5A3 3 0 0 1 7.5 5",
  shader: "M4 4h8v8H4zM1.5 6.5H4M1.5 9.5H4M12 8h2.5",
};

export type Icon = keyof typeof PATHS;

export function icon(name: Icon): SVGElement {
  const make = (tag: string) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [svg, path] = [make("svg"), make("path")];
  path.setAttribute("d", PATHS[name]);
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("aria-hidden", "true");
  svg.setAttribute("class", `icon-${name}`);
  svg.append(path);
  return svg;
}

export function iconOfType(type: string): Icon {
  if (/^(Mesh|Cube|Sphere|Cylinder|Cone|Capsule|Plane|PointInstancer|GeomSubset)(_1)?$/.test(type))
    return "mesh";
  if (type.includes("Light")) return "light";
  if (type === "Shader" || type === "NodeGraph") return "shader";
  return (["scope", "camera", "material"] as const).find((it) => it === type.toLowerCase()) ?? "group";
}
