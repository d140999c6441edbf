/** Every kind of source becomes a Sheet, which frame.ts shows. */
import { type Child, el } from "./dom";
import { count } from "./format";
import { type Route, go, route } from "./route";

export interface Context {
  /** Aborted when what was drawn is replaced. */
  signal: AbortSignal;
  /** Of the views' panel. */
  width: () => number;
  redraw: () => void;
}

export interface View {
  id: string;
  label: string;
  draw: (context: Context) => Child[];
}

export interface Sheet {
  title: string;
  crumbs?: { label: string; link: string }[];
  facts: string[];
  headline: string;
  lead?: (context: Context) => Child[];
  aside?: (context: Context) => Child[];
  /** Above whichever view is open. */
  evidence?: () => Child;
  views: View[];
}

/** Goes to a view from outside the panel, which on a phone is far below. */
export function openView(changes: Route): void {
  go(changes);
  const panel = document.querySelector(".panel");
  const top = panel?.getBoundingClientRect().top ?? 0;
  if (top < 0 || top > innerHeight / 2) panel?.scrollIntoView();
}

/** One of several options, as a row of buttons. The first is the default. */
export function picker<Option extends string>(
  key: string,
  label: string,
  options: readonly Option[],
): [Option, Child] {
  const chosen = options.find((option) => option === route()[key]) ?? options[0];
  const button = (option: Option): HTMLElement => {
    const click = (): void => go({ [key]: option });
    const state = { "data-key": `${key} ${option}`, "aria-pressed": option === chosen };
    return el("button", { ...state, click }, option);
  };
  const buttons = el("span", { class: "buttons" }, ...options.map(button));
  const group = { class: "picker", role: "group", "aria-label": label };
  return [chosen, options.length > 1 && el("span", group, label, buttons)];
}

const lengthsShown = new Map<string, number>();

/** The first items of a long list, and a button for more. */
export function firstOf<Item>(
  context: Context,
  name: string,
  items: Item[],
  atFirst: number,
): [Item[], Child] {
  const shown = lengthsShown.get(name) ?? atFirst;
  const click = (): void => {
    lengthsShown.set(name, Math.min(shown * 8, shown + 500));
    context.redraw();
  };
  const label = `Show more (${count(items.length - shown)} left)`;
  const more = el("button", { class: "link", "data-key": `more ${name}`, click }, label);
  return [items.slice(0, shown), items.length > shown && el("p", {}, more)];
}

export function messageSheet(title: string, headline: string): Sheet {
  return { title, facts: [], headline, views: [] };
}
