import { raw } from "hono/html";
import type { Child } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import { Ellipsis } from "lucide-static";
import { TIME_FORMATS } from "../client/time/time-text.js";
import { common } from "../i18n/common.ts";
import type { Locale } from "../i18n/locale.ts";
import { roleTexts } from "../i18n/roles.ts";
import { currentReader } from "../reader.ts";

export type Html = JSX.Element;
export type Tone = "neutral" | "good" | "warn" | "bad" | "accent";

export interface Localized {
  locale: Locale;
}

const compacted = new Map<string, string>();

/** A board of a hundred rows holds a thousand icons, so what they all share is in the style sheet. */
function compact(svg: string): string {
  const known = compacted.get(svg) ?? svg.replace(/<svg[^>]*>/, '<svg viewBox="0 0 24 24">').replace(/\s*\n\s*/g, "");
  compacted.set(svg, known);
  return known;
}

/** `svg` is an export of lucide-static, never a user's text. */
export function Icon({ svg }: { svg: string }): Html {
  return (
    <span class="icon" aria-hidden="true">
      {raw(compact(svg))}
    </span>
  );
}

/** A message or hint, in which `backticks` mark what to type. */
export function WithCode({ text }: { text: string }): Html {
  return <>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code class="inline">{part}</code> : part))}</>;
}

export function Badge({ tone = "neutral", children }: { tone?: Tone; children: Child }): Html {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** A coloured dot and a word. */
export function Status({ tone, busy, children }: { tone: Tone; busy?: boolean; children: Child }): Html {
  return <span class={`status ${tone}${busy ? " busy" : ""}`}>{children}</span>;
}

interface TimeProps extends Localized {
  at: string;
  format?: keyof typeof TIME_FORMATS;
  /** Puts the time into a sentence. */
  within?(time: string): string;
}

/** The time since or until `at`, which the browser keeps current. */
export function Time({ locale, at, format = "relative", within }: TimeProps): Html {
  const [before, after] = within?.("\0").split("\0") ?? [];
  return (
    <>
      {before}
      <time datetime={at} title={locale.dateTime(at)} data-clock={format}>
        {TIME_FORMATS[format](locale.language, Date.now() - Date.parse(at))}
      </time>
      {after}
    </>
  );
}

export function PageHeader({ title, meta, children }: { title: Child; meta?: Child; children?: Child }): Html {
  return (
    <header class="page-header">
      <div class="page-title">
        <h1>{title}</h1>
        {meta && <div class="meta">{meta}</div>}
      </div>
      <div class="toolbar">{children}</div>
    </header>
  );
}

export function Section({
  id,
  title,
  body,
  children,
}: {
  id?: string;
  title: string;
  body?: string;
  children: Child;
}): Html {
  return (
    <section class="card section" id={id}>
      <h2>{title}</h2>
      {body && (
        <p class="muted">
          <WithCode text={body} />
        </p>
      )}
      {children}
    </section>
  );
}

/** Shown in place of a list with nothing in it. It teaches the next step. */
export function Empty(props: { icon: string; title: string; body?: string; command?: string; children?: Child }): Html {
  return (
    <div class="card empty">
      <Icon svg={props.icon} />
      <h2>{props.title}</h2>
      {props.body && (
        <p class="muted">
          <WithCode text={props.body} />
        </p>
      )}
      {props.command && <code class="command">{props.command}</code>}
      {props.children}
    </div>
  );
}

export function Callout({ tone, children }: { tone: Tone; children: Child }): Html {
  return <div class={`callout ${tone}`}>{children}</div>;
}

export function Field({ label, children }: { label: string; children: Child }): Html {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is the child
    <label class="field">
      <span>{label}</span>
      {children}
    </label>
  );
}

/** With no `trigger` it is a "…" button. */
export function Menu({ label, trigger, children }: { label: string; trigger?: Child; children: Child }): Html {
  return (
    <details class="menu">
      <summary class={trigger ? "button" : "button quiet square"} aria-label={label}>
        {trigger ?? <Icon svg={Ellipsis} />}
      </summary>
      <div class="menu-items">{children}</div>
    </details>
  );
}

export interface Tab {
  label: string;
  href: string;
  current: boolean;
  count?: number;
}

export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }): Html {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs
        .filter(({ href }) => currentReader().mayOpen(href))
        .map((tab) => (
          <a href={tab.href} aria-current={tab.current ? "page" : undefined}>
            {tab.label}
            {tab.count ? (
              <span class="count" aria-hidden="true">
                {tab.count}
              </span>
            ) : null}
          </a>
        ))}
    </nav>
  );
}

/** The controller's name for the machine's own user, which a page puts in the reader's language. */
const MACHINE_USER = "the user";
/** The same for an agent that ran one of our commands, and gave no name. */
const UNNAMED_AGENT = "an agent's command";

export function isReader(name: string): boolean {
  return name === MACHINE_USER && currentReader().isOwner;
}

/** For someone other than the reader. */
export function personName(locale: Locale, name: string): string {
  if (name === UNNAMED_AGENT) return locale.texts(common).unnamedAgent;
  return name === MACHINE_USER ? locale.texts(roleTexts).owner : name;
}

/** Who did something. */
export function Actor({ locale, name }: Localized & { name: string }): Html {
  return <span class="truncate">{isReader(name) ? locale.texts(common).you : personName(locale, name)}</span>;
}

/** The head of a table's column of buttons, which only a screen reader needs. */
export function ActionsHeader({ locale }: Localized): Html {
  return (
    <th class="actions">
      <span class="visually-hidden">{locale.texts(common).actions}</span>
    </th>
  );
}
