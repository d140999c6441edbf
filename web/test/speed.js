// For bench/report.py. Prints the seconds until a report's timeline is drawn (the median of three
// openings), then the median and the 95th percentile of a frame's milliseconds while it moves.
import { launch, visit } from "./browser.js";
import { quantile, timeFrames } from "./frames.js";

const browser = await launch();
const [openings, frames] = [[], []];
for (let round = 0; round < 3; round++)
  await visit(browser, `file://${process.argv[2]}`, async (page) => {
    await page.waitForSelector(".timeline[data-span]", { state: "attached" });
    openings.push((await page.evaluate(() => performance.now())) / 1000);
    frames.push(...(await page.evaluate(timeFrames)));
  });
await browser.close();
console.log(quantile(openings, 0.5), quantile(frames, 0.5), quantile(frames, 0.95));
