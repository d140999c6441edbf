/** Choosing two runs, and what weir diff says of them. */
import type { Difference } from "./data";
import { el, note } from "./dom";
import { drawProse, paragraphsOf } from "./prose";
import { type Route, go, linkTo, pick, remember, route } from "./route";
import type { Sheet } from "./sheet";

interface Comparison {
  /** For a run's row. A third choice replaces the first. */
  box: (key: string, name: string) => HTMLElement;
  button: HTMLElement;
}

export function comparison(placeOf: (first: string, second: string) => Route): Comparison {
  const picked = (): string[] => route().picked?.split(".") ?? [];
  const button = el("a", { class: "action", "data-key": "compare" });
  const update = (): void => {
    const [first, second] = picked();
    button.textContent = second
      ? "Compare the two"
      : `Tick ${first ? "one more" : "two"} to compare`;
    if (second) button.href = linkTo(placeOf(first, second));
    else button.removeAttribute("href");
    for (const box of document.querySelectorAll<HTMLInputElement>("[type=checkbox]"))
      box.checked = picked().includes(box.value);
  };
  update();
  const box = (key: string, name: string): HTMLElement => {
    const change = (): void => {
      const others = picked().filter((one) => one !== key);
      remember({
        picked: (picked().includes(key) ? others : [...others, key]).slice(-2).join("."),
      });
      update();
    };
    const checked = picked().includes(key) ? "" : undefined;
    const label = `Compare ${name}`;
    return el("input", {
      type: "checkbox",
      value: key,
      checked,
      "aria-label": label,
      "data-key": `tick ${key}`,
      change,
    });
  };
  return { box, button };
}

export function diffSheet({ before, after, diff, prose }: Difference): Sheet {
  const now = route();
  const later = pick(["source", "application"]);
  const earlier = { source: now["before-source"] ?? now.source, application: now.before };
  const swap = (): void =>
    go({
      ...earlier,
      before: later.application,
      "before-source": now["before-source"] && later.source,
    });
  const side = (label: string, place: Route, name: string): HTMLElement =>
    el("p", {}, `${label}: `, el("a", { href: linkTo(place) }, name));
  return {
    title: "Comparison",
    facts: ["weir diff"],
    headline: paragraphsOf(prose.diff).at(0)?.text ?? "",
    lead: () => [
      side("Before", earlier, before),
      side("After", later, after),
      el("p", {}, el("button", { class: "link", "data-key": "swap", click: swap }, "Swap them")),
      ...diff.warnings.map((warning) => note(warning)),
    ],
    views: [
      {
        id: "diff",
        label: "Difference",
        draw: (context) => drawProse(context, prose.diff.slice(1)),
      },
    ],
  };
}
