import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { Connection } from "../../../client/connection.ts";
import { errorCode, invalid } from "../../../core/errors.ts";
import type { InputOf, Operation, OutputOf } from "../../../core/operations/operation.ts";
import type * as agents from "../../../features/agents/index.ts";
import { withoutVariables } from "../../../system/environment.ts";
import { call } from "../../call.ts";
import { paint, print, show, showProgress, usesJson } from "../../output.ts";
import { describeAgents, describeOutcome, describeTranscript } from "./output.ts";
import { noteShown } from "./requests.ts";

const REFRESH_MS = 1_000;
const RESTART_WAIT_MS = 3_000;

/** As `call`, but it outlasts a restart of the controller, as the agent does. */
export async function callAcrossRestarts<O extends Operation>(
  name: O["name"],
  input: InputOf<O>,
): Promise<OutputOf<O>> {
  for (let failures = 0; ; failures++) {
    try {
      return await call<O>(name, input);
    } catch (error) {
      if (failures >= 5 || !/^controller_(unreachable|unavailable)$/.test(errorCode(error) ?? "")) throw error;
      await delay(RESTART_WAIT_MS * Math.min(failures, 1) + 200);
    }
  }
}

/** Prints an agent's transcript from a cursor until the agent, or only its turn, has ended. Returns the next cursor. */
export async function followTranscript(agent: string, from: number, untilTurnEnds = false): Promise<number> {
  let offered: string | undefined;
  let withdraw = (): void => {};
  // The first look does not wait, since a request may be open already.
  for (let after = from, waitSeconds = 0; ; waitSeconds = 20) {
    const input = { agent, after, lines: 5_000, waitSeconds, untilTurnEnds };
    const { lines, cursor, skipped, live, resting, requestId } = await callAcrossRestarts<typeof agents.getAgentLogs>(
      "get_agent_logs",
      input,
    );
    if (requestId !== offered) withdraw();
    if (skipped) showProgress("… output came faster than it could be shown …");
    if (lines.length > 0 && !usesJson()) print(describeTranscript(lines));
    if (requestId && requestId !== offered)
      withdraw = await (await import("./talk.ts")).offerOptions(agent, requestId, lines);
    offered = requestId;
    if ((!live || (resting && untilTurnEnds)) && lines.length === 0) return cursor;
    after = cursor;
  }
}

/** Makes Ctrl-C stop these agents. The function that it returns tells whether that has happened. */
export function stopOnInterrupt(ids: string[]): () => boolean {
  let interrupted = false;
  process.once("SIGINT", () => {
    interrupted = true;
    showProgress(ids.length > 1 ? "Stopping the agents…" : "Stopping the agent…");
    for (const agent of ids) call<typeof agents.stopAgent>("stop_agent", { agent }).catch(() => process.exit(130));
  });
  return () => interrupted;
}

/** Waits, without printing, until an agent's turn has ended. Returns the next cursor. */
export async function waitForTurn(agent: string, from: number): Promise<number> {
  let announced: string | undefined;
  for (let after = from; ; ) {
    const input = { agent, after, lines: 5_000, waitSeconds: 20, untilTurnEnds: true };
    const page = await callAcrossRestarts<typeof agents.getAgentLogs>("get_agent_logs", input);
    if (!page.live || page.resting) return page.cursor;
    if (page.requestId && page.requestId !== announced)
      showProgress(`Agent ${agent} waits for your answer. \`wts agent list --waiting\` shows what it asks.`);
    announced = page.requestId;
    after = page.cursor;
  }
}

/** Streams a headless agent's progress, then says how it ended. Ctrl-C stops the agent. */
export async function runToEnd(agent: string, from: number): Promise<void> {
  const wasInterrupted = stopOnInterrupt([agent]);
  await followTranscript(agent, from, true);
  const result = await callAcrossRestarts<typeof agents.getAgent>("get_agent", { agent });
  await show(result, () => `\n${describeOutcome(result)}`);
  noteShown([result]);
  process.exitCode = wasInterrupted() ? 130 : result.state === "finished" || result.state === "idle" ? 0 : 1;
}

export function hasTerminal(): boolean {
  return Boolean(process.stdin.isTTY && process.stdout.isTTY) && !usesJson();
}

export async function attach(agent: string | undefined, projectId?: string): Promise<void> {
  const terminal = await call<typeof agents.getAgentTerminal>("get_agent_terminal", { agent, projectId });
  if (usesJson()) return show(terminal, () => "");
  if (!hasTerminal())
    throw invalid("no_terminal", "Joining an agent needs a terminal.", "`wts agent logs` shows its screen.");
  const [program = "", ...args] = terminal.command;
  // With TMUX set, tmux refuses to run inside the user's own.
  const env = withoutVariables((name) => name === "TMUX");
  const [code] = await once(spawn(program, args, { cwd: terminal.directory, env, stdio: "inherit" }), "exit");
  process.exitCode = code === 0 ? 0 : 1;
}

async function renderLiveTable(): Promise<string[]> {
  // It must not start again a controller that the user has stopped.
  const listing = await Connection.find()
    .then((connection) => connection?.call<typeof agents.monitorAgents>("monitor_agents", {}))
    .catch(() => undefined);
  if (!listing) return [paint("yellow", "The controller is not answering. Agents go on without it.")];
  const count = (state: string): number => listing.agents.filter((agent) => agent.state === state).length;
  const heading = `${paint("bold", "Agents")}  ${count("running")} running, ${count("waiting")} waiting`;
  return [`${heading}  ${paint("dim", "Ctrl-C leaves")}`, "", ...(await describeAgents(listing.agents)).split("\n")];
}

/** Draws the table on the terminal's alternate screen, so that the earlier output comes back afterwards. */
export async function showLiveTable(): Promise<void> {
  const { agents: first } = await call<typeof agents.monitorAgents>("monitor_agents", {});
  if (!hasTerminal()) return show(first, () => describeAgents(first));
  const { stdin, stdout } = process;
  const leave = (): void => process.exit(0);
  process.on("exit", () => stdout.write("\x1b[?7h\x1b[?25h\x1b[?1049l"));
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, leave);
  stdin.setRawMode(true).on("data", (keys) => ["\x03", "\x04", "q"].some((key) => keys.includes(key)) && leave());
  stdout.write("\x1b[?1049h\x1b[?25l\x1b[?7l");
  for (; ; await delay(REFRESH_MS)) {
    const lines = await renderLiveTable();
    const room = Math.max(stdout.rows - 2, 3);
    const more = lines.length > room ? [paint("dim", `… and ${lines.length - room} more`)] : [];
    stdout.write("\x1b[H");
    for (const line of [...lines.slice(0, room), ...more]) {
      stdout.write("\x1b[2K");
      print(line);
    }
    stdout.write("\x1b[J");
  }
}
