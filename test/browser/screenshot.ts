// Writes the README's picture: the board of `wts demo`.
import { join } from "node:path";
import { openBrowser } from "../support/browser.ts";
import { startDemo } from "../support/demo.ts";
import { follow, press } from "../support/pages.ts";
import { ROOT } from "../support/programs.ts";
import { Sandbox } from "../support/sandbox.ts";

/** Memory and CPU are sampled only while someone looks, and a sparkline needs a few samples. */
const SAMPLES = 12;

await using box = new Sandbox();
const demo = await startDemo(box, "--no-open");
const { page } = await openBrowser(box, { viewport: { width: 1440, height: 660 }, deviceScaleFactor: 2 });
await page.goto(demo.url);
await follow(page, "web");
for (let sample = 0; sample < SAMPLES; sample++) {
  await page.waitForTimeout(1_000);
  await press(page, "Refresh");
}
await page.locator("h1").click();
await page.screenshot({ path: join(ROOT, "docs/screenshot.png") });
