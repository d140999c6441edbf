// What holds on every page of `weir serve`: links, the token, a phone, and honesty about its data.
import assert from "node:assert/strict";
import { cpSync, mkdirSync, renameSync } from "node:fs";
import { connect } from "node:net";
import { test } from "node:test";
import {
  assertFitsWindow,
  click,
  column,
  fill,
  launch,
  newScratch,
  serving,
  spanOf,
  stateIs,
  tableRows,
  texts,
  tour,
  until,
  visit,
} from "./browser.js";

const LOG = "examples/spark/skewed-join.zstd";
const RESCALED = "tests/fixtures/flink/rescaled.jsonl.zst";
const PHONE = { viewport: { width: 375, height: 700 }, hasTouch: true, isMobile: true };

const scratch = newScratch();
const browser = await launch();

async function viewOf(page) {
  await page.waitForSelector(".timeline[data-span]");
  const [from, to] = await spanOf(page);
  const chosen = await texts(page, "h1, [aria-selected=true], [aria-pressed=true], .evidence h3");
  return [from.toFixed(4), to.toFixed(4), ...chosen];
}

await test("a link holds the whole view, through a restart, other sources and a log's renaming", async () => {
  const folder = `${scratch}/logs`;
  mkdirSync(folder);
  cpSync(LOG, `${folder}/app-1.zstd.inprogress`);
  let link, view;
  await serving(["serve", folder], ({ url }) =>
    visit(browser, url, async (page) => {
      await click(page, "link", "skewed-join");
      const plain = await viewOf(page);
      await page.locator(".card h3 button").first().click();
      await click(page, "button", "activity");
      await click(page, "button", "Zoom in");
      view = await viewOf(page);
      await click(page, "tab", "Participation");
      await click(page, "button", "worker");
      await page.reload();
      await page.waitForSelector("th:text-is('worker')");
      for (let i = 0; i < 2; i++) await page.goBack();
      assert.deepEqual(await viewOf(page), view);
      link = new URL(page.url()).hash;
      for (let i = 0; i < 2; i++) await page.goBack();
      assert.deepEqual(await viewOf(page), plain);
    }),
  );
  renameSync(`${folder}/app-1.zstd.inprogress`, `${folder}/app-1.zstd`);
  cpSync("tests/fixtures/spark/tiny.zstd", `${folder}/app-0.zstd`);
  await serving(["serve", "nowhere", "examples/spark", `${folder}/../logs/`], async ({ url }) => {
    await visit(browser, url + link, async (page) => assert.deepEqual(await viewOf(page), view));
    await visit(
      browser,
      `${url}#source=0123456789abcdef`,
      async (page) => {
        await page.getByText("The link is for a source that is not among them").waitFor();
        await click(page, "link", "nowhere");
        await page.waitForSelector("h1:has-text('No such file')");
        await stateIs(page, "failed");
      },
      { mayBeRefused: true },
    );
  });
});

await test("any token works, in the field or the URL, and none stays in a link", async () => {
  const token = `a+b/c==&d#e%41%zz"<'>\`?x=1`;
  const assertOpens = async (page) => {
    await page.waitForSelector(".timeline");
    await click(page, "tab", "Plan");
    await page.reload();
    await page.waitForSelector(".step");
    assert.match(page.url(), /^[^?]*#source=\w+&view=plan$/);
    assert.doesNotMatch(await page.content(), /a(\+|%2B)b(\/|%2F)c/);
  };
  const options = { mayBeRefused: true };
  await serving(
    ["serve", LOG],
    async ({ url }) => {
      await visit(
        browser,
        url,
        async (page) => {
          await fill(page, { Token: "not-the-tökén-at-all" }, "Open");
          await page.waitForSelector("h1:has-text('refuses')");
          await fill(page, { Token: token }, "Open");
          await assertOpens(page);
        },
        options,
      );
      for (const typed of [token, encodeURIComponent(token)])
        await visit(browser, `${url}#token=${typed}`, assertOpens, options);
    },
    { env: { WEIR_LISTEN_TOKEN: token } },
  );
});

await test("on a phone, every cell is in view, and so is a finding's evidence", () =>
  serving(
    ["serve", "examples/spark", "examples/flink/wordcount.jsonl.zst", "--price", "1"],
    ({ url }) =>
      visit(
        browser,
        url,
        async (page) => {
          await assertFitsWindow(page);
          await click(page, "link", "examples/spark");
          await page.waitForSelector(".cause");
          await tour(page, () => assertFitsWindow(page));
          await click(page, "tab", "Applications");
          await page.locator("tr:has-text('skewed-join.zstd') a").tap();
          await page.locator(".card h3 button").first().tap();
          const { y } = await page.locator(".evidence").boundingBox();
          assert.ok(y >= 0 && y < PHONE.viewport.height / 2);
          await tour(page, () => assertFitsWindow(page));
          await click(page, "link", "Sources");
          await click(page, "link", "examples/flink/wordcount.jsonl.zst");
          await page.waitForSelector(".node");
          await tour(page, () => assertFitsWindow(page));
        },
        PHONE,
      ),
  ));

// Each waits for seconds to pass, so they do it together.
await test("the page is honest about its data", { concurrency: true }, (t) =>
  Promise.all([
    t.test("a followed trace moves on, past a forgotten selection, and then goes stale", () =>
      serving(["serve", "tcp://127.0.0.1:0"], ({ url, said }) =>
        visit(browser, url, async (page) => {
          await page.waitForSelector("h1:has-text('Waiting')");
          await stateIs(page, "waiting");
          await until(() => /listening on .*\n/.test(said()));
          const worker = connect(Number(/listening on .*:(\d+)/.exec(said())[1]), "127.0.0.1");
          const send = (event) =>
            worker.write(`${JSON.stringify({ pid: 1, tid: 1, ...event })},\n`);
          worker.write("[\n");
          send({ ph: "M", name: "weir_stream", args: { version: 1 } });
          for (const [second, name] of ["<i>load", "<i>load", "store", "store"].entries()) {
            const ts = second * 1e6;
            send({ ph: "X", name, ts, dur: 750_000 });
            send({ ph: "X", name: "rest", ts: ts + 750_000, dur: 250_000 });
            send({ ph: "M", name: "weir_progress", ts: ts + 1e6, args: { dropped: 0 } });
            // A window is closed only once the workers are well past it.
            if (second % 2) await page.getByText(`waits most for ${name}: 75%`).waitFor();
            if (second === 1)
              await page.evaluate(() =>
                getSelection().selectAllChildren(document.querySelector("h1")),
              );
          }
          assert.deepEqual(await tableRows(page), [
            ["store", "75%", "750 ms", "75%"],
            ["rest", "25%", "250 ms", "25%"],
          ]);
          await tour(page);
          await stateIs(page, "stale");
          worker.end();
        }),
      ),
    ),
    t.test("a server that hangs or stops is noticed, and so is its recovery", async () => {
      const words = ["serve", LOG, "--refresh", "1s"];
      const page = await browser.newPage();
      await serving(words, async ({ url, child }) => {
        await page.goto(url);
        await stateIs(page, "live");
        child.kill("SIGSTOP");
        await page.waitForSelector(".status[data-state=failed]", { timeout: 30_000 });
        child.kill("SIGCONT");
        await stateIs(page, "live");
      });
      await page.waitForSelector(".status:has-text('Not up to date: the server does not answer')");
      assert.equal(await page.locator(".timeline").count(), 1);
      await page.close();
    }),
    t.test(
      "a replay says that it is one, with dates, a zone and the recording's rescales",
      async () => {
        const words = [
          "autoscale",
          RESCALED,
          "--interval",
          "3s",
          "--warm-up",
          "0",
          "--activation",
          "1",
        ];
        const assertRescales = async (page) => {
          const [[when, change], ...others] = await tableRows(page);
          assert.deepEqual(
            [when, change, others],
            ["2027-01-03 11:22:47 GMT+9", "1 → 3 convert -> out: Writer", []],
          );
        };
        const options = { timezoneId: "Asia/Tokyo" };
        await serving(words, ({ url }) =>
          visit(
            browser,
            url,
            async (page) => {
              await stateIs(page, "replay");
              await page.waitForSelector("h1:has-text('This is a replay')");
              assert.match(
                await page.textContent(".decisions .kind"),
                /advise · \d{4}-\d\d-\d\d \d\d:\d\d:\d\d GMT\+9$/,
              );
              assert.equal(await page.locator(".advice").count(), 0);
              await assertRescales(page);
              await click(page, "tab", "Back-test");
              assert.equal((await column(page, "rescales"))[0], "1");
            },
            options,
          ),
        );
        await serving(["serve", RESCALED], ({ url }) =>
          visit(
            browser,
            url,
            async (page) => {
              await click(page, "tab", "Rates");
              await stateIs(page, "final");
              await assertRescales(page);
            },
            options,
          ),
        );
      },
    ),
  ]),
);

await browser.close();
