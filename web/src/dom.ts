/** Builds elements. Text only ever becomes a text node or an attribute's value. */
import { printable } from "./format";

export type Child = Node | string | false | null | undefined;
type Attributes = Record<string, string | number | boolean | undefined | (() => void)>;

function fill<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined) element.setAttribute(name, printable(String(value)));
  }
  for (const child of children)
    if (child) element.append(typeof child === "string" ? printable(child) : child);
  return element;
}

/** An attribute whose value is a function is an event to listen for. */
export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag: string, attributes: Attributes, ...children: Child[]): SVGElement {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** The page's security policy allows no style attribute, but allows this. */
export function styled<E extends HTMLElement>(element: E, style: Record<string, string>): E {
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  return element;
}

export function swatch(colour: string): HTMLElement {
  return styled(el("span", { class: "swatch" }), { background: `var(${colour})` });
}

export function bar(fraction: number, colour: string): HTMLElement {
  const filled = styled(el("span"), {
    width: `${Math.min(fraction, 1) * 100}%`,
    background: `var(${colour})`,
  });
  return el("span", { class: "bar" }, filled);
}

export function note(...children: Child[]): HTMLElement {
  return el("p", { class: "faint" }, ...children);
}

/**
 * `alignment` has an "l" or an "r" for each column. On a phone, each row of a wide table is laid out
 * as a card, so its cells carry their headings.
 */
export function table(alignment: string, headings: Child[], rows: Child[][]): HTMLElement {
  const titles = headings.map((heading, i) => el("th", { class: alignment[i] }, heading));
  const cell = (content: Child, i: number): HTMLElement =>
    el("td", { class: alignment[i], "data-label": titles[i].textContent }, content);
  const body = el("tbody");
  for (const row of rows) body.append(el("tr", {}, ...row.map(cell)));
  return el(
    "div",
    { class: headings.length > 4 ? "table wide" : "table" },
    el("table", {}, el("thead", {}, el("tr", {}, ...titles)), body),
  );
}
