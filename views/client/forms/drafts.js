// Keeps what is typed in a form, with the version that it began from, in the tab's storage: it outlasts a refresh, not the tab.
import { all, delegate } from "../dom.js";
import { describeText, isTextField } from "./unsent.js";

/** @typedef {Record<string, string>} Fields */
/** @typedef {{ fields: Fields, base?: Fields, unconfirmed?: boolean }} Draft `base` is what the form showed at first. */
/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control */

/** @type {(form: HTMLFormElement) => Control[]} */
const formControls = (form) => /** @type {Control[]} */ (all(":is(input, textarea, select)[name]", form));

/** @type {(control: Control) => boolean} */
const isHidden = (control) => control.type === "hidden";

/** @type {(control: Control) => string} */
function renderedValue(control) {
  if (!(control instanceof HTMLSelectElement)) return control.defaultValue.replace(/\r\n?/g, "\n");
  return ([...control.options].find((option) => option.defaultSelected) ?? control.options[0])?.value ?? "";
}

/** @type {(form: HTMLFormElement) => Fields} */
const renderedFields = (form) =>
  Object.fromEntries(formControls(form).map((control) => [control.name, renderedValue(control)]));

/** @type {(form: HTMLFormElement) => Draft | null} */
const readDraft = (form) => JSON.parse(sessionStorage.getItem(form.id) ?? "null");

/** @type {(form: HTMLFormElement, draft: Draft) => void} */
function store(form, draft) {
  const { fields, base } = draft;
  const edited = formControls(form).filter(
    (control) => isTextField(control) && fields[control.name] !== base?.[control.name],
  );
  sessionStorage.setItem(
    form.id,
    JSON.stringify({ ...draft, ...describeText(edited.map(({ name }) => fields[name] ?? "")) }),
  );
}

/** @type {WeakSet<HTMLFormElement>} */
const seen = new WeakSet();

/** Puts the draft back over what the server rendered. @type {(form: HTMLFormElement) => void} */
function restoreDraft(form) {
  const draft = readDraft(form);
  if (!draft) form.reset();
  for (const control of formControls(form)) {
    const value = draft?.fields[control.name];
    if (value !== undefined && !isHidden(control) && control.value !== value) control.value = value;
  }
  if (draft && !seen.has(form)) form.closest("details")?.setAttribute("open", "");
  seen.add(form);
  /** @type {Record<string, boolean | undefined>} */
  const facts = {
    drafted: draft !== null,
    unconfirmed: draft?.unconfirmed && !("busy" in form.dataset),
    outdated:
      draft !== null &&
      formControls(form).some(
        (control) => "version" in control.dataset && draft.fields[control.name] !== renderedValue(control),
      ),
  };
  for (const part of all("[data-shown-if]", form)) part.toggleAttribute("hidden", !facts[part.dataset.shownIf ?? ""]);
}

/** Hidden fields stay as the draft found them, so that a live refresh never turns a conflict into an overwrite. @type {(form: HTMLFormElement) => Draft} */
function saveDraft(form) {
  const earlier = readDraft(form) ?? { fields: {}, base: renderedFields(form) };
  const values = formControls(form).map((control) => [
    control.name,
    (isHidden(control) ? earlier.fields[control.name] : undefined) ?? control.value,
  ]);
  const draft = { ...earlier, fields: Object.fromEntries(values) };
  store(form, draft);
  return draft;
}

/** Moves the draft onto the version that is shown now. Only the fields that were edited stay the draft's. @type {(form: HTMLFormElement) => void} */
function rebaseDraft(form) {
  const draft = saveDraft(form);
  const base = renderedFields(form);
  for (const control of formControls(form)) {
    const { name, dataset } = control;
    const follows = isHidden(control) ? "version" in dataset : draft.fields[name] === draft.base?.[name];
    if (follows) draft.fields[name] = renderedValue(control);
  }
  store(form, { ...draft, base });
  restoreDraft(form);
}

/** @type {(form: HTMLFormElement) => void} */
function discardDraft(form) {
  sessionStorage.removeItem(form.id);
  // The next draft may begin before the page has been fetched again, and must not reuse this one's key.
  form.querySelector("[name=idempotencyKey]")?.setAttribute("value", crypto.getRandomValues(new Uint32Array(4)).join());
  form.closest("details")?.removeAttribute("open");
  restoreDraft(form);
}

/** @type {(name: string, handle: (form: HTMLFormElement, event: CustomEvent) => void) => void} */
const onDraftForm = (name, handle) =>
  document.addEventListener(name, (plainEvent) => {
    const event = /** @type {CustomEvent} */ (plainEvent);
    // A button in the form may send a request of its own, which is not the draft's.
    const sender = event.detail?.ctx?.sourceElement;
    const form = event.target instanceof Element ? (sender ?? event.target).closest("form[data-draft]") : null;
    if (form && (!sender || sender === form)) handle(form, event);
  });

/** @type {(form: HTMLFormElement, draft: Draft) => boolean} */
const isUnedited = (form, { fields, base, unconfirmed }) =>
  !unconfirmed &&
  formControls(form).every((control) => isHidden(control) || fields[control.name] === base?.[control.name]);

document.addEventListener("wts:rendered", () => {
  for (const form of /** @type {HTMLFormElement[]} */ (all("form[data-draft]"))) {
    const draft = readDraft(form);
    // With nothing typed in it, a draft from an earlier visit would only show an old version.
    if (draft && !seen.has(form) && isUnedited(form, draft)) sessionStorage.removeItem(form.id);
    if (form.dataset.draft === "on-open" && !readDraft(form)) saveDraft(form);
    restoreDraft(form);
  }
});

/** Forms that hold more than they last sent. @type {WeakSet<HTMLFormElement>} */
const typedSinceSending = new WeakSet();

onDraftForm("input", (form) => {
  typedSinceSending.add(form);
  saveDraft(form);
  restoreDraft(form);
});

onDraftForm("htmx:config:request", (form, { detail }) => {
  const fields = readDraft(form)?.fields ?? {};
  for (const { name } of formControls(form).filter(isHidden))
    if (name in fields) detail.ctx.request.body.set(name, fields[name]);
});

// A field that was not edited is not sent, so it cannot undo what someone else has saved in it.
document.addEventListener("htmx:config:request", (event) => {
  const { sourceElement: form, request } = /** @type {CustomEvent} */ (event).detail.ctx;
  if (!form?.matches("form[data-edits-only]")) return;
  const base = readDraft(form)?.base ?? renderedFields(form);
  for (const control of formControls(form))
    if (!isHidden(control) && control.value === base[control.name]) request.body.delete(control.name);
});

onDraftForm("htmx:before:request", (form) => {
  typedSinceSending.delete(form);
  store(form, { ...saveDraft(form), unconfirmed: true });
});
onDraftForm("htmx:finally:request", (form) => queueMicrotask(() => restoreDraft(form)));

onDraftForm("wts:done", (form, { target }) => {
  if (target !== form || !typedSinceSending.has(form)) return discardDraft(form);
  // It stays with the page that it was typed on, which may have been left by now.
  sessionStorage.setItem(form.id, JSON.stringify({ ...readDraft(form), unconfirmed: false }));
});

// The server refused, so the outcome is known. If the key has already saved other text, the next try takes a new one.
onDraftForm("wts:refused", (form, { detail: { newKey } }) => {
  const draft = saveDraft(form);
  if (newKey) draft.fields.idempotencyKey = newKey;
  store(form, { ...draft, unconfirmed: false });
  restoreDraft(form);
});

onDraftForm("click", (form, { target }) => {
  const control = /** @type {Element} */ (target).closest("button, a");
  if (control?.matches("[data-rebase]")) rebaseDraft(form);
  if (control?.matches("[data-discard]")) discardDraft(form);
});

// A form that asks first may be sent with nothing typed. It acts on what it showed when it was opened.
delegate("toggle", "details:has(form[data-draft][hx-confirm])", (details) => {
  const form = /** @type {HTMLFormElement} */ (details.querySelector("form"));
  if (!details.hasAttribute("open")) return discardDraft(form);
  saveDraft(form);
  restoreDraft(form);
});
