import type { Command } from "commander";
import prettyBytes from "pretty-bytes";
import { invalid } from "../../../core/errors.ts";
import type * as servers from "../../../features/servers/index.ts";
import { call } from "../../call.ts";
import { command, group, integer, type ProjectOption, withProject } from "../../command.ts";
import { confirm, paint, show } from "../../output.ts";
import { table } from "../../table.ts";

async function parseSeconds(text: string): Promise<number> {
  if (text === "off" || text === "0") return 0;
  const parsed = (await import("../../../system/settings/duration.ts")).duration.safeParse(text);
  if (parsed.success) return Math.ceil(parsed.data / 1000);
  throw invalid("usage", `--sleep-after ${text}: ${parsed.error.issues[0]?.message}.`, 'Give a duration, or "off".');
}

async function limits(options: { servers?: number; sleepAfter?: string }): Promise<void> {
  const change = {
    maxServers: options.servers,
    sleepAfterSeconds: options.sleepAfter ? await parseSeconds(options.sleepAfter) : undefined,
  };
  const result = Object.values(change).some((value) => value !== undefined)
    ? await call<typeof servers.setServerCapacity>("set_server_capacity", change)
    : await call<typeof servers.getServerCapacity>("get_server_capacity", {});
  const { maxServers, maxProcesses, sleepAfterSeconds: idle, running } = result;
  const sleep = idle === 0 ? "never sleep" : `sleep after ${idle % 60 === 0 ? `${idle / 60} min` : `${idle} s`} idle`;
  const processes = running.filter(({ kind }) => kind === "process").length;
  const counts = `${running.length - processes} of ${maxServers} servers${processes > 0 ? ` and ${processes} of ${maxProcesses} processes` : ""}`;
  const holders = running.map(({ project, branch, hold }) =>
    paint(undefined, `  ${project} in ${branch} (${hold ?? "warm"})`),
  );
  await show(result, () => [`${counts} are running. Warm ones ${sleep}.`, ...holders].join("\n"));
}

function addStorageCommands(program: Command): void {
  withProject(command(program, "disk", "Show each worktree's disk use", "disk --refresh"))
    .option("--refresh", "measure again, even if the figures are recent")
    .action(async ({ project, refresh }: ProjectOption & { refresh?: boolean }) => {
      const { worktrees, keptInstallBytes } = await call<typeof servers.getStorage>("get_storage", {
        projectId: project,
        refresh,
        wait: true,
      });
      const kept = `\nInstalls that are kept for merges take another ${prettyBytes(keptInstallBytes)}. \`wts test limits\` bounds them.`;
      await show(
        worktrees,
        async () =>
          (await table(worktrees, [
            { title: "WORKTREE", cell: ({ branch }) => paint("bold", branch), minWidth: 14 },
            { title: "DEPENDENCIES", cell: ({ use }) => (use ? prettyBytes(use.dependencyBytes) : "-") },
            { title: "BUILD CACHES", cell: ({ use }) => (use ? prettyBytes(use.cacheBytes) : "-") },
            { title: "THE REST", cell: ({ use }) => (use ? prettyBytes(use.otherBytes) : "-") },
          ])) + (keptInstallBytes > 0 ? kept : ""),
      );
    });

  withProject(
    command(program, "clear-cache [worktree]", "Delete a stopped Next.js worktree's .next", "clear-cache add-login"),
  )
    .option("-y, --yes", "do not ask")
    .action(async (worktreePath: string | undefined, { project, yes }: ProjectOption & { yes?: boolean }) => {
      if (!yes && !(await confirm(`Delete .next in ${worktreePath ?? "this worktree"}? Next.js builds it again.`))) {
        throw invalid("not_confirmed", "Nothing was deleted: this needs confirmation.", "Pass --yes.");
      }
      const result = await call<typeof servers.deleteNextCache>("delete_next_cache", {
        projectId: project,
        worktreePath,
        confirm: true,
      });
      await show(result, () => paint(undefined, `Deleted ${result.path}, ${prettyBytes(result.freedBytes)}.`));
    });
}

function addHttpsCommands(program: Command): void {
  const https = group(program, "https", "Serve a project over HTTPS", "https on");
  const set = async (
    enabled: boolean,
    { project, cert, key }: ProjectOption & { cert?: string; key?: string },
  ): Promise<void> => {
    const input = { projectId: project, enabled, certFile: cert, keyFile: key };
    const result = await call<typeof servers.setProjectHttps>("set_project_https", input);
    const certificate = result.certFile ? `\nIts certificate is ${paint(undefined, result.certFile)}.` : "";
    await show(
      result,
      () => `${paint("bold", result.name)} will be served at ${paint("cyan", result.url)}.${certificate}`,
    );
  };
  withProject(command(https, "on", "Turn HTTPS on for a stopped project", "https on --cert dev.pem --key dev-key.pem"))
    .option("--cert <file>", "your own PEM certificate (default: a generated one)")
    .option("--key <file>", "its PEM key")
    .action((options) => set(true, options));
  withProject(command(https, "off", "Go back to plain HTTP", "https off")).action((options) => set(false, options));
}

export function addHousekeepingCommands(program: Command): void {
  addHttpsCommands(program);
  command(
    program,
    "limits",
    "Show or set how many servers run, and when they sleep",
    "limits --servers 4 --sleep-after 10m",
  )
    .option("--servers <count>", "how many servers may run at once", integer(1, 64))
    .option("--sleep-after <duration>", 'how long a warm server may be idle, or "off"')
    .action(limits);
  addStorageCommands(program);
}
