/** Picking a query, a step or a stretch of time, which the server then reports on. */
import type { Query, Report } from "./data";
import { type Child, el } from "./dom";
import { chip, form, menu, textField } from "./fields";
import { count, seconds } from "./format";
import { type Route, pick, queryOf } from "./route";

export const PIECE_KEYS = ["query", "job-group", "step", "from", "to"];

/** Also of what was picked within the last piece. */
const WHOLE: Route = pick([...PIECE_KEYS, "zoom", "finding", "operator", "activity", "plan"], {});

/** As --query takes it. */
export function queryValue({ name }: Query): string {
  return /^query (\d+):/.exec(name)?.[1] ?? name;
}

export function queryOption(query: Query): string[] {
  return [queryValue(query), `${query.name} (${seconds(query.end_s - query.start_s)})`];
}

function hasTimes({ jobs, timeline, rates, format }: Report): boolean {
  return Boolean(jobs ?? (timeline && !rates)) || format === "recording" || format === "prometheus";
}

/** The route for a stretch of the timeline of `shown`, in seconds from its start. */
export function stretchOf(
  whole: Report,
  shown: Report,
  from_s: number,
  to_s: number,
): Route | undefined {
  if (!whole.timeline || !shown.timeline || !hasTimes(whole)) return undefined;
  const offset_s = (shown.timeline.start_us - whole.timeline.start_us) / 1e6;
  const { jobs = [] } = shown;
  // A job counts where it starts, so the stretch reaches back to those that were running.
  let start_s = from_s;
  for (let i = 0; i < jobs.length; i += 2)
    if (jobs[i] + jobs[i + 1] > from_s * 1000) start_s = Math.min(start_s, jobs[i] / 1000);
  const time = (at_s: number): string =>
    `+${Number((offset_s + at_s).toFixed(shown.jobs ? 3 : 6))}s`;
  return { ...WHOLE, ...pick(["query", "job-group"]), from: time(start_s), to: time(to_s) };
}

export function drawPiecePicker(whole: Report): Child {
  const { queries = [], query_count = 0, explain } = whole;
  const steps = explain?.profile?.steps ?? [];
  if (!hasTimes(whole)) return null;
  const all =
    queries.length < query_count ? `all ${count(query_count)}; the longest are listed` : "all";
  const stepOptions = steps.map(({ number, start_s, end_s }) => [
    String(number),
    `${number} (${seconds(end_s - start_s)})`,
  ]);
  const fields = [
    queries.length > 1 && menu("query", "Query", [["", all], ...queries.map(queryOption)], WHOLE),
    steps.length > 1 && menu("step", "Step", [["", "all"], ...stepOptions], WHOLE),
    textField({ key: "from", label: "From", hint: "+10s" }),
    textField({ key: "to", label: "To", hint: whole.timeline && !whole.jobs ? "+20s" : "14:30" }),
  ];
  return el(
    "div",
    { class: "piece-picker" },
    form("Pick", fields, { ...WHOLE, ...pick(["query", "job-group"]) }),
    queryOf(pick(PIECE_KEYS)) && chip("a piece of the run", "Show the whole run", WHOLE),
  );
}
