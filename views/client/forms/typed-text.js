// Keeps what is typed in any action's form, in the tab's storage, until the action has worked.
// A form that edits a stored version has a draft instead, in drafts.js.
import { all, delegate, on } from "../dom.js";
import { describeText, isTextField } from "./unsent.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control */
/** @typedef {{ values: Record<string, string[]>, sent?: boolean }} Typed */

const FORM = 'form[hx-post^="/ui/do/"]:not([data-draft])';

/** Says what the form acts on. The version that it expects may move on without making it another form. @type {(form: Element) => string} */
function storageKey(form) {
  const input = JSON.parse(JSON.parse(form.getAttribute("hx-vals") ?? "{}")._input ?? "{}");
  const subject = Object.entries(input).filter(([name]) => !name.startsWith("expected"));
  return JSON.stringify([form.getAttribute("hx-post"), subject]);
}

/** @type {(key: string) => Typed | null} */
const read = (key) => JSON.parse(sessionStorage.getItem(key) ?? "null");

/** @type {(control: Control) => boolean} */
const isTick = (control) => control.type === "checkbox" || control.type === "radio";

/** A tick in a form that acts on what was seen may be a consent, which must be given to what is shown now. @type {(form: HTMLElement) => Control[]} */
const keptControls = (form) =>
  /** @type {Control[]} */ (all(":is(input, textarea, select)[name]:not([type=hidden], [type=password])", form)).filter(
    (control) => !(isTick(control) && "asFirstSeen" in form.dataset),
  );

/** @type {(control: Control) => string} */
const controlKey = (control) => (isTick(control) ? `${control.name}=${control.value}` : control.name);

/** @type {(control: Control) => string[]} */
function readControl(control) {
  if (control instanceof HTMLSelectElement) return [...control.selectedOptions].map(({ value }) => value);
  return isTick(control) && !control.matches(":checked") ? [] : [control.value];
}

/** @type {(control: Control, values: string[]) => void} */
function writeControl(control, values) {
  if (control instanceof HTMLSelectElement) {
    for (const option of control.options) option.selected = values.includes(option.value);
  } else if (isTick(control)) {
    /** @type {HTMLInputElement} */ (control).checked = values.length > 0;
  } else if (control.value !== values[0]) control.value = values[0] ?? "";
}

/** Numbers and choices alone are not kept: on a later visit they would pass for saved settings. @type {(form: HTMLElement) => void} */
function save(form) {
  const controls = keptControls(form).filter(
    (control) => isTick(control) || control instanceof HTMLSelectElement || control.value !== control.defaultValue,
  );
  const texts = controls.filter(isTextField).map(({ value }) => value);
  if (!texts.some((text) => text.trim())) return sessionStorage.removeItem(storageKey(form));
  const values = Object.fromEntries(controls.map((control) => [controlKey(control), readControl(control)]));
  sessionStorage.setItem(storageKey(form), JSON.stringify({ values, ...describeText(texts) }));
}

delegate("input", FORM, save);

on("wts:rendered", () => {
  for (const form of all(FORM)) {
    form.dataset.storageKey = storageKey(form);
    const typed = read(storageKey(form));
    for (const control of keptControls(form)) {
      const values = typed?.values[controlKey(control)];
      if (values) writeControl(control, values);
    }
  }
});

/** The form that a request began in. @type {WeakMap<object, string>} */
const origins = new WeakMap();

on("htmx:before:request", ({ ctx }) => {
  const source = ctx.sourceElement;
  const isForm = source?.matches(FORM);
  const key = source && (isForm ? storageKey(source) : source.closest(".toast")?.getAttribute("data-form"));
  const typed = key && read(key);
  if (!typed) return;
  origins.set(ctx, key);
  // Typing on takes this mark off again, and so saves the text from being cleared.
  if (isForm) sessionStorage.setItem(key, JSON.stringify({ ...typed, sent: true }));
});

on("htmx:after:request", ({ ctx }) => {
  const key = origins.get(ctx);
  if (!key) return;
  // A cancelled job is done too, but says nothing of where it came from.
  const hasWorked = JSON.parse(ctx.response?.headers.get("hx-trigger") ?? "{}")["wts:done"]?.from !== undefined;
  if (!hasWorked) {
    // A job or a remedy goes on from this toast, and may work yet.
    const answer = Object.assign(document.createElement("template"), { innerHTML: ctx.text });
    answer.content.firstElementChild?.setAttribute("data-form", key);
    ctx.text = answer.innerHTML;
  } else if (read(key)?.sent) {
    sessionStorage.removeItem(key);
    for (const form of all(`${FORM}[data-reset]`))
      if (storageKey(form) === key) /** @type {HTMLFormElement} */ (form).reset();
  }
});
