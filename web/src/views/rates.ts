/** A stream's rates over time, with the autoscaler's decisions on them. */
import { type Chart, type Mark, type Series, drawChart } from "../chart";
import { SERIES } from "../colours";
import type { Maybe, Rates, Sample, SampledOperator } from "../data";
import { type Child, bar, el, note, table } from "../dom";
import { bytes, count, ifKnown, perSecond, percent, seconds } from "../format";
import { type Context, type View, firstOf } from "../sheet";
import { drawRescales, markOfRescale } from "./rescales";

type Reading = (operator: SampledOperator) => Maybe;

const ROWS_AT_FIRST = 20;
/** Less is only a source's offsets. */
const LEAST_STATE_BYTES = 2 ** 20;

const intake: Reading = (source) => source.in_rate ?? source.out_rate;

const busyOf: Reading = (one) => one.busy;
export const lagOf: Reading = (one) => one.watermark_lag_s && Math.max(one.watermark_lag_s, 0);
const stateOf: Reading = (one) => one.state_bytes;

/** One for each of the operators that rank highest, in the order of the dataflow. */
function operatorSeries(samples: Sample[], read: Reading, rank = busyOf): Series[] {
  const peaks = new Map<string, number>();
  for (const one of samples.flatMap(({ operators }) => operators))
    peaks.set(one.id, Math.max(peaks.get(one.id) ?? 0, rank(one) ?? 0));
  const { operators } = samples[samples.length - 1];
  const busiest = operators.toSorted((a, b) => Number(peaks.get(b.id)) - Number(peaks.get(a.id)));
  const shown = operators.filter((one) => busiest.indexOf(one) < SERIES.length);
  return shown.map(({ id, name }, i) => ({
    label: name,
    colour: SERIES[i],
    values: samples.map((sample) => {
      const operator = sample.operators.find((one) => one.id === id);
      return operator ? read(operator) : null;
    }),
  }));
}

export function sourcesOf({ edges }: Rates, { operators }: Sample): SampledOperator[] {
  const fed = new Set(edges.map(({ to }) => to));
  return operators.filter(({ id }) => !fed.has(id));
}

function chartsOf(stream: Rates): Omit<Chart, "x">[] {
  const { samples } = stream;
  const sources = samples.map((sample) => sourcesOf(stream, sample));
  const overSources = (read: Reading): Maybe[] =>
    sources.map((operators) => {
      const known = operators.flatMap((one) => read(one) ?? []);
      return known.length
        ? Math.max(
            known.reduce((sum, value) => sum + value),
            0,
          )
        : null;
    });
  const backlog = overSources((source) => source.backlog);
  const arriving = overSources((source) => (intake(source) ?? 0) + (source.backlog_growth ?? 0));
  const hasBacklog = backlog.some((value) => value !== null);
  const rates: Series[] = [
    { label: "taken by the sources", colour: "--blue", values: overSources(intake) },
  ];
  if (hasBacklog)
    rates.push({ label: "arriving", colour: "--orange", values: arriving, isDashed: true });
  const each = (read: Reading): Series[] => operatorSeries(samples, read);
  const largest = (read: Reading, least = 0): Series[] =>
    operatorSeries(samples, read, read).filter(({ values }) =>
      values.some((one) => Number(one) > least),
    );
  const charts: Omit<Chart, "x">[] = [
    { title: "Records per second", series: rates, shape: "lines", unit: perSecond, height: 210 },
    { title: "Busy", series: each(busyOf), shape: "lines", unit: percent, top: 1 },
    {
      title: "Back-pressured",
      series: each((one) => one.blocked),
      shape: "lines",
      unit: percent,
      top: 1,
    },
    { title: "Instances", series: each((one) => one.parallelism), shape: "steps", unit: count },
    {
      title: "Backlog",
      series: [{ label: "records", colour: "--purple", values: backlog }],
      shape: "lines",
      unit: count,
    },
    { title: "Watermark behind the clock", series: largest(lagOf), shape: "lines", unit: seconds },
    { title: "State", series: largest(stateOf, LEAST_STATE_BYTES), shape: "lines", unit: bytes },
  ];
  const isTelling = ({ values }: Series, shape: string): boolean =>
    values.some((value) => value !== (shape === "steps" ? values[0] : null));
  return charts.filter(({ series, shape }) => series.some((one) => isTelling(one, shape)));
}

function drawLatest(context: Context, { operators }: Sample): Child[] {
  const part = (value: Maybe, colour: string): Child =>
    el("span", { class: "measure" }, ifKnown(value, percent), bar(value ?? 0, colour));
  const [shown, more] = firstOf(context, "rates", operators, ROWS_AT_FIRST);
  const rows = shown.map((one) => [
    one.name,
    count(one.parallelism),
    ifKnown(one.in_rate, perSecond),
    ifKnown(one.true_rate_per_instance, perSecond),
    part(one.busy, "--orange"),
    part(one.blocked, "--grey"),
  ]);
  const headings = ["operator", "instances", "in", "each can take", "busy", "back-pressured"];
  return [el("h3", {}, "The last window"), table("lrrrrr", headings, rows), more];
}

function draw(context: Context, rates: Rates, marks: Mark[]): Child[] {
  const { samples, rescales = [] } = rates;
  if (!samples.length) return [note("No window has been measured yet.")];
  const x = samples.map(({ time_s }, i) => time_s ?? i);
  const since = (all: Mark[]): Mark[] => all.filter((mark) => mark.x >= x[0]);
  // Where the first chart has decisions on it, the rescales have the chart of instances.
  const ofRescales = since(rescales.map(markOfRescale));
  const first = marks.length ? since(marks) : ofRescales;
  const [main, ...others] = chartsOf(rates).map((chart, i) =>
    drawChart(context.signal, {
      height: 150,
      ...chart,
      x,
      marks: !i ? first : chart.shape === "steps" ? ofRescales : [],
    }),
  );
  return [
    main,
    el("div", { class: "charts" }, ...others),
    ...drawRescales(context, rescales),
    ...drawLatest(context, samples[samples.length - 1]),
  ];
}

export function ratesView(rates: Rates, marks: Mark[] = []): View {
  return { id: "rates", label: "Rates", draw: (context) => draw(context, rates, marks) };
}
