import { conflict, failed } from "../../core/errors.ts";
import type { Call } from "../../core/operations/operation.ts";
import { shellWord } from "../../system/text.ts";
import { ForgeClients } from "./clients/index.ts";
import { isOurBase, reviseBody } from "./description/blocks.ts";
import type { Proposal, PullRequest, PullRequestEdit } from "./model.ts";
import { readRemoteTip } from "./push/plan.ts";
import { lookUpPullRequest, requireSearch, type Task } from "./task.ts";

export interface PlannedEdit {
  /** Unset if nothing would change. */
  edit?: PullRequestEdit;
  /** What was left as somebody had set it. */
  notes: string[];
}

/** A parent in a stack has to be pushed before its child can be proposed to it. */
export async function assertBasePublished({ app, signal }: Call, task: Task, base: string): Promise<void> {
  const { remote } = requireSearch(app, task);
  if (await readRemoteTip(task.worktree.path, remote, base, signal)) return;
  const hint = `Push it first: \`${task.base.isDefault ? `git push ${shellWord(remote)}` : "wts wt push"} ${shellWord(task.base.name)}\`.`;
  throw conflict("base_not_pushed", `${remote} has no branch ${base} for the pull request to go into.`, hint);
}

export async function planEdit(
  { app, signal }: Call,
  task: Task,
  open: PullRequest,
  proposal: Proposal,
): Promise<PlannedEdit> {
  const client = await app.use(ForgeClients).get(requireSearch(app, task).forge);
  const present = await client.readBody(open.number, signal);
  const { body, keptSummary } = reviseBody(present, proposal);
  const hasOtherBase = open.base !== proposal.base;
  const movesBase = hasOtherBase && isOurBase(present, open.base);
  const title = open.state === "draft" ? client.asDraftTitle(proposal.title) : proposal.title;
  const edit: PullRequestEdit = {
    ...(body !== present && { body }),
    ...(proposal.isTitleGiven && title !== open.title && { title }),
    ...(movesBase && { base: proposal.base }),
  };
  const notes = [
    ...(proposal.draft && open.state !== "draft" ? ["It is already open for review, and stays so."] : []),
    ...(keptSummary ? ["Its summary was edited on the forge, and is kept as it is."] : []),
    ...(hasOtherBase && !movesBase ? [`It was pointed at ${open.base} on the forge, and stays so.`] : []),
  ];
  return { edit: Object.keys(edit).length > 0 ? edit : undefined, notes };
}

/** Opens a pull request or updates the open one, and returns it as it then is. */
export async function propose(
  call: Call,
  task: Task,
  open: PullRequest | undefined,
  proposal: Proposal,
): Promise<{ pullRequest: PullRequest } & PlannedEdit> {
  const { app, signal } = call;
  const { forge, wanted } = requireSearch(app, task);
  const client = await app.use(ForgeClients).get(forge);
  // Read only now: somebody may have written in it while the push ran.
  const planned = open ? await planEdit(call, task, open, proposal) : { notes: [], edit: undefined };
  let number = open?.number;
  if (open && planned.edit) await client.edit(open.number, planned.edit, signal);
  if (!open && "branch" in wanted) {
    const { base, title, draft } = proposal;
    number = await client.create({ ...wanted, base, title, draft, body: reviseBody("", proposal).body }, signal);
  }
  const pullRequest = await lookUpPullRequest(app, task, signal, number);
  if (pullRequest) return { ...planned, pullRequest };
  throw failed(
    "forge_bad_answer",
    `Pull request ${number} was saved, but cannot be read back.`,
    "Look at it on the forge.",
  );
}
