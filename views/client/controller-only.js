// While the controller is stopped, another server can take its port, and with it this origin. An open page must
// neither send it a credential nor show what it answers. The worker keeps that server's own pages out, but a forced
// reload goes around it and plain HTTP has none. So a page that meets such a server also erases the stored credential.
// The worker's own page embeds this file, so it imports nothing.
export const CREDENTIAL_KEY = "token";

const MARK = "x-switcher-controller";
/** No other server takes the port so soon after the controller has answered there. */
const FRESH_MS = 1_000;
const PROBE_TIMEOUT_MS = 15_000;
const WATCH_MS = 500;

const plainFetch = fetch.bind(window);

let answeredAt = Number.NEGATIVE_INFINITY;
/** The element of the event stream, while that is open. @type {Element | undefined} */
let stream;
/** Shared, so that requests keep their order. @type {Promise<unknown> | undefined} */
let probe;
/** Set while the controller is away. @type {ReturnType<typeof setInterval> | undefined} */
let watch;

function doubt() {
  stream = undefined;
  answeredAt = Number.NEGATIVE_INFINITY;
}

/** A proxy in front of the stopped controller answers too, with a failure or a refusal of its own. @type {(response: Response) => boolean} */
const isFromOtherServer = ({ status }) => status < 400 || status === 404;

function watchForOtherServer() {
  watch ??= setInterval(() => lookWhoAnswers().catch(() => {}), WATCH_MS);
}

function endWatch() {
  if (watch === undefined) return;
  clearInterval(watch);
  watch = undefined;
  document.dispatchEvent(new Event("wts:answering"));
}

/** @type {(input: RequestInfo | URL, options?: RequestInit) => Promise<Response>} */
async function ask(input, options) {
  const response = await plainFetch(input, options).catch((error) => {
    answeredAt = Number.NEGATIVE_INFINITY;
    if (error.name !== "AbortError") watchForOtherServer();
    throw error;
  });
  if (!response.headers.has(MARK)) {
    doubt();
    watchForOtherServer();
    if (isFromOtherServer(response)) localStorage.removeItem(CREDENTIAL_KEY);
    void response.body?.cancel();
    throw new TypeError("The controller did not answer.");
  }
  answeredAt = performance.now();
  if (response.ok) endWatch();
  return response;
}

function lookWhoAnswers() {
  const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
  probe ??= ask("/assets/icon.svg", { method: "HEAD", signal }).finally(() => (probe = undefined));
  return probe;
}

// A hidden tab's stream rests, and so would not notice the controller's end.
const isThere = () => (stream?.isConnected && !document.hidden) || performance.now() - answeredAt < FRESH_MS;

/** @type {typeof ask} */
async function askController(input, options) {
  if (!isThere() || probe) await lookWhoAnswers();
  return ask(input, options);
}

// htmx reconnects a stream with the global one.
Object.assign(window, { fetch: askController });

document.addEventListener("htmx:sse:after:connection", ({ target }) => (stream = /** @type {Element} */ (target)));
// This comes as soon as a stream has ended.
document.addEventListener("htmx:sse:before:connection", doubt);

export function keepOtherPagesOut() {
  // The worker carries its page in one language, and its own request cannot have our header.
  const query = new URLSearchParams({ language: localStorage.getItem("language") || navigator.language });
  // Browsers have no service workers on plain HTTP, except on this machine's own names.
  navigator.serviceWorker?.register(`/assets/origin-guard.js?${query}`, { scope: "/" }).catch(() => {});
}
