/** From the route to the sheet of one of a server's sources, or to their list. */
import { clusterSheet } from "./cluster";
import { comparison, diffSheet } from "./compare";
import type {
  Difference,
  Folder,
  LiveJob,
  LiveTrace,
  Report,
  SharedCluster,
  Source,
  WhatIf,
} from "./data";
import { type Child, el, note, table } from "./dom";
import { folderSheet } from "./folder/sheet";
import { counted } from "./format";
import type { Freshness } from "./freshness";
import { jobSheet } from "./job";
import { PIECE_KEYS } from "./piece";
import { reportSheet } from "./report";
import { type Route, linkTo, linkWithin, pick, queryOf, remember, route } from "./route";
import type { Asked, Server } from "./server";
import { type Sheet, messageSheet } from "./sheet";
import { traceSheet } from "./trace";

export interface Listed extends Source {
  freshness: Freshness;
}

/** A job goes by its name, which outlasts a new deployment, unless another has that too. */
function placeOf(source: Source, all: Source[]): Route {
  const { key, name, job_id } = source;
  const isAmbiguous = all.some((one) => one !== source && one.key === key && one.name === name);
  return { source: key, job: job_id === null ? undefined : isAmbiguous ? job_id : name };
}

export function sourceOfRoute(sources: Listed[]): Listed | undefined {
  const { source: key, job } = route();
  const named = sources.filter((one) => !key || one.key === key);
  // A file that is given twice is one source.
  if (!job) return named.length === 1 || (key && !named.at(0)?.job_id) ? named.at(0) : undefined;
  const namesakes = named.filter((one) => one.name === job);
  return (
    named.find((one) => one.job_id === job) ??
    namesakes.find((one) => one.state === "running") ??
    namesakes.at(-1)
  );
}

function listSheet(sources: Listed[]): Sheet {
  const isComparable = (source: Source): boolean => source.kind === "report" && !source.error;
  const draw = (): Child[] => {
    const { box, button } = comparison((first, second) => ({
      source: second,
      "before-source": first,
    }));
    const canCompare = sources.filter(isComparable).length > 1;
    const rows = sources.map((source) => [
      el(
        "div",
        { class: "application" },
        canCompare && isComparable(source) && box(source.key, source.name),
        el(
          "a",
          { href: linkTo(placeOf(source, sources)), "data-key": `source ${source.id}` },
          source.name,
        ),
      ),
      source.kind,
      source.freshness.state === "stale"
        ? "stale"
        : source.error
          ? `${source.state}: ${source.error}`
          : source.state,
    ]);
    return [
      canCompare && el("div", { class: "toolbar" }, button),
      table("lll", ["source", "kind", "state"], rows),
    ];
  };
  const { source, job } = route();
  const isLost = Boolean(job) || (Boolean(source) && !sources.some(({ key }) => key === source));
  return {
    title: "Sources",
    facts: [],
    headline: `This server shows ${counted(sources.length, "source")}.`,
    lead: () => [isLost && note("The link is for a source that is not among them, or not yet.")],
    views: sources.length ? [{ id: "sources", label: "Sources", draw }] : [],
  };
}

function whenAnswered<Data>(
  source: Source,
  { data, error }: Asked<Data>,
  make: (data: Data) => Sheet,
): Sheet {
  return data ? make(data) : messageSheet(source.name, source.error ?? error ?? "Reading…");
}

function sheetOf(server: Server, source: Listed): Sheet {
  const { application, before, "before-source": other } = route();
  const path = `/${source.id}`;
  // The ids of two runs of the server may differ, so the page tells their answers apart.
  const watched = `${path}?${queryOf({ source: source.key, job: source.name })}`;
  const ask = <Data>(question: string, values: Route = {}): Asked<Data> =>
    server.get(`/${source.key}${question}?${queryOf({ application, ...values })}`);
  if (source.kind === "job")
    return whenAnswered(source, server.get<LiveJob>(watched), (job) => jobSheet(job, source));
  if (source.kind === "trace")
    return whenAnswered(source, server.get<LiveTrace>(watched), (trace) =>
      traceSheet(trace, source),
    );
  if (before || other)
    return whenAnswered(
      source,
      ask<Difference>("/diff", { before, "before-source": other }),
      diffSheet,
    );
  const piece = pick(PIECE_KEYS);
  return whenAnswered(
    source,
    ask<Report | Folder | SharedCluster>(application ? "/report" : ""),
    (data) =>
      "cluster" in data
        ? clusterSheet(data, (values) => ask("/what-if", values))
        : "fleet" in data
          ? folderSheet(data, source.name)
          : reportSheet(data, {
              piece: queryOf(piece) ? ask<Report>("/report", piece) : undefined,
              whatIf: (values) => ask<WhatIf>("/what-if", { ...piece, ...values }),
            }),
  );
}

export function servedSheet(server: Server, sources: Listed[]): Sheet {
  const source = sourceOfRoute(sources);
  if (!source) return listSheet(sources);
  const { source: key, job, application } = route();
  // So that the link still holds once the server has more sources.
  if (!key || (!job && source.job_id)) remember(placeOf(source, sources));
  const crumbs = [
    ...(sources.length > 1 ? [{ label: "Sources", link: linkTo({}) }] : []),
    ...(application ? [{ label: source.name, link: linkWithin() }] : []),
  ];
  return { ...sheetOf(server, source), crumbs };
}
