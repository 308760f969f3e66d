import { z } from "zod";
import { conflict, notFound } from "../../core/errors.ts";
import { type Call, defineOperation } from "../../core/operations/operation.ts";
import { shellWord } from "../../system/text.ts";
import { AgentMessages } from "../agents/index.ts";
import { projectField, resolveScope, type Target, targetFields } from "../projects/index.ts";
import { findRemoteMerge, resolveTask } from "../worktrees/index.ts";
import { ForgeClients } from "./clients/index.ts";
import { type FeedbackReport, reportFeedback } from "./feedback.ts";
import { mayAnyBeMergedOnForge } from "./may-be-merged.ts";
import { type PullRequest, pullRequest } from "./model.ts";
import { Refreshes } from "./refresh.ts";
import { lookUpPullRequest, readTask, requireSearch, type Task } from "./task.ts";

/** An MCP result holds its JSON twice, and stays under 20 KB. */
const TOOL_FEEDBACK_BYTES = 7_000;
/** Half of the longest prompt, so that a second message can wait beside it. */
const MESSAGE_BYTES = 30_000;

async function readPullRequest(
  { app, caller, signal, about }: Call,
  target: Target,
  maxBytes: number,
): Promise<FeedbackReport & { task: Task; pullRequest: PullRequest }> {
  const scope = await resolveScope(app, target, caller);
  const task = await readTask(app, scope, resolveTask(scope, target.worktreePath));
  about(task.worktree.path);
  const found = await lookUpPullRequest(app, task, signal);
  if (!found) {
    const hint = `\`wts wt pr ${shellWord(task.branch)}\` (MCP: open_pull_request) opens one.`;
    throw notFound("pull_request_not_found", `${task.branch} has no pull request.`, hint);
  }
  const client = await app.use(ForgeClients).get(requireSearch(app, task).forge);
  const feedback = await client.readFeedback(found, signal);
  return { task, pullRequest: found, ...reportFeedback(found, task.head, feedback, maxBytes) };
}

const counts = { failingChecks: z.int(), comments: z.int() };

export const getPullRequest = defineOperation({
  name: "get_pull_request",
  summary: "Read a worktree's pull request, with its failing checks and review comments.",
  input: z.strictObject(targetFields),
  output: pullRequest.extend({ ...counts, feedback: z.string().optional() }),
  permission: "agent",
  accounts: "operator",
  effect: "read",
  toolset: "default",
  job: true,
  async handler(input, call) {
    const { pullRequest, failingChecks, comments, text } = await readPullRequest(call, input, TOOL_FEEDBACK_BYTES);
    return { ...pullRequest, failingChecks, comments, feedback: text };
  },
});

export const sendPullRequestFeedback = defineOperation({
  name: "send_pull_request_feedback",
  summary: "Send a pull request's failing checks and review comments to the task's agent, as quoted data.",
  input: z.strictObject(targetFields),
  output: z.object({
    /** `queued`: the agent gets it when its turn ends. */
    state: z.enum(["sent", "queued"]),
    agentId: z.string().optional(),
    url: z.string(),
    ...counts,
  }),
  permission: "agent",
  accounts: "operator",
  effect: "write",
  job: true,
  async handler(input, call) {
    const { task, pullRequest, text, ...counted } = await readPullRequest(call, input, MESSAGE_BYTES);
    const { number, url } = pullRequest;
    if (!text)
      throw conflict("no_feedback", `Pull request #${number} has no failing check and no open comment.`, `See ${url}`);
    call.pointOfNoReturn();
    const { state, agentId } = await call.app.use(AgentMessages).send(task.worktree.id, text, call.caller);
    if (state !== "no_agent") return { state, agentId, url, ...counted };
    const start = `wts wt agent ${shellWord(task.branch)} --spec 'Deal with the feedback from get_pull_request'`;
    const hint = `Start one with \`${start}\`. An agent in your own terminal can call get_pull_request.`;
    throw notFound("agent_not_found", `${task.branch} has no agent that wts can write to.`, hint);
  },
});

export const refreshPullRequests = defineOperation({
  name: "refresh_pull_requests",
  summary:
    "Ask the forge about all of a repository's worktrees now. The answer is used even if it comes after the wait.",
  input: z.strictObject({
    ...projectField,
    waitMs: z.int().min(0).max(20_000).default(20_000),
    forPruning: z
      .boolean()
      .optional()
      .describe("Ask only if that could make a task prunable, and do not wait for a forge that was just silent."),
  }),
  output: z.object({
    answered: z.boolean(),
    notice: z.string().optional(),
    /** With `forPruning`: the worktrees whose pull request is merged. */
    merged: z.array(z.string()).optional(),
  }),
  permission: "agent",
  accounts: "operator",
  effect: "read",
  async handler({ waitMs, forPruning, ...target }, { app, caller }) {
    const { repository, worktrees } = await resolveScope(app, target, caller);
    const refreshes = app.use(Refreshes);
    const ask = async (ms: number): Promise<{ answered: boolean; notice?: string }> => {
      const hasEnded = await refreshes.refreshNow(repository, worktrees, ms);
      const notice = hasEnded
        ? refreshes.findNotice(repository)?.text
        : "Pull requests: the forge has not answered yet.";
      return { answered: notice === undefined, notice };
    };
    if (!forPruning) return ask(waitMs);
    const isOpenQuestion = await mayAnyBeMergedOnForge(app, repository, worktrees);
    const answer = isOpenQuestion ? await ask(refreshes.wasJustSilent(repository) ? 0 : waitMs) : { answered: false };
    const merges = await Promise.all(worktrees.map((task) => findRemoteMerge(app, repository, task)));
    return { ...answer, merged: worktrees.filter((_, index) => merges[index]).map(({ path }) => path) };
  },
});
