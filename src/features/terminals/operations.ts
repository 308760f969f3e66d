import { z } from "zod";
import { type Call, defineOperation } from "../../core/operations/operation.ts";
import type { Worktree } from "../../system/git/repository.ts";
import { WorktreeEnvironment } from "../environment/index.ts";
import {
  assertMayExecute,
  assertPresent,
  readRepositoryConfig,
  resolveScope,
  resolveWorktree,
  type Scope,
  type Target,
  targetFields,
} from "../projects/index.ts";
import { Shells } from "./shells.ts";

async function resolveTarget(call: Call, target: Target): Promise<[Scope, Worktree]> {
  const scope = await resolveScope(call.app, target, call.caller);
  const worktree = assertPresent(resolveWorktree(scope, target.worktreePath));
  call.about(worktree.path);
  return [scope, worktree];
}

export const openShell = defineOperation({
  name: "open_shell",
  summary: "Start a worktree's shell in tmux, with its variables, unless it runs. Gives the command that joins it.",
  input: z.strictObject(targetFields),
  output: z.object({ command: z.array(z.string()), directory: z.string() }),
  permission: "person",
  accounts: "operator",
  effect: "write",
  job: true,
  async handler(input, call) {
    const { app, signal, progress } = call;
    const [{ repository, worktrees }, checkout] = await resolveTarget(call, input);
    await assertMayExecute(app, checkout.path);
    return app.use(Shells).open(checkout, async () => {
      const config = readRepositoryConfig(checkout.path, worktrees);
      const request = { repository, checkout, config, signal, progress };
      return (await WorktreeEnvironment.open(app, { ...request, purpose: "exec" })).variables;
    });
  },
});

export const getShell = defineOperation({
  name: "get_shell",
  summary: "Tell whether a worktree's shell is running.",
  input: z.strictObject(targetFields),
  output: z.object({ running: z.boolean() }),
  permission: "person",
  accounts: "operator",
  effect: "read",
  async handler(input, call) {
    const [, { id }] = await resolveTarget(call, input);
    return { running: await call.app.use(Shells).isRunning(id) };
  },
});

export const endShell = defineOperation({
  name: "end_shell",
  summary: "End a worktree's shell, as closing its terminal would.",
  input: z.strictObject(targetFields),
  output: z.object({}),
  permission: "person",
  accounts: "operator",
  effect: "destructive",
  async handler(input, call) {
    const [, { id }] = await resolveTarget(call, input);
    await call.app.use(Shells).end(id);
    return {};
  },
});
