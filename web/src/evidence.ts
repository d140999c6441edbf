/** The figures behind a finding, and the view that shows them best. */
import type {
  Explanation,
  Finding,
  Maybe,
  Rates,
  Report,
  Row,
  SampledOperator,
  StageAttempt,
  Summary,
} from "./data";
import { type Child, el } from "./dom";
import { NO_FOCUS, type Focus } from "./focus";
import { type Formatter, bytes, count, dateAndZone, perSecond, percent, seconds } from "./format";
import { go, route } from "./route";
import { extentOf, matcherOf, taskLengths, unpackTimeline } from "./timeline/model";
import { partWords } from "./views/profile";
import { lagOf } from "./views/rates";

type Figure = [label: string, value: string];

const MOST_ROWS = 3;
/** These have a node of the plan, but it is their tasks that show them. */
const KINDS_OF_TASKS = ["skew", "straggler", "idle", "spill", "scheduling", "retry", "gc"];
/** These are about what the run was given, not about where its time went. */
const KINDS_OF_SIZE = ["memory", "unused", "oversized"];
/** A stream's charts show these, where its dataflow does not. */
const KINDS_OVER_TIME = ["watermark", "restarts", "checkpoint", "state"];
const PARTS_OF_KIND = new Map([
  ["io", ["loader"]],
  ["launch_bound", ["launch_bound", "dispatch"]],
  ["blocking_copy", ["copy", "host"]],
  ["synchronization", ["host", "launch_bound", "dispatch"]],
  ["communication", ["communication", "host_communication", "other_gpu"]],
  ["unknown", ["unseen", "unknown"]],
]);

/** Without those that are 0 or not known. */
function figures(...all: [string, Maybe | undefined, Formatter][]): Figure[] {
  return all.flatMap(([label, value, format]): Figure[] => (value ? [[label, format(value)]] : []));
}

function isOnTimeline({ timeline }: Report, focus: Focus): boolean {
  const unpacked =
    timeline && (focus.operator ?? focus.workers ?? focus.activities) && unpackTimeline(timeline);
  return Boolean(unpacked && extentOf(unpacked, matcherOf(unpacked, focus)));
}

function isInPlan({ queries = [], explain }: Report, finding: Finding): boolean {
  const index = explain?.findings.indexOf(finding) ?? -1;
  return queries.some(({ plan }) => plan?.some((node) => node.findings.includes(index)));
}

function isOfSize({ size }: Report, { kind }: Finding): boolean {
  return size !== null && KINDS_OF_SIZE.includes(kind);
}

export function viewOfFinding(report: Report, finding: Finding, focus: Focus): string {
  const { timeline, explain, rates } = report;
  const isOverTime = !focus.operator || KINDS_OVER_TIME.includes(finding.kind);
  if (!timeline) return isOverTime && rates?.samples.length ? "rates" : "dataflow";
  if (isOfSize(report, finding)) return "size";
  if (isInPlan(report, finding) && !KINDS_OF_TASKS.includes(finding.kind)) return "plan";
  if (isOnTimeline(report, focus)) return "timeline";
  if (explain?.ranks && ["communication", "skew"].includes(finding.kind)) return "ranks";
  return explain?.profile ? "profile" : "participation";
}

export function figuresOfSummary(summary: Summary, focus: Focus): Figure[] {
  const { operator, workers, activities } = focus;
  const among = (rows: Row[] = [], names: (string | undefined)[] = []): Row[] =>
    rows.filter(({ name }) => names.includes(name ?? ""));
  const rows = [
    ...among(summary.operator, [operator]),
    ...among(summary.worker, workers),
    ...among(summary.activity, activities),
  ];
  const sum = (measure: "cp" | "share"): string =>
    percent(rows.reduce((total, row) => total + row[measure], 0));
  if (rows.length)
    return [
      ["of the critical path", sum("cp")],
      ["of all busy time", sum("share")],
    ];
  const leading = (summary.activity ?? []).slice(0, MOST_ROWS);
  return leading.map(({ name, cp }) => [`of the critical path is ${name}`, percent(cp)]);
}

function figuresOfStage({ show, timeline }: Report, operator = ""): Figure[] {
  const attempts =
    show.stage_attempts?.filter(({ id }) => operator.startsWith(`stage ${id}:`)) ?? [];
  if (!attempts.length || !timeline) return [];
  const sum = (read: (attempt: StageAttempt) => number): number =>
    attempts.reduce((total, attempt) => total + read(attempt), 0);
  const lengths = taskLengths(unpackTimeline(timeline), operator);
  return figures(
    ["the stage took", sum((one) => one.end_s - one.start_s), seconds],
    ["tasks", sum((one) => one.succeeded_tasks), count],
    ["failed tasks", sum((one) => one.failed_tasks), count],
    ["median task", lengths[lengths.length >> 1], seconds],
    ["longest task", lengths.at(-1), seconds],
    ["input", sum((one) => one.input_bytes), bytes],
    ["shuffle read", sum((one) => one.shuffle_read_bytes), bytes],
    ["shuffle written", sum((one) => one.shuffle_write_bytes), bytes],
    ["spilled", sum((one) => one.spilled_bytes), bytes],
  );
}

function figuresOfProfile({ explain }: Report, { kind }: Finding): Figure[] {
  const parts = explain?.profile?.parts.filter(({ name }) =>
    PARTS_OF_KIND.get(kind)?.includes(name),
  );
  return (parts ?? []).flatMap(({ name, critical_s }) =>
    figures([partWords(name), critical_s, seconds]),
  );
}

function figuresOfSize({ size }: Report, { kind, settings = [] }: Finding): Figure[] {
  const changes = settings.flatMap(({ key, value, proposed }): Figure[] =>
    proposed ? [[key, `${value ?? "unset"} → ${proposed}`]] : [],
  );
  const own =
    kind === "unused"
      ? figures(
          ["before the first job", size?.startup_s, seconds],
          ["in long pauses", size?.idle_s, seconds],
          ["after the last job", size?.shutdown_s, seconds],
        )
      : changes;
  return [
    ...own,
    ...figures(
      ["cores in this run", size?.replay_check?.cores, count],
      ["cores would do", size?.cores, count],
      ["of the cost is saved by the whole configuration", Math.max(size?.saving ?? 0, 0), percent],
    ),
  ];
}

function figuresOfHealth({ health, samples }: Rates, { kind }: Finding): Figure[] {
  const lags = samples.at(-1)?.operators.map((one) => lagOf(one) ?? 0) ?? [];
  if (kind === "watermark")
    return figures(["behind the clock at worst", Math.max(0, ...lags), seconds]);
  if (!health || (kind !== "restarts" && kind !== "checkpoint")) return [];
  return figures(
    ["recent failures", health.failures, count],
    ["last failed", health.failed_s, dateAndZone],
    ["checkpoints completed", health.checkpoints_completed, count],
    ["checkpoints failed", health.checkpoints_failed, count],
    ["since the last good one", health.checkpoint_age_s, seconds],
  );
}

function figuresOfStacks({ operators }: Explanation, focus: Focus): Figure[] {
  const stacks = operators?.find(({ name }) => name === focus.operator)?.stacks ?? [];
  const all = stacks.reduce((sum, { samples }) => sum + samples, 0);
  return stacks.slice(0, MOST_ROWS).map((one) => {
    const place = [one.operator, one.function, one.doing !== "work" && one.doing].filter(Boolean);
    return [`of its stacks: ${place.join(", ") || one.doing}`, percent(one.samples / all)];
  });
}

/** Of the operator in focus, or else of the busiest. */
export function figuresOfStream(rates: Rates, finding: Finding, focus: Focus): Figure[] {
  const byLoad = (a: SampledOperator, b: SampledOperator): number => (b.busy ?? 0) - (a.busy ?? 0);
  const operators = rates.samples.at(-1)?.operators.toSorted(byLoad) ?? [];
  const one = operators.find(({ name }) => name === focus.operator) ?? operators.at(0);
  const health = figuresOfHealth(rates, finding);
  if (!one || finding.kind === "restarts") return health;
  return [
    ...health,
    ["in the last window", one.name],
    ...figures(
      ["instances", one.parallelism, count],
      ["records in", one.in_rate, perSecond],
      ["each can take", one.true_rate_per_instance, perSecond],
      ["busy", one.busy, percent],
      ["back-pressured", one.blocked, percent],
      ["backlog", one.backlog, count],
      ["state", one.state_bytes, bytes],
    ),
  ];
}

export function drawEvidence(focus: Focus, all: Figure[], ...links: Child[]): HTMLElement {
  const close = el(
    "button",
    { "aria-label": "Close the evidence", click: () => go(NO_FOCUS) },
    "✕",
  );
  const item = ([label, value]: Figure): HTMLElement =>
    el("div", {}, el("dt", {}, label), el("dd", {}, value));
  return el(
    "section",
    { class: "evidence" },
    el("h3", {}, el("span", {}, `Evidence: ${focus.label}`), ...links, close),
    el("dl", {}, ...all.map(item)),
  );
}

export function evidenceOfReport(report: Report, finding: Finding, focus: Focus): HTMLElement {
  const link = (view: string, words: string): Child =>
    (route().view ?? "timeline") !== view &&
    el("button", { class: "link", click: () => go({ view }) }, words);
  const executors = finding.ui?.executors?.join(", ");
  const all: Figure[] = report.timeline
    ? [
        ...(isOfSize(report, finding)
          ? figuresOfSize(report, finding)
          : figuresOfSummary(report.explain?.summary ?? {}, focus)),
        ...figuresOfStage(report, focus.operator),
        ...figuresOfProfile(report, finding),
        ...(executors ? [["executors", executors] satisfies Figure] : []),
      ]
    : [
        ...(report.rates
          ? figuresOfStream(report.rates, finding, focus)
          : figuresOfSummary(report.explain?.summary ?? {}, focus)),
        ...(report.explain ? figuresOfStacks(report.explain, focus) : []),
      ];
  return drawEvidence(
    focus,
    all,
    isOnTimeline(report, focus) && link("timeline", "On the timeline"),
    isInPlan(report, finding) && link("plan", "In the plan"),
  );
}
