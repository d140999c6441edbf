// Variants of a real Spark log.
import { readFileSync } from "node:fs";

const LOG = readFileSync("tests/fixtures/spark/minimal", "utf8");
const START_MS = Number(/"Timestamp":(\d{13})/.exec(LOG)[1]);

// The same run under another name, so many days earlier, and so many times as slow.
export function sparkLog(name, days, slowness) {
  const moved = (time) => Math.round(START_MS + (time - START_MS) * slowness - days * 86_400_000);
  return LOG.replace('"App Name":"minimal"', `"App Name":${JSON.stringify(name)}`).replace(
    /(?<=(?:Time|Timestamp)":)\d{13}/g,
    moved,
  );
}
