/** Which of a folder's applications the route asks for, and in which order. */
import type { Application } from "../data";
import { route } from "../route";
import type { Column } from "./columns";

export const PERIODS = new Map([
  ["day", 86400],
  ["week", 7 * 86400],
  ["month", 31 * 86400],
]);

/** What a link calls the run's job: its rank changes with each new log. */
export function jobOf({ name }: Application): string {
  return name.replace(/\d+/g, "#");
}

/** In weir's order of jobs, and of each one's runs. */
export function byJob(applications: Application[]): Application[][] {
  const jobs = new Map<number, Application[]>();
  for (const run of applications)
    if (!jobs.get(run.job_rank)?.push(run)) jobs.set(run.job_rank, [run]);
  return [...jobs.values()];
}

function textOf({ name, id, cause }: Application): string {
  return `${name} ${id} ${cause?.kind.replaceAll("_", " ") ?? ""} ${cause?.subject ?? ""}`.toLowerCase();
}

export function selectionOf(applications: Application[], recurring?: string): Application[] {
  const { search = "", cause, state, since = "" } = route();
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const since_s = Date.now() / 1000 - (PERIODS.get(since) ?? Infinity);
  const hasWords = (text: string): boolean => words.every((word) => text.includes(word));
  const job = recurring && applications.find((one) => jobOf(one) === recurring)?.job_rank;
  return applications.filter(
    (one) =>
      (!cause || one.cause?.kind === cause) &&
      (!state || one.finished === (state === "finished")) &&
      (one.started_s ?? 0) + one.duration_s >= since_s &&
      (!recurring || one.job_rank === job) &&
      (!words.length || hasWords(textOf(one))),
  );
}

/** The route's "sort" is a key, after a minus for the lowest first. Without it, the order is weir's. */
export function sorted(applications: Application[], columns: Column[]): Application[] {
  const { sort = "" } = route();
  const [key, sign] = sort.startsWith("-") ? [sort.slice(1), -1] : [sort, 1];
  const byName = new Intl.Collator("en", { numeric: true });
  if (key === "name") return applications.toSorted((a, b) => sign * byName.compare(a.name, b.name));
  const value =
    key === "started_s"
      ? (one: Application) => one.started_s
      : columns.find((one) => one.key === key)?.value;
  if (!value) return applications;
  // What is not known comes last either way.
  const rank = (one: Application): number => sign * (value(one) ?? -sign * Number.MAX_VALUE);
  return applications.toSorted((a, b) => rank(b) - rank(a));
}
