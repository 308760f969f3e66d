// Chooses the entries that are tested together, and ends those that no test could help.
import type { App } from "../../../core/app.ts";
import { errorCode } from "../../../core/errors.ts";
import { readTomlText } from "../../../system/settings/toml.ts";
import { CONFIG_FILE, repositoryConfig } from "../../projects/index.ts";
import {
  assertAtRest,
  assertUndisturbed,
  CommitHistory,
  findCheckout,
  findMergeRecord,
  forgetMerge,
} from "../../worktrees/index.ts";
import { parentDropped, reasonFromError } from "../reasons.ts";
import { QueueStore } from "../store.ts";
import type { Entry } from "../tables.ts";
import type { BatchContent } from "./content.ts";

export const CONFLICTS: string[] = ["merge_conflict", "migration_collision"];

function drop(app: App, entry: Entry, error: unknown): Promise<void> {
  // A controller that is stopping ends its Git calls, which is no fault of the task's.
  if (errorCode(error) === "controller_unavailable") throw error;
  const state = CONFLICTS.includes(errorCode(error) ?? "") ? "conflict" : "failed";
  return app.use(QueueStore).end([entry], state, reasonFromError(error));
}

/** For a parent that no longer waits. It may have been undone since it landed, or merged past the queue. */
async function isInTarget(app: App, parent: Entry, tip: string): Promise<boolean> {
  const { mergeId } = parent.outcome;
  if (parent.state === "landed" && (!mergeId || (await findMergeRecord(app, mergeId)))) return true;
  const { repository, state, head, inherited } = parent;
  return state !== "landed" && app.use(CommitHistory).hasLanded(repository, head, tip, inherited ?? undefined);
}

/** Whether the entry can follow `batch`. If not, it has either ended, or waits for a later batch. */
async function mayJoin(app: App, content: BatchContent, batch: Entry[], entry: Entry): Promise<boolean> {
  const store = app.use(QueueStore);
  const start = content.target.head;
  const parent = store.latest(entry.parentId);
  const followsParent = parent !== undefined && batch.includes(parent);
  if (parent && !followsParent) {
    if (parent.state === "queued" && parent.into === entry.into) return false;
    if (parent.into !== entry.into || !(await isInTarget(app, parent, start))) {
      await store.end([entry], "failed", parentDropped(entry, parent));
      return false;
    }
  }
  const tip = await content.build([...batch, entry]).catch(async () => {
    // What conflicts only with a task of the batch keeps its place, since that one may yet fail.
    if (!followsParent) await content.build([entry]).catch((error: unknown) => drop(app, entry, error));
  });
  if (tip !== start || entry.push) return tip !== undefined;
  // The target has all of it already.
  await forgetMerge(app, entry.id);
  await store.addToOutcome([entry], () => ({ commit: start, mergeId: undefined, verified: [] }));
  await store.end([entry], "landed", null);
  return false;
}

/** The first entry with which the batch has some property, if the whole batch has it. */
async function findFirst(batch: Entry[], has: (entries: Entry[]) => Promise<boolean>): Promise<Entry | undefined> {
  if (!(await has(batch))) return undefined;
  for (const [index, entry] of batch.entries()) if (await has(batch.slice(0, index + 1))) return entry;
  return undefined;
}

/** An earlier round has set out to land it, and was refused or cut short. */
function hasBegunLanding({ outcome }: Entry): boolean {
  return outcome.mergeId !== undefined;
}

/** True if it dropped an entry that would overwrite local changes in the target's checkout. */
async function dropDisturbing(app: App, content: BatchContent, batch: Entry[]): Promise<boolean> {
  const { name, local } = content.target;
  const checkout = await findCheckout(content.scope.repository, name);
  if (!checkout) return false;
  let refusal: unknown;
  const disturbing = await findFirst(batch, async (entries) => {
    refusal = await assertUndisturbed(app, checkout, local, await content.build(entries)).catch((error: unknown) => {
      if (errorCode(error) === "local_changes") return error;
      throw error;
    });
    return refusal !== undefined;
  });
  if (!disturbing) return false;
  if (hasBegunLanding(disturbing)) {
    // A push that was cut short may yet arrive, so it is carried through, and only the local branch stays behind.
    if (disturbing.push) return false;
    // After a kill, the changes may be the work of a Git that is still moving the target.
    await assertAtRest(checkout, local);
  }
  await drop(app, disturbing, refusal);
  return true;
}

function requiresMore(config: string, presets: string[]): boolean {
  const { worktrees } = readTomlText(CONFIG_FILE, config, repositoryConfig);
  return worktrees.merge_requires.some((name) => !presets.includes(name));
}

/** A task that alters the gate goes alone: those before it must pass the old gate, and those after it the new one. */
async function cutAtGateChange(app: App, content: BatchContent, batch: Entry[]): Promise<Entry[]> {
  const altering = await findFirst(batch, (entries) =>
    content
      .readGate(entries, entries.at(-1) as Entry)
      .then(({ changes, presets, config }) => changes.length > 0 || requiresMore(config, presets))
      .catch(() => true),
  );
  if (!altering) return batch;
  if (altering !== batch[0]) return batch.slice(0, batch.indexOf(altering));
  try {
    await content.readAcceptedGate([altering], altering);
    return [altering];
  } catch (error) {
    await drop(app, altering, error);
    return [];
  }
}

/** `waiting` is in the queue's order. The batch is empty only if some entry has ended. */
export async function chooseBatch(app: App, content: BatchContent, waiting: Entry[]): Promise<Entry[]> {
  const batch: Entry[] = [];
  for (const entry of waiting) {
    if (entry.push !== waiting[0]?.push) break;
    if (await mayJoin(app, content, batch, entry)) batch.push(entry);
  }
  if (batch.length === 0 || (await dropDisturbing(app, content, batch))) return [];
  return cutAtGateChange(app, content, batch);
}
