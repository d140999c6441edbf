/** The sheet of a streaming job that is watched, or replayed. */
import type { Costs, Entry, LiveJob, Sample, SizedOperator, Source } from "./data";
import { type Child, el, note, table } from "./dom";
import { drawEvidence, figuresOfStream } from "./evidence";
import { drawFindings } from "./findings";
import { focusOf, openFinding } from "./focus";
import {
  amount,
  capitalized,
  count,
  counted,
  dateAndZone,
  ifKnown,
  perSecond,
  percent,
} from "./format";
import type { Freshness } from "./freshness";
import { graphOfRates } from "./graph";
import { type Context, type Sheet, type View, firstOf } from "./sheet";
import { dataflowViews } from "./views/dataflow";
import { ratesView, sourcesOf } from "./views/rates";
import { drawChange, rescalesOfSamples } from "./views/rescales";

const DECISIONS_AT_FIRST = 6;
const CHANGES_IN_A_SENTENCE = 3;
const ROUTINE = ["wait", "hold"];
const TROUBLES = ["refused", "failed"];

function changesOf({ operators }: Entry): SizedOperator[] {
  return operators.filter((one) => one.parallelism !== one.recommended);
}

function changesText(entry: Entry): string {
  const changes = changesOf(entry).map(
    (one) => `"${one.name}" from ${one.parallelism} to ${one.recommended}`,
  );
  const others = changes.splice(CHANGES_IN_A_SENTENCE).length;
  return `${changes.join(", ")}${others ? `, and ${others} more` : ""}`;
}

/** Completes "The job". */
function measuredText(job: LiveJob, sample: Sample, isPast: boolean): string {
  const { operators } = sample;
  const sources = sourcesOf(job, sample);
  const taken = sources.reduce((sum, one) => sum + (one.in_rate ?? one.out_rate ?? 0), 0);
  const backlog = sources.reduce((sum, one) => sum + (one.backlog ?? 0), 0);
  const instances = operators.reduce((sum, one) => sum + one.parallelism, 0);
  const busiest = operators.reduce((a, b) => ((b.busy ?? 0) > (a.busy ?? 0) ? b : a));
  return [
    `${isPast ? "took" : "takes"} ${perSecond(taken)} on ${counted(instances, "instance")}`,
    backlog >= 1 ? `, with a backlog of ${count(backlog)}.` : ".",
    busiest.busy === null
      ? ""
      : ` "${busiest.name}" ${isPast ? "was" : "is"} the busiest, at ${percent(busiest.busy)}.`,
  ].join("");
}

function headlineOf(job: LiveJob, { state, replay, error }: Source, freshness: Freshness): string {
  const [latest, sample] = [
    job.entries.at(-1),
    job.samples.findLast((one) => one.operators.length),
  ];
  if (error) return `${capitalized(error)}.`;
  if (replay && sample)
    return `This is a replay. At its end, the job ${measuredText(job, sample, true)}`;
  if (state === "ended") return "The job has ended.";
  if (latest?.action === "rescale") return `Rescaling ${changesText(latest)}.`;
  if (latest?.action === "rollback") return `Rolling back ${changesText(latest)}.`;
  if (latest?.action === "rescaled") return `The job is ${latest.reason}.`;
  const failed_s = job.health?.failed_s ?? 0;
  if (state === "waiting" && failed_s > (sample?.time_s ?? 0))
    return `The job failed at ${dateAndZone(failed_s)}, and has not been measured since.`;
  if (state === "waiting" || !sample)
    return latest ? `${capitalized(latest.action)}: ${latest.reason}.` : "Measuring the job…";
  if (freshness.state !== "stale") return `The job ${measuredText(job, sample, false)}`;
  return `Nothing has been measured since ${dateAndZone(sample.time_s ?? 0)}.`;
}

/** The last advice, for as long as each window still asks for the same change. */
function standingAdvice({ entries }: LiveJob): Entry | undefined {
  const advice = entries.findLast(({ action }) => action === "advise");
  const planned = entries.findLast(({ operators }) => operators.length > 0);
  const sizesOf = (entry?: Entry): string =>
    JSON.stringify(entry?.operators.map((one) => [one.id, one.parallelism, one.recommended]));
  return advice && changesOf(advice).length && sizesOf(advice) === sizesOf(planned)
    ? advice
    : undefined;
}

function drawLead(job: LiveJob, { state, replay }: Source): Child[] {
  const latest = job.entries.at(-1);
  const advice = replay || state === "running" ? standingAdvice(job) : undefined;
  const step = job.entries.findLast(({ action }) => ![...ROUTINE, "advise"].includes(action));
  const trouble = step && TROUBLES.includes(step.action) ? step : undefined;
  const line = ({ time_s, action, reason }: Entry): string =>
    `${dateAndZone(time_s)}, ${action}: ${reason}.`;
  return [
    advice &&
      el(
        "p",
        { class: "advice" },
        el("b", {}, `Change ${changesText(advice)}. `),
        `Advised ${dateAndZone(advice.time_s)}: ${advice.reason}.`,
      ),
    trouble && el("p", { class: "trouble" }, line(trouble)),
    latest && latest !== advice && latest !== trouble && note(line(latest)),
  ];
}

function drawDecisions(context: Context, decisions: Entry[]): Child[] {
  const draw = (entry: Entry): HTMLElement =>
    el(
      "li",
      { class: "card" },
      el(
        "p",
        { class: "kind" },
        `${decisions.indexOf(entry) + 1} · ${entry.action} · ${dateAndZone(entry.time_s)}`,
      ),
      el("p", {}, `${capitalized(entry.reason)}.`),
      ...changesOf(entry).map((one) =>
        drawChange(one.name, one.parallelism, one.recommended, one.reason),
      ),
    );
  const [shown, more] = firstOf(context, "decisions", decisions.toReversed(), DECISIONS_AT_FIRST);
  return [
    el("h2", {}, "Decisions"),
    decisions.length ? el("ol", { class: "decisions" }, ...shown.map(draw)) : note("None yet."),
    more,
  ];
}

function backTestViews({ entries }: LiveJob): View[] {
  const { reason = "", back_test } = entries.at(-1) ?? {};
  if (!back_test) return [];
  const row = (whose: string, { slot_hours, rescales, worst_backlog }: Costs): Child[] => [
    whose,
    amount(slot_hours),
    count(rescales),
    ifKnown(worst_backlog, count),
  ];
  const draw = (): Child[] => [
    el("p", {}, `${capitalized(reason)}.`),
    table(
      "lrrr",
      ["", "slot-hours", "rescales", "worst backlog"],
      [row("as recorded", back_test.recorded), row("with weir", back_test.weir)],
    ),
  ];
  return [{ id: "back-test", label: "Back-test", draw }];
}

export function jobSheet(told: LiveJob, source: Source & { freshness: Freshness }): Sheet {
  // A line tells a finding when it appears. The page shows it for as long as it holds.
  const job = { ...told, entries: told.entries.filter(({ action }) => action !== "finding") };
  const { entries, applies, samples, rescales = rescalesOfSamples(samples) } = job;
  const decisions = entries.filter(
    ({ action, back_test }) => !ROUTINE.includes(action) && !back_test,
  );
  const marks = decisions.map(({ time_s, action, reason }, i) => ({
    x: time_s,
    tag: String(i + 1),
    text: `${action}: ${reason}`,
  }));
  const planned = entries.findLast(({ operators }) => operators.length > 0);
  const findings = job.health?.findings ?? [];
  const operators = samples.at(-1)?.operators.map(({ name }) => name) ?? [];
  const target = { operators, workers: [], viewOf: () => "rates" };
  const [finding, focus] = [openFinding(findings), focusOf(findings, target)];
  const [first, last] = [0, -1].map((at) => dateAndZone(samples.at(at)?.time_s ?? 0));
  const role = applies ? "started with --apply" : "advice only: weir changes nothing";
  return {
    title: source.name,
    facts: source.replay
      ? [`A replay of ${first} to ${last}`, "the decisions are what weir would have advised"]
      : [source.state, role],
    headline: headlineOf(job, source, source.freshness),
    lead: () => drawLead(job, source),
    aside: (context) => [...drawFindings(findings, target), ...drawDecisions(context, decisions)],
    evidence: () => finding && focus && drawEvidence(focus, figuresOfStream(job, finding, focus)),
    views: [
      ratesView({ ...job, rescales }, marks),
      ...dataflowViews(graphOfRates(job, planned?.operators), [], focus),
      ...backTestViews(job),
    ],
  };
}
