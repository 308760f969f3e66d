import type { App } from "../app.ts";
import { type AppError, forbidden, notFound } from "../errors.ts";
import type { AppEvent } from "../events/events.ts";
import { Slot } from "../feature.ts";
import type { Awaitable, Call, Operation } from "../operations/operation.ts";
import { type Caller, hasRole, type Identity, limitedAccount, type RepositoryRole } from "./caller.ts";

/**
 * What an account other than the owner's needs. A role is needed in the repository that is concerned. `anyone` is for
 * what concerns no one repository: it must itself leave out what the account may not see.
 */
export type AccountRule = RepositoryRole | "anyone";

export type CallContext = Pick<Call, "app" | "caller">;

/** Finds the repository that an input names with `projectId` or `worktreePath`, or implies. */
export const targetResolvers: Slot<(input: Record<string, unknown>, call: CallContext) => Promise<string>> = new Slot();

/** Tells from memory which repository an id or a path belongs to, if it is one that the feature knows. */
export const repositoryFinders: Slot<(idOrPath: string, app: App) => string | undefined> = new Slot();

/** Says whether people who may see only some repositories can sign in. */
export const accountSwitches: Slot<(app: App) => boolean> = new Slot();

/** For an error. It is kept with its server, run or job, and so is read by others than the caller. */
export function mayNameOtherRepositories(app: App): boolean {
  return !app.contributions(accountSwitches).some((isOn) => isOn(app));
}

export function findOwningRepository(app: App, idOrPath: string): string | undefined {
  return app
    .contributions(repositoryFinders)
    .values()
    .map((find) => find(idOrPath, app))
    .find((repository) => repository !== undefined);
}

/** With no rule, it is the owner's alone. With no repository, the role in any repository counts. */
export function meetsRule(caller: Identity, rule: AccountRule | undefined, repository?: string): boolean {
  const account = limitedAccount(caller);
  if (!account || rule === "anyone") return true;
  const candidates = repository ? [repository] : [...account.roles.keys()];
  return rule !== undefined && candidates.some((candidate) => hasRole(caller, candidate, rule));
}

export function roleRequiredError(role: AccountRule | undefined): AppError {
  if (!role) return forbidden("owner_required", "Only the owner may do this.", "Ask the owner to do it.");
  const message = `This needs the ${role} role in the repository, which your account does not have.`;
  return forbidden("role_required", message, "Ask someone who has it, or ask the owner for the role.");
}

/** An account is told nothing about a repository in which it has no role. */
export function requireRole(caller: Identity, repository: string | null | undefined, role: RepositoryRole): void {
  if (!hasRole(caller, repository, "viewer")) {
    throw notFound("not_found", "There is no such thing in the repositories that you may see.", "Check the id.");
  }
  if (!hasRole(caller, repository, role)) throw roleRequiredError(role);
}

/**
 * Throws unless the caller's account allows this call. Returns the caller as the operation gets it: with a role in that
 * one repository only, so that nothing else in the input can lead to another.
 */
export async function admitAccount(
  app: App,
  operation: Operation,
  input: Record<string, unknown>,
  given: Caller,
): Promise<Caller> {
  const account = limitedAccount(given);
  if (!account) return given;
  // Reads start programs too, such as Git, so an account chooses neither the PATH nor other variables.
  const caller = { ...given, searchPath: undefined, environment: undefined };
  const rule = operation.accounts;
  if (rule === "anyone") return caller;
  const [resolveTarget] = "projectId" in operation.input.shape ? app.contributions(targetResolvers) : [];
  const findRepository = operation.findRepository ?? resolveTarget;
  if (!rule || !findRepository) throw roleRequiredError(undefined);
  const repository = await findRepository(input, { app, caller });
  requireRole(caller, repository, rule);
  const roles = new Map([...account.roles].filter(([other]) => other === repository));
  return { ...caller, account: { ...account, roles } };
}

/** An account hears only of its repositories. An event that belongs to none is for the owner. */
export function mayHear(app: App, caller: Caller, event: AppEvent): Awaitable<boolean> {
  if (event.audience) return event.audience(caller);
  if (!limitedAccount(caller)) return caller.role !== "guest";
  const repository = event.repository ?? ("subject" in event ? findOwningRepository(app, event.subject) : undefined);
  return hasRole(caller, repository, "viewer");
}
