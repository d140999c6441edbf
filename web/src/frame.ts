/** The page around the views: the header, the answer, the findings' column and the tabs. */
import { type Child, el } from "./dom";
import { printable } from "./format";
import { go, queryOf, route } from "./route";
import type { Context, Sheet, View } from "./sheet";
import { hideStrandedTooltip, hideTooltip } from "./tooltip";

export class Frame {
  /** For the live page's state. */
  readonly status = el("span", { class: "status" });
  /** Makes what the route asks for. */
  sheet?: () => Sheet;
  private readonly crumbs = el("nav", { "aria-label": "Path" });
  private readonly main = el("main");
  private readonly darkness = matchMedia("(prefers-color-scheme: dark)");
  private drawing = new AbortController();
  private drawnRoute = "";

  constructor() {
    const click = (): void => this.setTheme(document.documentElement.dataset.theme !== "dark");
    const theme = el("button", { class: "theme", "aria-label": "Light or dark", click }, "◐");
    const brand = el("span", { class: "brand" }, "weir");
    document.body.append(el("header", {}, brand, this.crumbs, this.status, theme), this.main);
    this.darkness.addEventListener("change", () => this.setTheme(this.darkness.matches));
    this.setTheme(this.darkness.matches);
    addEventListener("keydown", ({ key }) => key === "Escape" && hideTooltip());
    addEventListener("scroll", hideStrandedTooltip, { passive: true });
  }

  private setTheme(isDark: boolean): void {
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    this.draw();
  }

  private tabs(views: View[], open: View): HTMLElement {
    const tab = (view: View): HTMLElement =>
      el(
        "button",
        {
          role: "tab",
          "data-key": view === open ? "open tab" : undefined,
          "aria-selected": view === open,
          tabindex: view === open ? 0 : -1,
          click: () => {
            go({ view: view.id });
            this.keyed().get("open tab")?.focus({ preventScroll: true });
          },
        },
        view.label,
      );
    const list = el("div", { role: "tablist" }, ...views.map(tab));
    list.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: views.length - 1, ArrowRight: 1 }[event.key];
      if (step) go({ view: views[(views.indexOf(open) + step) % views.length].id });
    });
    return list;
  }

  private keyed(): Map<string | undefined, HTMLElement> {
    const elements = [...this.main.querySelectorAll<HTMLElement>("[data-key]")];
    return new Map(elements.map((element) => [element.dataset.key, element]));
  }

  /** Returns what gives the new elements the focus, the typing and the folds of the present ones. */
  private keepState(): () => void {
    const [before, focused] = [this.keyed(), document.activeElement];
    const isSameView = this.drawnRoute === queryOf(route());
    this.drawnRoute = queryOf(route());
    return () => {
      for (const [key, element] of this.keyed()) {
        const old = before.get(key);
        if (old === focused) element.focus({ preventScroll: true });
        if (old instanceof HTMLDetailsElement) (element as HTMLDetailsElement).open = old.open;
        if (isSameView && old instanceof HTMLInputElement && old.selectionStart !== null) {
          (element as HTMLInputElement).value = old.value;
          (element as HTMLInputElement).setSelectionRange(old.selectionStart, old.selectionEnd);
        }
      }
    };
  }

  private drawHeader({ title, crumbs = [] }: Sheet): void {
    document.title = printable(`${title} · weir`);
    this.crumbs.replaceChildren(
      ...crumbs.map(({ label, link }) => el("a", { href: link }, label)),
      el("span", { title }, title),
    );
  }

  draw(): void {
    const sheet = this.sheet?.();
    if (!sheet) return;
    const { facts, headline, lead, aside, evidence, views } = sheet;
    const restoreState = this.keepState();
    const open = views.find((view) => view.id === route().view) ?? views.at(0);
    const content = el("div", { role: "tabpanel", "aria-label": open?.label });
    this.drawing.abort();
    this.drawing = new AbortController();
    const context: Context = {
      signal: this.drawing.signal,
      width: () => content.clientWidth,
      redraw: () => this.draw(),
    };
    const tabs = open && views.length > 1 && this.tabs(views, open);
    const side: Child[] = aside?.(context) ?? [];
    hideTooltip();
    this.drawHeader(sheet);
    // Measuring the panel while it is empty would else scroll the page up.
    this.main.style.minHeight = `${this.main.offsetHeight}px`;
    this.main.replaceChildren(
      el(
        "section",
        { class: "answer" },
        el("p", { class: "facts" }, facts.filter(Boolean).join(" · ")),
        el("h1", {}, headline),
        ...(lead?.(context) ?? []),
      ),
      el(
        "div",
        { class: "columns" },
        side.length > 0 && el("aside", {}, ...side),
        open && el("section", { class: "panel" }, tabs, content),
      ),
    );
    if (open) content.append(el("div", {}, evidence?.(), ...open.draw(context)));
    this.main.style.minHeight = "";
    restoreState();
  }
}
