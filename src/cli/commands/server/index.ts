import { type Command, Option } from "commander";
import type * as servers from "../../../features/servers/index.ts";
import { call } from "../../call.ts";
import { command, group, withProject } from "../../command.ts";
import { hasColour, paint, show } from "../../output.ts";
import { followLog, type LogOptions, withLogOptions } from "./logs.ts";
import { describeStarted } from "./output.ts";
import { showStatus, type TargetOptions } from "./status.ts";

type Control =
  | typeof servers.startProject
  | typeof servers.previewWorktree
  | typeof servers.restartProject
  | typeof servers.stopProject;

const CONTROLS: [verb: string, operation: Control["name"], summary: string][] = [
  ["start", "start_project", "Start a worktree's server on the stable port"],
  ["switch", "start_project", "Point the stable ports at a worktree; the old servers stay warm"],
  ["preview", "preview_worktree", "Start a worktree's server under its own URL, switching nothing"],
  ["restart", "restart_project", "Restart a server"],
  ["stop", "stop_project", "Stop a server and all its processes"],
];

const OVERTAKEN = "\nIt is not active: a later switch has the stable port.";

function withTarget(target: Command): Command {
  return withProject(target).addOption(new Option("--all", "every project of the repository").conflicts("project"));
}

/** A named worktree moves every project. With no name, only the project whose folder the user is in moves, if any. */
async function switchTogether(worktreePath: string | undefined): Promise<servers.ControlOutput> {
  const start = (all?: true): Promise<servers.ControlOutput> =>
    call<typeof servers.startProject>("start_project", { worktreePath, all });
  if (worktreePath) return start(true);
  return start().catch((error: { code?: string }) => {
    if (error.code !== "project_required") throw error;
    return start(true);
  });
}

async function logs(worktreePath: string | undefined, options: TargetOptions & LogOptions): Promise<void> {
  const projects = options.all
    ? (await call<typeof servers.listProjectStatuses>("list_project_statuses", {})).projects
    : [{ projectId: options.project, name: "" }];
  const sources = projects.map(({ projectId, name }) => ({
    input: { projectId, worktreePath, lines: options.lines, colour: hasColour() },
    prefix: name && paint("dim", `${name} │ `),
  }));
  if (options.follow) await Promise.all(sources.map(({ input, prefix }) => followLog(input, prefix)));
  const pages = await Promise.all(
    sources.map(({ input }) => call<typeof servers.getRuntimeLogs>("get_runtime_logs", input)),
  );
  await show(options.all ? pages : pages[0], () =>
    pages
      .flatMap(({ lines, project, branch }, index) =>
        lines.length > 0
          ? lines.map((line) => sources[index]?.prefix + line)
          : paint("dim", `${project} in ${branch} has printed nothing.`),
      )
      .join("\n"),
  );
}

export function addServerCommands(program: Command): void {
  const server = group(program, "server", "Start, switch, stop and watch dev servers", "server switch add-login");

  for (const [verb, operation, summary] of CONTROLS) {
    withTarget(command(server, `${verb} [worktree]`, summary, `server ${verb} add-login`)).action(
      async (worktreePath: string | undefined, { project, all }: TargetOptions) => {
        const input = { projectId: project, worktreePath, all };
        const result = await (verb === "switch" && !project && !all
          ? switchTogether(worktreePath)
          : call<Control>(operation, input));
        const describe = (one: servers.ProjectServer): string =>
          verb === "stop"
            ? `${paint("bold", one.project)} in ${paint("bold", one.branch)} is stopped.`
            : describeStarted(one) + (operation === "start_project" && !one.active ? OVERTAKEN : "");
        await show(all ? result.all : result, () => (result.all ?? [result]).map(describe).join("\n"));
      },
    );
  }

  withTarget(
    command(
      server,
      "status [worktree]",
      "Show the active worktree and every server; outside a repository, of all projects",
      "server status --json",
    ),
  ).action(showStatus);

  withLogOptions(withTarget(command(server, "logs [worktree]", "Print a server's output", "server logs -f"))).action(
    logs,
  );
}
