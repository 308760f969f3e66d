import type { App } from "../../../core/app.ts";
import type { Call } from "../../../core/operations/operation.ts";
import { onAbort, unlessAborted } from "../../../system/abort.ts";
import { listWorktrees, type WorktreeRef } from "../../../system/git/repository.ts";
import { readTomlText } from "../../../system/settings/toml.ts";
import { CONFIG_FILE, type RepositoryConfig, repositoryConfig } from "../../projects/index.ts";
import { RunHistory } from "../history.ts";
import type { Isolation } from "../model.ts";
import { readCommittedFile } from "../presets/committed-files.ts";
import type { RepositoryWorktrees } from "../presets/presets.ts";
import { TestProfiles } from "../profiles/profiles.ts";
import { Queue, workloadKey } from "../queue/queue.ts";
import { chooseSearchPath, draftRun, observeCommit } from "../queue/submit.ts";
import { LOCAL, type RemoteState } from "../remote/model.ts";
import { choosePool, prepareRemoteRun } from "../remote/placement.ts";
import type { Run } from "../tables.ts";
import { describeRunReceipt, isVerified, type RunReceipt } from "../view.ts";
import { verifiedRunOfCommit } from "./receipts.ts";

export interface Verification extends Pick<Call, "caller" | "progress"> {
  repository: string;
  /** The worktree that the runs are listed under. Nothing runs in it, but its settings are added. */
  worktree: WorktreeRef;
  /** The content to verify. It does not have to be on a branch. */
  content: Omit<Isolation, "kind">;
  /** The config's text, which applies if the content has none of its own. */
  config: string;
  presets: string[];
  /** The pools whose passes count, with their settings. */
  pools?: RepositoryConfig["pools"];
  /** The content is a batch of the merge queue. */
  isBatch?: boolean;
  /** Runs each preset even if it has passed on this content. */
  ignoresReceipts?: boolean;
  /** Aborting it cancels the run that is under way. */
  signal?: AbortSignal;
  onRun?(runId: string): void;
}

export interface Verdict {
  /** The first run that is not verified. */
  failed?: RunReceipt;
  /** Included files and variables that the runs had, and the main checkout lacks. */
  fromTask: string[];
}

/** Undefined unless a pool whose passes count is meant for this run, and can take it now. */
async function prepareInPool(
  app: App,
  checkouts: RepositoryWorktrees,
  { repository, config: text, pools = {}, isBatch }: Verification,
  content: Isolation,
  preset: string,
): Promise<RemoteState | undefined> {
  const names = Object.keys(pools);
  const needsProfile = app.use(TestProfiles).findAssigned(repository, preset).name !== null;
  if (names.length === 0 || needsProfile) return undefined;
  const { presets } = readTomlText(CONFIG_FILE, text, repositoryConfig);
  const forBatches = isBatch ? names.find((name) => pools[name]?.merge_queue) : undefined;
  const placement = { repository, preset, config: { presets, pools }, asked: presets[preset]?.pool ?? forBatches };
  const pool = choosePool(app, placement)?.pool;
  const hasConfig = async (): Promise<boolean> =>
    (await readCommittedFile(repository, content.commit, CONFIG_FILE)) !== undefined;
  if (!pool || !names.includes(pool) || !(await hasConfig())) return undefined;
  return prepareRemoteRun(app, checkouts, content, placement, { pool, isOptional: true });
}

/**
 * Makes sure that a commit has a receipt that counts for each preset, running the missing ones in a temporary
 * workspace. The caller decides whether the code may run.
 */
export async function ensureVerified(app: App, verification: Verification): Promise<Verdict> {
  const { repository, worktree, content, config, presets, caller, progress, signal, onRun } = verification;
  const queue = app.use(Queue);
  const isolation: Isolation = { kind: "merge", ...content };
  const submitted = await observeCommit(repository, content.commit);
  const searchPath = await chooseSearchPath(app, repository, caller);
  const pools = [LOCAL, ...Object.keys(verification.pools ?? {})];
  const now = { repository, worktrees: await listWorktrees(repository), root: worktree.path, searchPath, pools };
  const runToEnd = async (preset: string, remote?: RemoteState): Promise<Run> => {
    const draft = draftRun(
      { repository, worktreeId: worktree.id, worktree: worktree.path, preset, submitted, isolation, remote },
      caller,
      searchPath,
    );
    const entry = await queue.submit(draft, caller, config);
    onRun?.(entry.run.id);
    const where = remote ? ` in pool ${remote.pool}` : "";
    progress(`Running ${preset} on the merged content${where} (wts test logs -f ${entry.run.id.slice(0, 8)})`);
    const stopListening = onAbort(signal, () => void queue.cancel(entry, "It was cancelled together with its merge."));
    // A cancelled merge does not wait for a worker, which may be out of reach.
    const ending = Promise.race([entry.ended.promise, entry.lost.promise]);
    const run = await unlessAborted(ending, remote && signal).finally(stopListening);
    signal?.throwIfAborted();
    if (!run) void queue.cancel(entry, "Its worker fell silent, so the merge ran the preset on its own machine.");
    // A worker that is lost, or could not finish the preset, has said nothing about the code.
    return !run || (run.remote && run.outcome === "interrupted") ? runToEnd(preset) : run;
  };
  let fromTask: string[] = [];
  for (const preset of presets) {
    const pass = !verification.ignoresReceipts && (await verifiedRunOfCommit(app, now, isolation, preset, config));
    signal?.throwIfAborted();
    if (pass) continue;
    const run = await runToEnd(preset, await prepareInPool(app, now, verification, isolation, preset));
    fromTask = run.surroundings?.fromTask ?? [];
    if (!isVerified(run)) return { failed: describeRunReceipt(app, run), fromTask };
  }
  return { fromTask };
}

/** How long these presets take in a workspace, one after another. Null until each has passed in one. */
export async function expectedVerificationMs(app: App, repository: string, presets: string[]): Promise<number | null> {
  const isolation: Isolation = { kind: "merge", commit: "", label: "" };
  let total = 0;
  for (const preset of presets) {
    const expected = await app.use(RunHistory).expectedMs(workloadKey({ repository, preset, isolation }));
    if (expected === null) return null;
    total += expected;
  }
  return total;
}
