import { z } from "zod";
import { AppError, toAppError } from "../../core/errors.ts";
import { line, objectId } from "../../core/operations/fields.ts";
import { type Call, defineOperation } from "../../core/operations/operation.ts";
import { projectField, resolveScope, type Target, targetFields } from "../projects/index.ts";
import { resolveTask } from "../worktrees/index.ts";
import { draftProposal, MAX_SUMMARY_LENGTH, MAX_TITLE_LENGTH } from "./description/draft.ts";
import { KnownPullRequests } from "./known.ts";
import { type Proposal, proposal, pullRequest } from "./model.ts";
import { type Publication, type Published, publish, published, textVersion } from "./publish.ts";
import { chooseDestination, describeContent, describeRewrite } from "./push/plan.ts";
import { pushApprovals, pushRequestView } from "./requests.ts";
import { readTask } from "./task.ts";

const textFields = {
  title: line(MAX_TITLE_LENGTH).optional(),
  body: z.string().max(MAX_SUMMARY_LENGTH).optional().describe("Default: the branch context."),
  draft: z.boolean().optional(),
};

const seenFields = {
  expectedHead: objectId.optional().describe("The task's commit as it was seen: refuse any other."),
};

/** A person who names no commit answers the agent's request, if there is one. */
async function publishNamed(call: Call, target: Target, publication: Publication): Promise<Published> {
  const { app, caller } = call;
  const scope = await resolveScope(app, target, caller);
  const task = resolveTask(scope, target.worktreePath);
  call.about(task.path);
  const answers = caller.role === "person" && !publication.expectedHead;
  return publish(call, scope, task.path, {
    ...publication,
    request: answers ? await pushApprovals.find(app, task) : undefined,
  });
}

export const pushWorktree = defineOperation({
  name: "push_worktree",
  summary: "Push a worktree's branch and set its upstream. An agent's push waits for a person, unless agents may push.",
  input: z.strictObject({ ...targetFields, ...seenFields }),
  output: published,
  permission: "agent",
  accounts: "operator",
  effect: "write",
  job: true,
  handler: ({ expectedHead, ...target }, call) => publishNamed(call, target, { expectedHead }),
});

export const proposeWorktree = defineOperation({
  name: "propose_worktree",
  summary: "As open_pull_request, and it can be pinned to what check_push showed.",
  input: z.strictObject({
    ...targetFields,
    ...textFields,
    ...seenFields,
    expectedText: line(100).optional().describe("check_push's textVersion: refuse any other draft."),
  }),
  output: published,
  permission: "agent",
  accounts: "operator",
  effect: "write",
  job: true,
  handler: ({ title, body, draft, expectedHead, expectedText, ...target }, call) =>
    publishNamed(call, target, { text: { title, body, draft }, expectedHead, expectedText }),
});

export const openPullRequest = defineOperation({
  name: "open_pull_request",
  summary: "Ask to push your commits and open or update their pull request. A person approves it.",
  input: z.strictObject({ ...targetFields, ...textFields }),
  output: published,
  permission: "agent",
  accounts: "operator",
  effect: "write",
  toolset: "default",
  job: true,
  handler: (input, call) => proposeWorktree.handler(input, call),
});

export const checkPush = defineOperation({
  name: "check_push",
  summary: "Say where a worktree would be pushed and what its pull request would say, without asking the network.",
  input: z.strictObject(targetFields),
  output: z.object({
    commit: z.string(),
    /** Unset for a pull request's checkout, which goes back to that pull request's branch. */
    destination: z.object({ remote: z.string(), branch: z.string() }).optional(),
    proposal: proposal.optional(),
    textVersion: z.string().optional(),
    /** Why there is no proposal. */
    obstacle: z.object({ code: z.string(), message: z.string(), hint: z.string() }).optional(),
    notes: z.array(z.string()),
    /** As last seen. */
    pullRequest: pullRequest.optional(),
    request: pushRequestView.optional(),
    /** The task is at another commit than its request, which can therefore not be approved. */
    requestOutdated: z.boolean(),
  }),
  permission: "agent",
  accounts: "operator",
  effect: "read",
  async handler(input, { app, caller, signal }) {
    const scope = await resolveScope(app, input, caller);
    const task = await readTask(app, scope, resolveTask(scope, input.worktreePath));
    const request = await pushApprovals.find(app, task.worktree);
    const isOwn = task.checkedOutNumber === undefined;
    const destination = isOwn ? await chooseDestination(app, task, signal) : undefined;
    const drafted: Proposal | AppError | undefined = isOwn
      ? await draftProposal(app, task).catch(toAppError)
      : undefined;
    return {
      commit: task.head,
      destination,
      ...(drafted instanceof AppError
        ? { obstacle: drafted.toJSON() }
        : { proposal: drafted, textVersion: drafted && textVersion(drafted) }),
      notes: [...(destination ? await describeRewrite(task, destination) : []), ...(await describeContent(task))],
      pullRequest: app.use(KnownPullRequests).find(task.worktree),
      request: request && pushApprovals.describe(app, request),
      requestOutdated: request !== undefined && request.commit !== task.head,
    };
  },
});

export const listPushRequests = defineOperation({
  name: "list_push_requests",
  summary: "List the pushes and pull requests that agents have asked for in a repository, the oldest first.",
  input: z.strictObject(projectField),
  output: z.object({ requests: z.array(pushRequestView) }),
  permission: "agent",
  accounts: "operator",
  effect: "read",
  async handler(input, { app, caller }) {
    const requests = await pushApprovals.list(app, await resolveScope(app, input, caller));
    return { requests: requests.map((request) => pushApprovals.describe(app, request)) };
  },
});

const requestInput = z.strictObject({ requestId: line(100) });

export const approvePush = defineOperation({
  name: "approve_push",
  summary: "Push the commit, and send the text, that an agent asked for, if the task is still at that commit.",
  input: requestInput.extend(textFields),
  output: published,
  permission: "person",
  accounts: "operator",
  findRepository: (input, call) => pushApprovals.findRepository(input, call),
  effect: "write",
  job: true,
  async handler({ requestId, ...text }, call) {
    const request = await pushApprovals.byId(call.app, requestId);
    const { path } = pushApprovals.describe(call.app, request);
    call.about(`${path}, asked by ${request.requestedBy}`);
    const scope = await resolveScope(call.app, { worktreePath: path }, call.caller);
    return publish(call, scope, path, { request, text: request.proposal ? text : undefined });
  },
});

export const rejectPush = defineOperation({
  name: "reject_push",
  summary: "Turn down an agent's request to push. The worktree stays as it is.",
  input: requestInput,
  output: pushRequestView,
  permission: "person",
  accounts: "operator",
  findRepository: (input, call) => pushApprovals.findRepository(input, call),
  effect: "write",
  async handler({ requestId }, { app, about }) {
    const request = await pushApprovals.byId(app, requestId);
    const view = pushApprovals.describe(app, request);
    about(view.path);
    await pushApprovals.close(app, request);
    return view;
  },
});
