import type { Value } from "renew-web";
import { Color, SRGBColorSpace } from "three";
import { action, h } from "../dom.js";
import { icon } from "../icons.js";
import { toast } from "../notices.js";
import type { Control, Site } from "./control.js";

/** How much of its integer is one unit of what is shown. */
const UNITS = { float: 1, integer: 1, fixed: 2 ** 32, angle: 2 ** 32 / 360 };

/** A field that is written on Enter or on leaving it, and that others do not overwrite while it is edited. */
function textual(
  label: string,
  format: (value: Value) => string,
  write: (text: string) => void,
): Control & { element: HTMLInputElement; revert(): void } {
  let [shown, isEdited] = ["", false];
  const revert = () => {
    isEdited = false;
    element.value = shown;
  };
  const element = h("input", {
    type: "text",
    spellcheck: "false",
    "aria-label": label,
    oninput: () => {
      isEdited = true;
    },
    onfocus: () => element.select(),
    onchange: () => {
      const text = isEdited ? element.value : undefined;
      revert();
      if (text !== undefined) write(text);
    },
    onblur: revert,
    onkeydown: (event) => {
      if (event.key === "Escape") revert();
      // With nothing typed, it is the scene's last step that is meant.
      if ((event.key === "Escape" || (event.key === "z" && (event.ctrlKey || event.metaKey))) && !isEdited)
        element.blur();
    },
  });
  const show = (value: Value) => {
    element.title = shown = format(value);
    if (!isEdited && element.value !== shown) element.value = shown;
  };
  return { element, show, revert };
}

export function text(site: Site): Control {
  return textual(site.label, String, (typed) => site.write(typed, true));
}

export function bytes(site: Site): Control {
  const control = textual(site.label, String, () => {});
  control.element.readOnly = true;
  return control;
}

export function node(site: Site): Control {
  const path = textual(
    site.label,
    (value) => String(value ?? ""),
    (typed) => site.write(typed.trim() || null, true),
  );
  path.element.placeholder = "None";
  const go = action("Select it", icon("chevron"), () => site.visit(path.element.value));
  return { element: h("div", { class: "line" }, path.element, go), show: path.show };
}

export function boolean(site: Site): Control {
  const element = h("input", {
    type: "checkbox",
    "aria-label": site.label,
    onchange: () => site.write(element.checked, true),
  });
  const show = (value: Value) => {
    element.checked = value === true;
  };
  return { element, show };
}

export function number(site: Site, kind: keyof typeof UNITS): Control {
  const unit = UNITS[kind];
  const stored = (shown: number) =>
    unit === 1 ? shown : Math.round((kind === "angle" ? ((shown % 360) + 360) % 360 : shown) * unit);
  const format = (value: Value) => {
    if (kind === "integer" || value === null) return String(value ?? "");
    const shown = Number(value) / unit;
    return shown !== 0 && Math.abs(shown) < 1e-3 ? shown.toExponential(1) : String(+shown.toFixed(4));
  };
  const parse = (typed: string) => {
    const plain = typed.trim().replace(",", ".");
    const value = plain === "" ? Number.NaN : Number(plain);
    if (!Number.isFinite(value)) toast(`“${typed}” is not a number`);
    else site.write(kind === "integer" && Math.abs(value) >= 2 ** 53 ? plain : stored(value), true);
  };
  const field = textual(site.label, format, parse);
  field.element.classList.add("number");
  field.element.addEventListener("keydown", (event) => {
    const way = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!way) return;
    event.preventDefault();
    const step = (kind === "float" || kind === "fixed" ? 0.1 : 1) * (event.shiftKey ? 10 : 1);
    // The step is from what is typed, or else from the scene's value.
    field.show(site.read());
    const from = Number(field.element.value);
    field.revert();
    parse(String(+(from + way * step).toFixed(6)));
  });
  if (!site.range?.every((it) => typeof it === "number" && Math.abs(it) < 1e9)) return field;

  const slider = h("input", {
    type: "range",
    min: site.range[0],
    max: site.range[1],
    step: kind === "integer" ? 1 : (site.range[1] - site.range[0]) / 100,
    "aria-label": `${site.label} slider`,
    oninput: () => site.write(stored(slider.valueAsNumber), false),
    onchange: () => site.write(stored(slider.valueAsNumber), true),
  });
  const show = (value: Value) => {
    field.show(value);
    slider.valueAsNumber = Number(value) / unit;
  };
  return { element: h("div", { class: "line" }, slider, field.element), show };
}

/** For three numbers of linear RGB. */
export function swatch(site: Site): Control {
  const write = (isFinal: boolean): void => site.write(new Color(element.value).toArray(), isFinal);
  const element = h("input", {
    type: "color",
    "aria-label": site.label,
    oninput: () => write(false),
    onchange: () => write(true),
  });
  const show = (value: Value) => {
    element.value = `#${new Color().fromArray(value as number[]).getHexString(SRGBColorSpace)}`;
  };
  return { element, show };
}
