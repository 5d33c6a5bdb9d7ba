import type { Field, Fields, Type, Value } from "renew-web";
import { action, count, h } from "../dom.js";
import { icon } from "../icons.js";
import { type Control, type Site, words } from "./control.js";
import * as leaves from "./leaves.js";

/** A longer list shows only its first items, until more are asked for. */
const FIRST_ITEMS = 4;

type Of<Kind> = Extract<Type, { kind: Kind }>;

/** Makes the control for any type. Those inside lists, options and variants are made as values call for them. */
export function control(type: Type, site: Site): Control {
  switch (type.kind) {
    case "boolean":
      return leaves.boolean(site);
    case "text":
      return leaves.text(site);
    case "node":
      return leaves.node(site);
    case "bytes":
      return leaves.bytes(site);
    case "integer":
    case "float":
    case "fixed":
    case "angle":
      return leaves.number(site, type.kind);
    case "option":
      return option(type.item, site);
    case "array":
    case "list":
      return type.kind === "array" && type.length <= 16 && isNumber(type.item)
        ? vector(type, site)
        : list(type, site);
    case "struct":
      return struct(type.fields, { ...site, around: [type, ...site.around] });
    case "enum":
      return variants(type, { ...site, around: [type, ...site.around] });
    case "recursive":
      return control(site.around[type.levels] ?? { kind: "bytes" }, {
        ...site,
        around: site.around.slice(type.levels + 1),
      });
  }
}

function isNumber({ kind }: Type): boolean {
  return kind === "float" || kind === "integer" || kind === "fixed";
}

/** A value to start from. */
export function blank(type: Type, around: Type[], depth = 0): Value {
  const inner = (it: Type) => blank(it, around, depth + 1);
  const filled = (fields: Field[]) => blankFields(fields, [type, ...around], depth + 1);
  switch (type.kind) {
    case "boolean":
      return false;
    case "text":
      return "";
    case "bytes":
      return "0".repeat(64);
    case "node":
    case "option":
      return null;
    case "list":
      return [];
    case "array":
      return Array.from({ length: type.length }, () => inner(type.item));
    case "struct":
      return filled(type.fields);
    case "enum": {
      const first = type.variants.find((it) => it.fields.length === 0) ?? type.variants[0];
      return first?.fields.length ? { [first.name]: filled(first.fields) } : (first?.name ?? null);
    }
    case "recursive": {
      const target = around[type.levels];
      return target && depth < 8 ? blank(target, around.slice(type.levels + 1), depth + 1) : null;
    }
    default:
      return 0;
  }
}

function blankFields(fields: Field[], around: Type[], depth = 0): Fields {
  return Object.fromEntries(fields.map(({ name, type }) => [name, blank(type, around, depth)]));
}

/** With `ranges` it is a whole component, of which only the field that changed is written. */
export function struct(fields: Field[], site: Site, ranges?: Record<string, [number, number]>): Control {
  const parts = fields.map(({ name, type }) => {
    const read = () => fieldOf(site.read(), name);
    const write = (value: Value, isFinal: boolean) =>
      site.write({ ...(ranges ? {} : (site.read() as Fields)), [name]: value }, isFinal);
    return {
      name,
      ...control(type, { ...site, label: `${site.label} ${name}`, range: ranges?.[name], read, write }),
    };
  });
  const rows = parts.map(({ name, element }) =>
    h("div", { class: "field" }, h("span", { title: name }, words(name)), element),
  );
  const show = (value: Value) => {
    for (const part of parts) part.show(fieldOf(value, part.name));
  };
  return { element: h("div", { class: "fields" }, ...rows), show };
}

function fieldOf(value: Value, name: string): Value {
  return (value as Fields | null)?.[name] ?? null;
}

function itemsAt(site: Site): readonly Value[] {
  return (site.read() ?? []) as Value[];
}

/** The control for one place of a list. */
function item(type: Type, site: Site, name: string, index: number): Control {
  const read = () => itemsAt(site)[index] ?? null;
  const write = (value: Value, isFinal: boolean) => {
    const items = itemsAt(site);
    if (index < items.length) site.write(items.with(index, value), isFinal);
  };
  return control(type, { ...site, label: `${site.label} ${name}`, range: undefined, read, write });
}

function vector({ item: type, length }: Of<"array">, site: Site): Control {
  const isColor = length === 3 && type.kind === "float" && /colou?r$/i.test(site.label);
  const names = isColor ? "rgb" : length <= 4 ? "xyzw" : "";
  const parts = Array.from({ length }, (_, n) => item(type, site, names[n] ?? String(n), n));
  const swatch = isColor ? leaves.swatch(site) : undefined;
  const element = h(
    "div",
    { class: length > 4 ? "matrix" : `line ${names}` },
    ...parts.map((it) => it.element),
    swatch?.element,
  );
  const show = (value: Value) => {
    const items = value as Value[];
    for (const [n, part] of parts.entries()) part.show(items[n] ?? null);
    swatch?.show(value);
  };
  return { element, show };
}

function list(type: Of<"array"> | { kind: "option" | "list"; item: Type }, site: Site): Control {
  let limit = FIRST_ITEMS;
  const parts: Control[] = [];
  const more = action("Show more", "Show more", () => {
    limit *= 4;
    show(itemsAt(site));
  });
  const button = (title: string, shape: "plus" | "close", result: () => Value) =>
    type.kind === "list" &&
    h(
      "button",
      { title, "aria-label": `${title}: ${site.label}`, onclick: () => site.write(result(), true) },
      icon(shape),
    );
  const [rows, total] = [h("div", { class: "fields" }), h("span", { class: "dim" })];
  const add = button("Add an item", "plus", () => {
    const items = itemsAt(site);
    if (limit === items.length) limit++;
    return [...items, blank(type.item, site.around)];
  });
  const show = (value: Value) => {
    const items = value as Value[];
    const shown = Math.min(items.length, limit);
    if (shown < items.length) rows.append(more);
    else more.remove();
    for (const part of parts.splice(shown)) part.element.parentElement?.remove();
    for (let n = parts.length; n < shown; n++) {
      const part = item(type.item, site, String(n), n);
      parts.push(part);
      rows.insertBefore(
        h(
          "div",
          { class: "line item" },
          part.element,
          button("Remove", "close", () => itemsAt(site).toSpliced(n, 1)),
        ),
        more.parentElement && more,
      );
    }
    for (const [n, part] of parts.entries()) part.show(items[n] ?? null);
    total.textContent = (shown < items.length ? `${shown} of ` : "") + count(items.length, "item");
  };
  return { element: h("div", { class: "nest" }, h("div", { class: "line" }, total, add), rows), show };
}

function option(type: Type, site: Site): Control {
  let inner: Control | undefined;
  const toggle = leaves.boolean({
    ...site,
    label: `Has ${site.label}`,
    write: (has) => site.write(has ? blank(type, site.around) : null, true),
  });
  const element = h("div", { class: "line" }, toggle.element);
  const show = (value: Value) => {
    toggle.show(value !== null);
    if (value === null) {
      inner?.element.remove();
      inner = undefined;
    } else {
      inner ??= control(type, site);
      if (inner.element.parentElement !== element) element.append(inner.element);
      inner.show(value);
    }
  };
  // An option of a node has the empty path for none.
  return type.kind === "node" ? control(type, site) : { element, show };
}

function variants({ variants: all }: Of<"enum">, site: Site): Control {
  let inner: (Control & { name: string }) | undefined;
  const fieldsOf = (name: string) => all.find((it) => it.name === name)?.fields ?? [];
  const choose = ({ value: name }: HTMLSelectElement) =>
    site.write(fieldsOf(name).length > 0 ? { [name]: blankFields(fieldsOf(name), site.around) } : name, true);
  const options = all.map(({ name }) => h("option", { value: name }, name));
  const select = h("select", { "aria-label": site.label, onchange: () => choose(select) }, ...options);
  const element = h("div", { class: "nest" }, select);
  const show = (value: Value) => {
    const [name, fields] = (typeof value === "object" && value && Object.entries(value)[0]) || [
      String(value),
      {},
    ];
    select.value = name;
    if (inner?.name !== name) {
      inner?.element.remove();
      inner = {
        name,
        ...struct(fieldsOf(name), {
          ...site,
          read: () => fieldOf(site.read(), name),
          write: (it, isFinal) => site.write({ [name]: it }, isFinal),
        }),
      };
      if (fieldsOf(name).length > 0) element.append(inner.element);
    }
    inner.show(fields);
  };
  return { element, show };
}
