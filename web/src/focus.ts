/** What the reader has singled out: a finding's subject, or an entry of the legend. */
import type { Finding } from "./data";
import { type Route, route } from "./route";

/** Whatever is given must match. */
export interface Focus {
  label: string;
  operator?: string;
  workers?: string[];
  activities?: string[];
}

export interface Names {
  operators: string[];
  workers: string[];
}

export const NO_FOCUS: Route = {
  finding: undefined,
  operator: undefined,
  activity: undefined,
  zoom: undefined,
  plan: undefined,
};

/** For a finding whose subject is none of the source's names. */
const ACTIVITIES_OF_KIND = new Map([
  ["gc", ["gc"]],
  ["serialization", ["serialization", "deserialization"]],
  ["barrier", ["barrier"]],
  ["io", ["io"]],
  ["scheduling", ["scheduling", "control"]],
  ["shuffle", ["buffer", "data"]],
  ["unknown", ["unknown"]],
]);

/** Its rank changes as a log grows; this does not. */
export function keyOf({ kind, subject }: Finding): string {
  return `${kind}:${subject}`;
}

export function openFinding(findings: Finding[]): Finding | undefined {
  return findings.find((finding) => keyOf(finding) === route().finding);
}

/** A finding names what it is about: in full, as an instance, or a Spark stage by its number. */
export function focusOfFinding(
  { kind, subject, ui }: Finding,
  { operators, workers }: Names,
): Focus {
  const label = subject;
  if (operators.includes(subject)) return { label, operator: subject };
  if (workers.includes(subject)) return { label, workers: [subject] };
  if (/^rank \d+$/.test(subject))
    return { label, workers: workers.filter((name) => name.startsWith(`${subject}/`)) };
  if (kind === "driver") return { label, workers: ["driver"] };
  const host = /^the slow host (.+)/.exec(subject)?.[1];
  if (host) return { label, workers: workers.filter((name) => name.endsWith(` on ${host}`)) };
  const named = /\bstage (\d+)/.exec(subject)?.[1];
  const activities = named ? undefined : ACTIVITIES_OF_KIND.get(kind);
  const operator = operators.find(
    (name) => name.startsWith(`stage ${ui?.stage ?? named}:`) || subject.startsWith(`${name} (`),
  );
  return activities ? { label, activities } : { label, operator };
}

export function focusOf(findings: Finding[], names: Names): Focus | undefined {
  const { operator, activity } = route();
  const finding = openFinding(findings);
  if (finding) return focusOfFinding(finding, names);
  if (operator) return { label: operator, operator };
  return activity ? { label: activity, activities: [activity] } : undefined;
}
