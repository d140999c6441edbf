// Takes the URL of `weir autoscale --apply --listen`, the file of its --json, and a report of the job.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import {
  assertShows,
  click,
  launch,
  nonEmpty,
  readChart,
  tableRows,
  texts,
  tour,
  visit,
} from "./browser.js";

const [url, printed, report] = process.argv.slice(2);
const browser = await launch();

await visit(browser, url, async (page) => {
  // These come without a reload: the decision, and a window that was measured after it.
  await page.waitForSelector(".decisions .kind:has-text('rescaled')");
  await page.waitForFunction(
    () => document.querySelector("tbody tr:last-child td.r")?.textContent > 1,
  );
  await click(page, "button", "Pause");

  const entries = readFileSync(printed, "utf8")
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  const decisions = entries.filter(({ action }) => action !== "wait" && action !== "hold");
  const { reason, operators } = decisions.find(({ action }) => action === "rescale");
  const card = (await texts(page, ".decisions .card")).findLast((text) =>
    text.includes("· rescale ·"),
  );
  assert.ok(card.includes(reason.slice(1)), card);
  for (const one of nonEmpty(
    operators.filter(({ parallelism, recommended }) => parallelism !== recommended),
  ))
    assert.ok(
      card.includes(`${one.parallelism} → ${one.recommended} ${one.name}${one.reason}`),
      card,
    );

  const { samples } = await (await fetch(`${url}/api/v1/sources/0`)).json();
  const [, taken] = await readChart(page, 0, ["ArrowRight"]);
  assertShows(taken, samples[0].operators[0].in_rate);
  let told = "";
  for (let i = 0; i < samples.length; i++) {
    told += await page.textContent(".tooltip");
    await page.keyboard.press("ArrowRight");
  }
  assert.ok(told.includes(`rescale: ${reason}`), "the chart of rates does not give the reason");
  assert.match((await tableRows(page))[0][1], /\d → \d+ split/);
  const rows = await tableRows(page, 1);
  const isShown = (one, i) =>
    rows[i][0] === one.name &&
    rows[i][1] === String(one.parallelism) &&
    Math.abs(rows[i][2].replace(/,|\/s/g, "") - one.in_rate) <= one.in_rate / 190;
  assert.ok(
    samples.some((sample) => nonEmpty(sample.operators).every(isShown)),
    rows.join("\n"),
  );
  assert.deepEqual(await tour(page), ["Rates", "Dataflow"]);
  assert.ok(!(await page.content()).includes("hunter2"));
});

await visit(browser, `file://${report}`, async (page) => {
  assert.equal(await page.locator(".node").count(), 3);
  assert.ok((await tour(page)).includes("Size"));
});
await browser.close();
