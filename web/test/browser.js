// Opens pages in Debian's Chromium, and fails on any console error or outside request.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

export const binary = process.env.WEIR ?? "build/weir";

// Status 3 comes with an answer: that the target is not met.
export function weir(...words) {
  const { status, stdout, stderr } = spawnSync(binary, words, {
    encoding: "utf8",
    maxBuffer: 1 << 30,
  });
  assert.ok(status === 0 || status === 3, stderr);
  return stdout;
}

export const weirJson = (...words) => JSON.parse(weir(...words, "--json"));

export function launch() {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
    // No name resolves, so not even the browser's own services reach out.
    args: [
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      "--no-proxy-server",
      "--disable-gpu",
    ],
  });
}

// A file may ask for nothing but itself, and a live page only its own server.
// With `mayBeRefused`, requests to that server may fail.
export async function visit(browser, url, use, { mayBeRefused, ...options } = {}) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 860 }, ...options });
  const own = url.startsWith("file:") ? url.split("#")[0] : `${new URL(url).origin}/`;
  const faults = [];
  page.setDefaultTimeout(90_000);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`) && dialog.dismiss());
  const isExpected = (text) => mayBeRefused && text.startsWith("Failed to load resource");
  page.on(
    "console",
    (message) =>
      message.type() === "error" && !isExpected(message.text()) && faults.push(message.text()),
  );
  page.on("request", (request) => request.url().startsWith(own) || faults.push(request.url()));
  try {
    await page.goto(url);
    await page.waitForSelector("h1:not(:text-is('Reading…'))");
    await settle(page);
    await use(page);
  } finally {
    await page.close();
    assert.deepEqual(faults, []);
  }
}

// Charts are drawn in the frame after their element appears.
export function settle(page) {
  return page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
  );
}

export async function click(page, role, name) {
  await page.getByRole(role, { name, exact: true }).click();
  await settle(page);
}

export const texts = (page, selector) => page.locator(selector).allTextContents();

export function tableRows(page, nth = 0) {
  return page.evaluate(
    (nth) =>
      [...document.querySelectorAll("tbody")[nth].rows].map((row) =>
        [...row.cells].map((cell) => cell.textContent),
      ),
    nth,
  );
}

// For a list that a loop of assertions goes over.
export function nonEmpty(list) {
  assert.ok(list.length > 0, "there is nothing to check");
  return list;
}

const UNITS = { µs: 1e-6, ms: 1e-3, s: 1, min: 60, h: 3600, "%": 0.01, "/s": 1, "": 1 };

// The text, such as "4.52 s", "2 min 03 s" or "85%", is the value rounded to its last digit.
export function assertShows(text, value) {
  const parts = [
    ...text.replaceAll(",", "").matchAll(/(\d+(?:\.(\d+))?) ?(µs|ms|min|h|s|%|\/s|)/g),
  ];
  assert.ok(Number.isFinite(value), `"${text}" is compared with ${value}`);
  assert.ok(parts.length, `"${text}" shows no number, but should show ${value}`);
  const shown = parts.reduce((sum, [, number, , unit]) => sum + number * UNITS[unit], 0);
  const [, , decimals = "", unit] = parts.at(-1);
  const slack = 0.5001 * UNITS[unit] * 10 ** -decimals.length;
  assert.ok(Math.abs(shown - value) <= slack, `"${text}" should show ${value}`);
}

// Runs in the page, which is several times as quick as a click with the mouse.
function press(buttons, text) {
  buttons.find((button) => button.textContent === text).click();
  return new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
}

// Opens each view with each of its options, and calls `look` on it.
export async function tour(page, look = () => {}) {
  const views = await texts(page, "[role=tab]");
  for (const view of views.length ? views : [null]) {
    if (view) await page.$$eval("[role=tab]", press, view);
    await look(view);
    for (const option of await texts(page, ".picker [aria-pressed=false]")) {
      await page.$$eval(".picker button", press, option);
      await look(view);
    }
    const blank = await page.evaluate(
      () =>
        [...document.querySelectorAll(".plot, .timeline")].filter((host) => {
          const canvas = host.querySelector("canvas") ?? host;
          const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
          return !data.some((red, i) => i % 4 === 0 && Math.abs(red - data[i + 2]) > 40);
        }).length,
    );
    assert.equal(blank, 0, `a chart of ${view} has no colour on it`);
  }
  return views;
}

// What the tooltip says after these keys, on the nth chart: its heading, then its values.
export async function readChart(page, nth, keys) {
  await page.mouse.move(0, 0);
  await page.locator(".plot").nth(nth).focus();
  await settle(page);
  for (const key of keys) await page.keyboard.press(key);
  await settle(page);
  return texts(page, ".tooltip h4, .tooltip .line b");
}

// The table is the command's, and its last row opens that application's report and leads back.
export async function assertFolder(page, folder, ...flags) {
  const applications = weirJson("explain", folder, ...flags).applications.filter(
    ({ job_rank }, i, all) => job_rank !== all[i - 1]?.job_rank,
  );
  await page.waitForSelector(".application");
  assert.deepEqual(
    await texts(page, ".application div > a"),
    nonEmpty(applications).map(({ name }) => name),
  );
  for (const [heading, key, unit] of [
    ["run time", "duration_s", 1],
    ["core time", "core_hours", 3600],
    ["wasted", "wasted_core_hours", 3600],
    flags.includes("--price") ? ["saving", "saved_cost", 1] : ["saving", "saved_core_hours", 3600],
  ])
    nonEmpty(await column(page, heading)).forEach((text, i) =>
      assertShows(text, applications[i][key] * unit),
    );
  await page.locator(".application div > a").last().click();
  await page.waitForSelector(".timeline");
  assert.equal(await page.textContent("h1"), answerOf("explain", applications.at(-1).source));
  await page.locator("nav a").last().click();
  await page.waitForSelector(".application");
  await tour(page);
}

// Runs `weir WORDS --listen`, until `use` is done. It gets { url, said, child }.
export async function serving(words, use, { env } = {}) {
  const child = spawn(binary, [...words, "--listen", "0"], {
    env: { ...process.env, ...env },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const kill = () => child.kill("SIGKILL");
  const ended = once(child, "exit");
  let said = "";
  process.on("exit", kill);
  child.stderr.on("data", (text) => (said += text));
  try {
    await until(() => /serving at .*\n/.test(said) || child.exitCode !== null);
    const [, url] = /serving at (http:\/\/[^/]+\/)/.exec(said) ?? assert.fail(said);
    await use({ url, said: () => said, child });
  } finally {
    process.off("exit", kill);
    child.kill("SIGCONT");
    child.kill();
    const [status] = await ended;
    assert.equal(status, 0, said);
  }
}

export async function until(holds) {
  for (const start = Date.now(); !(await holds()); await sleep(50))
    assert.ok(Date.now() - start < 90_000, `never: ${holds}`);
}

// The first paragraph that a command prints.
export function answerOf(...words) {
  return weir(...words)
    .split("\n\n")[0]
    .replaceAll("\n", " ");
}

export async function headlineIs(page, text) {
  await page.waitForFunction(
    (text) => text.startsWith(document.querySelector("h1").textContent),
    text,
  );
  await settle(page);
}

export const stateIs = (page, state) =>
  page.waitForSelector(`.status[data-state=${state}]`, { state: "attached" });

export const spanOf = async (page) =>
  (await page.getAttribute(".timeline[data-span]", "data-span")).split(",").map(Number);

// A folder that is removed at the end.
export function newScratch() {
  const scratch = mkdtempSync(`${tmpdir()}/weir-`);
  process.on("exit", () => rmSync(scratch, { recursive: true }));
  return scratch;
}

// Types into the fields of these labels, and presses the button.
export async function fill(page, values, button) {
  for (const [label, value] of Object.entries(values))
    await page.getByLabel(label, { exact: true }).fill(value);
  await click(page, "button", button);
}

// The cells under a heading.
export const column = (page, heading) => texts(page, `td[data-label="${heading}"]`);

// What the first Copy button within the selector puts on the clipboard.
export async function copied(page, within = "main") {
  await page.locator(`${within} .snippet button`).first().click();
  await page.getByText("Copied").waitFor();
  return page.evaluate(() => navigator.clipboard.readText());
}

// Nothing has to be scrolled to sideways.
export async function assertFitsWindow(page) {
  const outside = await page.$$eval(
    "html, td, .fields > *, .snippet",
    (all, width) =>
      all
        .filter((one) => one.getBoundingClientRect().left + one.scrollWidth > width + 1)
        .map((one) => one.textContent.slice(0, 80)),
    page.viewportSize().width,
  );
  assert.deepEqual(outside, []);
}
