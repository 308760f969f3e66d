// A share lasts no longer than the device or the account that opened it.
import type { App } from "../../core/app.ts";
import type { Caller } from "../../core/callers/caller.ts";
import { findAccountById, usesAccounts } from "../accounts/index.ts";
import { Devices } from "../devices/index.ts";
import { Projects } from "../projects/index.ts";
import type { Share } from "./tables.ts";

export type Opener = Pick<Share, "openedBy" | "deviceId" | "accountId">;

export function toOpener({ name, deviceId, account }: Caller): Opener {
  return { openedBy: name, deviceId: deviceId ?? null, accountId: account?.id ?? null };
}

export function isSameOpener(a: Opener, b: Opener): boolean {
  return a.deviceId === b.deviceId && a.accountId === b.accountId;
}

export async function isStillAllowed(app: App, { deviceId, accountId, projectId, mayStart }: Share): Promise<boolean> {
  if (deviceId !== null && !app.use(Devices).find(deviceId)) return false;
  if (accountId === null) return true;
  const account = usesAccounts(app) ? await findAccountById(app, accountId) : undefined;
  const role = account?.roles[app.use(Projects).byId(projectId)?.repository ?? ""];
  return account?.isOwner === true || (mayStart ? role === "operator" : role !== undefined);
}
