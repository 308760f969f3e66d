import { writeSync } from "node:fs";
import { text as readAll } from "node:stream/consumers";
import { resolvePaths } from "../../../system/paths.ts";
import type { ProcessInfo } from "../../../system/processes/model.ts";
import { processTable } from "../../../system/processes/table.ts";
import { createAgentRecogniser } from "../external/recognise.ts";
import { takeNotices } from "../notices.ts";
import { asText, type Fields, parseFields } from "../output/payload.ts";
import { addToTranscript } from "../output/transcript.ts";
import {
  FOLDER_VARIABLE,
  mergeReports,
  processKey,
  readAgentFile,
  reportsFolder,
  writeAgentFile,
} from "../supervisor/folder.ts";
import { BUILTIN_TYPES } from "../types/builtin.ts";
import { takeWorktreeNotice } from "../worktree-notices.ts";
import { HOOK_CLIENTS, type HookClient, readHook } from "./events.ts";

const GIVE_UP_MS = 3_000;

/** The agent that ran this hook. A launcher and the program that it starts count as one agent. */
async function callingAgent(client: HookClient): Promise<ProcessInfo | undefined> {
  const table = await processTable();
  const typeOf = createAgentRecogniser(Object.entries(BUILTIN_TYPES).filter(([, { format }]) => format === client));
  let found: ProcessInfo | undefined;
  for (let info = await table.get(process.ppid); info && info.pid > 1; info = await table.get(info.parent)) {
    if (typeOf(await table.commandLine(info.pid))) found = info;
    else if (found) break;
  }
  return found;
}

/** After these events, a client adds what the hook answers to the turn that begins or is under way. */
const HEARD_AFTER: Partial<Record<HookClient, unknown[]>> = {
  claude: ["UserPromptSubmit", "PostToolUse"],
  codex: ["UserPromptSubmit", "PostToolUse"],
  gemini: ["BeforeAgent", "AfterTool"],
};

async function passOnNotices(client: HookClient, payload: Fields): Promise<void> {
  const { hook_event_name: hookEventName, agent_id: subagent, cwd } = payload;
  if (subagent || !HEARD_AFTER[client]?.includes(hookEventName)) return;
  const folder = process.env[FOLDER_VARIABLE];
  const ofWorktree = await takeWorktreeNotice(resolvePaths(), asText(cwd) ?? ".");
  const additionalContext = [folder && takeNotices(folder), ofWorktree].filter(Boolean).join("\n\n");
  if (additionalContext) writeSync(1, JSON.stringify({ hookSpecificOutput: { hookEventName, additionalContext } }));
}

async function record(client: HookClient): Promise<void> {
  const payload = parseFields(await readAll(process.stdin)) ?? {};
  await passOnNotices(client, payload);
  const reading = readHook(client, payload);
  if (!reading) return;
  const { line, ...signal } = reading;
  const ours = process.env[FOLDER_VARIABLE];
  const agent = ours ? undefined : await callingAgent(client);
  if (!ours && !agent) return;
  const folder = ours || reportsFolder(resolvePaths());
  const name = agent ? processKey(agent) : "hook";

  const status = readAgentFile(folder, "status");
  // The protocol reports everything.
  if (status?.mode === "acp") return;
  // A headless agent's stream and exit report everything except questions, so only those are taken from its hooks.
  const isHeadless = status?.mode === "headless";
  if (isHeadless && signal.state !== "waiting" && signal.state !== "running") return;
  const earlier = readAgentFile(folder, name);
  writeAgentFile(
    folder,
    name,
    mergeReports(earlier ?? { at: 0 }, { ...signal, task: earlier?.task ?? signal.task, at: Date.now() }),
  );
  const isNews = signal.state !== "waiting" || earlier?.state !== "waiting";
  if (line && status && isNews && (!isHeadless || signal.state === "waiting")) addToTranscript(folder, reading);
}

/** Notes an agent's state in a file. It needs no controller, prints nothing but notices, and always exits with 0. */
export async function runHook(name: string | undefined): Promise<never> {
  setTimeout(() => process.exit(0), GIVE_UP_MS);
  const client = HOOK_CLIENTS.find((known) => known === name);
  if (client) await record(client).catch(() => {});
  process.exit(0);
}
