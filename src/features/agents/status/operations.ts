import { z } from "zod";
import { hasRole } from "../../../core/callers/caller.ts";
import { invalid, notFound } from "../../../core/errors.ts";
import { line } from "../../../core/operations/fields.ts";
import { defineOperation } from "../../../core/operations/operation.ts";
import { pageInput, pageOutput, paginate, shortenPage } from "../../../core/operations/paging.ts";
import { MAX_WAIT_MS } from "../../../core/operations/protocol.ts";
import type { LogPage } from "../../../system/log.ts";
import { clip } from "../../../system/text.ts";
import { findWorktree, type Scope } from "../../projects/index.ts";
import { freshField } from "../../servers/index.ts";
import { agentFields } from "../launch/inputs.ts";
import { openTranscript } from "../output/transcript.ts";
import { Agents, agentEvents, isLive } from "../registry.ts";
import { AGENT_STATES, transcriptFile } from "../supervisor/folder.ts";
import { Tmux } from "../supervisor/tmux.ts";
import {
  agentTypes,
  defaultTypeName,
  installedAgentTypes,
  lenientSettings,
  readAgentSettings,
} from "../types/settings.ts";
import {
  describeAgent,
  findAgent,
  findAgentRepository,
  knownScopes,
  listExternalAgents,
  listOwnAgents,
} from "./lookup.ts";
import { outcome, outcomeReader } from "./outcome.ts";
import { type AgentView, AgentViews, agentView } from "./view.ts";

/** Those that need the user first, then the newest. */
function byUrgency(a: AgentView, b: AgentView): number {
  return AGENT_STATES.indexOf(a.state) - AGENT_STATES.indexOf(b.state) || b.startedAt.localeCompare(a.startedAt);
}

/** Only a person can answer a request, so another agent needs no more than its gist. */
function shortenAsking<View extends AgentView>(view: View): View {
  const { request, question } = view;
  const gist = (text: string | undefined): string | undefined => text && clip(text, 1_000);
  const brief = request && {
    ...request,
    title: gist(request.title),
    command: gist(request.command),
    diff: undefined,
    detail: undefined,
  };
  return { ...view, request: brief, question: question?.slice(-2_000).toWellFormed() };
}

function pathsNamed(scopes: Scope[], name: string): string[] {
  const paths = scopes.flatMap((scope) => findWorktree(scope, name)?.path ?? []);
  if (paths.length > 0) return paths;
  throw notFound("worktree_not_found", `There is no worktree ${name}.`, "list_worktrees and `wts wt list` show them.");
}

export const monitorAgents = defineOperation({
  name: "monitor_agents",
  summary: "List the agents in known worktrees, with state and last activity. Those that wait for input come first.",
  input: z.strictObject({
    only_our_agents: z.boolean().optional().describe("Leave out those that the user started."),
    only_waiting_agents: z.boolean().optional(),
    agent_types: z.array(line(32)).max(50).optional(),
    worktree_paths: z.array(line(4096)).max(200).optional(),
    ...pageInput,
    ...freshField,
  }),
  output: z.object({ agents: z.array(agentView), waiting: z.int(), ...pageOutput }),
  permission: "agent",
  accounts: "anyone",
  effect: "read",
  toolset: "default",
  async handler(
    { only_our_agents, only_waiting_agents, agent_types = [], worktree_paths = [], fresh, ...page },
    { app, caller },
  ) {
    const types = [...agentTypes(lenientSettings(app.paths)).keys(), "manual"];
    const unknown = agent_types.find((type) => !types.includes(type));
    if (unknown)
      throw invalid("unknown_agent_type", `There is no agent type ${unknown}.`, `The types are: ${types.join(", ")}.`);
    await app.use(Agents).refresh();
    const scopes = await knownScopes(app, caller);
    const paths = worktree_paths.flatMap((name) => pathsNamed(scopes, name));
    const located = [
      ...listOwnAgents(app, scopes),
      ...(only_our_agents ? [] : await listExternalAgents(app, scopes, { fresh })),
    ]
      .filter(({ repository }) => hasRole(caller, repository, "operator"))
      .filter(({ agent }) => agent_types.length === 0 || agent_types.includes(agent.type))
      .filter(({ worktree }) => paths.length === 0 || paths.includes(worktree.path));
    const all = (await app.use(AgentViews).describe(located, { fresh })).sort(byUrgency);
    const waiting = all.filter(({ state }) => state === "waiting");
    const { items, ...paging } = paginate(only_waiting_agents ? waiting : all, page);
    return { agents: items, waiting: waiting.length, ...paging };
  },
  shorten: (result, input) => shortenPage("agents", { ...result, agents: result.agents.map(shortenAsking) }, input),
});

export const getAgent = defineOperation({
  name: "get_agent",
  summary: "Describe one of our agents and, once it has stopped working, its final message, changes and receipts.",
  input: z.strictObject(agentFields),
  output: agentView.extend(outcome.shape),
  permission: "agent",
  accounts: "operator",
  findRepository: findAgentRepository,
  effect: "read",
  toolset: "admin",
  async handler(input, { app, caller }) {
    const agent = await findAgent(app, input, caller);
    return { ...(await describeAgent(app, agent)), ...(await outcomeReader(app, agent.id)()) };
  },
  shorten: (result) => shortenAsking(result),
});

export const getAgentLogs = defineOperation({
  name: "get_agent_logs",
  summary: "Read the end of an agent's transcript, or what follows a cursor.",
  input: z.strictObject({
    ...agentFields,
    lines: z.int().min(1).max(5_000).default(200),
    after: z.int().min(0).optional().describe("The cursor of an earlier answer."),
    waitSeconds: z.number().min(0).default(0).describe("How long to wait for more, 20 at most."),
    untilTurnEnds: z.boolean().optional().describe("Stop waiting when the turn ends, though the session stays open."),
  }),
  output: z.object({
    id: z.string(),
    worktree: z.string(),
    live: z.boolean(),
    /** Its turn is over, and its session is open. */
    resting: z.boolean(),
    requestId: z.string().optional(),
    file: z.string(),
    lines: z.array(z.string()),
    cursor: z.int(),
    skipped: z.boolean(),
    /** What an interactive agent's terminal shows now. */
    screen: z.array(z.string()).optional(),
  }),
  permission: "agent",
  accounts: "operator",
  findRepository: findAgentRepository,
  effect: "read",
  toolset: "admin",
  async handler(
    { lines: maxLines, after, waitSeconds, untilTurnEnds, ...target },
    { app, caller, signal, maxLogBytes },
  ) {
    const agents = app.use(Agents);
    const agent = await findAgent(app, target, caller);
    const folder = agents.folder(agent);
    const read = (): LogPage & { live: boolean; resting: boolean; requestId?: string } => {
      const now = agents.get(agent.id);
      // Read before the lines, so that those of a turn that has ended are all there.
      const resting = now !== undefined && agents.isResting(now);
      const requestId = now && agents.openRequest(now)?.id;
      const page = now
        ? openTranscript(folder).read({ after, maxLines, maxBytes: maxLogBytes })
        : { lines: [], cursor: 0, skipped: false };
      return { ...page, resting, requestId, live: now !== undefined && isLive(now) };
    };
    const waitMs = Math.min(waitSeconds * 1000, MAX_WAIT_MS);
    const page = await app.events.waitFor({
      on: agentEvents(agent.id),
      read,
      until: ({ lines, live, resting }) => lines.length > 0 || !live || (resting && untilTurnEnds === true),
      ms: waitMs,
      signal,
    });
    const showsScreen = page.live && agent.mode === "tmux" && after === undefined;
    const screen = showsScreen ? await new Tmux(folder, agent.searchPath).screen() : undefined;
    return { ...agent, ...page, file: transcriptFile(folder), screen };
  },
});

export const listAgentTypes = defineOperation({
  name: "list_agent_types",
  summary: "List the agent types, with those that are installed and the default.",
  input: z.strictObject({}),
  output: z.object({
    types: z.array(z.object({ name: z.string(), installed: z.boolean(), isDefault: z.boolean(), editor: z.boolean() })),
  }),
  permission: "agent",
  accounts: "anyone",
  effect: "read",
  handler(_input, { app, caller }) {
    const searchPath = caller.searchPath ?? process.env.PATH;
    const settings = readAgentSettings(app.paths);
    const installed = installedAgentTypes(app.paths, searchPath);
    const chosen = defaultTypeName(settings, searchPath);
    const types = [...agentTypes(settings)].map(([name, { editor }]) => ({
      name,
      installed: installed.includes(name),
      isDefault: name === chosen,
      editor: editor !== undefined,
    }));
    return { types };
  },
});
