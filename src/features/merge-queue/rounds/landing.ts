// Moves a target, so that each entry lands once or not at all wherever the controller is killed.
import type { App } from "../../../core/app.ts";
import { toAppError } from "../../../core/errors.ts";
import { describeKeptCopy } from "../../../presentation/kept-copy-text.ts";
import { pushCommit } from "../../../system/git/push.ts";
import { worktreeLabel } from "../../../system/git/repository.ts";
import { shortList } from "../../../system/text.ts";
import {
  findCheckout,
  findMergeRecord,
  forgetMerge,
  isAncestor,
  moveBranch,
  recordMerge,
} from "../../worktrees/index.ts";
import type { Outcome } from "../model.ts";
import { type QueueName, QueueStore } from "../store.ts";
import type { Entry } from "../tables.ts";
import { readTarget, requireUpstream, type Target } from "../target.ts";

/** An entry, with the target's tip before and after it. */
export interface Step {
  entry: Entry;
  before: string;
  after: string;
}

async function advance(
  app: App,
  { repository, into }: QueueName,
  from: string,
  to: string,
  entries: Entry[],
): Promise<void> {
  const moved = await moveBranch(app, repository, into, from, to, `merge ${shortList(entries.map(worktreeLabel))}`);
  const notes = [
    ...moved.submoduleProblems.map(
      ({ path, reason }) => `The submodule ${path} of ${into} is not up to date: ${reason}`,
    ),
    ...(moved.keptCopies?.map(describeKeptCopy) ?? []),
  ];
  for (const note of notes) await app.use(QueueStore).addNote(entries, note);
}

/** The remote moves first: if it refuses, nothing has changed here, and the batch can be built again. */
export async function landSteps(app: App, target: Target, steps: Step[], checks: Outcome): Promise<void> {
  const store = app.use(QueueStore);
  const entries = steps.map(({ entry }) => entry);
  const { entry: last, after: commit } = steps.at(-1) as Step;
  const { repository, into } = last;
  const results = new Map<Entry, Outcome>();
  for (const { entry, before, after } of steps) {
    const { id, worktreeId, path, branch, head, approver } = entry;
    const merge = { repository, worktreeId, path, branch, head, into, before, after, mergedBy: approver.name };
    const mergeId = before === after ? undefined : await recordMerge(app, merge, id);
    if (!mergeId) await forgetMerge(app, id);
    results.set(entry, { ...checks, commit: after, mergeId });
  }
  await store.addToOutcome(entries, (entry) => results.get(entry) ?? {});
  if (last.push) {
    const { remote, branch } = requireUpstream(target);
    await pushCommit((await findCheckout(repository, into))?.path ?? repository, { remote, branch, commit });
  }
  if (commit !== target.local) await advance(app, last, target.local, commit, entries);
  await store.end(entries, "landed", null);
}

/** Ends the entries whose landing was cut short after the target, or its upstream, had moved. */
export async function recognizeLanded(app: App, name: QueueName): Promise<void> {
  const store = app.use(QueueStore);
  const { repository, into } = name;
  const begun = store.waiting(name).filter(({ outcome }) => outcome.mergeId);
  if (begun.length === 0) return;
  const { local, upstream } = await readTarget(name);
  const landed: Entry[] = [];
  const onlyPushed: Step[] = [];
  for (const entry of begun) {
    const merge = await findMergeRecord(app, entry.id);
    if (!merge) continue;
    if (await isAncestor(repository, merge.after, local)) landed.push(entry);
    else if (entry.push && upstream?.head && (await isAncestor(repository, merge.after, upstream.head)))
      onlyPushed.push({ entry, ...merge });
  }
  const pushed = onlyPushed.map(({ entry }) => entry);
  const commit = onlyPushed.find(({ after }) => !onlyPushed.some(({ before }) => before === after))?.after;
  if (commit) {
    const note = `It is pushed, but your ${into} has not followed: run \`git pull\` there.`;
    if (!(await isAncestor(repository, local, commit))) await store.addNote(pushed, note);
    else
      await advance(app, name, local, commit, pushed).catch((error: unknown) =>
        store.addNote(pushed, `${note} ${toAppError(error).message}`),
      );
  }
  await store.end([...landed, ...pushed], "landed", null);
}
