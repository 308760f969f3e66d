import { z } from "zod";
import { conflict, invalid, toAppError } from "../../core/errors.ts";
import { idempotencyKey, line } from "../../core/operations/fields.ts";
import { type Call, defineOperation } from "../../core/operations/operation.ts";
import { worktreeLabel } from "../../system/git/repository.ts";
import { findBranchRef } from "../../system/git/revisions.ts";
import { type AgentView, agentView, chooseAgents, modelName, promptField, startAgent } from "../agents/index.ts";
import { findWorktree, projectField, resolveScope, type Scope } from "../projects/index.ts";
import { discoverPresets, matchPreset, presetNotFound } from "../runs/index.ts";
import { finishSetup, openWorktree, possibleBranchNames, resolveTask, type StartResult } from "../worktrees/index.ts";
import { AttemptStore } from "./attempts/store.ts";
import { callOperation } from "./dispatching.ts";
import { GoalPursuit } from "./goals/pursuit.ts";
import { GoalStore } from "./goals/store.ts";

const MAX_ATTEMPTS = 10;
const DEFAULT_BOUNDS = { turns: 5, costUsd: 10 };

const taskRequest = z.strictObject({
  ...projectField,
  name: line(4096).describe("A worktree, or the branch for a new one. Attempts get NAME-1, NAME-2 and so on."),
  prompt: promptField,
  base: line(300).optional().describe("What a new branch starts from."),
  types: z.array(line(32)).max(MAX_ATTEMPTS).default([]).describe("Attempts take these agent types in turn."),
  model: modelName.optional(),
  interactive: z.boolean().default(false),
  newWindow: z.boolean().optional(),
  until: line(300).optional().describe("A preset. What fails is sent back to the agent until it is verified."),
  maxTurns: z.int().min(1).max(50).optional().describe(`For \`until\`. Default: ${DEFAULT_BOUNDS.turns}.`),
  maxCostUsd: z
    .number()
    .positive()
    .optional()
    .describe(`For \`until\`, each agent. Default: ${DEFAULT_BOUNDS.costUsd}.`),
  attempts: z.int().min(2).max(MAX_ATTEMPTS).optional(),
  idempotencyKey: idempotencyKey.optional(),
});

type TaskRequest = z.output<typeof taskRequest>;

/** One type for each agent. It refuses what could not be started, before any worktree is made. */
async function chooseTypes(call: Call, request: TaskRequest): Promise<string[]> {
  const { types, attempts = 1, until, model, interactive, newWindow } = request;
  if (!until && (request.maxTurns ?? request.maxCostUsd) !== undefined) {
    throw invalid("invalid_input", "A bound on turns or cost needs a preset to work towards.", "Add --until PRESET.");
  }
  if (types.length > attempts) {
    const message = `${types.length} agent types need as many attempts.`;
    throw invalid("invalid_input", message, `Add --attempts ${types.length}, or name fewer types.`);
  }
  const inTurn = Array.from({ length: attempts }, (_, index) => types[index % types.length]);
  const chosen = await chooseAgents(
    call,
    inTurn.map((type) => ({ type, model, interactive, newWindow })),
  );
  const attended = chosen.find(({ mode }) => mode !== "headless" && mode !== "acp");
  if (until && attended) {
    const message = `--until needs an agent that works by itself, and ${attended.name} would run in a terminal or a window.`;
    throw invalid("invalid_input", message, "Leave out --interactive, or name another type.");
  }
  return chosen.map(({ name }) => name);
}

/** The preset's full name, which means the same wherever the caller is. */
async function resolvePreset({ app }: Call, scope: Scope, root: string, name: string): Promise<string> {
  const presets = await discoverPresets(app, scope, root);
  const preset = matchPreset(presets, name, scope);
  if (!preset) throw presetNotFound(name, root, presets);
  return preset.name;
}

async function openNew(call: Call, scope: Scope, request: TaskRequest, name: string): Promise<StartResult> {
  const { until, base, projectId } = request;
  const source = scope.worktrees.find(({ missing }) => !missing);
  // Another base, or a branch that exists, may have presets of its own.
  if (until && source && !base && !(await findBranch(scope, name)))
    await resolvePreset(call, scope, source.path, until);
  return openWorktree(call, { projectId, name, base });
}

async function findBranch(scope: Scope, name: string): Promise<string | undefined> {
  for (const branch of possibleBranchNames(scope, name, scope.here ?? scope.worktrees[0]))
    if (await findBranchRef(scope.repository, branch)) return branch;
  return undefined;
}

async function startTaskAgent(
  call: Call,
  scope: Scope,
  request: TaskRequest,
  path: string,
  type?: string,
): Promise<AgentView> {
  const { projectId, prompt, model, interactive, newWindow, until } = request;
  const preset = until && (await resolvePreset(call, scope, path, until));
  call.signal.throwIfAborted();
  const agentOptions = { type, model, interactive, newWindow };
  const { maxTurns = DEFAULT_BOUNDS.turns, maxCostUsd = DEFAULT_BOUNDS.costUsd } = request;
  const goals = call.app.use(GoalStore);
  if (preset) goals.startingBounds.set(path, maxCostUsd);
  const agent = await callOperation(call, startAgent, {
    projectId,
    worktreePath: path,
    prompt,
    ...agentOptions,
  }).finally(() => goals.startingBounds.delete(path));
  if (preset) {
    await goals.add(agent.id, { preset, maxTurns, maxCostUsd });
    call.app.use(GoalPursuit).check(agent.id);
  }
  return agent;
}

async function startOne(call: Call, scope: Scope, request: TaskRequest, type?: string): Promise<AgentView> {
  const { name, base } = request;
  // A path names only what exists.
  const existing = /^[./]/.test(name) ? resolveTask(scope, name) : findWorktree(scope, name);
  if (existing && base) {
    throw invalid(
      "invalid_input",
      `${worktreeLabel(existing)} exists already.`,
      "Leave out --base, or use a new name.",
    );
  }
  const { path } = existing ?? (await finishSetup(call, await openNew(call, scope, request, name)));
  call.pointOfNoReturn();
  return startTaskAgent(call, scope, request, path, type);
}

async function startAttempts(call: Call, scope: Scope, request: TaskRequest, types: string[]): Promise<AgentView[]> {
  const names = types.map((_, index) => `${request.name}-${index + 1}`);
  for (const name of names) {
    if (!findWorktree(scope, name) && !(await findBranch(scope, name))) continue;
    throw conflict(
      "worktree_exists",
      `${name} exists already, and each attempt starts afresh.`,
      "Choose another name.",
    );
  }
  const store = call.app.use(AttemptStore);
  const shared = { groupId: call.requestId, name: request.name, task: request.prompt, startedAt: Date.now() };
  const opened: StartResult[] = [];
  for (const [index, name] of names.entries()) {
    const worktree = await openNew(call, scope, request, name);
    const { id: worktreeId, repository, branch } = worktree;
    opened.push(worktree);
    await store.add({
      ...shared,
      worktreeId,
      repository,
      branch: branch ?? name,
      number: index + 1,
      type: types[index] ?? "",
    });
  }
  const setups = opened.map((worktree) => finishSetup(call, worktree));
  await Promise.allSettled(setups);
  call.pointOfNoReturn();
  // One that cannot start must not keep the others from it.
  const agents: AgentView[] = [];
  const errors: unknown[] = [];
  for (const [index, { id, path }] of opened.entries()) {
    try {
      await setups[index];
      agents.push(await startTaskAgent(call, scope, request, path, types[index]));
    } catch (error) {
      errors.push(error);
      await store.update(id, { problem: toAppError(error).message });
    }
  }
  if (agents.length === 0) throw errors[0];
  return agents;
}

export const startTask = defineOperation({
  name: "start_task",
  summary: "Start an agent in a worktree, which is made if need be; or try the task in several new worktrees.",
  input: taskRequest,
  output: z.object({ agents: z.array(agentView), groupId: z.string().optional() }),
  permission: "agent",
  accounts: "operator",
  effect: "write",
  job: true,
  async handler(request, call) {
    call.about(request.name);
    const { projectId, name, attempts } = request;
    const scope = await resolveScope(call.app, { projectId, worktreePath: name }, call.caller);
    const types = await chooseTypes(call, request);
    if (!attempts) return { agents: [await startOne(call, scope, request, types[0])] };
    return { agents: await startAttempts(call, scope, request, types), groupId: call.requestId };
  },
});
