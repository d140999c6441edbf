/** Where a profile's time goes: in all, step by step, and kernel by kernel. */
import type { Profile, ProfilePart } from "../data";
import { type Child, bar, el, note, styled, swatch, table } from "../dom";
import { count, percent, seconds } from "../format";
import { type Context, type View, firstOf } from "../sheet";

const ROWS_AT_FIRST = 10;
const SHOWN_PART = 0.005;

interface Style {
  words: string;
  colour: string;
  isBusy?: boolean;
}

const PARTS: Partial<Record<string, Style>> = {
  compute: { words: "compute", colour: "--blue", isBusy: true },
  communication: { words: "communication", colour: "--teal", isBusy: true },
  copy: { words: "memory copies", colour: "--sky", isBusy: true },
  launch_bound: { words: "launching short kernels", colour: "--orange" },
  host: { words: "operators and Python on the host", colour: "--yellow" },
  loader: { words: "loading data", colour: "--green" },
  host_communication: { words: "communication on the host", colour: "--purple" },
  dispatch: { words: "latency of launches, and between kernels", colour: "--brown" },
  other_gpu: { words: "waiting for another GPU", colour: "--pink" },
  unseen: { words: "GPU work that the profile lacks", colour: "--grey", isBusy: true },
  profiler: { words: "the profiler itself", colour: "--red" },
};

const styleOf = (name: string): Style => PARTS[name] ?? { words: name, colour: "--pale" };

export const partWords = (name: string): string => styleOf(name).words;

function lengthOf(parts: ProfilePart[]): number {
  return parts.reduce((sum, part) => sum + part.critical_s, 0) || 1;
}

function drawParts({ parts, gpus }: Profile): Child {
  const length_s = lengthOf(parts);
  const cells = ({ name, critical_s, gpu_s }: ProfilePart): Child[] => {
    const { words, colour, isBusy } = styleOf(name);
    const cp = critical_s / length_s;
    const gpu = percent((gpu_s ?? 0) / length_s);
    return [
      el("span", { class: "named" }, swatch(colour), words),
      el("span", { class: "measure" }, percent(cp), bar(cp, colour)),
      seconds(critical_s),
      ...(gpus ? [isBusy && gpu, !isBusy && gpu] : []),
    ];
  };
  const shown = parts.filter(
    (part) => Math.max(part.critical_s, part.gpu_s ?? 0) >= SHOWN_PART * length_s,
  );
  const headings = ["spent on", "critical", "time", ...(gpus ? ["GPU busy", "GPU idle"] : [])];
  return table("lrrrr", headings, shown.map(cells));
}

function drawSteps(context: Context, { steps }: Profile): Child[] {
  const longest_s = steps.reduce((most, step) => Math.max(most, lengthOf(step.parts)), 0);
  const piece = ({ name, critical_s }: ProfilePart): HTMLElement =>
    styled(el("span", { title: `${styleOf(name).words}: ${seconds(critical_s)}` }), {
      width: `${(critical_s / longest_s) * 100}%`,
      background: `var(${styleOf(name).colour})`,
    });
  const [shown, more] = firstOf(context, "steps", steps, ROWS_AT_FIRST);
  const rows = shown.map(({ number, start_s, end_s, parts }) => [
    String(number),
    seconds(end_s - start_s),
    el("span", { class: "bar stacked" }, ...parts.map(piece)),
  ]);
  return [el("h3", {}, "Steps"), table("rrl", ["step", "time", "critical path"], rows), more];
}

function drawKernels(context: Context, { kernels, parts }: Profile): Child[] {
  const [shown, more] = firstOf(context, "kernels", kernels, ROWS_AT_FIRST);
  const rows = shown.map(({ name, operator, line, critical_s }) => [
    el("span", { class: "clipped", title: name }, name),
    percent(critical_s / lengthOf(parts)),
    operator,
    line,
  ]);
  const headings = ["kernel", "critical", "operator", "Python"];
  return [el("h3", {}, "Kernels on the critical path"), table("lrll", headings, rows), more];
}

function drawStretches(context: Context, { launch_bound }: Profile): Child[] {
  const [shown, more] = firstOf(context, "stretches", launch_bound, ROWS_AT_FIRST);
  const rows = shown.map(({ start_s, end_s, launches, operator, line }) => [
    seconds(start_s),
    seconds(end_s - start_s),
    count(launches),
    operator,
    line,
  ]);
  const headings = ["from", "for", "launches", "first operator", "Python"];
  return [el("h3", {}, "Launch-bound stretches"), table("rrrll", headings, rows), more];
}

export function profileView(profile: Profile): View {
  const draw = (context: Context): Child[] => [
    drawParts(profile),
    profile.gpus > 0 && note("An idle GPU counts for what is on the critical path meanwhile."),
    ...(profile.steps.length > 0 ? drawSteps(context, profile) : []),
    ...(profile.kernels.length > 0 ? drawKernels(context, profile) : []),
    ...(profile.launch_bound.length > 0 ? drawStretches(context, profile) : []),
  ];
  return { id: "profile", label: "Profile", draw };
}
