// A folder on `weir serve`: finding a run, a job's runs, comparing two, and keeping up.
import assert from "node:assert/strict";
import { appendFileSync, cpSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import {
  answerOf,
  assertFolder,
  assertShows,
  click,
  column,
  headlineIs,
  launch,
  newScratch,
  nonEmpty,
  readChart,
  serving,
  stateIs,
  tableRows,
  texts,
  until,
  visit,
  weirJson,
} from "./browser.js";
import { sparkLog } from "./logs.js";

const scratch = newScratch();
const browser = await launch();

function folderOf(name, logs) {
  mkdirSync(`${scratch}/${name}`);
  for (const [file, text] of Object.entries(logs))
    writeFileSync(`${scratch}/${name}/${file}`, text);
  return `${scratch}/${name}`;
}

const SLOWNESS = [1, 1.2, 1.1, 2.2];
const nights = SLOWNESS.map((slowness, day) => [
  `app-${day}`,
  sparkLog(`nightly-${day + 8}`, 4 - day, slowness),
]);
const folder = folderOf("nights", Object.fromEntries(nights));
for (const name of ["idle", "skew", "gc"])
  cpSync(`tests/fixtures/spark/${name}.zstd`, `${folder}/${name}`);
const { applications } = weirJson("explain", folder, "--price", "40");
const idsShown = async (page) =>
  (await texts(page, ".application small")).map((text) => text.split(" · ")[1]);

await serving(["serve", folder, "--price", "40"], async ({ url }) => {
  await test("a folder's rows open their reports", () =>
    visit(browser, url, (page) => assertFolder(page, folder, "--price", "40")));

  await test("search, filter and sort, which the link holds and Back restores", () =>
    visit(browser, url, async (page) => {
      const byTime = applications
        .toSorted((a, b) => b.duration_s - a.duration_s)
        .map(({ id }) => id);
      await click(page, "button", "run time");
      assert.deepEqual(await idsShown(page), byTime);
      await page.getByLabel("Search").pressSequentially("NIGHTLY app");
      assert.deepEqual(await idsShown(page), ["app-3", "app-1", "app-2", "app-0"]);
      await page.getByLabel("Sort by").selectOption("oldest");
      assert.deepEqual(await idsShown(page), ["app-0", "app-1", "app-2", "app-3"]);
      await page.locator(".application a").first().click();
      await page.waitForSelector(".timeline");
      await page.goBack();
      await page.reload();
      await page.waitForSelector(".tally:text-is('4 of 7 applications')");
      assert.deepEqual(await idsShown(page), ["app-0", "app-1", "app-2", "app-3"]);
      await page.getByLabel("Search").fill("");
      await page.getByLabel("Cause").selectOption("gc");
      assert.deepEqual(await idsShown(page), ["gc"]);
      await page.getByLabel("State").selectOption("unfinished");
      assert.deepEqual(await idsShown(page), []);
    }));

  await test("a recurring job's time and cost over its runs, and a comparison of two", () =>
    visit(browser, url, async (page) => {
      const runs = nights.map(([id]) => applications.find((one) => one.id === id));
      assert.deepEqual(await texts(page, ".application p"), ["All 4 runs"]);
      await click(page, "tab", "Recurring jobs");
      assert.deepEqual(
        [await column(page, "runs"), await column(page, "last run")],
        [["4"], ["+100%"]],
      );
      assertShows(
        (await column(page, "cost"))[0],
        runs.reduce((sum, run) => sum + run.cost, 0),
      );
      await click(page, "link", "nightly-#");
      const keys = Array(4).fill("ArrowRight");
      assertShows((await readChart(page, 0, keys))[1], runs[3].duration_s);
      assertShows((await readChart(page, 1, keys))[1], runs[3].cost);

      await page.getByLabel("Compare app-3").check();
      await page.getByLabel("Compare app-1").check();
      await click(page, "link", "Compare the two");
      const pair = [runs[1].source, runs[3].source];
      await headlineIs(page, answerOf("diff", ...pair));
      const [before, after] = [await column(page, "before"), await column(page, "after")];
      const { before_s, after_s } = weirJson("diff", ...pair).operators[0];
      assertShows(before[0], before_s);
      assertShows(after[0], after_s);
      await click(page, "button", "Swap them");
      await headlineIs(page, answerOf("diff", ...pair.toReversed()));
    }));
});

await test("two sources can be compared", () => {
  const pair = ["examples/spark/skewed-join-cured.zstd", "examples/spark/skewed-join.zstd"];
  return serving(["serve", ...pair], ({ url }) =>
    visit(browser, url, async (page) => {
      for (const source of pair) await page.getByLabel(`Compare ${source}`).check();
      await click(page, "link", "Compare the two");
      await headlineIs(page, answerOf("diff", ...pair));
    }),
  );
});

await test("an open page keeps up with a folder of one growing log, through its renaming", async () => {
  const text = sparkLog("growing", 0, 1);
  const cut = text.indexOf('{"Event":"SparkListenerStageCompleted"');
  const growing = folderOf("growing", { "app-1.inprogress": text.slice(0, cut) });
  const log = `${growing}/app-1`;
  await serving(["serve", growing, `${log}.inprogress`, "--refresh", "100ms"], ({ url }) =>
    visit(
      browser,
      url,
      async (page) => {
        const alone = await browser.newPage();
        await alone.goto(url);
        await click(alone, "link", `${log}.inprogress`);
        await click(page, "link", growing);
        await stateIs(page, "live");
        assert.match((await tableRows(page))[0][0], /unfinished/);
        await click(page, "link", "growing");
        const early = answerOf("explain", `${log}.inprogress`);
        for (const each of [page, alone]) await headlineIs(each, early);

        appendFileSync(`${log}.inprogress`, text.slice(cut));
        renameSync(`${log}.inprogress`, log);
        assert.notEqual(answerOf("explain", log), early);
        for (const each of [page, alone]) await headlineIs(each, answerOf("explain", log));
        await stateIs(alone, "live");
        await alone.close();

        await page.goBack();
        await page.getByLabel("Search").fill("grow");
        await page.getByLabel("Search").blur();
        writeFileSync(`${growing}/app-2`, sparkLog("growing too", 1, 1));
        await until(async () => (await tableRows(page)).length === 2);
        assert.deepEqual(nonEmpty(await idsShown(page)).sort(), ["app-1", "app-2"]);
        assert.equal(await page.getByLabel("Search").inputValue(), "grow");

        renameSync(growing, `${growing} gone`);
        await stateIs(page, "failed");
        assert.match(await page.textContent(".status"), /Not up to date: .*No such file/);
        renameSync(`${growing} gone`, growing);
        await stateIs(page, "live");
      },
      { mayBeRefused: true },
    ),
  );
});

await browser.close();
