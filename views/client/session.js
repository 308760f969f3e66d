// The pairing token, and the reader's preferences. There is no cookie: every dev server on this host would get it.

/** @type {(link: string) => boolean} */
export const pair = (link) => {
  const token = link.trim().match(/(?:^|#token=)([\w-]+)$/)?.[1];
  if (token) localStorage.setItem("token", token);
  return Boolean(token);
};

/** @type {() => Record<string, string>} */
export const headers = () => ({
  authorization: `Bearer ${localStorage.getItem("token") ?? ""}`,
  "x-switcher-credential": encodeURIComponent(sessionStorage.getItem("credential") ?? ""),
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
