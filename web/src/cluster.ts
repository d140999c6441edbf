/** The sheet of applications and jobs that share hosts. */
import { type Chart, drawChart } from "./chart";
import type { SharedCluster, SlotHistory } from "./data";
import { type Child, bar, el, note, table } from "./dom";
import { type Field, form, textField } from "./fields";
import { amount, counted, ifKnown, percent, seconds } from "./format";
import { drawParagraph, drawProse, paragraphsOf } from "./prose";
import { type Route, pick, queryOf } from "./route";
import type { Asked } from "./server";
import { type Context, type Sheet, type View, firstOf } from "./sheet";

type Prediction = SharedCluster["cluster"];

const ROWS_AT_FIRST = 40;
const FIELDS: Field[] = [
  { key: "hosts", label: "Hosts", hint: "40, or type=4" },
  { key: "link", label: "Link", hint: "10Gbit" },
  { key: "lose", label: "Lose", hint: "rack-a@02:00" },
  { key: "load", label: "Times the load", hint: "1" },
  { key: "data-scale", label: "Times the data", hint: "1" },
  { key: "scheduler", label: "Scheduler", hint: "fair" },
  { key: "deadline", label: "Deadline", hint: "20min" },
];

/** Both charts have one scale, so that they can be compared. */
function slotCharts({ slots_over_time, origin_s, hosts }: Prediction): Chart[] {
  const { step_s, before, after } = slots_over_time;
  const x = before.held.map((_, step) => (origin_s ?? 0) + step * step_s);
  const top = 1.05 * Math.max(...[before, after].flatMap((one) => Object.values(one).flat()));
  const losses = new Set(hosts.flatMap(({ lost_s }) => lost_s || []));
  const marks = [...losses].map((lost_s) => ({ x: x[0] + lost_s, tag: "loss" }));
  const chart = (title: string, { held, lacking, capacity }: SlotHistory): Chart => ({
    title,
    x,
    top,
    shape: "steps",
    unit: amount,
    height: 240,
    series: [
      { label: "held", colour: "--blue", values: held },
      { label: "waited for", colour: "--red", values: lacking },
      { label: "all slots", colour: "--grey", values: capacity, isDashed: true },
    ],
  });
  return [
    chart("Slots, on the hosts that the logs ran on", before),
    { ...chart("Slots, as predicted", after), marks },
  ];
}

function drawOverTime(context: Context, { cluster, prose }: SharedCluster): Child[] {
  const charts = cluster.applications.length ? slotCharts(cluster) : [];
  const tables = prose.cluster.slice(prose.cluster.findIndex((piece) => "cells" in piece));
  return [
    el("div", { class: "charts" }, ...charts.map((chart) => drawChart(context.signal, chart))),
    charts.length > 0 &&
      note("Without --recorded-on, the first chart may count only the slots that the logs used."),
    ...drawProse(context, tables),
  ];
}

function drawApplications(context: Context, { applications }: Prediction): Child[] {
  const loss = (one: (typeof applications)[number]): number =>
    (one.response_time_s ?? Number.MAX_VALUE) - (one.recorded_s ?? one.alone_s ?? 0);
  const sorted = applications.toSorted((a, b) => loss(b) - loss(a));
  const [shown, more] = firstOf(context, "applications", sorted, ROWS_AT_FIRST);
  const rows = shown.map((one) => [
    el("span", { title: one.id }, one.name || one.id),
    `+${seconds(one.arrival_s)}`,
    ifKnown(one.recorded_s, seconds),
    one.response_time_s === null ? "never" : seconds(one.response_time_s),
    `${ifKnown(one.low_s, seconds)} to ${ifKnown(one.high_s, seconds)}`,
    ifKnown(one.wait_s, seconds),
    one.deadline_s !== null && (one.misses_deadline ? "missed" : "met"),
  ]);
  const headings = ["application", "arrives", "recorded", "predicted", "range", "waits"];
  return [table("lrrrrrl", [...headings, "deadline"], rows), more];
}

function drawHosts(context: Context, { hosts }: Prediction): Child[] {
  const load = ({ cpu, link }: (typeof hosts)[number]): number => Math.max(cpu, link ?? 0);
  const sorted = hosts.toSorted((a, b) => load(b) - load(a));
  const [shown, more] = firstOf(context, "hosts", sorted, ROWS_AT_FIRST);
  const rows = shown.map((host) => [
    host.lost_s === null ? host.name : `${host.name} (lost)`,
    host.rack,
    ...[host.cpu, host.slots, host.memory, host.link].map((part) => ifKnown(part, percent)),
    bar(load(host), "--blue"),
  ]);
  const headings = ["host", "rack", "cores busy", "slots held", "memory held", "link busy"];
  return [table("llrrrrl", [...headings, "cores or link"], rows), more];
}

function viewsOf(data: SharedCluster): View[] {
  const { cluster } = data;
  const applications: View = {
    id: "applications",
    label: "Applications",
    draw: (context) => drawApplications(context, cluster),
  };
  return [
    { id: "time", label: "Before and after", draw: (context) => drawOverTime(context, data) },
    ...(cluster.applications.length ? [applications] : []),
    { id: "hosts", label: "Hosts", draw: (context) => drawHosts(context, cluster) },
  ];
}

export function clusterSheet(
  whole: SharedCluster,
  ask?: (values: Route) => Asked<SharedCluster>,
): Sheet {
  const values = pick(FIELDS.map(({ key }) => key));
  const { data, error } = ask && queryOf(values) ? ask(values) : { data: whole };
  const pieces = data?.prose.cluster ?? [];
  const firstTable = pieces.findIndex((piece) => "cells" in piece);
  const [first, ...others] = paragraphsOf(firstTable < 0 ? pieces : pieces.slice(0, firstTable));
  const { applications, jobs, hosts } = (data ?? whole).cluster;
  const lead = (): Child[] => [
    ...others.map(drawParagraph),
    ...(data?.cluster.warnings ?? []).map((warning) => note(warning)),
    ask &&
      form(
        "Predict",
        FIELDS.map((field) => textField(field)),
      ),
  ];
  return {
    title: "Cluster",
    facts: [
      counted(hosts.length, "host"),
      counted(applications.length, "application"),
      ...(jobs.length ? [counted(jobs.length, "streaming job")] : []),
      whole.source,
    ],
    headline: data ? first.text : (error ?? "Predicting…"),
    lead,
    views: data ? viewsOf(data) : [],
  };
}
