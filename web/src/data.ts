/** What weir hands to the page. The answers are those of the commands' --json. */

/** A quantity that may not be known. */
export type Maybe = number | null;

export interface Paragraph {
  tone: "plain" | "strong" | "faint";
  label: string;
  text: string;
  /** It is one line of something to paste. */
  verbatim?: boolean;
}

export interface TextTable {
  /** An "l" or an "r" for each column. */
  alignment: string;
  /** Row by row, headings first. */
  cells: string[];
}

/** What a command prints for a terminal. */
export type Prose = (Paragraph | TextTable)[];

export interface Edge {
  from: string;
  to: string;
}

export interface StageAttempt {
  id: number;
  start_s: number;
  end_s: number;
  succeeded_tasks: number;
  failed_tasks: number;
  input_bytes: number;
  shuffle_read_bytes: number;
  shuffle_write_bytes: number;
  spilled_bytes: number;
}

export interface Shown {
  stage_attempts?: StageAttempt[];
  operators: { name: string; parallelism: Maybe; blocking: boolean; type?: string }[];
  edges: Edge[];
  counts: Partial<Record<string, number>>;
  application?: string;
  engine?: string;
  warnings: string[];
}

export const GROUPINGS = ["operator", "activity", "worker", "link", "query"] as const;
export type Grouping = (typeof GROUPINGS)[number];

export interface Row {
  /** In a report's windows, null stands for all rows that are not listed. */
  name: string | null;
  cp: number;
  share: number;
}

export type Summary = Partial<Record<Grouping, Row[]>>;

export interface Finding {
  kind: string;
  subject: string;
  message: string;
  advice: string | null;
  gain_s: Maybe;
  /** Spark: the node of the SQL plan, where Spark's own pages show it, and what to set. */
  node?: { name: string; text: string } | null;
  ui?: { query: Maybe; job: Maybe; stage: Maybe; executors?: string[] } | null;
  settings?: { key: string; value: string | null; origin: string; proposed: string | null }[];
  conf?: string | null;
}

export interface Window {
  start_s: number;
  end_s: number;
  summary: Summary;
}

export interface ProfilePart {
  name: string;
  critical_s: number;
  gpu_s: Maybe;
}

interface Launches {
  operator: string | null;
  line: string | null;
  launches: number;
  critical_s: number;
}

export interface Profile {
  gpus: number;
  parts: ProfilePart[];
  steps: { number: number; start_s: number; end_s: number; parts: ProfilePart[] }[];
  launch_bound: (Launches & { start_s: number; end_s: number })[];
  kernels: (Launches & { name: string })[];
}

export interface Rank {
  rank: number;
  collectives: number;
  last: number;
  awaited_s: number;
  waiting_s: number;
  moving_s: number;
}

export interface Stack {
  operator: string | null;
  function: string | null;
  doing: string;
  samples: number;
}

export interface Explanation {
  profile?: Profile;
  ranks?: Rank[];
  duration_s?: Maybe;
  summary?: Summary;
  /** Of a stream. */
  operators?: { id: string; name: string; pressure: Maybe; stacks?: Stack[] }[];
  findings: Finding[];
  warnings: string[];
}

export interface Case {
  cores: Maybe;
  total_cores?: number;
  executors?: Maybe;
  executor_cores?: Maybe;
  response_time_s: Maybe;
  latency_s: Maybe;
  low_s: Maybe;
  high_s: Maybe;
  throughput: Maybe;

  core_hours?: number;
  cost?: Maybe;
  operators?: { name: string; utilization?: Maybe; busy_per_copy_s?: Maybe }[];
}

export interface Prediction {
  predictions: Case[];
  replay_check?: { cores: number };
  warnings: string[];
}

export interface SizedOperator {
  id?: string;
  name: string;
  parallelism: number;
  recommended: number;
  utilization?: Maybe;
  reason?: string | null;
}

export interface Sizing {
  cores: Maybe;
  executor_cores?: Maybe;
  meets_target: boolean;
  deadline_s?: number;
  /** Of a Spark log. */
  saving?: Maybe;
  replay_check?: { cores: number };
  startup_s?: Maybe;
  idle_s?: Maybe;
  shutdown_s?: Maybe;
  operators: SizedOperator[];
  warnings: string[];
}

/** Times are ticks. Each list of numbers is a table, flattened row by row. */
export interface PackedTimeline {
  tick_s: number;
  /** Tick 0, on the source's own clock. */
  start_us: number;
  end: number;
  /** Activities shorter than this were merged; 0 if none were. */
  grain: number;
  /** The part of the critical path's time that `path` holds. */
  path_kept: number;
  workers: string[];
  operators: string[];
  activities: string[];
  /** Worker, number of blocks. */
  rows: number[];
  /** Gap after the row's last, length, operator or -1, activity, percent busy if merged. */
  blocks: number[];
  /** Start after the last one's, length, row, row at its end, millionths of all paths. */
  path: number[];
  /** Start after the last one's, length, row, partition, outcome. */
  tasks: number[];
}

export interface SampledOperator {
  id: string;
  name: string;
  parallelism: number;
  in_rate: Maybe;
  out_rate: Maybe;
  true_rate_per_instance: Maybe;
  busy: Maybe;
  blocked: Maybe;
  backlog: Maybe;
  backlog_growth: Maybe;
  watermark_lag_s: Maybe;
  state_bytes: Maybe;
}

export interface Sample {
  time_s: Maybe;
  operators: SampledOperator[];
}

export interface Rescale {
  time_s: number;
  operators: { name: string; from: number; to: number }[];
}

export interface Health {
  failures: number;
  failed_s: Maybe;
  checkpoints_completed: number;
  checkpoints_failed: number;
  checkpoint_age_s: Maybe;
  /** Of a job that is watched: those that hold now. */
  findings?: Finding[];
}

export interface Rates {
  health?: Health;
  /** A job that is watched has none: its samples show them. */
  rescales?: Rescale[];
  samples: Sample[];
  /** Between ids. */
  edges: Edge[];
}

export type Part = "show" | "explain" | "predict" | "curve" | "size";

export interface PlanNode {
  text: string;
  /** An index into the plan. */
  consumer: Maybe;
  first_input: boolean;
  stage: Maybe;
  rows: Maybe;
  bytes: Maybe;
  files: Maybe;
  task_s: Maybe;
  /** Indexes into the explanation's. */
  findings: number[];
}

export interface Query {
  name: string;
  start_s: number;
  end_s: number;
  plan?: PlanNode[];
}

/** A part that the source cannot give is null, and its prose says why. */
export interface WhatIf {
  predict?: Prediction | null;
  curve?: Prediction | null;
  size: Sizing | null;
  prose: Partial<Record<Part, Prose>>;
}

export interface Report extends WhatIf {
  weir: string;
  source: string;
  format: string;
  show: Shown;
  explain: Explanation | null;
  windows?: Window[];
  timeline?: PackedTimeline;
  rates?: Rates;
  /** Each job's start and length in turn, in milliseconds. */
  jobs?: number[];
  /** The longest of `query_count`. */
  queries?: Query[];
  query_count?: number;
}

export interface Difference {
  before: string;
  after: string;
  diff: { warnings: string[] };
  prose: { diff: Prose };
}

export interface Application {
  key: string;
  whole: boolean;
  cost: Maybe;
  name: string;
  id: string;
  started_s: Maybe;
  duration_s: number;
  finished: boolean;
  cores: number;
  core_hours: number;
  wasted_core_hours: Maybe;
  saved_core_hours: Maybe;
  saved_cost: Maybe;
  /** The runs of one job share it. */
  job_rank: number;
  job_runs: number;
  cause: Finding | null;
  size: { cores: number; saving: Maybe } | null;
}

export interface Folder {
  fleet: {
    applications: Application[];
    failures: { id: string; error: string }[];
  };
  prose: { fleet: Prose };
  /** In a file: in the order of the applications, for some of them. */
  reports?: (Report | null)[];
}

export interface Costs {
  slot_hours: number;
  rescales: number;
  worst_backlog: Maybe;
}

/** Mean slots in each step of time. */
export type SlotHistory = Record<"held" | "lacking" | "capacity", number[]>;

export interface SharedCluster {
  source: string;
  cluster: {
    origin_s: Maybe;
    applications: {
      id: string;
      name: string;
      arrival_s: number;
      recorded_s: Maybe;
      response_time_s: Maybe;
      low_s: Maybe;
      high_s: Maybe;
      wait_s: Maybe;
      alone_s: Maybe;
      deadline_s: Maybe;
      misses_deadline: boolean;
    }[];
    jobs: unknown[];
    hosts: {
      name: string;
      rack: string | null;
      cpu: number;
      slots: Maybe;
      memory: Maybe;
      link: Maybe;
      lost_s: Maybe;
    }[];
    slots_over_time: { step_s: number; before: SlotHistory; after: SlotHistory };
    warnings: string[];
  };
  prose: { cluster: Prose };
}

export interface Entry {
  time_s: number;
  action: string;
  reason: string;
  target_rate: Maybe;
  back_test?: Record<"recorded" | "weir", Costs>;
  operators: SizedOperator[];
}

export interface LiveJob extends Rates {
  applies: boolean;
  entries: Entry[];
}

export interface LiveTrace {
  windows: (Window & {
    findings: Finding[];
    late: number;
    dropped: number;
    silent: string[];
    cannot_tell?: string[];
  })[];
}

export interface Source {
  id: string;
  key: string;
  job_id: string | null;
  replay: boolean;
  updated_s: Maybe;
  period_s: Maybe;
  kind: "job" | "trace" | "report" | "folder";
  name: string;
  state: string;
  error: string | null;
}
