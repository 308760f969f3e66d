import { z } from "zod";
import { conflict, forbidden } from "../../../core/errors.ts";
import { idempotencyKey, line } from "../../../core/operations/fields.ts";
import { type Call, defineOperation } from "../../../core/operations/operation.ts";
import { findControllableAgent } from "../control-operations.ts";
import { agentIdentity } from "../credentials.ts";
import { agentFields, promptField } from "../launch/inputs.ts";
import { AgentMessages } from "../messages.ts";
import { ENTRY_KINDS, PROGRESS_STATES, readConversation } from "../output/conversation.ts";
import { openTranscript } from "../output/transcript.ts";
import { Agents, isLive } from "../registry.ts";
import { describeAgent, findAgent, findAgentRepository } from "../status/lookup.ts";
import { agentView } from "../status/view.ts";
import { writeAgentFile } from "../supervisor/folder.ts";
import { Tmux } from "../supervisor/tmux.ts";
import type { Agent } from "../tables.ts";
import { commandSupervisor, hasOpenSession, steerSession } from "./session.ts";

const fieldValue = z.string().max(16_000);
const delivery = z.enum(["sent", "queued"]);

export const answerAgent = defineOperation({
  name: "answer_agent",
  summary: "Answer the permission request or the question that an agent waits on.",
  input: z.strictObject({
    ...agentFields,
    requestId: line(100).describe("The id of the request that was shown. No other is answered."),
    option: fieldValue.describe("An option's id or name. For a form with one field, its value will do."),
    values: z
      .record(z.string().max(200), z.union([fieldValue, z.array(fieldValue).max(200)]))
      .optional()
      .describe("A form's values, by the names of its fields."),
  }),
  output: agentView.extend({ answered: z.string() }),
  permission: "person",
  accounts: "operator",
  findRepository: findAgentRepository,
  effect: "write",
  async handler({ requestId, option, values, ...target }, call) {
    const agent = await findControllableAgent(call, target);
    if (!hasOpenSession(agent)) {
      const hint = `Write to it with \`wts agent resume ${agent.id} "MESSAGE"\`.`;
      throw conflict("no_request", `${agentIdentity(agent).name} has no open request.`, hint);
    }
    const { chosen = option } = await commandSupervisor(call.app, agent, { name: "answer", requestId, option, values });
    return { ...(await describeAgent(call.app, agent)), answered: chosen };
  },
});

/** Without the protocol, all that can be done is to press the client's own key, or to end its process. */
async function interruptTurn({ app }: Call, agent: Agent): Promise<void> {
  const agents = app.use(Agents);
  if (agent.mode === "tmux") return new Tmux(agents.folder(agent), agent.searchPath).pressEscape();
  if (agent.mode === "headless" || agent.mode === "acp") return agents.stop(agent.id);
  const message = `${agentIdentity(agent).name} runs where we cannot interrupt it.`;
  throw conflict("agent_busy", message, "Use the terminal or the window that it runs in.");
}

async function interruptWith(
  call: Call,
  agent: Agent,
  message: string | undefined,
): Promise<{ interrupted: boolean; delivery?: z.output<typeof delivery> }> {
  const { app, caller } = call;
  const agents = app.use(Agents);
  const interrupted = isLive(agent) && !agents.isResting(agent);
  if (hasOpenSession(agent) && !agents.preparing.has(agent.mark)) {
    await commandSupervisor(app, agent, { name: "interrupt", text: message });
    return { interrupted, delivery: message ? "sent" : undefined };
  }
  const endTurn = async (): Promise<void> => (interrupted ? interruptTurn(call, agent) : undefined);
  return { interrupted, delivery: await app.use(AgentMessages).redirect(agent, endTurn, message, caller) };
}

export const interruptAgent = defineOperation({
  name: "interrupt_agent",
  summary: "End an agent's turn and keep its session. With a message, it goes on with that at once.",
  input: z.strictObject({ ...agentFields, message: promptField.optional() }),
  output: agentView.extend({ interrupted: z.boolean(), delivery: delivery.optional() }),
  permission: "person",
  accounts: "operator",
  findRepository: findAgentRepository,
  effect: "write",
  job: true,
  async handler({ message, ...target }, call) {
    const agent = await findControllableAgent(call, target);
    call.pointOfNoReturn();
    const outcome = await interruptWith(call, agent, message);
    return { ...(await describeAgent(call.app, agent)), ...outcome };
  },
});

const messageDelivery = z
  .enum(["sent", "joined", "queued", "interrupted", "interrupted_queued"])
  .describe(
    "sent: it starts a turn. joined: the running turn took it. queued: it waits for that turn's end. interrupted: that " +
      "turn is ended for it. interrupted_queued: Esc was pressed, and it waits until the agent reports its rest.",
  );

export type MessageDelivery = z.output<typeof messageDelivery>;

async function deliverMessage(call: Call, known: Agent, message: string, now: boolean): Promise<MessageDelivery> {
  const { app, caller } = call;
  if (await steerSession(app, known, message)) return "joined";
  const agents = app.use(Agents);
  const agent = agents.get(known.id) ?? known;
  if (!now || !isLive(agent) || agents.isResting(agent)) return app.use(AgentMessages).sendTo(agent, message, caller);
  return (await interruptWith(call, agent, message)).delivery === "sent" ? "interrupted" : "interrupted_queued";
}

export const messageAgent = defineOperation({
  name: "message_agent",
  summary: "Send an agent a message at any time. One that cannot take it in mid-turn gets it when its turn ends.",
  input: z.strictObject({
    ...agentFields,
    message: promptField,
    now: z.boolean().default(false).describe("Interrupt a turn that cannot take it. Only a person may."),
    idempotencyKey: idempotencyKey.optional(),
  }),
  output: agentView.extend({ delivery: messageDelivery }),
  permission: "agent",
  accounts: "operator",
  findRepository: findAgentRepository,
  effect: "write",
  job: true,
  async handler({ message, now, ...target }, call) {
    if (now && call.caller.role !== "person")
      throw forbidden("forbidden", "Only a person may interrupt an agent.", "Send the message without --now.");
    const agent = await findControllableAgent(call, target);
    call.pointOfNoReturn();
    const delivery = await deliverMessage(call, agent, message, now);
    return { ...(await describeAgent(call.app, agent)), delivery };
  },
});

export const markAgentSeen = defineOperation({
  name: "mark_agent_seen",
  summary: "Take an agent out of the inbox until it does something more. An open request stays.",
  input: z.strictObject({
    ...agentFields,
    lastActivityAt: z.iso.datetime().optional().describe("As it was shown. What has happened since is not marked."),
  }),
  output: agentView,
  permission: "person",
  accounts: "operator",
  findRepository: findAgentRepository,
  effect: "write",
  async handler({ lastActivityAt, ...target }, call) {
    const agent = await findControllableAgent(call, target);
    const agents = call.app.use(Agents);
    const at = lastActivityAt ? Date.parse(lastActivityAt) : agents.currentReport(agent).at;
    writeAgentFile(agents.folder(agent), "seen", { at });
    call.app.events.publish({ topic: "agents", subject: agent.id });
    return describeAgent(call.app, agent);
  },
});

const progress = z.enum(PROGRESS_STATES);

export const getAgentConversation = defineOperation({
  name: "get_agent_conversation",
  summary: "Read the end of an agent's conversation: prompts, messages, plans, tool calls and requests.",
  input: z.strictObject({ ...agentFields, limit: z.int().min(1).max(2_000).default(300) }),
  output: z.object({
    id: z.string(),
    entries: z.array(
      z.object({
        kind: z.enum(ENTRY_KINDS),
        text: z.string(),
        id: z.string().optional(),
        status: progress.optional(),
        detail: z.string().optional(),
        diff: z.string().optional(),
        steps: z.array(z.object({ text: z.string(), status: progress })).optional(),
      }),
    ),
    /** There was more before these. */
    isCut: z.boolean(),
  }),
  permission: "agent",
  accounts: "operator",
  findRepository: findAgentRepository,
  effect: "read",
  async handler({ limit, ...target }, { app, caller }) {
    const agent = await findAgent(app, target, caller);
    const folder = app.use(Agents).folder(agent);
    const { entries, isCut } = readConversation(folder);
    if (isCut || entries[0]?.kind === "prompt") {
      return { id: agent.id, entries: entries.slice(-limit), isCut: isCut || entries.length > limit };
    }
    // A supervisor of version 0.1.0 writes only lines.
    const { lines } = openTranscript(folder).read({ maxLines: limit });
    return {
      id: agent.id,
      entries: [{ kind: "output" as const, text: lines.join("\n") }],
      isCut: lines.length >= limit,
    };
  },
});
