// The dashboard's entry: links, forms and the event stream. The server renders the rest.
import "./actions.js";
import "./attention.js";
import "./time/clock.js";
import "./forms/drafts.js";
import "./filter.js";
import "./forms/first-seen.js";
import "./focus.js";
import "./jobs.js";
import "./log.js";
import "./menus.js";
import "./palette.js";
import "./forms/record-picker.js";
import "./retries.js";
import "./forms/typed-text.js";
import { CREDENTIAL_KEY } from "./controller-only.js";
import { byId, delegate, htmx, on } from "./dom.js";
import { load, markOffline, navigate, refresh, refreshSoon } from "./page.js";
import { pairFromUrl } from "./pairing.js";
import { applyTheme, credential, headers, switchTheme } from "./session.js";

const RETRY_MS = 2_000;

const events = byId("events");

/** The controller measures memory and CPU only for a page that shows them. */
const streamUrl = () => `/api/events?sample=${byId("frame").dataset.sampledTopics ?? ""}`;

function listen() {
  const stream = document.createElement("div");
  stream.setAttribute("hx-sse:connect", streamUrl());
  events.replaceChildren(stream);
  htmx.process(stream);
}

on("wts:rendered", () => {
  if ("unpaired" in byId("frame").dataset) events.replaceChildren();
  else if (events.firstElementChild?.getAttribute("hx-sse:connect") !== streamUrl()) listen();
});

on("htmx:config:request", ({ ctx }) => Object.assign(ctx.request.headers, headers()));

on("changed", ({ data }) => {
  if (document.body.classList.contains("is-offline")) refresh();
  document.body.classList.remove("is-offline");
  const wanted = ["connected", ...(byId("frame").dataset.topics?.split(" ") ?? [])];
  if (/** @type {string[]} */ (JSON.parse(data)).some((topic) => wanted.includes(topic))) refreshSoon();
});

on("htmx:sse:error", ({ status }) => {
  if (status !== 401) return markOffline();
  document.body.classList.remove("is-offline");
  // The stream would go on trying its old token.
  followCredential();
});

// htmx reconnects only a stream that has once been open.
on("htmx:error", ({ ctx }) => {
  if (!events.contains(ctx?.sourceElement ?? null)) return;
  markOffline();
  setTimeout(listen, RETRY_MS);
});

/** The next render opens an event stream with the new credential. */
function followCredential() {
  events.replaceChildren();
  refresh();
}

on("wts:credential", followCredential);

// A page that gave its credential up has no stream to tell it that the controller is back.
on("wts:answering", () => {
  if (credential()) return;
  document.body.classList.remove("is-offline");
  followCredential();
});

delegate("click", "[data-refresh]", refresh);
delegate("click", "[data-switch-theme]", switchTheme);
delegate("click", "[data-language]", ({ dataset }) => {
  localStorage.setItem("language", dataset.language ?? "");
  void load();
});

delegate("click", 'a[href="/"], a[href^="/?"]', (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const url = new URL(link.getAttribute("href") ?? "", location.href);
  const { keep = "" } = link.dataset;
  const kept = new URLSearchParams(location.search).get(keep);
  if (kept) url.searchParams.set(keep, kept);
  navigate(url.href);
});

delegate("submit", "form:not([hx-post])", (element, event) => {
  const form = /** @type {HTMLFormElement} */ (element);
  event.preventDefault();
  const fields = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
  if (form.getAttribute("method") === "get") navigate(`/?${fields}`);
});

delegate("change", "form[data-instant] select", (select) => select.closest("form")?.requestSubmit());

const arrive = () => pairFromUrl().then(load);

history.scrollRestoration = "manual";
addEventListener("popstate", arrive);
// Another tab may have paired, or changed a preference.
addEventListener("storage", (event) => {
  applyTheme();
  if (/** @type {StorageEvent} */ (event).key === CREDENTIAL_KEY) followCredential();
  else refresh();
});
applyTheme();
void arrive();
