// Shows a notification when an agent comes to need the user. The event stream rests in a hidden tab, so this asks itself.
const PREFERENCE_KEY = "notify-agents";
const RETRY_MS = 10_000;

/** @typedef {{ key: string, title: string, body: string, href: string }} Need */

let listening = false;

const isAllowed = () => "Notification" in window && Notification.permission !== "denied";
const isWanted = () =>
  isAllowed() && Notification.permission === "granted" && localStorage.getItem(PREFERENCE_KEY) === "on";

/** @type {(need: Need) => void} */
function notify({ key, title, body, href }) {
  // With the same tag, several tabs show it once.
  new Notification(title, { body, tag: key }).addEventListener("click", () => {
    window.focus();
    location.assign(href);
  });
}

async function listen() {
  const { get } = /** @type {typeof import("../session.js")} */ (await import(`${location.origin}/assets/session.js`));
  /** @type {{ version: string, needs: Need[] } | undefined} */
  let known;
  while (isWanted()) {
    try {
      const response = await get(`/ui/agents-needing-user?version=${known?.version ?? ""}`);
      /** @type {NonNullable<typeof known>} */
      const now = await response.json();
      const earlier = known;
      if (earlier && isWanted())
        now.needs.filter(({ key }) => !earlier.needs.some((need) => need.key === key)).forEach(notify);
      // The count in a hidden tab's title would otherwise lag behind.
      if (earlier && now.version !== earlier.version && document.hidden) {
        document.dispatchEvent(new CustomEvent("changed", { detail: { data: '["agents"]' } }));
      }
      known = now;
    } catch {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

function apply() {
  document.documentElement.dataset.notifying = isWanted() ? "on" : isAllowed() ? "off" : "blocked";
  if (listening || !isWanted()) return;
  listening = true;
  // One tab asks for all: a browser opens only six connections to a host.
  void navigator.locks.request(PREFERENCE_KEY, listen).finally(() => (listening = false));
}

document.addEventListener("click", async ({ target }) => {
  const wish = target instanceof Element ? target.closest("[data-notify]")?.getAttribute("data-notify") : undefined;
  if (!wish) return;
  if (wish === "on") await Notification.requestPermission();
  localStorage.setItem(PREFERENCE_KEY, wish);
  apply();
});
addEventListener("storage", apply);
apply();
