/** A folder's columns of numbers. */
import type { Application, Maybe } from "../data";
import { type Child, bar, el } from "../dom";
import { type Formatter, amount, count, ifKnown, percent, seconds } from "../format";

export interface Column {
  key: string;
  label: string;
  value: (application: Application) => Maybe;
  cell: (application: Application) => Child;
}

type Figure = {
  [Key in keyof Application]: Application[Key] extends Maybe ? Key : never;
}[keyof Application];

export const coreTime: Formatter = (hours) => seconds(hours * 3600);

function column(key: Figure, label: string, format: Formatter): Column {
  return { key, label, value: (one) => one[key], cell: (one) => ifKnown(one[key], format) };
}

function withPart(plain: Column, colour: string, partOf: Column["value"]): Column {
  const cell = (one: Application): Child => {
    const part = partOf(one);
    const title = part === null ? undefined : percent(part);
    return el("span", { class: "measure", title }, plain.cell(one), bar(part ?? 0, colour));
  };
  return { ...plain, cell };
}

function drawCores({ cores, size }: Application): Child {
  const isOther = size && size.cores !== cores;
  return isOther
    ? el("b", { class: "change" }, `${count(cores)} → ${count(size.cores)}`)
    : count(cores);
}

export const hasPrice = (applications: Application[]): boolean =>
  applications.some(({ cost }) => cost !== null);

/** What weir ranks by. */
export function savingColumn(applications: Application[]): Column & { format: Formatter } {
  const [key, format] = hasPrice(applications)
    ? (["saved_cost", amount] as const)
    : (["saved_core_hours", coreTime] as const);
  return { ...column(key, "saving", format), format };
}

export function columnsOf(applications: Application[]): Column[] {
  const wasted = column("wasted_core_hours", "wasted", coreTime);
  return [
    column("duration_s", "run time", seconds),
    { ...column("cores", "cores", count), cell: drawCores },
    column("core_hours", "core time", coreTime),
    ...(hasPrice(applications) ? [column("cost", "cost", amount)] : []),
    withPart(wasted, "--orange", (one) => (one.wasted_core_hours ?? 0) / (one.core_hours || 1)),
    withPart(savingColumn(applications), "--green", (one) => one.size?.saving ?? null),
  ];
}
