// Hands a dropped task to its agent, and brings it back when the agent's turn has ended.
import type { App } from "../../core/app.ts";
import type { Caller, Identity } from "../../core/callers/caller.ts";
import { Environments } from "../../core/callers/environments.ts";
import { toAppError } from "../../core/errors.ts";
import { Serial } from "../../core/jobs/serial.ts";
import { report } from "../../system/diagnostics.ts";
import { type Worktree, worktreeLabel } from "../../system/git/repository.ts";
import type { Snapshot } from "../../system/snapshot/take.ts";
import { takeSnapshot } from "../../system/snapshot/take.ts";
import { AgentMessages } from "../agents/index.ts";
import { refreshWorktrees } from "../worktree-state/index.ts";
import {
  findMergeRequest,
  hasGainedFromBase,
  type MergeOptions,
  readWorktreeSettings,
  requestMerge,
} from "../worktrees/index.ts";
import { admit } from "./admission.ts";
import { findOpenApproval } from "./approvals.ts";
import type { Candidate } from "./candidate.ts";
import { hasAttemptsLeft, isRepairable, writeDropReport } from "./drop-reports.ts";
import { readQueueSettings } from "./settings.ts";
import { QueueStore } from "./store.ts";
import type { Entry } from "./tables.ts";

const TERMS = ["into", "strategy", "keep", "removeBranch"] as const;

export async function sendBack(app: App, entry: Entry): Promise<void> {
  const store = app.use(QueueStore);
  if (entry.repair || !isRepairable(app, entry)) return;
  if (!hasAttemptsLeft(app, entry)) return store.update([entry], () => ({ repair: "no_attempts_left" }));
  const caller: Caller = { ...store.callerFor(entry), role: "person" };
  const { agentId } = await app.use(AgentMessages).send(entry.worktreeId, writeDropReport(entry, "message"), caller);
  if (!agentId) return;
  await store.update([entry], () => ({ repair: "sent", repairAgentId: agentId }));
  app.use(Repairs).check(agentId);
}

/** The task as it is now, to land in the way that was approved for the entry. Undefined if nothing has changed. */
async function readRepair(
  app: App,
  entry: Entry,
  task: Worktree,
  now: Snapshot,
  message?: string,
): Promise<Candidate | undefined> {
  const { into, strategy, keep, removeBranch, push } = entry;
  if (now.head === entry.head && !now.dirty) return undefined;
  const fallback = now.dirty ? `Repair ${worktreeLabel(entry)}` : undefined;
  const commitMessage =
    message ?? (await findMergeRequest(app, task))?.commitMessage ?? entry.commitMessage ?? fallback;
  const options: MergeOptions = { into, strategy, keep, removeBranch, commitMessage, seen: {} };
  return { task, options, push, targetChosenBy: "approval" };
}

function requeuesRepairs({ paths }: App): boolean {
  return readQueueSettings(paths).requeue_repairs || readWorktreeSettings(paths).agents_may_merge;
}

/** What an agent asks for, as it may enter the queue without a person. Undefined if it needs one. */
export async function allowWithoutPerson(app: App, asked: Candidate): Promise<Candidate | undefined> {
  const { task, options } = asked;
  if (!requeuesRepairs(app) || !hasAttemptsLeft(app, app.use(QueueStore).latest(task.id))) return undefined;
  const entry = findOpenApproval(app, task);
  if (entry?.into === options.into && (await hasGainedFromBase(app, entry.repository, task, entry))) return undefined;
  const isAsApproved = entry && TERMS.every((term) => options[term] === entry[term]);
  const repair =
    isAsApproved &&
    isRepairable(app, entry) &&
    (await readRepair(app, entry, task, await takeSnapshot(task.path), options.commitMessage));
  if (repair) return { ...repair, options: { ...repair.options, seen: options.seen } };
  return readWorktreeSettings(app.paths).agents_may_merge ? asked : undefined;
}

/** False if the agent has changed nothing. */
async function putForward(app: App, entry: Entry, agent: Identity): Promise<boolean> {
  const { repository } = entry;
  const store = app.use(QueueStore);
  const scope = { repository, worktrees: await refreshWorktrees(app, repository) };
  const task = scope.worktrees.find(({ id, branch }) => id === entry.worktreeId && branch === entry.branch);
  if (!task) return false;
  const now = await takeSnapshot(task.path);
  const repair = await readRepair(app, entry, task, now);
  if (!repair) return false;

  const caller = { ...store.callerFor(entry), ...agent };
  const call = { app, caller, signal: new AbortController().signal, progress: () => {}, pointOfNoReturn: () => {} };
  if (requeuesRepairs(app) && !(await hasGainedFromBase(app, entry.repository, task, entry))) {
    await admit(call, scope, [repair]);
  } else {
    const request = await findMergeRequest(app, task);
    if (request?.tree !== now.tree || request.head !== now.head) await requestMerge(call, scope, task, repair.options);
    await store.update([entry], () => ({ repair: "requested" }));
  }
  return true;
}

export class Repairs {
  private readonly checks = new Serial();

  constructor(private readonly app: App) {}

  /** Call it whenever an agent has changed. */
  check(agentId: string): void {
    const { app } = this;
    const store = app.use(QueueStore);
    for (const entry of store.all().filter(({ repairAgentId }) => repairAgentId === agentId)) {
      const takeBack = (): Promise<void> =>
        app.use(Environments).run(entry.repository, store.callerFor(entry), () => this.takeBack(entry, agentId));
      this.checks.run(entry.id, takeBack).catch((error: unknown) => report(`could not take ${entry.path} back`, error));
    }
  }

  private async takeBack(entry: Entry, agentId: string): Promise<void> {
    const { app } = this;
    const store = app.use(QueueStore);
    if (entry.repair !== "sent" || store.latest(entry.worktreeId) !== entry) return;
    const turn = await app.use(AgentMessages).readLastTurn(agentId);
    if (turn.state === "unfinished") return;
    try {
      // An agent in a terminal still looks idle just after a message is typed.
      if (turn.state === "finished" && ((await putForward(app, entry, turn.agent)) || turn.isLive)) return;
    } catch (error) {
      await store.addNote([entry], `The repair is not ready. ${toAppError(error).message}`);
    }
    await store.update([entry], () => ({ repair: "given_up" }));
  }
}
