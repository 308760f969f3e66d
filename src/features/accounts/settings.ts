import { z } from "zod";
import { line } from "../../core/operations/fields.ts";
import type { Paths } from "../../system/paths.ts";
import { readUserSettings } from "../../system/settings/user-settings.ts";

function isSafeIssuer(text: string): boolean {
  const url = URL.parse(text);
  if (!url || url.search || url.hash) return false;
  return url.protocol === "https:" || (url.protocol === "http:" && /^(localhost|127\.0\.0\.1)$/.test(url.hostname));
}

const providerSettings = z.strictObject({
  issuer: z
    .string()
    .refine(isSafeIssuer, 'expected an https:// address such as "https://login.example.com"')
    .transform((issuer) => issuer.replace(/\/\.well-known\/openid-configuration$|\/+$/, "")),
  client_id: line(500),
  client_secret: line(2000).optional(),
  name: line(60).optional(),
});

export type ProviderSettings = z.output<typeof providerSettings>;

/** `[accounts.oidc]` in the user's own `config.toml`. */
export function readProviderSettings(paths: Paths): ProviderSettings | undefined {
  return readUserSettings(paths, "accounts", z.strictObject({ oidc: providerSettings.optional() })).oidc;
}

/** For a visitor, who must not see the file's path or text, and whose password must work in spite of a mistake there. */
export function findProvider(paths: Paths): { settings?: ProviderSettings; hasMistake?: boolean } {
  try {
    return { settings: readProviderSettings(paths) };
  } catch {
    return { hasMistake: true };
  }
}

/** What the sign-in button calls the provider. */
export function providerName({ name, issuer }: ProviderSettings): string {
  return name ?? new URL(issuer).host;
}
