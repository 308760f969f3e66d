// Shows typed text whose form is gone from the page, and marks the links to pages where some waits.
import { all, byId, delegate, on } from "../dom.js";

/** @typedef {{ page: string, text: string }} Unsent Part of what drafts.js and typed-text.js store for a form. */

/** @type {(href: string) => string} */
function pageKey(href) {
  const { searchParams } = new URL(href, location.href);
  searchParams.sort();
  return searchParams.toString();
}

/** @type {(control: { type: string }) => boolean} */
export const isTextField = ({ type }) => type === "textarea" || type === "text";

/** @type {(texts: string[]) => Unsent} */
export const describeText = (texts) => ({
  page: pageKey(location.href),
  text: texts.filter((text) => text.trim()).join("\n\n"),
});

/** @type {() => (Unsent & { key: string })[]} */
const listUnsent = () =>
  Object.entries(sessionStorage)
    .map(([key, stored]) => ({ key, ...(stored.startsWith("{") && JSON.parse(stored)) }))
    .filter(({ text }) => text);

/** Requests under way. Their own success may be what took a form away. @type {Set<object>} */
const sending = new Set();

/** @type {(key: string, text: string) => HTMLElement} */
function createPanel(key, text) {
  const template = /** @type {HTMLTemplateElement} */ (byId("unsent-text"));
  const panel = /** @type {HTMLElement} */ (template.content.firstElementChild?.cloneNode(true));
  panel.dataset.key = key;
  panel.querySelector("textarea")?.replaceChildren(text);
  return panel;
}

function show() {
  const place = document.getElementById("unsent");
  if (!place) return;
  const here = pageKey(location.href);
  const forms = all("form").map((form) => form.dataset.storageKey ?? form.getAttribute("id"));
  const absent = listUnsent().filter(({ key }) => !forms.includes(key));

  const elsewhere = new Set(absent.map(({ page }) => page).filter((page) => page !== here));
  for (const link of elsewhere.size > 0 ? all('#main a[href^="/?"]') : []) {
    if (elsewhere.has(pageKey(link.getAttribute("href") ?? ""))) link.dataset.unsent = place.dataset.mark;
  }

  const stranded = absent.filter(({ page }) => page === here);
  const panels = all("[data-key]", place);
  for (const panel of panels) if (!stranded.some(({ key }) => key === panel.dataset.key)) panel.remove();
  if (sending.size > 0) return;
  for (const { key, text } of stranded) {
    if (panels.some((panel) => panel.dataset.key === key)) continue;
    place.appendChild(createPanel(key, text)).scrollIntoView({ block: "nearest" });
  }
}

// After the other listeners, which put text back into its forms.
on("wts:rendered", () => queueMicrotask(show));

on("htmx:before:request", ({ ctx }) => ctx.sourceElement?.matches("form, .toast.working") && sending.add(ctx));
on("htmx:finally:request", ({ ctx }) => {
  if (sending.delete(ctx) && all(".toast.working").length === 0) setTimeout(show);
});

delegate("click", "#unsent [data-discard]", (button) => {
  sessionStorage.removeItem(button.closest("[data-key]")?.getAttribute("data-key") ?? "");
  show();
  byId("main").focus();
});
