import { spawn } from "node:child_process";
import { once } from "node:events";
import type { App } from "../../../core/app.ts";
import type { Caller } from "../../../core/callers/caller.ts";
import { Environments } from "../../../core/callers/environments.ts";
import { failed, toAppError } from "../../../core/errors.ts";
import { isCancelled } from "../../../core/jobs/cancellation.ts";
import { Serial } from "../../../core/jobs/serial.ts";
import { debug, report } from "../../../system/diagnostics.ts";
import { childEnvironment, givenSearchPath } from "../../../system/environment.ts";
import { selfCommand } from "../../../system/runtime.ts";
import { randomId } from "../../../system/secrets.ts";
import { clip } from "../../../system/text.ts";
import { admitAgent } from "../../identity/index.ts";
import { assertMayExecute } from "../../projects/index.ts";
import { agentIdentity, callerAgentId } from "../credentials.ts";
import { addToTranscript, quotePrompt } from "../output/transcript.ts";
import { Agents, agentEvents, isLive } from "../registry.ts";
import { readAgentFile, writeAgentFile } from "../supervisor/folder.ts";
import { Tmux } from "../supervisor/tmux.ts";
import type { Agent } from "../tables.ts";
import { assertWithinAgentLimit, spawnDepth } from "./admission.ts";
import { locationVariables } from "./mcp-entry.ts";
import { type LaunchPlan, prepareLaunch } from "./wiring.ts";

const START_WAIT_MS = 30_000;

export type AgentDraft = Pick<Agent, "type" | "mode" | "repository" | "worktreeId" | "worktree" | "branch" | "task"> & {
  model?: string;
};

export function newAgent(app: App, caller: Caller, { model, ...draft }: AgentDraft): Agent {
  const now = Date.now();
  return {
    ...draft,
    id: randomId(),
    model: model ?? null,
    parentId: callerAgentId(caller) ?? null,
    ownerId: caller.shared ? null : caller.id,
    startedBy: caller.name,
    depth: draft.mode === "terminal" ? 0 : spawnDepth(app, caller),
    mark: randomId(16),
    searchPath: givenSearchPath() ?? null,
    startedAt: now,
    endedAt: null,
    exitCode: null,
    report: { at: now, state: "running", activity: "Starting" },
  };
}

/** Takes agents from a request to a running supervisor. */
export class Launcher {
  private readonly admissions = new Serial();
  private readonly agents: Agents;
  private starting = 0;

  constructor(private readonly app: App) {
    this.agents = app.use(Agents);
  }

  /** Holds one of the limited places until `admit` has settled, so that two requests cannot both take the last. */
  async withPlace<T>(depth: number, admit: () => Promise<T>): Promise<T> {
    await this.agents.refresh();
    assertWithinAgentLimit(this.app, depth, this.starting);
    this.starting++;
    return admit().finally(() => this.starting--);
  }

  /** Records what `decide` returns. Decisions on one worktree go one at a time, so that two cannot both find it free. */
  admit(worktree: string, decide: () => Promise<Agent>, signal?: AbortSignal): Promise<Agent> {
    const record = async (): Promise<Agent> => {
      await this.agents.refresh();
      const agent = await decide();
      await this.agents.changes.run(agent.id, () => this.agents.begin(agent));
      return agent;
    };
    return this.admissions.run(worktree, record, signal);
  }

  /** Writes what a supervisor needs, and gives the agent its rights. */
  async prepare(agent: Agent, plan: LaunchPlan): Promise<void> {
    const { id: callerId, name } = agentIdentity(agent);
    const launch = await prepareLaunch(this.app, agent, plan);
    if (!plan.type.editor) await admitAgent(this.app, { callerId, name, repository: agent.repository });
    writeAgentFile(this.agents.folder(agent), "launch", launch);
  }

  /** Runs `first`, then starts the agent unless it was stopped meanwhile. A failure is recorded as the agent's. */
  async launch(agent: Agent, plan: LaunchPlan, caller: Caller, first?: () => Promise<unknown>): Promise<void> {
    const { agents } = this;
    const environments = this.app.use(Environments);
    environments.remember(agent.repository, caller, "otherWork");
    const inTurn = (work: () => Promise<void>): Promise<void> =>
      agents.changes.run(agent.id, async () => {
        const now = agents.get(agent.id);
        if (now?.mark === agent.mark && isLive(now)) await work();
      });
    agents.preparing.add(agent.mark);
    try {
      addToTranscript(agents.folder(agent), quotePrompt(clip(plan.followUp ?? agent.task, 4_000)));
      await first?.();
      await inTurn(async () => {
        if (!plan.type.editor) await assertMayExecute(this.app, agent.worktree);
        await this.prepare(agent, plan);
        await environments.run(agent.repository, caller, () => this.startSupervisor(agent));
      });
    } catch (error) {
      await inTurn(() => agents.abandon(agent, isCancelled(error) ? "offline" : "failed", toAppError(error).message));
      throw error;
    } finally {
      agents.preparing.delete(agent.mark);
    }
  }

  private async startSupervisor(agent: Agent): Promise<void> {
    const folder = this.agents.folder(agent);
    const [program, ...args] = [...selfCommand(), "supervise", folder];
    const gone = new AbortController();
    debug(`supervise agent ${agent.id} (in ${agent.worktree})`);
    if (agent.mode === "tmux") await new Tmux(folder, agent.searchPath).open([program, ...args]);
    else {
      const env = { ...childEnvironment(agent.searchPath), ...locationVariables() };
      const child = spawn(program, args, { cwd: "/", env, detached: true, stdio: "ignore" });
      child.on("exit", () => {
        gone.abort();
        this.agents.check(agent.id).catch((error: unknown) => report("could not follow an agent", error));
      });
      await once(child, "spawn");
      child.unref();
    }
    const status = await this.app.events.waitFor({
      on: agentEvents(agent.id),
      read: () => readAgentFile(folder, "status"),
      until: Boolean,
      ms: START_WAIT_MS,
      signal: gone.signal,
    });
    if (status) return;
    throw failed("agent_start_failed", "The agent's supervisor did not start.", "Run `wts doctor`.");
  }
}
