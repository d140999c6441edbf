/** The dataflow graph. Each connected piece is laid out alone, the heaviest first. */
import { Graph as Layout, type Point, layout } from "@dagrejs/dagre";
import type { Prose } from "../data";
import { type Child, el, note, styled, svg } from "../dom";
import type { Focus } from "../focus";
import { capitalized, count, counted, ifKnown, percent } from "../format";
import type { Graph, Node } from "../graph";
import { drawProse } from "../prose";
import { type Context, type View, picker } from "../sheet";
import { hideTooltip, showTooltip, tooltipLine } from "../tooltip";

/** Beyond these, the layout takes seconds and nobody can read it. */
const MOST_NODES = 120;
const MOST_LINKS = 240;

const LEAST_ZOOM = 0.8;

interface Box {
  width: number;
  height: number;
}

interface Piece {
  nodes: Node[];
  links: [Node, Node][];
}

interface Placed extends Box {
  centres: Point[];
  curves: Point[][];
}

/** `nodes` come heaviest first. A name may stand for several of them. */
function linksOf(graph: Graph, nodes: Node[]): Piece["links"] {
  const ranks = new Map(nodes.map((node, rank) => [node.id, rank]));
  return graph.edges
    .map(({ from, to }) => [ranks.get(from) ?? -1, ranks.get(to) ?? -1])
    .filter(([from, to]) => from >= 0 && to >= 0 && from !== to)
    .sort((a, b) => Math.max(...a) - Math.max(...b))
    .slice(0, MOST_LINKS)
    .map(([from, to]) => [nodes[from], nodes[to]]);
}

function piecesOf(nodes: Node[], links: Piece["links"]): Piece[] {
  const pieces = new Map<Node, Piece>(nodes.map((node) => [node, { nodes: [node], links: [] }]));
  for (const link of links) {
    const [kept, joined] = link.map((node) => pieces.get(node) as Piece);
    kept.links.push(link);
    if (kept === joined) continue;
    kept.nodes.push(...joined.nodes);
    kept.links.push(...joined.links);
    for (const node of joined.nodes) pieces.set(node, kept);
  }
  return [...new Set(pieces.values())];
}

/** Short names take one line, in a box that is just wide enough. */
function boxFor(nodes: Node[]): Box {
  const width = 22 + 7.2 * Math.max(14, ...nodes.map(({ name }) => name.length));
  return width <= 184 ? { width: Math.ceil(width), height: 54 } : { width: 184, height: 68 };
}

function place({ nodes, links }: Piece, box: Box, rankdir: "LR" | "TB"): Placed {
  const size = { rankdir, nodesep: 14, ranksep: 34, marginx: 3, marginy: 3, width: 0, height: 0 };
  const boxes = nodes.map(() => ({ ...box, x: 0, y: 0 }));
  const lines = links.map((): { points: Point[] } => ({ points: [] }));
  const graph = new Layout({ multigraph: true }).setGraph(size);
  const id = (node: Node): string => `n${nodes.indexOf(node)}`;
  nodes.forEach((node, i) => graph.setNode(id(node), boxes[i]));
  links.forEach(([from, to], i) => graph.setEdge(id(from), id(to), lines[i], `e${i}`));
  layout(graph as Parameters<typeof layout>[0]);
  return { ...size, centres: boxes, curves: lines.map(({ points }) => points) };
}

function drawCurve(points: Point[]): SVGElement {
  const text = ({ x, y }: Point): string => `${x} ${y}`;
  const [before, end] = points.slice(-2);
  const bends = points.slice(1, -1).map((point, i) => {
    const next = points[i + 2];
    return `Q${text(point)} ${text({ x: (point.x + next.x) / 2, y: (point.y + next.y) / 2 })}`;
  });
  const degrees = (Math.atan2(end.y - before.y, end.x - before.x) * 180) / Math.PI;
  const transform = `translate(${text(end)}) rotate(${degrees})`;
  return svg(
    "g",
    {},
    svg("path", { d: `M${text(points[0])}${bends.join("")}L${text(end)}` }),
    svg("polygon", { points: "0,0 -7,-3.5 -7,3.5", transform }),
  );
}

function describe(node: Node, part: string): Child[] {
  const measures = Object.entries(node.measures).map(
    ([name, value]) => value != null && tooltipLine(name, percent(value)),
  );
  return [
    el("h4", {}, node.name),
    node.type && tooltipLine("type", node.type),
    tooltipLine(`${part}s`, ifKnown(node.parallelism, count)),
    node.recommended !== undefined && tooltipLine("recommended", count(node.recommended)),
    ...measures,
    node.reason && el("p", {}, node.reason),
  ];
}

function drawNode(node: Node, part: string, value: number | undefined): HTMLElement {
  const { name, parallelism, recommended } = node;
  const changes = recommended !== undefined && recommended !== parallelism;
  const size = changes
    ? el("b", { class: "change" }, `${ifKnown(parallelism, count)} → ${count(recommended)}`)
    : el("span", {}, parallelism === null ? "" : counted(parallelism, part));
  const show = (): void => {
    const { left, bottom } = box.getBoundingClientRect();
    showTooltip(left - 14, bottom - 8, ...describe(node, part));
  };
  const box = el(
    "div",
    {
      class: "node",
      tabindex: 0,
      "data-key": `node ${node.id}`,
      // By the next frame the browser has scrolled to it.
      focus: () => requestAnimationFrame(() => document.activeElement === box && show()),
      mouseenter: show,
      blur: hideTooltip,
      mouseleave: hideTooltip,
    },
    el("span", { class: "name" }, name),
    el("span", { class: "figures" }, size, value !== undefined && el("b", {}, percent(value))),
  );
  return box;
}

function drawPiece(
  piece: Piece,
  box: Box,
  room: number,
  elementOf: (node: Node) => HTMLElement,
): HTMLElement {
  const across = place(piece, box, "LR");
  const down = across.width * LEAST_ZOOM > room ? place(piece, box, "TB") : across;
  const { width, height, centres, curves } = down.width < across.width ? down : across;
  const boxes = piece.nodes.map((node, i) =>
    styled(elementOf(node), {
      left: `${centres[i].x - box.width / 2}px`,
      top: `${centres[i].y - box.height / 2}px`,
      width: `${box.width}px`,
      height: `${box.height}px`,
    }),
  );
  const lines = svg("svg", { width, height, "aria-hidden": true }, ...curves.map(drawCurve));
  const zoom = String(Math.min(Math.max(room / width, LEAST_ZOOM), 1));
  return el("div", { class: "piece" }, styled(el("div", {}, lines, ...boxes), { zoom }));
}

function draw(context: Context, graph: Graph, focus?: Focus): Child[] {
  const known = Object.keys(graph.meanings).filter((name) =>
    graph.nodes.some((node) => node.measures[name] != null),
  );
  const [measure, buttons] = picker("shade", "Shade by", known);
  const valueOf = (node: Node): number => node.measures[measure] ?? 0;
  const isInFocus = (node: Node): boolean => node.name === focus?.operator;
  const ranked = graph.nodes.toSorted((a, b) => valueOf(b) - valueOf(a));
  const nodes = ranked.filter((node, rank) => rank < MOST_NODES || isInFocus(node));
  const links = linksOf(graph, nodes);
  // Parts of one whole are shaded against the largest; parts of the time, against all of it.
  const darkest = known.includes("critical")
    ? valueOf(nodes[0]) || 1
    : Math.max(valueOf(nodes[0]), 1);
  const elementOf = (node: Node): HTMLElement => {
    const box = drawNode(node, graph.part, node.measures[measure] ?? undefined);
    box.classList.toggle("open", isInFocus(node));
    return styled(box, { "--heat": String(valueOf(node) / darkest) });
  };
  const pieces = piecesOf(nodes, links).map((piece) =>
    drawPiece(piece, boxFor(nodes), context.width() - 2, elementOf),
  );
  const scale = el("span", { class: "scale" }, "0%", el("span"), percent(darkest));
  const isPartial = nodes.length < graph.nodes.length || links.length === MOST_LINKS;
  return [
    known.length > 0 && el("div", { class: "toolbar" }, buttons, scale),
    el("div", { class: "graph" }, ...pieces),
    note(
      known.length > 0 && `${capitalized(measure)}: ${graph.meanings[measure]}. `,
      nodes.some((node) => (node.recommended ?? node.parallelism) !== node.parallelism) &&
        "A tag gives the present parallelism, then the recommended one. ",
      isPartial &&
        `It shows ${count(nodes.length)} of ${counted(graph.nodes.length, "operator")} and ` +
          `${count(links.length)} of ${counted(graph.edges.length, "edge")}, the heaviest.`,
    ),
  ];
}

export function dataflowViews(graph: Graph, below: Prose = [], focus?: Focus): View[] {
  if (!graph.nodes.length) return [];
  return [
    {
      id: "dataflow",
      label: "Dataflow",
      draw: (context) => [...draw(context, graph, focus), ...drawProse(context, below)],
    },
  ];
}
