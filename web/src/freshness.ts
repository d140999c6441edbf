/** Whether what a source shows is of the present. Only "live" is green. */
import type { Source } from "./data";
import { dateAndZone, seconds } from "./format";

/** For a window or a reading that takes longer than usual. */
const SLACK_S = 6;

export interface Freshness {
  state: "live" | "stale" | "failed" | "replay" | "waiting" | "final" | "paused";
  text: string;
}

/** `now_s` is by the server's clock. */
export function freshnessOf(source: Source, now_s: number): Freshness {
  const { kind, state, error, replay, updated_s, period_s } = source;
  const isWatched = kind === "job" || kind === "trace";
  if (error || state === "failed") return { state: "failed", text: error ?? state };
  if (replay) return { state: "replay", text: "replay" };
  if (isWatched && state === "ended") return { state: "final", text: "ended" };
  if (state === "waiting" || updated_s === null)
    return { state: "waiting", text: isWatched ? "waiting" : "reading" };
  if (period_s === null) return { state: "final", text: `read ${dateAndZone(updated_s)}` };
  const age_s = now_s - updated_s;
  return age_s > 2 * period_s + SLACK_S
    ? { state: "stale", text: `no news for ${seconds(Math.round(age_s))}` }
    : { state: "live", text: "live" };
}
