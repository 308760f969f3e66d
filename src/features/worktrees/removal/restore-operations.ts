import { existsSync } from "node:fs";
import { join } from "node:path";
import { and, desc, eq } from "drizzle-orm";
import { z } from "zod";
import type { App } from "../../../core/app.ts";
import { notFound } from "../../../core/errors.ts";
import { Slot } from "../../../core/feature.ts";
import { line } from "../../../core/operations/fields.ts";
import { defineOperation } from "../../../core/operations/operation.ts";
import { worktreeLabel } from "../../../system/git/repository.ts";
import { shortList } from "../../../system/text.ts";
import { projectField, resolveScope, type Scope } from "../../projects/index.ts";
import { KnownWorktrees } from "../../worktree-state/index.ts";
import { announceWorktreeChange, RepositoryLocks } from "../locks.ts";
import { removedListRemedy } from "../remedies.ts";
import { findRecordNamed } from "../start/names.ts";
import { worktreeNamed } from "../start/operations.ts";
import { sourceCheckout } from "../start/setup.ts";
import { type Removal, removals } from "../tables.ts";
import { Trust } from "../trust.ts";
import { Archive, KEEP_DAYS, KEEP_MS } from "../undo/archive.ts";
import { teardownFolder } from "../undo/links.ts";
import { dropExpired } from "./recovery.ts";
import { assertStillRemoved, restoreRemoval } from "./restore.ts";

/** Runs once a person has given up a removed worktree, so that features delete what they kept for its restore. */
export const afterForgetting: Slot<(worktreeId: string, app: App) => Promise<void>> = new Slot();

const removalName = {
  ...projectField,
  name: line(4096).describe("Its branch, folder or removal id. The latest is meant."),
};

const removalView = z.object({
  removalId: z.string(),
  ...worktreeNamed,
  head: z.string().nullable(),
  removedBy: z.string(),
  removedAt: z.string(),
  restorableUntil: z.string(),
});

export type RemovalView = z.output<typeof removalView>;

function describeRemoval(removal: Removal): RemovalView {
  const [removedAt = "", restorableUntil = ""] = [0, KEEP_MS].map((ms) =>
    new Date(removal.removedAt + ms).toISOString(),
  );
  return { ...removal, removalId: removal.id, removedAt, restorableUntil };
}

/** The latest first. */
export async function listRestorable(app: App, repository: string): Promise<Removal[]> {
  await dropExpired(app);
  const isRestorable = and(eq(removals.repository, repository), eq(removals.state, "removed"));
  return app.db.select().from(removals).where(isRestorable).orderBy(desc(removals.removedAt));
}

async function resolveRemoval(app: App, scope: Scope, name: string): Promise<Removal> {
  const all = await listRestorable(app, scope.repository);
  const removal = findRecordNamed(scope, all, name, sourceCheckout(app, scope));
  if (removal) return removal;
  const hint = `Removed in the last ${KEEP_DAYS} days: ${shortList([...new Set(all.map(worktreeLabel))]) || "none"}.`;
  throw notFound("removal_not_found", `There is no removed worktree ${name}.`, hint).offering(removedListRemedy());
}

export const listRemovedWorktrees = defineOperation({
  name: "list_removed_worktrees",
  summary: "List the removed worktrees that can still be restored, the latest first.",
  input: z.strictObject(projectField),
  output: z.object({ repository: z.string(), worktrees: z.array(removalView) }),
  permission: "agent",
  accounts: "operator",
  effect: "read",
  async handler(input, { app, caller }) {
    const { repository } = await resolveScope(app, input, caller);
    return { repository, worktrees: (await listRestorable(app, repository)).map(describeRemoval) };
  },
});

export const restoreWorktree = defineOperation({
  name: "restore_worktree",
  summary:
    "Bring a removed worktree back with its branch, its staged, unstaged and untracked work, and its ignored files. A pruned branch comes back alone, with an empty path.",
  input: z.strictObject({
    ...removalName,
    dir: line(255).optional().describe("Another folder name, if its own is taken."),
  }),
  output: z.object({
    ...worktreeNamed,
    /** Set when its own branch had moved on or was in use, so that it is now on another. */
    formerBranch: z.string().optional(),
    untrusted: z.boolean(),
    /** The folder that has the earlier content of files which the teardown replaced or overwrote. */
    keptFromTeardown: z.string().optional(),
  }),
  permission: "agent",
  accounts: "operator",
  effect: "write",
  job: true,
  async handler(input, call) {
    const { app } = call;
    const scope = await resolveScope(app, input, call.caller);
    const { repository } = scope;
    const saved = await resolveRemoval(app, scope, input.name);
    call.about(saved.path || worktreeLabel(saved));
    const { path, branch } = await restoreRemoval(call, saved, input.dir);
    const id = app.use(KnownWorktrees).idByPath(repository, path);
    const untrusted = app.use(Trust).findUntrusted(repository, { id, branch }) !== undefined;
    const formerBranch = branch === saved.branch ? undefined : (saved.branch ?? undefined);
    const keptFromTeardown = [join(path, teardownFolder(saved.id))].find(existsSync);
    return { path, branch, untrusted, formerBranch, keptFromTeardown };
  },
});

export const forgetRemovedWorktree = defineOperation({
  name: "forget_removed_worktree",
  summary: "Delete what was saved of a removed worktree, for good.",
  input: z.strictObject(removalName),
  output: removalView,
  permission: "person",
  accounts: "operator",
  effect: "destructive",
  async handler(input, { app, caller, about }) {
    const scope = await resolveScope(app, input, caller);
    const removal = await resolveRemoval(app, scope, input.name);
    about(removal.path || worktreeLabel(removal));
    await app.use(RepositoryLocks).archive.run(removal.id, async () => {
      await assertStillRemoved(app, removal);
      await new Archive(app, removal).drop();
    });
    for (const forget of app.contributions(afterForgetting))
      if (removal.worktreeId) await forget(removal.worktreeId, app);
    announceWorktreeChange(app, removal.path || removal.repository);
    return describeRemoval(removal);
  },
});
