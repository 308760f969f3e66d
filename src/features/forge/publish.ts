import { z } from "zod";
import { AppError, notFound, toAppError } from "../../core/errors.ts";
import { Serial } from "../../core/jobs/serial.ts";
import type { Call } from "../../core/operations/operation.ts";
import { digest } from "../../system/secrets.ts";
import { shellWord } from "../../system/text.ts";
import type { Scope } from "../projects/index.ts";
import {
  assertSettled,
  fetchBases,
  isAncestor,
  isTaskMerged,
  requireTaskBase,
  rereadWorktree,
} from "../worktrees/index.ts";
import { asInertMarkdown, draftProposal, type GivenText } from "./description/draft.ts";
import { KnownPullRequests } from "./known.ts";
import { isOpen, type Proposal, type PullRequest, pullRequest } from "./model.ts";
import { assertBasePublished, planEdit, propose } from "./propose.ts";
import { carryOutPush, describeContent, type PushPlan, planPush } from "./push/plan.ts";
import { assertAsRequested, changedError, pushApprovals } from "./requests.ts";
import type { PushRequest } from "./tables.ts";
import { lookUpPullRequest, readTask, type Task } from "./task.ts";

export const published = z.object({
  /** `requested`: nothing has happened yet, and a person must approve it. */
  outcome: z.enum(["requested", "pushed", "opened", "updated", "unchanged"]),
  /** The pull request's state, or else the outcome. */
  state: z.string(),
  path: z.string(),
  /** Where it was or would be pushed. Unset for a pull request that is only shown. */
  remote: z.string().optional(),
  /** Its name on the remote. */
  branch: z.string(),
  commit: z.string(),
  /** The remote's commit that it took the place of. */
  replacing: z.string().optional(),
  url: z.string().optional(),
  pullRequest: pullRequest.optional(),
  requestId: z.string().optional(),
  notes: z.array(z.string()),
});

export type Published = z.output<typeof published>;

export interface Publication {
  /** Set to open or update a pull request too. */
  text?: GivenText;
  /** What the caller saw: the task's commit, and the version of the drafted text. */
  expectedHead?: string;
  expectedText?: string;
  /** The request that a person approves. */
  request?: PushRequest;
}

/** One push of a worktree at a time, so that two calls never open two pull requests. */
class Publishing extends Serial {}

export function textVersion(proposal: Proposal): string {
  return digest(proposal).slice(0, 16);
}

async function describe(
  task: Task,
  outcome: Published["outcome"],
  { plan, pullRequest, notes = [] }: { plan?: PushPlan; pullRequest?: PullRequest; notes?: string[] },
): Promise<Published> {
  const { path } = task.worktree;
  const warnings = plan ? await describeContent(task) : [];
  return {
    ...{ outcome, state: outcome === "requested" ? outcome : (pullRequest?.state ?? outcome), path },
    ...{ remote: plan?.remote, branch: plan?.branch ?? task.branch, commit: task.head, replacing: plan?.replacing },
    ...{ url: pullRequest?.url, pullRequest },
    notes: [...notes, ...warnings],
  };
}

/** The agent's text as it asked, or a new draft. What the caller gives comes on top of either. */
async function chooseProposal(
  call: Call,
  task: Task,
  { text = {}, expectedText, request }: Publication,
): Promise<Proposal> {
  const proposal = request?.proposal ?? (await draftProposal(call.app, task));
  if (expectedText && expectedText !== textVersion(proposal))
    throw changedError(task, undefined, "its context, its tests or its base are not the same");
  return {
    ...proposal,
    ...(text.title !== undefined && { title: text.title, isTitleGiven: true }),
    ...(text.body !== undefined && { summary: asInertMarkdown(text.body), isSummaryGiven: true }),
    draft: text.draft ?? proposal.draft,
  };
}

/** Somebody else's pull request is not ours to edit, and one that has ended with this very commit is not opened anew. */
async function explainWhyOnlyShown(
  { app }: Call,
  task: Task,
  found: PullRequest | undefined,
): Promise<string | undefined> {
  const { repository, checkedOutNumber, branch, head, worktree } = task;
  if (checkedOutNumber && !found)
    throw notFound("pull_request_not_found", `There is no pull request ${checkedOutNumber}.`, "Check its number.");
  if (checkedOutNumber && found && !(await isAncestor(repository, found.head, head)))
    return `It has commits that this worktree lacks. To get them, run \`wts wt remove ${shellWord(branch)} --force\`, which saves your work, and then \`wts wt start pr:${checkedOutNumber}\`.`;
  if (checkedOutNumber) return `It is only shown. \`wts wt push ${shellWord(branch)}\` adds your commits to it.`;
  if (found?.state === "merged" && (await isTaskMerged(app, repository, worktree)))
    return "It is merged. `wts wt prune` removes the worktree.";
  return found?.state === "closed" && found.head === head
    ? "It is closed. Reopen it on the forge, or commit more."
    : undefined;
}

/** A task that has gone on after its merge is described by its new commits alone, which takes the base as it is now. */
async function afterEarlierMerge(call: Call, task: Task, found: PullRequest | undefined): Promise<Task> {
  if (found?.state !== "merged") return task;
  const { repository, worktree } = task;
  await fetchBases(call, repository, [worktree]);
  return { ...task, base: await requireTaskBase(call.app, repository, worktree) };
}

async function askForApproval(
  call: Call,
  task: Task,
  plan: PushPlan,
  proposal: Proposal | undefined,
): Promise<Published> {
  const { commit, remote, remoteUrl, branch: remoteBranch, replacing = null } = plan;
  call.pointOfNoReturn();
  const asked = { commit, remote, remoteUrl, remoteBranch, replacing, proposal: proposal ?? null };
  const { id } = await pushApprovals.file(call, task.repository, task.worktree, asked);
  const command = `wts wt ${proposal ? "pr" : "push"} ${shellWord(task.branch)} --request ${id}`;
  const note = `Nothing is pushed yet. A person approves it in the dashboard, or with \`${command}\`. A new commit voids the request.`;
  return { ...(await describe(task, "requested", { plan, notes: [note] })), requestId: id };
}

/** A person's own push also answers a request that asked for no more, or for an earlier commit. */
async function closeAnsweredRequest({ app }: Call, task: Task, hasProposed: boolean): Promise<void> {
  const request = await pushApprovals.find(app, task.worktree);
  if (request && (hasProposed || !request.proposal || request.commit !== task.head))
    await pushApprovals.close(app, request);
}

function noteOldTests({ app }: Call, { worktree, branch, checkedOutNumber }: Task): string[] {
  const known = app.use(KnownPullRequests).find(worktree);
  if (!known || !isOpen(known) || checkedOutNumber) return [];
  const command = `wts wt pr ${shellWord(branch)}`;
  return [`The description of #${known.number} has no test results for this commit. \`${command}\` adds them.`];
}

function afterPushError(error: unknown, { remote, branch }: PushPlan): AppError {
  const { kind, code, message, hint } = toAppError(error);
  return new AppError(
    kind,
    code,
    `${remote}/${branch} is pushed, but its pull request may not be saved. ${message}`,
    hint,
  );
}

async function publishTask(call: Call, task: Task, publication: Publication): Promise<Published> {
  const { app, caller, signal } = call;
  const { text, request, expectedHead = request?.commit } = publication;
  await assertSettled(task.worktree);
  if (request && request.branch !== task.branch) throw changedError(task, request, "it is on another branch");
  if (expectedHead && !task.head.startsWith(expectedHead)) throw changedError(task, request, "it is at another commit");

  const found = text && (await lookUpPullRequest(app, task, signal));
  const whyOnlyShown = text && (await explainWhyOnlyShown(call, task, found));
  if (whyOnlyShown) return describe(task, "unchanged", { pullRequest: found, notes: [whyOnlyShown] });
  const open = found && isOpen(found) ? found : undefined;
  const proposal = text && (await chooseProposal(call, await afterEarlierMerge(call, task, found), publication));
  const plan = await planPush(call, task);
  if (request) assertAsRequested(task, request, plan);
  if (proposal && !open) await assertBasePublished(call, task, proposal.base);

  if (caller.role !== "person" && !task.settings.agents_may_push) {
    const changesText = proposal && (!open || (await planEdit(call, task, open, proposal)).edit);
    if (!plan.isUpToDate || changesText) return askForApproval(call, task, plan, proposal);
    return describe(task, "unchanged", { plan, pullRequest: open });
  }

  // Until the push has ended it can be cancelled, since a hook may take long.
  await carryOutPush(call, task, plan);
  call.pointOfNoReturn();
  const proposed =
    proposal &&
    (await propose(call, task, open, proposal).catch((error: unknown) => Promise.reject(afterPushError(error, plan))));
  await closeAnsweredRequest(call, task, proposed !== undefined);
  const isApproval = request && (proposed || !request.proposal);
  const notes = isApproval ? [`This approved request ${request.id} by ${request.requestedBy}.`] : [];
  if (!proposed && plan.isUpToDate) return describe(task, "unchanged", { plan, notes });
  if (!proposed) return describe(task, "pushed", { plan, notes: [...notes, ...noteOldTests(call, task)] });
  return describe(task, !open ? "opened" : proposed.edit || !plan.isUpToDate ? "updated" : "unchanged", {
    plan,
    pullRequest: proposed.pullRequest,
    notes: [...notes, ...proposed.notes],
  });
}

/** Pushes a task, and with `text` opens or updates its pull request. For an agent, it files a request instead. */
export function publish(call: Call, known: Scope, path: string, publication: Publication): Promise<Published> {
  const work = async (): Promise<Published> => {
    const [scope, worktree] = await rereadWorktree(known, path);
    return publishTask(call, await readTask(call.app, scope, worktree), publication);
  };
  return call.app.use(Publishing).run(path, work, call.signal);
}
