// For bench/serve.py. `make FOLDER` writes the logs of 500 nightly jobs on 40 nights. `folder FOLDER`
// and `log LOG` use the page of `weir serve`, and print how many milliseconds each thing took.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { click, fill, launch, serving, until, visit } from "./browser.js";
import { quantile, timeFrames } from "./frames.js";
import { sparkLog } from "./logs.js";

const [mode, source] = process.argv.slice(2);
const figures = {};

function make() {
  const letters = (job) => String(job).replace(/\d/g, (digit) => "abcdefghij"[digit]);
  mkdirSync(source, { recursive: true });
  for (let at = 0; at < 20_000; at++) {
    const [job, night] = [at % 500, Math.floor(at / 500)];
    const log = sparkLog(
      `load-${letters(job)}-${night}`,
      40 - night,
      1 + ((at * 7919) % 997) / 100,
    );
    writeFileSync(`${source}/app-${at}`, log);
  }
}

async function time(key, action) {
  const start = performance.now();
  await action();
  figures[key] = performance.now() - start;
}

// Runs in the page. Each step is an event on an element, and lasts until its frame is drawn.
async function timeSteps(steps) {
  const times = [];
  for (const [selector, typed] of steps) {
    const [element, start] = [document.querySelector(selector), performance.now()];
    if (typed === undefined) element.click();
    else {
      element.value = typed;
      element.dispatchEvent(new Event("input", { bubbles: true }));
    }
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    times.push(performance.now() - start);
  }
  return times;
}

async function useFolder(page, url) {
  const logsRead = async () =>
    Number(
      /^weir_folder_logs_read_total.* (\d+)/m.exec(await (await fetch(`${url}metrics`)).text())[1],
    );
  const typing = (text) => [...text].map((_, i) => ["input[name=search]", text.slice(0, i + 1)]);
  const sorts = ["name", "duration_s", "cost", "saved_cost"].map((key) => [
    `[data-key="sort ${key}"]`,
  ]);
  const tabs = [2, 1].map((nth) => [`[role=tab]:nth-child(${nth})`]);
  const steps = [...sorts, ...sorts, ...tabs, ...typing("load-bc app-1"), ...typing(" "), ...tabs];
  const times = await page.evaluate(timeSteps, steps);
  Object.assign(figures, { usual: quantile(times, 0.5), slowest: Math.max(...times) });
  await time("application", async () => {
    await page.locator(".application div > a").first().click();
    await page.waitForSelector(".timeline[data-span]");
  });
  await page.goBack();
  await page.getByLabel("Search").fill("newcomer");
  await page.getByLabel("Search").blur();
  const before = await logsRead();
  assert.equal(before, 20_000);
  writeFileSync(`${source}.new`, sparkLog("newcomer", 0, 1));
  await time("newcomer", async () => {
    renameSync(`${source}.new`, `${source}/new`);
    await page.waitForSelector(".application");
  });
  figures.logs_read = (await logsRead()) - before;
}

async function useLog(page) {
  const times = await page.evaluate(timeFrames);
  Object.assign(figures, { usual: quantile(times, 0.5), slow: quantile(times, 0.95) });
  await click(page, "tab", "What if");
  for (const [key, executors] of Object.entries({ first_what_if: "10,50", what_if: "20,40" }))
    await time(key, async () => {
      await fill(page, { Executors: executors }, "Predict");
      await page.waitForSelector(
        `tr:first-child [data-label=executors]:text-is("${executors.slice(0, 2)}")`,
      );
    });
  await click(page, "tab", "Timeline");
  await time("piece", async () => {
    await fill(page, { From: "+0s", To: "+10min" }, "Pick");
    await page.waitForSelector(".facts:not(:has-text('1,000,000 tasks'))");
    await page.waitForSelector(".timeline[data-span]");
  });
}

async function measure(flags, drawn, use) {
  const browser = await launch();
  const start = performance.now();
  await serving(["serve", source, ...flags], async ({ url, child }) => {
    await until(
      async () => (await fetch(`${url}api/v1/sources/0`, { method: "HEAD" })).status === 200,
    );
    figures.reading = performance.now() - start;
    await visit(browser, url, async (page) => {
      await page.waitForSelector(drawn);
      figures.opening = await page.evaluate(() => performance.now());
      await use(page, url);
    });
    figures.peak_mb =
      /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))[1] / 1000;
  });
  await browser.close();
  console.log(JSON.stringify(figures));
}

if (mode === "make") make();
if (mode === "log") await measure([], ".timeline[data-span]", useLog);
if (mode === "folder") {
  rmSync(`${source}/new`, { force: true });
  await measure(["--refresh", "2s", "--price", "0.4"], ".application", useFolder);
}
