// Shows a tmux session: one long answer brings its output, and short requests carry the keys.
/** @type {(name: string) => Promise<unknown>} */
const load = (name) => import(`${location.origin}/assets/${name}`);

/** Under a request's limit, however much is pasted. */
const MAX_KEYS_AT_ONCE = 16_384;

const stylesheet = Object.assign(document.createElement("link"), {
  rel: "stylesheet",
  href: "/assets/terminal/xterm.css",
});
const [{ Terminal }, { FitAddon }, { headers }, { orReport }, { refresh }] =
  /** @type {[typeof import("@xterm/xterm"), typeof import("@xterm/addon-fit"), typeof import("../session.js"), typeof import("../actions.js"), typeof import("../page.js"), unknown]} */ (
    await Promise.all([
      ...["terminal/xterm.js", "terminal/fit.js", "session.js", "actions.js", "page.js"].map(load),
      new Promise((resolve) => document.head.appendChild(stylesheet).addEventListener("load", resolve)),
    ])
  );

/** Stands in for the `<style>` elements of xterm.js, which the page's policy forbids. */
class AdoptedStyle extends HTMLElement {
  sheet = new CSSStyleSheet();

  /** @override @param {string} rules */
  set textContent(rules) {
    this.sheet.replaceSync(rules);
  }

  connectedCallback() {
    document.adoptedStyleSheets.push(this.sheet);
  }

  disconnectedCallback() {
    document.adoptedStyleSheets = document.adoptedStyleSheets.filter((sheet) => sheet !== this.sheet);
  }
}
customElements.define("adopted-style", AdoptedStyle);

/** @type {(path: string, body: object, signal: AbortSignal) => Promise<Response>} */
const post = (path, body, signal) =>
  fetch(path, { method: "POST", headers: headers(), body: JSON.stringify(body), signal });

/** One request at a time, so that keys arrive in order. @type {(terminal: import("@xterm/xterm").Terminal, id: string, connection: AbortController) => void} */
function forwardInput(terminal, id, connection) {
  /** @type {string[]} */
  let waiting = [];
  let isResized = false;
  let isSending = false;
  const send = async () => {
    if (isSending) return;
    isSending = true;
    while ((waiting.length > 0 || isResized) && !connection.signal.aborted) {
      const size = isResized ? { cols: terminal.cols, rows: terminal.rows } : undefined;
      isResized = false;
      const keys = waiting.splice(0, MAX_KEYS_AT_ONCE).join("");
      const response = await post("/ui/terminal/input", { id, keys, size }, connection.signal).catch(() => undefined);
      // Later keys would be typed without those that were lost.
      if (response?.status !== 204) connection.abort();
    }
    isSending = false;
  };
  terminal.onData((keys) => {
    waiting = waiting.concat([...keys]);
    void send();
  });
  terminal.onResize(() => {
    isResized = true;
    void send();
  });
}

/** @type {AbortController | undefined} */
let current;
document.addEventListener("wts:arrived", () => current?.abort());

/** @type {(target: object) => Promise<void>} */
export async function openTerminal(target) {
  const frame = document.getElementById("terminal");
  if (!frame) return;
  current?.abort();
  const connection = new AbortController();
  current = connection;
  const screen = document.createElement("div");
  frame.replaceChildren(screen);
  const terminal = new Terminal({ fontFamily: getComputedStyle(frame).getPropertyValue("--mono"), fontSize: 13 });
  const fit = new FitAddon();
  terminal.loadAddon(fit);
  terminal.open(screen);
  fit.fit();
  const sizes = new ResizeObserver(() => fit.fit());
  try {
    const size = { cols: terminal.cols, rows: terminal.rows };
    const response = await orReport(post("/ui/terminal", { ...target, size }, connection.signal));
    const reader = response?.body?.getReader();
    if (!response || !reader) return;
    forwardInput(terminal, response.headers.get("x-switcher-terminal") ?? "", connection);
    sizes.observe(screen);
    terminal.focus();
    refresh();
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      const { value } = part;
      await new Promise((resolve) => terminal.write(value, () => resolve(undefined)));
    }
  } catch {
    // The page was left, or the connection broke.
  } finally {
    connection.abort();
    sizes.disconnect();
    terminal.dispose();
    if (screen.isConnected) {
      screen.replaceWith(Object.assign(document.createElement("p"), { textContent: frame.dataset.disconnected }));
      if (document.activeElement === document.body) document.getElementById("open-shell")?.focus();
      refresh();
    }
  }
}
