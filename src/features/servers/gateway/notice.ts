import { STATUS_CODES } from "node:http";
import { html } from "hono/html";
import type { RequestHead } from "./head.ts";
import { wantsPage, wantsPolishPage } from "./visitor.ts";

const en = {
  in: "in",
  starting: "is starting",
  stopped: "is stopped",
  failed: "has failed",
  unreachable: "does not answer",
  inactive: "has no active worktree",
  unknown: "is not a worktree of this project",
  oversized: "got a request whose headers are too large",
  malformed: "got a request that is not valid HTTP",
  unreadable: "gave an answer that is not valid HTTP",
  locked: "shows this preview only through a link that is still valid",
  admitted: "is opening the preview",
  reloads: "This page reloads by itself.",
};

const pl: typeof en = {
  in: "w drzewie",
  starting: "uruchamia się",
  stopped: "nie jest uruchomiony",
  failed: "uległ awarii",
  unreachable: "nie odpowiada",
  inactive: "nie ma aktywnego drzewa roboczego",
  unknown: "nie jest drzewem roboczym tego projektu",
  oversized: "dostał żądanie ze zbyt dużymi nagłówkami",
  malformed: "dostał żądanie, które nie jest poprawnym HTTP",
  unreadable: "wysłał odpowiedź, która nie jest poprawnym HTTP",
  locked: "pokazuje ten podgląd tylko przez ważny link",
  admitted: "otwiera podgląd",
  reloads: "Ta strona odświeża się sama.",
};

/** What the gateway says when there is no server to pass a request to. */
export interface Notice {
  state: Exclude<keyof typeof en, "in" | "reloads">;
  /** A server, or a name that reads the same in every language. */
  subject: { name: string; branch: string } | string;
  detail?: string;
  /** More header lines for the response. */
  fields?: string[];
}

const STATUS: Partial<Record<Notice["state"], number>> = {
  admitted: 303,
  malformed: 400,
  locked: 403,
  unknown: 404,
  oversized: 431,
  unreachable: 502,
  unreadable: 502,
};

function heading({ state, subject }: Notice, t: typeof en): string {
  return `${typeof subject === "string" ? subject : `${subject.name} ${t.in} ${subject.branch}`} ${t[state]}`;
}

function page(notice: Notice, language: "en" | "pl"): string {
  const { state, detail } = notice;
  const t = { en, pl }[language];
  return String(html`<!doctype html><html lang="${language}"><meta charset="utf-8">
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<meta http-equiv="refresh" content="${state === "starting" ? 1 : 2}"><link rel="icon" href="data:,">
<title>${heading(notice, t)}</title>
<body style="font:15px/1.5 system-ui;max-width:44rem;margin:18vh auto;padding:0 1.5rem"><main>
<h1 style="font-size:1.3rem;overflow-wrap:anywhere">${heading(notice, t)}</h1>
<pre style="font-size:13px;white-space:pre-wrap;overflow-wrap:anywhere">${detail}</pre>
<p style="opacity:.7">${t.reloads} · Worktree Switcher</p></main>`);
}

/** A whole HTTP response: a page for a browser, text for anything else. */
export function noticeResponse(notice: Notice, head: RequestHead): string {
  const status = STATUS[notice.state] ?? 503;
  const language = wantsPolishPage(head) ? "pl" : "en";
  const [type, body] = wantsPage(head)
    ? ["text/html", page(notice, language)]
    : ["text/plain", `${heading(notice, en)}.\n${notice.detail ?? ""}\n`];
  return [
    `HTTP/1.1 ${status} ${STATUS_CODES[status]}`,
    `Content-Type: ${type}; charset=utf-8`,
    `Content-Length: ${Buffer.byteLength(body)}`,
    "Content-Security-Policy: default-src 'none'; style-src 'unsafe-inline'; img-src data:",
    "X-Content-Type-Options: nosniff",
    "Cache-Control: no-store",
    "Retry-After: 1",
    "Connection: close",
    ...(notice.fields ?? []),
    "",
    head.method === "HEAD" ? "" : body,
  ].join("\r\n");
}
