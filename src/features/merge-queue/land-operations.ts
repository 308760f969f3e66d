import { z } from "zod";
import { forbidden, invalid } from "../../core/errors.ts";
import { line } from "../../core/operations/fields.ts";
import { type Call, defineOperation } from "../../core/operations/operation.ts";
import { type Worktree, worktreeLabel } from "../../system/git/repository.ts";
import { inOneLook } from "../../system/one-look.ts";
import { shortList } from "../../system/text.ts";
import { projectField, resolveScope, type Scope } from "../projects/index.ts";
import {
  asOneStep,
  chooseMergeOptions,
  cleanInput,
  findApprovedTerms,
  findMergeRequest,
  requestById,
  requestedOptions,
  requestedTerms,
  requestMerge,
  resolveTask,
} from "../worktrees/index.ts";
import { admit } from "./admission.ts";
import { assertApprovalStillFits, findOpenApproval } from "./approvals.ts";
import type { Candidate } from "./candidate.ts";
import { landCommand } from "./commands.ts";
import { chooseRequestTarget } from "./parents.ts";
import { allowWithoutPerson } from "./repairs.ts";
import { describeEntries, entryView } from "./view.ts";

const MAX_TASKS = 200;

const push = z.boolean().optional().describe("Push the target too. Only from a person.");
const worktrees = z.array(line(4096)).max(MAX_TASKS).optional().describe("Default: the one you are in.");

/** An agent's request, which enters the queue once a person approves it. */
const requestedTask = z.object({
  branch: z.string(),
  state: z.literal("requested"),
  ...requestedTerms.shape,
  requestId: z.string().optional(),
  hint: z.string(),
});

export type RequestedTask = z.output<typeof requestedTask>;

const landResult = z.object({ entries: z.array(entryView), requests: z.array(requestedTask) });

async function fileRequests(call: Call, scope: Scope, candidates: Candidate[]): Promise<RequestedTask[]> {
  const requests: RequestedTask[] = [];
  for (const candidate of candidates) {
    const { task } = candidate;
    const options = { ...candidate.options, into: await chooseRequestTarget(call.app, scope, candidate, candidates) };
    const { requestId, into } = await requestMerge(asOneStep(call), scope, task, options);
    // The request has the other options. It cannot hold this one, which only a person may give.
    const earlier = findOpenApproval(call.app, task);
    const command = landCommand([task], { push: earlier?.into === into && earlier.push });
    const hint = `A person approves it in the dashboard, or with \`${command}\`. Any change to the worktree voids the request. get_merge_queue with this worktree's name says what becomes of it.`;
    const { strategy, keep, removeBranch } = options;
    requests.push({
      branch: worktreeLabel(task),
      state: "requested",
      into,
      strategy,
      keep,
      removeBranch,
      requestId,
      hint,
    });
  }
  return requests;
}

export const queueWorktrees = defineOperation({
  name: "queue_worktrees",
  summary: "As land_worktrees, with all of a merge's options. For a person, it answers agents' requests.",
  input: cleanInput.omit({ worktreePath: true, acceptLoss: true }).extend({ worktrees, push }),
  output: landResult,
  permission: "agent",
  accounts: "operator",
  effect: "destructive",
  job: true,
  async handler(input, call) {
    const { app, caller } = call;
    const isPerson = caller.role === "person";
    if (input.push && !isPerson)
      throw forbidden("forbidden", "Only a person may have the queue push.", "Leave out --push, or ask the user.");
    const scope = await resolveScope(app, input, caller);
    const names = input.worktrees?.length ? input.worktrees : [undefined];
    const tasks = [...new Set(names.map((name) => resolveTask(scope, name)))];
    if (tasks.length > 1 && (input.expectedSnapshot || input.expectedHead))
      throw invalid("invalid_input", "A snapshot or a commit belongs to one task.", "Queue that task by itself.");
    call.about(shortList(tasks.map(worktreeLabel), 20));

    // Standing in one of the tasks does not make it the target of the others.
    const from = { ...scope, here: tasks.some((task) => task === scope.here) ? undefined : scope.here };
    const toCandidate = async (task: Worktree): Promise<Candidate> => {
      const approved = await findApprovedTerms(app, scope.repository, task);
      const request = isPerson ? await findMergeRequest(app, task) : undefined;
      if (isPerson && !request && !input.into) await assertApprovalStillFits(app, task);
      return {
        task,
        options: await chooseMergeOptions(call, from, task, input, approved),
        push: input.push ?? false,
        targetChosenBy: input.into ? "caller" : approved || request ? "approval" : undefined,
      };
    };
    const candidates = await inOneLook(() => Promise.all(tasks.map(toCandidate)));
    const allowed = isPerson ? candidates : await Promise.all(candidates.map((one) => allowWithoutPerson(app, one)));
    if (!allowed.every((one) => one !== undefined))
      return { entries: [], requests: await fileRequests(call, scope, candidates) };
    return { entries: describeEntries(app, await admit(call, scope, allowed)), requests: [] };
  },
});

export const landWorktrees = defineOperation({
  name: "land_worktrees",
  summary: "Ask to put worktrees in the merge queue. A person approves, unless agents may merge.",
  input: z.strictObject({ ...projectField, worktrees, commitMessage: cleanInput.shape.commitMessage }),
  output: landResult,
  permission: "agent",
  accounts: "operator",
  effect: "destructive",
  toolset: "default",
  job: true,
  handler: (input, call) => queueWorktrees.handler(input, call),
});

export const queueMergeRequests = defineOperation({
  name: "queue_merge_requests",
  summary: "Approve agents' merge requests into the merge queue, if their worktrees are still as they were then.",
  input: z.strictObject({
    ...projectField,
    requestIds: z.array(line(100), "choose at least one request").min(1, "choose at least one request").max(MAX_TASKS),
    push,
  }),
  output: landResult,
  permission: "person",
  accounts: "operator",
  effect: "destructive",
  job: true,
  async handler(input, call) {
    const { app, caller } = call;
    const scope = await resolveScope(app, input, caller);
    const candidates: Candidate[] = [];
    for (const id of new Set(input.requestIds)) {
      const request = await requestById(app, id);
      const task = resolveTask(scope, request.worktreeId);
      candidates.push({
        task,
        options: requestedOptions(request),
        push: input.push ?? false,
        targetChosenBy: "approval",
      });
    }
    call.about(
      shortList(
        candidates.map(({ task }) => worktreeLabel(task)),
        20,
      ),
    );
    return { entries: describeEntries(app, await admit(call, scope, candidates)), requests: [] };
  },
});
