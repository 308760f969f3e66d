// Fetches the view that the URL names, and fetches it again when it may have changed.
import { CpuBudget } from "./budget.js";
import { all, byId, htmx } from "./dom.js";
import { get } from "./session.js";

const MIN_PAUSE_MS = 150;
/** The page may stay after all, as for a download. */
const LEAVING_MS = 1_000;

const budget = new CpuBudget(0.06);

const app = byId("app");

let newestLoad = 0;
let shownView = "none";
let shownText = "";
let shownStatus = 0;
let loading = false;
let stale = false;
let pausedUntil = 0;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let planned;

let leftAt = -Infinity;
addEventListener("beforeunload", () => {
  leftAt = performance.now();
});

/** Firefox fails the requests of a page that is being left or reloaded. That says nothing about the controller. */
export const isLeaving = () => performance.now() - leftAt < LEAVING_MS;

export function markOffline() {
  if (!isLeaving()) document.body.classList.add("is-offline");
}

const currentView = () => `${localStorage.getItem("language")} ${location.search}`;

/** @type {(text: string) => Promise<void>} */
async function showNewView(text) {
  const isFirst = shownView === "none";
  const focusedLink = document.activeElement?.closest("nav a")?.getAttribute("href");
  shownView = currentView();
  await htmx.swap({ text, target: app, sourceElement: app, swap: "innerHTML" });
  document.dispatchEvent(new Event("wts:arrived"));
  for (const link of all("nav [aria-current]")) link.scrollIntoView({ block: "nearest", inline: "center" });
  scrollTo(0, history.state?.scrollY ?? 0);
  if (isFirst || document.activeElement !== document.body) return;
  // The keyboard goes on from the tab that it chose, else from the new content.
  const sameLink = all("nav a").find((link) => link.getAttribute("href") === focusedLink);
  (sameLink ?? document.getElementById("main"))?.focus({ preventScroll: true });
}

/** @type {(node: Node) => node is HTMLInputElement | HTMLTextAreaElement} */
const isField = (node) => node instanceof HTMLInputElement || node instanceof HTMLTextAreaElement;

// htmx overwrites a field that has no focus when its default changes. With the new default in place, it sees no change.
htmx.registerExtension("keep-typed-text", {
  /** @type {(element: Element, nodes: { oldNode: Node, newNode: Node }) => void} */
  htmx_before_morph_node(_, { oldNode, newNode }) {
    if (isField(oldNode) && isField(newNode) && oldNode.type !== "checkbox" && oldNode.value !== oldNode.defaultValue)
      oldNode.defaultValue = newNode.defaultValue;
  },
});

/** What a button or link does. @type {(control: Element) => string} */
const controlPurpose = (control) => ["hx-post", "hx-vals", "href"].map((name) => control.getAttribute(name)).join(" ");

/** A morph pairs controls by their place, so the one that has the focus may become another. @type {(text: string) => Promise<void>} */
async function morph(text) {
  const control = document.activeElement?.closest("button[hx-post], a[href]");
  const purpose = control && controlPurpose(control);
  const group = control?.parentElement?.closest("[id]");
  const menuButton = control?.closest(".menu")?.querySelector("summary");
  await htmx.swap({ text, target: app, sourceElement: app, swap: "innerMorph" });
  const now = document.activeElement;
  if (!group || (now !== control && now !== document.body) || (now && controlPurpose(now) === purpose)) return;
  (all("button, a", group).find((other) => controlPurpose(other) === purpose) ?? menuButton)?.focus({
    preventScroll: true,
  });
}

/** The same view is morphed, which keeps focus, typed text and open menus. */
export async function load() {
  const id = ++newestLoad;
  const startedAt = performance.now();
  loading = true;
  stale = false;
  clearTimeout(planned);
  document.body.classList.toggle("is-loading", currentView() !== shownView);
  try {
    const response = await get(`/ui/page${location.search}`);
    if (currentView() === shownView) budget.spend(response);
    const text = await response.text();
    if (id !== newestLoad) return;
    // Losing or gaining a credential starts afresh, so that nothing that was skipped by a morph stays on screen.
    const isSameView = currentView() === shownView && response.status === shownStatus;
    shownStatus = response.status;
    if (!isSameView) await showNewView(text);
    else if (text !== shownText) await morph(text);
    shownText = text;
    document.documentElement.lang = byId("frame").lang;
    document.dispatchEvent(new CustomEvent("wts:rendered", { detail: { isNewest: id === newestLoad } }));
  } catch {
    markOffline();
  } finally {
    if (id === newestLoad) {
      loading = false;
      document.body.classList.remove("is-loading");
      pausedUntil = performance.now() + Math.max(performance.now() - startedAt, MIN_PAUSE_MS);
      if (stale) refreshSoon();
    }
  }
}

export function refresh() {
  if (loading) stale = true;
  else void load();
}

/**
 * Refreshes after an event. It pauses for as long as the last load took, and longer once a flood of events
 * has spent the budget.
 */
export function refreshSoon() {
  clearTimeout(planned);
  planned = setTimeout(refresh, Math.max(pausedUntil - performance.now(), budget.restMs()));
}

/** Draws the view again even if the server's text is the same: part of it was held back. */
export function redraw() {
  shownText = "";
  refresh();
}

/** @type {(url: string) => void} */
export function navigate(url) {
  history.replaceState({ scrollY }, "");
  if (new URL(url, location.href).href !== location.href) history.pushState(null, "", url);
  void load();
}

/** Notes in the URL something that the page already shows. @type {(name: string, value: string) => void} */
export function setParameter(name, value) {
  const isShown = currentView() === shownView;
  const url = new URL(location.href);
  if (value) url.searchParams.set(name, value);
  else url.searchParams.delete(name);
  history.replaceState(history.state, "", url);
  if (isShown) shownView = currentView();
}
