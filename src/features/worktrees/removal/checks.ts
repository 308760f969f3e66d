import { accessSync, constants } from "node:fs";
import { dirname } from "node:path";
import { clientKey } from "../../../core/callers/caller.ts";
import { conflict } from "../../../core/errors.ts";
import { type Remedy, retryRemedy } from "../../../core/remedies.ts";
import { findDefaultBranch } from "../../../system/git/bases.ts";
import { type Worktree, worktreeLabel } from "../../../system/git/repository.ts";
import { listSubmodules } from "../../../system/git/submodules.ts";
import { unfinishedOperation } from "../../../system/git/unfinished-operation.ts";
import type { Occupant, Scope } from "../../projects/index.ts";
import { hasUnmergedCommits } from "../bases/merged.ts";
import { ClientsAtWork } from "../clients-at-work.ts";
import * as guards from "../guards.ts";
import { showChangesRemedy } from "../remedies.ts";
import type { ScriptCall } from "../scripts.ts";
import { Setups } from "../start/setup.ts";
import { findGitDir } from "../undo/folders.ts";

export interface RemovalOptions {
  deleteBranch?: boolean;
  /** Stops the agents that we started there, and runs. */
  stopAgents?: boolean;
  /** Stops them too, and goes on despite uncommitted work and a failing teardown. All of that work is saved. */
  force?: boolean;
  /** Runs the teardown although some files cannot be kept from it. Only a person may ask for it. */
  acceptsLoss?: boolean;
  /** Returns before its disk space is freed, for a caller that removes many. */
  freesRoomLater?: boolean;
  /** For a worktree that was never set up. */
  skipsTeardown?: boolean;
  /** Refuses a worktree whose commits have not reached its base. */
  onlyIfMerged?: boolean;
  /** Refuses a worktree that has moved on from this commit. */
  onlyAt?: string;
  /** The branch that it has just landed on. Its stable ports fall back to that, instead of its base. */
  mergedInto?: string;
  /** An agent whose claim does not count, because it asked for this. */
  onBehalfOf?: string;
}

const FORCE = "add --force (MCP: force): it is saved, and `wts wt restore` brings it back";

const REMOVE_ANYWAY = retryRemedy("remove_anyway", { force: true });
/** The two operations that remove spell this field differently. */
const STOP_OCCUPANTS = ["killAgents", "kill_agents"].map((field) => retryRemedy("stop_occupants", { [field]: true }));

async function assertNoWork(worktree: Worktree, advice: string, ...remedies: Remedy[]): Promise<void> {
  const { path } = worktree;
  const operation = await unfinishedOperation(path);
  const paths = [...(operation ? [`an unfinished ${operation}`] : []), ...(await guards.uncommittedPaths(path))];
  if (paths.length > 0)
    throw guards.uncommittedError(worktree, paths, `Commit it, or ${advice}.`).offering(...remedies);
  const unpushed = await guards.unpushedSubmodules(path, await listSubmodules(path));
  guards.assertPushed(worktree, unpushed, `Push them, or ${advice}.`);
}

/** A bare repository has no main checkout, so the worktree with the default branch is treated as one. */
async function actsAsMainCheckout({ repository, worktrees }: Scope, { branch, missing }: Worktree): Promise<boolean> {
  if (missing || !branch || worktrees.some(({ isMain }) => isMain)) return false;
  return branch === (await findDefaultBranch(repository))?.name;
}

/** Asked first, so that a merge is not made whose removal must fail. */
function assertMovable({ path }: Worktree): void {
  try {
    accessSync(dirname(path), constants.W_OK);
  } catch {
    const message = `${path} cannot be removed, because you may not write to ${dirname(path)}.`;
    throw conflict(
      "folder_read_only",
      message,
      "Make that folder writable. To merge without removing, add --keep.",
    ).offering(retryRemedy("keep_worktree", { keep: true }));
  }
}

/** Throws for a worktree that no flag removes. */
export async function assertEverRemovable(scope: Scope, worktree: Worktree): Promise<void> {
  guards.assertRemovable(scope, {
    ...worktree,
    isMain: worktree.isMain || (await actsAsMainCheckout(scope, worktree)),
  });
  findGitDir(scope.repository, worktree);
  if (!worktree.missing) assertMovable(worktree);
}

/** Returns the occupants that will keep working there. Only a person may remove a worktree that someone is using. */
async function checkOccupants(
  { app, caller }: ScriptCall,
  scope: Scope,
  worktree: Worktree,
  { force, stopAgents, onBehalfOf }: RemovalOptions,
): Promise<Occupant[]> {
  const isPerson = caller.role === "person";
  const others = await guards.findOtherOccupants(app, caller, scope, worktree, { withClients: !isPerson });
  const stoppable = guards.stoppableBy(caller, others);
  const stopping = force || stopAgents ? stoppable : [];
  guards.assertNotReserved(app, caller, worktree.id, [onBehalfOf, ...stopping.map(({ callerId }) => callerId)]);
  const staying = others.filter((occupant) => !stopping.includes(occupant));
  if (staying.length === 0 || (force && isPerson)) return staying;
  const canStopAll = staying.every((occupant) => stoppable.includes(occupant));
  const hint = canStopAll
    ? "Wait, or stop that with --kill-agents (MCP: kill_agents)."
    : isPerson
      ? "End that in its own terminal, or add --force: what it writes there is saved."
      : "Wait for that to end, or ask the user to remove it.";
  throw guards
    .busyError(worktree, staying, hint)
    .offering(...(canStopAll ? STOP_OCCUPANTS : isPerson ? [REMOVE_ANYWAY] : []));
}

/** Says which other agent works on a worktree. It may well do so by full paths, from a folder of its own. */
function describeOtherWorker({ app, caller }: ScriptCall, { here }: Scope, { id }: Worktree): string | undefined {
  if (caller.role === "person") return undefined;
  const starter = app.use(Setups).starter(id);
  if (starter && here?.id !== id && starter.id !== clientKey(caller)) return `${starter.name} started it`;
  const client = app.use(ClientsAtWork).findOther(caller, id);
  return client && `${client} is at work on it`;
}

/** Throws unless the worktree may go, and returns those who will go on working there. It changes nothing. */
export async function checkRemoval(
  call: ScriptCall,
  scope: Scope,
  worktree: Worktree,
  options: RemovalOptions,
): Promise<Occupant[]> {
  await assertEverRemovable(scope, worktree);
  const staying = await checkOccupants(call, scope, worktree, options);
  const other = describeOtherWorker(call, scope, worktree);
  if (!worktree.missing && other) await assertNoWork(worktree, `ask the user to remove it: ${other}`);
  if (options.force) return staying;
  if (!worktree.missing) await assertNoWork(worktree, FORCE, REMOVE_ANYWAY);
  const { onlyAt, onlyIfMerged } = options;
  const hasMovedOn = onlyAt !== undefined && worktree.head !== onlyAt;
  if (hasMovedOn || (onlyIfMerged && (await hasUnmergedCommits(call.app, scope.repository, worktree)))) {
    const hint = `Merge them with \`wts wt merge ${guards.worktreeName(worktree)}\`, or ${FORCE}.`;
    throw conflict("unmerged_work", `${worktreeLabel(worktree)} has commits that are not merged.`, hint).offering(
      showChangesRemedy(worktree),
      REMOVE_ANYWAY,
    );
  }
  return staying;
}
