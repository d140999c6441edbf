// The reports of each kind of source, compared with what the commands print.
import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import {
  assertFolder,
  assertShows,
  click,
  launch,
  newScratch,
  nonEmpty,
  readChart,
  settle,
  spanOf,
  tableRows,
  texts,
  tour,
  visit,
  weir,
  weirJson,
} from "./browser.js";

const SPARK = "examples/spark/nightly-report.zstd";
const HOP = ["tests/fixtures/etl/visits.hpl", "--run", "tests/fixtures/etl/visits-run.json"];
const FLINK = "examples/flink/wordcount.jsonl.zst";

const scratch = newScratch();
const browser = await launch();

function open(words, use, options) {
  weir("report", ...words, "-o", `${scratch}/report.html`);
  return visit(browser, `file://${scratch}/report.html`, use, options);
}

function file(name, content) {
  writeFileSync(`${scratch}/${name}`, content);
  return `${scratch}/${name}`;
}

async function assertHeadline(page, ...words) {
  const printed = weir(...words).replace(/\s+/g, " ");
  const headline = await page.textContent("h1");
  assert.ok(headline.length > 20 && printed.startsWith(headline), headline);
}

async function assertParticipation(page, { summary, duration_s }) {
  await click(page, "tab", "Participation");
  for (const grouping of nonEmpty(Object.keys(summary).filter((name) => summary[name].length))) {
    await click(page, "button", grouping);
    await page.$$eval("[data-key^=more]", (all) => all.forEach((button) => button.click()));
    const rows = await tableRows(page);
    assert.deepEqual(
      rows.map(([name]) => name),
      summary[grouping].map(({ name }) => name),
    );
    summary[grouping].forEach(({ cp, share }, i) =>
      [cp, cp * duration_s, share].forEach((value, k) => assertShows(rows[i][k + 1], value)),
    );
  }
}

// For each operator's name: its parallelism as shown, and its percentage.
async function nodesOf(page) {
  await click(page, "tab", "Dataflow");
  const nodes = await page.$$eval(".node", (all) =>
    all.map((node) =>
      [...node.querySelectorAll(".name, .figures > *")].map((part) => part.textContent),
    ),
  );
  return new Map(nodes.map(([name, ...figures]) => [name, figures]));
}

function assertSizes(nodes, { operators }) {
  for (const { name, parallelism, recommended } of nonEmpty(operators))
    assert.match(
      nodes.get(name)[0],
      RegExp(
        recommended === parallelism ? `^${parallelism} ` : `^${parallelism} → ${recommended}$`,
      ),
    );
}

async function assertCurve(page, source) {
  await click(page, "tab", "What if");
  const cores = (await tableRows(page)).map(([cell]) => cell);
  const { predictions } = weirJson("predict", ...source, "--cores", cores.join());
  const { response_time_s, low_s, high_s, cores: used, core_hours } = predictions[2];
  const [heading, time, range] = await readChart(page, 0, Array(3).fill("ArrowRight"));
  const [low, high] = range.split(" to ");
  assertShows(heading, used);
  assertShows(time, response_time_s);
  assertShows(low, low_s);
  assertShows(high, high_s);
  assertShows(
    (await readChart(page, 1, Array(3).fill("ArrowRight")))[1],
    core_hours ? core_hours * 3600 : response_time_s * used,
  );
}

await test("a Spark log", () =>
  open([SPARK, "--deadline", "20s", "--window", "1s"], async (page) => {
    const explanation = weirJson("explain", SPARK, "--window", "1s");
    await assertHeadline(page, "explain", SPARK);
    const [cards, gains] = [await texts(page, ".card"), await texts(page, ".gain")];
    assert.equal(cards.length, explanation.findings.length);
    nonEmpty(explanation.findings).forEach(({ message, gain_s }, i) => {
      assert.ok(cards[i].includes(message));
      assertShows(gains[i].split("(")[0], gain_s);
    });
    await assertParticipation(page, explanation);
    await click(page, "button", "operator");
    const [, ...inWindow] = await readChart(page, 0, ["ArrowRight", "ArrowRight"]);
    nonEmpty(explanation.windows[1].summary.operator).forEach(({ cp }, i) =>
      assertShows(inWindow[i], cp),
    );
    const nodes = await nodesOf(page);
    for (const { name, cp } of nonEmpty(explanation.summary.operator))
      assertShows(nodes.get(name)[1], cp);
    await assertCurve(page, [SPARK]);
    assert.deepEqual(await tour(page), [
      "Timeline",
      "Participation",
      "Dataflow",
      "What if",
      "Size",
      "Source",
    ]);
  }));

await test("the timeline jumps to a finding, zooms, pans and tells what is there", () =>
  open([SPARK], async (page) => {
    const { duration_s, findings } = weirJson("explain", SPARK);
    const id = Number(/stage (\d+)/.exec(findings[0].subject)[1]);
    const stage = weirJson("show", SPARK).stage_attempts.find((attempt) => attempt.id === id);
    assert.deepEqual(await spanOf(page), [0, duration_s]);
    await click(page, "tab", "Source");
    await page.locator(".card button").first().click();
    await settle(page);
    const [from, to] = await spanOf(page);
    assert.ok(
      from <= stage.start_s &&
        from > stage.start_s - 0.5 &&
        to >= stage.end_s &&
        to < stage.end_s + 0.5,
    );

    const box = await page.locator(".timeline").boundingBox();
    const [x, y] = [box.x + box.width * 0.6, box.y + 30];
    await page.mouse.move(x, y);
    assert.match(
      await page.textContent(".tooltip"),
      RegExp(`^stage ${id}:.*task of partition 2.*criticalyes`),
    );
    await page.mouse.down();
    await page.mouse.move(x - 100, y);
    await page.mouse.up();
    await settle(page);
    const panned = await spanOf(page);
    assert.ok(panned[0] > from + 0.3 && Math.abs(panned[1] - panned[0] - (to - from)) < 1e-6);
    await page.mouse.wheel(0, -100);
    await page.waitForFunction(
      (old) => document.querySelector(".timeline").dataset.span !== old,
      panned.join(),
    );
    const zoomed = await spanOf(page);
    assert.ok(zoomed[0] > panned[0] && zoomed[1] < panned[1]);
    await page.keyboard.press("0");
    await settle(page);
    assert.deepEqual(await spanOf(page), [0, duration_s]);
  }));

await test("the keyboard reaches everything, in the dark and on a narrow window", () =>
  open(
    [SPARK],
    async (page) => {
      const tabTo = async (selector) => {
        for (let presses = 0; !(await page.$(`${selector}:focus`)); presses++) {
          assert.ok(presses < 30, `Tab does not reach ${selector}`);
          await page.keyboard.press("Tab");
        }
        await settle(page);
      };
      assert.equal(await page.getAttribute("html", "data-theme"), "dark");
      await tabTo(".card button");
      await page.keyboard.press("Enter");
      await tabTo(".timeline");
      // A key that comes in the same frame as a scroll.
      await page.$eval(".timeline", (timeline) => {
        scrollBy(0, -5);
        timeline.dispatchEvent(new KeyboardEvent("keydown", { key: "n" }));
      });
      await settle(page);
      assert.match(await page.textContent(".tooltip"), /criticalyes/);
      await page.evaluate(() => scrollBy(0, -5));
      await page.waitForSelector(".tooltip:empty", { state: "attached" });
      await tabTo("[role=tab]");
      await page.keyboard.press("ArrowRight");
      await page.keyboard.press("ArrowRight");
      await tabTo(".node");
      assert.match(await page.textContent(".tooltip"), /^stage \d/);
      await click(page, "button", "Light or dark");
      assert.equal(await page.getAttribute("html", "data-theme"), "light");
      await tour(page, async (view) =>
        assert.ok(
          await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
          `${view} is too wide`,
        ),
      );
    },
    { colorScheme: "dark", viewport: { width: 380, height: 700 } },
  ));

await test("a trace", () => {
  const trace = "tests/fixtures/traces/pytorch.json";
  return open([trace], async (page) => {
    await assertHeadline(page, "explain", trace);
    await assertParticipation(page, weirJson("explain", trace));
    await click(page, "tab", "Profile");
    const [[name, , time]] = await tableRows(page);
    assert.equal(name, "compute");
    assertShows(time, weirJson("explain", trace).profile.parts[0].critical_s);
    assert.deepEqual((await tour(page)).slice(0, 3), ["Timeline", "Participation", "Profile"]);
  });
});

await test("a trace that is so large that its data is packed", () => {
  const events = Array.from({ length: 60_000 }, (_, i) =>
    JSON.stringify({
      ph: "X",
      name: `step ${i % 3}`,
      pid: 1,
      tid: i % 300,
      ts: i * 10,
      dur: 1000 + (i % 997),
    }),
  );
  const trace = file("large.json", `[${events.join(",\n")}]`);
  return open([trace], async (page) => {
    assert.match(await page.textContent("#data"), /^[\w+/]+=*$/);
    await assertHeadline(page, "explain", trace);
    await click(page, "button", "tall");
    assertShows(`${(await spanOf(page))[1].toFixed(6)} s`, weirJson("explain", trace).duration_s);
  });
});

await test("a Hop flow", () =>
  open([...HOP, "--deadline", "15s"], async (page) => {
    await assertHeadline(page, "explain", ...HOP);
    const { findings, summary } = weirJson("explain", ...HOP);
    assert.equal(await page.locator(".card h3").first().innerText(), findings[0].subject);
    const critical = await nodesOf(page);
    for (const { name, cp } of nonEmpty(summary.operator)) assertShows(critical.get(name)[1], cp);
    await click(page, "button", "busy");
    const nodes = await nodesOf(page);
    assertSizes(nodes, weirJson("size", ...HOP, "--deadline", "15s"));
    const [{ operators, response_time_s }] = weirJson("predict", ...HOP).predictions;
    for (const { name, busy_per_copy_s } of nonEmpty(operators))
      assertShows(nodes.get(name)[1], busy_per_copy_s / response_time_s);
    await assertCurve(page, HOP);
    assert.deepEqual(await tour(page), ["Dataflow", "What if", "Size", "Source"]);
  }));

await test("a Flink recording", () =>
  open([FLINK], async (page) => {
    const sizing = weirJson("size", FLINK);
    await assertHeadline(page, "explain", FLINK);
    await page.locator(".card button").first().click();
    assert.equal(await page.textContent(".node.open .name"), weirJson("explain", FLINK).bottleneck);
    const nodes = await nodesOf(page);
    assertSizes(nodes, sizing);
    for (const { name, pressure } of nonEmpty(weirJson("explain", FLINK).operators.slice(1)))
      assertShows(nodes.get(name)[1], pressure);
    await click(page, "tab", "Rates");
    const [source] = weirJson("report", FLINK).rates.samples[0].operators;
    const [, taken, arriving] = await readChart(page, 0, ["ArrowRight"]);
    assertShows(taken, source.in_rate);
    assertShows(arriving, source.in_rate + source.backlog_growth);
    assert.ok(Math.abs(parseFloat(arriving) / sizing.target_rate - 1) < 0.1);
    assert.ok((await tour(page)).includes("Size"));
  }));

await test("a folder of logs", () => {
  for (const name of ["idle", "skew", "gc"])
    cpSync(`tests/fixtures/spark/${name}.zstd`, `${scratch}/logs/${name}`);
  return open([`${scratch}/logs`], (page) => assertFolder(page, `${scratch}/logs`));
});

await test("a name that looks like markup, a script or an escape stays text", async () => {
  const name = `</script><!--<img src=//x.invalid onerror=alert(1)>"'&lt;{{data}}\x1b[2J\u202e`;
  const shown = name.replace("\x1b", "\\x1b").replace("\u202e", "\\u202e");
  const quoted = JSON.stringify(name).slice(1, -1);
  const log = readFileSync("tests/fixtures/spark/minimal", "utf8").replace(
    /read lines|minimal|localhost/g,
    () => quoted,
  );
  const events = [name, "__proto__"].flatMap((one, tid) => [
    { ph: "M", name: "thread_name", pid: 1, tid, args: { name: one } },
    { ph: "X", name: one, pid: 1, tid, ts: 0, dur: tid ? 10 : 1000 },
  ]);
  const operators = [
    { name: "constructor", rate: "40/s" },
    { name, inputs: ["constructor"], cost: "100ms" },
  ];
  const sources = [
    file("<b>log", log),
    file("trace", JSON.stringify(events)),
    file("flow", JSON.stringify({ operators })),
  ];
  for (const source of sources)
    await open([source], async (page) => {
      const views = new Set();
      await tour(page, async (view) => {
        await page.locator(".node, .plot, h1").last().hover();
        const text = await page.evaluate(
          () =>
            document.title + document.body.innerText + document.querySelector(".panel").textContent,
        );
        assert.ok(!text.includes("\x1b") && !text.includes("\u202e"), view);
        assert.equal(await page.locator("img, script").count(), 2);
        if ((await page.textContent(".panel")).includes(shown)) views.add(view);
      });
      assert.ok(
        views.has("Dataflow") && views.size >= 3,
        `${source} shows the name in ${[...views]}`,
      );
    });
});

await browser.close();
