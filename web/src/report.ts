/** The sheet of a source that has been read to its end. */
import type { Paragraph, Part, Prose, Report } from "./data";
import { type Child, el, note } from "./dom";
import { evidenceOfReport, viewOfFinding } from "./evidence";
import { type Target, drawFindings } from "./findings";
import { type Focus, focusOf, focusOfFinding, openFinding } from "./focus";
import { capitalized, counted } from "./format";
import { graphOfReport } from "./graph";
import { drawPiecePicker, stretchOf } from "./piece";
import { drawParagraph, drawProse, paragraphsOf } from "./prose";
import type { Asked } from "./server";
import { type Context, type Sheet, type View, openView } from "./sheet";
import { timelineView } from "./timeline/view";
import { dataflowViews } from "./views/dataflow";
import { participationView } from "./views/participation";
import { planViews } from "./views/plan";
import { profileView } from "./views/profile";
import { ranksView } from "./views/ranks";
import { ratesView } from "./views/rates";
import { type AskWhatIf, whatIfViews } from "./views/what_if";

/** What a server adds to a report. */
interface Served {
  /** If one is picked. */
  piece?: Asked<Report>;
  whatIf: AskWhatIf;
}

/** In the order in which they get to be the headline. */
const ANSWERS = ["explain", "size", "predict"] as const;
const FORMATS: Partial<Record<string, string>> = { ds2: "DS2", recording: "Flink recording" };
const COUNTS = ["stage", "task", "slot", "worker"];

function answerOf(report: Report, part: Part): Paragraph | undefined {
  return paragraphsOf(report.prose[part]).at(0);
}

function withoutSource({ source }: Report, text = ""): string {
  return text.startsWith(`${source}: `) ? text.slice(source.length + 2) : text;
}

function drawWarnings(report: Report): Child[] {
  const all = [report.show, ...ANSWERS.map((part) => report[part])];
  const warnings = [...new Set(all.flatMap((answer) => answer?.warnings ?? []))];
  const items = warnings.map((warning) => el("li", {}, warning));
  const summary = el("summary", {}, counted(warnings.length, "warning"));
  const open = warnings.length <= 2 ? "" : undefined;
  return [
    warnings.length > 0 &&
      el(
        "details",
        { class: "warnings", open, "data-key": "warnings" },
        summary,
        el("ul", {}, ...items),
      ),
  ];
}

function drawMissing(report: Report): Child[] {
  return ANSWERS.filter((part) => report[part] === null).map((part) =>
    note(
      el("code", {}, `weir ${part}`),
      `: ${withoutSource(report, answerOf(report, part)?.text)}`,
    ),
  );
}

/** Without the headline and the findings, which have places of their own. */
function remarksOf({ prose }: Report): Prose {
  return (
    prose.explain
      ?.slice(1)
      .filter((piece) => !("label" in piece && (piece.label || piece.verbatim))) ?? []
  );
}

/** The sentence after the headline, which for a run the findings replace. */
function drawSequel(report: Report, part: Part | undefined): Child {
  const next = part && !report.timeline && report.prose[part]?.at(1);
  return next && "text" in next && drawParagraph(next);
}

function aboutView(report: Report): View {
  const draw = (context: Context): Child[] => {
    const missing = drawMissing(report);
    return [
      ...drawProse(context, report.prose.show),
      ...(report.timeline ? paragraphsOf(remarksOf(report)).map(drawParagraph) : []),
      missing.length > 0 && el("h3", {}, "Not in this report"),
      ...missing,
      note(`Written by weir ${report.weir}.`),
    ];
  };
  return { id: "source", label: "Source", draw };
}

function proseView(id: Part, label: string, prose: Prose = []): View {
  return { id, label, draw: (context) => drawProse(context, prose) };
}

function viewsOf(report: Report, whole: Report, focus?: Focus, served?: Served): View[] {
  const { explain, timeline, windows = [], rates, size } = report;
  const { summary = {}, duration_s } = explain ?? {};
  const views = [
    timeline &&
      timelineView({
        packed: timeline,
        summary,
        focus,
        stretchOf: served && ((from_s, to_s) => stretchOf(whole, report, from_s, to_s)),
      }),
    ...planViews(report),
    timeline && participationView({ summary, duration_s: duration_s ?? 0, windows, isLive: false }),
    explain?.profile && profileView(explain.profile),
    explain?.ranks && ranksView(explain.ranks),
    ...dataflowViews(graphOfReport(report), timeline ? [] : remarksOf(report).slice(1), focus),
    rates && rates.samples.length > 0 && ratesView(rates),
    ...whatIfViews(report, served?.whatIf),
    size && proseView("size", "Size", report.prose.size),
    aboutView(report),
  ];
  return views.filter((view): view is View => Boolean(view));
}

function factsOf({ show, format, source, timeline }: Report): string[] {
  const counts = (timeline ? COUNTS : ["operator"]).flatMap((noun) => {
    const value = show.counts[`${noun}s`];
    return value === undefined ? [] : counted(value, noun);
  });
  return [show.engine ?? FORMATS[format] ?? capitalized(format), ...counts, source];
}

function drawAnswers(report: Report): Child[] {
  const [first, ...others] = ANSWERS.filter((part) => report[part]);
  const drawOther = (part: Part): HTMLElement => {
    const click = (): void => openView({ view: part });
    const more = el("button", { class: "link", "data-key": `answer ${part}`, click }, "Details");
    return el("p", {}, answerOf(report, part)?.text, " ", more);
  };
  return [
    drawSequel(report, first),
    ...others.map(drawOther),
    ...(first ? [] : drawMissing(report).slice(-1)),
    ...drawWarnings(report),
  ];
}

function headlineOf(report: Report): string {
  const first = ANSWERS.find((part) => report[part]);
  const nothing = `This source shows ${counted(report.show.operators.length, "operator")}, but not how fast they are.`;
  return (first && answerOf(report, first)?.text) ?? nothing;
}

export function reportSheet(whole: Report, served?: Served): Sheet {
  const title = whole.show.application || whole.source.split("/").findLast(Boolean) || whole.source;
  const picker = (): Child => served && drawPiecePicker(whole);
  const report = served?.piece ? served.piece.data : whole;
  if (!report) {
    const headline = capitalized(
      withoutSource(whole, served?.piece?.error ?? "Reading that piece…"),
    );
    return { title, facts: factsOf(whole), headline, lead: () => [picker()], views: [] };
  }
  const { findings = [], duration_s } = report.explain ?? {};
  const target: Target = {
    operators: report.show.operators.map(({ name }) => name),
    workers: report.timeline?.workers ?? [],
    viewOf: (finding) => viewOfFinding(report, finding, focusOfFinding(finding, target)),
  };
  const [finding, focus] = [openFinding(findings), focusOf(findings, target)];
  return {
    title,
    facts: factsOf(report),
    headline: headlineOf(report),
    lead: () => [...drawAnswers(report), picker()],
    aside: () => drawFindings(findings, target, duration_s),
    evidence: () => finding && focus && evidenceOfReport(report, finding, focus),
    views: viewsOf(report, whole, focus, served),
  };
}
