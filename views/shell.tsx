import { raw } from "hono/html";
import type { Child } from "hono/jsx";
import { GitFork, KeyRound, Plus } from "lucide-static";
import { Empty, Field, type Html, Icon, type Localized } from "./components/basics.tsx";
import { common } from "./i18n/common.ts";
import { LANGUAGES } from "./i18n/locale.ts";
import { link } from "./links.ts";

const HTMX_CONFIG = JSON.stringify({
  includeIndicatorCSS: false,
  history: false,
  morphIgnore: ["data-htmx-powered", "open", "data-busy", "data-paused"],
  sse: { reconnectMaxDelay: 2_000 },
});

/** The first page, which anyone may fetch. It holds no data: the script fills it once it has a token. */
export function Shell({ locale }: Localized): Html {
  return (
    <>
      {raw("<!doctype html>")}
      <html lang={locale.language}>
        <head>
          <meta charset="utf-8" />
          <meta name="viewport" content="width=device-width, initial-scale=1" />
          <meta name="htmx-config" content={HTMX_CONFIG} />
          <title>{locale.texts(common).product}</title>
          <link rel="icon" href="/assets/icon.svg" />
          <link rel="stylesheet" href="/assets/app.css" />
          <script defer src="/assets/htmx.js" />
          <script defer src="/assets/app.js" />
        </head>
        <body>
          <div id="app" />
          <div id="toasts" role="status" />
          <div id="events" hidden />
        </body>
      </html>
    </>
  );
}

export interface NavItem {
  label: string;
  href: string;
  current: boolean;
  icon?: string;
  /** A project's server state, shown as a dot. */
  tone?: string;
}

function NavLink({ label, href, current, icon, tone }: NavItem): Html {
  return (
    <a href={href} aria-current={current ? "page" : undefined}>
      {icon ? <Icon svg={icon} /> : <span class={`status ${tone}`} />}
      <span class="truncate">{label}</span>
    </a>
  );
}

const LANGUAGE_NAMES = { en: "English", pl: "Polski" };

function LanguageChoice({ locale }: Localized): Html {
  return (
    <div class="languages">
      {LANGUAGES.map((language) => (
        <button
          type="button"
          class="button quiet"
          lang={language}
          data-language={language}
          aria-pressed={String(language === locale.language)}
        >
          {LANGUAGE_NAMES[language]}
        </button>
      ))}
    </div>
  );
}

export interface FrameProps extends Localized {
  title: string;
  /** The events on which this page is fetched again. */
  topics: string[];
  pages: NavItem[];
  projects: NavItem[];
  children: Child;
}

export function Frame({ locale, title, topics, pages, projects, children }: FrameProps): Html {
  const t = locale.texts(common);
  return (
    <div
      id="frame"
      class="frame"
      lang={locale.language}
      data-title={`${title} · ${t.product}`}
      data-topics={topics.join(" ")}
    >
      <nav class="sidebar" aria-label={t.navigation}>
        <a class="brand" href="/">
          <Icon svg={GitFork} />
          {t.product}
        </a>
        <div class="nav-links">
          {pages.map((item) => (
            <NavLink {...item} />
          ))}
          <span class="nav-heading">{t.projects}</span>
          {projects.map((item) => (
            <NavLink {...item} />
          ))}
          <NavLink label={t.addProject} href={link("add")} icon={Plus} current={false} />
        </div>
        <LanguageChoice locale={locale} />
      </nav>
      <main id="main">
        <p class="offline callout warn" role="alert">
          {t.offline}
        </p>
        {children}
      </main>
    </div>
  );
}

export function Pairing({ locale }: Localized): Html {
  const t = locale.texts(common);
  return (
    <main id="frame" class="pairing" lang={locale.language} data-title={t.product} data-unpaired="">
      <h1 class="brand">
        <Icon svg={GitFork} />
        {t.product}
      </h1>
      <Empty icon={KeyRound} title={t.pairTitle} body={t.pairBody} command="wts open">
        <form id="pair" class="form">
          <Field label={t.pairLink}>
            <input name="link" type="password" autocomplete="off" required />
          </Field>
          <button type="submit" class="button primary">
            {t.pair}
          </button>
        </form>
      </Empty>
      <LanguageChoice locale={locale} />
    </main>
  );
}
