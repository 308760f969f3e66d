// A button's `done` text is written before the click. Where the result can be another, these say what really happened.
import type { Locale } from "../../views/i18n/locale.ts";
import { type OutcomeTexts, outcomeTexts } from "../../views/i18n/outcomes.ts";
import { worktreeName } from "../../views/links.ts";
import type { Operation, OutputOf } from "../core/operations/operation.ts";
import type { interruptAgent, messageAgent } from "../features/agents/index.ts";
import type { promoteBranchContext } from "../features/context/index.ts";
import type * as forge from "../features/forge/index.ts";
import type { addProject } from "../features/projects/index.ts";
import type { unlockProject } from "../features/reservations/index.ts";
import type * as runs from "../features/runs/index.ts";
import type { startProject } from "../features/servers/index.ts";
import type * as steering from "../features/steering/index.ts";
import type * as worktrees from "../features/worktrees/index.ts";
import { shortList } from "../system/text.ts";

/** Gives no text when the button's own holds. */
type Correction<Result> = (result: Result, t: OutcomeTexts) => string | false | undefined;

function after<O extends Operation>(name: O["name"], correct: Correction<OutputOf<O>>): [string, Correction<object>] {
  return [name, (result, t) => correct(result as OutputOf<O>, t)];
}

const afterStart: Correction<OutputOf<typeof worktrees.createWorktree>> = (started, t) => {
  const name = worktreeName(started);
  if (!started.created) return t.existed(name);
  if (started.untrusted) return t.createdUntrusted(name);
  if (started.setup !== "done") return t.createdWithoutSetup(name);
  return !started.logFile && t.createdWithNothingToInstall(name);
};

const afterUpdate: Correction<{ keptCopies?: string[] }> = ({ keptCopies }, t) =>
  keptCopies && t.keptCopies(shortList(keptCopies));

const afterFetch: Correction<{ missingUpstream?: string }> = ({ missingUpstream }, t) =>
  missingUpstream && t.upstreamMissing(missingUpstream);

const afterMerge: Correction<{ state: string; into: string; keptCopies?: string[] }> = (result, t) =>
  result.state === "requested"
    ? t.mergeRequested
    : result.state === "up_to_date"
      ? t.nothingToMerge(result.into)
      : afterUpdate(result, t);

const afterPush: Correction<{ outcome: string }> = ({ outcome }, t) =>
  outcome === "requested" ? t.pushRequested : outcome === "unchanged" && t.nothingToPush;

function listBranches(items: { branch: string }[]): string {
  return shortList(items.map(({ branch }) => branch));
}

const CORRECTIONS = new Map([
  after<typeof addProject>("add_project", ({ created, name }, t) => !created && t.projectExisted(name)),
  after<typeof startProject>("start_project", ({ active, branch }, t) => !active && t.switchOvertaken(branch)),
  after<typeof unlockProject>("unlock_project", ({ released }, t) => !released && t.notReserved),
  after<typeof worktrees.createWorktree>("create_worktree", afterStart),
  after<typeof worktrees.setUpWorktree>("set_up_worktree", ({ logFile }, t) => !logFile && t.nothingToInstall),
  after<typeof worktrees.mergeWorktree>("merge_worktree", afterMerge),
  after<typeof worktrees.finishWorktree>("finish_worktree", afterMerge),
  after<typeof worktrees.approveMerge>("approve_merge", afterMerge),
  after<typeof worktrees.unmergeWorktree>("unmerge_worktree", (result, t) =>
    result.method === "already_gone"
      ? t.alreadyUnmerged(result.target)
      : afterUpdate(result, t) || (result.mayBePushed && t.revertedToBeSafe(result.target)),
  ),
  after<typeof worktrees.syncWorktree>(
    "sync_worktree",
    (result, t) =>
      afterUpdate(result, t) ||
      afterFetch(result, t) ||
      (result.notRebased && t.notRebased[result.notRebased](worktreeName(result))),
  ),
  after<typeof worktrees.restoreWorktree>(
    "restore_worktree",
    (restored, t) => restored.formerBranch && t.restoredAs(restored.formerBranch, worktreeName(restored)),
  ),
  after<typeof worktrees.syncAllWorktrees>("sync_all_worktrees", ({ synced, failed }, t) =>
    failed.length > 0
      ? t.notSynced(shortList(failed.map(worktreeName)))
      : afterFetch(synced[0] ?? {}, t) || (!synced.some(({ method }) => method) && t.nothingToSync),
  ),
  after<typeof worktrees.pruneWorktrees>("prune_worktrees", ({ removed, kept, keptBranches }, t) =>
    kept.length > 0
      ? t.partlyPruned(removed.length, kept.length)
      : keptBranches.length > 0 && t.branchesKept(shortList(keptBranches.map(({ branch }) => branch))),
  ),
  after<typeof runs.runTest>("run_test", ({ reused }, t) => reused && t.runReused),
  after<typeof runs.cancelTestRun>(
    "cancel_test_run",
    ({ outcome, reason }, t) =>
      Boolean(outcome) && outcome !== "cancelled" && reason?.code !== "cancel_unconfirmed" && t.runHadEnded,
  ),
  after<typeof promoteBranchContext>("promote_branch_context", ({ created }, t) => !created && t.alreadyProposed),
  after<typeof interruptAgent>(
    "interrupt_agent",
    ({ interrupted, delivery }, t) => !interrupted && !delivery && t.notAtWork,
  ),
  after<typeof messageAgent>("message_agent", ({ delivery }, t) => delivery !== "sent" && t.deliveries[delivery]),
  after<typeof steering.keepAttempt>(
    "keep_attempt",
    ({ notRemoved }, t) => notRemoved.length > 0 && t.notRemoved(listBranches(notRemoved)),
  ),
  after<typeof steering.restoreAttempts>(
    "restore_attempts",
    ({ notRestored }, t) => notRestored.length > 0 && t.notRestored(listBranches(notRestored)),
  ),
  after<typeof forge.pushWorktree>("push_worktree", afterPush),
  after<typeof forge.proposeWorktree>("propose_worktree", afterPush),
  after<typeof forge.approvePush>("approve_push", afterPush),
  after<typeof forge.refreshPullRequests>("refresh_pull_requests", ({ answered }, t) => !answered && t.forgeSilent),
]);

/** What to say in place of a button's `done` text, if that would not be true of this result. */
export function correctOutcome(locale: Locale, operation: string, result: object): string | undefined {
  return CORRECTIONS.get(operation)?.(result, locale.texts(outcomeTexts)) || undefined;
}
