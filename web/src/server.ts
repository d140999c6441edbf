/** What the page knows of the server's answers, and the asking that keeps it up to date. */
import { dropToken, token } from "./token";

const PATIENCE_MS = 120_000;
const LONGEST_RETRY_MS = 500;
/** Besides those on the screen, for Back. */
const ANSWERS_KEPT = 4;
/** Taking in a large answer may use up no more than this part of the time. */
const BUSIEST = 0.05;

/** With neither, the answer is still to come. With both, the data is old. */
export interface Asked<Data> {
  data?: Data;
  error?: string;
}

interface Entry extends Asked<unknown> {
  tag?: string;
  /** The question was wrong, and not the source. */
  isMistake?: boolean;
  isBusy?: boolean;
  dueAt: number;
}

export class Refusal extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** Throws a Refusal for all but an answer, word that it is unchanged, and word to wait. */
export async function request(path: string, patience_ms: number, tag?: string): Promise<Response> {
  const sent = token();
  // Without the login that the page's own URL may hold, which fetch refuses.
  const url = new URL(`api/v1/sources${path}`, location.origin + location.pathname);
  const response = await fetch(url, {
    headers: {
      ...(sent && { Authorization: `Bearer ${sent}` }),
      ...(tag && { "If-None-Match": tag }),
    },
    cache: "no-store",
    signal: AbortSignal.timeout(patience_ms),
  }).catch(() => Promise.reject(new Refusal("the server does not answer", 0)));
  const { ok, status } = response;
  if (ok || status === 304) return response;
  if (status === 401 && dropToken(sent)) return request(path, patience_ms, tag);
  const body = (await response.json().catch(() => ({}))) as { error?: string };
  throw new Refusal(body.error ?? `the server answers with status ${status}`, status);
}

export class Server {
  /** The last to be needed comes last. */
  private readonly entries = new Map<string, Entry>();
  private readonly needed = new Set<string>();

  constructor(
    private readonly changed: () => void,
    /** While it says so, nothing replaces an answer that is shown. */
    private readonly isHeld: () => boolean,
  ) {}

  /** Before each drawing, which then gets what it needs. */
  begin(): void {
    const spare = [...this.entries.keys()].filter((path) => !this.needed.has(path));
    for (const path of spare.slice(0, -ANSWERS_KEPT)) this.entries.delete(path);
    this.needed.clear();
  }

  get<Data>(path: string): Asked<Data> {
    const entry = this.entries.get(path) ?? { dueAt: 0 };
    this.entries.delete(path);
    this.entries.set(path, entry);
    this.needed.add(path);
    if (!entry.data && !entry.error) void this.load(path, entry);
    return entry as Asked<Data>;
  }

  /** Asks again for all that is shown. */
  poll(): void {
    for (const [path, entry] of this.entries)
      if (this.needed.has(path) && entry.dueAt <= performance.now()) void this.load(path, entry);
  }

  private shown(): Entry[] {
    return [...this.needed].flatMap((path) => this.entries.get(path) ?? []);
  }

  get error(): string | undefined {
    return this.shown().find(({ error, isMistake }) => error && !isMistake)?.error;
  }

  get isWaiting(): boolean {
    return this.shown().some(({ data, error }) => !data && !error);
  }

  private async load(path: string, entry: Entry): Promise<void> {
    if (entry.isBusy) return;
    entry.isBusy = true;
    const { tag, error } = entry;
    try {
      await this.fetch(path, entry);
    } catch (fault) {
      entry.error = (fault as Error).message;
      entry.isMistake = fault instanceof Refusal && fault.status === 400;
    }
    entry.isBusy = false;
    if (this.needed.has(path) && (tag !== entry.tag || error !== entry.error)) this.changed();
  }

  private async fetch(path: string, entry: Entry): Promise<void> {
    let response = await request(path, PATIENCE_MS, entry.tag);
    for (let wait_ms = 40; response.status === 202; wait_ms *= 1.3) {
      await new Promise((done) => setTimeout(done, Math.min(wait_ms, LONGEST_RETRY_MS)));
      if (!this.needed.has(path)) return;
      response = await request(path, PATIENCE_MS, entry.tag);
    }
    if (response.status !== 304) {
      const text = await response.text();
      if (entry.data && this.isHeld()) return;
      const start = performance.now();
      entry.data = JSON.parse(text);
      entry.tag = response.headers.get("ETag") ?? `"${start}"`;
      entry.dueAt = start + (performance.now() - start) / BUSIEST;
    }
    entry.error = undefined;
  }
}
