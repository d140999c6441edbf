// Takes the URL of the Flink cluster of tests/extra/page_flink.sh, and the id of its process.
import assert from "node:assert/strict";
import {
  assertFitsWindow,
  click,
  launch,
  newScratch,
  serving,
  stateIs,
  tableRows,
  texts,
  tour,
  visit,
} from "./browser.js";

const [cluster, pid] = process.argv.slice(2);
const pace = ["--interval", "6s", "--warm-up", "6s", "--activation", "1", "--catch-up", "0"];
const words = [
  "autoscale",
  cluster,
  "--apply",
  "--max",
  "8",
  "--history",
  `${newScratch()}/history`,
];
const DATED = /^\d+ · (\w+) · \d{4}-\d\d-\d\d \d\d:\d\d:\d\d CES?T$/;
const browser = await launch();

await serving([...words, ...pace], ({ url }) =>
  visit(
    browser,
    url,
    async (page) => {
      page.setDefaultTimeout(200_000);
      await click(page, "link", "unsaved");
      await page.waitForSelector(".trouble:has-text('refused: the job takes no checkpoints')");
      await page.waitForSelector(".advice");
      assert.match(await page.textContent("h1"), /^The job takes [\d.]+\/s on 2 instances/);
      assert.match(page.url(), /&job=unsaved$/);

      await click(page, "link", "Sources");
      await click(page, "link", "poisoned");
      await page.locator(".card:has-text('NumberFormatException') h3 button").click();
      await page.waitForSelector(".evidence dt:text-is('recent failures')");
      await page.waitForSelector("h1:has-text('The job failed at')");
      await stateIs(page, "waiting");

      await click(page, "link", "Sources");
      await click(page, "link", "capped");
      await page.waitForSelector(".decisions .kind:has-text('4 · rescaled')");
      await page.waitForSelector("h1:has-text('on 3 instances')");
      await stateIs(page, "live");
      const actions = (await texts(page, ".decisions .kind")).map((text) => DATED.exec(text)[1]);
      assert.deepEqual(actions.reverse(), ["rescale", "rescaled", "rollback", "rescaled"]);
      const [back, forth] = (await tableRows(page)).map(([, change]) =>
        /^(\d) → (\d)/.exec(change).slice(1),
      );
      assert.deepEqual([forth[0], back], ["2", forth.toReversed()]);
      assert.equal(await page.locator(".advice").count(), 0);
      await page.setViewportSize({ width: 375, height: 700 });
      await click(page, "button", "Pause");
      await tour(page, () => assertFitsWindow(page));
      await click(page, "button", "Resume");

      process.kill(Number(pid));
      await stateIs(page, "failed");
      await page.waitForSelector("h1:not(:has-text('The job takes'))");
    },
    { timezoneId: "Europe/Berlin" },
  ),
);
await browser.close();
