// Fills a list of knowledge records with what a search finds.
import { getOrReport } from "../actions.js";
import { all, delegate, on } from "../dom.js";

/** @type {(search: HTMLElement) => HTMLSelectElement} */
const findList = (search) =>
  /** @type {HTMLSelectElement} */ (search.closest("form")?.querySelector("[data-record-choice]"));

/** @type {(search: HTMLInputElement) => Promise<void>} */
async function showMatches(search) {
  const { value, dataset } = search;
  const options = await (await getOrReport(`${dataset.recordSearch}&q=${encodeURIComponent(value)}`))?.text();
  if (options === undefined || search.value !== value) return;
  const list = findList(search);
  // A live refresh would put the recent records back, and so change what is chosen.
  list.toggleAttribute("hx-morph-skip", true);
  list.innerHTML = options;
  list.form?.dispatchEvent(new Event("input", { bubbles: true }));
}

delegate("input", "[data-record-search]", (search) => void showMatches(/** @type {HTMLInputElement} */ (search)));

delegate("keydown", "[data-record-search]", (search, event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  findList(search).focus();
});

on("wts:rendered", () => {
  for (const search of /** @type {HTMLInputElement[]} */ (all("[data-record-search]")))
    if (!search.value) findList(search).removeAttribute("hx-morph-skip");
});
