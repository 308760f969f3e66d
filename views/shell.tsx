import { raw } from "hono/html";
import type { Child } from "hono/jsx";
import { GitFork, KeyRound, Plus, Search, SunMoon } from "lucide-static";
import type { Topic } from "../src/core/events/events.ts";
import { Empty, Field, type Html, Icon, type Localized } from "./components/basics.tsx";
import { Confirmation, Palette } from "./components/dialogs.tsx";
import { FailureToast } from "./components/toast.tsx";
import { UnsentText } from "./components/unsent.tsx";
import { common } from "./i18n/common.ts";
import { LANGUAGES } from "./i18n/locale.ts";
import { link } from "./links.ts";
import { currentReader } from "./reader.ts";

const HTMX_CONFIG = JSON.stringify({
  includeIndicatorCSS: false,
  history: false,
  morphIgnore: [
    "data-htmx-powered",
    "open",
    "data-busy",
    "data-job",
    "data-paused",
    "data-side",
    "style",
    "data-filtered",
    "data-unmatched",
  ],
  // A paused log stands still, however much is added or dropped.
  morphSkipChildren: "[hx-morph-skip-children], [data-paused]",
  sse: { reconnectMaxDelay: 2_000 },
});

/** The first page, which anyone may fetch. It holds no data: the script fills it once it has a token. */
export function Shell({ locale, isElsewhere }: Localized & { isElsewhere: boolean }): Html {
  return (
    <>
      {raw("<!doctype html>")}
      <html lang={locale.language} data-elsewhere={isElsewhere ? "" : undefined}>
        <head>
          <meta charset="utf-8" />
          <meta name="viewport" content="width=device-width, initial-scale=1" />
          <meta name="htmx-config" content={HTMX_CONFIG} />
          <title>{locale.texts(common).product}</title>
          <link rel="icon" href="/assets/icon.svg" />
          <link rel="stylesheet" href="/assets/app.css" />
          <script defer src="/assets/htmx.js" />
          <script defer src="/assets/features.js" />
          <script type="module" src="/assets/app.js" />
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

function NavLink({ label, href, current, icon, tone }: NavItem): Html | null {
  if (!currentReader().mayOpen(href)) return null;
  return (
    <a href={href} aria-current={current ? "page" : undefined}>
      {icon ? <Icon svg={icon} /> : <span class={`status ${tone}`} />}
      <span class="truncate">{label}</span>
      {href === link("home") && <span id="attention-count" class="count" aria-hidden="true" hx-morph-skip="" />}
    </a>
  );
}

const LANGUAGE_NAMES = { en: "English", pl: "Polski" };

export function Preferences({ locale }: Localized): Html {
  return (
    <div class="preferences">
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
      <button type="button" class="button quiet square" data-switch-theme="" aria-label={locale.texts(common).theme}>
        <Icon svg={SunMoon} />
      </button>
    </div>
  );
}

export interface FrameProps extends Localized {
  title: string;
  /** The events on which this page is fetched again. */
  topics: Topic[];
  /** Those among them that the controller samples only on request. */
  sampledTopics: Topic[];
  /** Those on which the number of things that wait may change. */
  attentionTopics: Topic[];
  pages: NavItem[];
  projects: NavItem[];
  children: Child;
}

export function Frame(props: FrameProps): Html {
  const { locale, title, topics, sampledTopics, attentionTopics, pages, projects, children } = props;
  const t = locale.texts(common);
  return (
    <div
      id="frame"
      class="frame"
      lang={locale.language}
      data-title={`${title} · ${t.product}`}
      data-topics={[...new Set(topics)].join(" ")}
      data-sampled-topics={sampledTopics.join(",")}
      data-attention-topics={attentionTopics.join(" ")}
    >
      <a class="skip button" href="#main">
        {t.skip}
      </a>
      <nav class="sidebar" aria-label={t.navigation}>
        <a class="brand" href="/">
          <Icon svg={GitFork} />
          <span>{t.product}</span>
        </a>
        <button
          type="button"
          class="button search"
          data-palette=""
          aria-label={t.search}
          aria-keyshortcuts="Control+K Meta+K"
        >
          <Icon svg={Search} />
          <span class="grow">{t.search}</span>
          <kbd data-shortcut="K" />
        </button>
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
        <Preferences locale={locale} />
      </nav>
      <main id="main" tabindex={-1}>
        <p class="banner offline callout warn" role="alert">
          {t.offline}
        </p>
        <UnsentText locale={locale} />
        {children}
      </main>
      <Confirmation locale={locale} />
      <Palette locale={locale} />
      <template id="not-sent">
        <FailureToast locale={locale} kind="failed" error={{ code: "no_answer", message: t.notSent, hint: "" }} />
      </template>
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
            <input name="link" type="password" autocomplete="off" required data-refused={t.pairRefused} />
          </Field>
          <button type="submit" class="button primary">
            {t.pair}
          </button>
        </form>
      </Empty>
      <Preferences locale={locale} />
    </main>
  );
}
