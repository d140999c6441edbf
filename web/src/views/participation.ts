/** Critical participation beside the ordinary profile: over time, and as a table. */
import { drawChart } from "../chart";
import { OTHER, type Palette, paletteInOrder, paletteOf } from "../colours";
import { GROUPINGS, type Grouping, type Row, type Summary, type Window } from "../data";
import { type Child, bar, el, note, swatch, table } from "../dom";
import { percent, seconds } from "../format";
import { type Context, type View, firstOf, picker } from "../sheet";
import { tooltipLine } from "../tooltip";

export interface Participation {
  summary: Summary;
  duration_s: number;
  windows: Window[];
  /** The summary is that of the last window, and more will come. */
  isLive: boolean;
}

type Measure = "cp" | "share";

const ROWS_AT_FIRST = 12;
const ROWS_OF_A_TOOLTIP = 6;

/** By name, so that the colours hold still while the ranks change. */
function livePalette(grouping: Grouping, windows: Window[]): Palette {
  const totals = new Map<Row["name"], Row>();
  for (const { name, cp, share } of windows.flatMap(({ summary }) => summary[grouping] ?? [])) {
    const total = totals.get(name) ?? { cp: 0, share: 0 };
    totals.set(name, { name, cp: total.cp + cp, share: total.share + share });
  }
  const palette = paletteOf(grouping, [...totals.values()]);
  return grouping === "activity" ? palette : paletteInOrder([...palette.keys()].sort());
}

function drawOverTime(
  context: Context,
  windows: Window[],
  grouping: Grouping,
  palette: Palette,
  measure: Measure,
): HTMLElement {
  const rows = windows.map(({ summary }) => summary[grouping] ?? []);
  const colourOf = ({ name }: Row): string => (name !== null && palette.get(name)) || OTHER;
  const sums = (colour: string): number[] =>
    rows.map((all) =>
      all.reduce((sum, row) => sum + (colourOf(row) === colour ? row[measure] : 0), 0),
    );
  const colours = new Set([...palette.values(), OTHER]);
  return drawChart(context.signal, {
    title: measure === "cp" ? "Critical: what the run waited for" : "Busy: what a profiler shows",
    x: [...windows.map(({ start_s }) => start_s), windows[windows.length - 1].end_s],
    series: [...colours].map((colour) => ({ label: "", colour, values: sums(colour) })),
    shape: "stack",
    unit: percent,
    top: 1,
    describe: (index) =>
      rows[index]
        .filter((row) => row[measure] > 0)
        .sort((a, b) => b[measure] - a[measure])
        .slice(0, ROWS_OF_A_TOOLTIP)
        .map((row) => tooltipLine(row.name ?? "others", percent(row[measure]), colourOf(row))),
  });
}

function draw(context: Context, { summary, duration_s, windows, isLive }: Participation): Child[] {
  const groupings = GROUPINGS.filter((grouping) => summary[grouping]?.length);
  const [grouping, buttons] = picker("by", "By", groupings);
  const all = summary[grouping] ?? [];
  const palette = isLive ? livePalette(grouping, windows) : paletteOf(grouping, all);
  // Those with a colour come first, since the table is the charts' legend.
  const isEarly = (row: Row, i: number): boolean =>
    i < ROWS_AT_FIRST || palette.has(row.name ?? "");
  const early = all.filter(isEarly);
  const ordered = [...early, ...all.filter((row, i) => !isEarly(row, i))];
  const [shown, more] = firstOf(context, grouping, ordered, early.length);
  const cells = ({ name, cp, share }: Row): Child[] => {
    const colour = palette.get(name ?? "") ?? OTHER;
    return [
      el("span", { class: "named" }, swatch(colour), name),
      el("span", { class: "measure" }, percent(cp), bar(cp, colour)),
      seconds(cp * duration_s),
      el("span", { class: "measure" }, percent(share), bar(share, OTHER)),
    ];
  };
  const charts = (["cp", "share"] as const).map(
    (measure) => windows.length > 0 && drawOverTime(context, windows, grouping, palette, measure),
  );
  return [
    el("div", { class: "toolbar" }, buttons),
    el("div", { class: "charts" }, ...charts),
    el("h3", {}, isLive ? "The last window" : "The whole run"),
    table("lrrr", [grouping, "critical", "time", "busy"], shown.map(cells)),
    more,
    note(
      "Critical is the part of the time spent waiting for it; busy is its part of all busy time. ",
      !isLive && "Each window is analysed alone, so work off the run's own path can score in it.",
    ),
  ];
}

export function participationView(participation: Participation): View {
  return {
    id: "participation",
    label: "Participation",
    draw: (context) => draw(context, participation),
  };
}
