import type { Command } from "commander";
import { Connection } from "../../../client/connection.ts";
import { invalid } from "../../../core/errors.ts";
import type { InputOf } from "../../../core/operations/operation.ts";
import type { getRuntimeLogs } from "../../../features/servers/index.ts";
import { integer } from "../../command.ts";
import { print, showProgress, usesJson } from "../../output.ts";

export interface LogOptions {
  lines: number;
  follow?: boolean;
}

export function withLogOptions(target: Command): Command {
  return target
    .option("-n, --lines <count>", "how many lines from the end", integer(1, 5_000), 100)
    .option("-f, --follow", "keep printing what comes");
}

export async function followLog(first: InputOf<typeof getRuntimeLogs>, prefix = ""): Promise<never> {
  if (usesJson()) throw invalid("usage", "--json prints one document, so it cannot follow.", "Leave out -f.");
  // One connection is used throughout, because opening another would restart a controller that was just stopped.
  const connection = await Connection.open();
  for (let input = first; ; ) {
    const page = await connection.call<typeof getRuntimeLogs>("get_runtime_logs", input);
    if (page.skipped) showProgress("… output came faster than it could be shown …");
    if (page.lines.length > 0) print(page.lines.map((line) => prefix + line).join("\n"));
    const projectId = page.projectId ?? input.projectId;
    input = { ...input, projectId, worktreePath: page.worktree, after: page.cursor, lines: 5_000, waitSeconds: 20 };
  }
}
