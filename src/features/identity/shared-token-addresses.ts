import { z } from "zod";
import type { App } from "../../core/app.ts";
import { Settings } from "../../core/settings.ts";
import { report } from "../../system/diagnostics.ts";
import type { SignInKind } from "../devices/index.ts";
import { Tokens, tokenState } from "./tokens.ts";

/** Where the dashboard was when token mode's one token was used. A browser may have it stored there, and is not listed. */
const ADDRESSES = {
  key: "shared-token-addresses",
  schema: z.object({ tokenId: z.string(), addresses: z.array(z.string()) }).default({ tokenId: "", addresses: [] }),
};
/** With `--port 0`, every start has a new one. */
const MOST_KEPT = 50;

export async function recordSharedTokenUse(app: App, tokenId: string, address: string): Promise<void> {
  const known = app.use(Settings).get(ADDRESSES);
  const addresses = known.tokenId === tokenId ? known.addresses : [];
  if (addresses.includes(address)) return;
  await app
    .use(Settings)
    .set(ADDRESSES, { tokenId, addresses: [...addresses, address].slice(-MOST_KEPT) })
    .catch((error: unknown) => report("could not record where the token is used", error));
}

export const sharedTokenSignIns: SignInKind = {
  listAddresses(app) {
    const { tokenId, addresses } = app.use(Settings).get(ADDRESSES);
    const token = app.use(Tokens).find(tokenId);
    return token && tokenState(token) === "active" ? addresses : [];
  },
  // It is good everywhere, and only its owner replaces it.
  endAt: async () => 0,
};
