/** The dataflow, with what is known of each operator, from whichever answers there are. */
import type { Edge, Explanation, Maybe, Rates, Report, SizedOperator } from "./data";

export interface Node {
  id: string;
  name: string;
  type?: string;
  parallelism: Maybe;
  recommended?: number;
  reason?: string | null;
  /** Fractions, by the name that the page gives them. */
  measures: Record<string, Maybe | undefined>;
}

export interface Graph {
  nodes: Node[];
  edges: Edge[];
  /** What one of an operator's parallel parts is called. */
  part: string;
  /** What each measure means. */
  meanings: Record<string, string>;
}

export function graphOfRates(
  { samples, edges }: Rates,
  sized: SizedOperator[] = [],
  explained: Explanation["operators"] = [],
): Graph {
  const pressures = new Map(explained.map(({ id, pressure }) => [id, pressure]));
  const plans = new Map(sized.map((plan) => [plan.id, plan]));
  const nodes = (samples.at(-1)?.operators ?? []).map(
    ({ id, name, parallelism, busy, blocked }) => {
      const plan = plans.get(id);
      // The plan may be for another parallelism than the last window's.
      const load =
        plan?.utilization == null ? null : (plan.utilization * plan.parallelism) / parallelism;
      const measures = { load: pressures.get(id) ?? load, busy, "back-pressured": blocked };
      return {
        id,
        name,
        parallelism,
        recommended: plan?.recommended,
        reason: plan?.reason,
        measures,
      };
    },
  );
  const meanings = {
    load: "what the target rate asks of it, over what its present instances can take",
    busy: "the part of the last window that it worked",
    "back-pressured": "the part of the last window that it waited for room in its output",
  };
  return { nodes, edges, part: "instance", meanings };
}

function byName<Item extends { name: string | null }>(
  items: Item[] = [],
): Map<string | null, Item> {
  return new Map(items.map((item) => [item.name, item]));
}

export function graphOfReport({ show, explain, predict, size, rates, timeline }: Report): Graph {
  if (rates?.samples.length && !timeline)
    return graphOfRates(rates, size?.operators, explain?.operators);
  const rows = byName(explain?.summary?.operator);
  const plans = byName(size?.operators);
  const predicted = predict?.predictions.at(-1);
  const loads = byName(predicted?.operators);
  const nodes = show.operators.map(({ name, type, parallelism }): Node => {
    const [row, plan, load] = [rows.get(name), plans.get(name), loads.get(name)];
    const time_s = predicted?.response_time_s;
    const busy = time_s && load?.busy_per_copy_s != null ? load.busy_per_copy_s / time_s : null;
    const measures = timeline
      ? { critical: row?.cp ?? 0, busy: row?.share ?? 0 }
      : { critical: row?.cp, busy: busy ?? load?.utilization ?? plan?.utilization };
    const { recommended, reason } = plan ?? {};
    return {
      id: name,
      name,
      type,
      parallelism: plan?.parallelism ?? parallelism,
      recommended,
      reason,
      measures,
    };
  });
  const meanings = {
    critical: "the part of the run spent waiting for it",
    busy: timeline ? "its part of all busy time" : "the part of the time that each instance works",
  };
  const part = !timeline ? "instance" : show.counts.tasks === undefined ? "worker" : "task";
  return { nodes, edges: show.edges, part, meanings };
}
