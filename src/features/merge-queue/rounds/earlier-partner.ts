// A task that fails on the target may only clash with one of an earlier round, which landed while it waited.
import type { App } from "../../../core/app.ts";
import { errorCode } from "../../../core/errors.ts";
import { readDefinition } from "../../runs/index.ts";
import { findMergeRecord, isAncestor } from "../../worktrees/index.ts";
import { listAncestors } from "../order.ts";
import type { GateFailure } from "../reasons.ts";
import { QueueStore } from "../store.ts";
import type { Entry } from "../tables.ts";
import { CONFLICTS } from "./batch.ts";
import { BatchContent } from "./content.ts";
import { findFirstFailing } from "./evidence.ts";
import type { Blame } from "./search.ts";

/** A commit that the target has been at, and the entry that took it there, unless a person did. */
interface TargetState {
  commit: string;
  reachedBy?: Entry;
}

function listLandedSinceQueued(app: App, { repository, into, queuedAt }: Entry): Entry[] {
  return app
    .use(QueueStore)
    .all(repository)
    .filter((other) => other.into === into && other.state === "landed" && Number(other.endedAt) >= queuedAt)
    .sort((a, b) => Number(a.endedAt) - Number(b.endedAt) || a.rank - b.rank);
}

/** From the target that the first of these landed on, up to `now`. Empty if that has none of them. */
async function listStates(app: App, landed: Entry[], now: string): Promise<TargetState[]> {
  const states: TargetState[] = [];
  const add = (state: TargetState): unknown => states.at(-1)?.commit === state.commit || states.push(state);
  for (const other of landed) {
    const merge = await findMergeRecord(app, other.id);
    if (!merge || merge.undoneTo || !(await isAncestor(other.repository, merge.after, now))) continue;
    add({ commit: merge.before });
    add({ commit: merge.after, reachedBy: other });
  }
  if (states.length > 0) add({ commit: now });
  return states;
}

/** The entry on an older target. */
interface OlderContent {
  content: BatchContent;
  entries: Entry[];
}

async function hasPreset({ content, entries }: OlderContent, preset: string): Promise<boolean> {
  const { config } = await content.readGate(entries, entries.at(-1) as Entry);
  const source = { repository: content.scope.repository, commit: await content.build(entries), config };
  return (await readDefinition({ ...source, label: content.target.name, presets: [preset] })).presets.has(preset);
}

/** `entry` is known to fail on the target of `content`. `test` runs the preset that failed on an older one. */
export async function blameAcrossRounds(
  app: App,
  { scope, target }: BatchContent,
  entry: Entry,
  failure: GateFailure,
  test: (content: BatchContent, entries: Entry[]) => Promise<GateFailure | undefined>,
): Promise<Blame<Entry, GateFailure>> {
  const landed = listLandedSinceQueued(app, entry);
  const states = await listStates(app, landed, target.head);
  const ancestors = listAncestors(entry, landed.toReversed()).reverse();
  const older = states.slice(0, -1).map(({ commit }, index): OlderContent => {
    // It cannot be tested without the tasks that it is stacked on, which this target may not have yet.
    const held = states.slice(0, index + 1).map(({ reachedBy }) => reachedBy);
    const entries = [...ancestors.filter((ancestor) => !held.includes(ancestor)), entry];
    return { content: new BatchContent(app, scope, { ...target, head: commit, tips: [commit] }), entries };
  });
  const { preset } = failure.reason;
  try {
    // A target from before the preset says nothing about it.
    while (preset && older[0] && !(await hasPreset(older[0], preset).catch(() => true))) older.shift();
    const first = await findFirstFailing(
      older.map(() => []),
      failure,
      (at) => test((older[at] as OlderContent).content, (older[at] as OlderContent).entries),
    );
    if (!first) return { kind: "fails_unexplained", failure };
    const other = first.at > 0 && states.slice(-older.length - 1)[first.at]?.reachedBy;
    return other ? { kind: "fails_with", failure, other } : { kind: "fails_alone", failure };
  } catch (error) {
    if (!CONFLICTS.includes(errorCode(error) ?? "")) throw error;
    return { kind: "fails_unexplained", failure };
  }
}
