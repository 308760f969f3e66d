import { rmSync } from "node:fs";
import { join } from "node:path";
import type { App } from "../../core/app.ts";
import { type Caller, CONTROLLER, type Identity } from "../../core/callers/caller.ts";
import { conflict, overLimit, toAppError } from "../../core/errors.ts";
import { Serial } from "../../core/jobs/serial.ts";
import { Dispatcher } from "../../core/operations/dispatch.ts";
import { report } from "../../system/diagnostics.ts";
import { readTextFile, writeAtomically } from "../../system/files.ts";
import { plainText } from "../../system/text.ts";
import { resumeAgent } from "./control-operations.ts";
import { agentIdentity } from "./credentials.ts";
import { MAX_PROMPT_BYTES } from "./launch/inputs.ts";
import { NOT_AN_ANSWER } from "./output/question.ts";
import { addToTranscript } from "./output/transcript.ts";
import { assertMayControl } from "./ownership.ts";
import { Agents, isLive } from "./registry.ts";
import { findQuestion } from "./status/need.ts";
import { takesFollowUp } from "./status/view.ts";
import type { Agent } from "./tables.ts";
import { tellSession } from "./talk/session.ts";

export interface Delivery {
  /** `queued`: the agent is at work or has asked a question, and gets the message when its turn ends. */
  state: "sent" | "queued" | "no_agent";
  agentId?: string;
}

/** `unfinished` also while a message waits for the agent. `stopped`: it failed, or was stopped or forgotten. */
export type LastTurn = { state: "unfinished" | "stopped" } | { state: "finished"; agent: Identity; isLive: boolean };

const WAITING_FILE = "inbox.md";

/** Marks every line of a text that others wrote, so that none of it can pass for our own words. */
export function quoteAsData(text: string): string {
  return plainText(text)
    .trimEnd()
    .split(/[\n\u2028\u2029]/)
    .map((line) => `> ${line}`.trimEnd())
    .join("\n");
}

/** We cannot type into the user's own terminal. */
function takesMessages(agent: Agent): boolean {
  return takesFollowUp(agent) && !(isLive(agent) && agent.mode === "terminal");
}

/** Messages to the agent of a task. One that has to wait is kept in the agent's folder, so it outlasts a restart. */
export class AgentMessages {
  private readonly deliveries = new Serial();

  constructor(private readonly app: App) {}

  /**
   * Starts a new turn of the worktree's latest agent, resuming it if it has ended. A person's own words `mayAnswer` a
   * question that it waits on; any others wait for that answer.
   */
  async send(
    worktreeId: string,
    text: string,
    caller: Caller = CONTROLLER,
    { mayAnswer } = { mayAnswer: false },
  ): Promise<Delivery> {
    await this.app.use(Agents).refresh();
    const agent = this.findRecipient(worktreeId);
    if (!agent) return { state: "no_agent" };
    return { state: await this.pass(agent, text, caller, mayAnswer), agentId: agent.id };
  }

  /** The agent that `send` would write to. */
  findRecipient(worktreeId: string): Agent | undefined {
    const agents = this.app.use(Agents);
    const there = agents.all().filter((one) => one.worktreeId === worktreeId && takesMessages(one));
    return there.find(isLive) ?? there[0];
  }

  /** As `send`, for someone who writes to this very agent. If its turn ended in a question, this is the answer. */
  async sendTo(agent: Agent, text: string, caller: Caller): Promise<"sent" | "queued"> {
    if (takesMessages(agent)) return this.pass(agent, text, caller, true);
    const hint = "Use the terminal or the window that it runs in.";
    throw conflict("not_resumable", `${agentIdentity(agent).name} runs where we cannot write to it.`, hint);
  }

  /** Ends a turn, then sends what waited for that and `text`. After a plain stop, what waited would be dropped. */
  async redirect(
    agent: Agent,
    endTurn: () => Promise<void>,
    text: string | undefined,
    caller: Caller,
  ): Promise<"sent" | "queued" | undefined> {
    const waited = await this.deliveries.run(agent.id, async () => {
      await endTurn();
      const waiting = readTextFile(this.waitingFile(agent));
      rmSync(this.waitingFile(agent), { force: true });
      return waiting;
    });
    const all = [waited, text].filter(Boolean).join("\n\n");
    return all ? this.sendTo(agent, all, caller) : undefined;
  }

  private pass(known: Agent, text: string, caller: Caller, mayAnswer: boolean): Promise<"sent" | "queued"> {
    const agents = this.app.use(Agents);
    assertMayControl(this.app, known, caller);
    return this.deliveries.run(known.id, async () => {
      const agent = agents.get(known.id) ?? known;
      const all = [readTextFile(this.waitingFile(agent)), text].filter(Boolean).join("\n\n");
      if (Buffer.byteLength(`${NOT_AN_ANSWER}\n\n${all}`) > MAX_PROMPT_BYTES) {
        const message = `Over ${MAX_PROMPT_BYTES / 1024} KiB of messages would wait for agent ${agent.id}.`;
        throw overLimit("message_too_large", message, "Send it again when the agent's turn has ended.");
      }
      // A session keeps its own queue, which needs no controller.
      const reply = !agents.isResting(agent) && (await tellSession(this.app, agent, all));
      if (reply) {
        rmSync(this.waitingFile(agent), { force: true });
        return reply.queued ? "queued" : "sent";
      }
      if (this.isReady(agent.id, mayAnswer)) {
        await this.deliver(agent, all, caller, mayAnswer);
        return "sent";
      }
      writeAtomically(this.waitingFile(agent), all);
      addToTranscript(agents.folder(agent), "· A message waits for the end of this turn");
      return "queued";
    });
  }

  /** How the agent's work on all that it was sent has ended. */
  readLastTurn(id: string): Promise<LastTurn> {
    return this.deliveries.run(id, async () => {
      const agents = this.app.use(Agents);
      const agent = agents.get(id);
      if (!agent) return { state: "stopped" };
      if (!this.isReady(id) || readTextFile(this.waitingFile(agent))) return { state: "unfinished" };
      const { state, interrupted } = agents.currentReport(agent);
      if (interrupted || state === "failed" || state === "offline") return { state: "stopped" };
      // A session that is merely open has truly finished. In a terminal, what was typed may not have begun yet.
      return { state: "finished", agent: agentIdentity(agent), isLive: isLive(agent) && agent.mode !== "acp" };
    });
  }

  /** From now on, hands each waiting message over as soon as its agent can take it. */
  start(): void {
    const look = (id: string): void =>
      void this.deliveries
        .run(id, () => this.deliverWaiting(id))
        .catch((error: unknown) => report("could not pass a message to an agent", error));
    this.app.events.subscribe([{ topic: "agents" }], ({ subject }) => look(subject));
    for (const { id } of this.app.use(Agents).all()) look(id);
  }

  private waitingFile(agent: Agent): string {
    return join(this.app.use(Agents).folder(agent), WAITING_FILE);
  }

  private isReady(id: string, mayAnswer = false): boolean {
    const agents = this.app.use(Agents);
    const agent = agents.get(id);
    const state = agent && agents.currentReport(agent).state;
    if (!agent || (state === "waiting" && !mayAnswer)) return false;
    return !isLive(agent) || agents.isResting(agent);
  }

  private async deliver(agent: Agent, text: string, caller: Caller, mayAnswer = false): Promise<void> {
    const passesQuestion = !mayAnswer && findQuestion(this.app.use(Agents).currentReport(agent));
    const prompt = passesQuestion ? `${NOT_AN_ANSWER}\n\n${text}` : text;
    await this.app.use(Dispatcher).dispatch(resumeAgent.name, { agent: agent.id, prompt }, caller, { toTheEnd: true });
    rmSync(this.waitingFile(agent), { force: true });
  }

  private async deliverWaiting(id: string): Promise<void> {
    const agents = this.app.use(Agents);
    const agent = agents.get(id);
    const text = agent && readTextFile(this.waitingFile(agent));
    if (!agent || !text || !this.isReady(id)) return;
    // Taken out first: a start that fails changes the agent, which would otherwise set off another attempt.
    rmSync(this.waitingFile(agent), { force: true });
    const note = (why: string): void => addToTranscript(agents.folder(agent), `! Not passed on, as ${why}\n${text}`);
    if (agent.report.state === "offline") return note("the agent was stopped:");
    await this.deliver(agent, text, CONTROLLER).catch((error: unknown) =>
      note(`the agent could not go on. ${toAppError(error).message}`),
    );
  }
}
