import type { RequestHead } from "./head.ts";

/** The NAME of `NAME.localhost` or `tenant.NAME.localhost`. */
export function parsePreviewName({ hostname }: { hostname: string }): string | undefined {
  if (!hostname.endsWith(".localhost")) return undefined;
  const labels = hostname.slice(0, -".localhost".length);
  return labels.slice(labels.lastIndexOf(".") + 1);
}

/** A browser is loading a page, rather than a program or a script asking for data. */
export function wantsPage({ method, headers }: RequestHead): boolean {
  return method === "GET" && (headers.get("accept")?.includes("text/html") ?? false);
}

export function wantsPolishPage(head: RequestHead): boolean {
  return wantsPage(head) && (head.headers.get("accept-language")?.startsWith("pl") ?? false);
}

/** The user, at this machine, has just clicked a link or typed the address. */
export function isUserVisit({ headers, arrival }: RequestHead): boolean {
  return !arrival.isRemote && headers.get("sec-fetch-user") === "?1";
}

function isLocalPage(url: string): boolean {
  return /^(.+\.)?localhost$|^127\.0\.0\.1$|^\[::1\]$/.test(URL.parse(url)?.hostname ?? "");
}

/** False for what another site asks for in the background, which must not make this machine run a server. */
export function mayStartServer({ headers, hostname, arrival }: RequestHead): boolean {
  // It has been let in already. Over plain HTTP a browser does not say that a link from another site was clicked.
  if (arrival.isRemote) return true;
  if (headers.has("sec-purpose") || (hostname && !isLocalPage(`http://${hostname}`))) return false;
  const source = headers.get("origin") ?? headers.get("referer");
  const isCrossSite = headers.get("sec-fetch-site") === "cross-site";
  if (source ? isLocalPage(source) : !isCrossSite) return true;
  const isTopLevel = (headers.get("sec-fetch-dest") ?? "document") === "document";
  return headers.get("sec-fetch-mode") === "navigate" && isTopLevel;
}

/** The scheme, name and port in the visitor's address bar. A proxy in front of us says what they were. */
export function findVisitorOrigin({ headers, arrival }: RequestHead): URL | null {
  const first = (name: string): string | undefined => headers.get(name)?.split(",")[0];
  const scheme = arrival.secure || first("x-forwarded-proto") === "https" ? "https" : "http";
  const host = first("x-forwarded-host") ?? headers.get("host") ?? "";
  return /^[\w.:[\]-]+$/.test(host) ? URL.parse(`${scheme}://${host}`) : null;
}
