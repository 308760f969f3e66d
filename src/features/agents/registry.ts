import { type FSWatcher, rmSync, watch } from "node:fs";
import { eq } from "drizzle-orm";
import type { App } from "../../core/app.ts";
import type { EventFilter } from "../../core/events/events.ts";
import { Serial } from "../../core/jobs/serial.ts";
import { report } from "../../system/diagnostics.ts";
import { outsideAnyCall } from "../../system/environment.ts";
import { makePrivateFolder } from "../../system/files.ts";
import type { WorktreeRef } from "../../system/git/repository.ts";
import { isAlive, mayBeAlive, signalIdentified } from "../../system/processes/identity.ts";
import { digest } from "../../system/secrets.ts";
import { KnownWorktrees } from "../worktree-state/index.ts";
import { releaseAgentResources } from "./holdings.ts";
import { addToTranscript } from "./output/transcript.ts";
import { agentTree } from "./status/agent-tree.ts";
import { readLiveReport } from "./status/live-report.ts";
import {
  agentFile,
  agentFolder,
  mergeReports,
  type Report,
  readAgentFile,
  type SelfReport,
} from "./supervisor/folder.ts";
import { type Agent, agents } from "./tables.ts";
import type { AgentRequest } from "./talk/request.ts";
import { lenientSettings } from "./types/settings.ts";

/** A supervisor that is killed writes nothing, so only a periodic check shows that it is gone. */
const LIVENESS_MS = 3_000;
const START_GRACE_MS = 20_000;
const STOP_WAIT_MS = 15_000;
const SETTLE_MS = 50;
const MAX_ENDED = 200;

export const SUPERVISOR_LOST = "Its supervisor was lost";
export const START_INTERRUPTED = "Its start was interrupted";

/** All the events about one agent. */
export function agentEvents(id: string): EventFilter[] {
  return [
    { topic: "agents", subject: id },
    { topic: "agent-output", subject: id },
  ];
}

export function isLive({ endedAt }: Agent): boolean {
  return endedAt === null;
}

/** Our agents, kept in memory and written through. It follows the live ones by watching their folders. */
export class Agents {
  /** Starts, stops and endings of one agent go one at a time. */
  readonly changes: Serial = new Serial();
  /** The process marks of agents whose worktree is being set up, or whose supervisor is being started. */
  readonly preparing: Set<string> = new Set();
  private readonly byId = new Map<string, Agent>();
  private readonly followed = new Map<string, { watcher?: FSWatcher; seen: string; due?: boolean }>();
  private timer?: ReturnType<typeof setInterval>;

  constructor(private readonly app: App) {}

  async load(): Promise<void> {
    for (const agent of await this.app.db.select().from(agents)) this.byId.set(agent.id, agent);
  }

  /** Finds the agents that kept running, or ended, while there was no controller. */
  async recover(): Promise<void> {
    for (const agent of this.live()) this.follow(agent);
    await this.refresh();
  }

  stopFollowing(): void {
    for (const id of [...this.followed.keys()]) this.unfollow(id);
  }

  get(id: string | null | undefined): Agent | undefined {
    return this.byId.get(id ?? "");
  }

  /** The newest first. */
  all(): Agent[] {
    return [...this.byId.values()].sort((a, b) => b.startedAt - a.startedAt);
  }

  live(): Agent[] {
    return this.all().filter(isLive);
  }

  folder({ id }: Agent): string {
    return agentFolder(this.app.paths, id);
  }

  currentReport(agent: Agent): Report {
    return isLive(agent) ? readLiveReport(agent, this.folder(agent)) : agent.report;
  }

  openRequest(agent: Agent): AgentRequest | undefined {
    if (!isLive(agent) || agent.mode !== "acp") return undefined;
    return readAgentFile(this.folder(agent), "status")?.request ?? undefined;
  }

  /** Its turn is over and its session is open, so a message starts the next turn at once. */
  isResting(agent: Agent): boolean {
    if (!isLive(agent)) return false;
    const { state } = this.currentReport(agent);
    if (agent.mode === "acp") return state === "idle" || (state === "waiting" && !this.openRequest(agent));
    return agent.mode === "tmux" && (state === "idle" || state === "failed");
  }

  /** Records a new agent, or a new turn of one, before anything is started. */
  async begin(agent: Agent): Promise<void> {
    const folder = this.folder(agent);
    makePrivateFolder(folder);
    for (const name of ["status", "hook"] as const) rmSync(agentFile(folder, name), { force: true });
    await this.save(agent);
    this.follow(agent);
  }

  async save(known: Agent): Promise<void> {
    // The caller's copy may be from before a move.
    const agent = { ...known, worktree: this.app.use(KnownWorktrees).findPath(known.worktreeId) ?? known.worktree };
    await this.app.db.insert(agents).values(agent).onConflictDoUpdate({ target: agents.id, set: agent });
    this.byId.set(agent.id, agent);
    this.app.events.publish({ topic: "agents", subject: agent.id });
  }

  /** A running agent needs nothing more: its working directory has moved with the folder. */
  async followMove({ id, path }: WorktreeRef): Promise<void> {
    await this.app.db.update(agents).set({ worktree: path }).where(eq(agents.worktreeId, id));
    for (const agent of this.all().filter(({ worktreeId }) => worktreeId === id)) {
      agent.worktree = path;
      this.app.events.publish({ topic: "agents", subject: agent.id });
    }
  }

  /** Notices every agent that has ended, and forgets those that ended long ago. */
  async refresh(): Promise<void> {
    // One that is being launched holds its turn, perhaps through a slow Git call, and its launch reports on it.
    const launched = this.live().filter(({ mark }) => !this.preparing.has(mark));
    await Promise.all(launched.map(({ id }) => this.check(id)));
    const oldest = Date.now() - lenientSettings(this.app.paths).keep;
    const ended = this.all().filter((agent) => !isLive(agent));
    const stale = ended.filter(({ endedAt }, index) => index >= MAX_ENDED || (endedAt ?? 0) < oldest);
    for (const { id } of stale) await this.forget(id);
  }

  /** Does nothing to a live one. */
  forget(id: string): Promise<void> {
    return this.changes.run(id, () => this.remove(id));
  }

  check(id: string): Promise<void> {
    return this.changes.run(id, async () => {
      const agent = this.get(id);
      if (!agent || !isLive(agent)) return;
      const folder = this.folder(agent);
      const supervisor = readAgentFile(folder, "status")?.supervisor;
      const isDue = this.preparing.has(agent.mark) || Date.now() - agent.startedAt < START_GRACE_MS;
      const isWatched = supervisor ? await mayBeAlive(supervisor) : isDue;
      // Read again: the supervisor may have written its final status in the meantime.
      const status = readAgentFile(folder, "status");
      if (status?.exit) return this.end(agent, { state: status.state }, status.exit.code);
      if (isWatched) return this.announceChange(agent);
      if (status && agent.mode !== "window") await agentTree(agent.mark, status.leader).end();
      await this.abandon(agent, "offline", status ? SUPERVISOR_LOST : START_INTERRUPTED);
    });
  }

  /** Ends an agent that no supervisor will report on. Call it while holding the agent's place in `changes`. */
  abandon(agent: Agent, state: "failed" | "offline", why: string): Promise<void> {
    addToTranscript(this.folder(agent), `! ${why}`);
    return this.end(agent, { state, activity: why, at: Date.now() }, null);
  }

  /** Resolves once nothing of the agent is left. One that ended at a question stops waiting for its answer. */
  async stop(id: string): Promise<void> {
    const supervisor = await this.changes.run(id, async () => {
      const agent = this.get(id);
      if (agent && !isLive(agent) && agent.report.state === "waiting") {
        await this.save({ ...agent, report: { ...agent.report, state: "offline", activity: "Stopped" } });
      }
      if (!agent || !isLive(agent)) return undefined;
      const status = readAgentFile(this.folder(agent), "status");
      if (!status) await this.abandon(agent, "offline", "Stopped before it began");
      return status?.supervisor;
    });
    if (!supervisor) return;
    const mark = this.get(id)?.mark;
    const hasEnded = (agent: Agent | undefined): boolean => !agent || !isLive(agent) || agent.mark !== mark;
    for (const signals of [["SIGTERM", "SIGCONT"], ["SIGKILL"]] as const) {
      if (await isAlive(supervisor)) for (const signal of signals) signalIdentified(supervisor.pid, signal);
      await this.check(id);
      const wait = { on: agentEvents(id), read: () => this.get(id), until: hasEnded, ms: STOP_WAIT_MS };
      if (hasEnded(await this.app.events.waitFor(wait))) return;
    }
  }

  private async end(agent: Agent, ending: SelfReport | Report, exitCode: number | null): Promise<void> {
    const last = mergeReports(this.currentReport(agent), ending);
    rmSync(agentFile(this.folder(agent), "launch"), { force: true });
    await releaseAgentResources(this.app, agent);
    await this.save({ ...agent, report: last, endedAt: last.at, exitCode });
    this.unfollow(agent.id);
    if (agent.mode === "placeholder") await this.remove(agent.id);
  }

  private async remove(id: string): Promise<void> {
    const agent = this.get(id);
    if (!agent || isLive(agent)) return;
    rmSync(this.folder(agent), { recursive: true, force: true });
    await this.app.db.delete(agents).where(eq(agents.id, id));
    this.byId.delete(id);
    this.app.events.publish({ topic: "agents", subject: id, repository: agent.repository });
  }

  /** Every board is drawn again on `agents`, so what changes all the time has a topic of its own. */
  private announceChange(agent: Agent): void {
    const followed = this.followed.get(agent.id);
    const { state, activity, at } = this.currentReport(agent);
    // A short turn can begin and end between two looks, and then only the time tells it from the turn before.
    const turnEnd = this.isResting(agent) && at;
    const seen = digest([state, turnEnd, state === "waiting" && [activity, this.openRequest(agent)?.id]]);
    if (!followed || followed.seen === seen) return;
    followed.seen = seen;
    this.app.events.publish({ topic: "agents", subject: agent.id });
  }

  private follow(agent: Agent): void {
    const { id } = agent;
    const complain = (error: unknown): void => report("could not follow an agent", error);
    const followed: { watcher?: FSWatcher; seen: string; due?: boolean } = { seen: "" };
    const onChange = (): void => {
      if (followed.due) return;
      followed.due = true;
      setTimeout(() => {
        followed.due = false;
        this.app.events.publish({ topic: "agent-output", subject: id });
        if (this.followed.has(id)) this.check(id).catch(complain);
      }, SETTLE_MS);
    };
    this.followed.set(id, followed);
    const checkAll = (): void => {
      for (const live of this.followed.keys()) this.check(live).catch(complain);
    };
    this.timer ??= outsideAnyCall(() => setInterval(checkAll, LIVENESS_MS).unref());
    try {
      followed.watcher = watch(this.folder(agent), { persistent: false }, onChange).on("error", complain);
    } catch (error) {
      complain(error);
    }
  }

  private unfollow(id: string): void {
    this.followed.get(id)?.watcher?.close();
    this.followed.delete(id);
    if (this.followed.size > 0) return;
    clearInterval(this.timer);
    this.timer = undefined;
  }
}
