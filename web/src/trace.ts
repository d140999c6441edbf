/** The sheet of a trace or a log that is being followed. */
import type { LiveTrace, Source } from "./data";
import { el, note } from "./dom";
import { drawEvidence, figuresOfSummary } from "./evidence";
import { drawFindings } from "./findings";
import { focusOf } from "./focus";
import { clock, count, percent } from "./format";
import type { Sheet } from "./sheet";
import { participationView } from "./views/participation";

export function traceSheet({ windows }: LiveTrace, { name, state }: Source): Sheet {
  const last = windows.at(-1);
  const facts = ["Trace", state];
  if (!last) return { title: name, facts, headline: "Waiting for the first window…", views: [] };
  const { summary, findings, start_s, end_s, late, dropped, silent, cannot_tell } = last;
  const top = summary.operator?.at(0) ?? summary.activity?.at(0);
  const answer = top?.cp
    ? `The job waits most for ${top.name}: ${percent(top.cp)} of the critical path.`
    : "Nothing ran in the last window.";
  const target = {
    viewOf: () => "participation",
    operators: summary.operator?.flatMap((row) => row.name ?? []) ?? [],
    workers: summary.worker?.flatMap((row) => row.name ?? []) ?? [],
  };
  const focus = focusOf(findings, target);
  return {
    title: name,
    facts: [...facts, `window ${clock(start_s)} to ${clock(end_s)}`],
    headline: cannot_tell?.length ? `weir cannot tell: ${cannot_tell.join("; ")}.` : answer,
    lead: () => [
      silent.length > 0 && note(`Silent: ${silent.join(", ")}.`),
      Boolean(late || dropped) &&
        note(`Not analysed: ${count(late)} late and ${count(dropped)} dropped events.`),
    ],
    aside: () =>
      findings.length
        ? drawFindings(findings, target)
        : [el("h2", {}, "Findings"), note("None in the last window.")],
    evidence: () => focus && drawEvidence(focus, figuresOfSummary(summary, focus)),
    views: [participationView({ summary, duration_s: end_s - start_s, windows, isLive: true })],
  };
}
