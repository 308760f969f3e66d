// The browser's credential, and the reader's preferences. They are in the storage of this origin, which no other port or
// host name can read. There is no cookie: every dev server on this host would get it.
import { CREDENTIAL_KEY, keepOtherPagesOut } from "./controller-only.js";

export const credential = () => localStorage.getItem(CREDENTIAL_KEY) ?? "";

if (credential()) keepOtherPagesOut();

/** Every tab goes on with it. @type {(token: string) => void} */
export function keepCredential(token) {
  localStorage.setItem(CREDENTIAL_KEY, token);
  if (token) keepOtherPagesOut();
  document.dispatchEvent(new Event("wts:credential"));
}

/** Whoever signs in next in this tab finds no drafts or jobs of the last person's. */
export function forgetCredential() {
  sessionStorage.clear();
  keepCredential("");
}

/** @type {() => Record<string, string>} */
export const headers = () => ({
  authorization: `Bearer ${credential()}`,
  "x-switcher-language": localStorage.getItem("language") ?? "",
  "x-switcher-time-zone": Intl.DateTimeFormat().resolvedOptions().timeZone,
});

/** @type {(path: string) => Promise<Response>} */
export const get = (path) => fetch(path, { headers: headers() });

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
}

/** Changes to the other theme. Choosing the system's own follows the system again. */
export function switchTheme() {
  const opposite = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  if (localStorage.getItem("theme") === opposite) localStorage.removeItem("theme");
  else localStorage.setItem("theme", opposite);
  applyTheme();
}
