// Knowledge's sign-in, drafts and downloads. Token and drafts are in the tab's storage: they outlast a refresh, not the tab.

/** @typedef {{ fields: Record<string, string>, unconfirmed?: boolean }} Draft */
/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control */

/** @type {(target: EventTarget | null | undefined) => HTMLFormElement | null} */
const draftFormOf = (target) => (target instanceof Element ? target.closest("form[data-draft]") : null);

/** @type {(form: HTMLFormElement) => Control[]} */
const controlsOf = (form) => /** @type {Control[]} */ ([...form.querySelectorAll("[name]")]);

/** @type {(form: HTMLFormElement) => Draft | null} */
const draftOf = (form) => JSON.parse(sessionStorage.getItem(form.id) ?? "null");

/** @type {WeakSet<HTMLFormElement>} */
const seen = new WeakSet();

/**
 * Puts the draft back over what the server rendered. That includes the revision it began from, so that a live
 * refresh never turns a conflict into an overwrite.
 * @param {HTMLFormElement} form
 */
function restore(form) {
  const draft = draftOf(form);
  if (!draft) form.reset();
  for (const control of controlsOf(form)) {
    const value = draft?.fields[control.name];
    if (value !== undefined && control.value !== value) control.value = value;
  }
  if (draft && !seen.has(form)) form.closest("details")?.setAttribute("open", "");
  seen.add(form);
  /** @type {Record<string, boolean | undefined>} */
  const facts = {
    drafted: draft !== null,
    unconfirmed: draft?.unconfirmed && !("busy" in form.dataset),
    outdated: draft !== null && draft.fields.expectedRevision !== form.dataset.revision,
  };
  for (const part of form.querySelectorAll("[data-shown-if]")) {
    part.toggleAttribute("hidden", !facts[part.getAttribute("data-shown-if") ?? ""]);
  }
}

/** @type {(form: HTMLFormElement, unconfirmed?: boolean, changes?: Record<string, string | undefined>) => void} */
const keep = (form, unconfirmed = draftOf(form)?.unconfirmed, changes = {}) => {
  const fields = Object.fromEntries(controlsOf(form).map(({ name, value }) => [name, value]));
  sessionStorage.setItem(form.id, JSON.stringify({ fields: { ...fields, ...changes }, unconfirmed }));
};

/** @type {(token: string) => void} */
const signInWith = (token) => {
  sessionStorage.setItem("credential", token);
  document.dispatchEvent(new Event("wts:credential"));
};

/** @type {(name: string, handle: (form: HTMLFormElement, event: Event) => void) => void} */
const onDraftForm = (name, handle) =>
  document.addEventListener(name, (event) => {
    const form = draftFormOf(/** @type {CustomEvent} */ (event).detail?.ctx?.sourceElement ?? event.target);
    if (form) handle(form, event);
  });

/** @type {(form: HTMLFormElement) => void} */
const discard = (form) => {
  sessionStorage.removeItem(form.id);
  // The next draft may begin before the page has been fetched again, and must not reuse this one's key.
  form.querySelector("[name=idempotencyKey]")?.setAttribute("value", crypto.getRandomValues(new Uint32Array(4)).join());
  form.closest("details")?.removeAttribute("open");
  restore(form);
};

document.addEventListener("wts:rendered", () => {
  for (const form of document.querySelectorAll("form[data-draft]")) restore(/** @type {HTMLFormElement} */ (form));
});

/**
 * Citing a record again replaces its line, which is how a stale source is renewed.
 * @type {(form: HTMLFormElement, picker: HTMLSelectElement) => void}
 */
const cite = (form, picker) => {
  const sources = /** @type {HTMLTextAreaElement} */ (form.elements.namedItem("sources"));
  const [record] = picker.value.split("@");
  const others = sources.value.split("\n").filter((line) => line.trim() && line.trim().split("@")[0] !== record);
  sources.value = [...others, picker.value].join("\n");
  picker.value = "";
};

onDraftForm("input", (form, { target }) => {
  if (target instanceof HTMLSelectElement && "cite" in target.dataset) cite(form, target);
  keep(form);
  restore(form);
});
onDraftForm("htmx:before:request", (form) => keep(form, true));
onDraftForm("htmx:finally:request", (form) => queueMicrotask(() => restore(form)));
onDraftForm("wts:done", discard);

// The server said no, so nothing is in doubt. If the key has already saved other text, the next try takes a new one.
onDraftForm("wts:refused", (form, event) => {
  const { newKey } = /** @type {CustomEvent} */ (event).detail;
  keep(form, false, newKey ? { idempotencyKey: newKey } : {});
  restore(form);
});

onDraftForm("click", (form, { target }) => {
  const button = /** @type {Element} */ (target).closest("button");
  if (button?.matches("[data-rebase]")) {
    keep(form, undefined, { expectedRevision: form.dataset.revision });
    restore(form);
  }
  if (button?.matches("[data-discard]")) discard(form);
});

document.addEventListener("click", ({ target }) => {
  if (/** @type {Element} */ (target).closest("[data-sign-out]")) signInWith("");
});

document.addEventListener("submit", ({ target }) => {
  if (target instanceof HTMLFormElement && target.id === "knowledge-sign-in")
    signInWith(String(new FormData(target).get("token")).trim());
});

document.addEventListener("htmx:finally:request", () => {
  for (const file of document.querySelectorAll("[data-file-name]")) {
    const href = URL.createObjectURL(new Blob([JSON.parse(file.getAttribute("data-file-content") ?? "")]));
    Object.assign(document.createElement("a"), { href, download: file.getAttribute("data-file-name") }).click();
    URL.revokeObjectURL(href);
    file.remove();
  }
});
