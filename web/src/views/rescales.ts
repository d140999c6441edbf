/** The changes of a stream's parallelism. */
import type { Mark } from "../chart";
import type { Rescale, Sample } from "../data";
import { type Child, el, table } from "../dom";
import { dateAndZone } from "../format";
import { type Context, firstOf } from "../sheet";

const ROWS_AT_FIRST = 10;

export function rescalesOfSamples(samples: Sample[]): Rescale[] {
  return samples.slice(1).flatMap(({ time_s, operators }, i) => {
    const before = new Map(samples[i].operators.map((one) => [one.id, one.parallelism]));
    const changed = operators
      .map(({ id, name, parallelism }) => ({
        name,
        from: before.get(id) ?? parallelism,
        to: parallelism,
      }))
      .filter(({ from, to }) => from !== to);
    return changed.length && time_s !== null ? [{ time_s, operators: changed }] : [];
  });
}

export function drawChange(
  name: string,
  from: number,
  to: number,
  reason?: string | null,
): HTMLElement {
  return el(
    "p",
    {},
    el("b", { class: "change" }, `${from} → ${to}`),
    ` ${name}`,
    reason && el("small", {}, reason),
  );
}

export function markOfRescale({ time_s, operators }: Rescale): Mark {
  const changes = operators.map(({ name, from, to }) => `${name} from ${from} to ${to}`);
  return { x: time_s, tag: "↕", text: `rescaled: ${changes.join(", ")}` };
}

export function drawRescales(context: Context, rescales: Rescale[]): Child[] {
  const [shown, more] = firstOf(context, "rescales", rescales.toReversed(), ROWS_AT_FIRST);
  const rows = shown.map(({ time_s, operators }) => [
    dateAndZone(time_s),
    el(
      "div",
      { class: "rescale" },
      ...operators.map(({ name, from, to }) => drawChange(name, from, to)),
    ),
  ]);
  return rows.length
    ? [el("h3", {}, "Rescales"), table("ll", ["first seen", "instances"], rows), more]
    : [];
}
