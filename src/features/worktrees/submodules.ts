import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { App } from "../../core/app.ts";
import { listWorktrees } from "../../system/git/repository.ts";
import { runGit } from "../../system/git/run.ts";
import { type SubmoduleProblem, type SubmoduleUpdate, updateSubmodules } from "../../system/git/submodules.ts";
import { updateCheckout } from "./checkout/update.ts";
import { RepositoryLocks } from "./locks.ts";
import { SLOW_GIT_TIMEOUT } from "./refs.ts";

/** The submodules that could not be brought to their recorded commit. */
export const submoduleProblems = z.array(z.object({ path: z.string(), reason: z.string() })).optional();

/** Never call it for untrusted code, whose `.gitmodules` could send Git anywhere. */
export async function checkOutSubmodules(
  app: App,
  repository: string,
  path: string,
  how: Pick<SubmoduleUpdate, "from" | "options"> & { onKept?(copies: string[]): void } = {},
): Promise<SubmoduleProblem[]> {
  if (!existsSync(join(path, ".gitmodules"))) return [];
  const others = (await listWorktrees(repository)).map((worktree) => worktree.path).filter((other) => other !== path);
  const inTurn: SubmoduleUpdate["inTurn"] = (work) => app.use(RepositoryLocks).repository.run(repository, work);
  const move: SubmoduleUpdate["move"] = async (checkout, from, to) => {
    const reason = `checkout: moving from ${from} to ${to}`;
    const copies = await updateCheckout(app, {
      worktree: path,
      checkout,
      from,
      to,
      reason,
      settings: [],
      detaches: true,
    });
    how.onKept?.(copies);
    await runGit(checkout, ["hook", "run", "--ignore-missing", "post-checkout", "--", from, to, "1"], SLOW_GIT_TIMEOUT);
  };
  return updateSubmodules(path, { ...how, others, inTurn, move });
}
