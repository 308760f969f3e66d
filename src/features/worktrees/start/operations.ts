import { z } from "zod";
import { conflict } from "../../../core/errors.ts";
import { idempotencyKey, line, objectId } from "../../../core/operations/fields.ts";
import { type Call, defineOperation } from "../../../core/operations/operation.ts";
import { unlockGitCrypt } from "../../../system/git/git-crypt.ts";
import type { SubmoduleProblem } from "../../../system/git/submodules.ts";
import { Log } from "../../../system/log.ts";
import { takeSnapshot } from "../../../system/snapshot/take.ts";
import { assertMayExecute, assertPresent, projectField, resolveScope, targetFields } from "../../projects/index.ts";
import { announceWorktreeChange, RepositoryLocks } from "../locks.ts";
import { SLOW_GIT_TIMEOUT } from "../refs.ts";
import { scriptLogFile } from "../scripts.ts";
import { readWorktreeSettings } from "../settings.ts";
import { runAfterStart } from "../slots.ts";
import { checkOutSubmodules, submoduleProblems } from "../submodules.ts";
import { Trust } from "../trust.ts";
import { readSetupState } from "./manual-install.ts";
import { nameField, resolveTask } from "./names.ts";
import { setUp, setupReport } from "./setup.ts";
import { finishSetup, openWorktree, startResult } from "./start.ts";

export const worktreeNamed = { path: z.string(), branch: z.string().nullable() };

export const createWorktree = defineOperation({
  name: "create_worktree",
  summary:
    "Create a branch and its worktree, copy .env files and install dependencies. Resumes what exists, and retries a failed set-up.",
  input: z.strictObject({
    ...projectField,
    name: nameField.describe("Branch name, or pr:123 for a pull request."),
    base: line(300).optional().describe("To start from and merge into, if not the default branch."),
    dir: line(4096).optional().describe("Folder name."),
    carry: z.boolean().optional().describe("Move your uncommitted work there."),
    setup: z.boolean().default(true),
    idempotencyKey: idempotencyKey.optional(),
  }),
  output: startResult.extend({
    /** For a person: the editor's command, and whether their settings ask to open it each time. */
    editor: z.object({ command: z.array(z.string()), automatic: z.boolean() }).optional(),
  }),
  permission: "agent",
  accounts: "operator",
  effect: "write",
  toolset: "default",
  job: true,
  async handler(input, call) {
    call.about(input.name);
    const settings = call.caller.role === "person" ? readWorktreeSettings(call.app.paths) : undefined;
    const opened = await openWorktree(call, input);
    call.answerEarly({ path: opened.path, branch: opened.branch });
    const editor = settings && { command: settings.editor, automatic: settings.open && !opened.untrusted };
    return { ...(input.setup ? await finishSetup(call, opened) : opened), editor };
  },
  shorten: (result) => ({
    ...result,
    note: `Your calls do not follow you there. Pass worktreePath: ${JSON.stringify(result.path)} to each, or it acts on the worktree that your client was started in.`,
  }),
});

/** Gives a worktree what a start could not, or would not for untrusted code: git-crypt's files, and submodules. */
function completeFiles({ app, signal }: Call, repository: string, path: string): Promise<SubmoduleProblem[]> {
  const locks = app.use(RepositoryLocks);
  const complete = async (): Promise<SubmoduleProblem[]> => {
    await locks.repository.run(repository, () => unlockGitCrypt(repository, path, SLOW_GIT_TIMEOUT));
    return checkOutSubmodules(app, repository, path, { options: { signal } });
  };
  return locks.worktree.run(path, complete, signal);
}

export const setUpWorktree = defineOperation({
  name: "set_up_worktree",
  summary: "Copy the missing ignored files into a worktree and run its set-up commands again.",
  input: z.strictObject(targetFields),
  output: z.object({ ...worktreeNamed, submoduleProblems, ...setupReport.shape }),
  permission: "agent",
  accounts: "operator",
  effect: "write",
  job: true,
  async handler(input, call) {
    const scope = await resolveScope(call.app, input, call.caller);
    const worktree = assertPresent(resolveTask(scope, input.worktreePath));
    call.about(worktree.path);
    await assertMayExecute(call.app, worktree.path);
    const submoduleProblems = await completeFiles(call, scope.repository, worktree.path);
    return {
      ...worktree,
      submoduleProblems,
      ...(await setUp(call, scope, worktree, { when: "always", runsCommands: true })),
    };
  },
});

export const trustWorktree = defineOperation({
  name: "trust_worktree",
  summary: "Let a pull request's code run: copy the ignored files into its worktree and set it up.",
  input: z.strictObject({
    ...targetFields,
    setup: z.boolean().default(true),
    expectedHead: z.string().optional().describe("The commit that you read. Any other is refused."),
    expectedSnapshot: objectId.optional().describe("review_worktree's snapshot. Any other is refused."),
  }),
  output: z.object({ ...worktreeNamed, submoduleProblems, ...setupReport.shape }),
  permission: "person",
  accounts: "operator",
  effect: "write",
  job: true,
  async handler(input, call) {
    const { app } = call;
    const scope = await resolveScope(app, input, call.caller);
    const worktree = assertPresent(resolveTask(scope, input.worktreePath));
    const { path, branch } = worktree;
    call.about(path);
    const { expectedHead, expectedSnapshot } = input;
    const hasOtherFiles = expectedSnapshot && !(await takeSnapshot(path)).tree.startsWith(expectedSnapshot);
    if (hasOtherFiles || (expectedHead && expectedHead !== worktree.head)) {
      throw conflict(
        "worktree_changed",
        `${path} has changed since you read it.`,
        "Nothing was trusted. Read it again.",
      );
    }
    await app.use(Trust).grant(scope.repository, worktree);
    announceWorktreeChange(app, path);
    if (!worktree.isMain) await runAfterStart({ app, repository: scope.repository, path, branch, created: false });
    const submoduleProblems = await completeFiles(call, scope.repository, path);
    return {
      path,
      branch,
      submoduleProblems,
      ...(await setUp(call, scope, worktree, { when: "unfinished", runsCommands: input.setup })),
    };
  },
});

export const getSetupLog = defineOperation({
  name: "get_setup_log",
  summary: "Read the end of what a worktree's set-up and teardown commands printed.",
  input: z.strictObject({
    ...targetFields,
    lines: z.int().min(1).max(2_000).default(200),
    colour: z.boolean().default(false),
  }),
  output: z.object({
    ...worktreeNamed,
    setup: setupReport.shape.setup,
    logFile: z.string(),
    lines: z.array(z.string()),
  }),
  permission: "agent",
  accounts: "operator",
  effect: "read",
  async handler(input, { app, caller }) {
    const scope = await resolveScope(app, input, caller);
    const { id, path, branch } = resolveTask(scope, input.worktreePath);
    const logFile = scriptLogFile(app.paths, id);
    const { lines } = new Log(logFile, () => {}).read({ maxLines: input.lines, colour: input.colour });
    return { path, branch, setup: await readSetupState(app, scope, { id, path }), logFile, lines };
  },
});
