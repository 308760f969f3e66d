import { z } from "zod";
import type { App } from "../../../core/app.ts";
import { forbidden, invalid } from "../../../core/errors.ts";
import { cancelled } from "../../../core/jobs/cancellation.ts";
import { idempotencyKey, line } from "../../../core/operations/fields.ts";
import { type Call, defineOperation } from "../../../core/operations/operation.ts";
import { givenSearchPath } from "../../../system/environment.ts";
import { assertMayExecute, assertPresent, projectField, resolveScope, targetFields } from "../../projects/index.ts";
import { finishSetup, openWorktree, resolveTask } from "../../worktrees/index.ts";
import { sandboxProblem } from "../claude/sandbox.ts";
import { addToTranscript } from "../output/transcript.ts";
import { Agents, isLive } from "../registry.ts";
import { describeAgent } from "../status/lookup.ts";
import { outcome, outcomeReader } from "../status/outcome.ts";
import { agentView } from "../status/view.ts";
import { writeAgentFile } from "../supervisor/folder.ts";
import type { Agent } from "../tables.ts";
import { type AgentType, BUILTIN_TYPES, CLAUDE_WIRING } from "../types/builtin.ts";
import { modelName } from "../types/settings.ts";
import {
  type AgentOptions,
  assertUnoccupied,
  assertWithinAgentLimit,
  type ChosenAgent,
  chooseAgent,
  requireProgram,
  spawnDepth,
} from "./admission.ts";
import { listPreviews } from "./briefing.ts";
import { argumentsField, environmentField, promptField, withGivenEnvironment } from "./inputs.ts";
import { type AgentDraft, Launcher, newAgent } from "./launcher.ts";

type AgentLocation = Pick<AgentDraft, "repository" | "worktreeId" | "worktree" | "branch">;

async function resolveAgentLocation(
  { app, caller, about }: Call,
  target: z.output<z.ZodObject<typeof targetFields>>,
): Promise<AgentLocation & { isMain: boolean }> {
  const scope = await resolveScope(app, target, caller);
  const { id, path, branch, isMain } = assertPresent(resolveTask(scope, target.worktreePath));
  about(path);
  return { repository: scope.repository, worktreeId: id, worktree: path, branch, isMain };
}

function assertMayUseCheckout({ caller }: Call, isMain: boolean): void {
  if (!isMain || caller.role === "person") return;
  throw forbidden("main_checkout", "An agent may not start another in the main checkout.", "Name a new branch.");
}

function assertMayBeInteractive({ caller }: Call, { interactive }: AgentOptions): void {
  if (!interactive || caller.role === "person") return;
  throw forbidden("forbidden", "Only a person may start an interactive agent.", "Leave out --interactive.");
}

/** Refuses unless all of these agents could be started now. It changes nothing. */
export async function chooseAgents(call: Call, requested: AgentOptions[]): Promise<ChosenAgent[]> {
  const { app, caller } = call;
  for (const agentOptions of requested) assertMayBeInteractive(call, agentOptions);
  const chosen = requested.map((agentOptions) => chooseAgent(app, agentOptions, givenSearchPath() ?? process.env.PATH));
  await app.use(Agents).refresh();
  assertWithinAgentLimit(app, spawnDepth(app, caller), requested.length - 1);
  return chosen;
}

export const startAgent = defineOperation({
  name: "start_agent",
  summary: "Start an agent in a worktree that exists: headless, or in tmux.",
  input: z.strictObject({
    ...targetFields,
    prompt: promptField,
    type: line(32).optional(),
    model: modelName.optional(),
    interactive: z.boolean().default(false),
    newWindow: z.boolean().optional(),
    ...environmentField,
    idempotencyKey: idempotencyKey.optional(),
  }),
  output: agentView,
  permission: "agent",
  accounts: "operator",
  effect: "write",
  async handler(input, call) {
    const { app, caller } = call;
    assertMayBeInteractive(call, input);
    const { isMain, ...place } = await resolveAgentLocation(call, input);
    assertMayUseCheckout(call, isMain);
    const { name: type, mode, plan } = chooseAgent(app, input, givenSearchPath() ?? process.env.PATH);
    if (!plan.type.editor) await assertMayExecute(app, place.worktree);
    const launcher = app.use(Launcher);
    const agent = await launcher.withPlace(spawnDepth(app, caller), () =>
      launcher.admit(place.worktree, async () => {
        await assertUnoccupied(app, place, plan.type);
        return newAgent(app, caller, { ...place, type, mode, task: input.prompt, model: input.model });
      }),
    );
    await launcher.launch(agent, plan, withGivenEnvironment(caller, input.environment));
    return describeAgent(app, agent);
  },
});

/** Resolves when the agent has ended or needs an answer, or when the signal aborts. */
function untilDone(app: App, { id }: Agent, signal: AbortSignal): Promise<void> {
  const agents = app.use(Agents);
  return new Promise((resolve) => {
    const look = (): void => {
      const agent = agents.get(id);
      const isAtWork = agent && isLive(agent) && !["waiting", "idle"].includes(agents.currentReport(agent).state ?? "");
      if (isAtWork && !signal.aborted) return;
      unsubscribe();
      resolve();
    };
    const unsubscribe = app.events.subscribe([{ topic: "agents", subject: id }], look);
    signal.addEventListener("abort", look);
    look();
  });
}

export const spawnSubagent = defineOperation({
  name: "spawn_subagent",
  summary:
    "Create a worktree and start an agent in it. Returns at once; wait_for_status_change(agentId) gives its result.",
  input: z.strictObject({
    branch_name: line(200),
    prompt: promptField,
    base_branch: line(300).optional(),
    worktree_dir: line(255).optional().describe("A folder name, not a path."),
    agent_type: line(32).optional().describe("claude, codex, gemini, cursor-cli, opencode, aider, vscode…"),
    agent_options: z
      .strictObject({
        model: modelName.optional(),
        new_window: z.boolean().optional().describe("vscode only."),
        detach: z.boolean().optional().describe("False waits for its end."),
      })
      .optional(),
    ...projectField,
    idempotencyKey: idempotencyKey.optional(),
  }),
  output: outcome.extend({ type: z.string(), created: z.boolean(), previewUrl: z.string().optional() }),
  permission: "agent",
  effect: "write",
  toolset: "default",
  job: true,
  async handler(input, call) {
    const { app, caller } = call;
    const { model, new_window: newWindow, detach = true } = input.agent_options ?? {};
    call.about(input.branch_name);
    const agentOptions = { type: input.agent_type, model, newWindow };
    // Finding the repository settles which PATH the agent is looked for on.
    await resolveScope(app, { projectId: input.projectId }, caller);
    const { name: type, mode, plan } = chooseAgent(app, agentOptions, givenSearchPath() ?? process.env.PATH);
    const launcher = app.use(Launcher);
    const { agent, worktree } = await launcher.withPlace(spawnDepth(app, caller), async () => {
      const { branch_name: name, base_branch: base, worktree_dir: dir, projectId } = input;
      const opened = await openWorktree(call, { name, base, dir, projectId });
      const { isMain, ...place } = await resolveAgentLocation(call, { projectId, worktreePath: opened.path });
      assertMayUseCheckout(call, isMain);
      if (!plan.type.editor) await assertMayExecute(app, place.worktree);
      const decide = async (): Promise<Agent> => {
        await assertUnoccupied(app, place, plan.type);
        call.signal.throwIfAborted();
        return newAgent(app, caller, { ...place, type, mode, task: input.prompt, model });
      };
      return { agent: await launcher.admit(place.worktree, decide, call.signal), worktree: opened };
    });
    call.answerEarly({ agentId: agent.id, worktree: agent.worktree, branch: agent.branch });
    const progress = (message: string): void => addToTranscript(app.use(Agents).folder(agent), `· ${message}`);
    // A failure from here on is recorded on the agent, where its parent reads it.
    const launched = launcher
      .launch(agent, plan, caller, () => finishSetup({ ...call, progress }, worktree))
      .catch(() => {});
    if (!detach) await untilDone(app, agent, call.signal);
    if (call.signal.aborted) {
      await app.use(Agents).stop(agent.id);
      await launched;
      throw cancelled(`Cancelled: the agent was stopped. Its worktree is kept: ${agent.worktree}.`);
    }
    call.pointOfNoReturn();
    const previewUrl = (await listPreviews(app, agent))[0]?.previewUrl;
    return { ...(await outcomeReader(app, agent.id)()), type, created: worktree.created, previewUrl };
  },
});

/** Each would replace our settings, switch them off, or move the session out of the worktree or our sight. */
const REFUSED_FLAGS = /^(--(settings|bare|safe-mode|worktree|tmux|bg|background)(=|$)|-w)/;

const prepared = z.object({
  agentId: z.string(),
  folder: z.string(),
  worktree: z.string(),
  branch: z.string().nullable(),
});

function describePrepared(app: App, agent: Agent): z.input<typeof prepared> {
  return { ...agent, agentId: agent.id, folder: app.use(Agents).folder(agent) };
}

export const prepareClaude = defineOperation({
  name: "prepare_claude",
  summary: "Prepare a sandboxed Claude Code that skips permission prompts, for the caller to run in its terminal.",
  input: z.strictObject({ arguments: argumentsField, ...environmentField }),
  output: prepared,
  permission: "person",
  effect: "write",
  async handler({ arguments: extraArguments }, call) {
    const { app, caller } = call;
    const options = extraArguments.includes("--")
      ? extraArguments.slice(0, extraArguments.indexOf("--"))
      : extraArguments;
    const refused = options.find((word) => REFUSED_FLAGS.test(word));
    if (refused) {
      const hint = "Leave it out. Your own settings can go in ~/.claude/settings.json.";
      throw invalid("invalid_input", `${refused} would take Claude Code out of the sandbox or of our sight.`, hint);
    }
    const scope = await resolveScope(app, {}, caller).catch(() => undefined);
    if (!scope?.here || scope.here.isMain) {
      const message = "`wts claude` skips permission prompts, so it runs only in a linked worktree.";
      throw forbidden("not_a_linked_worktree", message, "Make one with `wts wt start NAME`, and run it there.");
    }
    const { isMain: _, ...place } = await resolveAgentLocation(call, {});
    const type = BUILTIN_TYPES.claude as AgentType;
    const program = requireProgram("claude", type, "claude", caller.searchPath);
    const problem = await sandboxProblem(caller.searchPath);
    if (problem) throw problem;
    await assertMayExecute(app, place.worktree);

    const launcher = app.use(Launcher);
    const draft: AgentDraft = { ...place, type: "claude", mode: "terminal", task: "" };
    const agent = await launcher.admit(place.worktree, async () => newAgent(app, caller, draft));
    const template = [
      "claude",
      CLAUDE_WIRING,
      ["--append-system-prompt", "{briefing}"],
      "--dangerously-skip-permissions",
    ];
    await launcher.prepare(agent, { type, template, program, extraArguments, directory: scope.directory });
    return describePrepared(app, agent);
  },
});

export const occupyWorktree = defineOperation({
  name: "occupy_worktree",
  summary: "Mark a worktree as occupied for as long as the caller's command runs.",
  input: z.strictObject(targetFields),
  output: prepared,
  permission: "agent",
  effect: "write",
  async handler(input, call) {
    const { app, caller } = call;
    const { isMain: _, ...place } = await resolveAgentLocation(call, input);
    const draft: AgentDraft = { ...place, type: "manual", mode: "placeholder", task: "" };
    const agent = await app.use(Launcher).admit(place.worktree, async () => newAgent(app, caller, draft));
    const { mode, mark, worktree: cwd } = agent;
    writeAgentFile(app.use(Agents).folder(agent), "launch", {
      mode,
      mark,
      cwd,
      argv: [],
      env: {},
      format: "text",
      hooked: false,
    });
    return describePrepared(app, agent);
  },
});
