// Keeps times current by the browser's own clock, so that a page is not fetched again merely because time passes.
import { all, on } from "../dom.js";
import { refreshSoon } from "../page.js";
import { TIME_FORMATS } from "./time-text.js";
import { layOutTimeline } from "./timeline.js";

/** @type {WeakMap<Element, number>} */
const expired = new WeakMap();

/** @type {(timeline: HTMLElement) => void} */
function moveBars(timeline) {
  const shapes = layOutTimeline(JSON.parse(timeline.dataset.bars ?? "[]"), Date.now(), document.documentElement.lang);
  for (const element of all("[data-shape]", timeline)) {
    const { text, ...attributes } = shapes[element.dataset.shape ?? ""] ?? {};
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    if (text !== undefined) element.textContent = text;
  }
}

function updateTimes() {
  if (document.hidden) return;
  for (const time of all("time[data-clock]")) {
    const format = TIME_FORMATS[/** @type {keyof typeof TIME_FORMATS} */ (time.dataset.clock)];
    const at = Date.parse(time.getAttribute("datetime") ?? "");
    const ms = Date.now() - at;
    const text = format(document.documentElement.lang, ms);
    if (time.textContent !== text) time.textContent = text;
    // A forecast that has not come true. No event tells of that, and only the server has the next one.
    if (time.dataset.clock === "countdown" && ms >= 0 && ms < 2_000 && expired.get(time) !== at) {
      expired.set(time, at);
      refreshSoon();
    }
  }
  for (const timeline of all("[data-bars]")) moveBars(timeline);
}

setInterval(updateTimes, 1_000);
on("wts:rendered", updateTimes);
