import { raw } from "hono/html";
import { type Html, type Localized, WithCode } from "../components/basics.tsx";
import { noControllerTexts } from "../i18n/no-controller.ts";

const STYLE = `:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif; }
main { max-width: 34rem; margin: 12vh auto; padding: 0 1rem; }
h1 { font-size: 1.4rem; }
button { font: inherit; padding: 0.5rem 1rem; margin-bottom: 1.5rem; }`;

// The request sets the watcher going. The worker steps aside only once nothing is left to read.
const SCRIPT = `fetch("/assets/icon.svg", { method: "HEAD" }).catch(() => {});
document.getElementById("again").onclick = () => location.reload();
document.getElementById("leave").onclick = async () => {
  localStorage.clear();
  sessionStorage.clear();
  await (await navigator.serviceWorker.ready).unregister();
  history.replaceState(null, "", location.pathname + location.search);
  location.reload();
};`;

/** What the service worker shows in place of another server's page. It can load nothing, so it holds all that it needs. */
export function NoController({ locale, watcher }: Localized & { watcher: string }): Html {
  const t = locale.texts(noControllerTexts);
  return (
    <>
      {raw("<!doctype html>")}
      <html lang={locale.language}>
        <head>
          <meta name="viewport" content="width=device-width, initial-scale=1" />
          <title>{t.title}</title>
          <link rel="icon" href="data:," />
          <style>{raw(STYLE)}</style>
        </head>
        <body>
          <main>
            <h1>{t.title}</h1>
            <p>{t.why}</p>
            <p>
              <WithCode text={t.start} />
            </p>
            <button id="again" type="button">
              {t.tryAgain}
            </button>
            <p>{t.leaveBody}</p>
            <button id="leave" type="button">
              {t.leave}
            </button>
          </main>
          <script type="module">{raw(`${watcher}\n${SCRIPT}`)}</script>
        </body>
      </html>
    </>
  );
}
