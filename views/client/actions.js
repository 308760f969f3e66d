// What happens around an action: the question before it, the busy mark during it and the toast after it.
import { all, byId, delegate, htmx, on } from "./dom.js";
import { isLeaving, load, navigate } from "./page.js";
import { get } from "./session.js";

function reportNoAnswer() {
  if (isLeaving()) return;
  byId("toasts").append(/** @type {HTMLTemplateElement} */ (byId("not-sent")).content.cloneNode(true));
}

/** Fetches something that the reader asked for. Nothing, once a toast says why it failed. @type {(path: string) => Promise<Response | undefined>} */
export const getOrReport = (path) => orReport(get(path));

/** As `getOrReport`, for any request. @type {(request: Promise<Response>) => Promise<Response | undefined>} */
export async function orReport(request) {
  const response = await request.catch(() => undefined);
  if (!response) return void reportNoAnswer();
  if (!response.headers.has("x-switcher-failure")) return response;
  const target = byId("toasts");
  await htmx.swap({ text: await response.text(), target, sourceElement: target, swap: "beforeend" });
}

on("htmx:confirm", ({ ctx, issueRequest, dropRequest }, event) => {
  event.preventDefault();
  const dialog = /** @type {HTMLDialogElement} */ (byId("confirmation"));
  // A ticked box may add to what the action does.
  const form = ctx.sourceElement?.closest("form");
  const notes = form ? all("[data-confirm-note]:checked", form).map(({ dataset }) => dataset.confirmNote) : [];
  byId("question").textContent = [ctx.confirm, ...notes].join("\n");
  dialog.returnValue = "";
  dialog.onclose = () => {
    byId("question").textContent = "";
    if (dialog.returnValue === "yes") issueRequest();
    else dropRequest();
  };
  // A dialog gives the focus back to where it was, and by then a menu's item is hidden.
  ctx.sourceElement?.closest(".menu-items > button")?.closest(".menu")?.querySelector("summary")?.focus();
  dialog.showModal();
});

delegate("click", "#confirmation button", (button) =>
  button.closest("dialog")?.close(button.getAttribute("value") ?? ""),
);

on("htmx:before:request", ({ ctx }) => {
  // A menu has closed by now, so its button shows that the item is at work.
  ctx.sourceElement?.closest(".menu")?.setAttribute("data-busy", "");
  ctx.sourceElement?.setAttribute("data-busy", "");
});

on("htmx:finally:request", ({ ctx }) => {
  ctx.sourceElement?.closest(".menu")?.removeAttribute("data-busy");
  ctx.sourceElement?.removeAttribute("data-busy");
});

on("htmx:error", ({ ctx }) => {
  if (!ctx?.sourceElement?.matches("[hx-post]")) return;
  ctx.sourceElement.closest(".toast.working")?.remove();
  reportNoAnswer();
});

// Sent by the server when an action has worked.
on("wts:done", ({ url, from = "" }, { target }) => {
  if (target instanceof HTMLFormElement && "reset" in target.dataset) target.reset();
  if (target instanceof HTMLButtonElement || target instanceof HTMLFormElement) target.closest(".toast")?.remove();
  // A menu's buttons closed it when they were pressed.
  if (target instanceof HTMLFormElement) target.closest("details.menu")?.removeAttribute("open");
  // Someone who has gone elsewhere in the meantime may be typing there.
  if (url && new URL(from, location.href).search === location.search) navigate(url);
  // Not `refresh`, which would first show a page that was asked for before the action.
  else void load();
});

/** A failure that the page itself shows in full is only named in its toast. */
function shortenRepeatedFailures() {
  const shown = all("#app [data-failure]").map(({ dataset }) => dataset.failure);
  for (const failure of all("#toasts [data-failure]"))
    failure.toggleAttribute("data-repeated", shown.includes(failure.dataset.failure));
}

on("wts:rendered", shortenRepeatedFailures);
new MutationObserver(shortenRepeatedFailures).observe(byId("toasts"), { childList: true });

delegate("click", "[data-dismiss]", (button) => button.closest(".toast")?.remove());
// On the window, so that a menu or a terminal has the key first.
addEventListener("keydown", (event) => {
  const { key, defaultPrevented, isComposing } = /** @type {KeyboardEvent} */ (event);
  if (key !== "Escape" || defaultPrevented || isComposing || document.querySelector("dialog[open]")) return;
  all("#toasts [data-dismiss]").at(-1)?.closest(".toast")?.remove();
});
delegate("animationend", ".toast", (toast, { animationName }) => animationName === "fade" && toast.remove());
