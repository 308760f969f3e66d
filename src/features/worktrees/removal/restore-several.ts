import { z } from "zod";
import { conflict, toAppError } from "../../../core/errors.ts";
import { line } from "../../../core/operations/fields.ts";
import { defineOperation } from "../../../core/operations/operation.ts";
import { projectField } from "../../projects/index.ts";
import { restoreWorktree } from "./restore-operations.ts";

export const restoreWorktrees = defineOperation({
  name: "restore_worktrees",
  summary:
    "Bring several removed worktrees back, as after a prune. One that cannot come back does not hold up the rest.",
  input: z.strictObject({ ...projectField, names: z.array(line(4096)).min(1).max(1_000) }),
  output: z.object({ restored: z.array(restoreWorktree.output) }),
  permission: "agent",
  accounts: "operator",
  effect: "write",
  job: true,
  async handler({ projectId, names }, call) {
    const restored = [];
    const reasons: string[] = [];
    call.pointOfNoReturn();
    for (const [index, name] of names.entries()) {
      call.progress(`Restoring ${index + 1} of ${names.length}`);
      try {
        restored.push(await restoreWorktree.handler({ projectId, name }, call));
      } catch (error) {
        reasons.push(toAppError(error).message);
      }
    }
    call.about(restored.map(({ path }) => path).join(", "));
    if (reasons.length === 0) return { restored };
    const message = `${restored.length} of ${names.length} were restored. ${reasons.slice(0, 5).join(" ")}`;
    throw conflict("partly_restored", message, "`wts wt restore` lists the others. Restore each by itself.");
  },
});
