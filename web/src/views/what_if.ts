/** Run time and cost against cores, for the sizes and the price that the reader asks about. */
import { type Chart, type Mark, drawChart } from "../chart";
import type { Case, Maybe, Prediction, Prose, Report, WhatIf } from "../data";
import { type Child, el, note } from "../dom";
import { type Field, form, textField } from "../fields";
import { amount, perSecond, seconds } from "../format";
import { drawProse, paragraphsOf } from "../prose";
import { type Route, pick, queryOf } from "../route";
import type { Asked } from "../server";
import type { Context, View } from "../sheet";

export type AskWhatIf = (values: Route) => Asked<WhatIf>;

type Sized = Case & { cores: number };
type Content = Pick<Chart, "title" | "series" | "unit" | "range">;

function timeChart(cases: Sized[], isStream: boolean): Content {
  const values = cases.map((one) => (isStream ? one.latency_s : one.response_time_s));
  return {
    title: `${isStream ? "Latency" : "Run time"}, with its range`,
    series: [{ label: isStream ? "latency" : "run time", colour: "--blue", values }],
    unit: seconds,
    range: [cases.map((one) => one.low_s), cases.map((one) => one.high_s)],
  };
}

function costChart(cases: Sized[]): Content {
  const hasPrice = cases.every((one) => one.cost != null);
  const costs = (time: (one: Sized) => Maybe): Maybe[] =>
    cases.map((one) => {
      const [time_s, usual_s] = [time(one), one.response_time_s];
      if (time_s === null || !usual_s) return null;

      const core_s =
        one.core_hours === undefined
          ? usual_s * (one.total_cores ?? one.cores)
          : one.core_hours * 3600;
      return (hasPrice ? Number(one.cost) : core_s) * (time_s / usual_s);
    });
  const label = hasPrice ? "cost" : "core time";
  return {
    title: hasPrice ? "Cost, with its range" : "Cost in core time, with its range",
    series: [{ label, colour: "--orange", values: costs((one) => one.response_time_s) }],
    unit: hasPrice ? amount : seconds,
    range: [costs((one) => one.low_s), costs((one) => one.high_s)],
  };
}

function throughputChart(cases: Sized[]): Content {
  const values = cases.map((one) => one.throughput);
  const series = [{ label: "throughput", colour: "--green", values }];
  return { title: "Throughput", series, unit: perSecond };
}

function drawCharts(context: Context, prediction: Prediction, { size }: WhatIf): Child {
  const sized = prediction.predictions.filter((one): one is Sized => Boolean(one.cores));
  const cases = [...new Map(sized.map((one) => [one.cores, one])).values()];
  if (cases.length < 2) return null;
  const x = cases.sort((a, b) => a.cores - b.cores).map((one) => one.cores);
  // A flow's sizing also changes its copies, and other executors have a curve of their own.
  const isOnCurve = prediction.replay_check && size?.executor_cores === cases[0].executor_cores;
  const enough = isOnCurve && size?.meets_target ? size.cores : null;
  const recorded = prediction.replay_check?.cores;
  const tagged = new Map([
    [enough, "enough"],
    [recorded, recorded === enough ? "this run, enough" : "this run"],
  ]);
  const marks: Mark[] = [...tagged].flatMap(([cores, tag]) =>
    cores && cores >= x[0] && cores <= x[x.length - 1] ? [{ x: cores, tag }] : [],
  );
  const isStream = cases.every((one) => one.response_time_s === null);
  const charts = [timeChart(cases, isStream), isStream ? throughputChart(cases) : costChart(cases)];
  const common = { x, xIsCores: true, shape: "lines", marks, height: 240 } as const;
  const drawn = charts
    .filter(({ series }) => series[0].values.some((value) => value !== null))
    .map((chart) => drawChart(context.signal, { ...common, ...chart }));
  return el("div", { class: "charts" }, ...drawn);
}

/** The answer is the plain command's, but the table lists the points of the charts. */
function drawAnswer(context: Context, answer: WhatIf, sizing: Prose = []): Child[] {
  const { predict, curve, prose } = answer;
  const pieces = prose.predict ?? [];
  const at = pieces.findIndex((piece) => "cells" in piece);
  const points = (curve ? prose.curve : pieces)?.find((piece) => "cells" in piece);
  const prediction = curve ?? predict;
  if (!prediction || !points || at < 0) return drawProse(context, pieces);
  return [
    ...drawProse(context, [...sizing, ...pieces.slice(0, at)]),
    drawCharts(context, prediction, answer),
    ...drawProse(context, [points, ...pieces.slice(at + 1)]),
  ];
}

function fieldsOf({ jobs, timeline, predict }: Report): Field[] {
  const each = predict?.predictions.at(0)?.executor_cores;
  const cores = { key: "cores", label: "Cores", hint: "8,16,32" };
  const speedup = { key: "speedup", label: "Speed-up", hint: "name=2" };
  const deadline = { key: "deadline", label: "Deadline", hint: "20min" };
  if (!jobs) return timeline ? [speedup] : [cores, speedup];
  return [
    ...(each ? [] : [cores]),
    { key: "executors", label: "Executors", hint: "4,8,16" },
    { key: "executor-cores", label: "Cores of each", hint: String(each ?? 4) },
    { key: "price", label: "Price an hour", hint: "0.40" },
    { key: "data-scale", label: "Times the data", hint: "1" },
    speedup,
    deadline,
  ];
}

function drawAsked(context: Context, report: Report, ask: AskWhatIf): Child[] {
  const fields = fieldsOf(report);
  const values = pick(fields.map(({ key }) => key));
  const { data, error } = queryOf(values) ? ask(values) : { data: report };
  const said = new Set(paragraphsOf(data?.prose.predict).map(({ text }) => text));
  const sizing = paragraphsOf(data?.prose.size).filter(
    ({ tone, text }) => values.deadline && tone !== "faint" && !said.has(text),
  );
  const warnings = data?.predict?.warnings.filter(
    (one) => !report.predict?.warnings.includes(one) && !report.show.warnings.includes(one),
  );
  const hint = "Name an operator and how many times as fast it would be, such as load=2.";
  return [
    form(
      "Predict",
      fields.map((field) => textField(field)),
    ),
    ...(data === report && !report.predict
      ? [note(hint)]
      : data
        ? drawAnswer(context, data, sizing)
        : [
            el("p", { class: error ? "trouble" : "faint", role: "status" }, error ?? "Predicting…"),
          ]),
    ...(warnings ?? []).map((warning) => note(warning)),
  ];
}

export function whatIfViews(report: Report, ask?: AskWhatIf): View[] {
  const isTrace = report.timeline && !report.jobs;
  const draw = (context: Context): Child[] =>
    ask
      ? drawAsked(context, report, ask)
      : [
          ...drawAnswer(context, report),
          note("To try other sizes, or to pick a piece of the run, open it with weir serve."),
        ];
  return report.predict || (ask && isTrace) ? [{ id: "predict", label: "What if", draw }] : [];
}
