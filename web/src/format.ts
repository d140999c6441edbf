/** Quantities, written as src/base/units.c writes them. */
import type { Maybe } from "./data";

export type Formatter = (value: number) => string;

/** Earlier times are not dates: they count from the start of a log. */
export const EARLIEST_DATE_S = 1e8;

// eslint-disable-next-line no-control-regex
const CONTROLS = /[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

/** Spells out what would be invisible, or would reorder the text around it. */
export function printable(text: string): string {
  return text.replace(CONTROLS, (control) => {
    const hex = control.charCodeAt(0).toString(16);
    return hex.length > 2 ? `\\u${hex}` : `\\x${hex.padStart(2, "0")}`;
  });
}

function threeDigits(value: number): string {
  const size = Math.abs(value);
  return value.toFixed(size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
}

function sixtieths(value: number, large: string, small: string): string {
  const whole = Math.round(value);
  return `${Math.floor(whole / 60)} ${large} ${String(whole % 60).padStart(2, "0")} ${small}`;
}

export function seconds(value: number): string {
  const size = Math.abs(value);
  if (value >= 3599.5) return sixtieths(value / 60, "h", "min");
  if (value >= 119.5) return sixtieths(value, "min", "s");
  if (size >= 0.9995) return `${threeDigits(value)} s`;
  if (size >= 0.9995e-3) return `${threeDigits(value * 1e3)} ms`;
  return size > 0 ? `${threeDigits(value * 1e6)} µs` : "0 s";
}

/** A point on an axis whose marks are `step` seconds apart. */
export function moment(value: number, step: number): string {
  const [unit, name] =
    step >= 3600
      ? [3600, "h"]
      : step >= 60
        ? [60, "min"]
        : step >= 0.1 || value >= 1
          ? [1, "s"]
          : step >= 1e-4 || value >= 1e-3
            ? [1e-3, "ms"]
            : [1e-6, "µs"];
  const decimals = Math.min(Math.max(Math.ceil(-Math.log10(step / unit) - 1e-9), 0), 9);
  return value === 0 ? "0" : `${(value / unit).toFixed(decimals)} ${name}`;
}

/** The distances, in seconds, at which an axis of time may have its marks. */
export const TIME_STEPS = [
  ...Array.from({ length: 10 }, (_, power) => [1, 2, 5].map((n) => n * 10 ** (power - 9))).flat(),
  ...[10, 20, 30],
  ...[1, 2, 5, 10, 20, 30].map((minutes) => minutes * 60),
  ...[1, 2, 4, 12, 24, 96, 480, 2400, 12000, 120000].map((hours) => hours * 3600),
];

export function percent(fraction: number): string {
  return `${(fraction * 100).toFixed(fraction !== 0 && Math.abs(fraction) < 0.0995 ? 1 : 0)}%`;
}

export function count(value: number): string {
  return Math.round(value).toLocaleString("en-US");
}

export function counted(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function amount(value: number): string {
  return Math.abs(value) >= 99.95 ? count(value) : String(Number(value.toPrecision(3)));
}

export function perSecond(value: number): string {
  return `${amount(value)}/s`;
}

export function compact(value: number): string {
  return value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 });
}

export function clock(time_s: number): string {
  if (time_s < EARLIEST_DATE_S) return seconds(time_s);
  return new Date(time_s * 1000).toLocaleTimeString("en-GB");
}

export function date(time_s: number): string {
  return new Date(time_s * 1000).toLocaleString("sv", { dateStyle: "short", timeStyle: "short" });
}

const WITH_ZONE = new Intl.DateTimeFormat("en-GB", { timeZoneName: "short" });

/** In the reader's zone: "2026-03-01 14:30:05 CET". */
export function dateAndZone(time_s: number): string {
  if (time_s < EARLIEST_DATE_S || time_s > 1e11) return seconds(time_s);
  const time = new Date(time_s * 1000);
  const zone = WITH_ZONE.formatToParts(time).find(({ type }) => type === "timeZoneName");
  return `${time.toLocaleString("sv")} ${zone?.value ?? ""}`;
}

export function bytes(value: number): string {
  const power = Math.min(Math.max(Math.floor(Math.log2(value / 999.5) / 10) + 1, 0), 5);
  const size = value / 1024 ** power;
  return power ? `${threeDigits(size)} ${"KMGTP"[power - 1]}iB` : `${Math.round(size)} B`;
}

export function ifKnown(value: Maybe | undefined, format: Formatter): string {
  return value == null ? "–" : format(value);
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
