// Texts that change with the clock. The server writes them first, and the browser keeps them current.

/** @typedef {[unit: "year" | "month" | "day" | "hour" | "minute" | "second", seconds: number]} Unit */
/** @typedef {(language: string, ms: number) => string} Format */

/** @type {Unit[]} */
const UNITS = [
  ["year", 365 * 86_400],
  ["month", 30 * 86_400],
  ["day", 86_400],
  ["hour", 3_600],
  ["minute", 60],
];

/** Making one takes far longer than using it. @type {Record<string, Intl.RelativeTimeFormat>} */
const relativeFormats = {};

/** @type {(units: Unit[], seconds: number) => Unit} */
const largestUnit = (units, seconds) => units.find(([, size]) => Math.abs(seconds) >= size) ?? ["second", 1];

/** "5 min ago" or "in 2 hr", for what happened `ms` ago. @type {Format} */
function relative(language, ms) {
  const seconds = -ms / 1000;
  const [unit, size] = largestUnit(UNITS, seconds);
  relativeFormats[language] ??= new Intl.RelativeTimeFormat(language, { style: "short", numeric: "auto" });
  return relativeFormats[language].format(unit === "second" && seconds <= 0 ? 0 : Math.round(seconds / size), unit);
}

/** "2.5 min". @type {Format} */
function duration(language, ms) {
  const [unit, size] = ms >= 5_400_000 ? ["hour", 3_600_000] : ms >= 100_000 ? ["minute", 60_000] : ["second", 1_000];
  const amount = Math.max(ms / size, 0.1);
  return amount.toLocaleString(language, { style: "unit", unit, maximumFractionDigits: amount < 10 ? 1 : 0 });
}

/** "3 days": whole units, and none above a day. @type {Format} */
function uptime(language, ms) {
  const seconds = Math.max(ms / 1000, 0);
  const [unit, size] = largestUnit(UNITS.slice(2), seconds);
  return Math.floor(seconds / size).toLocaleString(language, { style: "unit", unit });
}

/** As `duration`, for what is still to come. @type {Format} */
function countdown(language, ms) {
  return duration(language, -ms);
}

export const TIME_FORMATS = { relative, duration, uptime, countdown };
