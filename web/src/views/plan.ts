/** A query's plan as a tree: what each node counted, its stage's time, and the findings on it. */
import type { Finding, PlanNode, Query, Report } from "../data";
import { type Child, bar, el, note, styled, table } from "../dom";
import { menu } from "../fields";
import { kindWords } from "../findings";
import { NO_FOCUS, keyOf, openFinding } from "../focus";
import { bytes, count, counted, percent, seconds } from "../format";
import { queryOption, queryValue } from "../piece";
import { go, route } from "../route";
import { type Context, type View, firstOf } from "../sheet";

const ROWS_AT_FIRST = 150;
const DEEPEST_INDENT = 12;

interface Line {
  node: PlanNode;
  /** Only the inputs of a join or a union are indented. */
  depth: number;
  startsBranch: boolean;
}

/** Each node comes before its inputs. */
function linesOf(plan: PlanNode[]): Line[] {
  const inputs = plan.map((): number[] => []);
  const roots: number[] = [];
  plan.forEach(({ consumer, first_input }, i) =>
    (consumer === null ? roots : inputs[consumer])[first_input ? "unshift" : "push"](i),
  );
  const lines: Line[] = [];
  const stack = roots.map((at) => ({ at, depth: 0, startsBranch: false })).reverse();
  for (let next; (next = stack.pop());) {
    const startsBranch = inputs[next.at].length > 1;
    const depth = next.depth + Number(startsBranch);
    lines.push({ ...next, node: plan[next.at] });
    for (const at of inputs[next.at].toReversed()) stack.push({ at, depth, startsBranch });
  }
  return lines;
}

function drawTag(findings: Finding[], index: number): HTMLElement {
  const finding = findings[index];
  const click = (): void => go({ ...NO_FOCUS, finding: keyOf(finding) });
  const label = `${index + 1} · ${kindWords(finding.kind)}`;
  return el("button", { class: "tag", title: finding.message, click }, label);
}

/** The first line of each stage gets its time, and the findings that have no node. */
function drawPlan(context: Context, { show, explain }: Report, query: Query): Child[] {
  const { findings = [], summary } = explain ?? {};
  const open = openFinding(findings);
  const stagesSeen = new Set<number | null>([null]);
  const cellsOf = ({ node, depth, startsBranch }: Line): Child[] => {
    const { text, stage, rows, bytes: size, files, task_s } = node;
    const leads = !stagesSeen.has(stage);
    stagesSeen.add(stage);
    const attempts = (leads && show.stage_attempts?.filter(({ id }) => id === stage)) || [];
    const time_s = attempts.reduce((sum, { start_s, end_s }) => sum + end_s - start_s, 0);
    const cp =
      (leads && summary?.operator?.find(({ name }) => name?.startsWith(`stage ${stage}:`))?.cp) ||
      0;
    const ofStage = [...findings.keys()].filter(
      (i) => leads && !findings[i].node && findings[i].ui?.stage === stage,
    );
    const own = [...node.findings, ...ofStage];
    const isOpen = own.some((i) => findings[i] === open);
    const classes = `step ${startsBranch ? "branch" : ""} ${isOpen ? "open" : ""}`;
    const name = el(
      "div",
      { class: classes },
      el("code", {}, text),
      ...own.map((i) => drawTag(findings, i)),
    );
    return [
      styled(name, { "--depth": String(Math.min(depth, DEEPEST_INDENT)) }),
      rows !== null && count(rows),
      size !== null && bytes(size) + (files ? ` in ${counted(files, "file")}` : ""),
      task_s !== null && seconds(task_s),
      stage !== null && String(stage),
      leads && seconds(time_s),
      leads && el("span", { class: "measure" }, percent(cp), bar(cp, "--orange")),
    ];
  };
  const lines = linesOf(query.plan ?? []);
  const lastWithFinding = lines.findLastIndex(({ node }) => node.findings.length > 0);
  const [shown, more] = firstOf(
    context,
    query.name,
    lines,
    Math.max(ROWS_AT_FIRST, lastWithFinding + 1),
  );
  const headings = ["node", "rows out", "size", "task time", "stage", "stage took", "critical"];
  return [table("lrrrrrr", headings, shown.map(cellsOf)), more];
}

/** The one that was picked, else that of the open finding, else the longest. */
function chooseQuery(queries: Query[], findings: Finding[]): Query {
  const open = openFinding(findings);
  const isOf = ({ findings: own, stage }: PlanNode): boolean =>
    open?.node ? own.includes(findings.indexOf(open)) : stage !== null && stage === open?.ui?.stage;
  return (
    queries.find((query) => queryValue(query) === route().plan) ??
    queries.find(({ plan }) => plan?.some(isOf)) ??
    queries.reduce((a, b) => (b.end_s - b.start_s > a.end_s - a.start_s ? b : a))
  );
}

export function planViews(report: Report): View[] {
  const queries = report.queries?.filter(({ plan }) => plan?.length) ?? [];
  const draw = (context: Context): Child[] => {
    const query = chooseQuery(queries, report.explain?.findings ?? []);
    const options = queries.map(queryOption);
    return [
      queries.length > 1
        ? el("div", { class: "fields" }, menu("plan", "Plan of", options, {}, queryValue(query)))
        : el("h3", {}, options[0][1]),
      ...drawPlan(context, report, query),
      note(
        "Rows flow upwards. Spark counts task time only for scans, sorts and Python; the other nodes share the time of their stage. ",
        "Critical is the part of the run that was spent waiting for the stage.",
      ),
    ];
  };
  return queries.length ? [{ id: "plan", label: "Plan", draw }] : [];
}
