// Usage: cell.js FILE. The report as a notebook's cell holds it: in a frame with no address.
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { launch } from "./browser.js";

const browser = await launch();
try {
  const page = await browser.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  await page.goto(pathToFileURL(process.argv[2]).href);
  const cell = page.frameLocator("iframe");
  const headline = await cell.locator("h1").textContent();
  const tabs = await cell.getByRole("tab").all();
  assert.ok(tabs.length > 1);
  for (const tab of tabs) {
    await tab.click();
    await tab.and(cell.locator("[aria-selected=true]")).waitFor();
  }
  assert.equal(await cell.locator("h1").textContent(), headline);
  assert.deepEqual(faults, []);
} finally {
  await browser.close();
}
