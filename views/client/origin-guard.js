// The service worker. It lets no page and no script run on this origin unless the controller has served it.
/** @typedef {Event & { request: Request, respondWith(answer: Promise<Response>): void, waitUntil(work: unknown): void, addRoutes?(rule: object): unknown }} WorkerEvent */

const worker =
  /** @type {{ refusalPage: string, skipWaiting(): unknown, clients: { claim(): unknown }, addEventListener(name: string, handle: (event: WorkerEvent) => void): void }} */ (
    /** @type {unknown} */ (self)
  );

const REFUSAL_HEADERS = {
  "content-type": "text/html; charset=utf-8",
  "content-security-policy":
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; connect-src 'self'; frame-ancestors 'none'",
};

/** @type {(request: Request) => Promise<Response>} */
async function guard(request) {
  const response = await fetch(request).catch(() => undefined);
  // A redirect runs nothing, and comes here again if it stays on this origin.
  if (response?.type === "opaqueredirect" || response?.headers.has("x-switcher-controller")) return response;
  void response?.body?.cancel();
  return request.mode === "navigate"
    ? new Response(worker.refusalPage, { status: 503, headers: REFUSAL_HEADERS })
    : Response.error();
}

worker.addEventListener("install", (event) => {
  // The page checks its own calls, so they need not wake the worker.
  event.waitUntil(event.addRoutes?.({ condition: { requestDestination: "" }, source: "network" }));
  worker.skipWaiting();
});

worker.addEventListener("activate", (event) => event.waitUntil(worker.clients.claim()));

worker.addEventListener("fetch", (event) => {
  const { mode, destination } = event.request;
  if (mode === "navigate" || destination === "script") event.respondWith(guard(event.request));
});
