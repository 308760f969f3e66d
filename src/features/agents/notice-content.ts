import { runGit, tryGit } from "../../system/git/run.ts";

/** A hook must answer soon. A notice names its commit, so it can be told unchecked. */
const QUICKLY = { timeoutMs: 1_000 };

/** A notice is about one commit of a worktree, on its way into a branch. */
export interface NoticeContent {
  commit: string;
  into: string;
}

/** Asks Git, since the work may have gone on while no controller watched. */
export async function compareWithNotice(
  worktree: string,
  { commit, into }: NoticeContent,
): Promise<"merged" | "changed" | "same"> {
  const [ancestry, status] = await Promise.all([
    runGit(worktree, ["merge-base", "--is-ancestor", commit, `refs/heads/${into}`], QUICKLY).catch(() => undefined),
    tryGit(worktree, ["status", "--porcelain=v2", "--branch", "--no-ahead-behind"], QUICKLY).catch(() => undefined),
  ]);
  if (ancestry?.exitCode === 0) return "merged";
  const lines = status?.split("\n");
  const hasChanged = lines && (!lines.includes(`# branch.oid ${commit}`) || lines.some((line) => line[0] !== "#"));
  return hasChanged ? "changed" : "same";
}
