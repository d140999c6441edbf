/** The sheet of a folder of applications. */
import { comparison } from "../compare";
import type { Application, Folder } from "../data";
import { type Child, el, note, table } from "../dom";
import { chip, menu, textField } from "../fields";
import { kindWords } from "../findings";
import { count, counted, dateAndZone } from "../format";
import { drawParagraph, paragraphsOf } from "../prose";
import { type Route, go, linkWithin, pick, remember, route } from "../route";
import { type Context, type Sheet, firstOf } from "../sheet";
import { type Column, columnsOf } from "./columns";
import { drawJobLink, drawRecurringJobs, drawRuns, savingOf } from "./recurring";
import { PERIODS, byJob, selectionOf, sorted } from "./selection";

const ROWS_AT_FIRST = 50;

type Box = (key: string, name: string) => HTMLElement;

/** Of the first run, which stands for the others. */
function drawName({ fleet, reports }: Folder, runs: Application[], box?: Box): HTMLElement {
  const [application] = runs;
  const { name, id, key, started_s, finished } = application;
  const canOpen =
    !reports || reports.some((report, i) => report && fleet.applications[i] === application);
  const link = { href: linkWithin({ application: key }), "data-key": `open ${key}` };
  const facts = [started_s !== null && dateAndZone(started_s), id, !finished && "unfinished"];
  return el(
    "div",
    { class: "application" },
    box?.(key, id),
    el(
      "div",
      {},
      canOpen ? el("a", link, name || id) : name || id,
      el("small", {}, facts.filter(Boolean).join(" · ")),
      runs.length > 1 &&
        el(
          "p",
          {},
          drawJobLink(runs, `All ${count(runs.length)} runs`),
          runs.some(({ size }) => size?.saving) && ` would save ${savingOf(runs)}`,
        ),
    ),
  );
}

function drawCause({ cause }: Application): Child {
  if (!cause) return null;
  const kind = el("span", { class: "kind" }, kindWords(cause.kind));
  return el("div", { class: "cause", title: cause.message }, kind, cause.subject);
}

function drawHeading(key: string, label: string): HTMLElement {
  const { sort } = route();
  const click = (): void => go({ sort: sort === key ? `-${key}` : key });
  const order = sort === key ? "first" : sort === `-${key}` ? "second" : undefined;
  return el("button", { "data-key": `sort ${key}`, "data-order": order, click }, label);
}

function drawRows(context: Context, folder: Folder, columns: Column[], box?: Box): Child[] {
  const { applications } = folder.fleet;
  const selection = sorted(selectionOf(applications, route().recurring), columns);
  // As in weir's own table. Else the runs of one nightly job would fill the screen.
  const isRanking = !route().sort && !route().search && selection.length === applications.length;
  const groups = isRanking && !route().recurring ? byJob(selection) : selection.map((one) => [one]);
  const [shown, more] = firstOf(context, "applications", groups, ROWS_AT_FIRST);
  const headings = [
    drawHeading("name", "application"),
    ...columns.map(({ key, label }) => drawHeading(key, label)),
    "look first at",
  ];
  const rows = shown.map((runs) => [
    drawName(folder, runs, box),
    ...columns.map(({ cell }) => cell(runs[0])),
    drawCause(runs[0]),
  ]);
  const tally = `${count(selection.length)} of ${counted(applications.length, "application")}`;
  return [
    selection.length < applications.length &&
      el("p", { class: "faint tally", role: "status" }, tally),
    rows.length > 0 && table(`l${"r".repeat(columns.length)}l`, headings, rows),
    more,
  ];
}

/** Typing draws only the results anew, so that the field stays as it is. */
function drawSearch(
  applications: Application[],
  others: Child[],
  drawResults: () => Child[],
): Child[] {
  const results = el("div", { class: "results" }, ...drawResults());
  const search = textField({ key: "search", label: "Search", hint: "name, id or cause" }, "search");
  search.classList.add("wide");
  search.addEventListener("input", ({ target }) => {
    remember({ search: (target as HTMLInputElement).value });
    results.replaceChildren(...el("div", {}, ...drawResults()).childNodes);
  });
  const kinds = [...new Set(applications.flatMap(({ cause }) => cause?.kind ?? []))].sort();
  const fields = el(
    "div",
    { class: "fields" },
    search,
    menu("cause", "Cause", [["", "any"], ...kinds.map((kind) => [kind, kindWords(kind)])]),
    menu("state", "State", [["", "any"], ["finished"], ["unfinished"]]),
    menu("since", "Ran", [
      ["", "any time"],
      ...[...PERIODS.keys()].map((one) => [one, `last ${one}`]),
    ]),
    ...others,
  );
  return [fields, results];
}

function sortMenu(columns: Column[]): HTMLElement {
  const orders = columns.flatMap(({ key, label }) => [
    [key, `most ${label}`],
    [`-${key}`, `least ${label}`],
  ]);
  const others = [
    ["started_s", "newest"],
    ["-started_s", "oldest"],
    ["name", "name"],
    ["-name", "name, backwards"],
  ];
  return menu("sort", "Sort by", [["", "each job's saving"], ...others, ...orders]);
}

/** The one that started first is "before". */
function placeOfPair(applications: Application[], keys: string[]): Route {
  const startOf = (key: string): number =>
    applications.find((one) => one.key === key)?.started_s ?? 0;
  const [before, application] = keys.toSorted((a, b) => startOf(a) - startOf(b));
  return { ...pick(["source"]), application, before };
}

function drawApplications(context: Context, folder: Folder): Child[] {
  const { applications } = folder.fleet;
  const { recurring } = route();
  const columns = columnsOf(applications);
  const held = folder.reports?.filter(Boolean).length;
  const pair =
    held === undefined && applications.length > 1
      ? comparison((...keys) => placeOfPair(applications, keys))
      : undefined;
  const [fields, results] = drawSearch(applications, [sortMenu(columns), pair?.button], () =>
    drawRows(context, folder, columns, pair?.box),
  );
  return [
    recurring &&
      el(
        "div",
        { class: "toolbar" },
        chip(`the runs of ${recurring}`, "Show every job", { recurring: undefined }),
      ),
    recurring && drawRuns(context, selectionOf(applications, recurring)),
    fields,
    results,
    note(
      "The saving is that of the configuration which weir size gives, with memory counted. A bar is a part of the run's cost. A tag gives the cores that a run had, then those that would do. ",
      held !== undefined &&
        `This file holds the reports of ${count(held)}; weir serve opens them all, and compares any two.`,
    ),
  ];
}

export function folderSheet(folder: Folder, title: string): Sheet {
  const { applications, failures } = folder.fleet;
  const [answer, ...remarks] = paragraphsOf(folder.prose.fleet).filter(
    ({ tone, verbatim }) => tone !== "faint" && !verbatim,
  );
  const drawFailures = (context: Context): Child[] => {
    const [shown, more] = firstOf(context, "failures", failures, ROWS_AT_FIRST);
    return [
      table(
        "ll",
        ["log", "error"],
        shown.map(({ id, error }) => [id, error]),
      ),
      more,
    ];
  };
  const drawJobs = (context: Context): Child[] =>
    drawSearch(applications, [], () => drawRecurringJobs(context, selectionOf(applications)));
  return {
    title,
    facts: ["Spark event logs"],
    headline: answer.text,
    lead: () => remarks.map(drawParagraph),
    views: [
      {
        id: "applications",
        label: "Applications",
        draw: (context) => drawApplications(context, folder),
      },
      { id: "jobs", label: "Recurring jobs", draw: drawJobs },
      ...(failures.length
        ? [{ id: "failures", label: `Not read (${count(failures.length)})`, draw: drawFailures }]
        : []),
    ],
  };
}
