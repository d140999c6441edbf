// One run on `weir serve`: its pieces, its plans, what if, and the evidence of its findings.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import {
  answerOf,
  assertShows,
  click,
  copied,
  fill,
  headlineIs,
  launch,
  nonEmpty,
  readChart,
  serving,
  spanOf,
  tableRows,
  texts,
  visit,
  weir,
  weirJson,
} from "./browser.js";

const NOTEBOOK = "examples/spark/notebook.zstd";
const CLUSTER = "tests/fixtures/spark/lost-executor.zstd";
const PROFILE = "examples/profiles/pytorch.json.zst";
const FAULTS = "tests/fixtures/spark-faults";

const browser = await launch();

const open = (source, use, options) =>
  serving(["serve", source], ({ url }) => visit(browser, url, use, options));

// The headline, the findings and the timeline are those of `weir explain WORDS`.
async function assertExplains(page, ...words) {
  const { findings, duration_s } = weirJson("explain", ...words);
  await headlineIs(page, answerOf("explain", ...words));
  const cards = await texts(page, ".findings .card");
  assert.equal(cards.length, findings.length);
  findings.forEach(({ message }, i) => assert.ok(cards[i].includes(message), cards[i]));
  await click(page, "tab", "Timeline");
  assert.ok(Math.abs((await spanOf(page))[1] / duration_s - 1) < 1e-3);
}

// The table has the very cells that `weir predict WORDS` prints. Returns its rows.
async function assertPredicts(page, ...words) {
  const printed = weir("predict", ...words);
  await page.waitForFunction(
    (text) =>
      [...document.querySelectorAll(".panel .strong")].some((one) =>
        text.includes(one.textContent),
      ),
    printed.replace(/\s+/g, " "),
  );
  const lines = printed
    .split("\n\n")
    .find((part) => part.startsWith("  "))
    .split("\n")
    .slice(1);
  const rows = await tableRows(page);
  const cells = lines.map((line) => line.trim().split(/ {2,}/));
  assert.deepEqual(rows, cells);
  return rows;
}

await test("the findings, the timeline and what if follow a query, and a stretch of time", () =>
  open(
    NOTEBOOK,
    async (page) => {
      await page.getByLabel("Query", { exact: true }).selectOption({ index: 2 });
      await assertExplains(page, NOTEBOOK, "--query", "3");
      await click(page, "tab", "What if");
      await fill(page, { Cores: "2,8" }, "Predict");
      await assertPredicts(page, NOTEBOOK, "--query", "3", "--cores", "2,8");
      await click(page, "button", "a piece of the run ✕");
      await assertExplains(page, NOTEBOOK);

      // The middle half of the run: query 3 alone.
      await click(page, "button", "Zoom in");
      await click(page, "button", "Analyse this stretch");
      const [from, to] = await Promise.all(
        ["From", "To"].map((name) => page.getByLabel(name, { exact: true }).inputValue()),
      );
      assertShows(to, weirJson("explain", NOTEBOOK).duration_s * 0.75);
      await assertExplains(page, NOTEBOOK, "--from", from, "--to", to);
      // Within the piece, a stretch in the middle of its last job is that job.
      for (let i = 0; i < 3; i++) await click(page, "button", "Zoom in");
      await click(page, "button", "Analyse this stretch");
      await assertExplains(page, NOTEBOOK, "--from", "+4.85s", "--to", "+5s");

      await fill(page, { From: "teatime" }, "Pick");
      await page.waitForSelector(`h1:has-text('"teatime" is not a time')`);
    },
    { mayBeRefused: true },
  ));

await test("they follow a profile's step", () =>
  open(PROFILE, async (page) => {
    await page.getByLabel("Step", { exact: true }).selectOption({ index: 2 });
    await assertExplains(page, PROFILE, "--step", "4");
    await click(page, "tab", "What if");
    await fill(page, { "Speed-up": "DataLoader=2" }, "Predict");
    await assertPredicts(page, PROFILE, "--step", "4", "--speedup", "DataLoader=2");
  }));

await test("a plan has the rows, the time and the findings on its nodes", () => {
  const log = `${FAULTS}/multiplying-join.zstd`;
  return open(log, async (page) => {
    const { findings, summary } = weirJson("explain", log);
    const rank = findings.findIndex(({ kind }) => kind === "multiplying_join");
    const { node, ui, message } = findings[rank];
    await page.locator(".card h3 button").nth(rank).click();
    assert.equal(await page.textContent("[aria-selected=true]"), "Plan");
    assert.equal(await page.textContent(".step.open code"), node.text);
    const rows = await tableRows(page);
    const join = rows.find(([text]) => text.includes(`${rank + 1} · multiplying join`));
    assert.ok(join[1].length > 3 && message.includes(join[1]), `${join[1]} in ${message}`);
    const [, , , , , took, critical] = rows.find((row) => row[4] === String(ui.stage));
    const stage = weirJson("show", log).stage_attempts.find(({ id }) => id === ui.stage);
    assertShows(took, stage.end_s - stage.start_s);
    assertShows(
      critical,
      summary.operator.find(({ name }) => name.startsWith(`stage ${ui.stage}:`)).cp,
    );
  });
});

await test("what if takes executors, their shape and a price", () =>
  open(
    CLUSTER,
    async (page) => {
      await click(page, "tab", "What if");
      const [{ executor_cores }] = weirJson("predict", CLUSTER).predictions;
      for (const [executors, cores] of nonEmpty(await tableRows(page)))
        assert.ok(
          Number.isInteger(Number(executors)) && executors * executor_cores === Number(cores),
        );
      await fill(
        page,
        { Executors: "1,3,6", "Cores of each": "3", "Price an hour": "0.4" },
        "Predict",
      );
      const flags = ["--executor-cores", "3", "--price", "0.4"];
      const rows = await assertPredicts(page, CLUSTER, "--executors", "1,3,6", ...flags);
      assert.deepEqual(
        rows.map(([, cores]) => cores),
        ["3", "9", "18"],
      );
      const { predictions } = weirJson("predict", CLUSTER, "--executors", "1,3,6", ...flags);
      assertShows((await readChart(page, 1, ["ArrowRight", "ArrowRight"]))[1], predictions[1].cost);

      for (const [deadline, marks] of [
        ["10min", "enough"],
        ["100ms", ""],
      ]) {
        await fill(page, { Deadline: deadline }, "Predict");
        const [sentence] = answerOf("size", CLUSTER, ...flags, "--deadline", deadline).split(
          /(?<=\.) /,
        );
        await page.waitForSelector(`.panel .strong:has-text(${JSON.stringify(sentence)})`);
        assert.equal(
          (await page.getAttribute(".plot", "aria-label")).includes("enough"),
          Boolean(marks),
        );
      }
      await fill(page, { Executors: "1.5" }, "Predict");
      assert.match(await page.textContent(".trouble"), /--executors/);
    },
    { mayBeRefused: true },
  ));

await test("every finding leads to its evidence", () => {
  const within = (folder) => readdirSync(folder).map((name) => `${folder}/${name}`);
  const sources = [
    ...within(FAULTS).filter((path) => !path.includes("cured")),
    ...["gc", "shuffle", "retry", "dynamic", "straggler"].map(
      (name) => `tests/fixtures/spark/${name}.zstd`,
    ),
    ...within("examples/profiles"),
    "examples/flows/orders.yaml",
    "examples/timely/orders.json.zst",
    "examples/flink/agent-trace.json.zst",
    "tests/fixtures/flink/hot.jsonl.zst",
  ];
  // Runs in the page. Gives what each click shows.
  const clickEach = () =>
    [...document.querySelectorAll(".card h3 button").keys()].map((i) => {
      const button = document.querySelectorAll(".card h3 button")[i];
      button.click();
      const all = (selector) =>
        [...document.querySelectorAll(selector)].map((one) => one.textContent);
      return {
        subject: button.textContent,
        title: all(".evidence h3 span").join(),
        figures: all(".evidence dd"),
        open: all(".card.open").length,
      };
    });
  return serving(["serve", ...sources], ({ url }) =>
    visit(browser, url, async (page) => {
      const links = await page.$$eval("tbody a", (all) => all.map((link) => link.hash));
      const shown = [];
      assert.equal(links.length, sources.length);
      for (const [i, link] of links.entries()) {
        await page.evaluate((hash) => (location.hash = hash), link);
        await page.waitForSelector(`.facts:has-text("${sources[i]}")`);
        shown.push(...(await page.evaluate(clickEach)));
      }
      assert.ok(shown.length > 30);
      for (const { subject, title, figures, open } of shown) {
        assert.equal(title.toLowerCase(), `evidence: ${subject.toLowerCase()}`);
        assert.ok(open === 1 && figures.some((figure) => /[1-9]/.test(figure)), subject);
      }
    }),
  );
});

await test("a finding's evidence has its stage's figures, and its settings can be copied", () => {
  const log = "examples/spark/skewed-join.zstd";
  return open(
    log,
    async (page) => {
      const [{ ui, conf }] = weirJson("explain", log).findings;
      await page.locator(".card h3 button").first().click();
      const figure = (label) => page.textContent(`.evidence dt:text-is("${label}") + dd`);
      const [{ after }] = weirJson("diff", log.replace(".zstd", "-cured.zstd"), log).operators;
      assertShows(await figure("tasks"), after.tasks);
      assertShows(await figure("longest task"), after.longest_task_s);
      await click(page, "button", "In the plan");
      assert.equal(
        await page.textContent("tr:has(.step.open) [data-label=stage]"),
        String(ui.stage),
      );
      assert.equal(await copied(page), conf.replace(" --conf", " \\\n--conf"));
    },
    { permissions: ["clipboard-read", "clipboard-write"] },
  );
});

await test("unused memory leads to the whole configuration", () => {
  const log = "examples/spark/large-heap.zstd";
  return open(
    log,
    async (page) => {
      const { conf, saving } = weirJson("size", log);
      await page.locator(".card h3 button").first().click();
      const figures = await texts(page, ".evidence dd");
      assert.equal(figures[0], "8g → 1g");
      assertShows(figures.at(-1), saving);
      assert.equal((await copied(page, ".panel")).replaceAll("\\\n", ""), conf);
    },
    { permissions: ["clipboard-read", "clipboard-write"] },
  );
});

await test("a patch keeps its indentation, also where the browser hands out no clipboard", () => {
  const recording = "examples/flink/wordcount.jsonl.zst";
  return open(
    recording,
    async (page) => {
      const patch = weir("size", recording, "--patch");
      await click(page, "tab", "Size");
      await page.evaluate(() => (navigator.clipboard.writeText = undefined));
      assert.match(patch, /^ {4}\w/m);
      assert.equal(await copied(page, ".panel"), patch.trimEnd());
    },
    { permissions: ["clipboard-read", "clipboard-write"] },
  );
});

await browser.close();
