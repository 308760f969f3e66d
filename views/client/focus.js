// When what has the focus goes away, the keyboard carries on from the same place and not from the top of the page.
import { all, byId, delegate, on } from "./dom.js";

/** These come and go above the page, and give the focus back to it. */
const OVERLAY = "#toasts, dialog";
/** Never a button, so that a second Enter cannot run an action that nobody chose. */
const HARMLESS = "a[href], summary";

/** @typedef {{ parent: Element, index: number }} Step */

/** What last had the focus in the page, and its place in each of its ancestors. @type {{ element: HTMLElement, steps: Step[] } | undefined} */
let last;
let isInOverlay = false;

/** @type {(element: HTMLElement) => void} */
function remember(element) {
  const steps = [];
  for (let child = element; child.parentElement; child = child.parentElement)
    steps.push({ parent: child.parentElement, index: [...child.parentElement.children].indexOf(child) });
  last = { element, steps };
}

/** @type {(element: Element) => boolean} */
const isUsable = (element) => element.checkVisibility() && !element.matches(":disabled");

/** The first link or menu from that place on, else the last one before it. @type {(step: Step) => HTMLElement | undefined} */
function findNeighbour({ parent, index }) {
  if (!parent.isConnected) return undefined;
  const candidates = [...parent.children].map((child) =>
    child.matches(HARMLESS) ? [/** @type {HTMLElement} */ (child)] : all(HARMLESS, child),
  );
  return candidates.slice(index).flat().find(isUsable) ?? candidates.slice(0, index).flat().findLast(isUsable);
}

/** Looks in ever wider circles. @type {(steps: Step[]) => HTMLElement | undefined} */
function findSuccessor([step, ...wider]) {
  return step && (findNeighbour(step) ?? findSuccessor(wider));
}

function recover() {
  const active = document.activeElement;
  if (active && active !== document.body && isUsable(active)) {
    // An update may have moved it.
    if (active === last?.element) remember(last.element);
    return;
  }
  if (!last) return;
  const { element, steps } = last;
  if (!isUsable(element)) findSuccessor(steps)?.focus({ preventScroll: true });
  else if (isInOverlay) element.focus({ preventScroll: true });
}

delegate("focusin", "*", (element) => {
  isInOverlay = element.closest(OVERLAY) !== null;

  if (!isInOverlay) remember(element);
  else if (!last && document.getElementById("main")) remember(byId("main"));
});

// Whoever points elsewhere has let go of it.
addEventListener("pointerdown", ({ target }) => {
  if (target instanceof Element && !target.closest(OVERLAY) && !last?.element.contains(target)) last = undefined;
});

on("wts:arrived", () => {
  last = undefined;
});

// Each comes after the page's other listeners, which may know a better place.
on("wts:rendered", () => queueMicrotask(recover));
addEventListener("click", recover);
delegate("close", "dialog", recover);
new MutationObserver(() => {
  // htmx gives the focus back to a button that it keeps, and needs a moment for that.
  if (isInOverlay) requestAnimationFrame(recover);
}).observe(byId("toasts"), { childList: true });
