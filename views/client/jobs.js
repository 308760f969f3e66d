// Follows an action that became a job. Its progress toast is kept in the tab's storage, to be put back after a reload or
// a lost connection.
import { all, byId, htmx, on } from "./dom.js";

const PREFIX = "job:";
const TOAST = ".toast.working";

/** @type {(toast: Element) => string} */
const storageKey = (toast) => PREFIX + JSON.parse(toast.getAttribute("hx-vals") ?? "{}").jobId;

// The server sends a job's success to the control with this mark, just as a quick answer goes to it.
on(
  "wts:job-began",
  ({ jobId = "" }, { target }) => target instanceof Element && target.setAttribute("data-job", jobId),
);

on("htmx:after:request", ({ ctx: { sourceElement: source } }) => {
  // If the job goes on, the next toast is stored as soon as it asks.
  if (source?.matches(TOAST)) sessionStorage.removeItem(storageKey(source));
});

on("htmx:before:request", ({ ctx: { sourceElement: source } }) => {
  if (source?.matches(TOAST)) sessionStorage.setItem(storageKey(source), source.outerHTML);
});

function resume() {
  const shown = all(TOAST).map(storageKey);
  const target = byId("toasts");
  for (const [key, text] of Object.entries(sessionStorage)) {
    if (key.startsWith(PREFIX) && !shown.includes(key))
      void htmx.swap({ text, target, sourceElement: target, swap: "beforeend" });
  }
}

on("changed", ({ data }) => JSON.parse(data).includes("connected") && resume());
