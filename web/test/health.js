// A streaming job's troubles, in a report and on the page of a replay.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import {
  assertShows,
  click,
  copied,
  launch,
  newScratch,
  serving,
  stateIs,
  texts,
  tour,
  visit,
  weirJson,
} from "./browser.js";

const CLIPBOARD = { permissions: ["clipboard-read", "clipboard-write"] };
const scratch = newScratch();
const browser = await launch();

// `change` gets each snapshot, and the time since the job began.
function record(name, stage, change) {
  const lines = execFileSync("jq", ["-cf", "tests/support/recording.jq"], {
    input: JSON.stringify([stage]),
    encoding: "utf8",
  });
  const changed = lines
    .trim()
    .split("\n")
    .map((line) => {
      const snapshot = JSON.parse(line);
      if (snapshot.operators) change(snapshot, snapshot.operators[0].intake[2]);
      return `${JSON.stringify(snapshot)}\n`;
    });
  writeFileSync(`${scratch}/${name}`, changed.join(""));
  return `${scratch}/${name}`;
}

function expire(snapshot) {
  snapshot.checkpoints = { completed: 1, failed: 13, failed_in_a_row: 13 };
  snapshot.checkpointing = { age_s: 300, timeout_s: 20 };
}

async function evidenceOf(page, kind) {
  await page.locator(`.card:has(.kind:has-text("${kind}")) h3 button`).first().click();
  const [labels, values] = [await texts(page, ".evidence dt"), await texts(page, ".evidence dd")];
  return Object.fromEntries(labels.map((label, i) => [label, values[i]]));
}

async function replaying(recording, use) {
  await serving(["autoscale", recording, "--interval", "10s", "--warm-up", "0"], ({ url }) =>
    visit(
      browser,
      url,
      async (page) => {
        await stateIs(page, "replay");
        await page.waitForSelector("[role=tab]:text-is('Back-test')");
        await use(page, url);
      },
      CLIPBOARD,
    ),
  );
}

await test("a late watermark and failing checkpoints lead to their figures and settings", async () => {
  const recording = record("late", {}, (snapshot, age_s) => {
    expire(snapshot);
    snapshot.operators[1].watermark_ms = 1000 * (snapshot.time_s - 7200);
    snapshot.operators[1].state = { bytes: 2 ** 20 * age_s };
  });
  const { conf } = weirJson("explain", recording).findings.find(
    ({ kind }) => kind === "checkpoint",
  );
  const look = async (page) => {
    assertShows((await evidenceOf(page, "watermark"))["behind the clock at worst"], 7200);
    await page.getByText("Watermark behind the clock").waitFor();
    assert.equal((await evidenceOf(page, "checkpoint"))["checkpoints failed"], "13");
    assert.equal(await copied(page, ".card.open"), conf.trimEnd());
    await tour(page);
  };
  await serving(["serve", recording], ({ url }) => visit(browser, url, look, CLIPBOARD));
  await replaying(recording, look);
});

await test("a finding that has passed leaves the page, but not the autoscaler's lines", () =>
  replaying(
    record("passed", {}, (snapshot, age_s) => {
      if (age_s > 40 && age_s < 70)
        snapshot.operators[1].watermark_ms = 1000 * (snapshot.time_s - 7200);
    }),
    async (page, url) => {
      const { entries } = await (await fetch(`${url}api/v1/sources/0`)).json();
      assert.equal(entries.filter(({ action }) => action === "finding").length, 1);
      assert.equal(await page.locator(".findings").count(), 0);
    },
  ));

await test("a job that never ran shows its failures, and a busy chain its stacks", () => {
  const failing = record("failing", { seconds: 2 }, (snapshot) => {
    const failures = {
      count: 16,
      alike: 16,
      first_s: snapshot.time_s - 60,
      exception: "x.Refused",
    };
    Object.assign(snapshot, {
      state: "unsettled",
      whole: false,
      failed_s: snapshot.time_s - 2,
      failures,
    });
    for (const one of snapshot.operators) one.instances = [];
  });
  const busy = record("busy", { rate: 900 }, (snapshot) => {
    snapshot.operators[1].chain = ["Join", "Calc"].map((name, depth) => ({
      name,
      detail: "",
      depth,
    }));
    snapshot.stacks = [
      { operator: 1, link: 0, doing: "work", count: 1 },
      { operator: 1, link: 1, doing: "work", function: "x.Geo.eval", count: 19 },
    ];
  });
  return serving(["serve", failing, busy], ({ url }) =>
    visit(browser, url, async (page) => {
      await click(page, "link", failing);
      assert.equal((await evidenceOf(page, "restarts"))["recent failures"], "16");
      await tour(page);
      await click(page, "link", "Sources");
      await click(page, "link", busy);
      assert.equal((await evidenceOf(page, "operator"))["of its stacks: Calc, x.Geo.eval"], "95%");
    }),
  );
});

await browser.close();
