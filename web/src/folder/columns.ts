/** A folder's columns: one for each number that its applications have. */
import type { Application, Maybe } from "../data";
import { type Child, bar, el } from "../dom";
import { type Formatter, amount, bytes, count, ifKnown, seconds } from "../format";

export interface Column {
  key: string;
  label: string;
  value: (application: Application) => Maybe;
  cell: (application: Application) => Child;
}

export const coreTime: Formatter = (hours) => seconds(hours * 3600);

/** A key's end tells its unit, and is left out of its label. */
const UNITS: [RegExp, Formatter][] = [
  [/_s$/, seconds],
  [/_?core_hours$/, coreTime],
  [/_bytes$/, bytes],
];
const LABELS = new Map([
  ["duration_s", "run time"],
  ["core_hours", "core time"],
]);
/** They are told in other cells. */
const UNLISTED = ["started_s", "executors"];

function drawCores({ cores, size }: Application): Child {
  const isOther = size && size.cores !== cores;
  return isOther
    ? el("b", { class: "change" }, `${count(cores)} → ${count(size.cores)}`)
    : count(cores);
}

function columnOf(key: string): Column {
  const [end, format] = UNITS.find(([pattern]) => pattern.test(key)) ?? [/$/, amount];
  const value = (application: Application): Maybe => (application[key] ?? null) as Maybe;
  const figure = (application: Application): string => ifKnown(value(application), format);
  const part = (application: Application): Child =>
    el(
      "span",
      { class: "measure" },
      figure(application),
      bar((value(application) ?? 0) / (application.core_hours || 1), "--orange"),
    );
  return {
    key,
    label: LABELS.get(key) ?? key.replace(end, "").replaceAll("_", " "),
    value,
    cell: key === "cores" ? drawCores : key.endsWith("_core_hours") ? part : figure,
  };
}

export function columnsOf(applications: Application[]): Column[] {
  const hasNumbers = (key: string): boolean =>
    applications.some((one) => typeof one[key] === "number");
  const mayBeNumber = (key: string): boolean =>
    applications[0][key] === null || typeof applications[0][key] === "number";
  const keys = Object.keys(applications.at(0) ?? {});
  return keys
    .filter((key) => !UNLISTED.includes(key) && mayBeNumber(key) && hasNumbers(key))
    .map(columnOf);
}
