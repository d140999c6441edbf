import type { Finding, Maybe } from "./data";
import { type Child, bar, el } from "./dom";
import { NO_FOCUS, type Names, keyOf } from "./focus";
import { capitalized, percent, seconds } from "./format";
import { go, route } from "./route";
import { openView } from "./sheet";
import { drawSnippet } from "./snippet";

export interface Target extends Names {
  /** The view that a click on the finding leads to. */
  viewOf: (finding: Finding) => string;
}

export function kindWords(kind: string): string {
  return kind.replaceAll("_", " ");
}

function drawGain(gain_s: Maybe, duration_s: Maybe | undefined): Child {
  if (gain_s === null || !duration_s) return null;
  const text = `saves about ${seconds(gain_s)} (${percent(gain_s / duration_s)})`;
  return el("p", { class: "gain" }, bar(gain_s / duration_s, "--green"), text);
}

function drawPlace(finding: Finding): Child {
  const { node, ui, settings = [] } = finding;
  const places = (["query", "job", "stage"] as const).flatMap((kind) =>
    ui?.[kind] == null ? [] : `${kind} ${ui[kind]}`,
  );
  const lines = [
    places.length > 0 && el("p", {}, `In Spark's UI: ${places.join(", ")}.`),
    node && el("p", {}, el("code", {}, node.text || node.name)),
    ...settings.map(({ key, value, origin }) =>
      el(
        "p",
        {},
        el("code", {}, `${key}=${value ?? "(unset)"}`),
        origin === "default" && " (default)",
      ),
    ),
  ];
  const summary = el("summary", {}, settings.length ? "Where, and the run's settings" : "Where");
  const fold = { class: "faint", "data-key": `place ${keyOf(finding)}` };
  return lines.some(Boolean) && el("details", fold, summary, ...lines);
}

function drawRemedy({ advice, conf, settings = [] }: Finding): Child[] {
  const isOverridden = settings.some(({ origin, proposed }) => proposed && origin === "session");
  return [
    advice && el("p", {}, el("b", {}, "Try: "), advice),
    conf && drawSnippet(conf.trimEnd().replaceAll(" --conf ", " \\\n--conf ").split("\n")),
    isOverridden && el("p", {}, "What the session sets overrides this: change it there."),
  ];
}

export function drawFindings(findings: Finding[], target: Target, duration_s?: Maybe): Child[] {
  const draw = (finding: Finding, index: number): HTMLElement => {
    const isOpen = route().finding === keyOf(finding);
    const click = (): void =>
      isOpen
        ? go(NO_FOCUS)
        : openView({ ...NO_FOCUS, finding: keyOf(finding), view: target.viewOf(finding) });
    const button = { "data-key": `finding ${index}`, "aria-pressed": isOpen, click };
    const isName = [...target.operators, ...target.workers].some((name) =>
      finding.subject.startsWith(name),
    );
    return el(
      "li",
      { class: isOpen ? "card open" : "card" },
      el("p", { class: "kind" }, `${index + 1} · ${kindWords(finding.kind)}`),
      el("h3", {}, el("button", button, isName ? finding.subject : capitalized(finding.subject))),
      drawGain(finding.gain_s, duration_s),
      el("p", {}, finding.message),
      ...drawRemedy(finding),
      drawPlace(finding),
    );
  };
  if (!findings.length) return [];
  return [el("h2", {}, "Findings"), el("ol", { class: "findings" }, ...findings.map(draw))];
}
