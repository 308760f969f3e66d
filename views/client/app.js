// The dashboard's only script of its own: the token, navigation, and refreshing on events. The server renders the rest.

/** @typedef {{ sourceElement?: Element, request: { headers: Record<string, string> }, response?: { status: number } }} RequestContext */
/** @typedef {{ ctx: RequestContext, data: string, status?: number, value?: string, url?: string }} Detail */

const { htmx } = /** @type {{ htmx: import("htmx.org").Htmx }} */ (/** @type {unknown} */ (window));
const app = /** @type {HTMLElement} */ (document.getElementById("app"));
const events = /** @type {HTMLElement} */ (document.getElementById("events"));

/** @type {(name: string, handle: (detail: Detail, target: Element) => void) => void} */
const on = (name, handle) =>
  document.addEventListener(name, (event) =>
    handle(/** @type {CustomEvent} */ (event).detail, /** @type {Element} */ (event.target)),
  );

/** @type {(link: string) => boolean} */
const pair = (link) => {
  const token = link.trim().match(/(?:^|#token=)([\w-]+)$/)?.[1];
  if (token) localStorage.setItem("token", token);
  return Boolean(token);
};

/** @type {() => Record<string, string>} */
const headers = () => ({
  authorization: `Bearer ${localStorage.getItem("token") ?? ""}`,
  "x-switcher-credential": encodeURIComponent(sessionStorage.getItem("credential") ?? ""),
  "x-switcher-language": localStorage.getItem("language") ?? "",
  "x-switcher-time-zone": Intl.DateTimeFormat().resolvedOptions().timeZone,
});

let newestLoad = 0;
let shownSearch = "none";
let loading = false;
let stale = false;

/** Fetches the current view. The same view is morphed, which keeps focus, typed text and open menus. */
async function load() {
  const id = ++newestLoad;
  const { search } = location;
  loading = true;
  try {
    const text = await (await fetch(`/ui/page${search}`, { headers: headers() })).text();
    if (id !== newestLoad) return;
    const isNewView = search !== shownSearch;
    shownSearch = search;
    await htmx.swap({ text, target: app, sourceElement: app, swap: isNewView ? "innerHTML" : "innerMorph" });
    if (isNewView) scrollTo(0, 0);
    afterRender();
  } catch {
    document.body.classList.add("is-offline");
  } finally {
    if (id === newestLoad) {
      loading = false;
      if (stale) refresh();
    }
  }
}

function refresh() {
  stale = loading;
  if (!loading) void load();
}

function afterRender() {
  const frame = /** @type {HTMLElement} */ (document.getElementById("frame"));
  document.title = frame.dataset.title ?? "";
  document.documentElement.lang = frame.lang;
  for (const log of document.querySelectorAll("[data-follow]:not([data-paused])")) log.scrollTop = log.scrollHeight;
  if ("unpaired" in frame.dataset) events.replaceChildren();
  else if (!events.firstChild) listen();
  document.dispatchEvent(new Event("wts:rendered"));
}

function listen() {
  const stream = document.createElement("div");
  stream.setAttribute("hx-sse:connect", "/api/events");
  events.replaceChildren(stream);
  htmx.process(stream);
}

/** @type {(url: string) => void} */
const navigate = (url) => {
  history.pushState(null, "", url);
  void load();
};

on("htmx:config:request", ({ ctx }) => Object.assign(ctx.request.headers, headers()));
on("htmx:before:request", ({ ctx }) => ctx.sourceElement?.setAttribute("data-busy", ""));
on("htmx:finally:request", ({ ctx }) => ctx.sourceElement?.removeAttribute("data-busy"));

on("changed", ({ data }) => {
  document.body.classList.remove("is-offline");
  const wanted = ["connected", ...(document.getElementById("frame")?.dataset.topics?.split(" ") ?? [])];
  if (/** @type {string[]} */ (JSON.parse(data)).some((topic) => wanted.includes(topic))) refresh();
});

on("htmx:sse:error", ({ status }) => {
  document.body.classList.toggle("is-offline", status !== 401);
  if (status === 401) refresh();
});

// Sent by the server when an action has worked.
on("wts:done", ({ url }, source) => {
  if (source instanceof HTMLFormElement && "reset" in source.dataset) source.reset();
  source.closest?.("details.menu")?.removeAttribute("open");
  if (url) navigate(url);
  else refresh();
});

// For a feature that has changed the second credential: the event stream must be opened with the new one.
on("wts:credential", () => {
  listen();
  refresh();
});

document.addEventListener("click", (event) => {
  const target = /** @type {Element} */ (event.target);
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!menu.contains(target) || target.closest(".menu-items > :is(a, button)")) menu.removeAttribute("open");
  }
  target.closest("[data-dismiss]")?.closest(".toast")?.remove();
  const language = target.closest("[data-language]")?.getAttribute("data-language");
  if (language) localStorage.setItem("language", language);
  if (language || target.closest("[data-refresh]")) refresh();

  const href = target.closest("a")?.getAttribute("href") ?? "";
  if (!/^\/(\?|$)/.test(href) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  navigate(href);
});

document.addEventListener("keydown", ({ key }) => {
  const menu = key === "Escape" ? document.querySelector("details.menu[open]") : null;
  menu?.removeAttribute("open");
  menu?.querySelector("summary")?.focus();
});

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.matches("[hx-post]")) return;
  event.preventDefault();
  const fields = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
  if (form.matches("#pair") && pair(fields.get("link") ?? "")) refresh();
  if (form.getAttribute("method") === "get") navigate(`/?${fields}`);
});

document.addEventListener(
  "scroll",
  ({ target }) => {
    if (!(target instanceof HTMLElement) || !("follow" in target.dataset)) return;
    target.toggleAttribute("data-paused", target.scrollHeight - target.scrollTop - target.clientHeight > 24);
  },
  true,
);

document.addEventListener("animationend", ({ target, animationName }) => {
  if (animationName === "fade" && target instanceof Element) target.remove();
});

function arrive() {
  // The secret leaves the address bar, and so the history, at once.
  if (location.hash.startsWith("#token=") && pair(location.hash))
    history.replaceState(null, "", location.pathname + location.search);
  void load();
}

addEventListener("popstate", arrive);
// Another tab may have paired.
addEventListener("storage", refresh);
arrive();
