import { accountSwitches } from "../../core/callers/roles.ts";
import type { Feature } from "../../core/feature.ts";
import { authenticators } from "../../core/slots.ts";
import { signIns } from "../devices/index.ts";
import { browserSessions, SessionAddresses } from "./browser-sessions.ts";
import { usesAccounts } from "./changes.ts";
import { loadSignIn } from "./load.ts";
import { migrations } from "./migrations/index.ts";
import {
  getOwnAccount,
  inviteAccount,
  listAccounts,
  recoverAccount,
  removeAccount,
  setAccountRoles,
} from "./operations.ts";
import { SessionSignals } from "./session-signals.ts";
import { isSessionToken } from "./token.ts";

/** People who sign in, in `auth mode better-auth`. In the other modes their accounts are kept, and open nothing. */
export const accountsFeature: Feature = {
  operations: [inviteAccount, listAccounts, getOwnAccount, setAccountRoles, recoverAccount, removeAccount],
  migrations,
  contributions: [
    accountSwitches.provide(usesAccounts),
    signIns.provide(browserSessions),
    authenticators.provide(async (token, listener, app, address) => {
      if (listener !== "dashboard" || !isSessionToken(token) || !usesAccounts(app)) return undefined;
      return (await loadSignIn(app)).identifySession(app, token, address);
    }),
  ],
  open: (app) => app.use(SessionAddresses).load(),
  start(app) {
    app.events.subscribe([{ topic: "settings" }], () => {
      if (!usesAccounts(app)) app.use(SessionSignals).outdateAll();
    });
  },
};
