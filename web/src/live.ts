/** The page that weir serve hands out: it asks for its data, again and again. */
import type { Source } from "./data";
import { el } from "./dom";
import type { Frame } from "./frame";
import { type Freshness, freshnessOf } from "./freshness";
import { Refusal, Server, request } from "./server";
import { type Sheet, messageSheet } from "./sheet";
import { type Listed, servedSheet, sourceOfRoute } from "./sources";
import { token, tokenSheet } from "./token";

const INTERVAL_MS = 1500;
/** The server lists its sources at once, however busy it is. */
const PATIENCE_MS = 4000;
/** A reader who has done nothing for so long has finished pointing, selecting or typing. */
const LONGEST_HOLD_MS = 6000;

export class LivePage {
  private readonly state = el("span", { role: "status" });
  private readonly pause = el("button", { click: () => this.togglePause() }, "Pause");
  private readonly server = new Server(
    () => this.frame.draw(),
    () => this.isHeld(),
  );
  /** As they are now, and as they were drawn. */
  private sources?: Listed[];
  private drawn?: Listed[];
  private fault?: Refusal;
  private hasTriedToken = false;
  private isPaused = false;
  private activeAt = 0;

  constructor(private readonly frame: Frame) {
    frame.status.append(this.state, this.pause);
    for (const type of ["pointermove", "pointerdown", "keydown", "selectionchange"])
      document.addEventListener(type, (event) => this.noteActivity(event), { passive: true });
  }

  async run(): Promise<never> {
    for (;;) {
      await this.update();
      await new Promise((done) => setTimeout(done, INTERVAL_MS));
    }
  }

  sheet(): Sheet {
    const { fault, drawn, server } = this;
    server.begin();
    queueMicrotask(() => this.showState());
    if (fault?.status === 401)
      return tokenSheet(this.hasTriedToken, () => {
        this.hasTriedToken = true;
        void this.update(true);
      });
    if (drawn) return servedSheet(server, drawn);
    return fault ? messageSheet("Error", fault.message) : messageSheet("weir", "Reading…");
  }

  /** A pointer that only passes by does not keep a forgotten selection alive. */
  private noteActivity({ type }: Event): void {
    if (type !== "pointermove" || document.querySelector(".tooltip > *"))
      this.activeAt = performance.now();
  }

  /** New data would take away what the reader is pointing at, choosing, or about to copy. */
  private isHeld(): boolean {
    const isInUse =
      document.querySelector(".tooltip > *, select:focus, [inputmode]:focus") !== null ||
      getSelection()?.type === "Range";
    return this.isPaused || (isInUse && performance.now() - this.activeAt < LONGEST_HOLD_MS);
  }

  private togglePause(): void {
    this.isPaused = !this.isPaused;
    this.pause.textContent = this.isPaused ? "Resume" : "Pause";
    this.showState();
    void this.update();
  }

  private async list(): Promise<Listed[]> {
    const response = await request("", PATIENCE_MS);
    const now_s = (Date.parse(response.headers.get("Date") ?? "") || Date.now()) / 1000;
    const { sources } = (await response.json()) as { sources: Source[] };
    return sources.map((source) => ({ ...source, freshness: freshnessOf(source, now_s) }));
  }

  private async update(mustDraw = false): Promise<void> {
    const before = this.fault?.status;
    const hasToken = token() !== undefined;
    try {
      this.sources = await this.list();
      this.fault = undefined;
    } catch (error) {
      this.fault =
        error instanceof Refusal ? error : new Refusal("the server's answer broke off", 0);
      this.hasTriedToken ||= hasToken && this.fault.status === 401;
    }
    const gistOf = (sources?: Listed[]): string =>
      JSON.stringify(
        sources?.map((one) => [
          one.id,
          one.key,
          one.kind,
          one.name,
          one.state,
          one.error,
          one.freshness.state,
        ]),
      );
    const isHeld = this.drawn !== undefined && this.isHeld();
    const hasNews = !isHeld && gistOf(this.sources) !== gistOf(this.drawn);
    if (!isHeld) this.drawn = this.sources;
    if (mustDraw || hasNews || before !== this.fault?.status) this.frame.draw();
    if (!isHeld && !this.fault) this.server.poll();
    this.showState();
  }

  private freshness(): Freshness {
    const { fault, server, sources = [] } = this;
    const own = sourceOfRoute(sources)?.freshness;
    const error = fault?.message ?? (own?.state === "failed" ? own.text : server.error);
    if (fault?.status === 401) return { state: "final", text: "" };
    if (error) return { state: "failed", text: `Not up to date: ${error}` };
    if (this.isPaused) return { state: "paused", text: "paused" };
    if (server.isWaiting) return { state: "waiting", text: "reading" };
    if (own?.state === "live" && this.isHeld()) return { state: "paused", text: "holding still" };
    return own ?? { state: "final", text: "" };
  }

  private showState(): void {
    const { state, text } = this.freshness();
    const isStill = state === "final" || state === "replay";
    this.frame.status.dataset.state = state;
    this.pause.hidden = isStill && !this.isPaused;
    if (this.state.textContent !== text) this.state.replaceChildren(el("span", {}, text));
  }
}
