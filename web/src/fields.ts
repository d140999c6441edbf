/** Controls whose values are keys of the route. */
import { type Child, el } from "./dom";
import { type Route, go, route } from "./route";

export interface Field {
  key: string;
  label: string;
  /** An example, or what holds if it is left empty. */
  hint: string;
}

export function textField({ key, label, hint }: Field, mode = "text"): HTMLElement {
  const input = el("input", {
    name: key,
    value: route()[key],
    placeholder: hint,
    inputmode: mode,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: false,
    "data-key": `field ${key}`,
  });
  return el("label", {}, label, input);
}

/** Sending it sets the keys of its text fields, and `others`. */
export function form(action: string, children: Child[], others: Route = {}): HTMLElement {
  const button = el("button", { class: "action", "data-key": `send ${action}` }, action);
  const element = el("form", { class: "fields" }, ...children, button);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    const inputs = [...element.querySelectorAll("input")];
    go({ ...others, ...Object.fromEntries(inputs.map(({ name, value }) => [name, value.trim()])) });
  });
  return element;
}

/** Each option is a value and its words. The first is the default. */
export function menu(
  key: string,
  label: string,
  options: string[][],
  others: Route = {},
  chosen = route()[key],
): HTMLElement {
  // A link may hold a value that is not on offer.
  const all =
    !chosen || options.some(([value]) => value === chosen) ? options : [...options, [chosen]];
  const select: HTMLSelectElement = el(
    "select",
    {
      "data-key": `menu ${key}`,
      "aria-label": label,
      change: () => go({ ...others, [key]: all[select.selectedIndex][0] }),
    },
    ...all.map(([value, words = value]) =>
      el("option", { selected: value === chosen ? "" : undefined }, words),
    ),
  );
  return el("label", {}, label, select);
}

export function chip(label: string, title: string, changes: Route): HTMLElement {
  return el(
    "button",
    { class: "chip", type: "button", title, click: () => go(changes) },
    el("span", {}, label),
    "✕",
  );
}
