import type { App } from "../../core/app.ts";
import { conflict } from "../../core/errors.ts";
import { Serial } from "../../core/jobs/serial.ts";
import { authMode } from "../identity/index.ts";
import { SessionSignals } from "./session-signals.ts";

/** By email address, so that a sign-in which began with the old password cannot end after a recovery. */
export class AccountLocks extends Serial {}

export function usesAccounts(app: App): boolean {
  return authMode(app) === "better-auth";
}

export function assertUsesAccounts(app: App): void {
  if (usesAccounts(app)) return;
  throw conflict("accounts_off", `Nobody can sign in in ${authMode(app)} mode.`, "Run `wts auth mode better-auth`.");
}

/** Draws the list of accounts again, and makes the account's open pages prove their sessions. */
export function announceAccountChange(app: App, accountId: string): void {
  app.events.publish({ topic: "accounts" });
  app.use(SessionSignals).outdateAccount(accountId);
}
