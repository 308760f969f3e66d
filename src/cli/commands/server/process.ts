import type { Command } from "commander";
import prettyBytes from "pretty-bytes";
import type { controlProcess, getRuntimeLogs, listProcesses, ProcessView } from "../../../features/servers/index.ts";
import { call } from "../../call.ts";
import { command, group, withProject } from "../../command.ts";
import { hasColour, paint, paintState, show } from "../../output.ts";
import { table } from "../../table.ts";
import { type WorktreeOption, withWorktree } from "../environment.ts";
import { followLog, type LogOptions, withLogOptions } from "./logs.ts";
import { describeFailure, describeProcess } from "./output.ts";

const ACTIONS = {
  start: "Start a process and what it needs, and keep it running",
  restart: "Restart a process",
  stop: "Stop a process and all that it started",
} as const;

async function describeProcesses(processes: ProcessView[]): Promise<string> {
  if (processes.length === 0) return "Nothing is running. Start this worktree with `wts up`.";
  const rows = await table(processes, [
    { title: "WORKTREE", cell: ({ branch }) => paint(undefined, branch), minWidth: 14 },
    { title: "NAME", cell: ({ name }) => paint(undefined, name), minWidth: 10 },
    { title: "KIND", cell: ({ kind }) => kind, keep: 2 },
    { title: "STATE", cell: ({ state }) => paintState(state) },
    { title: "PID", cell: ({ pid }) => String(pid ?? ""), keep: 4 },
    { title: "PORT", cell: ({ port }) => String(port ?? ""), keep: 6 },
    { title: "RAM", cell: ({ usage }) => (usage ? prettyBytes(usage.memoryBytes) : ""), keep: 5 },
    { title: "CPU", cell: ({ usage }) => (usage ? `${Math.round(usage.cpuPercent)}%` : ""), keep: 3 },
    { title: "NEEDS", cell: ({ needs }) => paint(undefined, needs.join(", ")), keep: 1 },
  ]);
  // One cause, such as a migration, may have stopped them all.
  const failures = new Set(processes.flatMap(({ failure }) => (failure ? describeFailure(failure).join("\n") : [])));
  return [rows, ...failures].join("\n");
}

async function logs(name: string, { project, worktree, lines, follow }: WorktreeOption & LogOptions): Promise<void> {
  const input = { process: name, projectId: project, worktreePath: worktree, lines, colour: hasColour() };
  if (follow) await followLog(input);
  const page = await call<typeof getRuntimeLogs>("get_runtime_logs", input);
  await show(page, () => page.lines.join("\n") || paint("dim", `${name} in ${page.branch} has printed nothing.`));
}

export function addProcessCommands(program: Command): void {
  withProject(command(program, "ps", "List this repository's servers and processes", "ps"))
    .option("-w, --worktree <worktree>", "only this worktree's")
    .option("-a, --all", "stopped ones too")
    .action(async ({ project, worktree, all }: WorktreeOption & { all?: boolean }) => {
      const input = { projectId: project, worktreePath: worktree, stopped: all };
      const { processes } = await call<typeof listProcesses>("list_processes", input);
      await show(processes, () => describeProcesses(processes));
    });

  const parent = group(
    program,
    "process",
    "Start, stop and watch job workers, Redis and the like",
    "process logs jobs",
  );
  for (const action of ["start", "restart", "stop"] as const) {
    withWorktree(command(parent, `${action} <name>`, ACTIONS[action], `process ${action} jobs`)).action(
      async (name: string, { project, worktree }: WorktreeOption) => {
        const input = { action, name, projectId: project, worktreePath: worktree };
        const result = await call<typeof controlProcess>("control_process", input);
        await show(result, () => describeProcess(result));
      },
    );
  }
  withLogOptions(
    withWorktree(command(parent, "logs <name>", "Print a process's output", "process logs jobs -f")),
  ).action(logs);
}
