/** The timeline in typed arrays, and the questions that drawing and pointing ask of it. */
import type { PackedTimeline } from "../data";
import type { Focus } from "../focus";

export const OUTCOMES = ["succeeded", "failed", "killed", "still running"];
const WHOLE_WEIGHT = 1e6;
/** Numbers for each block, step and task. */
const FIELDS = 5;

/** Things in order of their start. */
interface Spans {
  start: Float64Array;
  end: Float64Array;
}

export interface Timeline {
  packed: PackedTimeline;
  rowWorkers: Int32Array;
  /** A row's blocks are those from its entry up to the next. */
  rowBlocks: Int32Array;
  blocks: Spans & { operator: Int32Array; activity: Int32Array; fill: Int32Array };
  /** Of the critical path. One whose rows differ is a message. */
  steps: Spans & { from: Int32Array; to: Int32Array; weight: Float32Array };
  /** For each row, its steps that are not messages. */
  rowSteps: number[][];
  tasks: Spans & { row: Int32Array; partition: Int32Array; outcome: Int32Array };
}

function column(table: number[], field: number, fields = FIELDS): Int32Array {
  const values = new Int32Array(table.length / fields);
  for (let i = 0; i < values.length; i++) values[i] = table[i * fields + field];
  return values;
}

function emptySpans(table: number[]): Spans {
  const count = table.length / FIELDS;
  return { start: new Float64Array(count), end: new Float64Array(count) };
}

function spansOf(table: number[]): Spans {
  const { start, end } = emptySpans(table);
  for (let i = 0, at = 0; i < start.length; i++) {
    start[i] = at += table[i * FIELDS];
    end[i] = at + table[i * FIELDS + 1];
  }
  return { start, end };
}

function blockSpans(table: number[], rowBlocks: Int32Array): Spans {
  const { start, end } = emptySpans(table);
  for (let row = 0; row + 1 < rowBlocks.length; row++) {
    for (let i = rowBlocks[row], at = 0; i < rowBlocks[row + 1]; i++) {
      start[i] = at += table[i * FIELDS];
      end[i] = at += table[i * FIELDS + 1];
    }
  }
  return { start, end };
}

const unpacked = new WeakMap<PackedTimeline, Timeline>();

export function unpackTimeline(packed: PackedTimeline): Timeline {
  const timeline = unpacked.get(packed) ?? unpack(packed);
  unpacked.set(packed, timeline);
  return timeline;
}

function unpack(packed: PackedTimeline): Timeline {
  const { blocks, path, tasks } = packed;
  const rowWorkers = column(packed.rows, 0, 2);
  const rowBlocks = new Int32Array(rowWorkers.length + 1);
  column(packed.rows, 1, 2).forEach((count, row) => (rowBlocks[row + 1] = rowBlocks[row] + count));
  const weight = new Float32Array(column(path, 4)).map((parts) => parts / WHOLE_WEIGHT);
  const steps = { ...spansOf(path), from: column(path, 2), to: column(path, 3), weight };
  const rowSteps = Array.from(rowWorkers, (): number[] => []);
  for (let i = 0; i < weight.length; i++)
    if (steps.from[i] === steps.to[i]) rowSteps[steps.to[i]].push(i);
  return {
    packed,
    rowWorkers,
    rowBlocks,
    blocks: {
      ...blockSpans(blocks, rowBlocks),
      operator: column(blocks, 2),
      activity: column(blocks, 3),
      fill: column(blocks, 4),
    },
    steps,
    rowSteps,
    tasks: {
      ...spansOf(tasks),
      row: column(tasks, 2),
      partition: column(tasks, 3),
      outcome: column(tasks, 4),
    },
  };
}

/** The row's first block that ends after the tick; past its last if there is none. */
export function blockFrom({ rowBlocks, blocks }: Timeline, row: number, tick: number): number {
  let [low, high] = [rowBlocks[row], rowBlocks[row + 1]];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (blocks.end[middle] <= tick) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The row's block at the tick or within `slack` of it; else -1. */
export function blockAt(timeline: Timeline, row: number, tick: number, slack = 0): number {
  const { rowBlocks, blocks } = timeline;
  const block = blockFrom(timeline, row, tick);
  if (block < rowBlocks[row + 1] && blocks.start[block] <= tick + slack) return block;
  return block > rowBlocks[row] && blocks.end[block - 1] > tick - slack ? block - 1 : -1;
}

/** In seconds, the shortest first. There are none where the run has too many tasks to list. */
export function taskLengths(timeline: Timeline, operator: string): Float64Array {
  const { tasks, blocks, packed } = timeline;
  const wanted = packed.operators.indexOf(operator);
  const lengths: number[] = [];
  for (let i = 0; i < tasks.start.length; i++) {
    const block = blockAt(timeline, tasks.row[i], (tasks.start[i] + tasks.end[i]) / 2);
    if (blocks.operator[block] === wanted)
      lengths.push((tasks.end[i] - tasks.start[i]) * packed.tick_s);
  }
  return Float64Array.from(lengths).sort();
}

export type Matcher = (row: number, block: number) => boolean;

export function matcherOf({ packed, rowWorkers, blocks }: Timeline, focus: Focus): Matcher {
  const operator = focus.operator === undefined ? -1 : packed.operators.indexOf(focus.operator);
  const workers = packed.workers.map((name) => focus.workers?.includes(name) ?? true);
  const activities = packed.activities.map((name) => focus.activities?.includes(name) ?? true);
  return (row, block) =>
    (operator < 0 || blocks.operator[block] === operator) &&
    workers[rowWorkers[row]] &&
    activities[blocks.activity[block]];
}

/** From the first matching block to the last, with a margin; undefined if none matches. */
export function extentOf(
  { rowBlocks, blocks }: Timeline,
  matches: Matcher,
): [number, number] | undefined {
  let [first, last] = [Infinity, -Infinity];
  for (let row = 0; row + 1 < rowBlocks.length; row++) {
    for (let block = rowBlocks[row]; block < rowBlocks[row + 1]; block++) {
      if (!matches(row, block)) continue;
      first = Math.min(first, blocks.start[block]);
      last = Math.max(last, blocks.end[block]);
    }
  }
  const margin = (last - first) / 25;
  return first < last ? [first - margin, last + margin] : undefined;
}
