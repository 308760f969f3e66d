// Where the test queue's bars are at a moment. The server draws them first, and the browser keeps them moving.
import { TIME_FORMATS } from "./time-text.js";

/**
 * @typedef {Record<"startedAt" | "finishedAt" | "expectedStartAt", string | null>
 *   & Record<"expectedMs" | "durationMs", number | null>} Timing
 */

/** How long a bar is drawn for a run of unknown length, at least. */
const UNKNOWN_MS = 5_000;

/**
 * The solid part runs from `from` to `doneTo`, and the expected rest on to `to`.
 * @type {(runs: Timing[], now: number) => { from: number, doneTo: number, to: number }[]}
 */
function layOutBars(runs, now) {
  const guess = Math.max(UNKNOWN_MS, ...runs.map(({ expectedMs, durationMs }) => (durationMs ?? expectedMs ?? 0) / 2));
  // While a run takes longer than expected, all that wait move back with it.
  const delay = Math.max(
    0,
    ...runs.map(({ expectedStartAt }) => (expectedStartAt ? now - Date.parse(expectedStartAt) : 0)),
  );
  let latest = now;
  return runs.map(({ startedAt, finishedAt, expectedStartAt, expectedMs }) => {
    const from = startedAt ? Date.parse(startedAt) : expectedStartAt ? Date.parse(expectedStartAt) + delay : latest;
    const doneTo = finishedAt ? Date.parse(finishedAt) : startedAt ? now : from;
    const to = finishedAt ? doneTo : Math.max(from + (expectedMs ?? guess), doneTo);
    latest = Math.max(latest, to);
    return { from, doneTo, to };
  });
}

/**
 * The attributes of each shape, and the `text` of a label, by the shape's name.
 * @type {(runs: Timing[], now: number, language: string) => Record<string, Record<string, string>>}
 */
export function layOutTimeline(runs, now, language) {
  const bars = layOutBars(runs, now);
  const first = Math.min(now, ...bars.map(({ from }) => from));
  const last = Math.max(now + 1, ...bars.map(({ to }) => to));
  /** @type {(ms: number) => string} */
  const share = (ms) => `${((100 * ms) / (last - first)).toFixed(2)}%`;
  /** @type {(from: number, to: number, isShown: boolean) => Record<string, string>} */
  const span = (from, to, isShown) => ({
    x: share(from - first),
    width: isShown ? share(Math.max(to - from, (last - first) / 200)) : "0",
  });
  const x = share(now - first);
  const nowShare = (now - first) / (last - first);
  return {
    line: { x1: x, x2: x },
    now: { x, "text-anchor": nowShare < 0.05 ? "start" : nowShare > 0.95 ? "end" : "middle" },
    past: { text: nowShare > 0.25 ? `−${TIME_FORMATS.duration(language, now - first)}` : "" },
    future: { text: nowShare < 0.75 ? `+${TIME_FORMATS.duration(language, last - now)}` : "" },
    ...Object.fromEntries(
      bars.flatMap(({ from, doneTo, to }, index) => [
        [`ahead-${index}`, span(from, to, to > doneTo)],
        [`done-${index}`, span(from, doneTo, Boolean(runs[index]?.startedAt))],
      ]),
    ),
  };
}
