import type { Catalogue } from "./locale.ts";

const en = {
  tab: "MCP clients",
  clients: "Clients",
  connect: (client: string) => `Connect ${client}`,
  connectBody: "Run this on the controller's machine. It keeps the rest of the client's settings, and makes a backup.",
  byHand: "Or add this yourself to",
  useHttp: "Show HTTP, with the token",
  useStdio: "Show stdio, which needs no token",
  skill: "Teach agents the workflow",
  skillBody: "Installs the skill, and prints the lines for a project's agent instructions.",
  token: "Token",
  tokenBody: "Clients over HTTP share one token. Replace it if it has got out.",
  rotate: "Replace the token",
  rotateConfirm: "Clients over HTTP stop working until they have the new token. Those over stdio carry on.",
  rotated: "The token is replaced",
};

const pl: typeof en = {
  tab: "Klienci MCP",
  clients: "Klienci",
  connect: (client) => `Podłącz ${client}`,
  connectBody: "Uruchom to na maszynie kontrolera. Reszta ustawień klienta zostaje, a plik dostaje kopię zapasową.",
  byHand: "Albo dodaj to samodzielnie do",
  useHttp: "Pokaż HTTP, z tokenem",
  useStdio: "Pokaż stdio, bez tokenu",
  skill: "Naucz agentów sposobu pracy",
  skillBody: "Instaluje umiejętność i wypisuje wiersze do instrukcji dla agentów w projekcie.",
  token: "Token",
  tokenBody: "Klienci HTTP mają jeden wspólny token. Wymień go, jeśli wyciekł.",
  rotate: "Wymień token",
  rotateConfirm: "Klienci HTTP przestaną działać, dopóki nie dostaną nowego tokenu. Klienci stdio działają dalej.",
  rotated: "Wymieniono token",
};

export const setupTexts: Catalogue<typeof en> = { en, pl };
