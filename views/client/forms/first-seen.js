// A page follows changes as they happen, so what a button acts on may be swapped just before it is pressed.
// A button with `data-as-first-seen` sends what it stood for when the reader first saw it, and the server refuses that.
import { all, delegate, on } from "../dom.js";

/** Each button's `hx-vals`, by its id. @type {Map<string, string>} */
const firstSeen = new Map();

/** @type {(button: Element) => void} */
const remember = (button) => void firstSeen.set(button.id, button.getAttribute("hx-vals") ?? "{}");

// The reader knows of a change that they made themselves.
for (const event of ["wts:arrived", "wts:done"]) on(event, () => firstSeen.clear());

on("wts:rendered", ({ isNewest }) => {
  if (!isNewest) return;
  for (const button of all("[data-as-first-seen]")) if (!firstSeen.has(button.id)) remember(button);
});

on("htmx:config:request", ({ ctx: { sourceElement: button, request } }) => {
  const values = button && firstSeen.get(button.id);
  if (!values) return;
  for (const [name, value] of Object.entries(JSON.parse(values))) request.body.set(name, value);
  // The refusal tells the reader to look again, so the next press is for what is shown now.
  remember(button);
});

// The second click of a double click does not mean that the reader has seen the new state.
delegate("click", "[data-as-first-seen]", (_, event) => event.detail > 1 && event.stopPropagation());
