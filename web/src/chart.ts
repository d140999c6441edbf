/** The one kind of chart that the views use, on top of uPlot. */
import uPlot from "uplot";
import { canvasFont, colourValue } from "./colours";
import type { Maybe } from "./data";
import { type Child, el, styled, swatch } from "./dom";
import * as format from "./format";
import { hideTooltip, showTooltip, tooltipLine } from "./tooltip";

export interface Series {
  label: string;
  colour: string;
  values: Maybe[];
  isDashed?: boolean;
}

/** A vertical line with a tag. */
export interface Mark {
  x: number;
  tag: string;
  text?: string;
}

export interface Chart {
  title: string;
  /** Rising. Times that are large enough to be dates are shown as such. */
  x: number[];
  xIsCores?: boolean;
  series: Series[];
  /** A stack's values hold from one x to the next, so it has one x more than values. */
  shape: "lines" | "steps" | "stack";
  unit: format.Formatter;
  /** The axis reaches at least this high. */
  top?: number;
  /** The low and high end around the first series. */
  range?: [Maybe[], Maybe[]];
  marks?: Mark[];
  /** In place of the x, in the tooltip. */
  heading?: (index: number) => string;
  /** In place of the series' values. */
  describe?: (index: number) => Child[];
  height?: number;
}

const MOST_POINTS_MARKED = 16;

function columnsOf({ series, shape, range }: Chart): Maybe[][] {
  if (shape !== "stack") return [...series.map(({ values }) => values), ...(range ?? [])];
  let sums: number[] = [];
  const layers = series.map(({ values }) => {
    sums = values.map((value, i) => (sums[i] ?? 0) + (value ?? 0));
    return [...sums, ...sums.slice(-1)];
  });
  // The highest is drawn first, and each lower one over it.
  return layers.reverse();
}

function stylesOf(chart: Chart): uPlot.Series[] {
  const paths = chart.shape === "lines" ? undefined : uPlot.paths.stepped?.({ align: 1 });
  const hidden = { width: 0, points: { show: false } };
  if (chart.shape === "stack")
    return chart.series
      .map(({ colour }) => ({ ...hidden, paths, fill: colourValue(colour) }))
      .reverse();
  const lines = chart.series.map(({ colour, isDashed }) => ({
    ...(paths && { paths }),
    stroke: colourValue(colour),
    width: 2,
    dash: isDashed ? [5 * devicePixelRatio, 4 * devicePixelRatio] : undefined,
    points: { show: chart.x.length <= MOST_POINTS_MARKED, size: 6, fill: colourValue(colour) },
  }));
  return chart.range ? [...lines, { ...hidden, width: 1 }, { ...hidden, width: 1 }] : lines;
}

function timeLabels(splits: number[], step: number): string[] {
  if (splits[0] < format.EARLIEST_DATE_S) return splits.map((at) => format.moment(at, step));
  const label = step >= 4 * 3600 ? (at: number) => format.date(at).slice(5) : format.clock;
  return splits.map(label);
}

function axesOf(chart: Chart): uPlot.Axis[] {
  const common = { stroke: colourValue("--faint"), font: canvasFont(), ticks: { show: false } };
  const cores: uPlot.Axis = {
    splits: () => chart.x,
    filter: (_, splits) => splits.map((at, i) => (i % Math.ceil(splits.length / 12) ? null : at)),
    values: (_, splits: Maybe[]) => splits.map((at) => (at === null ? "" : format.count(at))),
    label: "cores",
    labelFont: canvasFont(),
    labelSize: 14,
  };
  const time: uPlot.Axis = {
    incrs: format.TIME_STEPS,
    space: 72,
    values: (_, splits, _axis, _space, step) => timeLabels(splits, step),
  };
  const isTime = chart.unit === format.seconds;
  const y: uPlot.Axis = {
    size: 58,
    grid: { stroke: colourValue("--line"), width: 1 },
    ...(isTime && { incrs: format.TIME_STEPS }),
    ...(chart.unit === format.count && {
      incrs: [1, 2, 5].flatMap(powersOfTen).sort((a, b) => a - b),
    }),
    values: (_, splits, _axis, _space, step) =>
      splits.map((at) =>
        isTime ? format.moment(at, step) : at >= 1000 ? format.compact(at) : chart.unit(at),
      ),
  };
  const x = { size: 26, grid: { show: false }, ...(chart.xIsCores ? cores : time) };
  return [x, y].map((axis) => ({ ...common, ...axis }));
}

function powersOfTen(digit: number): number[] {
  return Array.from({ length: 16 }, (_, power) => digit * 10 ** power);
}

function drawMarks(plot: uPlot, marks: Mark[]): void {
  const { ctx, bbox } = plot;
  const scale = devicePixelRatio;
  ctx.save();
  ctx.scale(scale, scale);
  Object.assign(ctx, { font: canvasFont(), textAlign: "center", textBaseline: "middle" });
  for (const { x, tag } of marks) {
    const at = Math.round(plot.valToPos(x, "x", true) / scale);
    const width = ctx.measureText(tag).width + 10;
    ctx.fillStyle = colourValue("--faint");
    ctx.fillRect(at, 16, 1, (bbox.top + bbox.height) / scale - 16);
    ctx.fillStyle = colourValue("--ink");
    ctx.beginPath();
    ctx.roundRect(at - width / 2, 1, width, 16, 8);
    ctx.fill();
    ctx.fillStyle = colourValue("--card");
    ctx.fillText(tag, at, 9.5);
  }
  ctx.restore();
}

function describe(chart: Chart, index: number, marks: Mark[]): Child[] {
  const { x, unit, range } = chart;
  const when = chart.xIsCores
    ? format.counted(x[index], "core")
    : x
        .slice(index, index + (chart.shape === "stack" ? 2 : 1))
        .map(format.dateAndZone)
        .join(" to ");
  const values = chart.series.map(({ label, values, colour }) =>
    tooltipLine(label, format.ifKnown(values[index], unit), colour),
  );
  const ends = range?.map((end) => format.ifKnown(end[index], unit));
  return [
    el("h4", {}, chart.heading?.(index) ?? when),
    ...(chart.describe?.(index) ?? values),
    ends && tooltipLine("range", ends.join(" to ")),
    ...marks.map(({ tag, text }) => text && el("p", {}, el("b", {}, `${tag} `), text)),
  ];
}

function indexAt(chart: Chart, plot: uPlot, left: number): number {
  if (chart.shape !== "stack") return plot.posToIdx(left);
  const at = plot.posToVal(left, "x");
  return Math.max(
    chart.x.slice(0, -1).findLastIndex((start) => start <= at),
    0,
  );
}

function followCursor(chart: Chart, plot: uPlot): void {
  const { left = -1, top = 0 } = plot.cursor;
  if (left < 0) return;
  const index = indexAt(chart, plot, left);
  const marks = (chart.marks ?? []).filter(
    ({ x }) => plot.valToIdx(x) === index || Math.abs(plot.valToPos(x, "x") - left) < 8,
  );
  const box = plot.over.getBoundingClientRect();
  showTooltip(box.left + left, box.top + top, ...describe(chart, index, marks));
}

function optionsOf(chart: Chart, width: number, height: number): uPlot.Options {
  const { x, marks = [], series } = chart;
  const ends = [x[0], x[x.length - 1], ...marks.map((mark) => mark.x)];
  const [first, last] = [Math.min(...ends), Math.max(...ends)];
  // A clock shows whole seconds.
  const margin = first < last ? 0 : first < format.EARLIEST_DATE_S ? 0.5 : 10;
  const fill = `${colourValue(series[0].colour)}2a`;
  return {
    width,
    height,
    padding: [marks.length ? 22 : 10, 26, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false } },
    scales: {
      x: { time: false, distr: chart.xIsCores ? 3 : 1, range: [first - margin, last + margin] },
      y: {
        range: (_, _low, high) => [0, Math.max(high * (chart.top ? 1 : 1.08), chart.top ?? 0) || 1],
      },
    },
    axes: axesOf(chart),
    series: [{}, ...stylesOf(chart)],
    bands: chart.range && [{ series: [series.length + 2, series.length + 1], fill }],
    hooks: {
      draw: [(plot) => drawMarks(plot, marks)],
      setCursor: [(plot) => followCursor(chart, plot)],
    },
  };
}

function moveCursor(chart: Chart, plot: uPlot, step: number): void {
  const { left = -1 } = plot.cursor;
  const { x, shape } = chart;
  const last = x.length - (shape === "stack" ? 2 : 1);
  const index = left < 0 ? 0 : Math.min(Math.max(indexAt(chart, plot, left) + step, 0), last);
  const at = shape === "stack" ? (x[index] + x[index + 1]) / 2 : x[index];
  plot.setCursor({ left: Math.max(plot.valToPos(at, "x"), 0), top: 20 });
}

export function drawLegend(series: Omit<Series, "values">[]): HTMLElement {
  const item = ({ label, colour, isDashed }: Omit<Series, "values">): HTMLElement =>
    el(
      "li",
      { title: label, class: isDashed ? "dashed" : undefined },
      swatch(colour),
      el("span", {}, label),
    );
  return el("ul", { class: "legend" }, ...series.map(item));
}

export function drawChart(signal: AbortSignal, chart: Chart): HTMLElement {
  const height = chart.height ?? 190;
  const sizes = (chart.xIsCores && chart.marks?.map(({ x, tag }) => `${tag}: ${x} cores`)) || [];
  const host = el("div", {
    class: "plot",
    tabindex: 0,
    role: "group",
    "data-key": `chart ${chart.title}`,
    "aria-label": [chart.title, ...sizes, "The arrow keys read the values."].join(". "),
    blur: hideTooltip,
    mouseleave: hideTooltip,
  });
  let plot: uPlot | undefined;
  const observer = new ResizeObserver(() => {
    const width = host.clientWidth;
    if (plot) plot.setSize({ width, height });
    else plot = new uPlot(optionsOf(chart, width, height), [chart.x, ...columnsOf(chart)], host);
  });
  observer.observe(host);
  signal.addEventListener("abort", () => {
    observer.disconnect();
    plot?.destroy();
  });
  host.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (plot && step) moveCursor(chart, plot, step);
  });
  const hasLegend = chart.shape !== "stack" && chart.series.length > 1;
  return el(
    "figure",
    {},
    el("figcaption", {}, chart.title),
    styled(host, { height: `${height}px` }),
    hasLegend && drawLegend(chart.series),
  );
}
