// The inbox's keys, and the pause that keeps a press meant for one request from reaching the next.
const SETTLE_MS = 600;

/** @type {(selector: string, root?: ParentNode) => HTMLElement[]} */
const all = (selector, root = document) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);
const root = document.documentElement;

/** The ids of the things to answer, as last drawn. @type {string[]} */
let drawn = [];
/** The item that has the focus, or had it when it went. @type {{ id: string, place: number } | undefined} */
let chosen;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let settling;

function settle() {
  root.toggleAttribute("data-settling", true);
  clearTimeout(settling);
  settling = setTimeout(() => root.toggleAttribute("data-settling", false), SETTLE_MS);
}

/** @type {(item: HTMLElement | undefined) => void} */
function choose(item) {
  item?.focus({ preventScroll: true });
  item?.scrollIntoView({ block: "nearest" });
}

document.addEventListener("focusin", ({ target }) => {
  const item = target instanceof Element ? target.closest(".inbox-item") : null;
  chosen = item instanceof HTMLElement ? { id: item.id, place: all(".inbox-item").indexOf(item) } : undefined;
});

document.addEventListener("wts:arrived", () => {
  drawn = [];
  chosen = undefined;
});

document.addEventListener("wts:rendered", () => {
  const now = all("[data-pinned]").map(({ id }) => id);
  if (drawn.some((id, place) => now[place] !== undefined && now[place] !== id)) settle();
  drawn = now;
  if (!chosen) return;
  const items = all(".inbox-item");
  const same = document.getElementById(chosen.id);
  if (!same) settle();
  if (same && document.activeElement !== document.body) chosen.place = items.indexOf(same);
  else choose(same ?? items[chosen.place] ?? items.at(-1));
});

/** @type {(event: KeyboardEvent, item: HTMLElement | undefined) => (() => void) | undefined} */
function findAction({ key, target, repeat }, item) {
  const items = all(".inbox-item");
  const step = { j: 1, k: -1, ...(target === item && { ArrowDown: 1, ArrowUp: -1 }) }[key];
  if (step) return () => choose(item ? items[items.indexOf(item) + step] : items[0]);
  // Someone whose reply has vanished under their hands is still typing it, so the pause lasts until they stop.
  if (root.hasAttribute("data-settling")) return key.length === 1 ? settle : undefined;
  if (!item || repeat) return undefined;
  if (key === "r") return () => all("textarea, input:not([type=hidden])", item)[0]?.focus();
  if (key === "e") return () => all("[data-done] button", item)[0]?.click();
  if (key === "o" || (key === "Enter" && target === item)) return () => all("[data-open]", item)[0]?.click();
  return /^[1-9]$/.test(key) ? () => all("[data-options] > button", item)[Number(key) - 1]?.click() : undefined;
}

document.addEventListener("keydown", (event) => {
  const { target, key, ctrlKey, metaKey, altKey } = event;
  if (!(target instanceof HTMLElement) || document.querySelector("dialog[open]")) return;
  const item = all(".inbox-item").find((one) => one.contains(target));
  if (key === "Enter" && (ctrlKey || metaKey) && target.matches("[data-message]"))
    target.closest("form")?.requestSubmit();
  if (key === "Escape") choose(item);
  if (ctrlKey || metaKey || altKey || target.matches("input, textarea, select") || !document.getElementById("inbox"))
    return;
  const act = findAction(event, item);
  if (act) event.preventDefault();
  act?.();
});
