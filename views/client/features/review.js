// Opens the form for a comment on the line that was picked. The lines of a file are one stop for Tab; arrows move on.
const BUTTON = "[data-comment-on]";

const findDialog = () => /** @type {HTMLDialogElement | null} */ (document.getElementById("comment-dialog"));

/** @type {(button: HTMLElement) => void} */
function openFor(button) {
  const form = findDialog()?.querySelector("form");
  const row = button.closest(".diff-line");
  if (!form || !(row instanceof HTMLElement)) return;
  const { before, after } = row.dataset;
  const place = {
    path: row.closest("[data-path]")?.getAttribute("data-path") ?? "",
    side: after ? "new" : "old",
    line: after ?? before ?? "",
    quote: row.querySelector("code")?.textContent ?? "",
  };
  for (const [name, value] of Object.entries(place)) form.querySelector(`[name=${name}]`)?.setAttribute("value", value);
  form.querySelector("#comment-place")?.replaceChildren(`${place.path}:${place.line}\n${place.quote.slice(0, 200)}`);
  findDialog()?.showModal();
}

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLElement)) return;
  if (target.matches(BUTTON)) openFor(target);
  if (target.matches("[data-close-comment]")) findDialog()?.close();
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (!(target instanceof HTMLElement)) return;
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && findDialog()?.contains(target))
    target.closest("form")?.requestSubmit();
  const step = { ArrowDown: 1, ArrowUp: -1 }[key];
  if (!step || !target.matches(BUTTON)) return;
  event.preventDefault();
  const buttons = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(BUTTON)]);
  buttons[buttons.indexOf(target) + step]?.focus();
});

// A refusal closes it too, or its toast would be behind the dialog. Only success clears what was typed.
document.addEventListener("htmx:finally:request", (event) => {
  if (findDialog()?.contains(/** @type {CustomEvent} */ (event).detail.ctx.sourceElement)) findDialog()?.close();
});
