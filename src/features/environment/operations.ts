import { z } from "zod";
import { type Call, defineOperation } from "../../core/operations/operation.ts";
import { type Worktree, worktreeLabel } from "../../system/git/repository.ts";
import {
  assertPresent,
  findPlaceholders,
  projectField,
  readRepositoryConfig,
  resolveScope,
  resolveWorktree,
  type Scope,
  type Target,
  targetFields,
} from "../projects/index.ts";
import { WorktreeEnvironment } from "./environment.ts";
import { hideIfSecret } from "./secrets.ts";
import type { Purpose } from "./slots.ts";

const variables = z.record(z.string(), z.string());

async function openNamed(
  target: Target,
  { app, caller, signal, progress }: Call,
  purpose: Purpose,
): Promise<{ scope: Scope; worktree: Worktree; environment: WorktreeEnvironment }> {
  const scope = await resolveScope(app, target, caller);
  const worktree = assertPresent(resolveWorktree(scope, target.worktreePath));
  const config = readRepositoryConfig(worktree.path, scope.worktrees);
  const request = { repository: scope.repository, checkout: worktree, config, purpose, signal, progress };
  return { scope, worktree, environment: await WorktreeEnvironment.open(app, request) };
}

export const getEnvironment = defineOperation({
  name: "get_environment",
  summary: "The variables that are added to everything that runs in a worktree. Over MCP, secrets are hidden.",
  input: z.strictObject(targetFields),
  /** `withoutSecrets` has the same names, and may be shown to anyone. */
  output: z.object({ worktree: z.string(), variables, withoutSecrets: variables }),
  permission: "agent",
  accounts: "operator",
  effect: "read",
  toolset: "admin",
  job: true,
  async handler(input, call) {
    const { worktree, environment } = await openNamed(input, call, "show");
    const hidden = Object.entries(environment.variables).map(([name, value]) => [
      name,
      environment.hideSecrets(hideIfSecret(name, value)),
    ]);
    return { worktree: worktree.path, variables: environment.variables, withoutSecrets: Object.fromEntries(hidden) };
  },
  shorten: ({ worktree, withoutSecrets }) => ({ worktree, variables: withoutSecrets }),
});

export const prepareExec = defineOperation({
  name: "prepare_exec",
  summary: "A worktree's variables and the values of some placeholders, for a command that the caller runs itself.",
  input: z.strictObject({ ...targetFields, placeholders: z.array(z.string().max(200)).max(200).default([]) }),
  output: z.object({ directory: z.string(), variables, placeholders: variables }),
  permission: "agent",
  accounts: "operator",
  effect: "read",
  job: true,
  async handler({ placeholders, ...target }, call) {
    const { scope, worktree, environment } = await openNamed(target, call, "exec");
    const written = findPlaceholders(placeholders).map(({ text }) => text);
    const values = await environment.fillCommand(written);
    return {
      directory: (scope.here === worktree && scope.directory) || worktree.path,
      variables: environment.variables,
      placeholders: Object.fromEntries(written.map((text, index) => [text, values[index] ?? text])),
    };
  },
});

export const listWorktreePaths = defineOperation({
  name: "list_worktree_paths",
  summary: "Where a repository's worktrees are, without reading any of them. Those whose folder is gone are left out.",
  input: z.strictObject(projectField),
  output: z.object({ worktrees: z.array(z.object({ label: z.string(), path: z.string() })) }),
  permission: "agent",
  accounts: "viewer",
  effect: "read",
  async handler(input, { app, caller }) {
    const present = (await resolveScope(app, input, caller)).worktrees.filter(({ missing }) => !missing);
    return { worktrees: present.map((worktree) => ({ label: worktreeLabel(worktree), path: worktree.path })) };
  },
});
