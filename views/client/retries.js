// Takes a failure's toast away when its action is tried again, since the new outcome takes its place.
import { all, on } from "./dom.js";

/** A form's buttons that call one operation count as one action. @type {(control: Element) => string} */
const nameAction = (control) =>
  `${control.getAttribute("hx-post")} ${(control.closest("form") ?? control).getAttribute("hx-vals")}`;

/** The action that a request belongs to. @type {WeakMap<object, string>} */
const actions = new WeakMap();

on("htmx:before:request", ({ ctx }) => {
  const source = ctx.sourceElement;
  if (!source?.matches("[hx-post]")) return;
  // A job or a remedy goes on from the toast of its action.
  const toast = source.closest(".toast");
  const action = toast ? toast.getAttribute("data-action") : nameAction(source);
  if (action) actions.set(ctx, action);
  if (!toast) for (const failure of all("#toasts .toast.bad")) if (failure.dataset.action === action) failure.remove();
});

on("htmx:after:request", ({ ctx }) => {
  const action = actions.get(ctx);
  if (!action) return;
  const answer = Object.assign(document.createElement("template"), { innerHTML: ctx.text });
  const toast = answer.content.querySelector(".toast");
  if (!toast) return;
  toast.setAttribute("data-action", action);
  ctx.text = answer.innerHTML;
});
