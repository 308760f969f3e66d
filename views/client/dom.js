/** @typedef {{ sourceElement?: Element, confirm?: string, text: string, response?: { headers: Headers }, request: { headers: Record<string, string>, body: FormData } }} RequestContext */
/** @typedef {{ ctx: RequestContext, data: string, status?: number, url?: string, from?: string, jobId?: string, isNewest?: boolean, issueRequest(): void, dropRequest(): void }} Detail */

export const { htmx } = /** @type {{ htmx: import("htmx.org").Htmx }} */ (/** @type {unknown} */ (window));

/** For elements that are always there. @type {(id: string) => HTMLElement} */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(selector: string, root?: ParentNode) => HTMLElement[]} */
export const all = (selector, root = document) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);

/** Listens for an event of htmx or of ours. @type {(name: string, handle: (detail: Detail, event: Event) => void) => void} */
export const on = (name, handle) =>
  document.addEventListener(name, (event) => handle(/** @type {CustomEvent} */ (event).detail, event));

/**
 * Listens for an event on or inside whatever matches, now or after any later swap.
 * @template {keyof DocumentEventMap} Name
 * @param {Name} name
 * @param {string} selector
 * @param {(element: HTMLElement, event: DocumentEventMap[Name]) => void} handle
 */
export function delegate(name, selector, handle) {
  // Capturing, because scroll, toggle and close do not bubble.
  const listener = (/** @type {DocumentEventMap[Name]} */ event) => {
    const element = event.target instanceof Element ? event.target.closest(selector) : null;
    if (element instanceof HTMLElement) handle(element, event);
  };
  document.addEventListener(name, listener, true);
}
