import { Connection } from "../../client/connection.ts";
import { AppError } from "../../core/errors.ts";
import type { InputOf, Operation, OutputOf } from "../../core/operations/operation.ts";
import type { startAgent } from "../../features/agents/index.ts";
import type { saveBranchContext } from "../../features/context/index.ts";
import type { runTest } from "../../features/runs/index.ts";
import type { previewWorktree, upProject } from "../../features/servers/index.ts";
import type { mergeWorktree } from "../../features/worktrees/index.ts";
import { fetchDirectly } from "../../system/runtime.ts";
import { showProgress } from "../output.ts";
import { AGENT_TASK } from "./agent.ts";
import { applyEdits, worktreeFolder } from "./repository.ts";
import { TASKS } from "./shop.ts";

const VISITS = ["/", "/style.css", "/basket", "/sale.html"];

/** Brings the repository to the middle of a working day, through the same operations as any client. */
export async function playStory(connection: Connection, main: string, signal: AbortSignal): Promise<void> {
  const call = <O extends Operation>(name: O["name"], input: InputOf<O>): Promise<OutputOf<O>> => {
    signal.throwIfAborted();
    return connection.call<O>(name, input);
  };

  showProgress("Starting its servers…");
  await call<typeof upProject>("up", {});
  for (const worktreePath of ["main", "dark-mode", "checkout"]) {
    const { directUrl } = await call<typeof previewWorktree>("preview_worktree", { projectId: "web", worktreePath });
    for (const path of VISITS) await (await fetchDirectly(`${directUrl}${path}`, {})).text();
  }
  // This branch has a mistake in it, so that a failed server is there to look at.
  await call<typeof previewWorktree>("preview_worktree", { projectId: "web", worktreePath: "old-urls" }).catch(
    (error: unknown) => {
      if (!(error instanceof AppError)) throw error;
    },
  );

  showProgress("Running its checks…");
  for (const worktreePath of ["main", "dark-mode", "checkout", "spring-sale"]) {
    for (const preset of ["lint", "test"]) {
      await call<typeof runTest>("run_test", { projectId: "web", worktreePath, preset, waitSeconds: 15 });
    }
  }

  for (const { branch, note, uncommitted = {} } of TASKS) {
    applyEdits(worktreeFolder(main, branch), uncommitted);
    await call<typeof saveBranchContext>("save_branch_context", { worktreePath: branch, summary: note });
  }

  showProgress("Starting a scripted agent…");
  await call<typeof startAgent>("start_agent", { projectId: "web", worktreePath: "care-guide", prompt: AGENT_TASK });
  // With an agent's rights, a merge is a request for the person to approve.
  const asAgent = await Connection.open({ clientId: "demo-script", clientName: "script" });
  await asAgent.call<typeof mergeWorktree>("merge_worktree", { worktreePath: "dark-mode" });
}
