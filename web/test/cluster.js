// A shared cluster, as a report and on `weir serve`.
import assert from "node:assert/strict";
import { cpSync, rmSync } from "node:fs";
import { test } from "node:test";
import {
  answerOf,
  assertFitsWindow,
  assertShows,
  click,
  column,
  fill,
  headlineIs,
  launch,
  newScratch,
  readChart,
  serving,
  until,
  visit,
  weir,
  weirJson,
} from "./browser.js";

const scratch = newScratch();
const browser = await launch();
const logs = `${scratch}/logs`;
cpSync("examples/cluster/logs", logs, { recursive: true });
const question = [logs, "--cluster", "examples/cluster/cluster.yaml"];

await test("a report shows what predict says, before and after", () => {
  const asked = [...question, "--hosts", "2"];
  const { applications, slots_over_time } = weirJson("predict", ...asked);
  weir("report", ...asked, "-o", `${scratch}/cluster.html`);
  return visit(browser, `file://${scratch}/cluster.html`, async (page) => {
    await headlineIs(page, answerOf("predict", ...asked));
    for (const [nth, { capacity }] of [slots_over_time.before, slots_over_time.after].entries())
      assertShows((await readChart(page, nth, ["ArrowRight"])).at(-1), capacity[0]);
    await click(page, "tab", "Applications");
    const worst = applications.find(({ name }) => name === "k-means");
    assertShows((await column(page, "predicted"))[0], worst.response_time_s);
    assert.equal((await column(page, "deadline"))[0], "missed");
    await click(page, "tab", "Hosts");
    assert.equal((await column(page, "host")).length, 2);
    await page.setViewportSize({ width: 375, height: 700 });
    await assertFitsWindow(page);
  });
});

await test("a server answers what-ifs, and keeps up with the folder", () =>
  serving(["serve", ...question, "--refresh", "100ms"], ({ url }) =>
    visit(
      browser,
      url,
      async (page) => {
        await headlineIs(page, answerOf("predict", ...question));
        await fill(page, { Lose: "nowhere" }, "Predict");
        await until(async () => /no host or rack is named/.test(await page.textContent("main")));
        await fill(page, { Lose: "", Hosts: "2" }, "Predict");
        await headlineIs(page, answerOf("predict", ...question, "--hosts", "2"));
        await click(page, "tab", "Applications");
        rmSync(`${logs}/k-means.zstd`);
        await until(async () => (await column(page, "application")).length === 2);
        cpSync("examples/cluster/logs/k-means.zstd", `${logs}/k-means.zstd`);
        await until(async () => (await column(page, "application")).length === 3);
      },
      { mayBeRefused: true },
    ),
  ));

await browser.close();
