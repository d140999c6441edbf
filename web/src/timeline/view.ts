/** The workers' timeline, with the critical path drawn on it. */
import { OTHER, type Palette, colourValue, paletteOf } from "../colours";
import type { PackedTimeline, Summary } from "../data";
import { type Child, el, note, styled, swatch } from "../dom";
import { chip } from "../fields";
import { type Focus, NO_FOCUS } from "../focus";
import { percent, seconds } from "../format";
import { type Route, go, remember, route } from "../route";
import { type Context, type View, picker } from "../sheet";
import { Controls } from "./controls";
import { type Timeline, extentOf, matcherOf, unpackTimeline } from "./model";
import { Overlay } from "./overlay";
import { type Paints, Raster, pixelOf } from "./raster";
import { TALL_LINE, Viewport, WHOLE, fittedLineHeight } from "./viewport";

type Colouring = "operator" | "activity";

export interface TimelineContent {
  packed: PackedTimeline;
  summary: Summary;
  focus?: Focus;
  /** The route that analyses only this stretch, if that can be done. */
  stretchOf?: (from_s: number, to_s: number) => Route | undefined;
}

function paintsOf({ packed, blocks }: Timeline, by: Colouring, palette: Palette): Paints {
  const pixels = new Map(
    [...palette.values(), OTHER, "--pale"].map((name) => [name, pixelOf(colourValue(name))]),
  );
  const names = by === "operator" ? packed.operators : packed.activities;
  const colours = Int32Array.from(names, (name) => pixels.get(palette.get(name) ?? OTHER) ?? 0);
  const [card, ink, pale] = ["--card", "--ink", "--pale"].map((name) => pixelOf(colourValue(name)));
  const ids = blocks[by];
  const message = by === "activity" ? pixelOf(colourValue("--teal")) : pale;
  return {
    ofBlock: (block) => (ids[block] < 0 ? pale : colours[ids[block]]),
    card,
    ink,
    pale,
    message,
  };
}

function spanOf({ packed }: Timeline, view: Viewport): [number, number] {
  return [view.from * packed.tick_s, view.to * packed.tick_s];
}

function zoomOfRoute({ tick_s }: PackedTimeline): [number, number] | undefined {
  const [from, to] = route().zoom?.split("_").map(Number) ?? [];
  return from < to && Number.isFinite(to - from) ? [from / tick_s, to / tick_s] : undefined;
}

/** Returns what asks for a new frame. */
function animate(
  context: Context,
  canvas: HTMLCanvasElement,
  timeline: Timeline,
  view: Viewport,
  paints: Paints,
): () => void {
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  let layers: [Raster, Overlay] | undefined;
  let isDue = false;
  const paint = (): void => {
    isDue = false;
    if (!layers) return;
    const [raster, overlay] = layers;
    raster.paint();
    pen.clearRect(0, 0, view.width, view.height);
    pen.putImageData(raster.image, Math.round(view.left * pen.getTransform().a), 0);
    overlay.draw();
    canvas.dataset.span = spanOf(timeline, view).join();
  };
  const observer = new ResizeObserver(() => {
    const scale = devicePixelRatio;
    view.width = canvas.clientWidth;
    canvas.width = Math.round(view.width * scale);
    canvas.height = Math.round(view.height * scale);
    pen.scale(scale, scale);
    layers = [new Raster(timeline, view, paints, scale), new Overlay(pen, timeline, view)];
    paint();
  });
  observer.observe(canvas);
  context.signal.addEventListener("abort", () => {
    observer.disconnect();
    layers = undefined;
  });
  return () => {
    if (!isDue) requestAnimationFrame(paint);
    isDue = true;
  };
}

function drawLegend(timeline: Timeline, by: Colouring, palette: Palette): HTMLElement {
  const item = ([label, colour]: [string, string]): HTMLElement => {
    const isOpen = route()[by] === label;
    const click = (): void => go({ ...NO_FOCUS, [by]: isOpen ? undefined : label });
    const button = { title: label, "data-key": `legend ${label}`, "aria-pressed": isOpen, click };
    return el("li", {}, el("button", button, swatch(colour), el("span", {}, label)));
  };
  const hasOthers = by === "operator" && timeline.packed.operators.length > palette.size;
  return el(
    "ul",
    { class: "legend" },
    el("li", { class: "path" }, swatch("--ink"), "critical path"),
    ...[...palette].map(item),
    hasOthers && el("li", {}, swatch(OTHER), "others"),
    by === "operator" &&
      timeline.blocks.operator.includes(-1) &&
      el("li", {}, swatch("--pale"), "no operator"),
    timeline.tasks.outcome.some((outcome) => outcome === 1 || outcome === 2) &&
      el("li", {}, "✕ failed or killed"),
  );
}

function drawNotes({ grain, tick_s, path_kept }: PackedTimeline): HTMLElement {
  return note(
    "Drag to pan; double-click or Ctrl and the wheel to zoom. Keys: arrows, + − 0, and n and p along the critical path. ",
    grain > 0 && `Activities shorter than ${seconds(grain * tick_s)} are merged. `,
    path_kept < 1 &&
      `The shortest steps of the path are left out; ${percent(path_kept)} of its time is shown.`,
  );
}

function drawZoomButtons(controls: Controls, view: Viewport): HTMLElement {
  const zoom = (text: string, label: string, factor: number): HTMLElement => {
    const click = (): void => controls.change(() => view.zoom(factor));
    return el("button", { "aria-label": label, click }, text);
  };
  return el(
    "span",
    { class: "buttons last" },
    zoom("−", "Zoom out", 1 / 2),
    zoom("+", "Zoom in", 2),
    zoom("fit", "Fit the whole run", WHOLE),
  );
}

function draw(context: Context, { packed, summary, focus, stretchOf }: TimelineContent): Child[] {
  const timeline = unpackTimeline(packed);
  const rowCount = timeline.rowWorkers.length;
  const colourings: Colouring[] =
    packed.operators.length > 1 ? ["operator", "activity"] : ["activity"];
  const [by, colourButtons] = picker("colour", "Colour by", colourings);
  const isDense = fittedLineHeight(rowCount) < TALL_LINE;
  const [rows, rowButtons] = picker("rows", "Rows", isDense ? ["all", "tall"] : ["all"]);
  const palette = paletteOf(by, summary[by] ?? []);
  const matches = focus && matcherOf(timeline, focus);
  const extent = matches && extentOf(timeline, matches);
  const view = new Viewport(packed.end, rowCount, rows === "tall");
  view.show(...(zoomOfRoute(packed) ?? extent ?? [0, packed.end]));
  view.pan(0, Number(route().line) * view.lineHeight || 0);
  const canvas = el("canvas", {
    class: "timeline",
    tabindex: 0,
    role: "application",
    "data-key": "timeline",
    "aria-label": "Timeline. The keys n and p read the critical path.",
  });
  const paints = { ...paintsOf(timeline, by, palette), matches: extent && matches };
  const repaint = animate(context, canvas, timeline, view, paints);
  const stretch = (): Route | undefined => stretchOf?.(...spanOf(timeline, view));
  const narrow = el(
    "button",
    { class: "link", click: () => go(stretch() ?? {}) },
    "Analyse this stretch",
  );
  const isWhole = (): boolean => view.to - view.from >= packed.end;
  const canNarrow = stretch() !== undefined;
  narrow.hidden = isWhole();
  const controls = new Controls(canvas, timeline, view, () => {
    const zoom = spanOf(timeline, view).map((at_s) => Number(at_s.toPrecision(10)));
    narrow.hidden = isWhole();
    remember({
      zoom: isWhole() && !extent ? "" : zoom.join("_"),
      line: String(view.firstLine || ""),
    });
    repaint();
  });
  controls.listen();
  return [
    el(
      "div",
      { class: "toolbar" },
      colourButtons,
      rowButtons,
      focus && !route().finding && chip(focus.label, "Show everything", NO_FOCUS),
      canNarrow && narrow,
      drawZoomButtons(controls, view),
    ),
    styled(canvas, { height: `${view.height}px` }),
    drawLegend(timeline, by, palette),
    drawNotes(packed),
  ];
}

export function timelineView(content: TimelineContent): View {
  return { id: "timeline", label: "Timeline", draw: (context) => draw(context, content) };
}
