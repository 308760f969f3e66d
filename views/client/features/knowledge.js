// Knowledge's sources and downloads.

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

// Capturing, so that the draft is kept with the new line in it.
document.addEventListener(
  "input",
  ({ target }) => {
    if (target instanceof HTMLSelectElement && target.form && "cite" in target.dataset) cite(target.form, target);
  },
  true,
);

document.addEventListener("htmx:finally:request", () => {
  for (const file of document.querySelectorAll("[data-file-name]")) {
    const href = URL.createObjectURL(new Blob([JSON.parse(file.getAttribute("data-file-content") ?? "")]));
    Object.assign(document.createElement("a"), { href, download: file.getAttribute("data-file-name") }).click();
    URL.revokeObjectURL(href);
    file.remove();
  }
});
