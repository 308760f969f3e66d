import { z } from "zod";
import type { App } from "../../core/app.ts";
import { Environments } from "../../core/callers/environments.ts";
import { conflict, notFound } from "../../core/errors.ts";
import { Slot } from "../../core/feature.ts";
import { idempotencyKey } from "../../core/operations/fields.ts";
import { type Call, defineOperation } from "../../core/operations/operation.ts";
import { givenSearchPath } from "../../system/environment.ts";
import { isDirectory } from "../../system/files.ts";
import { randomId } from "../../system/secrets.ts";
import { KnownWorktrees } from "../worktree-state/index.ts";
import { retrySetup } from "../worktrees/index.ts";
import { agentIdentity, agentLabel } from "./credentials.ts";
import { assertUnoccupied, chooseAgent } from "./launch/admission.ts";
import { agentFields, environmentField, promptField, withGivenEnvironment } from "./launch/inputs.ts";
import { Launcher } from "./launch/launcher.ts";
import { appendNotices } from "./notices.ts";
import { addToTranscript, openTranscript } from "./output/transcript.ts";
import { assertMayControl } from "./ownership.ts";
import { Agents, isLive } from "./registry.ts";
import { stopAgentRemedy } from "./remedies.ts";
import { describeAgent, findAgent, findAgentRepository } from "./status/lookup.ts";
import { agentView, takesFollowUp } from "./status/view.ts";
import { Tmux } from "./supervisor/tmux.ts";
import type { Agent } from "./tables.ts";
import { hasOpenSession, tellSession } from "./talk/session.ts";

export async function findControllableAgent(
  { app, caller, about }: Call,
  input: { agent?: string; projectId?: string },
): Promise<Agent> {
  const agent = await findAgent(app, input, caller);
  about(agentIdentity(agent).name);
  assertMayControl(app, agent, caller);
  return agent;
}

/** Ends what would start another turn of an agent. It returns whether there was any such thing. */
export const beforeAgentStop: Slot<(agentId: string, app: App) => Promise<boolean>> = new Slot();

export const stopAgent = defineOperation({
  name: "stop_agent",
  summary: "Stop an agent that we started, and all its processes. Its worktree stays as it is.",
  input: z.strictObject(agentFields),
  output: agentView.extend({ stopped: z.boolean() }),
  permission: "agent",
  accounts: "operator",
  findRepository: findAgentRepository,
  effect: "destructive",
  toolset: "admin",
  async handler(input, call) {
    const agent = await findControllableAgent(call, input);
    const agents = call.app.use(Agents);
    const calledOff = await Promise.all(call.app.contributions(beforeAgentStop).map((end) => end(agent.id, call.app)));
    const stopped = isLive(agent) || agent.report.state === "waiting" || calledOff.includes(true);
    await agents.stop(agent.id);
    const ended = agents.get(agent.id) ?? {
      ...agent,
      endedAt: Date.now(),
      report: { at: Date.now(), state: "offline" },
    };
    return { ...(await describeAgent(call.app, ended)), stopped };
  },
});

export const forgetAgent = defineOperation({
  name: "forget_agent",
  summary: "Take an agent that has ended off the list, and delete its transcript.",
  input: z.strictObject(agentFields),
  output: z.object({ id: z.string() }),
  permission: "person",
  accounts: "operator",
  findRepository: findAgentRepository,
  effect: "destructive",
  async handler(input, call) {
    const agent = await findControllableAgent(call, input);
    if (isLive(agent))
      throw conflict("agent_busy", `${agentIdentity(agent).name} is still running.`, "Stop it first.").offering(
        stopAgentRemedy(agent.id),
      );
    await call.app.use(Agents).forget(agent.id);
    return agent;
  },
});

function withNotices(app: App, agent: Agent, prompt: string): string {
  return appendNotices(app.use(Agents).folder(agent), prompt);
}

function busyError(agent: Agent): Error {
  const hint = `Wait until it is done, or run \`wts agent stop ${agent.id}\` first.`;
  return conflict("agent_busy", `${agentIdentity(agent).name} is still working.`, hint).offering(
    stopAgentRemedy(agent.id),
  );
}

/**
 * Text typed while the agent asks a question would answer it, so a follow-up is typed only when the agent reports no
 * question.
 */
async function typeFollowUp({ app, pointOfNoReturn }: Call, agent: Agent, prompt: string): Promise<void> {
  const agents = app.use(Agents);
  if (agents.isResting(agent)) {
    pointOfNoReturn();
    return new Tmux(agents.folder(agent), agent.searchPath).type(`Follow-up: ${withNotices(app, agent, prompt)}`);
  }
  const hint =
    agent.mode === "tmux" ? `Join it with \`wts agent attach ${agent.id}\`.` : "Use the terminal that it runs in.";
  throw conflict("agent_busy", `${agentIdentity(agent).name} runs in a terminal, and is not known to be idle.`, hint);
}

async function runAgain(call: Call, earlier: Agent, followUp: string): Promise<void> {
  const { app, caller } = call;
  const agents = app.use(Agents);
  if (app.use(KnownWorktrees).isGone(earlier.worktreeId) || !isDirectory(earlier.worktree)) {
    const hint = "`wts wt restore` brings a removed worktree back.";
    throw notFound("worktree_missing", `The folder of ${agentLabel(earlier)} is gone: ${earlier.worktree}.`, hint);
  }
  app.use(Environments).enter(earlier.repository, caller);
  const searchPath = givenSearchPath() ?? earlier.searchPath ?? process.env.PATH;
  const { mode, plan } = chooseAgent(app, { type: earlier.type }, searchPath);
  if (isLive(earlier) && agents.currentReport(earlier).state !== "waiting") throw busyError(earlier);
  if (isLive(earlier)) {
    call.pointOfNoReturn();
    await agents.stop(earlier.id);
  }

  const launcher = app.use(Launcher);
  const decide = async (): Promise<Agent> => {
    const last = agents.get(earlier.id) ?? earlier;
    if (isLive(last)) throw busyError(last);
    await assertUnoccupied(app, last, plan.type);
    const now = Date.now();
    const { sessionId, task, spending } = last.report;
    const turn = {
      mode,
      mark: randomId(16),
      searchPath: searchPath ?? null,
      startedAt: now,
      endedAt: null,
      exitCode: null,
    };
    return {
      ...last,
      ...turn,
      report: { sessionId, task, spending, at: now, state: "running", activity: "Starting" },
    };
  };
  const agent = await launcher.withPlace(1, () => launcher.admit(earlier.worktree, decide, call.signal));
  const progress = (message: string): void => addToTranscript(agents.folder(agent), `· ${message}`);
  const turn = { followUp: withNotices(app, agent, followUp), lastMessage: earlier.report.message };
  await launcher.launch(agent, { ...plan, ...turn }, caller, async () => {
    await retrySetup({ ...call, progress }, agent.repository, {
      id: agent.worktreeId,
      path: agent.worktree,
      branch: agent.branch,
    });
    call.pointOfNoReturn();
  });
}

export const resumeAgent = defineOperation({
  name: "resume_agent",
  summary: "Send a follow-up to an agent that has ended, is idle or waits for input. It goes on in its own session.",
  input: z.strictObject({
    ...agentFields,
    prompt: promptField,
    ...environmentField,
    idempotencyKey: idempotencyKey.optional(),
  }),
  output: agentView.extend({ cursor: z.int().describe("Where the new turn begins in its transcript.") }),
  permission: "agent",
  accounts: "operator",
  findRepository: findAgentRepository,
  effect: "write",
  toolset: "admin",
  job: true,
  async handler(input, call) {
    const { app, caller } = call;
    const agent = await findControllableAgent(call, input);
    if (!takesFollowUp(agent)) {
      const hint = "Start an agent with `wts wt agent NAME --spec PROMPT`.";
      throw conflict("not_resumable", `A person works in ${agentLabel(agent)}, so there is nothing to resume.`, hint);
    }
    const { cursor } = openTranscript(app.use(Agents).folder(agent));
    const isInTerminal = isLive(agent) && agent.mode !== "headless" && agent.mode !== "acp";
    const prompt = hasOpenSession(agent) ? withNotices(app, agent, input.prompt) : input.prompt;
    if (isInTerminal) await typeFollowUp(call, agent, prompt);
    else if (!(await tellSession(app, agent, prompt))) {
      const latest = app.use(Agents).get(agent.id) ?? agent;
      await runAgain({ ...call, caller: withGivenEnvironment(caller, input.environment) }, latest, prompt);
    }
    return { ...(await describeAgent(app, agent)), cursor };
  },
});

export const getAgentTerminal = defineOperation({
  name: "get_agent_terminal",
  summary: "Give the command that joins an interactive agent's tmux session.",
  input: z.strictObject(agentFields),
  output: z.object({ id: z.string(), command: z.array(z.string()), directory: z.string() }),
  permission: "person",
  accounts: "operator",
  findRepository: findAgentRepository,
  effect: "read",
  async handler(input, call) {
    const agent = await findControllableAgent(call, input);
    if (!isLive(agent) || agent.mode !== "tmux") {
      const why = isLive(agent) ? "was not started with --interactive" : "has ended";
      throw conflict(
        "not_attachable",
        `${agentIdentity(agent).name} ${why}.`,
        `Read it with \`wts agent logs ${agent.id}\`.`,
      );
    }
    const directory = call.app.use(Agents).folder(agent);
    return { id: agent.id, command: new Tmux(directory, agent.searchPath).attachCommand, directory };
  },
});
