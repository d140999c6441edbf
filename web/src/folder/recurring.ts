/** The jobs that ran more than once, and one job's time and cost over its runs. */
import { type Chart, drawChart } from "../chart";
import type { Application, Maybe } from "../data";
import { type Child, el, note, table } from "../dom";
import { type Formatter, amount, count, dateAndZone, percent, seconds } from "../format";
import { linkWithin } from "../route";
import { type Context, firstOf } from "../sheet";
import { tooltipLine } from "../tooltip";
import { coreTime, hasPrice, savingColumn } from "./columns";
import { byJob, jobOf } from "./selection";

const ROWS_AT_FIRST = 50;

const inOrder = (runs: Application[]): Application[] =>
  runs.toSorted((a, b) => (a.started_s ?? 0) - (b.started_s ?? 0));

function sumOf(runs: Application[], read: (run: Application) => Maybe): number {
  return runs.reduce((sum, run) => sum + (read(run) ?? 0), 0);
}

function medianTime(runs: Application[]): number {
  const times = Float64Array.from(runs, (run) => run.duration_s).sort();
  return (times[(times.length - 1) >> 1] + times[times.length >> 1]) / 2;
}

export function drawJobLink([run]: Application[], words: string): HTMLElement {
  const href = linkWithin({ recurring: jobOf(run), sort: "started_s" });
  return el("a", { href, "data-key": `job ${jobOf(run)}` }, words);
}

export function savingOf(runs: Application[]): string {
  const { format, value } = savingColumn(runs);
  return format(sumOf(runs, value));
}

function cellsOf(runs: Application[], hasCost: boolean): Child[] {
  // A run that has not ended would pass for a quick one.
  const ended = runs.filter((run) => run.whole);
  const [last, ...earlier] = inOrder(ended).reverse();
  const change = earlier.length ? last.duration_s / (medianTime(earlier) || 1) - 1 : undefined;
  return [
    drawJobLink(runs, jobOf(runs[0])),
    count(runs.length),
    ended.length > 0 && seconds(medianTime(ended)),
    change !== undefined && `${change > 0 ? "+" : ""}${percent(change)}`,
    coreTime(sumOf(runs, (run) => run.core_hours)),
    ...(hasCost ? [amount(sumOf(runs, (run) => run.cost))] : []),
    coreTime(sumOf(runs, (run) => run.wasted_core_hours)),
    savingOf(runs),
  ];
}

export function drawRecurringJobs(context: Context, applications: Application[]): Child[] {
  const jobs = byJob(applications).filter((runs) => runs.length > 1);
  const hasCost = hasPrice(applications);
  const [shown, more] = firstOf(context, "jobs", jobs, ROWS_AT_FIRST);
  const headings = [
    "job",
    "runs",
    "median time",
    "last run",
    "core time",
    ...(hasCost ? ["cost"] : []),
    "wasted",
    "saving",
  ];
  const rows = shown.map((runs) => cellsOf(runs, hasCost));
  return [
    rows.length > 0 && table("lrrrrrrr", headings, rows),
    more,
    note(
      !rows.length && "No job here has run twice. ",
      "A job's runs have names that differ only in their numbers (#). The last run is compared with the median of those before it.",
    ),
  ];
}

export function drawRuns(context: Context, all: Application[]): Child {
  const runs = inOrder(all.filter((run) => run.started_s !== null && run.whole));
  const chart = (
    title: string,
    colour: string,
    unit: Formatter,
    read: (run: Application) => Maybe,
  ): Chart => ({
    title: `${title} of each whole run`,
    x: runs.map((run) => Number(run.started_s)),
    series: [{ label: title, colour, values: runs.map(read) }],
    shape: "lines",
    unit,
    heading: (i) => dateAndZone(Number(runs[i].started_s)),
    describe: (i) => [
      tooltipLine(title, unit(read(runs[i]) ?? 0), colour),
      el("p", {}, runs[i].id),
    ],
  });
  const charts = [
    chart("Time", "--blue", seconds, (run) => run.duration_s),
    runs.every((run) => run.cost !== null)
      ? chart("Cost", "--orange", amount, (run) => run.cost)
      : chart("Core time", "--orange", seconds, (run) => run.core_hours * 3600),
  ];
  return (
    runs.length > 1 &&
    el("div", { class: "charts" }, ...charts.map((one) => drawChart(context.signal, one)))
  );
}
